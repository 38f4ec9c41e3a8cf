/* c = a b for dense batches of small matrices. A team copies COUNT pairs to local memory. Each
 * product is shared by DOWN by ACROSS items, whose rows and columns interleave. */
typedef struct {
    ARRAY_OFFSETS, batches;
} launch_t;

#define OWN_ROWS ((ROWS + DOWN - 1) / DOWN)
#define OWN_COLUMNS ((COLUMNS + ACROSS - 1) / ACROSS)
/* The last team reads its last element again. A branch would delay the loads. */
#define COPY_MATRICES(to, n, size)                                                                 \
    UNROLL                                                                                         \
    for (int round = 0; round < (COUNT * (size) + GROUP - 1) / GROUP; round++) {                   \
        const int i = round * GROUP + ITEM_INDEX;                                                  \
        (to)[i] = (ARRAY(T, n) + first * (size))[SMALLER(i, count * (size)-1)];                    \
    }
#define ROOM(size) ((COUNT * (size) + GROUP - 1) / GROUP * GROUP)

ENTRY {
    LOCAL T a[ROOM(ROWS * TERMS)] ALIGNED(16), b[ROOM(TERMS * COLUMNS)];
    const i64 first = (i64)GROUP_INDEX * COUNT;
    const int count = (int)SMALLER(WORD(batches) - first, COUNT);
    COPY_MATRICES(a, 0, ROWS * TERMS)
    COPY_MATRICES(b, 1, TERMS * COLUMNS)
    BARRIER();
    GLOBAL T *c = ARRAY(T, 2) + first * (ROWS * COLUMNS);
    for (int item = ITEM_INDEX; item < count * DOWN * ACROSS; item += GROUP) {
        const int matrix = item / (DOWN * ACROSS), row = item / ACROSS % DOWN,
                  column = item % ACROSS;
        T sums[OWN_ROWS][OWN_COLUMNS] = {{0}};
        UNROLL
        for (int p = 0; p < TERMS; p++) {
            UNROLL
            for (int i = 0; i < OWN_ROWS; i++) {
                UNROLL
                for (int j = 0; j < OWN_COLUMNS; j++)
                    sums[i][j] +=
                        a[(matrix * ROWS + SMALLER(row + i * DOWN, ROWS - 1)) * TERMS + p] *
                        b[(matrix * TERMS + p) * COLUMNS +
                          SMALLER(column + j * ACROSS, COLUMNS - 1)];
            }
        }
        UNROLL
        for (int i = 0; i < OWN_ROWS; i++) {
            UNROLL
            for (int j = 0; j < OWN_COLUMNS; j++)
                if (row + i * DOWN < ROWS && column + j * ACROSS < COLUMNS)
                    c[(matrix * ROWS + row + i * DOWN) * COLUMNS + column + j * ACROSS] =
                        sums[i][j];
        }
    }
}
