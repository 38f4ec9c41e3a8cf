/* Rolling, repeating, padding and differences. */
#include "ops/lookup.h"

#include <inttypes.h>

static assay_array *rolled(recipe *r, assay_array *x, int axis, int64_t shift) {
    if (!x || r->status != ASSAY_OK || x->shape.extent[axis] == 0)
        return x;
    int64_t extent = x->shape.extent[axis];
    assay_array *source =
        counting(r, x->shape.rank, axis, -((shift % extent + extent) % extent), extent);
    return lookup_along(r, x, axis,
                        choose(r, apply2(r, "less", source, integer(r, 0)),
                               apply2(r, "add", source, integer(r, extent)), source));
}

assay_status assay_roll(assay_array *array, int count, const int64_t *shifts, const int *axes,
                        assay_array **result) {
    if (!array || !shifts || !result)
        return fail_null(__func__);
    if (!axes && count != 1)
        return FAIL(ASSAY_ERROR_VALUE, "roll: without axes there is one shift, not %d", count);
    recipe r = recipe_begin(array->device);
    assay_array *x =
        axes ? array : reshaped(&r, rolled(&r, flattened(&r, array), 0, shifts[0]), &array->shape);
    for (int i = 0; axes && i < count; i++)
        x = rolled(&r, x, checked_axis(&r, "roll", axes[i], array->shape.rank), shifts[i]);
    return recipe_end(&r, apart_from(&r, x, array), result);
}

static assay_array *counting_times(recipe *r, const char *name, const assay_array *x, int axis,
                                   int64_t times) {
    int64_t count;
    if (times < 0)
        return RECIPE_FAIL(r, ASSAY_ERROR_VALUE, "%s: a count is %" PRId64, name, times);
    if (__builtin_mul_overflow(x->shape.extent[axis], times, &count))
        return RECIPE_FAIL(r, ASSAY_ERROR_SHAPE, "%s: the result is too large", name);
    return counting(r, x->shape.rank, axis, 0, count);
}

assay_status assay_tile(assay_array *array, int count, const int64_t *repetitions,
                        assay_array **result) {
    if (!array || (count > 0 && !repetitions) || !result)
        return fail_null(__func__);
    if (count < 0 || count > ASSAY_MAX_RANK)
        return FAIL(ASSAY_ERROR_SHAPE, "tile: an array has 0 to %d dimensions", ASSAY_MAX_RANK);
    recipe r = recipe_begin(array->device);
    assay_array *x = array;
    while (x && x->shape.rank < count)
        x = MAKE(&r, assay_expand_dims, x, 1, &(int){0});
    for (int i = 0; x && i < count; i++) {
        int axis = x->shape.rank - count + i;
        if (repetitions[i] != 1)
            x = lookup_along(&r, x, axis,
                             apply2(&r, "remainder",
                                    counting_times(&r, "tile", x, axis, repetitions[i]),
                                    integer(&r, x->shape.extent[axis])));
    }
    return recipe_end(&r, apart_from(&r, x, array), result);
}

/* The copies lie along a new axis, so this is a broadcast and needs no index arithmetic. */
static assay_array *each_times(recipe *r, assay_array *x, int axis, int64_t times) {
    array_shape shape = x->shape;
    shape.extent[axis] *= times;
    x = MAKE(r, assay_expand_dims, x, 1, &(int){axis + 1});
    if (!x)
        return NULL;
    array_shape unfolded = x->shape;
    unfolded.extent[axis + 1] = times;
    recipe_check(r, shape_make(unfolded.rank, unfolded.extent, &unfolded));
    return reshaped(r, MAKE(r, array_copy, x, &unfolded), &shape);
}

static assay_array *repeated(recipe *r, assay_array *x, int axis, assay_array *repeats) {
    if (dtype_kind_of(repeats->dtype) != KIND_INTEGER)
        return RECIPE_FAIL(r, ASSAY_ERROR_TYPE, "repeat: counts are integers, not %s",
                           assay_dtype_name(repeats->dtype));
    if (repeats->shape.rank <= 1 && shape_size(&repeats->shape) == 1) {
        int64_t times =
            repeats->kind == ARRAY_SCALAR ? repeats->value.integer : read_integer(r, repeats);
        assay_array *places = counting_times(r, "repeat", x, axis, times);
        return places && x->shape.rank < ASSAY_MAX_RANK
                   ? each_times(r, x, axis, times)
                   : lookup_along(r, x, axis, apply2(r, "floor_divide", places, integer(r, times)));
    }
    if (repeats->shape.rank != 1 || repeats->shape.extent[0] != x->shape.extent[axis])
        return RECIPE_FAIL(r, ASSAY_ERROR_SHAPE, "repeat: counts of shape %s do not suit shape %s",
                           shape_format(&repeats->shape).text, shape_format(&x->shape).text);
    repeats = densely(r, cast(r, repeats, ASSAY_I64));
    int64_t extent = x->shape.extent[axis];
    int64_t fewest = extent ? read_integer(r, MAKE(r, assay_reduce, "min", repeats, 0, NULL, false,
                                                   ASSAY_DTYPE_DEFAULT))
                            : 0;
    int64_t most = extent ? read_integer(r, MAKE(r, assay_reduce, "max", repeats, 0, NULL, false,
                                                 ASSAY_DTYPE_DEFAULT))
                          : 0;
    /* Rejects a negative count, and counts whose sum could wrap around. */
    counting_times(r, "repeat", x, axis, fewest < 0 ? fewest : most);
    int64_t total;
    assay_array *ends = running_counts(r, repeats, &total);
    return lookup(r, x, axis,
                  evaluated(r, count_below(r, ends, counting(r, 1, 0, 0, total), true)));
}

assay_status assay_repeat(assay_array *array, assay_array *repeats, const int *axis,
                          assay_array **result) {
    if (!array || !repeats || !result)
        return fail_null(__func__);
    recipe r = recipe_begin(array->device);
    int along = axis_or_flatten(&r, "repeat", &array, axis);
    return recipe_end(&r,
                      check_arrays(&r, "repeat", 1, &repeats) && array
                          ? repeated(&r, array, along, repeats)
                          : NULL,
                      result);
}

/* A 0-d array stays as it is, so that a Python number is still converted as one. */
static assay_array *pad_value(recipe *r, assay_array *values, int rank, int axis, int end) {
    if (values->shape.rank == 0)
        return values;
    assay_array *all = MAKE(r, assay_broadcast_to, values, 2, (int64_t[]){rank, 2});
    return MAKE(r, assay_select, MAKE(r, assay_select, all, 0, axis), 0, end);
}

assay_status assay_pad(assay_array *array, int rows, int columns, const int64_t *widths,
                       assay_array *values, assay_array **result) {
    if (!array || !widths || !result)
        return fail_null(__func__);
    int rank = array->shape.rank;
    if ((rows != 1 && rows != rank) || (columns != 1 && columns != 2))
        return FAIL(ASSAY_ERROR_VALUE, "pad: the widths do not suit an array of rank %d", rank);
    for (int i = 0; i < rows * columns; i++)
        if (widths[i] < 0)
            return FAIL(ASSAY_ERROR_VALUE, "pad: a width is negative");
    array_shape shape = array->shape;
    int64_t before[ASSAY_MAX_RANK];
    for (int d = 0; d < rank; d++) {
        const int64_t *row = widths + (ptrdiff_t)(d % rows) * columns;
        before[d] = row[0];
        if (__builtin_add_overflow(shape.extent[d], row[0], &shape.extent[d]) ||
            __builtin_add_overflow(shape.extent[d], row[columns - 1], &shape.extent[d]))
            return FAIL(ASSAY_ERROR_VALUE, "pad: the result is too large");
    }
    recipe r = recipe_begin(array->device);
    values = values ? values : typed(&r, array->dtype, assay_scalar_int(0));
    assay_array *whole = recipe_check(&r, shape_make(rank, shape.extent, &shape))
                             ? allocated(&r, array->dtype, &shape)
                             : NULL;
    /* Each element is written once. The last axis goes first, since the corners take its values. */
    assay_array *rest = whole;
    for (int d = rank; rest && d-- > 0;) {
        int64_t end = before[d] + array->shape.extent[d];
        assign(&r, sliced(&r, rest, d, 0, before[d]), pad_value(&r, values, rank, d, 0));
        assign(&r, sliced(&r, rest, d, end, INT64_MAX), pad_value(&r, values, rank, d, 1));
        rest = sliced(&r, rest, d, before[d], end);
    }
    assign(&r, rest, array);
    return recipe_end(&r, whole, result);
}

/* A 0-d `end` stands for one slab of `x`. */
static assay_array *as_slab(recipe *r, assay_array *end, const assay_array *x, int axis) {
    array_shape slab = x->shape;
    slab.extent[axis] = 1;
    return end && end->shape.rank == 0 ? MAKE(r, assay_broadcast_to, end, slab.rank, slab.extent)
                                       : end;
}

/* Each step reads the previous result twice, so that result is stored. It is freed once the next
 * one is stored. */
static assay_status difference(assay_array *x, int axis, bool is_last, assay_array **result) {
    recipe r = recipe_begin(x->device);
    x = apply2(&r, x->dtype == ASSAY_BOOL ? "not_equal" : "subtract",
               sliced(&r, x, axis, 1, INT64_MAX), sliced(&r, x, axis, 0, -1));
    return recipe_end(&r, is_last ? x : evaluated(&r, x), result);
}

static assay_status differences(assay_array *x, int axis, int64_t order, assay_array **result) {
    assay_status status = ASSAY_OK;
    x = array_retain(x);
    for (int64_t i = 1; status == ASSAY_OK && i <= order && x->shape.extent[axis] > 0; i++) {
        assay_array *before = x;
        x = NULL;
        status = difference(before, axis, i == order, &x);
        assay_array_free(before);
    }
    if (status == ASSAY_OK)
        *result = x;
    return status;
}

assay_status assay_diff(assay_array *array, int axis, int64_t order, assay_array *prepend,
                        assay_array *append, assay_array **result) {
    if (!array || !result)
        return fail_null(__func__);
    if (order < 0)
        return FAIL(ASSAY_ERROR_VALUE, "diff: the order is negative");
    recipe r = recipe_begin(array->device);
    axis = checked_axis(&r, "diff", axis, array->shape.rank);
    assay_array *pieces[] = {as_slab(&r, prepend, array, axis), array,
                             as_slab(&r, append, array, axis)};
    assay_array *x =
        order > 0 && (prepend || append)
            ? MAKE(&r, assay_concat, 1 + !!prepend + !!append, pieces + !prepend, &axis)
            : array;
    return recipe_end(&r, x ? apart_from(&r, MAKE(&r, differences, x, axis, order), array) : NULL,
                      result);
}
