#include "expr/row_space.h"

enum { MAX_VISITS = 256 }; /* shared subtrees can make a walk exponential */

static bool is_reduced(const assay_array *total, int axis) {
    return total->reduced_axes >> axis & 1 && total->arguments[0]->shape.extent[axis] != 1;
}

bool row_space_fits(const row_space *space, const assay_array *total, const index_map *map,
                    index_map *terms) {
    const array_shape *shape = &total->arguments[0]->shape;
    unsigned unused = space->axes;
    *terms = *map;
    for (int d = 0; d < shape->rank; d++) {
        if (map->step[d] && space->axes >> map->axis[d] & 1)
            return false;
        if (!is_reduced(total, d))
            continue;
        if (!unused || space->shape.extent[__builtin_ctz(unused)] != shape->extent[d])
            return false;
        terms->axis[d] = __builtin_ctz(unused);
        terms->start[d] = 0;
        terms->step[d] = 1;
        unused &= unused - 1;
    }
    return !unused && !total->reduction.ordered && shape_size(&total->shape) == space->rows;
}

/* A row's axes are those of the result along which `total` is constant, or else new ones. */
static bool make_space(const array_shape *result, const assay_array *total, const index_map *map,
                       row_space *space) {
    const array_shape *terms = &total->arguments[0]->shape;
    if (shape_size(terms) <= shape_size(&total->shape))
        return false;
    *space = (row_space){.shape = *result, .rows = 1};
    for (int d = 0; d < result->rank; d++)
        space->axes |= (unsigned)(result->extent[d] > 1) << d;
    for (int d = 0; d < terms->rank; d++)
        space->axes &= ~((unsigned)(map->step[d] != 0) << map->axis[d]);
    bool adds_axes = space->axes == 0;
    for (int d = 0; d < terms->rank && adds_axes; d++) {
        if (!is_reduced(total, d))
            continue;
        if (space->shape.rank == ASSAY_MAX_RANK)
            return false;
        space->axes |= 1U << space->shape.rank;
        space->shape.extent[space->shape.rank++] = terms->extent[d];
    }
    for (int d = 0; d < space->shape.rank; d++)
        space->rows *= space->axes >> d & 1 ? 1 : space->shape.extent[d];
    space->length = shape_size(terms) / shape_size(&total->shape);
    return row_space_fits(space, total, map, &(index_map){0});
}

static bool search(const array_shape *result, const assay_array *node, const index_map *map,
                   int *visits, row_space *space) {
    if (node->reductions == 0 || ++*visits > MAX_VISITS)
        return false;
    if (node->kind == ARRAY_REDUCE)
        return make_space(result, node, map, space);
    for (int i = 0; i < node->argument_count; i++) {
        const assay_array *argument = node->arguments[i];
        index_map step = node->kind == ARRAY_VIEW
                             ? node->view
                             : index_map_broadcast(&argument->shape, node->shape.rank);
        index_map inner = index_map_compose(map, &step, argument->shape.rank);
        if (search(result, argument, &inner, visits, space))
            return true;
    }
    return false;
}

bool row_space_find(const assay_array *array, row_space *space) {
    index_map map = index_map_broadcast(&array->shape, array->shape.rank);
    return search(&array->shape, array, &map, &(int){0}, space);
}
