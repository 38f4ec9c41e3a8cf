#include "core/shape.h"

#include "core/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Leaves room for the largest element and for rounding up to whole groups. */
static const int64_t max_elements = INT64_C(1) << 56;

assay_status shape_make(int rank, const int64_t *extents, array_shape *result) {
    if (rank < 0 || rank > ASSAY_MAX_RANK)
        return FAIL(ASSAY_ERROR_SHAPE, "rank %d is outside 0 to %d", rank, ASSAY_MAX_RANK);
    if (rank > 0 && !extents)
        return fail_null("shape");
    array_shape shape = {.rank = rank};
    for (int d = 0; d < rank; d++)
        shape.extent[d] = extents[d];
    int64_t size = 1;
    for (int d = 0; d < rank; d++) {
        if (extents[d] < 0)
            return FAIL(ASSAY_ERROR_SHAPE, "shape %s has a negative extent",
                        shape_format(&shape).text);
        if (extents[d] > 0 &&
            (__builtin_mul_overflow(size, extents[d], &size) || size > max_elements))
            return FAIL(ASSAY_ERROR_SHAPE, "shape %s is too large", shape_format(&shape).text);
    }
    *result = shape;
    return ASSAY_OK;
}

int64_t shape_size(const array_shape *shape) {
    int64_t size = 1;
    for (int d = 0; d < shape->rank; d++)
        size *= shape->extent[d];
    return size;
}

bool shape_equal(const array_shape *a, const array_shape *b) {
    return a->rank == b->rank &&
           memcmp(a->extent, b->extent, (size_t)a->rank * sizeof a->extent[0]) == 0;
}

shape_text shape_format(const array_shape *shape) {
    shape_text result = {"("};
    size_t used = 1;
    for (int d = 0; d < shape->rank; d++)
        used += (size_t)snprintf(result.text + used, sizeof result.text - used, "%s%" PRId64,
                                 d ? ", " : "", shape->extent[d]);
    snprintf(result.text + used, sizeof result.text - used, shape->rank == 1 ? ",)" : ")");
    return result;
}

assay_status shape_broadcast(const array_shape *a, const array_shape *b, array_shape *result) {
    if (a->rank == 0 || shape_equal(a, b)) {
        *result = *b;
        return ASSAY_OK;
    }
    const array_shape *shorter = a->rank < b->rank ? a : b;
    array_shape merged = a->rank < b->rank ? *b : *a;
    for (int d = 0; d < shorter->rank; d++) {
        int64_t *extent = &merged.extent[merged.rank - shorter->rank + d];
        if (*extent == 1)
            *extent = shorter->extent[d];
        else if (shorter->extent[d] != 1 && shorter->extent[d] != *extent)
            return FAIL(ASSAY_ERROR_SHAPE, "shapes %s and %s do not broadcast",
                        shape_format(a).text, shape_format(b).text);
    }
    return shape_make(merged.rank, merged.extent, result);
}

void shape_dense_strides(const array_shape *shape, int64_t *strides) {
    int64_t stride = 1;
    for (int d = shape->rank - 1; d >= 0; d--) {
        strides[d] = stride;
        stride *= shape->extent[d];
    }
}

assay_status axis_normalize(int axis, int rank, int *result) {
    if (axis < -rank || axis >= rank)
        return FAIL(ASSAY_ERROR_INDEX, "axis %d is out of range for rank %d", axis, rank);
    *result = axis < 0 ? axis + rank : axis;
    return ASSAY_OK;
}

assay_status axes_to_mask(const char *name, int rank, int count, const int *axes, unsigned *mask) {
    *mask = axes ? 0 : (1U << rank) - 1;
    for (int i = 0; axes && i < count; i++) {
        int axis;
        assay_status status = axis_normalize(axes[i], rank, &axis);
        if (status != ASSAY_OK)
            return FAIL(status, "%s: %s", name, assay_last_error());
        if (*mask >> axis & 1)
            return FAIL(ASSAY_ERROR_VALUE, "%s: axis %d is named twice", name, axis);
        *mask |= 1U << axis;
    }
    return ASSAY_OK;
}

assay_status assay_broadcast_shapes(int first_rank, const int64_t *first, int second_rank,
                                    const int64_t *second, int *rank, int64_t *shape) {
    if (!rank || !shape)
        return fail_null(__func__);
    array_shape a, b;
    assay_status status = shape_make(first_rank, first, &a);
    if (status == ASSAY_OK)
        status = shape_make(second_rank, second, &b);
    if (status == ASSAY_OK)
        status = shape_broadcast(&a, &b, &a);
    if (status != ASSAY_OK)
        return status;
    *rank = a.rank;
    memcpy(shape, a.extent, (size_t)a.rank * sizeof *shape);
    return ASSAY_OK;
}

index_map index_map_broadcast(const array_shape *inner, int outer_rank) {
    index_map map = {0};
    for (int d = 0; d < inner->rank; d++) {
        if (inner->extent[d] != 1) {
            map.axis[d] = outer_rank - inner->rank + d;
            map.step[d] = 1;
        }
    }
    return map;
}

index_map index_map_compose(const index_map *outer, const index_map *inner, int inner_rank) {
    index_map map = {0};
    for (int d = 0; d < inner_rank; d++) {
        int middle = inner->axis[d];
        map.start[d] = inner->start[d] + inner->step[d] * outer->start[middle];
        map.step[d] = inner->step[d] * outer->step[middle];
        map.axis[d] = map.step[d] ? outer->axis[middle] : 0;
    }
    return map;
}

array_layout layout_through(const array_layout *inner, int inner_rank, const index_map *map) {
    array_layout layout = {.offset = inner->offset};
    for (int d = 0; d < inner_rank; d++) {
        layout.offset += map->start[d] * inner->stride[d];
        layout.stride[map->axis[d]] += map->step[d] * inner->stride[d];
    }
    return layout;
}

bool layout_is_dense(const array_layout *layout, const array_shape *shape) {
    int64_t dense[ASSAY_MAX_RANK];
    shape_dense_strides(shape, dense);
    for (int d = 0; d < shape->rank; d++)
        if (shape->extent[d] > 1 && layout->stride[d] != dense[d])
            return shape_size(shape) == 0;
    return true;
}
