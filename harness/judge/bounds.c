#include "judge/bounds.h"

#include "base/files.h"

#include <stdlib.h>

cJSON *bounds_read(problem *trouble) {
    char *path = shipped_path("suites/rules/bounds.json");
    cJSON *bounds = json_read_document(path, "assay-bounds", trouble);
    free(path);
    return bounds;
}

/* Each member of "when" must equal the device's field or capability of that name. */
static bool applies(const cJSON *table, const cJSON *device) {
    const cJSON *condition;
    cJSON_ArrayForEach(condition, json_get(table, "when")) {
        const cJSON *actual = json_get(device, condition->string);
        if (!cJSON_Compare(condition,
                           actual ? actual
                                  : json_get(json_get(device, "capabilities"), condition->string),
                           true))
            return false;
    }
    return true;
}

static bool find_bound(const void *context, const char *function, ref_dtype dtype,
                       ref_bound *bound) {
    const device_rules *rules = context;
    const cJSON *table;
    cJSON_ArrayForEach(table, json_get(rules->bounds, "tables")) {
        const cJSON *amounts = json_get(json_get(table, "bounds"), function);
        const cJSON *amount = json_get(amounts, ref_types[dtype].name);
        if (amount && applies(table, rules->device)) {
            *bound = (ref_bound){amount->valuedouble, json_is(table, "metric", "steps"),
                                 json_text(table, "source")};
            return true;
        }
    }
    return false;
}

void rules_for_device(device_rules *rules, const cJSON *bounds, const cJSON *device) {
    bool flushes = !json_flag(json_get(device, "capabilities"), "f32_subnormals");
    *rules = (device_rules){{flushes, find_bound, rules}, bounds, device};
}
