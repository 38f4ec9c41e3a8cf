/* Elementwise nodes: broadcasting, promotion and casts. */
#include "core/error.h"
#include "ops/ops.h"

assay_status assay_astype(assay_array *array, assay_dtype dtype, assay_array **result) {
    if (!array || !result)
        return fail_null(__func__);
    assay_status status = device_check_dtype(array->device, dtype);
    if (status != ASSAY_OK)
        return status;
    dtype_kind to = dtype_kind_of(dtype);
    if (dtype_kind_of(array->dtype) == KIND_COMPLEX && (to == KIND_INTEGER || to == KIND_REAL))
        return FAIL(ASSAY_ERROR_TYPE, "%s does not convert to %s; take its real or imag part",
                    assay_dtype_name(array->dtype), assay_dtype_name(dtype));
    /* A constant converts on the host, so that no f32 kernel sees a double. */
    if (array->weak)
        return assay_full(array->device, dtype, 0, NULL, array->value, result);
    if (array->dtype == dtype) {
        *result = array_retain(array);
        return ASSAY_OK;
    }
    if (dtype_arithmetic(array->dtype) != array->dtype && dtype != ASSAY_F32)
        return cast_through(array, ASSAY_F32, dtype, result);
    assay_array draft = {.device = array->device,
                         .dtype = dtype,
                         .shape = array->shape,
                         .kind = ARRAY_CAST,
                         .argument_count = 1,
                         .arguments = {array}};
    return node_create(&draft, result);
}

assay_status node_create_as(const assay_array *draft, assay_dtype dtype, assay_array **result) {
    assay_array *node = NULL;
    assay_status status = node_create(draft, &node);
    if (status == ASSAY_OK)
        status = assay_astype(node, dtype, result);
    assay_array_free(node);
    return status;
}

assay_status cast_through(assay_array *array, assay_dtype first, assay_dtype then,
                          assay_array **result) {
    assay_array *between = NULL;
    assay_status status = assay_astype(array, first, &between);
    if (status == ASSAY_OK)
        status = assay_astype(between, then, result);
    assay_array_free(between);
    return status;
}

static assay_dtype promote_arguments(const scalar_function *function,
                                     assay_array *const *arguments) {
    assay_dtype strong = ASSAY_BOOL;
    assay_dtype weak = ASSAY_BOOL;
    for (int i = function->typing == TYPING_SELECT; i < function->arity; i++) {
        if (!arguments[i]->weak)
            strong = dtype_promote(strong, arguments[i]->dtype);
        else if (arguments[i]->dtype > weak)
            weak = arguments[i]->dtype;
    }
    assay_dtype dtype = dtype_promote_weak(strong, weak);
    /* An integer array may be compared with any integer, even one beyond its range. */
    for (int i = 0; i < function->arity && function->typing == TYPING_TEST &&
                    dtype_kind_of(dtype) == KIND_INTEGER;
         i++) {
        __int128_t value = arguments[i]->weak ? scalar_integer(arguments[i]->value) : 0;
        if (value < dtype_lowest(dtype) || value > dtype_highest(dtype))
            return dtype_promote(dtype, arguments[i]->dtype);
    }
    return dtype;
}

static assay_dtype computing_dtype(const scalar_function *function, assay_array *const *arguments) {
    if (function->typing == TYPING_LOGICAL)
        return ASSAY_BOOL;
    assay_dtype dtype = promote_arguments(function, arguments);
    if (function->typing == TYPING_DIVIDE && dtype_kind_of(dtype) <= KIND_INTEGER)
        return ASSAY_F64;
    return function->typing == TYPING_FLOAT || function->typing == TYPING_ANGLE
               ? dtype_as_float(dtype)
               : dtype;
}

static assay_dtype result_dtype(const scalar_function *function, assay_dtype computing) {
    if (function->typing == TYPING_TEST)
        return ASSAY_BOOL;
    if (function->typing == TYPING_PART || function->typing == TYPING_ANGLE)
        return dtype_describe(computing)->part;
    return computing;
}

static assay_status check_arguments(const char *name, const scalar_function *function, int count,
                                    assay_array *const *arguments, array_shape *shape) {
    if (!function)
        return FAIL(ASSAY_ERROR_VALUE, "'%s' is not an elementwise function", name);
    if (count != function->arity)
        return FAIL(ASSAY_ERROR_VALUE, "%s takes %d arguments, not %d", name, function->arity,
                    count);
    for (int i = 0; i < count; i++) {
        if (!arguments[i])
            return fail_null(name);
        assay_status status = array_check_same_device(arguments[0], arguments[i]);
        if (status == ASSAY_OK)
            status = shape_broadcast(shape, &arguments[i]->shape, shape);
        if (status != ASSAY_OK)
            return FAIL(status, "%s: %s", name, assay_last_error());
    }
    return ASSAY_OK;
}

/* A signed integer and a u64 promote to f64, but compare exactly: a negative one as 0 does with 1,
 * and any other as a u64. */
static assay_status compare_mixed(const char *function, assay_array *const *arguments,
                                  assay_array **result) {
    enum { ZERO, ONE, AS_UNSIGNED, NEGATIVE, IF_NEGATIVE, OTHERWISE, PARTS };
    assay_array *part[PARTS] = {NULL};
    int side = arguments[0]->dtype == ASSAY_U64; /* of the signed one */
    assay_device *device = arguments[0]->device;
    assay_status status = assay_zeros(device, ASSAY_I64, 0, NULL, &part[ZERO]);
    if (status == ASSAY_OK)
        status = assay_ones(device, ASSAY_I64, 0, NULL, &part[ONE]);
    if (status == ASSAY_OK)
        status = cast_through(arguments[side], ASSAY_I64, ASSAY_U64, &part[AS_UNSIGNED]);
    if (status == ASSAY_OK)
        status =
            assay_map("less", 2, (assay_array *[]){arguments[side], part[ZERO]}, &part[NEGATIVE]);
    if (status == ASSAY_OK)
        status = assay_map(function, 2,
                           (assay_array *[]){part[side ? ONE : ZERO], part[side ? ZERO : ONE]},
                           &part[IF_NEGATIVE]);
    assay_array *pair[] = {arguments[0], arguments[1]};
    pair[side] = part[AS_UNSIGNED];
    if (status == ASSAY_OK)
        status = assay_map(function, 2, pair, &part[OTHERWISE]);
    if (status == ASSAY_OK)
        status = assay_map("where", 3, &part[NEGATIVE], result);
    for (int i = 0; i < PARTS; i++)
        assay_array_free(part[i]);
    return status;
}

assay_status assay_map(const char *function, int count, assay_array *const *arguments,
                       assay_array **result) {
    if (!function || !arguments || !result)
        return fail_null(__func__);
    const scalar_function *row = scalar_function_find(function);
    assay_array draft = {.kind = ARRAY_MAP, .argument_count = count, .function = row};
    assay_status status = check_arguments(function, row, count, arguments, &draft.shape);
    if (status != ASSAY_OK)
        return status;
    assay_dtype computing = computing_dtype(row, arguments);
    if (!row->code[dtype_kind_of(computing)])
        return FAIL(ASSAY_ERROR_TYPE, "%s is not defined for %s", function,
                    assay_dtype_name(computing));
    if (row->typing == TYPING_TEST && count == 2 && computing == ASSAY_F64 &&
        dtype_kind_of(arguments[0]->dtype) == KIND_INTEGER &&
        dtype_kind_of(arguments[1]->dtype) == KIND_INTEGER)
        return compare_mixed(function, arguments, result);
    draft.device = arguments[0]->device;
    draft.dtype = dtype_arithmetic(result_dtype(row, computing));
    for (int i = 0; i < count && status == ASSAY_OK; i++) {
        assay_dtype dtype = i == 0 && row->typing == TYPING_SELECT ? ASSAY_BOOL : computing;
        status = cast_through(arguments[i], dtype, dtype_arithmetic(dtype), &draft.arguments[i]);
    }
    if (status == ASSAY_OK)
        status = node_create_as(&draft, result_dtype(row, computing), result);
    for (int i = 0; i < count; i++)
        assay_array_free(draft.arguments[i]);
    return status;
}
