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
    assay_array draft = {.device = array->device,
                         .dtype = dtype,
                         .shape = array->shape,
                         .kind = ARRAY_CAST,
                         .argument_count = 1,
                         .arguments = {array}};
    return node_create(&draft, result);
}

static assay_dtype promote_arguments(const scalar_function *function,
                                     assay_array *const *arguments) {
    assay_dtype strong = ASSAY_BOOL;
    assay_dtype weak = ASSAY_BOOL;
    for (int i = function->typing == TYPING_SELECT; i < function->arity; i++) {
        assay_dtype *so_far = arguments[i]->weak ? &weak : &strong;
        *so_far = dtype_promote(*so_far, arguments[i]->dtype);
    }
    assay_dtype dtype = dtype_promote_weak(strong, weak);
    /* An integer array may be compared with any integer, even one beyond its range. */
    if (function->typing == TYPING_TEST && dtype_kind_of(dtype) == KIND_INTEGER) {
        const dtype_info *type = dtype_describe(dtype);
        for (int i = 0; i < function->arity; i++)
            if (arguments[i]->weak && (arguments[i]->value.integer < type->lowest ||
                                       arguments[i]->value.integer > type->highest))
                return ASSAY_I64;
    }
    return dtype;
}

static assay_dtype computing_dtype(const scalar_function *function, assay_array *const *arguments) {
    if (function->typing == TYPING_LOGICAL)
        return ASSAY_BOOL;
    assay_dtype dtype = promote_arguments(function, arguments);
    bool needs_float = function->typing == TYPING_FLOAT || function->typing == TYPING_ANGLE;
    return needs_float && dtype_kind_of(dtype) == KIND_INTEGER ? ASSAY_F64 : dtype;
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
    draft.device = arguments[0]->device;
    draft.dtype = result_dtype(row, computing);
    for (int i = 0; i < count && status == ASSAY_OK; i++) {
        bool is_condition = i == 0 && row->typing == TYPING_SELECT;
        status =
            assay_astype(arguments[i], is_condition ? ASSAY_BOOL : computing, &draft.arguments[i]);
    }
    if (status == ASSAY_OK)
        status = node_create(&draft, result);
    for (int i = 0; i < count; i++)
        assay_array_free(draft.arguments[i]);
    return status;
}
