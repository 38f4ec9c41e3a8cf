#include "judge/advisory.h"

#include "base/files.h"
#include "case/calls.h"
#include "judge/allowance.h"
#include "judge/standard.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

cJSON *advisories_read(problem *trouble) {
    char *path = shipped_path("suites/rules/advisories.json");
    cJSON *advisories = json_read_document(path, "assay-advisories", trouble);
    free(path);
    return advisories;
}

/* ---- Which entries apply ---- */

static int count_calls(const expr *e, const cJSON *entry) {
    int count = e->kind == EXPR_CALL && (!entry || json_lists(entry, "calls", e->name));
    for (const expr *item = e->first; item; item = item->next)
        count += count_calls(item, entry);
    return count;
}

/* The largest magnitude of any literal in the expression, or -1 if it has none. */
static double largest_number(const expr *e) {
    double largest = e->kind == EXPR_NUMBER ? fmax(fabs(e->number.re), fabs(e->number.im)) : -1;
    for (const expr *item = e->first; item; item = item->next)
        largest = fmax(largest, largest_number(item));
    return largest;
}

static bool names_dtype(const expr *e, const cJSON *entry, const char *key) {
    bool found = e->kind == EXPR_DTYPE && json_lists(entry, key, e->name);
    for (const expr *item = e->first; item && !found; item = item->next)
        found = names_dtype(item, entry, key);
    return found;
}

static bool gives_dtype(const cJSON *entry, const char *key, const evidence *e) {
    return !e->raises && json_lists(entry, key, ref_types[e->output.dtype].name);
}

static bool has_dtype(const cJSON *entry, const char *key, const evidence *e) {
    bool found = gives_dtype(entry, key, e) || names_dtype(e->source->root, entry, key);
    for (int n = 0; n < e->source->operand_count; n++)
        found |= json_lists(entry, key, ref_types[e->source->operands[n].dtype].name);
    return found;
}

/* A compiler can rearrange only an expression that has several calls, or a literal. */
static bool may_be_fused(const cJSON *claims, const test_case *c) {
    return json_flag(claims, "fuses") &&
           (count_calls(c->root, NULL) > 1 || largest_number(c->root) >= 0);
}

static bool applies(const cJSON *entry, const cJSON *device, const evidence *e) {
    const cJSON *claims = json_get(device, "capabilities");
    const expr *root = e->source->root;
    return (!json_get(entry, "backends") ||
            json_lists(entry, "backends", json_text(device, "backend"))) &&
           (!json_get(entry, "gpu") || json_flag(entry, "gpu") == json_flag(claims, "gpu")) &&
           (!json_flag(entry, "flushes") || !json_flag(claims, "f32_subnormals")) &&
           (!json_flag(entry, "fused") || may_be_fused(claims, e->source)) &&
           (!json_get(entry, "calls") || count_calls(root, entry) > 0) &&
           (!json_get(entry, "dtypes") || has_dtype(entry, "dtypes", e)) &&
           (!json_get(entry, "with") || has_dtype(entry, "with", e)) &&
           (!json_get(entry, "results") || gives_dtype(entry, "results", e)) &&
           (!json_get(entry, "casts_to") || names_dtype(root, entry, "casts_to")) &&
           (!json_get(entry, "number") || largest_number(root) >= json_number(entry, "number"));
}

static allowance allowance_for(const second_opinion *opinion, const evidence *e) {
    allowance all = {opinion->bounds, opinion->device, opinion->seed, .given_dtype = REF_NO_DTYPE};
    const cJSON *entry;
    cJSON_ArrayForEach(entry, json_get(opinion->advisories, "entries")) {
        if (all.count < MAX_ALLOWANCES && json_get(entry, "allows") &&
            applies(entry, opinion->device, e))
            all.entries[all.count++] = entry;
    }
    return all;
}

/* ---- Each kind of failure ---- */

static void advise(const second_opinion *opinion, cJSON *row, const char *reason) {
    if (opinion->is_strict)
        return;
    json_set(row, "advisory", cJSON_CreateTrue());
    json_set_text(row, "reason", "%s", reason);
}

/* Where the standard does not say what is right, a result is neither a finding nor excused. */
static void leave_unjudged(cJSON *row, const char *reason) {
    cJSON_DeleteItemFromObject(row, "failure");
    row_conclude(row, "unsupported", "%s, and this library's result differs from libassay's",
                 reason);
}

static void adopt_verdict(cJSON *row, const cJSON *verdict) {
    row_fail(row, row_symptom(verdict), "%s", json_text(verdict, "message"));
    json_set(row, "failure", cJSON_Duplicate(json_get(verdict, "failure"), true));
    if (json_get(verdict, "known"))
        json_set(row, "known", cJSON_Duplicate(json_get(verdict, "known"), true));
}

/* The caller frees the verdict. */
static cJSON *judge_again(second_opinion *opinion, const allowance *all, const evidence *e) {
    cJSON *verdict = cJSON_CreateObject();
    if (!opinion->counts)
        opinion->counts = tally_new(opinion->known, false);
    opinion->hidden_error =
        fmax(opinion->hidden_error, allowance_judge(all, e, opinion->counts, verdict));
    return verdict;
}

static bool suffices(const second_opinion *opinion, allowance some, int count, const evidence *e) {
    cJSON *verdict = cJSON_CreateObject();
    tally *counts = tally_new(opinion->known, false);
    some.count = count;
    allowance_judge(&some, e, counts, verdict);
    bool passes = json_is(verdict, "status", "pass");
    tally_free(counts);
    cJSON_Delete(verdict);
    return passes;
}

/* Adds the entries one by one until the result passes, and returns the reason of the last one
 * added. */
static const char *find_reason(second_opinion *opinion, const allowance *all, const evidence *e) {
    opinion->needed += opinion->needed == 0;
    while (opinion->needed < all->count && !suffices(opinion, *all, opinion->needed, e))
        opinion->needed++;
    return json_text(all->entries[opinion->needed - 1], "reason");
}

static void weigh_values(second_opinion *opinion, const evidence *e, cJSON *row) {
    allowance all = allowance_for(opinion, e);
    const char *open = open_values(e->source);
    cJSON *verdict = all.count > 0 && !opinion->is_strict ? judge_again(opinion, &all, e) : NULL;
    if (json_is(verdict, "status", "pass"))
        advise(opinion, row, find_reason(opinion, &all, e));
    else if (open && !opinion->is_strict && row_symptom(verdict) != SYMPTOM_UNWRITTEN)
        leave_unjudged(row, open);
    else if (json_is(verdict, "status", "fail"))
        adopt_verdict(row, verdict);
    cJSON_Delete(verdict);
}

/* An excuse for the wrong dtype does not excuse wrong values. They are judged too, if the worker
 * has converted them to the right dtype. */
static void weigh_dtype(second_opinion *opinion, const evidence *e, cJSON *row) {
    const array_answer *array = &e->given->arrays[e->member];
    const char *reason = beyond_standard(e->source);
    allowance all = allowance_for(opinion, e);
    all.given_dtype = ref_dtype_named(array->dtype);
    if (!array->is_converted || all.given_dtype == REF_NO_DTYPE) {
        if (reason && !opinion->is_strict)
            leave_unjudged(row, reason);
        return;
    }
    bool has_elements =
        !ref_node_is_undefined(e->result) && ref_node_judge(e->result) != REF_BY_RESIDUAL;
    cJSON *verdict = has_elements ? judge_again(opinion, &all, e) : NULL;
    if (!verdict || json_is(verdict, "status", "pass")) {
        json_set(row, "values_right", cJSON_CreateTrue());
        if (reason)
            advise(opinion, row, reason);
    } else if (json_is(verdict, "status", "fail") && !json_get(verdict, "known")) {
        adopt_verdict(row, verdict);
        json_set_text(row, "message", "the result is %s, where %s is right, and %s",
                      ref_types[all.given_dtype].name, ref_types[e->output.dtype].name,
                      json_text(verdict, "message"));
    }
    cJSON_Delete(verdict);
}

static void weigh_shape(const second_opinion *opinion, const evidence *e, cJSON *row) {
    ref_shape shape = e->given->arrays[e->member].shape;
    allowance all = allowance_for(opinion, e);
    const char *reason = open_shape(e->source);
    if (!reason && !ref_shape_equal(&shape, &e->output.shape) &&
        allowance_explains_shape(&all, e, &shape))
        reason = "it takes subnormals for zero, by design, which changes the shape";
    if (reason && !opinion->is_strict)
        leave_unjudged(row, reason);
}

/* The message is the library's own. */
static void weigh_refusal(const second_opinion *opinion, const evidence *e, const char *message,
                          cJSON *row) {
    const char *reason = NULL;
    const cJSON *entry;
    cJSON_ArrayForEach(entry, json_get(opinion->advisories, "entries")) {
        if (!reason && json_get(entry, "refusal") && strstr(message, json_text(entry, "refusal")) &&
            applies(entry, opinion->device, e))
            reason = json_text(entry, "reason");
    }
    reason = reason ? reason : beyond_standard(e->source);
    if (reason)
        row_conclude(row, "unsupported", "%s, and the library refuses: %s", reason, message);
}

static void weigh_missing_error(const second_opinion *opinion, const evidence *e, cJSON *row) {
    const cJSON *entry;
    cJSON_ArrayForEach(entry, json_get(opinion->advisories, "entries")) {
        if (json_lists(entry, "unraised",
                       error_kind_names[e->raises ? e->raises : REF_ERROR_VALUE]) &&
            applies(entry, opinion->device, e))
            advise(opinion, row, json_text(entry, "reason"));
    }
}

void advisory_weigh(second_opinion *opinion, const evidence *e, cJSON *row) {
    if (!json_is(row, "status", "fail") || json_get(row, "known"))
        return;
    switch (row_symptom(row)) {
    case SYMPTOM_WRONG_VALUES:
    case SYMPTOM_WRONG_RESULT:
        weigh_values(opinion, e, row);
        break;
    case SYMPTOM_WRONG_NORM:
    case SYMPTOM_WRONG_RESIDUAL:
        if (open_values(e->source) && !opinion->is_strict)
            leave_unjudged(row, open_values(e->source));
        break;
    case SYMPTOM_WRONG_DTYPE:
        weigh_dtype(opinion, e, row);
        break;
    case SYMPTOM_WRONG_SHAPE:
        weigh_shape(opinion, e, row);
        break;
    case SYMPTOM_UNEXPECTED_ERROR:
    case SYMPTOM_UNCLEAR_ERROR:
        /* The standard does not say which exception to raise, so any will do. */
        if (e->raises)
            row_conclude(row, "pass", "raised: %s", e->given->message);
        else
            weigh_refusal(opinion, e, e->given->message, row);
        break;
    case SYMPTOM_MISSING_ERROR:
        weigh_missing_error(opinion, e, row);
        break;
    default:
        break;
    }
}

void advisory_restart(second_opinion *opinion) {
    if (opinion->counts)
        tally_free(opinion->counts);
    opinion->counts = NULL;
    opinion->needed = 0;
}
