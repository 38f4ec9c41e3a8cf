/* The timing fields of a benchmark's row. */
#ifndef HARNESS_MEASURE_TIMING_H
#define HARNESS_MEASURE_TIMING_H

#include "case/case.h"

/* Tells a worker how to sample, so that every kind of worker does it alike. */
cJSON *timing_order(const cJSON *device, const test_case *c, double seconds);

/* Adds "bytes" (what it uses of each operand read once, the result written once) and "flops".
 * `result_bytes` is the size that the result turned out to have, or NULL. */
void timing_add_costs(cJSON *row, const test_case *c, const size_t *result_bytes);
/* Adds "processes" and "median_s". Fails if the samples cannot be true, given that taking them
 * lasted `wall_seconds` by the host's clock. */
bool timing_add_samples(cJSON *row, const cJSON *samples, double wall_seconds, problem *trouble);

#endif
