/* The frequencies of a transform, and the shifts that put them in order. */
#include "ops/vendor_operands.h"

#include <math.h>

static assay_status frequencies(assay_device *device, assay_dtype dtype, int64_t length,
                                double spacing, bool is_halved, assay_array **result) {
    if (!device || !result)
        return fail_null("assay_fftfreq");
    dtype = dtype == ASSAY_DTYPE_DEFAULT ? ASSAY_F64 : dtype;
    if (dtype != ASSAY_F32 && dtype != ASSAY_F64)
        return FAIL(ASSAY_ERROR_TYPE, "frequencies are f32 or f64");
    if (length < 1 || spacing == 0 || !isfinite(spacing))
        return FAIL(ASSAY_ERROR_VALUE,
                    "frequencies need at least 1 point, and a finite spacing that is not 0");
    recipe r = recipe_begin(device);
    assay_array *cycles = counting(&r, 1, 0, 0, is_halved ? length / 2 + 1 : length);
    if (!is_halved)
        cycles = choose(&r, apply2(&r, "less", cycles, integer(&r, length - length / 2)), cycles,
                        apply2(&r, "subtract", cycles, integer(&r, length)));
    assay_array *step = real_number(&r, 1 / ((double)length * spacing));
    return recipe_end(&r, apply2(&r, "multiply", cast(&r, cycles, dtype), step), result);
}

assay_status assay_fftfreq(assay_device *device, assay_dtype dtype, int64_t length, double spacing,
                           assay_array **result) {
    return frequencies(device, dtype, length, spacing, false, result);
}

assay_status assay_rfftfreq(assay_device *device, assay_dtype dtype, int64_t length, double spacing,
                            assay_array **result) {
    return frequencies(device, dtype, length, spacing, true, result);
}

static assay_status shift(assay_array *array, int count, const int *axes, int sign,
                          assay_array **result) {
    if (!array || !result)
        return fail_null("assay_fftshift");
    unsigned mask;
    assay_status status = axes_to_mask("fftshift", array->shape.rank, count, axes, &mask);
    if (status != ASSAY_OK)
        return status;
    int along[ASSAY_MAX_RANK] = {0}, used = 0;
    int64_t shifts[ASSAY_MAX_RANK] = {0};
    for (int d = 0; d < array->shape.rank; d++) {
        along[used] = d;
        shifts[used] = sign * (array->shape.extent[d] / 2);
        used += (int)(mask >> d & 1);
    }
    return assay_roll(array, used, shifts, along, result);
}

assay_status assay_fftshift(assay_array *array, int count, const int *axes, assay_array **result) {
    return shift(array, count, axes, 1, result);
}

assay_status assay_ifftshift(assay_array *array, int count, const int *axes, assay_array **result) {
    return shift(array, count, axes, -1, result);
}
