/* Constructors. All but `empty` and `upload` are lazy, and so cost nothing inside an expression. */
#include "core/error.h"
#include "ops/ops.h"

#include <math.h>

assay_status assay_empty(assay_device *device, assay_dtype dtype, int rank, const int64_t *shape,
                         assay_array **result) {
    if (!device || !result)
        return fail_null(__func__);
    array_shape checked;
    assay_status status = shape_make(rank, shape, &checked);
    return status != ASSAY_OK ? status
                              : array_allocate(device, dtype ? dtype : ASSAY_F64, &checked, result);
}

assay_status assay_full(assay_device *device, assay_dtype dtype, int rank, const int64_t *shape,
                        assay_scalar value, assay_array **result) {
    if (!device || !result)
        return fail_null(__func__);
    assay_array draft = {
        .device = device, .dtype = dtype ? dtype : value.dtype, .kind = ARRAY_SCALAR};
    assay_status status = shape_make(rank, shape, &draft.shape);
    if (status == ASSAY_OK)
        status = device_check_dtype(device, draft.dtype);
    if (status == ASSAY_OK)
        status = scalar_convert(value, draft.dtype, &draft.value);
    return status != ASSAY_OK ? status : array_create(&draft, result);
}

assay_status assay_zeros(assay_device *device, assay_dtype dtype, int rank, const int64_t *shape,
                         assay_array **result) {
    return assay_full(device, dtype, rank, shape, assay_scalar_real(0), result);
}

assay_status assay_ones(assay_device *device, assay_dtype dtype, int rank, const int64_t *shape,
                        assay_array **result) {
    return assay_full(device, dtype, rank, shape, assay_scalar_real(1), result);
}

assay_status assay_constant(assay_device *device, assay_scalar value, assay_array **result) {
    if (!device || !result)
        return fail_null(__func__);
    assay_array draft = {
        .device = device, .dtype = value.dtype, .kind = ARRAY_SCALAR, .weak = true};
    assay_status status = scalar_convert(value, value.dtype, &draft.value);
    return status != ASSAY_OK ? status : array_create(&draft, result);
}

/* Replaces *array with function(*array, value), and frees it whatever happens. */
static assay_status apply_with_scalar(const char *function, assay_array **array,
                                      assay_scalar value) {
    assay_array *arguments[] = {*array, NULL};
    *array = NULL;
    assay_status status = assay_constant(arguments[0]->device, value, &arguments[1]);
    if (status == ASSAY_OK)
        status = assay_map(function, 2, arguments, array);
    assay_array_free(arguments[0]);
    assay_array_free(arguments[1]);
    return status;
}

/* Replaces *array likewise. */
static assay_status convert(assay_array **array, assay_dtype dtype) {
    assay_array *old = *array;
    *array = NULL;
    assay_status status = assay_astype(old, dtype, array);
    assay_array_free(old);
    return status;
}

static assay_status positions(assay_device *device, int rank, const int64_t *shape,
                              array_layout layout, assay_array **result) {
    assay_array draft = {.device = device, .dtype = ASSAY_I64, .kind = ARRAY_POSITION};
    draft.layout = layout;
    assay_status status = shape_make(rank, shape, &draft.shape);
    return status != ASSAY_OK ? status : array_create(&draft, result);
}

static assay_status range_length(assay_scalar start, assay_scalar stop, assay_scalar step,
                                 bool whole, int64_t *length) {
    if (step.real == 0)
        return FAIL(ASSAY_ERROR_VALUE, "arange: the step is 0");
    double count = ceil((stop.real - start.real) / step.real);
    if (whole) {
        __int128_t distance = (__int128_t)stop.integer - start.integer;
        __int128_t exact = (distance + step.integer - (step.integer > 0 ? 1 : -1)) / step.integer;
        count = (double)exact;
    }
    if (!(count < 0x1p53))
        return FAIL(ASSAY_ERROR_VALUE, "arange: %g to %g in steps of %g has no usable length",
                    start.real, stop.real, step.real);
    *length = count > 0 ? (int64_t)count : 0;
    return ASSAY_OK;
}

static assay_status check_range_fits(int64_t start, int64_t step, int64_t length,
                                     assay_dtype dtype) {
    assay_scalar unused;
    int64_t last = (int64_t)(start + (__int128_t)step * (length - 1));
    assay_status status = scalar_convert(assay_scalar_int(start), dtype, &unused);
    return status != ASSAY_OK ? status : scalar_convert(assay_scalar_int(last), dtype, &unused);
}

assay_status assay_arange(assay_device *device, assay_dtype dtype, assay_scalar start,
                          assay_scalar stop, assay_scalar step, assay_array **result) {
    if (!device || !result)
        return fail_null(__func__);
    if (!assay_dtype_name(start.dtype) || !assay_dtype_name(stop.dtype) ||
        !assay_dtype_name(step.dtype))
        return FAIL(ASSAY_ERROR_VALUE, "arange: a scalar has no dtype");
    assay_dtype widest = start.dtype > stop.dtype ? start.dtype : stop.dtype;
    widest = step.dtype > widest ? step.dtype : widest;
    if (widest == ASSAY_U64)
        return FAIL(ASSAY_ERROR_VALUE, "arange: integer limits and steps must fit i64");
    dtype_kind given = dtype_kind_of(widest);
    dtype = dtype ? dtype : given == KIND_REAL ? ASSAY_F64 : ASSAY_I64;
    assay_status status = device_check_dtype(device, dtype);
    if (status != ASSAY_OK)
        return status;
    if (given == KIND_COMPLEX || dtype == ASSAY_BOOL || given > dtype_kind_of(dtype))
        return FAIL(ASSAY_ERROR_TYPE, "arange: these limits cannot make a range of %s",
                    assay_dtype_name(dtype));
    int64_t length;
    assay_array *range = NULL;
    status = range_length(start, stop, step, given != KIND_REAL, &length);
    if (status == ASSAY_OK && length > 0 && dtype_kind_of(dtype) == KIND_INTEGER)
        status = check_range_fits(start.integer, step.integer, length, dtype);
    if (status == ASSAY_OK)
        status = positions(device, 1, &length, (array_layout){.stride = {1}}, &range);
    if (status == ASSAY_OK && given == KIND_REAL)
        status = convert(&range, dtype_arithmetic(dtype_describe(dtype)->part));
    if (status == ASSAY_OK)
        status = apply_with_scalar("multiply", &range, step);
    if (status == ASSAY_OK)
        status = apply_with_scalar("add", &range, start);
    if (status == ASSAY_OK)
        status = convert(&range, dtype);
    if (status == ASSAY_OK)
        *result = range;
    return status;
}

assay_status assay_eye(assay_device *device, assay_dtype dtype, int64_t rows, int64_t columns,
                       int64_t diagonal, assay_array **result) {
    if (!device || !result)
        return fail_null(__func__);
    assay_array *eye = NULL;
    assay_status status =
        positions(device, 2, (int64_t[]){rows, columns}, (array_layout){.stride = {-1, 1}}, &eye);
    if (status == ASSAY_OK)
        status = apply_with_scalar("equal", &eye, assay_scalar_int(diagonal));
    if (status == ASSAY_OK)
        status = convert(&eye, dtype ? dtype : ASSAY_F64);
    if (status == ASSAY_OK)
        *result = eye;
    return status;
}
