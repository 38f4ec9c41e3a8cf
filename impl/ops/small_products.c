#include "ops/small_products.h"

#include "ops/own_kernels.h"

#include <stdio.h>

enum {
    MAX_EXTENT = 32,
    /* Smaller batches go to BLAS, so that the suites still try it on 65,536 matrices. */
    MIN_BYTES = 16 << 20,
    TEAM = 256,
    MAX_LOCAL_BYTES = 24 << 10,
    ITEM_ROWS = 4,
    ITEM_COLUMNS = 2,
};

static bool is_dense_like(const assay_array *x, const assay_array *target) {
    return x->kind == ARRAY_STORED && x->dtype == target->dtype &&
           layout_is_dense(&x->layout, &x->shape);
}

static bool suits(const assay_array *target, const assay_array *left, const assay_array *right) {
    const assay_device_info *info = &target->device->info;
    int last = target->shape.rank - 1;
    int64_t elements =
        shape_size(&target->shape) + shape_size(&left->shape) + shape_size(&right->shape);
    return info->is_gpu && !info->lacks_int64 &&
           info->local_memory_bytes >= MAX_LOCAL_BYTES + (int64_t)sizeof(double) * 2 * TEAM &&
           (target->dtype == ASSAY_F32 || target->dtype == ASSAY_F64) &&
           elements * (int64_t)assay_dtype_size(target->dtype) >= MIN_BYTES &&
           left->shape.extent[last - 1] <= MAX_EXTENT && right->shape.extent[last] <= MAX_EXTENT &&
           left->shape.extent[last] <= MAX_EXTENT && left->shape.extent[last] > 0 &&
           is_dense_like(target, target) && is_dense_like(left, target) &&
           is_dense_like(right, target) && !may_read(left, target->storage) &&
           !may_read(right, target->storage);
}

bool multiply_small_matrices(recipe *r, assay_array *target, assay_array *left,
                             assay_array *right) {
    if (!suits(target, left, right))
        return false;
    int last = target->shape.rank - 1;
    int m = (int)left->shape.extent[last - 1], n = (int)right->shape.extent[last],
        k = (int)left->shape.extent[last];
    int down = (int)divide_up(m, ITEM_ROWS), across = (int)divide_up(n, ITEM_COLUMNS);
    int bytes = (m + n) * k * (int)assay_dtype_size(target->dtype);
    int count = (int)clamp(TEAM / (down * across), 1, MAX_LOCAL_BYTES / bytes);
    char defines[192];
    snprintf(defines, sizeof defines,
             "#define ROWS %d\n#define COLUMNS %d\n#define TERMS %d\n#define DOWN %d\n#define "
             "ACROSS %d\n#define COUNT %d\n",
             m, n, k, down, across, count);
    int64_t batches = shape_size(&target->shape) / m / n;
    own_kernel_run(r, &(own_launch){"small_products.h", .defines = defines, .dtype = target->dtype,
                                    .team = TEAM, .teams = divide_up(batches, count),
                                    .arrays = {left, right, target}, OWN_WORDS(batches)});
    blas_record_route("libassay kernel");
    return true;
}
