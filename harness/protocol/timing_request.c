#include "protocol/timing_request.h"

#include <math.h>

/* A median needs this many samples to count as certain. Fewer agree by chance too often. */
enum { CERTAIN_SAMPLES = 20 };

static const double warm_up_share = 0.1;
static const double gpu_waking_seconds = 0.2;
static const double precision = 0.005;

/* NVIDIA's OpenCL reports only its first-level caches, so a GPU is assumed to have at least this
 * much cache. */
static const double min_gpu_cache = 128 << 20;
static const double min_cpu_cache = 8 << 20;

double cache_allowance(const cJSON *device) {
    const cJSON *can = json_get(device, "capabilities");
    return fmax(json_flag(can, "gpu") ? min_gpu_cache : min_cpu_cache,
                json_number(can, "cache_bytes"));
}

cJSON *timing_request(const cJSON *device, bool hot, double seconds, bool is_first) {
    const cJSON *can = json_get(device, "capabilities");
    double waking = is_first && json_flag(can, "gpu") ? gpu_waking_seconds : 0;
    cJSON *timing = cJSON_CreateObject();
    json_set_text(timing, "cache", "%s", hot ? "hot" : "cold");
    cJSON_AddNumberToObject(
        timing, "sweep_bytes",
        floor(fmin(2 * cache_allowance(device), json_number(can, "max_allocation_bytes") / 4)));
    cJSON_AddNumberToObject(timing, "warm_up_seconds", fmax(waking, warm_up_share * seconds));
    cJSON_AddNumberToObject(timing, "seconds", seconds);
    cJSON_AddNumberToObject(timing, "min_samples", MIN_SAMPLES);
    cJSON_AddNumberToObject(timing, "max_samples", MAX_SAMPLES);
    cJSON_AddNumberToObject(timing, "certain_samples", CERTAIN_SAMPLES);
    cJSON_AddNumberToObject(timing, "precision", precision);
    return timing;
}

static int sample_count(const cJSON *timing, const char *key) {
    return (int)fmax(0, fmin(json_number(timing, key), MAX_SAMPLES));
}

timing_plan timing_plan_read(const cJSON *timing) {
    return (timing_plan){.is_cold = !json_is(timing, "cache", "hot"),
                         .sweep_bytes = json_integer(json_get(timing, "sweep_bytes")),
                         .warm_up_seconds = json_number(timing, "warm_up_seconds"),
                         .seconds = json_number(timing, "seconds"),
                         .precision = json_number(timing, "precision"),
                         .min_samples = sample_count(timing, "min_samples"),
                         .max_samples = sample_count(timing, "max_samples"),
                         .certain_samples = sample_count(timing, "certain_samples")};
}
