/* Applies one round of rotations: a = J' a J, and v = v J. One work item takes the two rows of one
 * rotation, in the two columns of another. */
typedef struct {
    ARRAY_OFFSETS, batches, rows, turn, has_vectors;
} launch_t;

ENTRY {
    const i64 n = WORD(rows), pairs = (n + 1) / 2, batch = GLOBAL_INDEX / pairs / pairs;
    if (batch >= WORD(batches))
        return;
    const int down = (int)(GLOBAL_INDEX % pairs), across = (int)(GLOBAL_INDEX / pairs % pairs);
    GLOBAL const T *angles = ARRAY(T, 1) + 2 * batch * pairs;
    i64 rows[2], columns[2];
    for (int side = 0; side < 2; side++) {
        rows[side] = seated(2 * (int)pairs, (int)WORD(turn), down, side);
        columns[side] = seated(2 * (int)pairs, (int)WORD(turn), across, side);
    }
    for (int is_vectors = 0; is_vectors <= (int)WORD(has_vectors); is_vectors++) {
        GLOBAL T *a = (is_vectors ? ARRAY(T, 2) : ARRAY(T, 0)) + batch * n * n;
        T x[2][2], y[2][2];
        for (int k = 0; k < 4; k++)
            x[k % 2][k / 2] =
                rows[k % 2] < n && columns[k / 2] < n ? a[columns[k / 2] * n + rows[k % 2]] : ZERO;
        T sine = angles[2 * across];
        R shortfall = RE(angles[2 * across + 1]);
        for (int i = 0; i < 2; i++) {
            y[i][0] = rotated(x[i][0], x[i][1], shortfall, conjugate(sine));
            y[i][1] = rotated(x[i][1], x[i][0], shortfall, scaled(sine, -1));
        }
        sine = angles[2 * down];
        shortfall = RE(angles[2 * down + 1]);
        for (int j = 0; j < 2; j++) {
            x[0][j] = is_vectors ? y[0][j] : rotated(y[0][j], y[1][j], shortfall, sine);
            x[1][j] = is_vectors
                          ? y[1][j]
                          : rotated(y[1][j], y[0][j], shortfall, scaled(conjugate(sine), -1));
        }
        if (!is_vectors && down == across && modulus(sine) > 0)
            x[0][1] = x[1][0] = ZERO;
        for (int k = 0; k < 4; k++)
            if (rows[k % 2] < n && columns[k / 2] < n)
                a[columns[k / 2] * n + rows[k % 2]] = x[k % 2][k / 2];
    }
}
