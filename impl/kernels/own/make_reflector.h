/* Makes the Householder reflector that clears column `step` below the diagonal, and stores it as
 * LAPACK does. One team takes one matrix. */
typedef struct {
    ARRAY_OFFSETS, rows, columns, step;
} launch_t;

ENTRY {
    LOCAL R shared[GROUP];
    const i64 m = WORD(rows), j = WORD(step), count = m - j;
    GLOBAL T *x = ARRAY(T, 0) + ((i64)GROUP_INDEX * WORD(columns) + j) * m + j;
    const T head = x[0];
    R largest = 0, squares = 0;
    for (i64 i = ITEM_INDEX; i < count; i += GROUP)
        largest = LARGER(largest, LARGER(M(fabs)(RE(x[i])), M(fabs)(IM(x[i]))));
    TEAM_TOTAL(LARGER, shared, largest);
    /* Scaled to about 1, the squares can neither overflow nor all vanish. */
    const R scale = M(ldexp)((R)1, -M(ilogb)(SMALLER(LARGER(largest, R_MIN), 1 / R_MIN)));
    for (i64 i = 1 + ITEM_INDEX; i < count; i += GROUP)
        squares += squared(scaled(x[i], scale));
    TEAM_TOTAL(ADDED, shared, squares);
    TEAM_BARRIER();
    const T alpha = scaled(head, scale);
    const int is_clear = squares == 0 && IM(alpha) == 0;
    const R beta = -M(copysign)(M(sqrt)(squares + squared(alpha)), RE(alpha));
    for (i64 i = 1 + ITEM_INDEX; i < count && !is_clear; i += GROUP)
        x[i] = over(scaled(x[i], scale), minus(alpha, NUMBER(beta, 0)));
    if (ITEM_INDEX == 0) {
        x[0] = is_clear ? head : NUMBER(beta / scale, 0);
        ARRAY(T, 1)
        [(i64)GROUP_INDEX * SMALLER(m, WORD(columns)) + j] =
            is_clear ? ZERO : NUMBER((beta - RE(alpha)) / beta, -IM(alpha) / beta);
    }
}
