/* A graph's bookkeeping. */
#include "graph/graph.h"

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
        free(node->reduction.checkpoints);
        free(node->owned);
        free(node);
    }
    free(graph);
    ref_release_thread();
}

void ref_release_thread(void) {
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

double ref_graph_hidden_error(const ref_graph *graph) {
    return graph->hidden_error;
}

void ref_graph_stop_when(ref_graph *graph, const atomic_bool *flag) {
    graph->stop = flag;
}

bool ref_graph_stopped(const ref_graph *graph) {
    return graph->stop && *graph->stop;
}

bool ref_graph_guessed(const ref_graph *graph) {
    return graph->guessed;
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

void graph_add_builtin_rule(ref_graph *graph, const char *name, ref_dtype dtype) {
    const char *own = strstr(name, "_builtin_");
    graph_add_rule(graph, "%s %s: exact (%s)", ref_types[dtype].name,
                   own              ? own + strlen("_builtin_")
                   : name[0] == '_' ? "nextafter"
                                    : name,
                   graph_dialect(graph) == REF_CUDA_BUILTINS ? "CUDA Math API Reference"
                                                             : "OpenCL C specification");
}

bool graph_flushes(const ref_graph *graph, ref_dtype dtype) {
    if (dtype == REF_F16)
        return graph_dialect(graph) != REF_LIBRARY && graph->profile->flushes_f16;
    ref_dtype part = ref_types[dtype].part;
    return graph->profile && (part == REF_F64 ? graph->profile->flushes_f64
                                              : graph->profile->flushes_f32 &&
                                                    ref_types[part].smallest_normal ==
                                                        ref_types[REF_F32].smallest_normal);
}

bool graph_casts_flush(const ref_graph *graph, ref_dtype dtype) {
    return dtype == REF_F16 ? graph->profile && graph->profile->flushes_stored_f16
                            : graph_flushes(graph, dtype);
}

double graph_extra_sum_error(const ref_graph *graph) {
    return graph->profile ? graph->profile->extra_sum_error : 0;
}

bool graph_rounds_whole_sums(const ref_graph *graph) {
    return graph->profile && graph->profile->rounds_whole_sums;
}

double graph_product_roundoff(const ref_graph *graph) {
    return graph->profile ? graph->profile->product_roundoff : 0;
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
    argument->is_needed = true;
}

void *graph_allocate(ref_graph *graph, int64_t count, size_t size) {
    ref_node *holder = node_new(graph, NODE_CONSTANT, REF_BOOL, &(ref_shape){0});
    if (holder && !(holder->owned = calloc((size_t)count + 1, size)))
        ref_fail(graph, REF_ERROR_INTERNAL, "the oracle ran out of memory");
    return holder ? holder->owned : NULL;
}
