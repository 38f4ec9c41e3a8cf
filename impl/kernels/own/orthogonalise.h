/* One round of the one-sided Jacobi method, for matrices whose largest element is about 1. One team
 * rotates two columns of `a` until they are orthogonal, and those of `v` with them. */
typedef struct {
    ARRAY_OFFSETS, rows, columns, turn, has_vectors;
} launch_t;

ENTRY {
    LOCAL T shared[GROUP];
    LOCAL R reals[GROUP];
    const i64 m = WORD(rows), n = WORD(columns), pairs = (n + 1) / 2;
    const i64 batch = (i64)GROUP_INDEX / pairs;
    const i64 p = seated(2 * (int)pairs, (int)WORD(turn), (int)((i64)GROUP_INDEX % pairs), 0);
    const i64 q = seated(2 * (int)pairs, (int)WORD(turn), (int)((i64)GROUP_INDEX % pairs), 1);
    GLOBAL T *a = ARRAY(T, 0) + batch * m * n;
    R first = 0, second = 0;
    T off = ZERO;
    for (i64 i = ITEM_INDEX; i < m && q < n; i += GROUP) {
        first += squared(a[p * m + i]);
        second += squared(a[q * m + i]);
        off = plus(off, times(conjugate(a[p * m + i]), a[q * m + i]));
    }
    TEAM_TOTAL(ADDED, reals, first);
    TEAM_TOTAL(ADDED, reals, second);
    TEAM_TOTAL(plus, shared, off);
    const R size = modulus(off), rounding = R_ROUNDOFF * M(sqrt)(first) * M(sqrt)(second);
    /* A column that is mere rounding error has no direction to settle. */
    if (!(size > rounding) || SMALLER(first, second) < R_ROUNDOFF * R_ROUNDOFF / (R)n)
        return;
    const R tangent = jacobi_tangent(first, second, size);
    const R secant = M(sqrt)(1 + tangent * tangent), s = tangent / secant;
    const R shortfall = s * tangent / (1 + secant);
    const T sine = NUMBER(RE(off) / size * s, IM(off) / size * s);
    for (int is_vectors = 0; is_vectors <= (int)WORD(has_vectors); is_vectors++) {
        const i64 length = is_vectors ? n : m;
        GLOBAL T *matrix = is_vectors ? ARRAY(T, 1) + batch * n * n : a;
        for (i64 i = ITEM_INDEX; i < length; i += GROUP) {
            const T x = matrix[p * length + i], y = matrix[q * length + i];
            matrix[p * length + i] = rotated(x, y, shortfall, conjugate(sine));
            matrix[q * length + i] = rotated(y, x, shortfall, scaled(sine, -1));
        }
    }
    if (ITEM_INDEX == 0 && size > (4 + M(sqrt)((R)m)) * rounding)
        ARRAY(int, 2)[GROUP_INDEX] = 1;
}
