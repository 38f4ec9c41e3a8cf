/* Forward substitution with a lower triangle of at most BLOCK rows. One work item takes one column
 * of the right side. Negative steps turn an upper triangle into a lower one. */
typedef struct {
    ARRAY_OFFSETS, size, columns, has_unit_diagonal, is_conjugated;
    i64 a_at, a_batch, a_down, a_across, b_at, b_batch, b_down, b_across;
} launch_t;

ENTRY {
    LOCAL T triangle[BLOCK][BLOCK + 1];
    const int size = (int)WORD(size);
    const i64 teams = (WORD(columns) + GROUP - 1) / GROUP, batch = (i64)GROUP_INDEX / teams;
    const i64 j = (i64)GROUP_INDEX % teams * GROUP + ITEM_INDEX;
    GLOBAL const T *a = ARRAY(T, 0) + WORD(a_at) + batch * WORD(a_batch);
    UNROLL
    for (int first = 0; first < BLOCK * BLOCK; first += GROUP) {
        const int row = (first + ITEM_INDEX) % BLOCK, column = (first + ITEM_INDEX) / BLOCK;
        const T value =
            row >= column && row < size ? a[row * WORD(a_down) + column * WORD(a_across)] : ZERO;
        triangle[row][column] = WORD(is_conjugated) ? conjugate(value) : value;
    }
    BARRIER();
    if (j >= WORD(columns))
        return;
    GLOBAL T *b = ARRAY(T, 1) + WORD(b_at) + batch * WORD(b_batch) + j * WORD(b_across);
    T x[BLOCK];
    UNROLL
    for (int i = 0; i < BLOCK; i++)
        x[i] = i < size ? b[i * WORD(b_down)] : ZERO;
    UNROLL
    for (int i = 0; i < BLOCK; i++) {
        if (i < size) {
            if (!WORD(has_unit_diagonal))
                x[i] = over(x[i], triangle[i][i]);
            b[i * WORD(b_down)] = x[i];
            UNROLL
            for (int k = i + 1; k < BLOCK; k++)
                x[k] = minus(x[k], times(triangle[k][i], x[i]));
        }
    }
}
