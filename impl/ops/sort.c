/* Sorting, and the searches that are built on it. */
#include "ops/sort.h"
#include "ops/lookup.h"

/* A descending sort inverts the keys, so that one kernel serves both directions. */
static assay_array *directed_keys(recipe *r, assay_array *x, bool descending) {
    assay_array *keys = sort_keys(r, "sort", x);
    if (!keys)
        return NULL;
    uint64_t flip = descending ? (uint64_t)dtype_highest(keys->dtype) : 0;
    return apply2(r, "bitwise_xor", keys, typed(r, keys->dtype, assay_scalar_uint(flip)));
}

assay_status sort_into(assay_array *target, assay_array *node) {
    const sort_order *how = &node->sorting;
    if (how->gives_places && node->device->info.lacks_int64)
        return device_refuse_int64(node->device);
    recipe r = recipe_begin(node->device);
    assay_array *rows = moved(&r, node->arguments[0], how->axis, -1);
    assay_array *target_rows = moved(&r, target, how->axis, -1);
    assay_array *sorted = NULL;
    if (rows && target_rows && radix_suits(rows)) {
        rows = densely(&r, rows);
        assay_array *keys = directed_keys(&r, rows, how->descending);
        sorted = keys ? radix_sorted(&r, rows, keys, how->gives_places, target_rows) : NULL;
    } else {
        rows = how->gives_places ? rows : evaluated(&r, rows);
        sorted = MAKE(&r, merge_sort, evaluated(&r, directed_keys(&r, rows, how->descending)));
        sorted = how->gives_places ? sorted : lookup_along(&r, rows, node->shape.rank - 1, sorted);
    }
    if (sorted && sorted != target_rows)
        recipe_check(&r, compute_into(target_rows, sorted));
    return recipe_end(&r, NULL, NULL);
}

static assay_array *sort_node(recipe *r, const char *name, assay_array *x, sort_order how) {
    if (!sort_keys(r, name, x))
        return NULL;
    assay_array draft = {.device = r->device,
                         .dtype = how.gives_places ? ASSAY_I64 : x->dtype,
                         .shape = x->shape,
                         .kind = ARRAY_SORT,
                         .argument_count = 1,
                         .arguments = {x},
                         .sorting = how};
    return MAKE(r, node_create, &draft);
}

static assay_status run_sort(const char *name, assay_array *array, sort_order how,
                             assay_array **result) {
    recipe r = recipe_begin(array->device);
    how.axis = checked_axis(&r, name, how.axis, array->shape.rank);
    return recipe_end(&r, sort_node(&r, name, array, how), result);
}

assay_status assay_argsort(assay_array *array, int axis, bool descending, assay_array **result) {
    return array && result
               ? run_sort("argsort", array, (sort_order){axis, descending, true}, result)
               : fail_null(__func__);
}

assay_status assay_sort(assay_array *array, int axis, bool descending, assay_array **result) {
    return array && result ? run_sort("sort", array, (sort_order){axis, descending, false}, result)
                           : fail_null(__func__);
}

static assay_dtype common_dtype(const assay_array *a, const assay_array *b) {
    return a->weak == b->weak ? dtype_promote(a->dtype, b->dtype)
           : a->weak          ? dtype_promote_weak(b->dtype, a->dtype)
                              : dtype_promote_weak(a->dtype, b->dtype);
}

assay_status assay_searchsorted(assay_array *sorted, assay_array *values, bool right,
                                assay_array *sorter, assay_array **result) {
    if (!sorted || !values || !result)
        return fail_null(__func__);
    if (sorted->shape.rank != 1)
        return FAIL(ASSAY_ERROR_SHAPE, "searchsorted: shape %s is no vector",
                    shape_format(&sorted->shape).text);
    if (sorter && !shape_equal(&sorter->shape, &sorted->shape))
        return FAIL(ASSAY_ERROR_SHAPE, "searchsorted: a sorter of shape %s does not suit shape %s",
                    shape_format(&sorter->shape).text, shape_format(&sorted->shape).text);
    recipe r = recipe_begin(sorted->device);
    assay_dtype dtype =
        check_arrays(&r, "searchsorted", 1, &values) ? common_dtype(sorted, values) : ASSAY_BOOL;
    sorted = sorter ? MAKE(&r, assay_take, sorted, sorter, NULL) : sorted;
    return recipe_end(&r,
                      count_below(&r, sort_keys(&r, "searchsorted", cast(&r, sorted, dtype)),
                                  sort_keys(&r, "searchsorted", cast(&r, values, dtype)), right),
                      result);
}

static assay_array *is_member(recipe *r, assay_array *values, assay_array *set) {
    if (dtype_kind_of(values->dtype) == KIND_COMPLEX) {
        assay_array *column =
            reshaped(r, values, &(array_shape){2, {shape_size(&values->shape), 1}});
        return reshaped(r,
                        MAKE(r, assay_reduce, "any", apply2(r, "equal", column, set), 1, &(int){1},
                             false, ASSAY_DTYPE_DEFAULT),
                        &values->shape);
    }
    assay_array *sorted = sort_keys(r, "isin", evaluated(r, MAKE(r, assay_sort, set, 0, false)));
    assay_array *keys = sort_keys(r, "isin", values);
    assay_array *found = apply2(r, "not_equal", count_below(r, sorted, keys, false),
                                count_below(r, sorted, keys, true));
    return apply2(r, "logical_and", found, apply2(r, "equal", values, values));
}

assay_status assay_isin(assay_array *values, assay_array *set, bool invert, assay_array **result) {
    if (!values || !set || !result)
        return fail_null(__func__);
    recipe r = recipe_begin(values->device);
    assay_dtype dtype = check_arrays(&r, "isin", 1, &set) ? common_dtype(values, set) : ASSAY_BOOL;
    /* A signed integer and a u64 can be equal only below 2^63. */
    bool mixed = dtype == ASSAY_F64 && dtype_kind_of(values->dtype) == KIND_INTEGER &&
                 dtype_kind_of(set->dtype) == KIND_INTEGER;
    dtype = mixed ? ASSAY_U64 : dtype;
    set = flattened(&r, cast(&r, set, dtype));
    values = cast(&r, values, dtype);
    assay_array *found = values ? is_member(&r, values, set) : NULL;
    if (mixed)
        found = apply2(&r, "logical_and", found,
                       apply2(&r, "less_equal", values, integer(&r, INT64_MAX)));
    return recipe_end(
        &r, apply2(&r, "not_equal", found, typed(&r, ASSAY_BOOL, assay_scalar_bool(invert))),
        result);
}
