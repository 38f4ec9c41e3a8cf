/* Runs one case on one device, and judges it. */
#ifndef HARNESS_SUPERVISE_TRIAL_H
#define HARNESS_SUPERVISE_TRIAL_H

#include "judge/bounds.h"
#include "judge/judge.h"
#include "supervise/process.h"

enum { DEFAULT_SEED = 1 };

typedef struct {
    const cJSON *bounds;
    const cJSON *known; /* NULL under --strict */
    uint64_t seed;
    double timeout;
    double sampling_seconds; /* 0 unless cases are timed */
    /* Called with the evidence of each case whose values were judged. May be NULL. */
    void (*inspect)(void *context, const evidence *e);
    void *inspect_context;
} trial_settings;

/* A worker on a device, replaced whenever it is lost. */
typedef struct {
    const cJSON *device;
    const trial_settings *settings;
    int number; /* among its device's lanes */
    device_rules rules;
    worker_process worker;
    int failed_starts; /* in a row */
    problem start_trouble;
} lane;

void lane_open(lane *l, const cJSON *device, const trial_settings *settings);
void lane_close(lane *l);

/* Tells the worker of a case to come. It builds the kernels of all such cases at its next run. */
void trial_rehearse(lane *l, const test_case *c);
/* Fills in a row that has its "device", "suite" and "id". */
void trial_run(lane *l, const test_case *c, cJSON *row);

#endif
