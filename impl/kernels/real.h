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

INLINE i32 RF(to_i32)(R x) {
    return x >= K(2147483648.0)   ? 2147483647
           : x > K(-2147483648.0) ? TRUNCATE(i32, x)
           : x == x               ? -2147483647 - 1
                                  : 0;
}

INLINE i64 RF(to_i64)(R x) {
    const i64 highest = (i64)(~(u64)0 >> 1);
    const R limit = K(9223372036854775808.0);
    return x >= limit ? highest : x > -limit ? TRUNCATE(i64, x) : x == x ? -highest - 1 : 0;
}
