#include "measure/sampler.h"

/* Evicts by reading. Writing would leave dirty lines for the timed work to pay for. */
typedef struct {
    assay_array *sink, *sweep;
} cache_evictor;

static assay_status evictor_create(assay_device *device, int64_t bytes, cache_evictor *evictor) {
    assay_array *filler = NULL;
    /* Varied values, since some cards compress uniform memory. */
    assay_status status = assay_arange(device, ASSAY_I32, assay_scalar_int(0),
                                       assay_scalar_int(bytes / 4), assay_scalar_int(1), &filler);
    if (status == ASSAY_OK)
        status = assay_evaluate(filler);
    if (status == ASSAY_OK)
        status = assay_reduce("max", filler, 0, NULL, false, ASSAY_DTYPE_DEFAULT, &evictor->sweep);
    if (status == ASSAY_OK)
        status = assay_empty(device, ASSAY_I32, 0, NULL, &evictor->sink);
    assay_array_free(filler);
    return status;
}

static assay_status evict(void *context) {
    cache_evictor *evictor = context;
    return assay_assign(evictor->sink, evictor->sweep);
}

typedef struct {
    timed_work *call;
    void *context;
} step;

/* Nothing waits between `before` and `work`, so the host's launch delay falls outside the span. */
static assay_status take_sample(assay_device *device, step before, step work, double *seconds) {
    assay_status status = before.call(before.context);
    if (status == ASSAY_OK)
        status = assay_timer_start(device);
    if (status == ASSAY_OK)
        status = work.call(work.context);
    return status != ASSAY_OK ? status : assay_timer_stop(device, seconds);
}

assay_status sample_times(assay_device *device, const cJSON *timing, timed_work *work,
                          void *context, cJSON *samples) {
    bool cold = !json_is(timing, "cache", "hot");
    double budget = json_number(timing, "seconds");
    cache_evictor evictor = {NULL, NULL};
    step timed = {work, context};
    step before = cold ? (step){evict, &evictor} : timed;
    double seconds = 0;
    assay_status status =
        cold ? evictor_create(device, json_integer(json_get(timing, "sweep_bytes")), &evictor)
             : ASSAY_OK;
    /* The first sample may compile, so the warm-up's clock starts after it. */
    if (status == ASSAY_OK)
        status = take_sample(device, before, timed, &seconds);
    double start = clock_seconds();
    while (status == ASSAY_OK &&
           clock_seconds() - start + seconds < json_number(timing, "warm_up_seconds"))
        status = take_sample(device, before, timed, &seconds);
    start = clock_seconds();
    for (int count = 0;
         status == ASSAY_OK && count < json_number(timing, "max_samples") &&
         (count < json_number(timing, "min_samples") || clock_seconds() - start < budget);
         count++) {
        status = take_sample(device, before, timed, &seconds);
        cJSON_AddItemToArray(samples, cJSON_CreateNumber(seconds));
    }
    assay_array_free(evictor.sink);
    assay_array_free(evictor.sweep);
    return status;
}
