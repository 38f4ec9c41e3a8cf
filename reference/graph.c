/* A graph's bookkeeping, and its leaves. */
#include "graph.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

ref_graph *ref_graph_new(const ref_profile *profile) {
    ref_graph *graph = calloc(1, sizeof *graph);
    if (graph)
        graph->profile = profile;
    return graph;
}

void ref_graph_free(ref_graph *graph) {
    while (graph && graph->oldest) {
        ref_node *node = graph->oldest;
        graph->oldest = node->newer;
        free(node->reduction.cached[REF_FAST]);
        free(node->reduction.cached[REF_FINAL]);
        free(node->reduction.final_is_cached);
        free(node);
    }
    free(graph);
    /* MPFR keeps constants for each thread, which would outlive it. */
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
}

const ref_error *ref_graph_error(const ref_graph *graph) {
    return &graph->error;
}

const char *ref_graph_rule(const ref_graph *graph, int index) {
    if (index == 0 && graph->rule_count == 0)
        return "exact (the array API standard, 2025.12)";
    return index < graph->rule_count ? graph->rules[index] : NULL;
}

double ref_graph_operations(const ref_graph *graph) {
    return graph->operations;
}

double ref_graph_blindness(const ref_graph *graph) {
    return graph->blindness;
}

void ref_graph_stop_when(ref_graph *graph, const atomic_bool *flag) {
    graph->stop = flag;
}

bool ref_graph_stopped(const ref_graph *graph) {
    return graph->stop && *graph->stop;
}

ref_dtype ref_node_dtype(const ref_node *node) {
    return node->dtype;
}

const ref_shape *ref_node_shape(const ref_node *node) {
    return &node->shape;
}

bool ref_node_is_undefined(const ref_node *node) {
    return node->undefined;
}

ref_node *ref_fail(ref_graph *graph, ref_error_kind kind, const char *format, ...) {
    if (graph->error.kind != REF_NO_ERROR)
        return NULL;
    graph->error.kind = kind;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(graph->error.message, sizeof graph->error.message, format, arguments);
    va_end(arguments);
    return NULL;
}

ref_node *graph_fail_shapes(ref_graph *graph, const char *function, const ref_shape *a,
                            const char *relation, const ref_shape *b) {
    char first[REF_SHAPE_TEXT], second[REF_SHAPE_TEXT];
    if (graph->error.kind == REF_NO_ERROR)
        graph->error = (ref_error){.shape_count = 2, .shapes = {*a, *b}};
    return ref_fail(graph, REF_ERROR_SHAPE, "%s: shape %s %s %s", function,
                    ref_shape_text(a, first), relation, ref_shape_text(b, second));
}

void graph_add_rule(ref_graph *graph, const char *format, ...) {
    if (graph->rule_count == MAX_RULES)
        return;
    char *rule = graph->rules[graph->rule_count];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(rule, RULE_BYTES, format, arguments);
    va_end(arguments);
    for (int i = 0; i < graph->rule_count; i++)
        if (strcmp(graph->rules[i], rule) == 0)
            return;
    graph->rule_count++;
}

bool graph_flushes(const ref_graph *graph, ref_dtype dtype) {
    return graph->profile && graph->profile->flushes_f32 && ref_types[dtype].part == REF_F32;
}

ref_node *node_new(ref_graph *graph, node_kind kind, ref_dtype dtype, const ref_shape *shape) {
    char text[REF_SHAPE_TEXT];
    if (ref_shape_size(shape) < 0)
        return ref_fail(graph, REF_ERROR_SHAPE, "shape %s is negative or too large",
                        ref_shape_text(shape, text));
    ref_node *node = calloc(1, sizeof *node);
    if (!node)
        return ref_fail(graph, REF_ERROR_INTERNAL, "the oracle ran out of memory");
    node->graph = graph;
    node->kind = kind;
    node->dtype = dtype;
    node->shape = *shape;
    *(graph->newest ? &graph->newest->newer : &graph->oldest) = node;
    graph->newest = node;
    return node;
}

void node_add_argument(ref_node *node, ref_node *argument) {
    node->arguments[node->argument_count++] = argument;
    node->undefined |= argument->undefined;
}

static ref_node *strided_leaf(ref_graph *graph, node_kind kind, ref_dtype dtype,
                              const ref_shape *shape, const int64_t *strides) {
    ref_node *node = node_new(graph, kind, dtype, shape);
    if (node) {
        node->walk.shape = *shape;
        memcpy(node->walk.stride, strides, (size_t)shape->rank * sizeof *strides);
        walk_finish(&node->walk);
    }
    return node;
}

ref_node *ref_input(ref_graph *graph, ref_dtype dtype, const ref_shape *shape, const void *elements,
                    const int64_t *strides) {
    ref_node *node = strided_leaf(graph, NODE_INPUT, dtype, shape, strides);
    if (node)
        node->elements = elements;
    return node;
}

ref_node *ref_full(ref_graph *graph, ref_dtype dtype, const ref_shape *shape, ref_number value) {
    dtype = dtype == REF_NO_DTYPE ? default_dtype(value) : dtype;
    ref_node *node = node_new(graph, NODE_CONSTANT, dtype, shape);
    if (!node)
        return NULL;
    if (!ref_number_fits(value, dtype) && value.kind == REF_KIND_COMPLEX)
        return ref_fail(graph, REF_ERROR_TYPE, "a complex number is no %s", ref_types[dtype].name);
    if (!ref_number_fits(value, dtype))
        return ref_fail(graph, REF_ERROR_VALUE, "%.17g does not fit %s", value.re,
                        ref_types[dtype].name);
    union {
        uint8_t flag;
        uint16_t half;
        int32_t narrow;
        int64_t wide;
        float singles[2];
        double doubles[2];
    } element;
    ref_store(dtype, &element, 0, value);
    value_from_number(ref_load(dtype, &element, 0), dtype, &node->constant);
    return node;
}

ref_node *ref_constant(ref_graph *graph, ref_number value) {
    ref_node *node = ref_full(graph, REF_NO_DTYPE, &(ref_shape){0}, value);
    if (node) {
        node->weak = true;
        node->number = value;
    }
    return node;
}

ref_node *ref_empty(ref_graph *graph, ref_dtype dtype, const ref_shape *shape) {
    ref_node *node = ref_full(graph, dtype, shape, (ref_number){.kind = REF_KIND_REAL});
    if (node)
        node->undefined = true;
    return node;
}

static ref_node *with_number(const char *function, ref_node *node, ref_number number) {
    return node ? ref_map(function, (ref_node *[]){node, ref_constant(node->graph, number)}) : NULL;
}

static long double range_length(ref_number start, ref_number stop, ref_number step, bool whole) {
    if (!whole)
        return ceil((stop.re - start.re) / step.re);
    ref_int distance = stop.integer - start.integer;
    bool remains = distance % step.integer != 0 && (distance < 0) == (step.integer < 0);
    ref_int length = distance / step.integer + remains;
    return (long double)length;
}

ref_node *ref_arange(ref_graph *graph, ref_dtype dtype, ref_number start, ref_number stop,
                     ref_number step) {
    ref_kind kind = start.kind > stop.kind ? start.kind : stop.kind;
    kind = step.kind > kind ? step.kind : kind;
    if (dtype == REF_NO_DTYPE)
        dtype = kind == REF_KIND_REAL ? REF_F64 : REF_I64;
    if (dtype == REF_BOOL || kind == REF_KIND_COMPLEX || kind > ref_types[dtype].kind)
        return ref_fail(graph, REF_ERROR_TYPE, "arange cannot make %s from these numbers",
                        ref_types[dtype].name);
    if (kind != REF_KIND_REAL &&
        (start.integer > INT64_MAX || stop.integer > INT64_MAX || step.integer > INT64_MAX))
        return ref_fail(graph, REF_ERROR_VALUE, "arange takes integers that fit i64");
    long double length =
        step.re == 0 ? NAN : range_length(start, stop, step, kind != REF_KIND_REAL);
    if (!(length < 0x1p53))
        return ref_fail(graph, REF_ERROR_VALUE, "arange never gets from %g to %g in steps of %g",
                        start.re, stop.re, step.re);
    ref_shape shape = {1, {length > 0 ? (int64_t)length : 0}};
    ref_node *index = strided_leaf(graph, NODE_INDEX, REF_I64, &shape, (int64_t[]){1});
    ref_number last = {REF_KIND_INTEGER, start.integer + step.integer * (shape.extent[0] - 1), 0,
                       0};
    if (ref_types[dtype].kind == REF_KIND_INTEGER && shape.extent[0] > 0 &&
        !(ref_number_fits(start, dtype) && ref_number_fits(last, dtype)))
        return ref_fail(graph, REF_ERROR_VALUE, "this range does not fit %s",
                        ref_types[dtype].name);
    if (kind == REF_KIND_REAL)
        index = ref_cast(index, working_dtype(ref_types[dtype].part));
    return ref_cast(with_number("add", with_number("multiply", index, step), start), dtype);
}

ref_node *ref_eye(ref_graph *graph, ref_dtype dtype, int64_t rows, int64_t columns,
                  int64_t diagonal) {
    ref_shape shape = {2, {rows, columns}};
    ref_node *row = strided_leaf(graph, NODE_INDEX, REF_I64, &shape, (int64_t[]){1, 0});
    ref_node *column = strided_leaf(graph, NODE_INDEX, REF_I64, &shape, (int64_t[]){0, 1});
    ref_number k = {REF_KIND_INTEGER, diagonal, (double)diagonal, 0};
    ref_node *on_diagonal =
        with_number("equal", ref_map("subtract", (ref_node *[]){column, row}), k);
    return ref_cast(on_diagonal, dtype == REF_NO_DTYPE ? REF_F64 : dtype);
}
