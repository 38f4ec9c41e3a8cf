#include "measure/sampler.h"

enum { MIN_SAMPLES = 5, MAX_SAMPLES = 100 };

static const double warm_up_share = 0.2;

/* NVIDIA's OpenCL reports only its first-level caches, so a GPU gets a generous floor. Reading that
 * much also takes long enough for the host to queue the timed work behind it. */
static const int64_t min_gpu_sweep_bytes = 256 << 20;
static const int64_t min_cpu_sweep_bytes = 16 << 20;

/* Evicts by reading. Writing would leave dirty lines for the timed work to pay for. */
typedef struct {
    assay_array *sink, *sweep;
} cache_evictor;

static assay_status evictor_create(assay_device *device, cache_evictor *evictor) {
    const assay_device_info *info = assay_device_describe(device);
    int64_t bytes = info->is_gpu ? min_gpu_sweep_bytes : min_cpu_sweep_bytes;
    bytes = 2 * info->cache_bytes > bytes ? 2 * info->cache_bytes : bytes;
    bytes = bytes < info->max_allocation_bytes / 4 ? bytes : info->max_allocation_bytes / 4;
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
    assay_status status = cold ? evictor_create(device, &evictor) : ASSAY_OK;
    /* The first sample may compile, so the warm-up's clock starts after it. */
    if (status == ASSAY_OK)
        status = take_sample(device, before, timed, &seconds);
    double start = clock_seconds();
    while (status == ASSAY_OK && clock_seconds() - start + seconds < warm_up_share * budget)
        status = take_sample(device, before, timed, &seconds);
    start = clock_seconds();
    for (int count = 0; status == ASSAY_OK && count < MAX_SAMPLES &&
                        (count < MIN_SAMPLES || clock_seconds() - start < budget);
         count++) {
        status = take_sample(device, before, timed, &seconds);
        cJSON_AddItemToArray(samples, cJSON_CreateNumber(seconds));
    }
    assay_array_free(evictor.sink);
    assay_array_free(evictor.sweep);
    return status;
}
