/* Ranges of representable values. `dtype` is always a real floating type here. */
#ifndef REFERENCE_NUMBERS_RANGES_H
#define REFERENCE_NUMBERS_RANGES_H

#include <reference/reference.h>

#include <float.h>
#include <math.h>
#include <string.h>

/* An exact value to about 128 bits. The host's estimates have no tail. */
typedef struct {
    long double head, tail;
} wide_real;

/* How far the host's double, or long double, math may be off, in ULP of f32, or f64. */
static const double host_error_ulps = 1.0 / 64;

/* For values above this, an absolute error of a few 2^-53 is within host_error_ulps. */
static const double rough_host_floor = 0x1p-16;

static inline double epsilon_of(ref_dtype dtype) {
    return 1 / (double)(INT64_C(1) << (ref_types[dtype].digits - 1));
}

/* 1 / ref_ulp for f32. Subtracting 1 from the bits gives a power of two the spacing below it. */
static inline double f32_per_ulp(double value) {
    double size = fabs(value);
    size = size > FLT_MIN * 2.0 ? size : FLT_MIN * 2.0;
    size = size < FLT_MAX ? size : FLT_MAX;
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    bits = (2 * UINT64_C(1023) + (FLT_MANT_DIG - 1) - ((bits - 1) >> 52)) << 52;
    memcpy(&size, &bits, sizeof size);
    return size;
}

/* a <= b, with -0 below +0. */
static inline bool in_order(double a, double b) {
    return a < b || (a == b && (signbit(a) || !signbit(b)));
}

static inline ref_range range_exactly(double value) {
    return (ref_range){value, value, value, 0, !isnan(value), isnan(value)};
}

static inline bool range_is_point(const ref_range *range) {
    return !range->numbers_allowed || (!range->nan_allowed && in_order(range->high, range->low));
}

static inline bool range_is_bounded(const ref_range *range) {
    return range->numbers_allowed && !range->nan_allowed && isfinite(range->low) &&
           isfinite(range->high);
}

static inline bool range_holds(const ref_range *range, double value) {
    if (isnan(value))
        return range->nan_allowed;
    return range->numbers_allowed && in_order(range->low, value) && in_order(value, range->high);
}

static inline ref_integer_range integer_exactly(ref_int value) {
    return (ref_integer_range){value, value, value};
}

ref_range range_anything(double right);
ref_integer_range integer_anything(ref_dtype dtype, ref_int right);
/* The representable values within `radius` of `exact`, and in any case the nearest one. */
ref_range range_around(ref_dtype dtype, wide_real exact, long double radius);
/* The values within `steps` of the nearest one, wherever within `uncertainty` ULP the exact value
 * lies. */
ref_range range_in_steps(ref_dtype dtype, wide_real exact, int steps, double uncertainty);
void range_include(ref_range *range, double value);
/* Adds all that the numbers from `low` to `high` round to. */
void range_include_rounded(ref_range *range, ref_dtype dtype, long double low, long double high);
void range_merge(ref_range *range, const ref_range *other);
/* Adds both zeros if the range holds a subnormal of `dtype`. */
void range_allow_flush(ref_range *range, ref_dtype dtype);
void range_allow_flush_below(ref_range *range, double normal);

enum { MAX_SAMPLES = 12 };

/* Points of `range` at which a piecewise monotonic function has its extremes: the ends, 0, +-1 and
 * the ends of `other`, which may be NULL. Returns their number. */
int range_samples(const ref_range *range, const ref_range *other, double samples[MAX_SAMPLES]);

#endif
