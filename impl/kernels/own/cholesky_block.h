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
    /* The columns are divided by their roots only at the end, so a step needs one barrier. */
    for (int j = 0; j < size; j++) {
        BARRIER();
        const R pivot = RE(block[j][j]);
        failed = failed || pivot > 0 ? failed : (int)WORD(first) + j + 1;
        for (int k = ITEM_INDEX; k < BLOCK * size; k += GROUP) {
            const int row = k % BLOCK, column = k / BLOCK;
            if (column > j && row >= column && row < size) {
                const T factor =
                    NUMBER(RE(block[column][j]) / pivot, -IM(block[column][j]) / pivot);
                block[row][column] = minus(block[row][column], times(block[row][j], factor));
            }
        }
    }
    for (int k = ITEM_INDEX; k < BLOCK * size; k += GROUP) {
        const int row = k % BLOCK, column = k / BLOCK;
        const R root = M(sqrt)(RE(block[column][column]));
        if (row >= column && row < size)
            a[column * n + row] = row == column ? NUMBER(root, 0)
                                                : NUMBER(RE(block[row][column]) / root,
                                                         IM(block[row][column]) / root);
    }
    if (ITEM_INDEX == 0 && (WORD(first) == 0 || *status == 0))
        *status = failed;
}
