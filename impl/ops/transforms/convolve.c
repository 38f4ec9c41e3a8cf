/* Convolution, as sums over windows or as a product of transforms. */
#include "ops/vendor_operands.h"

/* One dimension is held as two, with one row. The result is the part of the full convolution that
 * starts at `first`. */
typedef struct {
    int rank;
    int64_t batches, signal[2], filter[2], first[2], kept[2];
} convolution;

static assay_array *by_sums(recipe *r, assay_array *signal, assay_array *filter,
                            const convolution *c) {
    assay_dtype dtype = dtype_promote(signal->dtype, filter->dtype);
    assay_dtype working = dtype_arithmetic(dtype);
    int64_t widths[3][2] = {{0}}, padded[2], pads = 0;
    for (int d = 0; d < 2; d++) {
        pads += widths[d + 1][0] = c->filter[d] - 1 - c->first[d];
        pads += widths[d + 1][1] = c->first[d] + c->kept[d] - c->signal[d];
        padded[d] = c->kept[d] + c->filter[d] - 1;
    }
    signal = cast(r, signal, dtype);
    signal = densely(r, pads ? MAKE(r, assay_pad, signal, 3, 2, widths[0], NULL) : signal);
    assay_array *windows =
        MAKE(r, assay_as_strided, signal, 5,
             (int64_t[]){c->batches, c->kept[0], c->kept[1], c->filter[0], c->filter[1]},
             (int64_t[]){padded[0] * padded[1], padded[1], 1, padded[1], 1}, 0);
    filter = densely(r, cast(r, cast(r, MAKE(r, assay_flip, filter, 0, NULL), dtype), working));
    assay_array *terms = apply2(r, "multiply", cast(r, windows, working), filter);
    return cast(r, MAKE(r, assay_reduce, "sum", terms, 2, (int[]){3, 4}, false, working), dtype);
}

/* The next length whose only prime factors are 2, 3 and 5. */
static int64_t fast_length(int64_t least) {
    int64_t best = INT64_MAX;
    for (int64_t fives = 1; fives / 5 < least; fives *= 5) {
        for (int64_t odd = fives; odd / 3 < least; odd *= 3) {
            int64_t length = least > 1 ? 2 * odd : 1;
            while (length < least)
                length *= 2;
            best = length < best ? length : best;
        }
    }
    return best;
}

static assay_array *by_transforms(recipe *r, assay_array *signal, assay_array *filter,
                                  const convolution *c) {
    assay_dtype dtype = dtype_promote(floating_dtype(signal->dtype), floating_dtype(filter->dtype));
    bool is_real = !dtype_is_complex(dtype);
    int64_t both[2];
    for (int d = 0; d < 2; d++)
        both[d] = fast_length(c->signal[d] + c->filter[d] - 1);
    const int64_t *lengths = both + 2 - c->rank;
    assay_array *spectra[] = {signal, filter};
    for (int i = 0; i < 2; i++)
        spectra[i] = MAKE(r, assay_fft, is_real ? ASSAY_RFFT : ASSAY_FFT,
                          cast(r, spectra[i], dtype), c->rank, NULL, lengths, ASSAY_NORM_BACKWARD);
    assay_array *full = MAKE(r, assay_fft, is_real ? ASSAY_IRFFT : ASSAY_IFFT,
                             apply2(r, "multiply", spectra[0], spectra[1]), c->rank, NULL, lengths,
                             ASSAY_NORM_BACKWARD);
    for (int d = 0; d < 2; d++)
        full = sliced(r, full, d + 1, c->first[d], c->first[d] + c->kept[d]);
    return full;
}

/* Fills `c`, and turns the signal's shape into the result's. False if the two do not fit. */
static bool measure(array_shape *shape, const array_shape *filter, assay_convolve_mode mode,
                    convolution *c) {
    *c = (convolution){filter->rank, shape_size(shape), {1, 1}, {1, 1}, .kept = {1, 1}};
    bool is_larger = false, is_smaller = false;
    if (c->rank < 1 || c->rank > 2 || shape->rank < c->rank)
        return false;
    for (int d = 2 - c->rank; d < 2; d++) {
        int64_t *extent = &shape->extent[shape->rank - 2 + d];
        int64_t own = c->signal[d] = *extent,
                other = c->filter[d] = filter->extent[c->rank - 2 + d];
        int64_t shorter = own < other ? own : other, longer = own + other - shorter;
        if (shorter == 0)
            return false;
        is_larger |= own > other;
        is_smaller |= own < other;
        c->batches /= own;
        *extent = c->kept[d] = mode == ASSAY_CONVOLVE_VALID  ? longer - shorter + 1
                               : mode == ASSAY_CONVOLVE_FULL ? own + other - 1
                               : c->rank == 1                ? longer
                                                             : own;
        c->first[d] = (own + other - 1 - c->kept[d]) / 2;
    }
    return mode != ASSAY_CONVOLVE_VALID || !is_larger || !is_smaller;
}

assay_status assay_convolve(assay_array *signal, assay_array *filter, assay_convolve_mode mode,
                            bool by_fft, assay_array **result) {
    if (!signal || !filter || !result)
        return fail_null(__func__);
    array_shape shape = signal->shape;
    convolution c;
    if ((unsigned)mode > ASSAY_CONVOLVE_VALID)
        return FAIL(ASSAY_ERROR_VALUE, "convolve has no mode %d", (int)mode);
    if (!measure(&shape, &filter->shape, mode, &c))
        return FAIL(ASSAY_ERROR_SHAPE, "convolve: shape %s cannot be convolved with %s",
                    shape_format(&signal->shape).text, shape_format(&filter->shape).text);
    recipe r = recipe_begin(signal->device);
    check_arrays(&r, "convolve", 1, &filter);
    signal = reshaped(&r, signal, &(array_shape){3, {c.batches, c.signal[0], c.signal[1]}});
    assay_array *value = signal ? (by_fft ? by_transforms : by_sums)(&r, signal, filter, &c) : NULL;
    return recipe_end(&r, reshaped(&r, value, &shape), result);
}
