/* One call of the case language as one call of libassay. */
#include "worker/binder.h"

#include <limits.h>

assay_dtype library_dtype(ref_dtype dtype) {
    for (assay_dtype each = ASSAY_BOOL; dtype != REF_NO_DTYPE && assay_dtype_name(each); each++)
        if (same_string(assay_dtype_name(each), ref_types[dtype].name))
            return each;
    return ASSAY_DTYPE_DEFAULT;
}

assay_scalar library_scalar(ref_number number) {
    switch (number.kind) {
    case REF_KIND_BOOL:
        return assay_scalar_bool(number.integer);
    case REF_KIND_INTEGER:
        return number.integer < 0 ? assay_scalar_int((int64_t)number.integer)
                                  : assay_scalar_uint((uint64_t)number.integer);
    case REF_KIND_REAL:
        return assay_scalar_real(number.re);
    default:
        return assay_scalar_complex(number.re, number.im);
    }
}

int library_axis(int64_t axis) {
    return axis == (int)axis ? (int)axis : INT_MAX;
}

typedef struct {
    int count;
    bool given;
    int values[REF_MAX_RANK];
} axis_list;

static axis_list narrow(const ref_shape *axes) {
    axis_list list = {axes ? axes->rank : 0, axes != NULL, {0}};
    for (int i = 0; i < list.count; i++)
        list.values[i] = library_axis(axes->extent[i]);
    return list;
}

static axis_list axes_named(const call *c, const char *name) {
    return narrow(call_list(c, name, &(ref_shape){0}));
}

/* The call's "axis" in each form that libassay takes. */
typedef struct {
    axis_list list;
    int one;
    bool has_one;
} axis_argument;

static axis_argument axis_of(const call *c) {
    return (axis_argument){axes_named(c, "axis"), library_axis(call_integer(c, "axis")),
                           call_axis(c, &(int64_t){0}) != NULL};
}

static assay_status compute(const call *c, assay_array **x, assay_array **result) {
    assay_dtype dtype = library_dtype(call_dtype(c));
    axis_argument axis = axis_of(c);
    const int *axes = axis.list.given ? axis.list.values : NULL;
    bool keepdims = call_flag(c, "keepdims");
    assay_scalar initial = library_scalar(call_number(c, "initial"));
    const assay_scalar *first = call_item(c, "initial") ? &initial : NULL;
    switch (c->kind) {
    case CALL_CAST:
        return assay_astype(x[0], dtype ? dtype : assay_array_dtype(x[0]), result);
    case CALL_CLIP:
        return assay_clip(x[0], x[1], x[2], result);
    case CALL_TRIANGLE:
        return (call_is(c, "triu") ? assay_triu : assay_tril)(x[0], call_integer(c, "k"), result);
    case CALL_REDUCE:
        return assay_reduce(c->name, x[0], axis.list.count, axes, keepdims, dtype, result);
    case CALL_SPREAD:
        return (call_is(c, "std") ? assay_std : assay_var)(
            x[0], axis.list.count, axes, call_number(c, "correction").re, keepdims, result);
    case CALL_CUMULATIVE:
        return assay_cumulative(call_is(c, "cumulative_sum") ? "sum" : "prod", x[0],
                                axis.has_one ? &axis.one : NULL, dtype,
                                call_flag(c, "include_initial"), result);
    case CALL_MAPREDUCE:
        return assay_mapreduce(x[0], call_text(c, "operator"), first, axis.list.count, axes,
                               keepdims, result);
    case CALL_ACCUMULATE:
        return assay_accumulate(x[0], call_text(c, "operator"), first, axis.one, result);
    default:
        return assay_diff(x[0], axis.one, call_integer(c, "n"), x[1], x[2], result);
    }
}

static assay_status construct(const library_binder *b, const call *c, const assay_array *model,
                              assay_array **result) {
    assay_dtype dtype = model && call_dtype(c) == REF_NO_DTYPE ? assay_array_dtype(model)
                                                               : library_dtype(call_dtype(c));
    ref_shape given;
    call_list(c, "shape", &given);
    int rank = model ? assay_array_rank(model) : given.rank;
    const int64_t *shape = model ? assay_array_shape(model) : given.extent;
    ref_stream stream = call_stream(c, b->seed);
    assay_generator generator = {stream.seed, stream.stream};
    ref_number range[3];
    call_range(c, range);
    switch (c->kind) {
    case CALL_EMPTY:
        return assay_empty(b->device, dtype, rank, shape, result);
    case CALL_FULL:
        if (call_item(c, "fill_value"))
            return assay_full(b->device, dtype, rank, shape, library_scalar(call_fill_value(c)),
                              result);
        return (call_fill_value(c).re == 0 ? assay_zeros : assay_ones)(b->device, dtype, rank,
                                                                       shape, result);
    case CALL_ARANGE:
        return assay_arange(b->device, dtype, library_scalar(range[0]), library_scalar(range[1]),
                            library_scalar(range[2]), result);
    case CALL_LINSPACE:
        return assay_linspace(b->device, dtype, library_scalar(range[0]), library_scalar(range[1]),
                              call_integer(c, "num"), call_flag(c, "endpoint"), result);
    case CALL_EYE:
        return assay_eye(b->device, dtype, call_integer(c, "n_rows"),
                         call_integer(c, call_item(c, "n_cols") ? "n_cols" : "n_rows"),
                         call_integer(c, "k"), result);
    case CALL_RANDOM:
        return assay_random(b->device, &generator, dtype, rank, shape, result);
    case CALL_NORMAL:
        return assay_standard_normal(b->device, &generator, dtype, rank, shape, result);
    default:
        return assay_integers(b->device, &generator, dtype, rank, shape,
                              library_scalar(call_number(c, "low")),
                              library_scalar(call_number(c, "high")),
                              (uint64_t)call_integer(c, "step"), call_flag(c, "endpoint"), result);
    }
}

static assay_status permute(library_binder *b, const call *c, assay_array *array,
                            assay_array **result) {
    ref_shape axes;
    if (!call_permutation(c, assay_array_rank(array), &axes))
        return binder_complain(b, ASSAY_ERROR_SHAPE,
                               "matrix_transpose needs at least two dimensions");
    if (axes.rank != assay_array_rank(array))
        return binder_complain(b, ASSAY_ERROR_VALUE,
                               "a permutation needs one axis for each dimension");
    axis_list order = narrow(&axes);
    return assay_permute_dims(array, order.values, result);
}

static assay_status move_axes(library_binder *b, const call *c, assay_array *array,
                              assay_array **result) {
    axis_list from = axes_named(c, "source");
    axis_list to = axes_named(c, "destination");
    return from.count == to.count
               ? assay_moveaxis(array, from.count, from.values, to.values, result)
               : binder_complain(b, ASSAY_ERROR_VALUE,
                                 "each axis that moves needs one destination");
}

static assay_status roll(library_binder *b, const call *c, assay_array *array,
                         assay_array **result) {
    axis_list axes = axes_named(c, "axis");
    ref_shape shifts;
    call_list(c, "shift", &shifts);
    if (shifts.rank != 1 && (!axes.given || shifts.rank != axes.count))
        return binder_complain(b, ASSAY_ERROR_VALUE, "roll needs one shift, or one for each axis");
    for (int i = shifts.rank; i < axes.count; i++)
        shifts.extent[i] = shifts.extent[0];
    return assay_roll(array, axes.given ? axes.count : 1, shifts.extent,
                      axes.given ? axes.values : NULL, result);
}

static assay_status rearrange(library_binder *b, const call *c, assay_array **x,
                              assay_array **result) {
    axis_argument axis = axis_of(c);
    const int *one = axis.has_one ? &axis.one : NULL;
    ref_shape shape;
    call_list(c, c->kind == CALL_TILE ? "repetitions" : "shape", &shape);
    switch (c->kind) {
    case CALL_PERMUTE:
    case CALL_MATRIX_TRANSPOSE:
        return permute(b, c, x[0], result);
    case CALL_BROADCAST:
        return assay_broadcast_to(x[0], shape.rank, shape.extent, result);
    case CALL_RESHAPE:
        return assay_reshape(x[0], shape.rank, shape.extent, result);
    case CALL_EXPAND_DIMS:
        return assay_expand_dims(x[0], axis.list.count, axis.list.values, result);
    case CALL_SQUEEZE:
        return assay_squeeze(x[0], axis.list.count, axis.list.values, result);
    case CALL_MOVEAXIS:
        return move_axes(b, c, x[0], result);
    case CALL_FLIP:
        return assay_flip(x[0], axis.list.count, axis.list.given ? axis.list.values : NULL, result);
    case CALL_CONCAT:
        return assay_concat(c->array_count, x, one, result);
    case CALL_STACK:
        return assay_stack(c->array_count, x, axis.one, result);
    case CALL_ROLL:
        return roll(b, c, x[0], result);
    case CALL_TILE:
        return assay_tile(x[0], shape.rank, shape.extent, result);
    case CALL_REPEAT:
        return assay_repeat(x[0], x[1], one, result);
    case CALL_TAKE:
        return assay_take(x[0], x[1], one, result);
    case CALL_TAKE_ALONG_AXIS:
        return assay_take_along_axis(x[0], x[1], axis.one, result);
    case CALL_SORT:
        return assay_sort(x[0], axis.one, call_flag(c, "descending"), result);
    case CALL_ARGSORT:
        return assay_argsort(x[0], axis.one, call_flag(c, "descending"), result);
    case CALL_SEARCHSORTED:
        return assay_searchsorted(x[0], x[1], call_item(c, "side"), x[2], result);
    case CALL_ISIN:
        return assay_isin(x[0], x[1], call_flag(c, "invert"), result);
    default:
        return assay_unique(x[0], result, NULL, NULL, NULL);
    }
}

static assay_status tensordot(library_binder *b, const call *c, assay_array **x,
                              assay_array **result) {
    ref_shape pairs[2];
    if (!call_axis_pairs(c, &pairs[0], &pairs[1]) || pairs[0].rank != pairs[1].rank)
        return binder_complain(b, ASSAY_ERROR_VALUE, "tensordot needs as many axes of each array");
    axis_list left = narrow(&pairs[0]);
    axis_list right = narrow(&pairs[1]);
    return assay_tensordot(x[0], x[1], left.count, left.values, right.values, result);
}

assay_status call_library(library_binder *b, const call *c, assay_array **x, assay_array **result) {
    switch (c->kind) {
    case CALL_MAP:
        return assay_map(c->name, c->array_count, x, result);
    case CALL_MATMUL:
        return assay_matmul(x[0], x[1], result);
    case CALL_TENSORDOT:
        return tensordot(b, c, x, result);
    case CALL_VECDOT:
        return assay_vecdot(x[0], x[1], axis_of(c).one, result);
    case CALL_DOT:
        return assay_dot(x[0], x[1], result);
    case CALL_NRM2:
        return assay_nrm2(x[0], result);
    default:
        return c->kind < CALL_EMPTY     ? compute(c, x, result)
               : c->kind < CALL_PERMUTE ? construct(b, c, x[0], result)
                                        : rearrange(b, c, x, result);
    }
}

assay_status call_library_blas(const call *c, assay_array **x) {
    if (c->kind == CALL_SCAL)
        return assay_scal(x[0], x[1]);
    if (c->kind == CALL_AXPY)
        return assay_axpy(x[0], x[1], x[2]);
    return (c->kind == CALL_GEMM   ? assay_gemm
            : c->kind == CALL_GEMV ? assay_gemv
                                   : assay_geam)(x[0], x[1], x[2], x[3], x[4]);
}
