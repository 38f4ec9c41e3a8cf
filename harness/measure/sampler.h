/* Takes timing samples with the device's own clock. Runs in the worker. */
#ifndef HARNESS_MEASURE_SAMPLER_H
#define HARNESS_MEASURE_SAMPLER_H

#include "base/json.h"

#include <assay/assay.h>

typedef assay_status timed_work(void *context);

/* `timing` has "cache" ("cold" or "hot") and the "seconds" to spend. Appends to `samples`. */
assay_status sample_times(assay_device *device, const cJSON *timing, timed_work *work,
                          void *context, cJSON *samples);

#endif
