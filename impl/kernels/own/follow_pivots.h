/* Finds where LAPACK's row swaps take each row. One work item follows one row. */
typedef struct {
    ARRAY_OFFSETS, batches, rows, steps;
} launch_t;

ENTRY {
    const i64 index = GLOBAL_INDEX, batch = index / WORD(rows);
    if (batch >= WORD(batches))
        return;
    GLOBAL const I *pivots = ARRAY(I, 0) + batch * WORD(steps);
    int row = (int)(index % WORD(rows));
    for (int step = 0; step < (int)WORD(steps); step++) {
        const int other = (int)pivots[step] - 1;
        row = row == step ? other : row == other ? step : row;
    }
    ARRAY(I, 1)[index] = row;
}
