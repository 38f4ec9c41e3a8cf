#include "judge/advisory_rules.h"

#include "base/files.h"

#include <math.h>
#include <stdlib.h>

/* A condition that was misspelt or left empty would make the entry apply to everything, so both are
 * errors. */
static bool read_names(const cJSON *json, const char *key, pointer_list *names, problem *trouble) {
    json_read_strings(json, key, names);
    return !json_get(json, key) || names->count > 0 ||
           REJECT(trouble, "\"%s\" must be a list of names, and not empty", key);
}

static bool read_allows(const cJSON *allows, advisory_entry *entry, problem *trouble) {
    /* First the names of `leniency`, in order. */
    static const char *const keys[LENIENCY_COUNT + 3] = {"flushing",
                                                         "flushed_inputs",
                                                         "ties",
                                                         "nan_and_zeros",
                                                         "writes",
                                                         "vendor_bounds",
                                                         "complex_times",
                                                         "arithmetic_ulp",
                                                         "half_arithmetic_ulp",
                                                         "half_functions",
                                                         "sum_share",
                                                         "absolute_epsilons",
                                                         "rounded_mean",
                                                         "special_arguments",
                                                         "part",
                                                         "elements",
                                                         NULL};
    if (!json_check_keys(allows, keys, trouble))
        return false;
    entry->allows_values = true;
    for (leniency kind = 0; kind < LENIENCY_COUNT; kind++)
        entry->allows[kind] = json_flag(allows, keys[kind]) ? 1 : json_number(allows, keys[kind]);
    entry->part = json_is(allows, "part", "real")   ? REAL_PART
                  : json_is(allows, "part", "imag") ? IMAGINARY_PART
                                                    : LARGER_PART;
    return excuses_parse(json_get(allows, "elements"), &entry->elements, trouble);
}

static bool read_entry(const cJSON *json, advisory_entry *entry, problem *trouble) {
    static const char *const keys[] = {"reason",  "backends", "calls",    "dtypes",  "with",
                                       "results", "casts_to", "gpu",      "flushes", "fused",
                                       "number",  "refusal",  "unraised", "allows",  NULL};
    entry->reason = json_text(json, "reason");
    entry->devices = !json_get(json, "gpu")   ? FOR_ANY_DEVICE
                     : json_flag(json, "gpu") ? FOR_GPUS
                                              : FOR_CPUS;
    entry->needs_flushing = json_flag(json, "flushes");
    entry->needs_fusing = json_flag(json, "fused");
    entry->min_number = json_get(json, "number") ? json_number(json, "number") : -INFINITY;
    entry->refusal = cJSON_GetStringValue(json_get(json, "refusal"));
    return json_check_keys(json, keys, trouble) && json_require_text(json, "reason", trouble) &&
           read_names(json, "backends", &entry->backends, trouble) &&
           read_names(json, "calls", &entry->calls, trouble) &&
           read_names(json, "dtypes", &entry->dtypes, trouble) &&
           read_names(json, "with", &entry->with, trouble) &&
           read_names(json, "results", &entry->results, trouble) &&
           read_names(json, "casts_to", &entry->casts_to, trouble) &&
           read_names(json, "unraised", &entry->unraised, trouble) &&
           (!json_get(json, "allows") || read_allows(json_get(json, "allows"), entry, trouble));
}

advisory_rules *advisories_read(problem *trouble) {
    char *path = shipped_path("suites/rules/advisories.json");
    advisory_rules *rules = allocate_zeroed(sizeof *rules);
    rules->document = json_read_document(path, "assay-advisories", trouble);
    bool valid = rules->document;
    const cJSON *json;
    cJSON_ArrayForEach(json, json_get(rules->document, "entries")) {
        valid = valid &&
                (read_entry(json, list_add_new(&rules->entries, sizeof(advisory_entry)), trouble) ||
                 REJECT(trouble, "%s: entries[%zu]: %s", path, rules->entries.count - 1,
                        trouble->message));
    }
    free(path);
    if (valid)
        return rules;
    advisories_free(rules);
    return NULL;
}

void advisories_free(advisory_rules *rules) {
    if (!rules)
        return;
    advisory_entry *entry;
    LIST_EACH (entry, rules->entries) {
        pointer_list *lists[] = {&entry->backends, &entry->calls,   &entry->dtypes,
                                 &entry->with,     &entry->results, &entry->casts_to,
                                 &entry->unraised, &entry->elements};
        for (size_t i = 0; i < COUNT_OF(lists); i++)
            list_free(lists[i]);
    }
    list_free(&rules->entries);
    cJSON_Delete(rules->document);
    free(rules);
}
