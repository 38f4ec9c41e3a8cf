/* How a call is sampled: the warm-up, the rule for stopping, and the wall times. Each worker
 * supplies only the means to take one measurement.
 *
 * The Python worker loads this as a shared library. assay_adapter/sampling.py mirrors the structs
 * here, and timing_plan. */
#ifndef HARNESS_PROTOCOL_SAMPLING_H
#define HARNESS_PROTOCOL_SAMPLING_H

#include "protocol/timing_request.h"

/* All in seconds. */
typedef struct {
    double on_device; /* by the device's timer */
    double on_host;   /* the same span by the host's clock; needed only without a queue */
    double queueing;  /* the host's time to queue the sample; needed only with one */
} one_sample;

/* Each function returns 0, or an error that ends the sampling. */
typedef struct {
    void *context;
    bool has_queue; /* if false, the host's clock is used, and no delay can hide the launch */
    /* Queues the empty launches and then a kernel that waits for `delay` seconds, if there is a
     * queue. Then sets the cache, and times one call. */
    int (*take_sample)(void *context, int empty_launches, double delay, one_sample *taken);
    /* Wall time per call, measured from an idle device to the end of the last call. */
    int (*time_calls)(void *context, bool sets_cache, int calls, double *seconds_each);
} sampled_call;

typedef struct {
    int count;
    double samples[MAX_SAMPLES]; /* by the device's timer */
    bool by_wall;                /* the caller sets this if the host's clock stood in for it */
    const char *stopped;
    double wall_seconds; /* of one call, with the wait for it */
    double call_seconds; /* of one among many that are queued together; 0 with a cold cache */
    double began, ended; /* on the monotonic clock */
} sampling;

/* Returns 0, or the first error. */
__attribute__((visibility("default"))) int sampling_run(const timing_plan *plan,
                                                        const sampled_call *call, sampling *taken);

#endif
