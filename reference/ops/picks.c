/* Nodes whose elements are their arguments', in another order: joins, rolls and repeats. */
#include "graph/graph.h"

/* Each order of diff doubles the work of evaluating an element. */
enum { MAX_DIFF_ORDER = 10 };

/* Where a position along the picked axis comes from. `extent` gets the length of its source. */
static int64_t source_along(const picking *how, int64_t at, int64_t index, int64_t *extent) {
    *extent = how->source_length;
    switch (how->rule) {
    case PICK_ROLLED:
        return (at + *extent - how->amount) % *extent;
    case PICK_TILED:
        return at % *extent;
    case PICK_REPEATED:
        return at / how->amount;
    case PICK_JOINED:
        *extent = at < *extent ? *extent : how->length - *extent;
        return at < how->source_length ? at : at - how->source_length;
    default:
        return how->table[how->rule == PICK_LISTED ? at : index];
    }
}

void pick_sources(const ref_node *node, const int64_t *indices, int count, int64_t *sources,
                  uint8_t *arguments) {
    const picking *how = &node->picking;
    int64_t outer = 0, at = 0, inner = 0, extent;
    for (int i = 0; i < count; i++) {
        int64_t index = indices[i];
        if (how->rule == PICK_OVERWRITTEN) {
            arguments[i] = how->table[index] > 0;
            sources[i] = arguments[i] ? how->table[index] - 1 : index;
            continue;
        }
        /* Most indices follow the one before, which saves the divisions. */
        bool follows = i > 0 && index == indices[i - 1] + 1;
        if (follows && inner + 1 < how->inner) {
            inner++;
        } else if (follows) {
            inner = 0;
            at = at + 1 < how->length ? at + 1 : 0;
            outer += at == 0;
        } else {
            inner = index % how->inner;
            at = index / how->inner % how->length;
            outer = index / how->inner / how->length;
        }
        int64_t from = source_along(how, at, index, &extent);
        arguments[i] = how->rule == PICK_JOINED && at >= how->source_length;
        sources[i] = (outer * extent + from) * how->inner + inner;
    }
}

void pick_evaluate(const ref_node *node, ref_precision precision, const int64_t *indices, int count,
                   ref_value *values) {
    int64_t sources[REF_BLOCK], own[REF_BLOCK];
    uint8_t arguments[REF_BLOCK];
    pick_sources(node, indices, count, sources, arguments);
    for (int n = 0; n < node->argument_count; n++) {
        ref_value picked[REF_BLOCK];
        int taken = 0;
        for (int i = 0; i < count; i++)
            if (arguments[i] == n)
                own[taken++] = sources[i];
        if (taken > 0)
            ref_evaluate(node->arguments[n], precision, own, taken, picked);
        for (int i = 0, next = 0; next < taken; i++)
            if (arguments[i] == n)
                values[i] = picked[next++];
    }
}

ref_node *pick_along(ref_node *node, int axis, int64_t length, picking how) {
    if (!node)
        return NULL;
    ref_shape shape = node->shape;
    shape.extent[axis] = length;
    ref_node *picked = node_new(node->graph, NODE_PICK, node->dtype, &shape);
    if (!picked)
        return NULL;
    node_add_argument(picked, node);
    how.length = length;
    how.source_length = node->shape.extent[axis];
    how.inner = walk_dense(&shape).stride[axis];
    picked->picking = how;
    return picked;
}

static ref_node *join_halves(int count, ref_node *const *nodes, bool flat, int axis,
                             ref_dtype dtype) {
    if (count == 1)
        return ref_cast(flat ? flatten(nodes[0]) : nodes[0], dtype);
    ref_node *first = join_halves(count / 2, nodes, flat, axis, dtype);
    ref_node *second = join_halves(count - count / 2, nodes + count / 2, flat, axis, dtype);
    ref_node *joined =
        first && second
            ? pick_along(first, axis, first->shape.extent[axis] + second->shape.extent[axis],
                         (picking){.rule = PICK_JOINED})
            : NULL;
    if (joined)
        node_add_argument(joined, second);
    return joined;
}

ref_node *ref_concat(int count, ref_node *const *nodes, const int64_t *axis) {
    ref_dtype dtype = REF_BOOL;
    for (int i = 0; i < count; i++) {
        if (!nodes[i])
            return NULL;
        dtype = promote_types(dtype, nodes[i]->dtype);
    }
    int along = axis ? checked_axis(nodes[0], *axis) : 0;
    for (int i = 1; axis && along >= 0 && i < count; i++) {
        ref_shape wanted = nodes[0]->shape;
        wanted.extent[along] = nodes[i]->shape.extent[along];
        if (!ref_shape_equal(&wanted, &nodes[i]->shape))
            return graph_fail_shapes(nodes[0]->graph, "concat", &nodes[0]->shape,
                                     "cannot be joined to", &nodes[i]->shape);
    }
    return along < 0 ? NULL : join_halves(count, nodes, !axis, along, dtype);
}

ref_node *ref_stack(int count, ref_node *const *nodes, int64_t axis) {
    ref_node **raised = graph_allocate(nodes[0]->graph, count, sizeof(ref_node *));
    for (int i = 0; raised && i < count; i++) {
        if (!ref_shape_equal(&nodes[0]->shape, &nodes[i]->shape))
            return graph_fail_shapes(nodes[0]->graph, "stack", &nodes[0]->shape, "differs from",
                                     &nodes[i]->shape);
        raised[i] = ref_expand_dims(nodes[i], &(ref_shape){1, {axis}});
    }
    return raised ? ref_concat(count, raised, &axis) : NULL;
}

ref_node *ref_roll(ref_node *node, const ref_shape *shifts, const ref_shape *axes) {
    if (!node)
        return NULL;
    if (shifts->rank != 1 && (!axes || shifts->rank != axes->rank))
        return ref_fail(node->graph, REF_ERROR_VALUE, "roll needs one shift, or one for each axis");
    if (!axes)
        return ref_reshape(ref_roll(flatten(node), shifts, &(ref_shape){1, {0}}), &node->shape);
    for (int i = 0; node && i < axes->rank; i++) {
        int axis = checked_axis(node, axes->extent[i]);
        if (axis < 0)
            return NULL;
        int64_t extent = node->shape.extent[axis];
        node = pick_along(
            node, axis, extent,
            (picking){PICK_ROLLED,
                      .amount = extent ? shifts->extent[shifts->rank == 1 ? 0 : i] % extent : 0});
    }
    return node;
}

static ref_node *stretched(ref_node *node, int axis, picking how) {
    int64_t length;
    if (how.amount < 0)
        return ref_fail(node->graph, REF_ERROR_VALUE,
                        "nothing can be repeated fewer than no times");
    return pick_along(
        node, axis,
        __builtin_mul_overflow(node->shape.extent[axis], how.amount, &length) ? -1 : length, how);
}

ref_node *ref_tile(ref_node *node, const ref_shape *repetitions) {
    while (node && node->shape.rank < repetitions->rank)
        node = ref_expand_dims(node, &(ref_shape){1, {0}});
    for (int i = 0; node && i < repetitions->rank; i++)
        node = stretched(node, node->shape.rank - repetitions->rank + i,
                         (picking){PICK_TILED, .amount = repetitions->extent[i]});
    return node;
}

static ref_node *repeat_each(ref_node *node, int axis, const ref_number *counts) {
    int64_t extent = node->shape.extent[axis];
    ref_int total = 0;
    for (int64_t i = 0; i < extent; i++) {
        if (counts[i].integer < 0)
            return stretched(node, axis, (picking){.amount = -1});
        total += counts[i].integer;
    }
    if (total > INT64_C(1) << 56)
        return pick_along(node, axis, -1, (picking){0});
    int64_t *table = graph_allocate(node->graph, (int64_t)total, sizeof *table);
    for (int64_t i = 0, at = 0; table && i < extent; i++)
        for (ref_int n = 0; n < counts[i].integer; n++)
            table[at++] = i;
    return table ? pick_along(node, axis, (int64_t)total, (picking){PICK_LISTED, .table = table})
                 : NULL;
}

ref_node *ref_repeat(ref_node *node, ref_node *repeats, const int64_t *axis) {
    node = axis ? node : flatten(node);
    int along = node && repeats ? checked_axis(node, axis ? *axis : 0) : -1;
    if (along < 0)
        return NULL;
    ref_graph *graph = node->graph;
    if (ref_types[repeats->dtype].kind != REF_KIND_INTEGER)
        return ref_fail(graph, REF_ERROR_TYPE, "repeat takes whole counts");
    if (repeats->weak)
        return stretched(node, along,
                         (picking){PICK_REPEATED, .amount = (int64_t)repeats->number.integer});
    bool one_count = ref_shape_size(&repeats->shape) == 1;
    if (repeats->shape.rank > 1 ||
        (!one_count && repeats->shape.extent[0] != node->shape.extent[along]))
        return ref_fail(graph, REF_ERROR_SHAPE,
                        "repeat takes one count, or one for each index of its axis");
    graph->guessed |= !graph_has_values(graph);
    if (!graph_has_values(graph))
        return node;
    const ref_number *counts = exact_elements(ref_cast(repeats, REF_I64), "repeat");
    return !counts     ? NULL
           : one_count ? stretched(node, along,
                                   (picking){PICK_REPEATED, .amount = (int64_t)counts->integer})
                       : repeat_each(node, along, counts);
}

ref_node *ref_diff(ref_node *node, int64_t axis, int64_t order, ref_node *prepend,
                   ref_node *append) {
    if (node && order < 0)
        return ref_fail(node->graph, REF_ERROR_VALUE, "diff has no negative order");
    if (node && order > MAX_DIFF_ORDER)
        return ref_fail(node->graph, REF_ERROR_INTERNAL,
                        "the oracle takes diff to an order of at most %d", MAX_DIFF_ORDER);
    int along = node ? checked_axis(node, axis) : -1;
    if (along < 0 || order == 0)
        return along < 0 ? NULL : node;
    ref_node *pieces[3];
    int count = 0;
    ref_shape slab = node->shape;
    slab.extent[along] = 1;
    if (prepend)
        pieces[count++] = prepend->shape.rank ? prepend : ref_broadcast(prepend, &slab);
    pieces[count++] = node;
    if (append)
        pieces[count++] = append->shape.rank ? append : ref_broadcast(append, &slab);
    node = ref_concat(count, pieces, &axis);
    while (node && order-- > 0)
        node = map2(node->dtype == REF_BOOL ? "bitwise_xor" : "subtract",
                    ref_slice(node, along, 1, INT64_MAX, 1), ref_slice(node, along, 0, -1, 1));
    return node;
}
