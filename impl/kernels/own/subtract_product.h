/* c -= a b, for sums that are too short to be worth BLAS's call. One work item takes STRIP columns
 * of one row. */
typedef struct {
    ARRAY_OFFSETS, batches, rows, columns, terms, is_conjugated; /* b is */
    i64 a_at, a_batch, a_down, a_across, b_at, b_batch, b_down, b_across;
    i64 c_at, c_batch, c_down, c_across;
} launch_t;

ENTRY {
    const i64 strips = (WORD(columns) + STRIP - 1) / STRIP, strip = GLOBAL_INDEX / WORD(rows);
    const i64 i = GLOBAL_INDEX % WORD(rows), j = strip % strips * STRIP, batch = strip / strips;
    if (batch >= WORD(batches))
        return;
    const int last = (int)SMALLER(WORD(columns) - j, STRIP) - 1;
    GLOBAL const T *a = ARRAY(T, 0) + WORD(a_at) + batch * WORD(a_batch) + i * WORD(a_down);
    GLOBAL const T *b = ARRAY(T, 1) + WORD(b_at) + batch * WORD(b_batch) + j * WORD(b_across);
    GLOBAL T *c =
        ARRAY(T, 2) + WORD(c_at) + batch * WORD(c_batch) + i * WORD(c_down) + j * WORD(c_across);
    T sums[STRIP];
    for (int k = 0; k < STRIP; k++)
        sums[k] = c[SMALLER(k, last) * WORD(c_across)];
#pragma unroll 8
    for (int p = 0; p < (int)WORD(terms); p++) {
        const T left = a[p * WORD(a_across)];
        for (int k = 0; k < STRIP; k++) {
            const T right = b[p * WORD(b_down) + SMALLER(k, last) * WORD(b_across)];
            sums[k] = minus(sums[k], times(left, WORD(is_conjugated) ? conjugate(right) : right));
        }
    }
    for (int k = 0; k < STRIP; k++)
        if (k <= last)
            c[k * WORD(c_across)] = sums[k];
}
