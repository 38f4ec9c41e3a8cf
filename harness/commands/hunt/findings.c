#include "commands/hunt/findings.h"

#include "case/generated/kernel.h"
#include "commands/repro/shrink.h"
#include "results/hunt_rows.h"
#include "results/results.h"
#include "supervise/kernel_excuse.h"

#include <stdlib.h>

typedef struct {
    cJSON *row;
    char *first_kind; /* of the case from which it was shrunk */
    /* Of a shrunk kernel, the most unusual kind of statement that it needs, as a set; or 0. */
    uint64_t statement;
} example;

static const char *kind_of(const cJSON *row) {
    return json_get(row, "known")       ? json_text(json_get(row, "known"), "name")
           : json_flag(row, "advisory") ? json_text(row, "reason")
                                        : json_text(row, "cause");
}

/* All wrong kernels have one cause until they are shrunk, so the device must tell them apart. */
static bool is_duplicate(const finding_list *found, const example *earlier, const test_case *c,
                         const cJSON *row) {
    if (!json_is(earlier->row, "device", json_text(row, "device")) ||
        !same_string(earlier->first_kind, kind_of(row)))
        return false;
    if (!earlier->statement || !case_generated(c) || !json_is(row, "status", "fail") ||
        clock_seconds() > found->deadline)
        return true;
    worker_slot slot;
    slot_open(&slot, results_device(found->results, json_text(row, "device")), &found->settings);
    bool is_same = kernel_passes_without(&slot, case_generated(c), earlier->statement);
    slot_close(&slot);
    return is_same;
}

static uint64_t most_unusual_statement(const char *id) {
    test_case *c = case_parse(id, &(problem){0});
    uint64_t kinds = c && case_generated(c) ? case_generated(c)->kinds : 0;
    case_free(c);
    return kinds ? UINT64_C(1) << (63 - __builtin_clzll(kinds)) : 0;
}

/* A case that no longer fails when alone keeps its first row. */
static void add_example(finding_list *found, const test_case *c, const cJSON *row) {
    example *added = list_add_new(&found->examples, sizeof *added);
    bool shrinks = row_is_finding(row) && !json_flag(row, "flaky") && !stop_requested &&
                   clock_seconds() < found->deadline;
    if (shrinks)
        fprintf(stderr, "shrinking on %s: %.200s\n", json_text(row, "device"), c->id);
    cJSON *shrunk = shrinks ? shrink(results_device(found->results, json_text(row, "device")),
                                     found->settings, c)
                            : NULL;
    added->first_kind = string_format("%s", kind_of(row));
    if (row_is_finding(shrunk) && !json_is(shrunk, "id", c->id)) {
        added->row = shrunk;
        added->statement = most_unusual_statement(json_text(shrunk, "id"));
        json_set_text(shrunk, "suite", HUNT_SUITE);
        json_set_text(json_object_in(shrunk, "hunt"), "from", "%s", c->id);
    } else {
        added->row = cJSON_Duplicate(row, true);
        cJSON_Delete(shrunk);
    }
    hunt_row_add(added->row, "cases", 1);
    cJSON_AddItemToArray(json_get(found->results, "checks"), added->row);
}

void findings_add(finding_list *found, const cJSON *row) {
    test_case *c = or_stop(case_parse(json_text(row, "id"), &(problem){0}));
    size_t i = 0;
    while (i < found->examples.count && !is_duplicate(found, found->examples.items[i], c, row))
        i++;
    if (i < found->examples.count)
        hunt_row_add(((example *)found->examples.items[i])->row, "cases", 1);
    else
        add_example(found, c, row);
    case_free(c);
}

bool findings_any(const finding_list *found) {
    const example *each;
    LIST_EACH (each, found->examples)
        if (row_is_finding(each->row))
            return true;
    return false;
}

void findings_free(finding_list *found) {
    example *each;
    LIST_EACH (each, found->examples)
        free(each->first_kind);
    list_free(&found->examples);
}
