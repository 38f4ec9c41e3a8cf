#include "supervise/devices.h"

#include "supervise/process.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const backends[] = {"cpu", "cuda", "opencl"};

/* What follows "backend:", "" for the backend alone, or NULL for a name of another backend. */
static const char *selector_of(const char *name, const char *backend) {
    size_t length = strlen(backend);
    if (strncmp(name, backend, length) != 0)
        return NULL;
    return !name[length] ? "" : name[length] == ':' && name[length + 1] ? name + length + 1 : NULL;
}

bool devices_check_names(const pointer_list *names, problem *trouble) {
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        if (!same_string(name, "cpu") && !selector_of(name, "cuda") && !selector_of(name, "opencl"))
            return REJECT(
                trouble,
                "unknown device '%s'; use cpu, cuda, cuda:N, cuda:UUID, opencl, opencl:N or "
                "opencl:PART-OF-A-NAME, as `assay devices` lists them",
                name);
    }
    return true;
}

bool device_is_named(const cJSON *device, const char *name) {
    const char *selector = selector_of(name, json_text(device, "backend"));
    if (!selector || !*selector)
        return selector;
    if (!selector[strspn(selector, "0123456789")])
        return json_is(device, "id", name);
    /* nvidia-smi prints a UUID with this prefix. */
    const char *uuid =
        strncasecmp(selector, "GPU-", 4) == 0 && selector[4] ? selector + 4 : selector;
    if (strncasecmp(json_text(device, "uuid"), uuid, strlen(uuid)) == 0 && strlen(uuid) >= 8)
        return true;
    return json_is(device, "backend", "opencl") &&
           (strcasestr(json_text(device, "name"), selector) ||
            strcasestr(json_text(device, "platform"), selector) ||
            strcasestr(json_text(device, "standard"), selector));
}

static cJSON *survey(const char *backend) {
    worker_process w = {0};
    problem trouble;
    cJSON *reply = NULL;
    if (worker_start(&w, -1, &trouble)) {
        cJSON *request = cJSON_CreateObject();
        json_set_text(request, "request", "survey");
        json_set_text(request, "backend", "%s", backend);
        if (worker_exchange(&w, request, START_SECONDS, &reply, &trouble) == ANSWERED)
            problem_set(&trouble, "%s", json_text(reply, "message"));
        worker_stop(&w);
    }
    if (json_is(reply, "status", "ok"))
        return reply;
    cJSON_Delete(reply);
    reply = cJSON_CreateObject();
    cJSON *absence = cJSON_CreateObject();
    json_set_text(absence, "backend", "%s", backend);
    json_set_text(absence, "reason", "listing the devices failed: %s", trouble.message);
    cJSON_AddTrueToObject(absence, "broken");
    cJSON_AddItemToArray(cJSON_AddArrayToObject(reply, "absences"), absence);
    return reply;
}

static void report_absent(const char *name, const cJSON *reply, cJSON *problems) {
    text why = {0};
    const cJSON *each;
    cJSON_ArrayForEach(each, json_get(reply, "devices")) {
        if (device_is_named(each, name)) {
            text_free(&why);
            return;
        }
        text_add(&why, "; %s is %s", json_text(each, "id"), json_text(each, "name"));
    }
    cJSON_ArrayForEach(each, json_get(reply, "absences")) {
        text_add(&why, "; %s", json_text(each, "reason"));
    }
    json_add_text(problems, "%s is absent%s", name, text_view(&why));
    text_free(&why);
}

static void add_backend(const char *backend, const pointer_list *names, cJSON *found) {
    bool wanted = names->count == 0;
    bool all_wanted = wanted;
    for (size_t i = 0; i < names->count; i++) {
        wanted |= selector_of(names->items[i], backend) != NULL;
        all_wanted |= same_string(names->items[i], backend);
    }
    if (!wanted)
        return;
    cJSON *reply = survey(backend);
    const cJSON *each;
    cJSON_ArrayForEach(each, json_get(reply, "devices")) {
        bool chosen = all_wanted;
        for (size_t i = 0; i < names->count; i++)
            chosen |= device_is_named(each, names->items[i]);
        if (chosen)
            cJSON_AddItemToArray(json_get(found, "devices"), cJSON_Duplicate(each, true));
    }
    bool said_below = names->count > 0 && cJSON_GetArraySize(json_get(reply, "devices")) == 0;
    cJSON_ArrayForEach(each, json_get(reply, "absences")) {
        cJSON_AddItemToArray(json_get(found, "absences"), cJSON_Duplicate(each, true));
        if (all_wanted && !said_below && json_flag(each, "broken"))
            json_add_text(json_get(found, "problems"), "%s: %s", backend,
                          json_text(each, "reason"));
    }
    for (size_t i = 0; i < names->count; i++)
        if (selector_of(names->items[i], backend))
            report_absent(names->items[i], reply, json_get(found, "problems"));
    cJSON_Delete(reply);
}

cJSON *devices_find(const pointer_list *names) {
    cJSON *found = cJSON_CreateObject();
    cJSON *devices = cJSON_AddArrayToObject(found, "devices");
    cJSON_AddArrayToObject(found, "absences");
    cJSON *problems = cJSON_AddArrayToObject(found, "problems");
    for (size_t i = 0; i < COUNT_OF(backends); i++)
        add_backend(backends[i], names, found);
    if (!devices->child && !problems->child)
        json_add_text(problems, "there is no device here; `assay devices` says why");
    return found;
}
