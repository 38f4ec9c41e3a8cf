/* Integer functions, once for each type: T, with U an unsigned type to wrap in. Arithmetic wraps,
 * and no input is undefined behaviour. */
#define F(name) JOIN(name##_, T)
#define SIGNED ((T)-1 < 0)
#define BITS ((T)(8 * sizeof(T)))

INLINE T F(scalar)(i64 first, i64 second) {
    return (T)first;
}

INLINE T F(floor_divide)(T a, T b) {
    if (b == 0)
        return 0;
    if (SIGNED && b == (T)-1)
        return (T)(0 - (U)a);
    return a / b - (T)(a % b != 0 && (a < 0) != (b < 0));
}

INLINE T F(remainder)(T a, T b) {
    if (b == 0 || (SIGNED && b == (T)-1))
        return 0;
    const T rest = a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

INLINE T F(pow)(T base, T exponent) {
    if (exponent < 0 && base != 1 && base != (T)-1)
        return 0;
    U power = 1;
    U factor = (U)base;
    for (U bits = (U)exponent; bits != 0; bits >>= 1) {
        if (bits & 1)
            power *= factor;
        factor *= factor;
    }
    return (T)power;
}

INLINE T F(shift_left)(T a, T count) {
    return (U)count < (U)BITS ? (T)((U)a << count) : 0;
}

INLINE T F(shift_right)(T a, T count) {
    return (U)count < (U)BITS ? a >> count : a < 0 ? (T)-1 : 0;
}

/* Of the low 32 bits. */
INLINE i32 F(count_bits)(T a) {
    const u32 pairs = (u32)a - ((u32)a >> 1 & 0x55555555u);
    const u32 fours = (pairs & 0x33333333u) + (pairs >> 2 & 0x33333333u);
    return (i32)(((fours + (fours >> 4)) & 0x0f0f0f0fu) * 0x01010101u >> 24);
}

/* A sort key: an unsigned number that orders as `a` does. */
INLINE U F(key)(T a) {
    return SIGNED ? (U)a + ((U)1 << (BITS - 1)) : (U)a;
}

/* How many of the sorted elements are below `key`, or if `inclusive` not above it. */
INLINE i64 F(search)(GLOBAL const T *sorted, i64 count, T key, b8 inclusive) {
    i64 low = 0;
    while (low < count) {
        const i64 middle = (low + count) / 2;
        if (sorted[middle] < key || (inclusive && sorted[middle] == key))
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

#undef T
#undef U
#undef F
#undef SIGNED
#undef BITS
