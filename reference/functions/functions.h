/* What each elementwise function means, and how to apply one to ranges. */
#ifndef REFERENCE_FUNCTIONS_FUNCTIONS_H
#define REFERENCE_FUNCTIONS_FUNCTIONS_H

#include "numbers/ranges.h"

#include <reference/operations.h>

#include <complex.h>
#include <mpc.h>
#include <mpfr.h>

/* FINAL_BITS is over twice the 53 bits of a double, so that rounding again is harmless for + - * /
 * and sqrt. */
enum { FINAL_BITS = 128, MAX_ARITY = 3 };

enum function_flags {
    TAKES_BOOL = 1 << 0,
    GIVES_BOOL = 1 << 1,
    FLOATS_INTEGERS = 1 << 2, /* integer arguments become the smallest float that holds them */
    LOGICAL = 1 << 3,         /* arguments become bool */
    SELECTS = 1 << 4,
    MONOTONIC = 1 << 5, /* in each integer argument, until it wraps */
    ANY_ZERO = 1 << 6,  /* given only zeros, either zero is right */
    READS_NAN_SIGN = 1 << 7,
    ONE_IS_FIXED = 1 << 8,       /* f(1, y) is exactly 1 */
    NO_NEGATIVE_SECOND = 1 << 9, /* a negative second integer is unspecified */
    WHOLE_RESULT = 1 << 10,      /* exact until its bound spans half a unit */
    SAWTOOTH = 1 << 11,
    PERIODIC = 1 << 12, /* in the real part */
    PERIODIC_IMAG = 1 << 13,
    HAS_POLES = 1 << 14,
    FINITE_ONLY = 1 << 15,    /* complex infinities and the signs of zero parts are unspecified */
    KEEPS_INTEGERS = 1 << 16, /* exact for complex numbers with small whole parts */
    DIVIDES = 1 << 17,        /* integer arguments become f64 */
    SCALES = 1 << 18, /* the second argument is an exponent, and takes no part in promotion */
    GIVES_EXPONENT = 1 << 19, /* as i32 */
    STEPS = 1 << 20,          /* steps through the values of its own dtype, even a 16-bit one */
    EXACT_ZEROS = 1 << 21,
    ORDINARY_AT_ZERO = 1 << 22, /* no standard prescribes its value at zero */
    EXACT_AT_LIMITS = 1 << 23,  /* every value at a zero or an infinity is prescribed */
    MAY_FLUSH = 1 << 24,        /* may flush subnormals, whatever the device claims */
    WIDENS = 1 << 25,           /* gives the integer type of twice the size */
    /* The host's error is absolute, so MPFR must compute small results, and all f64 results. */
    ROUGH_HOST = 1 << 26,
};

typedef enum {
    COMPLEX_NONE,
    COMPLEX_WHOLE, /* by `host_complex` and `final_complex` */
    COMPLEX_EACH_PART,
    COMPLEX_EITHER_PART,
    COMPLEX_BOTH_PARTS,
    COMPLEX_CONJUGATE,
    /* These give a real result. */
    COMPLEX_REAL_PART,
    COMPLEX_IMAG_PART,
    COMPLEX_MODULUS,
    COMPLEX_ANGLE,
} complex_form;

typedef long double _Complex wide_complex;

/* C11's CMPLXL, which glibc hides from clang. */
static inline wide_complex wide_complex_of(long double re, long double im) {
    return __builtin_complex(re, im);
}

struct application;

typedef struct {
    const char *name;
    int arity;
    unsigned flags;
    ref_int (*integer)(ref_int a, ref_int b); /* the caller wraps the result */

    /* A single host operation: exact if the row has no MPFR form, and otherwise correctly
     * rounded. */
    double (*basic)(const double *x, bool single);
    /* Otherwise the host's math library, in double for f32 and in long double for f64. */
    double (*host1)(double);
    long double (*wide1)(long double);
    double (*host2)(double, double);
    long double (*wide2)(long double, long double);
    int (*final1)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
    int (*final2)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
    int (*final3)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);

    /* Labels the smooth, monotonic piece that a point lies in, where no flag describes them. */
    double (*piece)(const double *x);
    /* The size of terms that can cancel. The bound is in ULP of this plus the result. */
    long double (*extra_size)(const double *x);

    /* Where a specification prescribes a result or leaves it open, sets it and returns true. */
    bool (*special)(const struct application *how, const double *x, ref_range *result);
    /* In place of `integer`, for built-ins. False where the result is left open. */
    bool (*whole)(const struct application *how, const ref_int *x, ref_int *result);

    complex_form complex_form;
    wide_complex (*host_complex1)(wide_complex);
    wide_complex (*host_complex2)(wide_complex, wide_complex);
    int (*final_complex1)(mpc_ptr, mpc_srcptr, mpc_rnd_t);
    int (*final_complex2)(mpc_ptr, mpc_srcptr, mpc_srcptr, mpc_rnd_t);
} function_row;

/* Each table ends with a NULL name. libassay also has the functions in shared_rows. In the other
 * tables, a row named "_builtin_f" is what f means as a driver's built-in. */
extern const function_row shared_rows[], opencl_rows[], cuda_rows[], integer_builtin_rows[];

/* NULL for an unknown name. */
const function_row *function_named(const char *name);

static inline bool function_rounds(const function_row *row) {
    return row->final1 || row->final2 || row->final3;
}

/* A function as one node applies it. */
typedef struct application {
    const function_row *row;
    const function_row *on_parts; /* the real function that does the work */
    ref_dtype dtype;              /* of the arguments */
    ref_bound bound;
    bool flushes;
    ref_dialect dialect;
} application;

static inline bool bound_holds_at(const ref_bound *bound, double x) {
    return bound->from >= bound->to || (x >= bound->from && x <= bound->to) != bound->outside;
}

/* sin(pi x), or cos(pi x) if `ahead` is 1. */
double host_turned(double x, int ahead);
long double wide_turned(long double x, int ahead);
int final_turned(mpfr_ptr result, mpfr_srcptr x, int ahead);

/* A function of two exactly known integers, in the range of its result. */
ref_int integer_at(const application *how, ref_int a, ref_int b);
void apply(const application *how, ref_precision precision, const ref_value *const *arguments,
           ref_value *result);
ref_range apply_real(const application *how, ref_precision precision,
                     const ref_range *const *arguments);
/* A much quicker apply_real under REF_FAST, for functions that single_applies accepts. `y` is `x`
 * if there is one argument. False if a value is special, tiny or huge. */
bool single_applies(const application *how);
bool apply_single(const application *how, const ref_range *x, const ref_range *y,
                  ref_range *result);
void apply_complex(const application *how, ref_precision precision,
                   const ref_value *const *arguments, ref_value *result);
/* `flushes` says whether subnormals may be flushed in `from`, and in `to`. */
void apply_cast(ref_dtype from, ref_dtype to, const bool flushes[2], const ref_value *value,
                ref_value *result);

wide_real wide_from_mpfr(mpfr_srcptr value);

#endif
