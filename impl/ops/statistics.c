/* Means, variances and standard deviations. docs/bounds.md derives their errors from this code. */
#include "ops/reduce.h"

#include <math.h>

enum { MIN_SAMPLED_TERMS = 4096, MIN_SAMPLE = 256, MIN_SAMPLED_SLICES = 24, FEW_ROWS = 256 };

static assay_dtype statistic_dtype(assay_dtype dtype) {
    return dtype_kind_of(dtype) <= KIND_INTEGER ? ASSAY_F64 : dtype;
}

static assay_dtype complex_of(assay_dtype real) {
    return real == ASSAY_F64 ? ASSAY_C128 : ASSAY_C64;
}

/* One pass keeps two sums, as the parts of a complex number: the plain one, and one scaled down so
 * far that it cannot overflow. */
static assay_array *real_mean(recipe *r, assay_array *x, unsigned axes) {
    if (!x)
        return NULL;
    double count = (double)term_count(&x->shape, axes);
    double unscale = ldexp(4, ilogb(count + 1));
    assay_array *scaled =
        apply2(r, "multiply", x, typed(r, x->dtype, assay_scalar_real(1 / unscale)));
    assay_array *sums = reduced(
        r, "sum", apply_raw(r, "_pair", complex_of(x->dtype), 2, (assay_array *[]){x, scaled}),
        axes, ASSAY_DTYPE_DEFAULT);
    return apply_raw(r, "_mean", x->dtype, 3,
                     (assay_array *[]){typed(r, x->dtype, assay_scalar_real(count)),
                                       typed(r, x->dtype, assay_scalar_real(unscale)), sums});
}

assay_array *mean_of(recipe *r, assay_array *x, unsigned axes) {
    assay_dtype dtype = statistic_dtype(x->dtype);
    x = cast(r, x, dtype_arithmetic(dtype));
    if (dtype_kind_of(dtype) != KIND_COMPLEX)
        return cast(r, real_mean(r, x, axes), dtype);
    return apply_raw(r, "_pair", dtype, 2,
                     (assay_array *[]){real_mean(r, apply1(r, "real", x), axes),
                                       real_mean(r, apply1(r, "imag", x), axes)});
}

/* One pass sums the differences from `centre` and their squares, as the parts of a c128. */
static assay_array *moments(recipe *r, assay_array *x, assay_array *centre, unsigned axes) {
    assay_array *shifted = apply2(r, "subtract", cast(r, x, ASSAY_F64), cast(r, centre, ASSAY_F64));
    assay_array *powers = apply_raw(r, "_pair", ASSAY_C128, 2,
                                    (assay_array *[]){shifted, apply1(r, "square", shifted)});
    return reduced(r, "sum", powers, axes, ASSAY_DTYPE_DEFAULT);
}

static assay_array *real(recipe *r, double value) {
    return typed(r, ASSAY_F64, assay_scalar_real(value));
}

/* `variance` is the scalar function that takes the moments. */
static assay_status spread_about(const char *variance, assay_array *x, assay_array *centre,
                                 unsigned axes, double correction, bool root,
                                 assay_array **result) {
    recipe r = recipe_begin(x->device);
    double count = (double)term_count(&x->shape, axes);
    assay_array *squared =
        apply_raw(&r, variance, ASSAY_F64, 3,
                  (assay_array *[]){real(&r, 1 / count), real(&r, 1 / (count - correction)),
                                    moments(&r, x, centre, axes)});
    return recipe_end(&r, root ? apply1(&r, "sqrt", squared) : squared, result);
}

/* Rows are left alone, since they are read only once anyway if they fit on the chip. */
static bool is_worth_sampling(const assay_array *x, unsigned axes) {
    int64_t size = shape_size(&x->shape), count = term_count(&x->shape, axes);
    return x->dtype == ASSAY_F64 && !x->device->backend->serial_groups &&
           !x->device->precompiling && count >= MIN_SAMPLED_TERMS &&
           size * (int64_t)sizeof(double) >= large_array_bytes(x->device) &&
           (!(axes >> (x->shape.rank - 1) & 1) || size / count < FEW_ROWS);
}

static assay_array *mean_of_sample(recipe *r, assay_array *x, unsigned axes) {
    for (int d = 0; x && d < x->shape.rank; d++) {
        int64_t most = clamp(x->shape.extent[d] / MIN_SAMPLED_SLICES, 1, INT64_MAX);
        int64_t step = clamp(term_count(&x->shape, axes) / MIN_SAMPLE, 1, most);
        x = axes >> d & 1 ? MAKE(r, assay_slice, x, d, 0, INT64_MAX, step | 1) : x;
    }
    assay_array *weight = x ? real(r, 1 / (double)term_count(&x->shape, axes)) : NULL;
    return evaluated(
        r, reduced(r, "sum", apply2(r, "multiply", x, weight), axes, ASSAY_DTYPE_DEFAULT));
}

/* f64 has no wider type, but little cancels in moments about the mean of a sample. Gives NULL if
 * too much did, or if squares left the range. Waits. */
static assay_array *spread_about_sample(recipe *r, assay_array *x, unsigned axes, double correction,
                                        bool root) {
    assay_array *centre = mean_of_sample(r, x, axes);
    assay_array *result =
        evaluated(r, MAKE(r, spread_about, "_sound_variance", x, centre, axes, correction, root));
    assay_array *least =
        result && shape_size(&result->shape) > 1
            ? MAKE(r, assay_reduce, "min", result, 0, NULL, false, ASSAY_DTYPE_DEFAULT)
            : result;
    double value = NAN;
    if (least)
        recipe_check(r, assay_download(least, &value, sizeof value));
    return value >= 0 ? result : NULL;
}

/* Scaling by a power of two keeps every square in range. Subtracting the first term, and then the
 * mean, keeps a large offset from causing cancellation. */
static assay_array *spread_in_passes(recipe *r, assay_array *x, assay_array *first, unsigned axes,
                                     double correction, bool root) {
    assay_dtype dtype = x->dtype;
    double count = (double)term_count(&x->shape, axes);
    assay_array *largest = reduced(r, "max", apply1(r, "abs", x), axes, ASSAY_DTYPE_DEFAULT);
    assay_array *scale = apply_raw(r, "_unit_scale", dtype, 1, &largest);
    assay_array *shifted =
        apply2(r, "subtract", apply2(r, "multiply", x, scale), apply2(r, "multiply", first, scale));
    assay_array *mean = apply2(r, "multiply", reduced(r, "sum", shifted, axes, ASSAY_DTYPE_DEFAULT),
                               typed(r, dtype, assay_scalar_real(1 / count)));
    assay_array *squares =
        reduced(r, "sum", apply1(r, "square", apply2(r, "subtract", shifted, mean)), axes,
                ASSAY_DTYPE_DEFAULT);
    assay_array *variance = apply2(r, "multiply", squares,
                                   typed(r, dtype, assay_scalar_real(1 / (count - correction))));
    assay_array *unscale = apply_raw(r, "_unit_scale", dtype, 1, &scale);
    return apply2(r, "multiply",
                  root ? apply1(r, "sqrt", variance) : apply2(r, "multiply", variance, unscale),
                  unscale);
}

static assay_array *spread(recipe *r, assay_array *x, unsigned axes, double correction, bool root) {
    if (!x)
        return NULL;
    double count = (double)term_count(&x->shape, axes);
    if (count == 0 || !(count > correction)) {
        assay_array *none = reduced(r, "sum", x, axes, ASSAY_DTYPE_DEFAULT);
        return none ? MAKE(r, assay_full, r->device, x->dtype, none->shape.rank, none->shape.extent,
                           assay_scalar_real(NAN))
                    : NULL;
    }
    assay_array *first = x;
    for (int d = 0; d < x->shape.rank; d++)
        first = axes >> d & 1 ? sliced(r, first, d, 0, 1) : first;
    /* f64 has the range for every square of an f32, and the digits for what cancels afterwards. */
    if (x->dtype == ASSAY_F32 && r->device->info.fp64)
        return MAKE(r, spread_about, "_variance", x, first, axes, correction, root);
    assay_array *result =
        is_worth_sampling(x, axes) ? spread_about_sample(r, x, axes, correction, root) : NULL;
    return result ? result : spread_in_passes(r, x, first, axes, correction, root);
}

static assay_status run_spread(const char *name, bool root, assay_array *array, int axis_count,
                               const int *axes, double correction, bool keepdims,
                               assay_array **result) {
    if (!array || !result)
        return fail_null(name);
    if (dtype_kind_of(array->dtype) == KIND_COMPLEX)
        return FAIL(ASSAY_ERROR_TYPE, "%s is not defined for %s", name,
                    assay_dtype_name(array->dtype));
    unsigned mask = 0;
    recipe r = recipe_begin(array->device);
    recipe_check(&r, axes_to_mask(name, array->shape.rank, axis_count, axes, &mask));
    assay_dtype dtype = statistic_dtype(array->dtype);
    assay_array *made =
        spread(&r, cast(&r, array, dtype_arithmetic(dtype)), mask, correction, root);
    return recipe_end(&r, finish_reduction(&r, cast(&r, made, dtype), mask, keepdims), result);
}

assay_status assay_var(assay_array *array, int axis_count, const int *axes, double correction,
                       bool keepdims, assay_array **result) {
    return run_spread("var", false, array, axis_count, axes, correction, keepdims, result);
}

assay_status assay_std(assay_array *array, int axis_count, const int *axes, double correction,
                       bool keepdims, assay_array **result) {
    return run_spread("std", true, array, axis_count, axes, correction, keepdims, result);
}
