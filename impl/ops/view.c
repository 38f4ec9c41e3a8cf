#include "core/error.h"
#include "ops/ops.h"

#include <inttypes.h>

static assay_status stored_view(const assay_array *array, const array_shape *shape,
                                array_layout layout, assay_array **result) {
    assay_array draft = {
        .device = array->device, .dtype = array->dtype, .shape = *shape, .kind = ARRAY_STORED};
    draft.storage = array->storage;
    draft.layout = layout;
    return array_create(&draft, result);
}

assay_status view_create(assay_array *array, const array_shape *shape, const index_map *map,
                         assay_array **result) {
    HOLD(array->device);
    if (array->kind == ARRAY_STORED)
        return stored_view(array, shape, layout_through(&array->layout, array->shape.rank, map),
                           result);
    assay_array draft = {.device = array->device,
                         .dtype = array->dtype,
                         .shape = *shape,
                         .kind = ARRAY_VIEW,
                         .argument_count = 1,
                         .arguments = {array},
                         .view = *map};
    return node_create(&draft, result);
}

assay_status assay_permute_dims(assay_array *array, const int *axes, assay_array **result) {
    if (!array || !result)
        return fail_null(__func__);
    array_shape shape = {.rank = array->shape.rank};
    index_map map = {0};
    for (int d = 0; d < shape.rank; d++) {
        int from;
        assay_status status = axis_normalize(axes ? axes[d] : -1 - d, shape.rank, &from);
        if (status != ASSAY_OK)
            return status;
        if (map.step[from])
            return FAIL(ASSAY_ERROR_VALUE, "permute_dims: axis %d is named twice", from);
        shape.extent[d] = array->shape.extent[from];
        map.axis[from] = d;
        map.step[from] = 1;
    }
    return view_create(array, &shape, &map, result);
}

static int64_t slice_limit(int64_t limit, int64_t extent, int64_t step) {
    limit += limit < 0 ? extent : 0;
    return step > 0 ? clamp(limit, 0, extent) : clamp(limit, -1, extent - 1);
}

assay_status assay_slice(assay_array *array, int axis, int64_t start, int64_t stop, int64_t step,
                         assay_array **result) {
    if (!array || !result)
        return fail_null(__func__);
    assay_status status = axis_normalize(axis, array->shape.rank, &axis);
    if (status != ASSAY_OK)
        return status;
    if (step == 0)
        return FAIL(ASSAY_ERROR_VALUE, "slice: the step is 0");
    array_shape shape = array->shape;
    int64_t extent = shape.extent[axis];
    step = clamp(step, -extent - 1, extent + 1);
    start = slice_limit(start, extent, step);
    stop = slice_limit(stop, extent, step);
    int64_t count = step > 0 ? divide_up(stop - start, step) : divide_up(start - stop, -step);
    shape.extent[axis] = count > 0 ? count : 0;
    index_map map = index_map_broadcast(&shape, shape.rank);
    map.start[axis] = count > 0 ? start : 0;
    map.step[axis] *= step;
    return view_create(array, &shape, &map, result);
}

assay_status assay_select(assay_array *array, int axis, int64_t index, assay_array **result) {
    if (!array || !result)
        return fail_null(__func__);
    assay_status status = axis_normalize(axis, array->shape.rank, &axis);
    if (status != ASSAY_OK)
        return status;
    int64_t extent = array->shape.extent[axis];
    if (index < -extent || index >= extent)
        return FAIL(ASSAY_ERROR_INDEX, "index %" PRId64 " is out of range for axis %d of shape %s",
                    index, axis, shape_format(&array->shape).text);
    array_shape shape = {0};
    index_map map = {0};
    map.start[axis] = index < 0 ? index + extent : index;
    for (int d = 0; d < array->shape.rank; d++) {
        if (d != axis) {
            map.axis[d] = shape.rank;
            map.step[d] = 1;
            shape.extent[shape.rank++] = array->shape.extent[d];
        }
    }
    return view_create(array, &shape, &map, result);
}

assay_status check_broadcasts_to(const array_shape *from, const array_shape *to) {
    array_shape both;
    if (shape_broadcast(from, to, &both) != ASSAY_OK || !shape_equal(&both, to))
        return FAIL(ASSAY_ERROR_SHAPE, "shape %s does not broadcast to %s", shape_format(from).text,
                    shape_format(to).text);
    return ASSAY_OK;
}

assay_status assay_broadcast_to(assay_array *array, int rank, const int64_t *shape,
                                assay_array **result) {
    if (!array || !result)
        return fail_null(__func__);
    array_shape wanted;
    assay_status status = shape_make(rank, shape, &wanted);
    if (status == ASSAY_OK)
        status = check_broadcasts_to(&array->shape, &wanted);
    if (status != ASSAY_OK)
        return status;
    index_map map = index_map_broadcast(&array->shape, rank);
    return view_create(array, &wanted, &map, result);
}

/* Finds the map between two shapes that differ only in extents of 1. */
static bool map_ignoring_ones(const array_shape *outer, const array_shape *inner, index_map *map) {
    *map = (index_map){0};
    int axis = 0;
    for (int d = 0; d < inner->rank; d++) {
        if (inner->extent[d] == 1)
            continue;
        while (axis < outer->rank && outer->extent[axis] == 1)
            axis++;
        if (axis == outer->rank || outer->extent[axis] != inner->extent[d])
            return false;
        map->axis[d] = axis++;
        map->step[d] = 1;
    }
    return true;
}

static assay_status resolve_shape(const array_shape *old, int rank, const int64_t *extents,
                                  array_shape *result) {
    if (rank < 0 || rank > ASSAY_MAX_RANK || (rank > 0 && !extents))
        return shape_make(rank, extents, result);
    array_shape asked = {.rank = rank};
    int open = -1;
    int64_t known[ASSAY_MAX_RANK] = {0};
    for (int d = 0; d < rank; d++) {
        open = extents[d] == -1 && open < 0 ? d : open;
        known[d] = open == d ? 1 : extents[d];
        asked.extent[d] = extents[d];
    }
    assay_status status = shape_make(rank, known, result);
    if (status != ASSAY_OK)
        return status;
    int64_t rest = shape_size(result);
    if (open >= 0 && rest > 0)
        result->extent[open] = shape_size(old) / rest;
    if (shape_size(result) != shape_size(old) || (open >= 0 && rest == 0))
        return FAIL(ASSAY_ERROR_SHAPE, "reshape: shape %s cannot become %s", shape_format(old).text,
                    shape_format(&asked).text);
    return ASSAY_OK;
}

static assay_status view_of_dense(assay_array *array, const array_shape *shape, array_layout layout,
                                  assay_array **result) {
    assay_array *dense = NULL;
    assay_status status = array_make_dense(array, &dense);
    if (status == ASSAY_OK) {
        layout.offset += dense->layout.offset;
        status = stored_view(dense, shape, layout, result);
    }
    assay_array_free(dense);
    return status;
}

assay_status assay_reshape(assay_array *array, int rank, const int64_t *shape,
                           assay_array **result) {
    if (!array || !result)
        return fail_null(__func__);
    array_shape wanted;
    assay_status status = resolve_shape(&array->shape, rank, shape, &wanted);
    if (status != ASSAY_OK)
        return status;
    index_map map;
    if (map_ignoring_ones(&wanted, &array->shape, &map))
        return view_create(array, &wanted, &map, result);
    array_layout layout = {0};
    shape_dense_strides(&wanted, layout.stride);
    return view_of_dense(array, &wanted, layout, result);
}

assay_status assay_as_strided(assay_array *array, int rank, const int64_t *shape,
                              const int64_t *strides, int64_t offset, assay_array **result) {
    if (!array || !result || (rank > 0 && !strides))
        return fail_null(__func__);
    array_shape wanted;
    assay_status status = shape_make(rank, shape, &wanted);
    if (status != ASSAY_OK)
        return status;
    HOLD(array->device);
    if (array->kind == ARRAY_STORED && !layout_is_dense(&array->layout, &array->shape))
        return FAIL(ASSAY_ERROR_VALUE, "as_strided: the array is not dense and row-major");
    array_layout layout = {0};
    if (shape_size(&wanted) > 0) {
        __int128_t lowest = offset;
        __int128_t highest = offset;
        layout.offset = offset;
        for (int d = 0; d < rank; d++) {
            layout.stride[d] = shape[d] > 1 ? strides[d] : 0;
            *(strides[d] < 0 ? &lowest : &highest) += (__int128_t)strides[d] * (shape[d] - 1);
        }
        if (lowest < 0 || highest >= shape_size(&array->shape))
            return FAIL(ASSAY_ERROR_INDEX, "as_strided: the view leaves the %" PRId64 " elements",
                        shape_size(&array->shape));
    }
    return view_of_dense(array, &wanted, layout, result);
}
