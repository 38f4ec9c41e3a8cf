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

/* Unlike fmax and fmin, these keep NaN. */
INLINE R RF(maximum)(R a, R b) {
    return (a > b) | (a != a) ? a : b;
}

INLINE R RF(minimum)(R a, R b) {
    return (a < b) | (a != a) ? a : b;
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
