/* The Cholesky factor of a diagonal block of at most BLOCK rows, one team for each matrix. */
typedef struct {
    ARRAY_OFFSETS, rows, first, size;
} launch_t;

ENTRY {
    LOCAL T block[BLOCK][BLOCK + 1];
    const i64 n = WORD(rows);
    const int size = (int)WORD(size);
    GLOBAL T *a = ARRAY(T, 0) + (i64)GROUP_INDEX * n * n + WORD(first) * (n + 1);
    GLOBAL int *status = ARRAY(int, 1) + GROUP_INDEX;
    int failed = 0;
    for (int k = ITEM_INDEX; k < BLOCK * size; k += GROUP)
        if (k % BLOCK >= k / BLOCK && k % BLOCK < size)
            block[k % BLOCK][k / BLOCK] = a[k / BLOCK * n + k % BLOCK];
    for (int j = 0; j < size; j++) {
        BARRIER();
        const R pivot = RE(block[j][j]), root = M(sqrt)(pivot);
        failed = failed || pivot > 0 ? failed : (int)WORD(first) + j + 1;
        for (int i = j + 1 + ITEM_INDEX; i < size; i += GROUP)
            a[j * n + i] = block[i][j] = NUMBER(RE(block[i][j]) / root, IM(block[i][j]) / root);
        if (ITEM_INDEX == 0)
            a[j * n + j] = NUMBER(root, 0);
        BARRIER();
        for (int k = (j + 1) * BLOCK + ITEM_INDEX; k < BLOCK * size; k += GROUP) {
            const int row = k % BLOCK, column = k / BLOCK;
            if (row >= column && row < size)
                block[row][column] =
                    minus(block[row][column], times(block[row][j], conjugate(block[column][j])));
        }
    }
    if (ITEM_INDEX == 0 && (WORD(first) == 0 || *status == 0))
        *status = failed;
}
