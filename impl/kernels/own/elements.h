/* What the solver and sparse kernels share. They are written once for teams of GROUP work items,
 * and a CPU runs them with teams of one. T is the element, R its real part, and I an index. */
#if defined(__OPENCL_VERSION__)
#define TEAM_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#elif defined(KERNEL)
#define TEAM_BARRIER() BARRIER()
#else
#define TEAM_BARRIER()
#define BARRIER()
#define LOCAL
#define ITEM_INDEX 0
#endif

/* Keeps a C compiler from vectorising the loop around it, which it would do with slow gathers. */
#ifdef KERNEL
#define KEEP_LOOP_SCALAR()
#else
#define KEEP_LOOP_SCALAR() __asm__ volatile("")
#endif

/* A kernel's launch_t begins with `at`, the offset of each of its arrays. */
#ifdef KERNEL
#define ENTRY                                                                                      \
    KERNEL void entry(GLOBAL char *buffer0, GLOBAL char *buffer1, GLOBAL char *buffer2,            \
                      GLOBAL char *buffer3, GLOBAL char *buffer4, GLOBAL char *buffer5,            \
                      GLOBAL char *buffer6, GLOBAL char *buffer7, GLOBAL char *buffer8,            \
                      GLOBAL char *buffer9, const launch_t words)
#define WORD(name) words.name
#define ARRAY(type, n) ((GLOBAL type *)buffer##n + words.at[n])
#else
#define ENTRY void entry(void *const *buffers, const launch_t *words, i64 GROUP_INDEX)
#define WORD(name) words->name
#define ARRAY(type, n) ((type *)buffers[n] + words->at[n])
#endif
#define ARRAY_OFFSETS i64 at[10]
#define GLOBAL_INDEX ((i64)GROUP_INDEX * GROUP + ITEM_INDEX)
/* On a CPU, unrolling only slows the compiler. */
#if GROUP > 1
#define UNROLL _Pragma("unroll")
#else
#define UNROLL
#endif
#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

#if !IS_COMPLEX
typedef R T;
#define RE(z) (z)
#define IM(z) (R)0
#define NUMBER(re, im) (R)(re)
#define plus(a, b) ((a) + (b))
#define minus(a, b) ((a) - (b))
#define times(a, b) ((a) * (b))
#define scaled(z, factor) ((z) * (factor))
#define conjugate(z) (z)
#define over(a, b) ((a) / (b))
#define modulus(z) M(fabs)(z)
#define squared(z) ((z) * (z))
#else

/* Some OpenCL compilers miscopy structs, so OpenCL gets a vector. */
#ifdef __OPENCL_VERSION__
typedef R_PAIR T;
#define NUMBER(re, im) (T)((R)(re), (R)(im))
#else
typedef struct ALIGNED(2 * sizeof(R)) {
    R x, y;
} T;

INLINE T NUMBER(R re, R im) {
    const T z = {re, im};
    return z;
}
#endif
#define RE(z) (z).x
#define IM(z) (z).y

INLINE T plus(T a, T b) {
    return NUMBER(a.x + b.x, a.y + b.y);
}

INLINE T minus(T a, T b) {
    return NUMBER(a.x - b.x, a.y - b.y);
}

INLINE T times(T a, T b) {
    return NUMBER(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

INLINE T scaled(T z, R factor) {
    return NUMBER(z.x * factor, z.y * factor);
}

INLINE T conjugate(T z) {
    return NUMBER(z.x, -z.y);
}

INLINE R squared(T z) {
    return z.x * z.x + z.y * z.y;
}

/* Both are divided by the larger part of `b`, so that no square overflows. */
INLINE T over(T a, T b) {
    const R size = LARGER(M(fabs)(b.x), M(fabs)(b.y));
    const T unit = NUMBER(b.x / size, b.y / size);
    const T product = times(NUMBER(a.x / size, a.y / size), conjugate(unit));
    return NUMBER(product.x / squared(unit), product.y / squared(unit));
}

INLINE R modulus(T z) {
    return M(hypot)(z.x, z.y);
}
#endif

#define ZERO NUMBER(0, 0)

/* Replaces each item's `value` with the team's total. `shared` is a local array of GROUP. */
#define TEAM_TOTAL(join, shared, value)                                                            \
    BARRIER();                                                                                     \
    (shared)[ITEM_INDEX] = (value);                                                                \
    for (int reach = GROUP / 2; reach > 0; reach /= 2) {                                           \
        BARRIER();                                                                                 \
        if (ITEM_INDEX < reach)                                                                    \
            (shared)[ITEM_INDEX] = join((shared)[ITEM_INDEX], (shared)[ITEM_INDEX + reach]);       \
    }                                                                                              \
    BARRIER();                                                                                     \
    (value) = (shared)[0]
#define ADDED(a, b) ((a) + (b))
