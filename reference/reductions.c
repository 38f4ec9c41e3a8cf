/* Builds reductions and matrix products. */
#include "graph.h"

#include <string.h>

static const struct reduction_row {
    const char *name, *fold;
    total_kind for_floats;
    int identity; /* -1 for none */
} rows[] = {
    {"sum", "add", TOTAL_SUM, 0},         {"prod", "multiply", TOTAL_PRODUCT, 1},
    {"min", "minimum", TOTAL_FOLD, -1},   {"max", "maximum", TOTAL_FOLD, -1},
    {"any", "logical_or", TOTAL_FOLD, 0}, {"all", "logical_and", TOTAL_FOLD, 1},
};

static application exact_application(const ref_node *node, const char *function) {
    const function_row *row = function_named(function);
    return (application){row, row, node->dtype, .flushes = graph_flushes(node->graph, node->dtype)};
}

static void set_method(ref_node *node, const struct reduction_row *row) {
    bool is_float = ref_types[node->dtype].kind >= REF_KIND_REAL;
    node->how = exact_application(node, row->fold);
    node->reduction.kind = is_float ? row->for_floats : TOTAL_FOLD;
    value_from_number((ref_number){REF_KIND_INTEGER, row->identity, row->identity, 0}, node->dtype,
                      &node->reduction.identity);
    if (node->reduction.kind == TOTAL_SUM)
        graph_add_rule(node->graph,
                       "a sum of n terms in any order: about n u times the sum of their "
                       "magnitudes, and exact for small integers (assay's own, docs/bounds.md)");
    if (node->reduction.kind == TOTAL_PRODUCT)
        graph_add_rule(node->graph,
                       "a product of n terms in any order: about n u of its value, and "
                       "exact for small integers (assay's own, docs/bounds.md)");
}

static void append_axis(walk *path, int64_t extent, int64_t stride) {
    path->stride[path->shape.rank] = stride;
    path->shape.extent[path->shape.rank++] = extent;
    walk_finish(path);
}

static bool mark_axes(const ref_node *node, int count, const int64_t *axes, bool *reduced) {
    for (int d = 0; d < node->shape.rank; d++)
        reduced[d] = !axes;
    for (int i = 0; axes && i < count; i++) {
        int axis = checked_axis(node, axes[i]);
        if (axis < 0 || reduced[axis]) {
            ref_fail(node->graph, REF_ERROR_VALUE, "axis %d is repeated", axis);
            return false;
        }
        reduced[axis] = true;
    }
    return true;
}

ref_node *ref_reduce(const char *function, ref_node *node, int count, const int64_t *axes,
                     bool keepdims, ref_dtype dtype) {
    const struct reduction_row *row = rows;
    while (strcmp(row->name, function) != 0)
        row++;
    bool reduced[REF_MAX_RANK];
    if (!node || !mark_axes(node, count, axes, reduced))
        return NULL;
    ref_graph *graph = node->graph;
    if (function_named(row->fold)->flags & LOGICAL)
        dtype = REF_BOOL;
    else if (dtype == REF_NO_DTYPE && row->for_floats != TOTAL_FOLD && node->dtype <= REF_U64)
        dtype = node->dtype >= REF_U8 ? REF_U64 : REF_I64;
    else if (dtype == REF_NO_DTYPE)
        dtype = node->dtype;
    if (row->identity < 0 && ref_types[dtype].kind == REF_KIND_COMPLEX)
        return ref_fail(graph, REF_ERROR_TYPE, "%s does not take %s", function,
                        ref_types[dtype].name);

    walk whole = walk_dense(&node->shape);
    walk outputs = {.linear = true};
    walk own = {.linear = true};
    for (int d = 0; d < node->shape.rank; d++) {
        if (reduced[d])
            append_axis(&own, node->shape.extent[d], whole.stride[d]);
        if (!reduced[d] || keepdims)
            append_axis(&outputs, reduced[d] ? 1 : node->shape.extent[d], whole.stride[d]);
    }
    if (row->identity < 0 && ref_shape_size(&own.shape) == 0)
        return ref_fail(graph, REF_ERROR_VALUE, "%s of no elements has no value", function);
    ref_node *terms = ref_cast(ref_cast(node, dtype), working_dtype(dtype));
    ref_node *result =
        terms ? node_new(graph, NODE_REDUCE, working_dtype(dtype), &outputs.shape) : NULL;
    if (!result)
        return NULL;
    node_add_argument(result, terms);
    result->reduction =
        (reduction){.terms = ref_shape_size(&own.shape), .outputs = {outputs}, .own = {own}};
    set_method(result, row);
    graph->operations += (double)ref_shape_size(&node->shape);
    return ref_cast(result, dtype);
}

typedef struct {
    ref_shape batch;
    int64_t outer, inner; /* extents; `outer` is -1 for a vector */
    int64_t outer_stride, inner_stride;
    walk dense;
} factor;

static factor describe_factor(const ref_shape *shape, bool is_left) {
    factor f = {.batch = *shape, .outer = -1, .dense = walk_dense(shape)};
    int inner = is_left || shape->rank == 1 ? shape->rank - 1 : shape->rank - 2;
    f.batch.rank = shape->rank > 2 ? shape->rank - 2 : 0;
    f.inner = shape->extent[inner];
    f.inner_stride = f.dense.stride[inner];
    if (shape->rank > 1) {
        int outer = is_left ? inner - 1 : inner + 1;
        f.outer = shape->extent[outer];
        f.outer_stride = f.dense.stride[outer];
    }
    return f;
}

ref_node *ref_matmul(ref_node *left, ref_node *right) {
    if (!left || !right)
        return NULL;
    ref_graph *graph = left->graph;
    if (left->shape.rank == 0 || right->shape.rank == 0)
        return graph_fail_shapes(graph, "matmul", &left->shape, "cannot multiply", &right->shape);
    const factor factors[2] = {describe_factor(&left->shape, true),
                               describe_factor(&right->shape, false)};
    ref_shape batch;
    if (factors[0].inner != factors[1].inner ||
        !broadcast_shapes(&factors[0].batch, &factors[1].batch, &batch))
        return graph_fail_shapes(graph, "matmul", &left->shape, "cannot multiply", &right->shape);

    reduction plan = {.terms = factors[0].inner, .outputs = {{.linear = true}, {.linear = true}}};
    for (int n = 0; n < 2; n++) {
        const factor *f = &factors[n];
        for (int d = 0; d < batch.rank; d++) {
            int own = d - (batch.rank - f->batch.rank);
            append_axis(&plan.outputs[n], batch.extent[d],
                        own >= 0 && f->batch.extent[own] != 1 ? f->dense.stride[own] : 0);
        }
        for (int side = 0; side < 2; side++)
            if (factors[side].outer >= 0)
                append_axis(&plan.outputs[n], factors[side].outer, side == n ? f->outer_stride : 0);
        append_axis(&plan.own[n], f->inner, f->inner_stride);
    }
    ref_dtype dtype = promote_types(left->dtype, right->dtype);
    left = ref_cast(left, working_dtype(dtype));
    right = ref_cast(right, working_dtype(dtype));
    ref_node *node =
        left && right ? node_new(graph, NODE_REDUCE, working_dtype(dtype), &plan.outputs[0].shape)
                      : NULL;
    if (!node)
        return NULL;
    node_add_argument(node, left);
    node_add_argument(node, right);
    node->reduction = plan;
    node->reduction.multiply = exact_application(node, "multiply");
    set_method(node, &rows[0]);
    graph->operations += (ref_types[dtype].kind == REF_KIND_COMPLEX ? 8.0 : 2.0) *
                         (double)plan.terms * (double)ref_shape_size(&node->shape);
    return ref_cast(node, dtype);
}
