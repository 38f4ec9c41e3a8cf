/* Makes the swaps `first` to `first + count` in the columns `from` to `to`, but not in those from
 * `skip` to `resume`. One work item takes one column. */
typedef struct {
    ARRAY_OFFSETS, batches, rows, columns, steps, first, count, from, to, skip, resume;
} launch_t;

ENTRY {
    const i64 width = WORD(to) - WORD(from), batch = GLOBAL_INDEX / width;
    const i64 j = WORD(from) + GLOBAL_INDEX % width;
    if (batch >= WORD(batches) || (j >= WORD(skip) && j < WORD(resume)))
        return;
    GLOBAL T *column = ARRAY(T, 0) + (batch * WORD(columns) + j) * WORD(rows);
    GLOBAL const int *pivots = ARRAY(int, 1) + batch * WORD(steps);
    for (i64 i = WORD(first); i < WORD(first) + WORD(count); i++) {
        const i64 other = pivots[i] - 1;
        /* A faulty device may have given any pivot. */
        if (other > i && other < WORD(rows)) {
            const T kept = column[i];
            column[i] = column[other];
            column[other] = kept;
        }
    }
}
