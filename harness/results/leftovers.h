/* Finds results that an earlier round of runs left behind. Each shard or node writes its own file.
 * If a folder is reused, one that never starts leaves its old PASS among the new results. */
#ifndef HARNESS_RESULTS_LEFTOVERS_H
#define HARNESS_RESULTS_LEFTOVERS_H

#include "base/json.h"

/* Call it before a run starts. If the run will replace one that passed, stores the old run's start
 * time as "replaces". */
void leftovers_note_replaced(cJSON *run, const char *results_path);

/* A part's "started" and "replaces". Either may be NULL. */
typedef struct {
    const char *started, *replaces;
} run_dates;

/* If at least half of the parts have replaced a pass, a new round has begun, and this returns a
 * time between the two rounds. Otherwise returns 0. */
double leftovers_cutoff(const run_dates *parts, size_t count);
bool is_left_over(run_dates part, double cutoff);

#endif
