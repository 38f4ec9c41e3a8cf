/* Pairs the devices and the cases of two results files. */
#include "compare/comparison.h"
#include "compare/environment.h"
#include "compare/selection.h"

#include <stdlib.h>

/* From the surest. Like cards in another machine keep their order if their ids do. */
typedef enum { BY_UUID, BY_NAME_AND_ID, BY_NAME, BY_MODEL, LIKENESS_COUNT } likeness;

typedef struct {
    cJSON *results;
    const cJSON *device;
} side;

static bool is_alike(side old, side newer, likeness how) {
    if (!json_is(old.device, "backend", json_text(newer.device, "backend")))
        return false;
    if (how == BY_UUID)
        return *json_text(newer.device, "uuid") &&
               json_is(old.device, "uuid", json_text(newer.device, "uuid"));
    if (how != BY_MODEL)
        return json_is(old.device, "name", json_text(newer.device, "name")) &&
               (how == BY_NAME || json_is(old.device, "id", json_text(newer.device, "id")));
    char *models[] = {device_model(json_get(old.results, "run"), old.device),
                      device_model(json_get(newer.results, "run"), newer.device)};
    bool alike = same_string(models[0], models[1]);
    free(models[0]);
    free(models[1]);
    return alike;
}

static bool is_taken(const cJSON *const *partners, int count, const cJSON *device) {
    for (int i = 0; i < count; i++)
        if (partners[i] == device)
            return true;
    return false;
}

/* For each new device, the old one or NULL. */
static const cJSON **find_partners(cJSON *old, cJSON *newer, int count) {
    const cJSON **partners = allocate_zeroed((size_t)count * sizeof(const cJSON *));
    for (likeness how = 0; how < LIKENESS_COUNT; how++) {
        const cJSON *device = json_get(newer, "devices")->child, *other;
        for (int i = 0; i < count; i++, device = device->next) {
            cJSON_ArrayForEach(other, json_get(old, "devices")) {
                if (!partners[i] && !is_taken(partners, count, other) &&
                    is_alike((side){old, other}, (side){newer, device}, how))
                    partners[i] = other;
            }
        }
    }
    return partners;
}

static void add_pair(pointer_list *pairs, side old_side, const cJSON *new_run, const outcome *old,
                     const outcome *newer) {
    case_pair *pair = list_add(pairs, allocate_zeroed(sizeof *pair));
    *pair = (case_pair){.old = old, .newer = newer, .old_run = json_get(old_side.results, "run")};
    pair->is_selected = !newer && new_run && selects_case(new_run, pair->old_run, old);
    if (old && old->time.count > 0)
        pair->baselines[pair->baseline_count++] = baseline_of(&old->time, 1);
}

/* One of the two devices may be NULL. */
static void compare_devices(comparison *c, side old, side newer) {
    pointer_list olds = {0}, news = {0}, pairs = {0};
    const cJSON *run = json_get(newer.results, "run");
    if (old.device)
        outcomes_of_device(old.results, old.device, &olds);
    if (newer.device)
        outcomes_of_device(newer.results, newer.device, &news);
    if (olds.count)
        qsort(olds.items, olds.count, sizeof *olds.items, outcome_order);
    bool *is_paired = allocate_zeroed(olds.count * sizeof *is_paired);
    for (size_t i = 0; i < news.count; i++) {
        void **found = olds.count ? bsearch(&news.items[i], olds.items, olds.count,
                                            sizeof *olds.items, outcome_order)
                                  : NULL;
        if (found)
            is_paired[found - olds.items] = true;
        add_pair(&pairs, old, run, found ? *found : NULL, news.items[i]);
    }
    bool wants_device = newer.device || selects_device(run, old.device);
    for (size_t i = 0; i < olds.count; i++)
        if (!is_paired[i])
            add_pair(&pairs, old, wants_device ? run : NULL, olds.items[i], NULL);
    environment_compare_devices(old.device, newer.device, json_get(c->document, "environment"));
    comparison_add_device(c, newer.device ? newer.device : old.device, &pairs);
    free(is_paired);
    list_free(&pairs);
    list_free(&news);
    list_free(&olds);
}

cJSON *compare_results(gate_rules *rules, const char *const names[2], cJSON *old, cJSON *newer) {
    comparison c = comparison_start(rules, newer);
    comparison_name_side(&c, "old", names[0], json_get(old, "run"));
    comparison_name_side(&c, "new", names[1], json_get(newer, "run"));
    environment_compare_runs(json_get(old, "run"), json_get(newer, "run"),
                             json_get(c.document, "environment"));
    int count = cJSON_GetArraySize(json_get(newer, "devices"));
    const cJSON **partners = find_partners(old, newer, count);
    const cJSON *device = json_get(newer, "devices")->child;
    for (int i = 0; i < count; i++, device = device->next)
        compare_devices(&c, (side){old, partners[i]}, (side){newer, device});
    cJSON_ArrayForEach(device, json_get(old, "devices")) {
        if (!is_taken(partners, count, device))
            compare_devices(&c, (side){old, device}, (side){newer, NULL});
    }
    free(partners);
    return comparison_finish(&c);
}
