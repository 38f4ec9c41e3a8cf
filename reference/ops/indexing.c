/* Reading and writing through arrays of indices, and through masks. */
#include "fast/columns.h"

#include <inttypes.h>
#include <string.h>

enum { MANY_ELEMENTS = 1 << 16 };

/* Reads a large mask or many indices, a column at a time. False if any value is in doubt. */
static bool read_plainly(const ref_node *node, int64_t size, int64_t *wholes) {
    atomic_bool is_plain =
        size >= MANY_ELEMENTS && node->dtype != REF_U64 && column_fitness_of(node) == COLUMN_EXACT;
    int64_t end = is_plain ? size : 0;
#pragma omp parallel for if (end > 0)
    for (int64_t first = 0; first < end; first += COLUMN) {
        int count = size - first < COLUMN ? (int)(size - first) : COLUMN;
        int64_t indices[COLUMN];
        column values;
        count_from(first, count, indices);
        if (is_plain && column_evaluate(node, indices, count, &values))
            memcpy(wholes + first, values.whole, (size_t)count * sizeof *wholes);
        else
            is_plain = false;
    }
    return is_plain;
}

/* False after an error. The table stays NULL in a graph without values. */
static bool read_indices(ref_node *indices, int64_t extent, int64_t **table) {
    ref_graph *graph = indices->graph;
    *table = NULL;
    if (ref_types[indices->dtype].kind != REF_KIND_INTEGER)
        return ref_fail(graph, REF_ERROR_TYPE, "indices must be integers, not %s",
                        ref_types[indices->dtype].name);
    if (!graph_has_values(graph))
        return true;
    int64_t count = ref_shape_size(&indices->shape);
    *table = graph_allocate(graph, count, sizeof **table);
    const ref_number *given = NULL;
    if (!*table ||
        (!read_plainly(indices, count, *table) && !(given = exact_elements(indices, "indexing"))))
        return false;
    for (int64_t i = 0; i < count; i++) {
        ref_int index = given ? given[i].integer : (*table)[i];
        if (index < -extent || index >= extent)
            return ref_fail(graph, REF_ERROR_INDEX, "index %.0Lf is outside an extent of %" PRId64,
                            (long double)index, extent);
        (*table)[i] = (int64_t)index + (index < 0 ? extent : 0);
    }
    return true;
}

/* Reshapes `node`, replacing `count` axes from `first` on with `middle`. */
static ref_node *reshape_part(ref_node *node, int first, int count, const ref_shape *middle) {
    if (!node)
        return NULL;
    ref_shape shape = {0};
    if (node->shape.rank - count + middle->rank > REF_MAX_RANK)
        return ref_fail(node->graph, REF_ERROR_SHAPE, "an array has at most %d dimensions",
                        REF_MAX_RANK);
    for (int d = 0; d < first; d++)
        shape.extent[shape.rank++] = node->shape.extent[d];
    for (int d = 0; d < middle->rank; d++)
        shape.extent[shape.rank++] = middle->extent[d];
    for (int d = first + count; d < node->shape.rank; d++)
        shape.extent[shape.rank++] = node->shape.extent[d];
    return ref_reshape(node, &shape);
}

static ref_node *take_listed(ref_node *node, int axis, const ref_shape *shape,
                             const int64_t *table) {
    return reshape_part(
        pick_along(node, axis, ref_shape_size(shape), (picking){PICK_LISTED, .table = table}), axis,
        1, shape);
}

ref_node *ref_take(ref_node *node, ref_node *indices, const int64_t *axis) {
    node = axis ? node : flatten(node);
    int along = node && indices ? checked_axis(node, axis ? *axis : 0) : -1;
    int64_t *table;
    return along >= 0 && read_indices(indices, node->shape.extent[along], &table)
               ? take_listed(node, along, &indices->shape, table)
               : NULL;
}

ref_node *ref_take_along_axis(ref_node *node, ref_node *indices, int64_t axis) {
    int along = node && indices ? checked_axis(node, axis) : -1;
    int64_t *table;
    if (along < 0 || !read_indices(indices, node->shape.extent[along], &table))
        return NULL;
    ref_shape shape = node->shape;
    shape.extent[along] = 1;
    if (indices->shape.rank != shape.rank || !broadcast_shapes(&shape, &indices->shape, &shape))
        return graph_fail_shapes(node->graph, "take_along_axis", &indices->shape, "cannot index",
                                 &node->shape);
    ref_shape source = shape;
    source.extent[along] = node->shape.extent[along];
    indices = ref_broadcast(indices, &shape);
    if (!indices || !read_indices(indices, source.extent[along], &table))
        return NULL;
    return pick_along(ref_broadcast(node, &source), along, shape.extent[along],
                      (picking){PICK_EACH_LISTED, .table = table});
}

/* The row-major indices of the true elements. A graph without values guesses that all are true. */
static ref_node *true_places(ref_node *mask) {
    if (!mask)
        return NULL;
    ref_graph *graph = mask->graph;
    int64_t size = ref_shape_size(&mask->shape);
    graph->guessed |= !graph_has_values(graph);
    if (!graph_has_values(graph))
        return flatten(ref_places(mask));
    /* It first holds each element's truth. */
    int64_t *places = graph_allocate(graph, size, sizeof *places);
    if (places && !read_plainly(mask, size, places)) {
        const ref_number *truths = exact_elements(mask, "a mask");
        if (!truths)
            return NULL;
        for (int64_t i = 0; i < size; i++)
            places[i] = truths[i].integer != 0;
    }
    int64_t count = 0;
    for (int64_t i = 0; places && i < size; i++) {
        int64_t is_true = places[i];
        places[count] = i;
        count += is_true;
    }
    return places ? ref_input(graph, REF_I64, &(ref_shape){1, {count}}, places, (int64_t[]){1})
                  : NULL;
}

ref_node *ref_nonzero(ref_node *node, int member) {
    if (node && node->shape.rank == 0)
        return ref_fail(node->graph, REF_ERROR_VALUE, "nonzero needs at least one dimension");
    if (!node)
        return NULL;
    int64_t strides[REF_MAX_RANK] = {0};
    strides[member] = 1;
    return ref_take(index_leaf(node->graph, &node->shape, strides),
                    true_places(ref_cast(node, REF_BOOL)), NULL);
}

static ref_node *places_of_keys(ref_node *node, int count, ref_node *const *keys) {
    ref_node *places = NULL;
    for (int i = 0; i < count; i++) {
        int64_t *table;
        if (!read_indices(keys[i], node->shape.extent[i], &table))
            return NULL;
        ref_node *own = ref_input(node->graph, REF_I64, &keys[i]->shape, table,
                                  walk_dense(&keys[i]->shape).stride);
        places = i == 0 ? own
                        : map2("add",
                               with_number("multiply", places, whole_number(node->shape.extent[i])),
                               own);
        if (!places)
            return NULL;
    }
    return places;
}

ref_node *ref_gather(ref_node *node, int count, ref_node *const *keys) {
    if (!node)
        return NULL;
    bool is_mask = count == 1 && keys[0]->dtype == REF_BOOL;
    ref_shape leading = node->shape;
    leading.rank = is_mask ? keys[0]->shape.rank : count;
    if (leading.rank > node->shape.rank || (is_mask && !ref_shape_equal(&leading, &keys[0]->shape)))
        return ref_fail(node->graph, REF_ERROR_INDEX, "these keys do not suit the array's shape");
    ref_node *places = is_mask ? true_places(keys[0]) : places_of_keys(node, count, keys);
    return ref_take(
        reshape_part(node, 0, leading.rank, &(ref_shape){1, {ref_shape_size(&leading)}}), places,
        &(int64_t){0});
}

ref_node *ref_assign(ref_node *target, ref_node *places, ref_node *source) {
    if (!target || !places || !source)
        return NULL;
    ref_graph *graph = target->graph;
    source = ref_cast(source, target->dtype);
    source = ref_broadcast(source, &places->shape);
    int64_t size = ref_shape_size(&target->shape);
    int64_t *written;
    if (!source || !read_indices(places, size, &written))
        return NULL;
    /* For each element, 1 more than the index of the last source that it gets; else 0. */
    int64_t *table = written ? graph_allocate(graph, size, sizeof *table) : NULL;
    for (int64_t i = 0, count = ref_shape_size(&places->shape); table && i < count; i++)
        table[written[i]] = i + 1;
    ref_node *result =
        written && !table ? NULL : node_new(graph, NODE_PICK, target->dtype, &target->shape);
    if (result) {
        node_add_argument(result, target);
        node_add_argument(result, source);
        result->picking = (picking){PICK_OVERWRITTEN, .table = table};
    }
    return result;
}
