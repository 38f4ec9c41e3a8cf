/* Turns a case into calls of libassay. */
#include "case/calls.h"
#include "worker/worker.h"

#include <limits.h>

assay_dtype library_dtype(ref_dtype dtype) {
    for (assay_dtype each = ASSAY_BOOL; dtype != REF_NO_DTYPE && assay_dtype_name(each); each++)
        if (same_string(assay_dtype_name(each), ref_types[dtype].name))
            return each;
    return ASSAY_DTYPE_DEFAULT;
}

ref_shape library_shape(const assay_array *array) {
    ref_shape shape = {.rank = assay_array_rank(array)};
    for (int d = 0; d < shape.rank; d++)
        shape.extent[d] = assay_array_shape(array)[d];
    return shape;
}

static assay_scalar scalar_of(ref_number number) {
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

static assay_status complain(library_binder *b, assay_status status, const char *complaint) {
    b->complaint = complaint;
    return status;
}

/* An axis beyond an int is out of range all the same. */
static const int *narrow_axes(const ref_shape *axes, int narrow[REF_MAX_RANK]) {
    for (int i = 0; i < axes->rank; i++)
        narrow[i] = axes->extent[i] == (int)axes->extent[i] ? (int)axes->extent[i] : INT_MAX;
    return narrow;
}

static assay_status apply_step(assay_array *array, const index_step *s, assay_array **result) {
    if (s->kind == STEP_SLICE)
        return assay_slice(array, s->axis, s->start, s->stop, s->step, result);
    if (s->kind == STEP_SELECT)
        return assay_select(array, s->axis, s->start, result);
    ref_shape shape = shape_with_new_axis(library_shape(array), s->axis);
    return assay_reshape(array, shape.rank, shape.extent, result);
}

static assay_status bind_index(library_binder *b, const expr *e, assay_array **result) {
    assay_array *array = NULL;
    index_step steps[MAX_INDEX_STEPS];
    assay_status status = bind_library(b, e->first, &array);
    int count = status == ASSAY_OK ? index_decode(e, assay_array_rank(array), steps) : 0;
    if (count < 0)
        status = complain(b, ASSAY_ERROR_INDEX, "the indices do not suit the array's rank");
    for (int i = 0; i < count && status == ASSAY_OK; i++) {
        assay_array *view = NULL;
        status = apply_step(array, &steps[i], &view);
        assay_array_free(array);
        array = view;
    }
    if (status == ASSAY_OK)
        *result = array;
    else
        assay_array_free(array);
    return status;
}

static assay_status permute(library_binder *b, const call *c, assay_array *array,
                            assay_array **result) {
    ref_shape axes;
    int narrow[REF_MAX_RANK];
    if (!call_permutation(c, assay_array_rank(array), &axes))
        return complain(b, ASSAY_ERROR_SHAPE, "matrix_transpose needs at least two dimensions");
    if (axes.rank != assay_array_rank(array))
        return complain(b, ASSAY_ERROR_VALUE, "a permutation needs one axis for each dimension");
    return assay_permute_dims(array, narrow_axes(&axes, narrow), result);
}

static assay_status make_call(library_binder *b, const char *name, const call *c, assay_array **x,
                              assay_array **result) {
    assay_dtype dtype = library_dtype(c->dtype);
    const ref_shape *shape = &c->shape;
    const ref_number *n = c->numbers;
    int axes[REF_MAX_RANK];
    switch (c->kind) {
    case CALL_MAP:
        return assay_map(name, c->array_count, x, result);
    case CALL_REDUCE:
        return assay_reduce(name, x[0], c->axes.rank,
                            c->has_axes ? narrow_axes(&c->axes, axes) : NULL, c->keepdims, dtype,
                            result);
    case CALL_MATMUL:
        return assay_matmul(x[0], x[1], result);
    case CALL_EMPTY:
        return assay_empty(b->device, dtype, shape->rank, shape->extent, result);
    case CALL_ZEROS:
        return assay_zeros(b->device, dtype, shape->rank, shape->extent, result);
    case CALL_ONES:
        return assay_ones(b->device, dtype, shape->rank, shape->extent, result);
    case CALL_FULL:
        return assay_full(b->device, dtype, shape->rank, shape->extent, scalar_of(n[0]), result);
    case CALL_ARANGE:
        return assay_arange(b->device, dtype, scalar_of(n[0]), scalar_of(n[1]), scalar_of(n[2]),
                            result);
    case CALL_EYE:
        return assay_eye(b->device, dtype, (int64_t)n[0].integer, (int64_t)n[1].integer,
                         (int64_t)n[2].integer, result);
    case CALL_CAST:
        return assay_astype(x[0], dtype ? dtype : assay_array_dtype(x[0]), result);
    case CALL_PERMUTE:
    case CALL_MATRIX_TRANSPOSE:
        return permute(b, c, x[0], result);
    case CALL_BROADCAST:
        return assay_broadcast_to(x[0], shape->rank, shape->extent, result);
    case CALL_RESHAPE:
        return assay_reshape(x[0], shape->rank, shape->extent, result);
    }
    return complain(b, ASSAY_ERROR_UNSUPPORTED, "libassay has no such function");
}

static assay_status bind_call(library_binder *b, const expr *e, assay_array **result) {
    call c;
    if (!call_decode(e, &c))
        return complain(b, ASSAY_ERROR_UNSUPPORTED, "libassay has no such function");
    assay_array *x[MAX_ARRAY_ARGUMENTS] = {NULL};
    assay_status status = ASSAY_OK;
    for (int i = 0; i < c.array_count && status == ASSAY_OK; i++)
        status = bind_library(b, c.arrays[i], &x[i]);
    if (status == ASSAY_OK)
        status = make_call(b, e->name, &c, x, result);
    for (int i = 0; i < c.array_count; i++)
        assay_array_free(x[i]);
    return status;
}

assay_status bind_library(library_binder *b, const expr *e, assay_array **result) {
    if (e->kind == EXPR_NUMBER)
        return assay_constant(b->device, scalar_of(e->number), result);
    if (e->kind == EXPR_INDEX)
        return bind_index(b, e, result);
    if (e->kind != EXPR_OPERAND)
        return bind_call(b, e, result);
    /* A cast to its own dtype is a second handle. */
    assay_array *array = b->operands[e->name[0] & 0x7f];
    return assay_astype(array, array ? assay_array_dtype(array) : ASSAY_BOOL, result);
}
