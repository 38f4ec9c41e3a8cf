/* Chooses the rotations of one round of Jacobi's method for Hermitian matrices whose largest
 * element is about 1. Each is stored as its sine, and then one minus its cosine. */
typedef struct {
    ARRAY_OFFSETS, batches, rows, turn;
} launch_t;

ENTRY {
    const i64 n = WORD(rows), pairs = (n + 1) / 2, index = GLOBAL_INDEX;
    if (index / pairs >= WORD(batches))
        return;
    GLOBAL const T *a = ARRAY(T, 0) + index / pairs * n * n;
    const i64 p = seated(2 * (int)pairs, (int)WORD(turn), (int)(index % pairs), 0);
    const i64 q = seated(2 * (int)pairs, (int)WORD(turn), (int)(index % pairs), 1);
    const T off = q < n ? a[q * n + p] : ZERO;
    const R size = modulus(off), negligible = R_ROUNDOFF / M(sqrt)((R)n);
    T sine = ZERO;
    R shortfall = 0;
    if (!(size <= negligible)) { /* NaN must spread */
        const R tangent = jacobi_tangent(RE(a[p * n + p]), RE(a[q * n + q]), size);
        const R secant = M(sqrt)(1 + tangent * tangent), s = tangent / secant;
        sine = NUMBER(RE(off) / size * s, IM(off) / size * s);
        shortfall = s * tangent / (1 + secant);
    }
    ARRAY(T, 1)[2 * index] = sine;
    ARRAY(T, 1)[2 * index + 1] = NUMBER(shortfall, 0);
    ARRAY(int, 2)[index] |= size > negligible;
}
