/* Reading and writing through arrays of indices, and through masks. A write is done as a gather:
 * each target element searches for its source. It therefore has no races, and the last of repeated
 * indices wins. */
#include "ops/compact.h"
#include "ops/lookup.h"

assay_status assay_take(assay_array *array, assay_array *indices, const int *axis,
                        assay_array **result) {
    if (!array || !indices || !result)
        return fail_null(__func__);
    recipe r = recipe_begin(array->device);
    int along = axis_or_flatten(&r, "take", &array, axis);
    return recipe_end(&r,
                      array
                          ? lookup(&r, array, along,
                                   checked_indices(&r, "take", indices, array->shape.extent[along]))
                          : NULL,
                      result);
}

assay_status assay_take_along_axis(assay_array *array, assay_array *indices, int axis,
                                   assay_array **result) {
    if (!array || !indices || !result)
        return fail_null(__func__);
    recipe r = recipe_begin(array->device);
    axis = checked_axis(&r, "take_along_axis", axis, array->shape.rank);
    return recipe_end(
        &r,
        lookup_along(&r, array, axis,
                     checked_indices(&r, "take_along_axis", indices, array->shape.extent[axis])),
        result);
}

/* The elements that keys select, as row-major indices into the `leading` axes of an array. */
typedef struct {
    array_shape leading;
    assay_array *places;
} selection;

static selection select_by(recipe *r, const array_shape *shape, int count,
                           assay_array *const *keys) {
    selection picked = {.leading = *shape};
    if (count < 1)
        RECIPE_FAIL(r, ASSAY_ERROR_VALUE, "indexing needs at least one key");
    if (!check_arrays(r, "indexing", count, keys))
        return picked;
    bool is_mask = count == 1 && keys[0]->dtype == ASSAY_BOOL;
    picked.leading.rank = is_mask ? keys[0]->shape.rank : count;
    if (picked.leading.rank > shape->rank ||
        (is_mask && !shape_equal(&picked.leading, &keys[0]->shape))) {
        RECIPE_FAIL(r, ASSAY_ERROR_INDEX, "%d keys, the first of shape %s, do not suit shape %s",
                    count, shape_format(&keys[0]->shape).text, shape_format(shape).text);
        return picked;
    }
    picked.places = is_mask ? true_places(r, keys[0])
                            : checked_indices(r, "indexing", keys[0], shape->extent[0]);
    for (int i = 1; i < count; i++)
        picked.places =
            apply2(r, "add", apply2(r, "multiply", picked.places, integer(r, shape->extent[i])),
                   checked_indices(r, "indexing", keys[i], shape->extent[i]));
    return picked;
}

/* `shape`, with its first `dropped` axes replaced by `first`. */
static array_shape with_leading(recipe *r, array_shape first, const array_shape *shape,
                                int dropped) {
    if (first.rank + shape->rank - dropped > ASSAY_MAX_RANK)
        RECIPE_FAIL(r, ASSAY_ERROR_SHAPE, "indexing: an array has at most %d dimensions",
                    ASSAY_MAX_RANK);
    for (int d = dropped; d < shape->rank && r->status == ASSAY_OK; d++)
        first.extent[first.rank++] = shape->extent[d];
    return first;
}

static assay_array *merge_leading(recipe *r, assay_array *x, const array_shape *leading) {
    if (!x)
        return NULL;
    array_shape shape =
        with_leading(r, (array_shape){1, {shape_size(leading)}}, &x->shape, leading->rank);
    return reshaped(r, x, &shape);
}

assay_status assay_gather(assay_array *array, int count, assay_array *const *keys,
                          assay_array **result) {
    if (!array || !keys || !result)
        return fail_null(__func__);
    recipe r = recipe_begin(array->device);
    if (count == 1 && keys[0] && keys[0]->dtype == ASSAY_BOOL &&
        shape_equal(&keys[0]->shape, &array->shape) && check_arrays(&r, "indexing", 1, keys))
        return recipe_end(&r, masked(&r, array, keys[0]), result);
    selection picked = select_by(&r, &array->shape, count, keys);
    return recipe_end(&r,
                      picked.places
                          ? lookup(&r, merge_leading(&r, array, &picked.leading), 0, picked.places)
                          : NULL,
                      result);
}

static void scatter(recipe *r, assay_array *target, const selection *picked, bool ascending,
                    assay_array *source) {
    array_shape written =
        with_leading(r, picked->places->shape, &target->shape, picked->leading.rank);
    source =
        MAKE(r, assay_broadcast_to, cast(r, source, target->dtype), written.rank, written.extent);
    if (!source || shape_size(&written) == 0)
        return;
    assay_array *places = flattened(r, picked->places);
    assay_array *order = ascending ? NULL : MAKE(r, assay_argsort, places, 0, false);
    places = ascending ? places : evaluated(r, lookup(r, places, 0, order));

    array_layout dense = {0};
    shape_dense_strides(&picked->leading, dense.stride);
    assay_array *own = positions(r, &picked->leading, dense);
    assay_array *last = apply2(
        r, "maximum", apply2(r, "subtract", count_below(r, places, own, true), integer(r, 1)),
        integer(r, 0));
    array_shape aligned = target->shape;
    for (int d = picked->leading.rank; d < aligned.rank; d++)
        aligned.extent[d] = 1;
    assay_array *hit = reshaped(r, apply2(r, "equal", lookup(r, places, 0, last), own), &aligned);
    assay_array *values = lookup(r, merge_leading(r, source, &picked->places->shape), 0,
                                 ascending ? last : lookup(r, order, 0, last));
    assign(r, target, choose(r, hit, values, target));
}

assay_status assay_scatter(assay_array *target, int count, assay_array *const *keys,
                           assay_array *source) {
    if (!target || !keys || !source)
        return fail_null(__func__);
    recipe r = recipe_begin(target->device);
    check_arrays(&r, "assay_scatter", 1, &source);
    selection picked = select_by(&r, &target->shape, count, keys);
    if (picked.places)
        scatter(&r, target, &picked, keys[0]->dtype == ASSAY_BOOL, source);
    return recipe_end(&r, NULL, NULL);
}

assay_status assay_nonzero(assay_array *array, assay_array **results) {
    if (!array || !results)
        return fail_null(__func__);
    if (array->shape.rank == 0)
        return FAIL(ASSAY_ERROR_VALUE, "nonzero: the array has no dimensions");
    recipe r = recipe_begin(array->device);
    bit_mask mask = mask_bits(&r, cast(&r, array, ASSAY_BOOL));
    assay_array *coordinates[ASSAY_MAX_RANK];
    assay_array **targets[ASSAY_MAX_RANK];
    for (int d = 0; d < array->shape.rank; d++) {
        array_layout along = {0};
        along.stride[d] = 1;
        coordinates[d] = compacted(&r, &mask, positions(&r, &array->shape, along));
        targets[d] = &results[d];
    }
    return recipe_end_all(&r, array->shape.rank, coordinates, targets);
}
