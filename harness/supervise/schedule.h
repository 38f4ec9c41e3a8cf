/* Runs a plan. Checks run on all devices at once; anything timed runs alone. */
#ifndef HARNESS_SUPERVISE_SCHEDULE_H
#define HARNESS_SUPERVISE_SCHEDULE_H

#include "case/suite.h"
#include "results/journal.h"
#include "supervise/trial.h"

bool planned_for(const planned_case *entry, const cJSON *device);

/* `settings.sampling_seconds` applies to the benchmarks. Every row goes to the journal. */
void schedule_run(const case_plan *plan, const cJSON *devices, trial_settings settings,
                  bool fail_fast, journal *log);

#endif
