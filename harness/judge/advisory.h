/* Tells another library's breaches of the array API from its other disagreements with assay, which
 * are advisory. docs/libraries.md has the rules. */
#ifndef HARNESS_JUDGE_ADVISORY_H
#define HARNESS_JUDGE_ADVISORY_H

#include "judge/tally.h"

/* The ways in which wrong values are judged again, strictest first. */
typedef enum {
    IF_FLUSHED,
    IF_CLOSE,
    IF_REARRANGED,
    SPECIAL_VALUES_ONLY,
    IF_EXTREME,
    LENIENCY_COUNT
} leniency;

/* One for a case, whose result may come in pieces. Zero the members that are not named here. */
typedef struct {
    const cJSON *advisories, *bounds, *device;
    const excuse_list *known;
    uint64_t seed;

    double blindness; /* of the bounds by which the case became advisory */
    excuse_list *excuses[LENIENCY_COUNT];
    tally *counts[LENIENCY_COUNT];
} second_opinion;

cJSON *advisories_read(problem *trouble);

/* Takes a row as judge_reply left it. May make it advisory, known, unsupported or a pass, or give
 * it the element that is a breach as its "failure". */
void advisory_weigh(second_opinion *opinion, const evidence *e, const cJSON *reply, cJSON *row);
void advisory_forget(second_opinion *opinion);

#endif
