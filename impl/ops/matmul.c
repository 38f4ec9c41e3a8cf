/* Matrix products: the device's BLAS for floats, and a fused multiply and sum for the rest. */
#include "core/error.h"
#include "ops/ops.h"

#include <limits.h>

/* A vector counts as one row on the left, and as one column on the right. */
static array_shape as_matrices(const array_shape *shape, bool is_left) {
    if (shape->rank > 1)
        return *shape;
    return is_left ? (array_shape){2, {1, shape->extent[0]}}
                   : (array_shape){2, {shape->extent[0], 1}};
}

static array_shape batch_of(array_shape shape) {
    shape.rank -= 2;
    return shape;
}

static array_shape with_matrix(array_shape batch, int64_t rows, int64_t columns) {
    batch.extent[batch.rank++] = rows;
    batch.extent[batch.rank++] = columns;
    return batch;
}

static assay_status prepare_factor(assay_array *array, assay_dtype dtype, const array_shape *own,
                                   const array_shape *batch, assay_array **result) {
    array_shape full = with_matrix(*batch, own->extent[own->rank - 2], own->extent[own->rank - 1]);
    assay_array *converted = NULL;
    assay_array *matrices = NULL;
    assay_status status = assay_astype(array, dtype, &converted);
    /* Evaluated before it is broadcast, a lazy factor is computed only once. */
    if (status == ASSAY_OK && shape_size(own) < shape_size(&full))
        status = assay_evaluate(converted);
    if (status == ASSAY_OK)
        status = assay_reshape(converted, own->rank, own->extent, &matrices);
    if (status == ASSAY_OK)
        status = assay_broadcast_to(matrices, full.rank, full.extent, result);
    assay_array_free(converted);
    assay_array_free(matrices);
    return status;
}

assay_status assay_matmul(assay_array *left, assay_array *right, assay_array **result) {
    if (!left || !right || !result)
        return fail_null(__func__);
    assay_status status = array_check_same_device(left, right);
    if (status != ASSAY_OK)
        return status;
    array_shape a = as_matrices(&left->shape, true);
    array_shape b = as_matrices(&right->shape, false);
    array_shape a_batch = batch_of(a);
    array_shape b_batch = batch_of(b);
    array_shape batch;
    if (left->shape.rank == 0 || right->shape.rank == 0 ||
        a.extent[a.rank - 1] != b.extent[b.rank - 2] ||
        shape_broadcast(&a_batch, &b_batch, &batch) != ASSAY_OK)
        return FAIL(ASSAY_ERROR_SHAPE, "matmul: shapes %s and %s do not fit",
                    shape_format(&left->shape).text, shape_format(&right->shape).text);

    assay_dtype dtype = dtype_promote(left->dtype, right->dtype);
    assay_array draft = {.device = left->device,
                         .dtype = dtype_arithmetic(dtype),
                         .kind = ARRAY_MATMUL,
                         .argument_count = 2};
    array_shape product = with_matrix(batch, a.extent[a.rank - 2], b.extent[b.rank - 1]);
    array_shape squeezed = batch;
    if (left->shape.rank > 1)
        squeezed.extent[squeezed.rank++] = a.extent[a.rank - 2];
    if (right->shape.rank > 1)
        squeezed.extent[squeezed.rank++] = b.extent[b.rank - 1];
    assay_array *node = NULL;
    status = shape_make(product.rank, product.extent, &draft.shape);
    if (status == ASSAY_OK)
        status = prepare_factor(left, draft.dtype, &a, &batch, &draft.arguments[0]);
    if (status == ASSAY_OK)
        status = prepare_factor(right, draft.dtype, &b, &batch, &draft.arguments[1]);
    if (status == ASSAY_OK)
        status = node_create_as(&draft, dtype, &node);
    if (status == ASSAY_OK)
        status = assay_reshape(node, squeezed.rank, squeezed.extent, result);
    assay_array_free(draft.arguments[0]);
    assay_array_free(draft.arguments[1]);
    assay_array_free(node);
    return status;
}

/* Describes the last two axes of a stored array, if BLAS can address them. */
static bool as_blas_matrix(const assay_array *array, blas_matrix *matrix) {
    const int64_t *extent = &array->shape.extent[array->shape.rank - 2];
    const int64_t *stride = &array->layout.stride[array->shape.rank - 2];
    for (int fast = 1; fast >= 0; fast--) {
        int slow = 1 - fast;
        int64_t leading = extent[slow] == 1 ? extent[fast] : stride[slow];
        if ((extent[fast] == 1 || stride[fast] == 1) && leading >= extent[fast] &&
            leading <= INT_MAX) {
            *matrix =
                (blas_matrix){array->storage->memory, array->layout.offset, leading, fast == 0};
            return true;
        }
    }
    return false;
}

static assay_status blas_operand(assay_array *array, assay_array **result) {
    blas_matrix unused;
    assay_status status = assay_evaluate(array);
    if (status != ASSAY_OK)
        return status;
    if (!as_blas_matrix(array, &unused))
        return array_copy(array, &array->shape, result);
    *result = array_retain(array);
    return ASSAY_OK;
}

static assay_status multiply_with_blas(assay_array *target, assay_array *left, assay_array *right) {
    gemm_call call = {.dtype = target->dtype,
                      .m = target->shape.extent[0],
                      .n = target->shape.extent[1],
                      .k = left->shape.extent[1]};
    if (call.m > INT_MAX || call.n > INT_MAX || call.k > INT_MAX)
        return FAIL(ASSAY_ERROR_UNSUPPORTED, "matmul: BLAS takes extents below 2^31");
    assay_array *a = NULL;
    assay_array *b = NULL;
    assay_array *spare = NULL;
    assay_status status = blas_operand(left, &a);
    if (status == ASSAY_OK)
        status = blas_operand(right, &b);
    if (status == ASSAY_OK && (!as_blas_matrix(target, &call.c) || call.c.transposed))
        status = array_allocate(target->device, target->dtype, &target->shape, &spare);
    if (status == ASSAY_OK) {
        as_blas_matrix(a, &call.a);
        as_blas_matrix(b, &call.b);
        as_blas_matrix(spare ? spare : target, &call.c);
        status = target->device->backend->gemm(target->device, &call);
    }
    if (status == ASSAY_OK && spare)
        status = compute_into(target, spare);
    assay_array_free(a);
    assay_array_free(b);
    assay_array_free(spare);
    return status;
}

static assay_status multiply_and_sum(assay_array *target, assay_array *left, assay_array *right) {
    int rank = left->shape.rank;
    array_shape a = left->shape;
    array_shape b = right->shape;
    a.extent[a.rank++] = 1;
    b.extent[rank] = b.extent[rank - 1];
    b.extent[rank - 1] = b.extent[rank - 2];
    b.extent[rank - 2] = 1;
    assay_array *factors[2] = {NULL, NULL};
    assay_array *products = NULL;
    assay_array *sums = NULL;
    assay_status status = assay_reshape(left, rank + 1, a.extent, &factors[0]);
    if (status == ASSAY_OK)
        status = assay_reshape(right, rank + 1, b.extent, &factors[1]);
    if (status == ASSAY_OK)
        status = assay_map("multiply", 2, factors, &products);
    if (status == ASSAY_OK)
        status = assay_reduce("sum", products, 1, (int[]){-2}, false, target->dtype, &sums);
    if (status == ASSAY_OK)
        status = compute_into(target, sums);
    assay_array_free(factors[0]);
    assay_array_free(factors[1]);
    assay_array_free(products);
    assay_array_free(sums);
    return status;
}

/* Peels batch axes off until one of the two methods applies. */
static assay_status multiply(assay_array *target, assay_array *left, assay_array *right) {
    int rank = target->shape.rank;
    bool uses_blas = dtype_kind_of(target->dtype) >= KIND_REAL && left->shape.extent[rank - 1] > 0;
    if (uses_blas && rank == 2)
        return multiply_with_blas(target, left, right);
    if (!uses_blas && rank < ASSAY_MAX_RANK)
        return multiply_and_sum(target, left, right);
    assay_array *whole[] = {target, left, right};
    assay_status status = ASSAY_OK;
    for (int64_t i = 0; i < target->shape.extent[0] && status == ASSAY_OK; i++) {
        assay_array *part[3] = {NULL, NULL, NULL};
        for (int n = 0; n < 3 && status == ASSAY_OK; n++)
            status = assay_select(whole[n], 0, i, &part[n]);
        if (status == ASSAY_OK)
            status = multiply(part[0], part[1], part[2]);
        for (int n = 0; n < 3; n++)
            assay_array_free(part[n]);
    }
    return status;
}

assay_status matmul_into(assay_array *target, assay_array *node) {
    return multiply(target, node->arguments[0], node->arguments[1]);
}
