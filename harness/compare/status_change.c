#include "compare/status_change.h"

#include <math.h>
#include <stdlib.h>

/* The same inputs give the same error, so this only leaves out what nobody would act on. */
static const double least_drift_ulp = 0.01;

void change_conclude(cJSON *change, const char *verdict, bool fails_gate, const char *reason) {
    json_set_text(change, "verdict", "%s", verdict);
    json_set(change, "fails_gate", cJSON_CreateBool(fails_gate));
    if (*reason)
        json_set_text(change, "reason", "%s", reason);
}

static void conclude_about(cJSON *change, const char *verdict, bool fails_gate, const char *lead,
                           const char *detail) {
    char *reason = string_format("%s%s%s", lead, *detail ? ": " : "", detail);
    change_conclude(change, verdict, fails_gate, reason);
    free(reason);
}

static void conclude_failure(cJSON *change, const char *verdict, const char *lead,
                             const outcome *newer, bool strict) {
    static const char *const excuses[] = {"", ", as a known defect", ", as an advisory"};
    char *words = string_format("%s%s", lead, excuses[newer->excuse]);
    conclude_about(change, verdict, outcome_is_finding(newer, strict), words,
                   *newer->cause ? newer->cause : status_names[newer->status]);
    free(words);
    if (*newer->message)
        json_set_text(change, "message", "%s", newer->message);
    if (*newer->repeat)
        json_set_text(change, "repeat", "%s", newer->repeat);
}

static void judge_gone(const case_pair *pair, cJSON *change) {
    bool passed = pair->old->status == STATUS_PASS;
    if (pair->newer)
        conclude_about(change, "missing", passed, "now unsupported", pair->newer->message);
    else if (pair->is_selected)
        change_conclude(change, "missing", passed, "absent, though still selected");
    else
        change_conclude(change, "missing", false, "no longer selected");
}

static void judge_errors(const case_pair *pair, const cJSON *new_run, cJSON *change) {
    const outcome *old = pair->old, *newer = pair->newer;
    bool same_inputs = old->work == newer->work &&
                       json_number(pair->old_run, "seed") == json_number(new_run, "seed");
    bool has_errors = !isnan(old->worst_ulp) && !isnan(newer->worst_ulp);
    if (has_errors && !same_inputs) {
        change_conclude(change, "not_comparable", false,
                        "the inputs differ, so the worst errors say nothing");
    } else if (has_errors && fabs(newer->worst_ulp - old->worst_ulp) >= least_drift_ulp) {
        change_conclude(change, "drifted", false, "");
        json_set_number(change, "old_ulp", old->worst_ulp);
        json_set_number(change, "new_ulp", newer->worst_ulp);
    } else {
        change_conclude(change, "same", false, "");
    }
}

/* Under --strict a run marks no defect as known. */
static bool outgrew_excuse(const case_pair *pair, const cJSON *new_run) {
    return pair->old->excuse != UNEXCUSED && pair->newer->excuse == UNEXCUSED &&
           !(pair->old->excuse == EXCUSED_AS_KNOWN && json_flag(new_run, "strict"));
}

static bool judge_both_ran(const case_pair *pair, const cJSON *new_run, bool strict,
                           cJSON *change) {
    const outcome *old = pair->old, *newer = pair->newer;
    if (outcome_is_failure(newer) && !outcome_is_failure(old))
        conclude_failure(change, "broke", "now fails", newer, strict);
    else if (outcome_is_failure(newer) && outgrew_excuse(pair, new_run))
        conclude_failure(change, "broke", "now fails beyond what was excused", newer, strict);
    else if (outcome_is_failure(old) && !outcome_is_failure(newer))
        conclude_about(change, "healed", false, "no longer fails", old->cause);
    else if (newer->table == TABLE_CHECKS || outcome_is_failure(newer))
        judge_errors(pair, new_run, change);
    else if (old->work != newer->work)
        change_conclude(change, "not_comparable", false, "its bytes, operations or files differ");
    else if (!newer->time.count || !pair->baseline_count)
        change_conclude(change, "not_comparable", false, "one side has no time");
    else
        return false;
    return true;
}

bool judge_statuses(const case_pair *pair, const cJSON *new_run, bool strict, cJSON *change) {
    const outcome *old = pair->old, *newer = pair->newer;
    bool old_ran = old && old->status < STATUS_UNSUPPORTED;
    if (old)
        json_set_text(change, "old_status", "%s", status_names[old->status]);
    if (newer)
        json_set_text(change, "new_status", "%s", status_names[newer->status]);
    if (newer && newer->status == STATUS_NOT_RUN)
        conclude_about(change, "not_comparable", false, "not run", newer->message);
    else if (old && (!newer || (old_ran && newer->status == STATUS_UNSUPPORTED)))
        judge_gone(pair, change);
    else if (old_ran)
        return judge_both_ran(pair, new_run, strict, change);
    else if (newer && outcome_is_failure(newer))
        conclude_failure(change, old ? "broke" : "new", "was not judged before, and fails", newer,
                         strict);
    else if (!old)
        change_conclude(change, "new", false, "");
    else if (old->status == STATUS_NOT_RUN)
        change_conclude(change, "not_comparable", false, "not run before");
    else if (newer->status == STATUS_PASS)
        change_conclude(change, "new", false, "was unsupported");
    else
        change_conclude(change, "same", false, "");
    return true;
}
