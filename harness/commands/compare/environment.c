#include "commands/compare/environment.h"

#include <stdlib.h>

static void add_fact(cJSON *facts, const char *prefix, const char *name, const cJSON *value) {
    char *key = string_format("%s%s", prefix, name);
    if (cJSON_IsString(value))
        json_set_text(facts, key, "%s", value->valuestring);
    else if (cJSON_IsNumber(value))
        json_set_text(facts, key, "%.15g", value->valuedouble);
    else if (cJSON_IsBool(value))
        json_set_text(facts, key, "%s", cJSON_IsTrue(value) ? "yes" : "no");
    free(key);
}

static void add_named(cJSON *facts, const cJSON *object, const char *const *keys) {
    for (; *keys; keys++)
        add_fact(facts, "", *keys, json_get(object, *keys));
}

static void add_members(cJSON *facts, const char *prefix, const cJSON *object) {
    for (const cJSON *each = cJSON_IsObject(object) ? object->child : NULL; each; each = each->next)
        add_fact(facts, prefix, each->string, each);
}

static cJSON *facts_of_run(const cJSON *run) {
    cJSON *facts = cJSON_CreateObject();
    add_named(facts, run,
              (const char *[]){"assay_version", "host", "command", "level", "seed", "repeats",
                               "strict", NULL});
    /* The size of memory is left out, since the kernel reserves a different amount at each boot. */
    add_named(facts, json_get(run, "machine"),
              (const char *[]){"os", "kernel", "architecture", "processor", "cores", NULL});
    add_members(facts, "", json_get(run, "oracle"));
    add_members(facts, "label ", json_get(run, "labels"));
    return facts;
}

static cJSON *facts_of_device(const cJSON *device) {
    cJSON *facts = cJSON_CreateObject();
    const cJSON *library;
    add_named(facts, device,
              (const char *[]){"driver", "name", "id", "uuid", "pci", "platform", "standard",
                               "python", NULL});
    cJSON_ArrayForEach(library, json_get(device, "libraries")) {
        add_fact(facts, "", json_text(library, "name"), json_get(library, "version"));
    }
    add_fact(facts, "", "timer", json_get(json_get(device, "ceilings"), "timer"));
    add_members(facts, "nvml ", json_get(device, "nvml"));
    add_members(facts, "capability ", json_get(device, "capabilities"));
    /* On a CPU these limits follow the host's memory, which varies from boot to boot. */
    if (!json_flag(json_get(device, "capabilities"), "gpu")) {
        cJSON_DeleteItemFromObject(facts, "capability memory_bytes");
        cJSON_DeleteItemFromObject(facts, "capability max_allocation_bytes");
    }
    return facts;
}

static bool are_equal(const char *a, const char *b) {
    return a == b || same_string(a, b);
}

static char *copy_of(const char *string) {
    return string ? string_format("%s", string) : NULL;
}

static void add_difference(pointer_list *list, const char *device, const char *what,
                           const char *old, const char *newer) {
    if (same_string(old, newer))
        return;
    difference *d;
    LIST_EACH (d, *list)
        if (are_equal(d->device, device) && are_equal(d->what, what) && are_equal(d->old, old) &&
            are_equal(d->newer, newer))
            return;
    d = list_add_new(list, sizeof *d);
    *d = (difference){copy_of(device), copy_of(what), copy_of(old), copy_of(newer)};
}

/* Frees both sets of facts. */
static void add_differences(pointer_list *list, const char *device, cJSON *old, cJSON *newer) {
    for (const cJSON *fact = old->child; fact; fact = fact->next)
        add_difference(list, device, fact->string, fact->valuestring,
                       cJSON_GetStringValue(json_get(newer, fact->string)));
    for (const cJSON *fact = newer->child; fact; fact = fact->next)
        if (!json_get(old, fact->string))
            add_difference(list, device, fact->string, NULL, fact->valuestring);
    cJSON_Delete(old);
    cJSON_Delete(newer);
}

void environment_compare_runs(const cJSON *old, const cJSON *newer, pointer_list *list) {
    add_differences(list, NULL, facts_of_run(old), facts_of_run(newer));
}

void environment_compare_devices(const cJSON *old, const cJSON *newer, pointer_list *list) {
    const char *id = json_text(newer ? newer : old, "id");
    if (old && newer)
        add_differences(list, id, facts_of_device(old), facts_of_device(newer));
    else
        add_difference(list, id, "device", old ? json_text(old, "name") : NULL,
                       newer ? json_text(newer, "name") : NULL);
}

void environment_describe(const difference *d, text *line) {
    text_add(line, "%s: %s -> %s", d->what, d->old ? d->old : "(none)",
             d->newer ? d->newer : "(none)");
}

static cJSON *text_or_null(const char *string) {
    return string ? cJSON_CreateString(string) : cJSON_CreateNull();
}

cJSON *environment_to_json(const pointer_list *list) {
    cJSON *array = cJSON_CreateArray();
    const difference *d;
    LIST_EACH (d, *list) {
        cJSON *entry = json_add_object(array);
        json_set(entry, "device", text_or_null(d->device));
        json_set_text(entry, "what", "%s", d->what);
        json_set(entry, "old", text_or_null(d->old));
        json_set(entry, "new", text_or_null(d->newer));
    }
    return array;
}

void environment_free(pointer_list *list) {
    difference *d;
    LIST_EACH (d, *list) {
        free(d->device);
        free(d->what);
        free(d->old);
        free(d->newer);
    }
    list_free(list);
}

char *device_model(const cJSON *run, const cJSON *device) {
    /* PoCL names the same processor differently from release to release. */
    const char *processor = json_text(json_get(run, "machine"), "processor");
    if (json_is(device, "backend", "opencl") && *processor && *json_text(device, "platform") &&
        cJSON_IsFalse(json_get(json_get(device, "capabilities"), "gpu")))
        return string_format("%s on %s", json_text(device, "platform"), processor);
    return string_format("%s", json_text(device, "name"));
}
