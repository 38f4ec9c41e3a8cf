#include "measure/timing.h"

#include "case/calls.h"

#include <math.h>
#include <stdlib.h>

enum { MIN_SAMPLES = 5, MAX_SAMPLES = 100 };

static const double warm_up_share = 0.2;
static const double shortest_sample = 1e-12;

/* NVIDIA's OpenCL reports only its first-level caches, so a GPU gets a generous floor. Reading that
 * much also takes long enough for the host to queue the timed work behind it. */
static const double min_gpu_sweep_bytes = 256 << 20;
static const double min_cpu_sweep_bytes = 16 << 20;

cJSON *timing_order(const cJSON *device, const test_case *c, double seconds) {
    const cJSON *can = json_get(device, "capabilities");
    double sweep_bytes = fmax(json_flag(can, "gpu") ? min_gpu_sweep_bytes : min_cpu_sweep_bytes,
                              2 * json_number(can, "cache_bytes"));
    cJSON *timing = cJSON_CreateObject();
    json_set_text(timing, "cache", "%s", c->hot_cache ? "hot" : "cold");
    cJSON_AddNumberToObject(timing, "sweep_bytes",
                            floor(fmin(sweep_bytes, json_number(can, "max_allocation_bytes") / 4)));
    cJSON_AddNumberToObject(timing, "warm_up_seconds", warm_up_share * seconds);
    cJSON_AddNumberToObject(timing, "seconds", seconds);
    cJSON_AddNumberToObject(timing, "min_samples", MIN_SAMPLES);
    cJSON_AddNumberToObject(timing, "max_samples", MAX_SAMPLES);
    return timing;
}

/* Raises each operand's count to the elements that `e` reads of it, which is at most `limit`. */
static void count_reads(const test_case *c, const expr *e, int64_t limit, int64_t *reads) {
    call decoded;
    if (e->kind == EXPR_INDEX || e->kind == EXPR_OPERAND) {
        array_type type = case_type_of(c, e);
        limit = ref_shape_size(&type.shape) < limit ? ref_shape_size(&type.shape) : limit;
    } else if (e->kind == EXPR_CALL && call_decode(e, &decoded) && decoded.kind != CALL_MAP &&
               decoded.kind != CALL_CAST &&
               (decoded.kind < CALL_PERMUTE || decoded.kind > CALL_FLIP)) {
        limit = INT64_MAX;
    }
    if (e->kind == EXPR_OPERAND) {
        int64_t *count = &reads[case_operand(c, e->name[0]) - c->operands];
        *count = limit > *count ? limit : *count;
    }
    for (const expr *item = e->first; item; item = item->next)
        if (!is_operator_meaning(item))
            count_reads(c, item, limit, reads);
}

void timing_add_costs(cJSON *row, const test_case *c, const size_t *result_bytes) {
    array_type result = case_type_of(c, c->root);
    int64_t reads[MAX_OPERANDS] = {0};
    count_reads(c, c->root, INT64_MAX, reads);
    double bytes = result_bytes
                       ? (double)*result_bytes
                       : (double)ref_shape_size(&result.shape) * ref_types[result.dtype].size;
    for (int i = 0; i < c->operand_count; i++)
        bytes += (double)reads[i] * ref_types[c->operands[i].dtype].size;
    cJSON_AddNumberToObject(row, "bytes", bytes);
    cJSON_AddNumberToObject(row, "flops", result.operations);
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

bool timing_add_samples(cJSON *row, const cJSON *samples, double wall_seconds, problem *trouble) {
    int count = cJSON_IsArray(samples) ? cJSON_GetArraySize(samples) : 0;
    double *sorted = allocate_zeroed((size_t)count * sizeof *sorted);
    double total = 0;
    bool numbers = count > 0;
    const cJSON *sample = numbers ? samples->child : NULL;
    for (int i = 0; sample && i < count; i++, sample = sample->next) {
        numbers &= cJSON_IsNumber(sample) &&
                   (sample->valuedouble == 0 || sample->valuedouble >= shortest_sample);
        sorted[i] = sample->valuedouble;
        total += sorted[i];
    }
    qsort(sorted, (size_t)count, sizeof *sorted, compare_doubles);
    double median = numbers ? (sorted[(count - 1) / 2] + sorted[count / 2]) / 2 : 0;
    free(sorted);
    if (!numbers)
        return REJECT(trouble, "the device's timer gave no times, or negative ones");
    if (count < MIN_SAMPLES || count > MAX_SAMPLES)
        return REJECT(trouble, "the worker took %d samples, and not %d to %d", count, MIN_SAMPLES,
                      MAX_SAMPLES);
    if (total > 2 * wall_seconds)
        return REJECT(trouble, "the device's timer claims %.3g s for work that took %.3g s", total,
                      wall_seconds);
    cJSON_AddNumberToObject(row, "median_s", median);
    cJSON *process = cJSON_CreateObject();
    json_set(process, "samples_s", cJSON_Duplicate(samples, true));
    cJSON_AddItemToArray(cJSON_AddArrayToObject(row, "processes"), process);
    return true;
}
