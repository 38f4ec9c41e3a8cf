/* Sorting, and what is built on it: searches and sets. */
#include "ops/sort.h"
#include "ops/compact.h"
#include "ops/lookup.h"

enum { SPARE_SLOTS = 16 }; /* keeps what follows aligned */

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

static assay_array *order_of(recipe *r, assay_array *vector) {
    return evaluated(r, sort_node(r, "unique", vector, (sort_order){.gives_places = true}));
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

/* Complex numbers sort by their real parts, and then by their imaginary ones. */
static assay_array *lexical_order(recipe *r, assay_array *const *parts, int count) {
    assay_array *order = order_of(r, parts[count - 1]);
    return count == 1
               ? order
               : evaluated(r, lookup(r, order, 0,
                                     order_of(r, evaluated(r, lookup(r, parts[0], 0, order)))));
}

/* Every NaN is a run of its own. */
static assay_array *starts_run(recipe *r, assay_array *value, assay_array *previous) {
    return apply2(
        r, "logical_or", apply1(r, "isnan", value),
        apply2(r, "not_equal", sort_keys(r, "unique", value), sort_keys(r, "unique", previous)));
}

/* Marks the first of each run of equal values. */
static assay_array *run_starts(recipe *r, assay_array *const *parts, int count, assay_array *order,
                               int64_t size) {
    assay_array *index = counting(r, 1, 0, 0, size);
    assay_array *previous =
        apply2(r, "maximum", apply2(r, "subtract", index, integer(r, 1)), integer(r, 0));
    assay_array *starts = apply2(r, "equal", index, integer(r, 0));
    for (int i = 0; i < count; i++) {
        assay_array *sorted = evaluated(r, lookup(r, parts[i], 0, order));
        starts =
            apply2(r, "logical_or", starts, starts_run(r, sorted, lookup(r, sorted, 0, previous)));
    }
    return evaluated(r, starts);
}

/* A stable sort keeps the first of equal values in front, so the values need no indices. */
static assay_array *distinct_values(recipe *r, assay_array *vector) {
    int64_t size = vector->shape.extent[0];
    /* With a spare slot in front, one array is the sorted values and their predecessors. */
    assay_array *room = allocated(r, vector->dtype, &(array_shape){1, {SPARE_SLOTS + size}});
    assay_array *sorted = sliced(r, room, 0, SPARE_SLOTS, INT64_MAX);
    assay_array *previous = sliced(r, room, 0, SPARE_SLOTS - 1, -1);
    assign(r, sliced(r, previous, 0, 0, 1), sliced(r, vector, 0, 0, 1));
    assign(r, sorted, sort_node(r, "unique", vector, (sort_order){0}));
    assay_array *is_first = apply2(r, "equal", counting(r, 1, 0, 0, size), integer(r, 0));
    bit_mask starts =
        mask_bits(r, apply2(r, "logical_or", is_first, starts_run(r, sorted, previous)));
    return compacted(r, &starts, sorted);
}

assay_status assay_unique(assay_array *array, assay_array **values, assay_array **indices,
                          assay_array **inverse_indices, assay_array **counts) {
    if (!array)
        return fail_null(__func__);
    recipe r = recipe_begin(array->device);
    int64_t size = shape_size(&array->shape);
    assay_array *flat = densely(&r, flattened(&r, array));
    int part_count = dtype_kind_of(array->dtype) == KIND_COMPLEX ? 2 : 1;
    if (flat && part_count == 1 && !indices && !inverse_indices && !counts)
        return recipe_end(&r, distinct_values(&r, flat), values);
    assay_array *parts[2] = {flat, NULL};
    for (int i = 0; part_count == 2 && i < 2; i++)
        parts[i] = evaluated(&r, apply1(&r, i ? "imag" : "real", flat));
    assay_array *order = lexical_order(&r, parts, part_count);
    assay_array *starts = true_places(&r, run_starts(&r, parts, part_count, order, size));

    assay_array *made[4] = {NULL};
    made[1] = evaluated(&r, lookup(&r, order, 0, starts));
    made[0] = values ? lookup(&r, flat, 0, made[1]) : NULL;
    if (inverse_indices) {
        assay_array *ranks = order_of(&r, order);
        made[2] = reshaped(
            &r, apply2(&r, "subtract", count_below(&r, starts, ranks, true), integer(&r, 1)),
            &array->shape);
    }
    if (counts)
        made[3] = MAKE(&r, assay_diff, starts, 0, 1, NULL, flattened(&r, integer(&r, size)));
    return recipe_end_all(&r, 4, made,
                          (assay_array * *[]){values, indices, inverse_indices, counts});
}
