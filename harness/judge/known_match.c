/* Which known defects cover a row. */
#include "judge/known.h"

#include "judge/whole.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char digits[] = "0123456789";

int compare_to_limit(const char *version, const char *limit) {
    while (isdigit((unsigned char)*limit)) {
        long have = isdigit((unsigned char)*version) ? strtol(version, NULL, 10) : 0;
        long want = strtol(limit, NULL, 10);
        if (have != want)
            return have < want ? -1 : 1;
        version += strspn(version, digits);
        version += *version == '.';
        limit += strspn(limit, digits);
        limit += *limit == '.';
    }
    return 0;
}

const char *version_in(const char *described) {
    for (const char *at = strpbrk(described, digits); at;
         at = strpbrk(at + strspn(at, digits), digits)) {
        const char *after = at + strspn(at, digits);
        if (after[0] == '.' && isdigit((unsigned char)after[1]))
            return at;
    }
    return strpbrk(described, digits);
}

/* A version may have fewer numbers than the limit, as in libclblast.so.1. */
static bool is_surely_before(const char *version, const char *limit) {
    return compare_to_limit(limit, version) > 0;
}

/* A range with "to" covers only the versions inside it. Any other range covers every version that
 * is not known to be free of the defect. */
static bool within(const char *described, const version_range *range) {
    const char *version = version_in(described);
    if (*range->to)
        return version && compare_to_limit(version, range->from) >= 0 &&
               compare_to_limit(version, range->to) <= 0;
    bool is_fixed = version && *range->fixed_in && compare_to_limit(version, range->fixed_in) >= 0;
    return !is_fixed && !(version && is_surely_before(version, range->from));
}

static bool has_library(const device_facts *device, const version_range *library) {
    const cJSON *each;
    cJSON_ArrayForEach(each, json_get(device->details, "libraries")) {
        if (json_is(each, "name", library->name) && within(json_text(each, "version"), library))
            return true;
    }
    return false;
}

static bool covers_device(const known_defect *defect, const device_facts *device) {
    return strcasestr(device->backend, defect->backend) &&
           strcasestr(device->platform, defect->platform) &&
           strcasestr(device->name, defect->device_name) &&
           (!defect->driver.is_given || within(device->driver, &defect->driver)) &&
           (!defect->library.is_given || has_library(device, &defect->library));
}

static bool lists_case(const known_defect *defect, const row_draft *row) {
    const char *pattern;
    LIST_EACH (pattern, defect->like)
        if (fnmatch(pattern, row->id, 0) == 0 || fnmatch(pattern, row->varies, 0) == 0)
            return true;
    return list_has_string(&defect->cases, row->id) || list_has_string(&defect->cases, row->varies);
}

static bool lists_function(const known_defect *defect, const test_case *c) {
    const char *function = defect->functions.count ? case_sole_function(c) : NULL;
    if (!function || !list_has_string(&defect->functions, function))
        return false;
    bool has_width = defect->width_count == 0;
    for (int i = 0; i < defect->width_count; i++)
        has_width |= c->builtin && defect->widths[i] == (c->width ? c->width : 1);
    const ref_type *type = &ref_types[case_dtype(c)];
    return has_width && (!defect->dtypes.count || list_has_string(&defect->dtypes, type->name) ||
                         list_has_string(&defect->dtypes, type->numpy_name));
}

static pointer_list entries_of(const known_defects *known) {
    return known ? known->entries : (pointer_list){0};
}

void known_list_excuses(const known_defects *known, const device_facts *device, const test_case *c,
                        const row_draft *row, excuse_list *excuses) {
    const known_defect *defect;
    const excuse *rule;
    excuses->count = 0;
    LIST_EACH (defect, entries_of(known))
        if ((lists_case(defect, row) || lists_function(defect, c)) && covers_device(defect, device))
            LIST_EACH (rule, defect->elements)
                if (excuses->count < MAX_EXCUSES)
                    excuses->at[excuses->count++] = *rule;
}

bool symptom_may_be_known(symptom seen) {
    static const bool allowed[SYMPTOM_COUNT] = {[SYMPTOM_WRONG_DTYPE] = true,
                                                [SYMPTOM_MISSING_ERROR] = true,
                                                [SYMPTOM_UNEXPECTED_ERROR] = true,
                                                [SYMPTOM_UNCLEAR_ERROR] = true,
                                                [SYMPTOM_PROBE] = true,
                                                [SYMPTOM_SIGNAL] = true,
                                                [SYMPTOM_HANG] = true,
                                                [SYMPTOM_COMPILER_HANG] = true};
    return allowed[seen];
}

const char *known_refusal(symptom seen, bool values_right) {
    if (seen == SYMPTOM_WRONG_DTYPE && !values_right)
        return "a result whose values were not judged has no excuse";
    return symptom_may_be_known(seen)   ? NULL
           : symptom_is_overwrite(seen) ? "overwritten memory has no excuse"
           : seen == SYMPTOM_UNWRITTEN  ? "elements that were never written have no excuse"
           : seen == SYMPTOM_WRONG_VALUES
               ? "wrong values need \"elements\", as --write-known writes them"
           : seen == SYMPTOM_WRONG_RESIDUAL
               ? "a wrong residual needs \"max_bound_used\", which you must write yourself"
               : "a whole wrong result has no excuse";
}

static bool names_failure(const known_defect *defect, const row_draft *row) {
    return !defect->elements.count && defect->max_bound_used == 0 &&
           row->status == defect->status &&
           (defect->symptom == SYMPTOM_NONE || defect->symptom == row->symptom) &&
           strstr(row->message, defect->message);
}

static void excuse_row(const known_defect *defect, row_draft *row) {
    const char *refusal = row->symptom == SYMPTOM_PROBE && !*defect->message
                              ? "a probe checks many things, so its entry needs a \"message\""
                          : row->status == STATUS_FAIL
                              ? known_refusal(row->symptom, row->values_right)
                              : NULL;
    if (!refusal)
        row_add_known(row, &defect->label);
    else if (!row->known_count)
        json_set_text(row->json, "note", "the known defect '%s' lists this case, but %s",
                      defect->label.name, refusal);
}

void known_mark(const known_defects *known, const device_facts *device, row_draft *row) {
    const known_defect *defect;
    LIST_EACH (defect, entries_of(known)) {
        if (!lists_case(defect, row) || !covers_device(defect, device))
            continue;
        if (row->status == STATUS_PASS && list_has_string(&defect->cases, row->id))
            row->healed = &defect->label;
        else if (names_failure(defect, row))
            excuse_row(defect, row);
    }
}

void known_mark_residual(const known_defects *known, const device_facts *device, const evidence *e,
                         row_draft *row) {
    const known_defect *defect;
    LIST_EACH (defect, entries_of(known))
        if (row->symptom == SYMPTOM_WRONG_RESIDUAL && defect->max_bound_used > 0 &&
            lists_case(defect, row) && covers_device(defect, device) &&
            holds_when_widened(e, defect->max_bound_used))
            row_add_known(row, &defect->label);
}

const known_defect *known_next_suspect(const known_defects *known, const device_facts *device,
                                       const row_draft *row, size_t *at) {
    while (known && *at < known->entries.count) {
        const known_defect *defect = known->entries.items[(*at)++];
        if (defect->statements & row->statements && names_failure(defect, row) &&
            covers_device(defect, device))
            return defect;
    }
    return NULL;
}

double known_timeout(const known_defects *known, const device_facts *device, const row_draft *row) {
    double timeout = INFINITY;
    const known_defect *defect;
    LIST_EACH (defect, entries_of(known))
        if (defect->timeout > 0 &&
            (lists_case(defect, row) || defect->statements & row->statements) &&
            covers_device(defect, device))
            timeout = fmin(timeout, defect->timeout);
    return timeout;
}
