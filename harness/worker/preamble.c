#include "worker/preamble.h"

#include <math.h>

enum { CALIBRATION_STEPS = 1 << 14, MAX_STEPS = 1 << 22 };

static const char delay_source[] = "KERNEL void delay(GLOBAL u32 *state, i32 steps) {\n"
                                   "    u32 x = state[0];\n"
                                   "    for (i32 i = 0; i < steps; i++)\n"
                                   "        x = (x ^ x >> 7) * 0x9e3779b1u + 1u;\n"
                                   "    state[0] = x;\n"
                                   "}";

static struct {
    assay_array *sink, *sweep, *state;
    int64_t swept_bytes;
    double steps_per_second;
} kept;

static void forget_sweep(void) {
    assay_array_free(kept.sink);
    assay_array_free(kept.sweep);
    kept.sink = kept.sweep = NULL;
    kept.swept_bytes = 0;
}

void preamble_forget(void) {
    forget_sweep();
    assay_array_free(kept.state);
    kept.state = NULL;
    kept.steps_per_second = 0;
}

/* The sweep evicts by reading. Writing would leave dirty lines for the timed work to pay for. */
static assay_status make_sweep(assay_device *device, int64_t bytes) {
    assay_array *filler = NULL;
    forget_sweep();
    /* Varied values, since some cards compress uniform memory. */
    assay_status status = assay_arange(device, ASSAY_I32, assay_scalar_int(0),
                                       assay_scalar_int(bytes / 4), assay_scalar_int(1), &filler);
    if (status == ASSAY_OK)
        status = assay_evaluate(filler);
    if (status == ASSAY_OK)
        status = assay_reduce("max", filler, 0, NULL, false, ASSAY_DTYPE_DEFAULT, &kept.sweep);
    if (status == ASSAY_OK)
        status = assay_empty(device, ASSAY_I32, 0, NULL, &kept.sink);
    assay_array_free(filler);
    kept.swept_bytes = status == ASSAY_OK ? bytes : 0;
    return status;
}

assay_status preamble_evict(assay_device *device, int64_t bytes) {
    assay_status status = bytes == kept.swept_bytes ? ASSAY_OK : make_sweep(device, bytes);
    return status != ASSAY_OK ? status : assay_assign(kept.sink, kept.sweep);
}

static assay_status spin(assay_device *device, double steps) {
    const assay_kernel kernel = {
        .source = delay_source, .name = "delay", .groups = 1, .group_size = 1};
    const assay_argument arguments[] = {
        {.array = kept.state, .written = true},
        {.dtype = ASSAY_I32, .value = assay_scalar_int((int64_t)fmin(steps, MAX_STEPS))}};
    return assay_launch(device, &kernel, 2, arguments);
}

/* The portable dialect has no clock, so the delay counts steps, and this measures their rate. Each
 * timed launch is queued behind an untimed one, the first of which also compiles the kernel. */
static assay_status calibrate(assay_device *device) {
    double least = INFINITY;
    assay_status status =
        kept.state ? ASSAY_OK
                   : assay_upload(device, ASSAY_U32, 0, NULL, &(uint32_t){1}, &kept.state);
    for (int repeat = 0; repeat < 3 && status == ASSAY_OK; repeat++) {
        double seconds = INFINITY;
        status = spin(device, CALIBRATION_STEPS);
        if (status == ASSAY_OK)
            status = assay_timer_start(device);
        if (status == ASSAY_OK)
            status = spin(device, CALIBRATION_STEPS);
        if (status == ASSAY_OK)
            status = assay_timer_stop(device, &seconds);
        least = fmin(least, seconds);
    }
    /* No processor takes a step in under a nanosecond, whatever its timer says. */
    kept.steps_per_second = fmin(CALIBRATION_STEPS / fmax(least, 0), 1e9);
    return status;
}

assay_status preamble_delay(assay_device *device, double seconds) {
    assay_status status = kept.steps_per_second > 0 ? ASSAY_OK : calibrate(device);
    return status != ASSAY_OK ? status : spin(device, seconds * kept.steps_per_second);
}
