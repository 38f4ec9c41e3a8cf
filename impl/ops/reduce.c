/* Reduction nodes. */
#include "core/error.h"
#include "ops/ops.h"

static assay_status axes_to_mask(const char *name, int rank, int count, const int *axes,
                                 unsigned *mask) {
    *mask = axes ? 0 : (1U << rank) - 1;
    for (int i = 0; axes && i < count; i++) {
        int axis;
        assay_status status = axis_normalize(axes[i], rank, &axis);
        if (status != ASSAY_OK)
            return FAIL(status, "%s: %s", name, assay_last_error());
        if (*mask >> axis & 1)
            return FAIL(ASSAY_ERROR_VALUE, "%s: axis %d is named twice", name, axis);
        *mask |= 1U << axis;
    }
    return ASSAY_OK;
}

static assay_status choose_dtype(const reduction *kind, assay_dtype input, assay_dtype *dtype) {
    const scalar_function *combine = scalar_function_find(kind->combine);
    if (*dtype && !kind->widens)
        return FAIL(ASSAY_ERROR_VALUE, "%s takes no dtype", kind->name);
    if (combine->typing == TYPING_LOGICAL)
        *dtype = ASSAY_BOOL;
    else if (!*dtype && kind->widens && dtype_kind_of(input) <= KIND_INTEGER)
        *dtype = input != ASSAY_BOOL && dtype_describe(input)->is_unsigned ? ASSAY_U64 : ASSAY_I64;
    else if (!*dtype)
        *dtype = input;
    if (assay_dtype_name(*dtype) && !combine->code[dtype_kind_of(*dtype)])
        return FAIL(ASSAY_ERROR_TYPE, "%s is not defined for %s", kind->name,
                    assay_dtype_name(*dtype));
    return ASSAY_OK;
}

assay_status assay_reduce(const char *function, assay_array *array, int axis_count, const int *axes,
                          bool keepdims, assay_dtype dtype, assay_array **result) {
    if (!function || !array || !result)
        return fail_null(__func__);
    const reduction *kind = reduction_find(function);
    if (!kind)
        return FAIL(ASSAY_ERROR_VALUE, "'%s' is not a reduction", function);
    unsigned mask;
    assay_status status = axes_to_mask(function, array->shape.rank, axis_count, axes, &mask);
    if (status == ASSAY_OK)
        status = choose_dtype(kind, array->dtype, &dtype);
    if (status != ASSAY_OK)
        return status;

    assay_array draft = {.device = array->device,
                         .dtype = dtype_arithmetic(dtype),
                         .shape = array->shape,
                         .kind = ARRAY_REDUCE,
                         .argument_count = 1};
    draft.reduction = kind;
    draft.reduced_axes = mask;
    array_shape squeezed = {0};
    for (int d = 0; d < array->shape.rank; d++) {
        bool reduced = mask >> d & 1;
        if (reduced && array->shape.extent[d] == 0 && kind->identity >= IDENTITY_LOWEST)
            return FAIL(ASSAY_ERROR_VALUE, "%s of no elements: axis %d of shape %s is empty",
                        function, d, shape_format(&array->shape).text);
        draft.shape.extent[d] = reduced ? 1 : array->shape.extent[d];
        if (keepdims || !reduced)
            squeezed.extent[squeezed.rank++] = draft.shape.extent[d];
    }
    assay_array *node = NULL;
    status = cast_through(array, dtype, draft.dtype, &draft.arguments[0]);
    if (status == ASSAY_OK)
        status = node_create_as(&draft, dtype, &node);
    if (status == ASSAY_OK)
        status = assay_reshape(node, squeezed.rank, squeezed.extent, result);
    assay_array_free(draft.arguments[0]);
    assay_array_free(node);
    return status;
}

assay_status reduce_into(assay_array *target, assay_array *node) {
    assay_array *terms = node->arguments[0];
    if (shape_equal(&terms->shape, &target->shape))
        return compute_into(target, terms);
    if (shape_size(&terms->shape) == 0) {
        assay_array *identity = NULL;
        assay_status status =
            assay_full(node->device, node->dtype, 0, NULL,
                       reduction_identity(node->reduction, node->dtype), &identity);
        if (status == ASSAY_OK)
            status = compute_into(target, identity);
        assay_array_free(identity);
        return status;
    }
    program code;
    assay_status status = program_lower(terms, &terms->shape, &code);
    if (status != ASSAY_OK)
        return status;
    job work;
    job_make(&code, &terms->shape, node->reduced_axes, target, &work);
    return reduce_run(&work, node->reduction);
}
