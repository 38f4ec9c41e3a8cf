#include "ops/lookup.h"

#include <inttypes.h>

enum { MAX_FUSED_NODES = 48 };

/* An index map with one more term: inner[d] gains index_step[d] times the element of `indices`. */
typedef struct {
    index_map map;
    int64_t index_step[ASSAY_MAX_RANK];
} indirect_map;

typedef struct {
    recipe *r;
    array_shape shape;
    assay_array *indices;
} rewriting;

static indirect_map compose(const indirect_map *outer, const index_map *inner, int inner_rank) {
    indirect_map both = {.map = index_map_compose(&outer->map, inner, inner_rank)};
    for (int d = 0; d < inner_rank; d++)
        both.index_step[d] = inner->step[d] * outer->index_step[inner->axis[d]];
    return both;
}

static assay_array *rewrite_leaf(const rewriting *w, assay_array *leaf,
                                 const indirect_map *through) {
    recipe *r = w->r;
    array_layout layout = layout_through(&leaf->layout, leaf->shape.rank, &through->map);
    int64_t stride = 0;
    for (int d = 0; d < leaf->shape.rank; d++)
        stride += through->index_step[d] * leaf->layout.stride[d];
    layout.offset -= leaf->kind == ARRAY_STORED ? leaf->layout.offset : 0;
    assay_array *offsets = apply2(r, "add", positions(r, &w->shape, layout),
                                  apply2(r, "multiply", w->indices, integer(r, stride)));
    return leaf->kind == ARRAY_STORED
               ? apply_raw(r, "_gather", leaf->dtype, 2, (assay_array *[]){offsets, leaf})
               : offsets;
}

/* Pushes the lookup down to the leaves, so that a lazy `x` is never stored. */
static assay_array *rewrite(const rewriting *w, assay_array *x, const indirect_map *through) {
    recipe *r = w->r;
    bool is_indexed = false;
    for (int d = 0; d < x->shape.rank; d++)
        is_indexed |= through->index_step[d] != 0;
    if (!is_indexed || x->kind == ARRAY_SCALAR)
        return MAKE(r, view_create, x, &w->shape, &through->map);
    if ((is_barrier(x) && !evaluated(r, x)) || !recipe_check(r, array_check_fresh(x)))
        return NULL;
    if (x->kind == ARRAY_STORED || x->kind == ARRAY_POSITION)
        return rewrite_leaf(w, x, through);
    if (x->kind == ARRAY_VIEW) {
        indirect_map inner = compose(through, &x->view, x->arguments[0]->shape.rank);
        return rewrite(w, x->arguments[0], &inner);
    }

    assay_array draft = *x;
    draft.shape = w->shape;
    for (int i = 0; i < draft.argument_count; i++) {
        assay_array *argument = draft.arguments[i];
        index_map broadcast = index_map_broadcast(&argument->shape, x->shape.rank);
        indirect_map inner = compose(through, &broadcast, argument->shape.rank);
        draft.arguments[i] = argument_is_table(x, i) ? argument : rewrite(w, argument, &inner);
    }
    return MAKE(r, node_create, &draft);
}

static bool is_small(const assay_array *x, int *budget) {
    for (int i = 0; i < x->argument_count && !is_barrier(x); i++)
        if (--*budget < 0 || !is_small(x->arguments[i], budget))
            return false;
    return true;
}

static assay_array *index_step(recipe *r, assay_array *x, int axis, assay_array *indices,
                               const array_shape *shape, index_map map) {
    rewriting w = {r, .indices = indices};
    if (!recipe_check(r, shape_make(shape->rank, shape->extent, &w.shape)))
        return NULL;
    if (shape_size(shape) == 0)
        return allocated(r, x->dtype, shape);
    if (!is_small(x, &(int){MAX_FUSED_NODES}) && !evaluated(r, x))
        return NULL;
    indirect_map through = {.map = map};
    through.map.axis[axis] = 0;
    through.map.step[axis] = 0;
    through.index_step[axis] = 1;
    return apart_from(r, rewrite(&w, x, &through), x);
}

assay_array *lookup_along(recipe *r, assay_array *x, int axis, assay_array *indices) {
    if (!x || !indices)
        return NULL;
    array_shape shape = x->shape;
    shape.extent[axis] = 1;
    if (indices->shape.rank != shape.rank ||
        shape_broadcast(&shape, &indices->shape, &shape) != ASSAY_OK)
        return RECIPE_FAIL(r, ASSAY_ERROR_SHAPE,
                           "take_along_axis: indices of shape %s do not suit shape %s",
                           shape_format(&indices->shape).text, shape_format(&x->shape).text);
    return index_step(r, x, axis, indices, &shape, index_map_broadcast(&x->shape, shape.rank));
}

assay_array *lookup(recipe *r, assay_array *x, int axis, assay_array *indices) {
    if (!x || !indices)
        return NULL;
    int added = indices->shape.rank - 1;
    array_shape shape = {.rank = x->shape.rank + added};
    if (shape.rank > ASSAY_MAX_RANK)
        return RECIPE_FAIL(r, ASSAY_ERROR_SHAPE,
                           "the result would have %d dimensions, and the limit is %d", shape.rank,
                           ASSAY_MAX_RANK);
    array_shape aligned = {.rank = shape.rank};
    index_map map = {0};
    for (int d = 0; d < x->shape.rank; d++) {
        if (d == axis)
            continue;
        map.axis[d] = d < axis ? d : d + added;
        map.step[d] = 1;
        shape.extent[map.axis[d]] = x->shape.extent[d];
        aligned.extent[map.axis[d]] = 1;
    }
    for (int d = 0; d <= added; d++)
        shape.extent[axis + d] = aligned.extent[axis + d] = indices->shape.extent[d];
    return index_step(r, x, axis, reshaped(r, indices, &aligned), &shape, map);
}

/* Whether the indices are remainders of a constant that keeps them below `extent`. */
static bool are_wrapped(const assay_array *indices, int64_t extent) {
    if (indices->kind != ARRAY_MAP || indices->function != scalar_function_find("remainder") ||
        indices->arguments[1]->kind != ARRAY_SCALAR)
        return false;
    __int128_t divisor = scalar_integer(indices->arguments[1]->value);
    return divisor > 0 && divisor <= extent;
}

/* The usual case costs one reduction and one wait. */
static bool has_any_outside(recipe *r, assay_array *indices, int64_t extent) {
    assay_array *outside = apply2(r, "logical_or", apply2(r, "less", indices, integer(r, 0)),
                                  apply2(r, "greater_equal", indices, integer(r, extent)));
    return read_integer(r,
                        MAKE(r, assay_reduce, "any", outside, 0, NULL, false, ASSAY_DTYPE_DEFAULT));
}

assay_array *checked_indices(recipe *r, const char *name, assay_array *indices, int64_t extent) {
    if (!check_arrays(r, name, 1, &indices))
        return NULL;
    if (dtype_kind_of(indices->dtype) != KIND_INTEGER)
        return RECIPE_FAIL(r, ASSAY_ERROR_TYPE, "%s: indices are integers, not %s", name,
                           assay_dtype_name(indices->dtype));
    bool is_safe = shape_size(&indices->shape) == 0 || are_wrapped(indices, extent);
    assay_array *wide =
        densely(r, cast(r, indices,
                        indices->dtype == ASSAY_U64
                            ? ASSAY_I64
                            : dtype_promote(indices->dtype, device_index_dtype(r->device))));
    if (is_safe || !has_any_outside(r, wide, extent))
        return wide;
    int64_t lowest =
        read_integer(r, MAKE(r, assay_reduce, "min", wide, 0, NULL, false, ASSAY_DTYPE_DEFAULT));
    int64_t highest =
        read_integer(r, MAKE(r, assay_reduce, "max", wide, 0, NULL, false, ASSAY_DTYPE_DEFAULT));
    if (indices->dtype == ASSAY_U64 && lowest < 0)
        return RECIPE_FAIL(r, ASSAY_ERROR_INDEX,
                           "%s: index %" PRIu64 " is out of range for an extent of %" PRId64, name,
                           (uint64_t)lowest, extent);
    if (lowest < -extent || highest >= extent)
        return RECIPE_FAIL(r, ASSAY_ERROR_INDEX,
                           "%s: index %" PRId64 " is out of range for an extent of %" PRId64, name,
                           highest >= extent ? highest : lowest, extent);
    return lowest >= 0 ? wide : evaluated(r, apply2(r, "remainder", wide, integer(r, extent)));
}

assay_array *running_counts(recipe *r, assay_array *counts, int64_t *total) {
    assay_array *sums =
        evaluated(r, MAKE(r, assay_cumulative, "sum", counts, NULL, ASSAY_I64, false));
    *total =
        sums && sums->shape.extent[0] > 0 ? read_integer(r, MAKE(r, assay_select, sums, 0, -1)) : 0;
    return r->status == ASSAY_OK ? sums : NULL;
}

assay_array *sort_keys(recipe *r, const char *name, assay_array *x) {
    if (!x)
        return NULL;
    if (dtype_kind_of(x->dtype) == KIND_COMPLEX)
        return RECIPE_FAIL(r, ASSAY_ERROR_TYPE, "%s is not defined for %s", name,
                           assay_dtype_name(x->dtype));
    return apply_raw(r, "_key", assay_dtype_size(x->dtype) == 8 ? ASSAY_U64 : ASSAY_U32, 1,
                     (assay_array *[]){cast(r, x, dtype_arithmetic(x->dtype))});
}

int unused_key_bits(assay_dtype dtype) {
    return dtype_arithmetic(dtype) == dtype ? 0 : dtype_digits(ASSAY_F32) - dtype_digits(dtype);
}

assay_array *count_below(recipe *r, assay_array *sorted, assay_array *values, bool inclusive) {
    sorted = densely(r, sorted);
    if (!sorted)
        return NULL;
    return apply_raw(
        r, "_search", ASSAY_I64, 4,
        (assay_array *[]){values, typed(r, ASSAY_I64, assay_scalar_int(sorted->shape.extent[0])),
                          typed(r, ASSAY_BOOL, assay_scalar_bool(inclusive)), sorted});
}
