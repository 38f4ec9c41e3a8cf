/* concat and stack. */
#include "expr/launch.h"
#include "ops/own_kernels.h"

#include <stdio.h>
#include <stdlib.h>

enum { TEAM = 256, MAX_UNIT_BYTES = 16, BYTES_AN_ITEM = 32, MAX_UNITS_AN_ITEM = 16 };

static bool agree_beside(array_shape a, array_shape b, int axis) {
    a.extent[axis] = b.extent[axis] = 0;
    return shape_equal(&a, &b);
}

/* Returns false, and does nothing, unless the join is large and its pieces are dense and
 * interleave.
 */
static bool join_in_one_launch(recipe *r, assay_array *whole, int count, assay_array *const *pieces,
                               int axis) {
    int64_t size = (int64_t)assay_dtype_size(whole->dtype), rows = 1;
    int64_t bytes = shape_size(&whole->shape) * size, misaligned_bits = MAX_UNIT_BYTES;
    for (int d = 0; d < axis; d++)
        rows *= whole->shape.extent[d];
    if (r->device->backend->serial_groups || r->device->info.lacks_int64 || count < 2 ||
        count >= OWN_ARRAYS || rows < 2 || bytes < large_array_bytes(r->device))
        return false;
    own_launch own = {"join.h", .dtype = ASSAY_F32, .team = TEAM, .arrays = {whole}};
    for (int i = 0; i < count; i++) {
        const assay_array *x = own.arrays[i + 1] = pieces[i];
        if (x->kind != ARRAY_STORED || x->dtype != whole->dtype ||
            !layout_is_dense(&x->layout, &x->shape))
            return false;
        misaligned_bits |= (x->layout.offset | shape_size(&x->shape) / rows) * size;
    }
    int64_t unit = misaligned_bits & -misaligned_bits, width = bytes / rows / unit;
    if (bytes / unit > INT32_MAX - TEAM * MAX_UNITS_AN_ITEM)
        return false;
    int64_t share = clamp(BYTES_AN_ITEM / unit, 1, MAX_UNITS_AN_ITEM), divider = divider_of(width);
    char defines[96];
    snprintf(defines, sizeof defines,
             "#define PIECES %d\n#define UNIT_BYTES %d\n#define UNITS_AN_ITEM %d\n", count,
             (int)unit, (int)share);
    own.defines = defines;
    own.items = divide_up(bytes / unit, share);
    own.words[own.word_count++] = bytes / unit;
    own.words[own.word_count++] = width;
    own.words[own.word_count++] = divider & UINT32_MAX;
    own.words[own.word_count++] = divider >> 32;
    for (int64_t i = 0, start = 0; i < OWN_ARRAYS - 1; i++) {
        own.words[own.word_count++] = start;
        start += i < count ? shape_size(&pieces[i]->shape) / rows * size / unit : 0;
    }
    own.words[own.word_count++] = size;
    own_kernel_run(r, &own);
    return true;
}

static assay_array *concatenated(recipe *r, const char *name, int count, assay_array *const *pieces,
                                 int axis) {
    for (int i = 0; i < count; i++)
        if (!pieces[i])
            return NULL;
    array_shape shape = pieces[0]->shape;
    assay_dtype dtype = pieces[0]->dtype;
    for (int i = 1; i < count; i++) {
        if (!agree_beside(shape, pieces[i]->shape, axis))
            return RECIPE_FAIL(r, ASSAY_ERROR_SHAPE, "%s: shapes %s and %s do not fit", name,
                               shape_format(&pieces[0]->shape).text,
                               shape_format(&pieces[i]->shape).text);
        shape.extent[axis] += pieces[i]->shape.extent[axis];
        dtype = dtype_promote(dtype, pieces[i]->dtype);
        if (!recipe_check(r, shape_make(shape.rank, shape.extent, &shape)))
            return NULL;
    }
    assay_array *whole = allocated(r, dtype, &shape);
    if (!whole || join_in_one_launch(r, whole, count, pieces, axis))
        return whole;
    for (int64_t i = 0, at = 0; i < count; at += pieces[i++]->shape.extent[axis])
        assign(r, sliced(r, whole, axis, at, at + pieces[i]->shape.extent[axis]), pieces[i]);
    return whole;
}

static assay_status join(const char *name, int count, assay_array *const *arrays, const int *axis,
                         bool on_new_axis, assay_array **result) {
    if (count < 1)
        return FAIL(ASSAY_ERROR_VALUE, "%s needs at least one array", name);
    if (!arrays || !arrays[0] || !result)
        return fail_null(name);
    assay_array **pieces = calloc((size_t)count, sizeof(assay_array *));
    if (!pieces)
        return fail_host_memory();
    recipe r = recipe_begin(arrays[0]->device);
    check_arrays(&r, name, count, arrays);
    for (int i = 0; i < count && r.status == ASSAY_OK; i++) {
        if (on_new_axis && !shape_equal(&arrays[0]->shape, &arrays[i]->shape))
            RECIPE_FAIL(&r, ASSAY_ERROR_SHAPE, "%s: shapes %s and %s differ", name,
                        shape_format(&arrays[0]->shape).text, shape_format(&arrays[i]->shape).text);
        pieces[i] = on_new_axis ? MAKE(&r, assay_expand_dims, arrays[i], 1, axis)
                    : axis      ? arrays[i]
                                : flattened(&r, arrays[i]);
    }
    int along = axis && pieces[0] ? checked_axis(&r, name, *axis, pieces[0]->shape.rank) : 0;
    assay_array *whole =
        r.status == ASSAY_OK && pieces[0] ? concatenated(&r, name, count, pieces, along) : NULL;
    free(pieces);
    return recipe_end(&r, whole, result);
}

assay_status assay_concat(int count, assay_array *const *arrays, const int *axis,
                          assay_array **result) {
    return join("concat", count, arrays, axis, false, result);
}

assay_status assay_stack(int count, assay_array *const *arrays, int axis, assay_array **result) {
    return join("stack", count, arrays, &axis, true, result);
}
