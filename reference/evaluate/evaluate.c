/* Evaluates any elements of any node on demand, so that no large intermediate is ever stored. */
#include "graph/graph.h"

#include <string.h>

void value_from_number(ref_number number, ref_dtype dtype, ref_value *value) {
    ref_kind kind = ref_types[dtype].kind;
    if (kind <= REF_KIND_INTEGER)
        value->whole = integer_exactly(number.integer);
    else
        value->part[0] = range_exactly(number.re);
    if (kind == REF_KIND_COMPLEX)
        value->part[1] = range_exactly(number.im);
}

/* A broadcast repeats its places, and each run of them is evaluated once. */
static void evaluate_view(const ref_node *node, ref_precision precision, int64_t *places, int count,
                          ref_value *values) {
    int run_of[REF_BLOCK], runs = 0;
    for (int i = 0; i < count; i++) {
        if (runs == 0 || places[i] != places[runs - 1])
            places[runs++] = places[i];
        run_of[i] = runs - 1;
    }
    ref_evaluate(node->arguments[0], precision, places, runs, values);
    for (int i = count - 1; i >= 0 && run_of[i] != i; i--)
        values[i] = values[run_of[i]];
}

static void evaluate_walk(const ref_node *node, ref_precision precision, const int64_t *indices,
                          int count, ref_value *values) {
    int64_t places[REF_BLOCK];
    walk_places(&node->walk, indices, count, places);
    if (node->kind == NODE_VIEW) {
        evaluate_view(node, precision, places, count, values);
        return;
    }
    for (int i = 0; i < count; i++) {
        if (node->kind == NODE_INDEX)
            values[i].whole = integer_exactly(places[i]);
        else if (node->dtype == REF_F32)
            values[i].part[0] = range_exactly(((const float *)node->elements)[places[i]]);
        else if (node->dtype == REF_F64)
            values[i].part[0] = range_exactly(((const double *)node->elements)[places[i]]);
        else if (node->dtype == REF_BOOL)
            values[i].whole = integer_exactly(((const uint8_t *)node->elements)[places[i]] != 0);
        else
            value_from_number(ref_load(node->dtype, node->elements, places[i]), node->dtype,
                              &values[i]);
    }
}

static void cast_value(const ref_node *node, const ref_value *value, ref_value *result) {
    ref_dtype from = node->arguments[0]->dtype, to = node->dtype;
    const bool flushes[] = {graph_casts_flush(node->graph, from),
                            graph_casts_flush(node->graph, to)};
    apply_cast(from, to, flushes, value, result);
}

static void evaluate_map(const ref_node *node, ref_precision precision, const int64_t *indices,
                         int count, ref_value *values) {
    ref_value arguments[MAX_ARITY][REF_BLOCK];
    for (int n = 0; n < node->argument_count; n++)
        ref_evaluate(node->arguments[n], precision, indices, count, arguments[n]);

    bool is_single = node->kind == NODE_MAP && precision == REF_FAST && single_applies(&node->how);
    for (int i = 0; i < count; i++) {
        if (is_single && apply_single(&node->how, arguments[0][i].part,
                                      arguments[node->argument_count > 1][i].part, values[i].part))
            continue;
        if (node->kind == NODE_CAST)
            cast_value(node, &arguments[0][i], &values[i]);
        else if (node->kind == NODE_CONVERSION)
            convert_value(node, &arguments[0][i], &values[i]);
        else
            apply(&node->how, precision,
                  (const ref_value *[]){&arguments[0][i], &arguments[1][i], &arguments[2][i]},
                  &values[i]);
    }
}

static void evaluate_pair(const ref_node *node, ref_precision precision, const int64_t *indices,
                          int count, ref_value *values) {
    ref_value imaginary[REF_BLOCK];
    ref_evaluate(node->arguments[0], precision, indices, count, values);
    ref_evaluate(node->arguments[1], precision, indices, count, imaginary);
    for (int i = 0; i < count; i++)
        values[i].part[1] = imaginary[i].part[0];
}

void operator_evaluate(const ref_node *node, const ref_value *const terms[2], ref_value *result) {
    ref_value arguments[MAX_ARITY];
    for (int n = 0; n < node->argument_count; n++)
        operator_evaluate(node->arguments[n], terms, &arguments[n]);
    if (node->kind == NODE_MAP)
        apply(&node->how, REF_FAST,
              (const ref_value *[]){&arguments[0], &arguments[1], &arguments[2]}, result);
    else if (node->kind == NODE_CAST && node->argument_count == 1)
        cast_value(node, &arguments[0], result);
    else
        *result = node->kind == NODE_PARAMETER ? *terms[node->side] : node->constant;
}

void ref_evaluate(ref_node *node, ref_precision precision, const int64_t *indices, int count,
                  ref_value *values) {
    switch (node->kind) {
    case NODE_PARAMETER: /* only operator_evaluate gives it a value */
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
    case NODE_CONVERSION:
    case NODE_MAP:
        evaluate_map(node, precision, indices, count, values);
        break;
    case NODE_REDUCE:
        reduction_evaluate(node, precision, indices, count, values);
        break;
    case NODE_PICK:
        pick_evaluate(node, precision, indices, count, values);
        break;
    case NODE_PAIR:
        evaluate_pair(node, precision, indices, count, values);
        break;
    case NODE_TABLE:
        for (int i = 0; i < count; i++)
            values[i] = ((const ref_value *)node->elements)[indices[i]];
        break;
    case NODE_METHOD:
        for (int i = 0; i < count; i++)
            node->method->evaluate(node, precision, indices[i], &values[i]);
        break;
    case NODE_DRAW:
        for (int i = 0; i < count; i++)
            values[i].whole = integer_exactly(drawn_value(&node->drawing, indices[i]));
        break;
    }
}

bool ref_prepare(ref_graph *graph) {
    for (ref_node *node = graph->oldest; node; node = node->newer)
        if (node->kind == NODE_METHOD
                ? !method_prepare(node)
                : node->kind == NODE_REDUCE && !node->reduction.cached[REF_FAST] &&
                      !reduction_prepare(node))
            return false;
    return true;
}

ref_value *all_values(ref_node *node) {
    ref_graph *graph = node->graph;
    int64_t size = ref_shape_size(&node->shape);
    ref_value *values = graph_allocate(graph, size, sizeof *values);
    if (!values || !ref_prepare(graph)) {
        ref_fail(graph, REF_ERROR_INTERNAL, "the oracle ran out of memory");
        return NULL;
    }
    /* A fast range is too narrow, and could look like a point where there is doubt. */
    ref_precision precision = graph->rule_count ? REF_FINAL : REF_FAST;
    for (int64_t first = 0; first < size; first += REF_BLOCK) {
        int64_t indices[REF_BLOCK];
        int count = size - first < REF_BLOCK ? (int)(size - first) : REF_BLOCK;
        for (int i = 0; i < count; i++)
            indices[i] = first + i;
        ref_evaluate(node, precision, indices, count, values + first);
        if (ref_graph_stopped(graph)) {
            ref_fail(graph, REF_ERROR_INTERNAL, "the run was stopped");
            return NULL;
        }
    }
    return values;
}

/* The two zeros count as one value, since no caller tells them apart. */
bool value_is_point(ref_dtype dtype, const ref_value *value) {
    if (ref_types[dtype].kind <= REF_KIND_INTEGER)
        return value->whole.low == value->whole.high;
    for (int p = 0; p <= (ref_types[dtype].kind == REF_KIND_COMPLEX); p++)
        if (value->part[p].numbers_allowed &&
            (value->part[p].nan_allowed || value->part[p].low != value->part[p].high))
            return false;
    return true;
}

ref_number *exact_elements(ref_node *node, const char *function) {
    _Static_assert(sizeof(ref_number) <= sizeof(ref_value), "numbers take the place of values");
    ref_value *values = all_values(node);
    for (int64_t i = 0, size = ref_shape_size(&node->shape); values && i < size; i++) {
        if (node->undefined || !value_is_point(node->dtype, &values[i])) {
            ref_fail(node->graph, REF_ERROR_UNDECIDED,
                     "%s depends on values that a correct device may round either way", function);
            return NULL;
        }
        ref_number number = ref_right_value(node->dtype, &values[i]);
        memcpy((ref_number *)values + i, &number, sizeof number);
    }
    return (ref_number *)values;
}

bool ref_trace(const ref_node *node, int64_t index, const void *elements, ref_number *value) {
    if (node->kind == NODE_PICK) {
        uint8_t argument;
        pick_sources(node, (int64_t[]){index}, 1, &index, &argument);
        return ref_trace(node->arguments[argument], index, elements, value);
    }
    if (node->kind == NODE_TABLE && node->picking.table)
        index = node->picking.table[index];
    if (node->kind == NODE_INPUT || node->kind == NODE_VIEW)
        walk_places(&node->walk, (int64_t[]){index}, 1, &index);
    if (node->kind == NODE_INPUT && node->elements == elements) {
        *value = ref_load(node->dtype, elements, index);
        return true;
    }
    for (int n = 0; n < node->argument_count && node->kind != NODE_REDUCE && !node->method; n++)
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
