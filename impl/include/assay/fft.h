/* Fourier transforms and convolution, by cuFFT, VkFFT or FFTW.
 *
 * A transform keeps the precision of its input. Integers compute as f64, and 16-bit floats as f32.
 * Plans are cached. */
#ifndef ASSAY_FFT_H
#define ASSAY_FFT_H

#include <assay/array.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef enum assay_transform {
    ASSAY_FFT = 0,
    ASSAY_IFFT = 1,
    ASSAY_RFFT = 2,  /* of real numbers; gives n / 2 + 1 values along the last axis */
    ASSAY_IRFFT = 3, /* its inverse; ignores the part of a spectrum that is not Hermitian */
    ASSAY_HFFT = 4,
    ASSAY_IHFFT = 5,
} assay_transform;

/* Which direction is divided by the number of points. */
typedef enum assay_fft_norm {
    ASSAY_NORM_BACKWARD = 0,
    ASSAY_NORM_ORTHO = 1,
    ASSAY_NORM_FORWARD = 2,
} assay_fft_norm;

/* Transforms over `count` axes, or if `axes` is NULL over the last `count`. The input is trimmed or
 * padded with zeros to `lengths`, in which -1 keeps an extent. NULL keeps them all, except that a
 * half spectrum of m values then gives 2 (m - 1). */
assay_status assay_fft(assay_transform kind, assay_array *array, int count, const int *axes,
                       const int64_t *lengths, assay_fft_norm norm, assay_array **result);

/* The frequencies of a transform of `length` points that are `spacing` apart. */
assay_status assay_fftfreq(assay_device *device, assay_dtype dtype, int64_t length, double spacing,
                           assay_array **result);
assay_status assay_rfftfreq(assay_device *device, assay_dtype dtype, int64_t length, double spacing,
                            assay_array **result);
/* NULL `axes` means every axis. */
assay_status assay_fftshift(assay_array *array, int count, const int *axes, assay_array **result);
assay_status assay_ifftshift(assay_array *array, int count, const int *axes, assay_array **result);

typedef enum assay_convolve_mode {
    ASSAY_CONVOLVE_FULL = 0,
    ASSAY_CONVOLVE_SAME = 1, /* as long as the longer of two vectors, or as large as a 2-D signal */
    ASSAY_CONVOLVE_VALID = 2,
} assay_convolve_mode;

/* The filter has one dimension or two. It runs over the last axes of the signal, which is padded
 * with zeros, and whose other axes are a batch. */
assay_status assay_convolve(assay_array *signal, assay_array *filter, assay_convolve_mode mode,
                            bool by_fft, assay_array **result);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
