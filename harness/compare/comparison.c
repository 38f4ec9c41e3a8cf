#include "compare/comparison.h"

#include "compare/time_change.h"
#include "measure/statistics.h"

#include <math.h>
#include <stdlib.h>

static const char *const verdicts[] = {"broke",  "missing", "slower",       "drifted",
                                       "healed", "faster",  "inconclusive", "not_comparable",
                                       "new",    "same"};

comparison comparison_start(gate_rules *rules, const cJSON *results) {
    cJSON *document = cJSON_CreateObject();
    json_set_text(document, "format", "assay-comparison");
    json_set_number(document, "version", 1);
    json_set_text(document, "verdict", "pass");
    json_set_text(document, "summary", "%s", "");
    json_set_number(document, "threshold", rules_threshold(rules, NULL));
    cJSON_AddNullToObject(document, "old");
    cJSON_AddNullToObject(document, "new");
    cJSON *counts = cJSON_AddObjectToObject(document, "counts");
    for (size_t i = 0; i < COUNT_OF(verdicts); i++)
        json_set_number(counts, verdicts[i], 0);
    static const char *const lists[] = {"problems", "notes", "environment", "changes"};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        cJSON_AddArrayToObject(document, lists[i]);
    return (comparison){.document = document, .rules = rules, .results = results};
}

void comparison_name_side(comparison *c, const char *side, const char *name, const cJSON *run) {
    static const char *const keys[] = {"started", "host", "assay_version"};
    cJSON *facts = json_set(c->document, side, cJSON_CreateObject());
    json_set_text(facts, "name", "%s", name);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_set_text(facts, keys[i], "%s", json_text(run, keys[i]));
}

void comparison_add_device(comparison *c, const cJSON *device, const pointer_list *pairs) {
    size_t first_test = c->time_tests.count;
    for (size_t i = 0; i < pairs->count; i++) {
        const case_pair *pair = pairs->items[i];
        const outcome *row = pair->newer ? pair->newer : pair->old;
        cJSON *change = json_add_object(json_get(c->document, "changes"));
        json_set_text(change, "kind", "%s", kind_names[row->table]);
        json_set_text(change, "device", "%s", json_text(device, "id"));
        json_set_text(change, "id", "%s", row->id);
        double threshold = row->table == TABLE_BENCHMARKS ? rules_threshold(c->rules, row->id) : 0;
        c->has_timings |= pair->newer && pair->newer->time.count > 0;
        if (!judge_statuses(pair, json_get(c->results, "run"), c->rules->strict, change))
            *(time_test *)list_add(&c->time_tests, allocate_zeroed(sizeof(time_test))) =
                (time_test){.change = change, .pair = pair, .threshold = threshold};
    }
    if (c->time_tests.count > first_test)
        time_tests_estimate((time_test **)c->time_tests.items + first_test,
                            c->time_tests.count - first_test, device);
}

void comparison_decide(comparison *c) {
    time_tests_decide(&c->time_tests);
}

typedef struct {
    int regressions, failures, lost, timings, decided, compared, still_failing;
    pointer_list undecided; /* borrowed changes that have an interval */
} totals;

static void count_change(cJSON *change, cJSON *counts, totals *t) {
    const char *verdict = json_text(change, "verdict");
    json_set_number(counts, verdict, json_number(counts, verdict) + 1);
    if (json_flag(change, "fails_gate"))
        ++*(same_string(verdict, "slower")    ? &t->regressions
            : same_string(verdict, "missing") ? &t->lost
                                              : &t->failures);
    bool is_open = same_string(verdict, "inconclusive");
    t->timings += json_get(change, "ratio") != NULL;
    t->decided += json_get(change, "ratio") && !is_open;
    t->compared += json_get(change, "old_status") && json_get(change, "new_status");
    t->still_failing += (same_string(verdict, "same") || same_string(verdict, "drifted")) &&
                        !json_is(change, "new_status", "pass") &&
                        !json_is(change, "new_status", "unsupported");
    if (is_open && json_get(change, "interval"))
        list_add(&t->undecided, change);
}

static double typical_margin(const pointer_list *changes) {
    double *margins = allocate_zeroed(changes->count * sizeof *margins);
    for (size_t i = 0; i < changes->count; i++)
        margins[i] = json_number(changes->items[i], "ratio") /
                         json_get(changes->items[i], "interval")->child->valuedouble -
                     1;
    double margin = spread_of(margins, (int)changes->count).median;
    free(margins);
    return margin;
}

static void explain_no_decision(cJSON *problems, const totals *t) {
    static const char lead[] = "no timing could be decided";
    if (t->undecided.count)
        json_add_text(problems,
                      "%s: a typical interval reaches %.0f%% to each side. Use a quieter machine, "
                      "more --repeats, or a larger --threshold",
                      lead, ceil(100 * typical_margin(&t->undecided)));
    else if (t->timings)
        json_add_text(problems, "%s: each side needs 2 or more processes; use --repeats 5", lead);
    else
        json_add_text(problems, "%s: none has an earlier time of the same device to go by", lead);
}

static void add_problems(const comparison *c, const totals *t) {
    cJSON *problems = json_get(c->document, "problems");
    const cJSON *each;
    cJSON_ArrayForEach(each, json_get(c->results, "problems")) {
        if (cJSON_IsString(each))
            json_add_text(problems, "in the new run: %s", each->valuestring);
    }
    if (!problems->child && cJSON_IsFalse(json_get(json_get(c->results, "run"), "complete")))
        json_add_text(problems, "the new run was cut short");
    if (c->has_timings && !t->decided)
        explain_no_decision(problems, t);
    else if (!t->compared)
        json_add_text(problems, "no case has an earlier result of the same device to go by");
}

static void add_notes(const comparison *c, const totals *t) {
    cJSON *notes = json_get(c->document, "notes");
    const cJSON *each;
    cJSON_ArrayForEach(each, json_get(c->document, "environment")) {
        if (json_is(each, "what", "assay_version"))
            json_add_text(notes,
                          "assay itself went from version %s to %s. That is a possible cause of "
                          "any change, since its kernels, bounds and suites may differ",
                          json_text(each, "old"), json_text(each, "new"));
    }
    if (t->still_failing)
        json_add_text(notes, "%d %s as before, known defects included", t->still_failing,
                      t->still_failing == 1 ? "case fails" : "cases fail");
}

static void add_count(text *summary, int count, const char *what) {
    if (count)
        text_add(summary, "%s %d %s%s", summary->size ? "," : "FAIL:", count, what,
                 count == 1 ? "" : "s");
}

static void summarise(cJSON *document, const totals *t) {
    text summary = {0};
    add_count(&summary, t->failures, "newly failing case");
    add_count(&summary, t->lost, "lost case");
    add_count(&summary, t->regressions, "regression");
    if (summary.size) {
        json_set_text(document, "verdict", "fail");
    } else if (json_get(document, "problems")->child) {
        json_set_text(document, "verdict", "undecided");
        text_add(&summary, "UNDECIDED: nothing is shown to be worse, but the job was not done");
    } else {
        text_add(&summary, "PASS: nothing is worse");
        if (t->decided < t->timings)
            text_add(&summary, ", though %d of %d timings %s inconclusive", t->timings - t->decided,
                     t->timings, t->timings - t->decided == 1 ? "is" : "are");
    }
    json_set_text(document, "summary", "%s", summary.bytes);
    text_free(&summary);
}

cJSON *comparison_finish(comparison *c) {
    totals t = {0};
    cJSON *change;
    comparison_decide(c);
    cJSON_ArrayForEach(change, json_get(c->document, "changes")) {
        count_change(change, json_get(c->document, "counts"), &t);
    }
    add_problems(c, &t);
    add_notes(c, &t);
    summarise(c->document, &t);
    free(t.undecided.items);
    return c->document;
}

enum exit_status comparison_exit_status(const cJSON *document) {
    return json_is(document, "verdict", "fail")   ? EXIT_FINDINGS
           : json_is(document, "verdict", "pass") ? EXIT_WELL
                                                  : EXIT_NOT_DONE;
}
