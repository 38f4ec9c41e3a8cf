/* Real functions that are more than one built-in call, once for each precision R. */
#define RF(name) JOIN(name##_, R)

INLINE R RF(scalar)(i64 first, i64 second) {
    union {
        R_BITS bits;
        R value;
    } word;
    word.bits = (R_BITS)first;
    return word.value;
}

INLINE int RF(isinf)(R x) {
    return M(fabs)(x) > R_MAX;
}

INLINE int RF(isfinite)(R x) {
    return M(fabs)(x) <= R_MAX;
}

#ifndef FIRST_IF_OR_NAN
#define FIRST_IF_OR_NAN(condition, a, b) ((condition) | (a != a) ? a : b)
#endif

/* Unlike fmax and fmin, these keep NaN. */
INLINE R RF(maximum)(R a, R b) {
    return FIRST_IF_OR_NAN(a > b, a, b);
}

INLINE R RF(minimum)(R a, R b) {
    return FIRST_IF_OR_NAN(a < b, a, b);
}

INLINE R RF(sign)(R x) {
    return x > 0 ? K(1.0) : x < 0 ? K(-1.0) : x;
}

INLINE R RF(remainder)(R a, R b) {
    const R rest = M(fmod)(a, b);
    if (rest == 0)
        return M(copysign)(K(0.0), b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
}

/* floor(a / b) would be one too high wherever the quotient rounds up to a whole number. */
INLINE R RF(floor_divide)(R a, R b) {
    const R quotient = a / b;
    if (!RF(isfinite)(quotient) || RF(isinf)(b) || a == 0)
        return quotient;
    const R rest = M(fmod)(a, b);
    const R whole = M(rint)((a - rest) / b);
    if (rest != 0 && (rest < 0) != (b < 0))
        return whole - 1;
    return whole == 0 ? K(0.0) : whole;
}

INLINE R RF(logaddexp)(R a, R b) {
    /* Equal infinities would give NaN as their difference. */
    const R gap = a == b ? K(0.0) : M(fabs)(a - b);
    return RF(maximum)(a, b) + M(log1p)(M(exp)(-gap));
}

INLINE R RF(ldexp)(R x, R exponent) {
    return M(ldexp)(x, (int)(exponent > 4096 ? 4096 : exponent < -4096 ? -4096 : exponent));
}

INLINE R RF(frexp_fraction)(R x) {
    int exponent;
    return M(frexp)(x, &exponent);
}

INLINE int RF(frexp_exponent)(R x) {
    int exponent = 0;
    M(frexp)(x, &exponent);
    return exponent;
}

INLINE R RF(modf_fraction)(R x) {
    R whole;
    return M(modf)(x, &whole);
}

INLINE R RF(modf_whole)(R x) {
    R whole;
    M(modf)(x, &whole);
    return whole;
}

INLINE R_BITS RF(bits)(R x) {
    union {
        R value;
        R_BITS bits;
    } word;
    word.value = x;
    return word.bits;
}

/* A sort key: an unsigned number that orders as x does, with -0 equal to +0 and NaN last. */
INLINE R_BITS RF(key)(R x) {
    const R_BITS bits = RF(bits)(x), sign = (R_BITS)1 << (8 * sizeof(R) - 1);
    return ((bits | sign) ^ -(R_BITS)(bits > sign)) | -(R_BITS)(x != x);
}

/* The power of two that brings `size` nearest to 1, and whose reciprocal is a normal number too. */
INLINE R RF(unit_scale)(R size) {
    const R usable = !RF(isfinite)(size) ? K(1.0)
                     : size < R_MIN      ? R_MIN
                     : size > 1 / R_MIN  ? 1 / R_MIN
                                         : size;
    return M(ldexp)(K(1.0), -M(ilogb)(usable));
}

/* Toward zero and saturating; NaN gives 0. `limit` is one past the type's highest value. */
#define TO_INTEGER(type, lowest, limit)                                                            \
    INLINE type RF(to_##type)(R x) {                                                               \
        const type low = (type)(lowest);                                                           \
        return x >= (R)(limit)   ? (type)~low                                                      \
               : x > (R)(lowest) ? TRUNCATE(type, x)                                               \
               : x == x          ? low                                                             \
                                 : 0;                                                                       \
    }
/* clang-format off */
TO_INTEGER(i8, -0x1p7f, 0x1p7f)    TO_INTEGER(u8, 0, 0x1p8f)
TO_INTEGER(i16, -0x1p15f, 0x1p15f) TO_INTEGER(u16, 0, 0x1p16f)
TO_INTEGER(i32, -0x1p31f, 0x1p31f) TO_INTEGER(u32, 0, 0x1p32f)
TO_INTEGER(i64, -0x1p63f, 0x1p63f) TO_INTEGER(u64, 0, 0x1p64f)
    /* clang-format on */
