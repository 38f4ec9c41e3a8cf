/* Evaluates reductions: feeds terms to totals, in parallel and in an order that suits the cache. */
#include "evaluate/totals.h"

#include <stdlib.h>

enum {
    MAX_CACHED_OUTPUTS = 1 << 21, /* larger results are worked out as they are asked for */
    CENTRE_BITS = 256,
};

int read_terms(const ref_node *node, ref_precision precision, int64_t output, int64_t first,
               int64_t end, ref_value *terms) {
    int count = end - first < REF_BLOCK ? (int)(end - first) : REF_BLOCK;
    int64_t base, numbers[REF_BLOCK], places[REF_BLOCK];
    for (int t = 0; t < count; t++)
        numbers[t] = first + t;
    walk_places(&node->reduction.outputs[0], &output, 1, &base);
    walk_places(&node->reduction.own[0], numbers, count, places);
    for (int t = 0; t < count; t++)
        places[t] += base;
    ref_evaluate(node->arguments[0], precision, places, count, terms);
    return count;
}

void accumulate(const ref_node *node, ref_precision precision, const int64_t *outputs, int count,
                int64_t begin, int64_t end, total *totals) {
    const reduction *plan = &node->reduction;
    int64_t bases[2][OUTPUTS_TOGETHER];
    for (int n = 0; n < node->argument_count; n++)
        walk_places(&plan->outputs[n], outputs, count, bases[n]);
    for (int o = 0; o < count && begin == 0 && plan->seeded; o++)
        total_add(node, &totals[o], &plan->identity, NULL);
    int batch = REF_BLOCK / count;
    for (int64_t first = begin; first < end && !ref_graph_stopped(node->graph); first += batch) {
        int terms = end - first < batch ? (int)(end - first) : batch;
        int64_t numbers[REF_BLOCK], places[REF_BLOCK], indices[REF_BLOCK];
        ref_value values[2][REF_BLOCK];
        for (int t = 0; t < terms; t++)
            numbers[t] = first + t;
        for (int n = 0; n < node->argument_count; n++) {
            walk_places(&plan->own[n], numbers, terms, places);
            for (int t = 0; t < terms; t++)
                for (int o = 0; o < count; o++)
                    indices[t * count + o] = bases[n][o] + places[t];
            ref_evaluate(node->arguments[n], precision, indices, terms * count, values[n]);
        }
        for (int t = 0, i = 0; t < terms; t++)
            for (int o = 0; o < count; o++, i++)
                total_add(node, &totals[o], &values[0][i],
                          node->argument_count > 1 ? &values[1][i] : NULL);
    }
}

void output_finish(const ref_node *node, ref_precision precision, int64_t output, total *running,
                   ref_value *value) {
    const reduction *plan = &node->reduction;
    ref_value alpha, beta, addend;
    if (plan->beta) {
        ref_evaluate(plan->beta, precision, &(int64_t){0}, 1, &beta);
        ref_evaluate(plan->addend, precision, &output, 1, &addend);
    }
    if (plan->alpha) {
        ref_evaluate(plan->alpha, precision, &(int64_t){0}, 1, &alpha);
        total_scale(node, running, &alpha, plan->beta ? &beta : NULL, &addend);
    }
    total_finish(node, running, value);
}

static bool is_spread(const ref_node *node) {
    return node->reduction.kind >= TOTAL_VARIANCE;
}

static void evaluate_fast(const ref_node *node, const int64_t *indices, int count,
                          ref_value *values) {
    if (node->reduction.scan_stride) {
        scan_evaluate(node, indices, count, values);
        return;
    }
    for (int first = 0; first < count; first += OUTPUTS_TOGETHER) {
        int together = count - first < OUTPUTS_TOGETHER ? count - first : OUTPUTS_TOGETHER;
        if (is_spread(node)) {
            spread_fast(node, indices + first, together, values + first);
            continue;
        }
        total totals[OUTPUTS_TOGETHER];
        for (int o = 0; o < together; o++)
            total_begin(&totals[o], NULL);
        accumulate(node, REF_FAST, indices + first, together, 0, node->reduction.terms, totals);
        for (int o = 0; o < together; o++)
            output_finish(node, REF_FAST, indices[first + o], &totals[o], &values[first + o]);
    }
}

static void total_finally(const ref_node *node, int64_t index, ref_value *value) {
    const reduction *plan = &node->reduction;
    mpc_t centre;
    mpc_init2(centre, CENTRE_BITS);
    mpc_set_ui(centre, 0, MPC_RNDNN);
    total running;
    total_begin(&running, centre);
    accumulate(node, REF_FINAL, &index, 1, 0,
               plan->scan_stride ? index / plan->scan_stride % plan->terms + 1 : plan->terms,
               &running);
    output_finish(node, REF_FINAL, index, &running, value);
    mpc_clear(centre);
}

static void evaluate_final(ref_node *node, int64_t index, ref_value *value) {
    reduction *plan = &node->reduction;
    if (plan->cached[REF_FAST] && !plan->final_is_cached) {
        size_t size = (size_t)ref_shape_size(&node->shape);
        plan->cached[REF_FINAL] = calloc(size, sizeof *value);
        plan->final_is_cached = calloc(size, sizeof(bool));
    }
    bool has_cache = plan->cached[REF_FINAL] && plan->final_is_cached;
    if (has_cache && plan->final_is_cached[index]) {
        *value = plan->cached[REF_FINAL][index];
        return;
    }
    if (is_spread(node))
        spread_final(node, index, value);
    else
        total_finally(node, index, value);
    if (has_cache) {
        plan->cached[REF_FINAL][index] = *value;
        plan->final_is_cached[index] = true;
    }
}

void reduction_evaluate(ref_node *node, ref_precision precision, const int64_t *indices, int count,
                        ref_value *values) {
    const ref_value *cached = node->reduction.cached[REF_FAST];
    /* If nothing rounds, both precisions agree. REF_FAST then saves recomputing a long total on one
     * core. */
    precision = node->graph->rule_count ? precision : REF_FAST;
    if (precision == REF_FAST && !cached) {
        evaluate_fast(node, indices, count, values);
        return;
    }
    for (int i = 0; i < count; i++) {
        if (precision == REF_FINAL)
            evaluate_final(node, indices[i], &values[i]);
        else
            values[i] = cached[indices[i]];
    }
}

static int outputs_from(int64_t first, int64_t size, int64_t *outputs) {
    int count = size - first < OUTPUTS_TOGETHER ? (int)(size - first) : OUTPUTS_TOGETHER;
    for (int o = 0; o < count; o++)
        outputs[o] = first + o;
    return count;
}

/* For few outputs with many terms: splits each output's terms among the cores. */
static void prepare_long(const ref_node *node, int64_t first, int64_t size, ref_value *cache) {
    int64_t terms = node->reduction.terms;
    int64_t outputs[OUTPUTS_TOGETHER];
    int count = outputs_from(first, size, outputs);
    total totals[OUTPUTS_TOGETHER];
    for (int o = 0; o < count; o++)
        total_begin(&totals[o], NULL);
#pragma omp parallel for ordered schedule(static, 1)
    for (int64_t begin = 0; begin < terms; begin += CHUNK_TERMS) {
        total chunk[OUTPUTS_TOGETHER];
        for (int o = 0; o < count; o++)
            total_begin(&chunk[o], NULL);
        accumulate(node, REF_FAST, outputs, count, begin,
                   terms - begin < CHUNK_TERMS ? terms : begin + CHUNK_TERMS, chunk);
#pragma omp ordered
        for (int o = 0; o < count; o++)
            total_merge(node, &totals[o], &chunk[o]);
    }
    for (int o = 0; o < count; o++)
        output_finish(node, REF_FAST, first + o, &totals[o], &cache[first + o]);
}

bool reduction_prepare(ref_node *node) {
    int64_t size = ref_shape_size(&node->shape);
    int64_t terms = node->reduction.terms;
    if (size > 0 && node->reduction.scan_stride)
        return scan_prepare(node);
    if (size == 0 || (size > MAX_CACHED_OUTPUTS && node->argument_count == 1))
        return true;
    ref_value *cache = malloc((size_t)size * sizeof *cache);
    node->reduction.cached[REF_FAST] = cache;
    if (!cache)
        return false;
    if (node->argument_count == 2 && dense_product_prepare(node))
        return true;
    if (terms >= PARALLEL_TERMS && !is_spread(node)) {
        for (int64_t first = 0; first < size; first += OUTPUTS_TOGETHER)
            prepare_long(node, first, size, cache);
        return true;
    }
    /* A long spread splits its own terms among the cores. */
    bool is_shared = size * terms >= PARALLEL_TERMS && terms < PARALLEL_TERMS;
#pragma omp parallel for schedule(dynamic, terms < REF_BLOCK ? 4 : 1) if (is_shared)
    for (int64_t first = 0; first < size; first += OUTPUTS_TOGETHER) {
        int64_t outputs[OUTPUTS_TOGETHER];
        evaluate_fast(node, outputs, outputs_from(first, size, outputs), cache + first);
    }
    return true;
}
