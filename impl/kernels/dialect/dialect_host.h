/* The kernel dialect, in GNU C. It includes no header, which halves the compile time. */
typedef long long i64;
typedef unsigned long long u64;

#define INLINE static inline __attribute__((always_inline))
#define OUTLINE static __attribute__((noinline, unused))
#define GLOBAL
#define RESTRICT __restrict__
#define ALIGNED(bytes)
#define HIGH_PRODUCT(a, b) (u32)((u64)(a) * (b) >> 32)
#define MATH_f32(name) __builtin_##name##f
#define MATH_f64(name) __builtin_##name
/* Under -fno-trapping-math GCC 12 turns (float)(int)x into trunc(x), which can give -0.
 * The empty asm hides where the integer came from. */
#define TRUNCATE(type, value)                                                                      \
    ({                                                                                             \
        type whole = (type)(value);                                                                \
        __asm__("" : "+r"(whole));                                                                 \
        whole;                                                                                     \
    })
/* Before version 14, GCC can drop the rounding in a vectorised (double)(float)x. XOR with a weak
 * symbol prevents that, since GCC cannot assume its value. An asm would stop vectorisation. */
#if __GNUC__ < 14 && !defined(__clang__)
__attribute__((weak, visibility("hidden"))) const unsigned unknown_zero;

INLINE float rounded_to_float(double x) {
    union {
        float value;
        unsigned bits;
    } word = {(float)x};
    word.bits ^= unknown_zero;
    return word.value;
}

#define F32_FROM_F64(x) rounded_to_float(x)
#endif
/* Functions that CUDA and OpenCL have and libm lacks. The argument reduction is exact, and the sine
 * keeps the sign of a zero x. */
INLINE double pi_sine(double x) {
    const long double turn = __builtin_fmod(x, 2), size = __builtin_fabsl(turn);
    const long double folded = size <= 0.5 ? size : size < 1.5 ? 1 - size : size - 2;
    return __builtin_copysign(1, x) *
           (double)__builtin_sinl(3.14159265358979323846264338L * folded);
}

INLINE double pi_cosine(double x) {
    const long double size = __builtin_fabs(__builtin_remainder(x, 2));
    return (double)__builtin_sinl(3.14159265358979323846264338L * (0.5L - size));
}

#define __builtin_sinpi(x) pi_sine(x)
#define __builtin_sinpif(x) (float)pi_sine(x)
#define __builtin_cospi(x) pi_cosine(x)
#define __builtin_cospif(x) (float)pi_cosine(x)
#define __builtin_rsqrt(x) (1 / __builtin_sqrt(x))
#define __builtin_rsqrtf(x) (1 / __builtin_sqrtf(x))

#define FLOAT_INFINITY __builtin_inff()
#define FLOAT_NAN __builtin_nanf("")

/* glibc's own header offers libmvec only under -ffast-math, so its functions are declared here. */
#ifdef HAVE_LIBMVEC
#define VECTOR __attribute__((simd("notinbranch"), const, nothrow))
#define UNARY(name)                                                                                \
    VECTOR float name##f(float);                                                                   \
    VECTOR double name(double);
#define BINARY(name)                                                                               \
    VECTOR float name##f(float, float);                                                            \
    VECTOR double name(double, double);
/* clang-format off */
UNARY(exp) UNARY(exp2) UNARY(exp10) UNARY(log) UNARY(log2) UNARY(log10)
/* On aarch64 many of libmvec's other functions lose the sign of a zero, and cos(0) is not 1. */
#ifdef __x86_64__
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan)
UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh)
UNARY(expm1) UNARY(log1p) UNARY(erf) UNARY(erfc) UNARY(cbrt)
BINARY(pow) BINARY(atan2) BINARY(hypot)

/* GCC would merge a built-in sin and cos into a sincos, which it cannot vectorise. */
VECTOR float plain_sinf(float) __asm__("sinf");
VECTOR double plain_sin(double) __asm__("sin");
#define __builtin_sinf plain_sinf
#define __builtin_sin plain_sin
#endif
#endif

/* GCC vectorises a chain of maxima only if each has two separate choices. */
#define FIRST_IF_OR_NAN(condition, a, b)                                                           \
    ({                                                                                             \
        const __typeof__(a) chosen = (condition) ? a : b;                                          \
        a != a ? a : chosen;                                                                       \
    })
