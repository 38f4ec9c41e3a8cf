/* Runs one case on one device, and judges it. */
#ifndef HARNESS_SUPERVISE_CASE_RUN_H
#define HARNESS_SUPERVISE_CASE_RUN_H

#include "supervise/worker_slot.h"

enum { DEFAULT_SEED = 1 };

cJSON *new_row_for(const cJSON *device, const char *id);
/* Runs the case in a worker of its own, and returns its row. */
cJSON *case_run_alone(const cJSON *device, const run_settings *settings, const test_case *c);
/* Fills in the JSON of a row that already has its "device", "suite" and "id". For a benchmark that
 * has passed in other processes, `earlier` is its row so far; otherwise it is NULL. */
void case_run(worker_slot *slot, const test_case *c, const cJSON *earlier, cJSON *json);

#endif
