/* Evaluates any elements of any node on demand, so that no large intermediate is ever stored. */
#include "graph.h"

void value_from_number(ref_number number, ref_dtype dtype, ref_value *value) {
    ref_kind kind = ref_types[dtype].kind;
    if (kind <= REF_KIND_INTEGER)
        value->whole = integer_exactly(number.integer);
    else
        value->part[0] = range_exactly(number.re);
    if (kind == REF_KIND_COMPLEX)
        value->part[1] = range_exactly(number.im);
}

static void evaluate_walk(const ref_node *node, ref_precision precision, const int64_t *indices,
                          int count, ref_value *values) {
    int64_t places[REF_BLOCK];
    walk_places(&node->walk, indices, count, places);
    if (node->kind == NODE_VIEW) {
        ref_evaluate(node->arguments[0], precision, places, count, values);
        return;
    }
    for (int i = 0; i < count; i++) {
        if (node->kind == NODE_INDEX)
            values[i].whole = integer_exactly(places[i]);
        else
            value_from_number(ref_load(node->dtype, node->elements, places[i]), node->dtype,
                              &values[i]);
    }
}

static void evaluate_map(const ref_node *node, ref_precision precision, const int64_t *indices,
                         int count, ref_value *values) {
    ref_value arguments[MAX_ARITY][REF_BLOCK];
    for (int n = 0; n < node->argument_count; n++)
        ref_evaluate(node->arguments[n], precision, indices, count, arguments[n]);
    bool flushes = graph_flushes(node->graph, REF_F32);
    for (int i = 0; i < count; i++) {
        if (node->kind == NODE_CAST)
            apply_cast(node->arguments[0]->dtype, node->dtype, flushes, &arguments[0][i],
                       &values[i]);
        else
            apply(&node->how, precision,
                  (const ref_value *[]){&arguments[0][i], &arguments[1][i], &arguments[2][i]},
                  &values[i]);
    }
}

void ref_evaluate(ref_node *node, ref_precision precision, const int64_t *indices, int count,
                  ref_value *values) {
    switch (node->kind) {
    case NODE_CONSTANT:
        for (int i = 0; i < count; i++)
            values[i] = node->constant;
        break;
    case NODE_INPUT:
    case NODE_INDEX:
    case NODE_VIEW:
        evaluate_walk(node, precision, indices, count, values);
        break;
    case NODE_CAST:
    case NODE_MAP:
        evaluate_map(node, precision, indices, count, values);
        break;
    case NODE_REDUCE:
        reduction_evaluate(node, precision, indices, count, values);
        break;
    }
}

bool ref_prepare(ref_graph *graph) {
    for (ref_node *node = graph->oldest; node; node = node->newer)
        if (node->kind == NODE_REDUCE && !node->reduction.cached[REF_FAST] &&
            !reduction_prepare(node))
            return false;
    return true;
}

bool ref_trace(const ref_node *node, int64_t index, const void *elements, ref_number *value) {
    if (node->kind == NODE_INPUT || node->kind == NODE_VIEW)
        walk_places(&node->walk, (int64_t[]){index}, 1, &index);
    if (node->kind == NODE_INPUT && node->elements == elements) {
        *value = ref_load(node->dtype, elements, index);
        return true;
    }
    for (int n = 0; n < node->argument_count && node->kind != NODE_REDUCE; n++)
        if (ref_trace(node->arguments[n], index, elements, value))
            return true;
    return false;
}

const char *ref_mpfr_version(void) {
    return mpfr_get_version();
}

const char *ref_mpc_version(void) {
    return mpc_get_version();
}
