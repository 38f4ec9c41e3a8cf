/* Judges a result again, with what some advisories allow and no more. docs/libraries.md explains
 * the members of an entry's "allows". */
#ifndef HARNESS_JUDGE_ALLOWANCE_H
#define HARNESS_JUDGE_ALLOWANCE_H

#include "judge/advisory_rules.h"
#include "judge/tally.h"
#include "protocol/devices.h"

enum { MAX_ALLOWANCES = 48 };

typedef struct {
    const cJSON *bounds;
    const device_facts *device;
    uint64_t seed;
    ref_dtype given_dtype; /* the dtype of the library's result, if it is not the right one */
    int count;
    const advisory_entry *entries[MAX_ALLOWANCES];
} allowance;

/* Writes the outcome to `verdict`, which is a separate row. Returns ref_graph_hidden_error under
 * the wider bounds, which is above 0 if an exact twin must run. */
double allowance_judge(const allowance *a, const evidence *e, tally *counts, row_draft *verdict);
/* Whether the entries allow subnormal inputs to be flushed, and flushing them gives this shape. */
bool allowance_explains_shape(const allowance *a, const evidence *e, const ref_shape *shape);

#endif
