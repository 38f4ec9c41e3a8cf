#include "measure/timing.h"

#include <stdlib.h>

static double bytes_of(ref_dtype dtype, const ref_shape *shape) {
    return (double)ref_shape_size(shape) * ref_types[dtype].size;
}

void timing_add_costs(cJSON *row, const test_case *c) {
    ref_graph *graph = or_stop(ref_graph_new(NULL));
    const expr *culprit;
    const ref_node *result = case_bind(c, graph, NULL, &culprit);
    double bytes = result ? bytes_of(ref_node_dtype(result), ref_node_shape(result)) : 0;
    for (int i = 0; i < c->operand_count; i++)
        bytes += bytes_of(c->operands[i].dtype, &c->operands[i].shape);
    cJSON_AddNumberToObject(row, "bytes", bytes);
    cJSON_AddNumberToObject(row, "flops", ref_graph_operations(graph));
    ref_graph_free(graph);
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
        numbers &= cJSON_IsNumber(sample) && sample->valuedouble >= 0;
        sorted[i] = sample->valuedouble;
        total += sorted[i];
    }
    qsort(sorted, (size_t)count, sizeof *sorted, compare_doubles);
    double median = numbers ? (sorted[(count - 1) / 2] + sorted[count / 2]) / 2 : 0;
    free(sorted);
    if (!numbers)
        return REJECT(trouble, "the device's timer gave no times, or negative ones");
    if (total > 2 * wall_seconds)
        return REJECT(trouble, "the device's timer claims %.3g s for work that took %.3g s", total,
                      wall_seconds);
    cJSON_AddNumberToObject(row, "median_s", median);
    cJSON *process = cJSON_CreateObject();
    json_set(process, "samples_s", cJSON_Duplicate(samples, true));
    cJSON_AddItemToArray(cJSON_AddArrayToObject(row, "processes"), process);
    return true;
}
