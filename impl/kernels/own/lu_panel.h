/* LU with partial pivoting of columns `first` to `first + width`, one team for each matrix. It
 * swaps rows only inside those columns. */
typedef struct {
    ARRAY_OFFSETS, rows, columns, first, width;
} launch_t;

enum { FAN = GROUP < 32 ? GROUP : 32 };

ENTRY {
    LOCAL R sizes[GROUP];
    LOCAL int places[GROUP];
    LOCAL T pivot_row[PANEL];
    const int m = (int)WORD(rows), first = (int)WORD(first), width = (int)WORD(width);
    GLOBAL T *a = ARRAY(T, 0) + ((i64)GROUP_INDEX * WORD(columns) + first) * m;
    GLOBAL int *pivots = ARRAY(int, 1) + (i64)GROUP_INDEX * SMALLER(WORD(rows), WORD(columns));
    GLOBAL int *status = ARRAY(int, 2) + GROUP_INDEX;
    for (int j = 0; j < width; j++) {
        const int diagonal = first + j;
        GLOBAL T *column = a + (i64)j * m;
        R best = -1;
        int place = diagonal;
        for (int i = diagonal + ITEM_INDEX; i < m; i += GROUP) {
            const R size = M(fabs)(RE(column[i])) + M(fabs)(IM(column[i]));
            place = size > best ? i : place;
            best = size > best ? size : best;
        }
        sizes[ITEM_INDEX] = best;
        places[ITEM_INDEX] = place;
        /* The first of equal candidates wins, as in LAPACK. */
        for (int count = GROUP, left = FAN; count > 1; count = left, left = 1) {
            BARRIER();
            if (ITEM_INDEX < left) {
                for (int k = ITEM_INDEX + left; k < count; k += left) {
                    const int wins = sizes[k] > best || (sizes[k] == best && places[k] < place);
                    place = wins ? places[k] : place;
                    best = wins ? sizes[k] : best;
                }
                sizes[ITEM_INDEX] = best;
                places[ITEM_INDEX] = place;
            }
        }
        BARRIER();
        place = places[0];
        for (int k = ITEM_INDEX; k < width; k += GROUP) {
            const T chosen = a[(i64)k * m + place];
            a[(i64)k * m + place] = a[(i64)k * m + diagonal];
            a[(i64)k * m + diagonal] = pivot_row[k] = chosen;
        }
        TEAM_BARRIER();
        const T pivot = pivot_row[j];
        const int is_zero = RE(pivot) == 0 && IM(pivot) == 0;
        if (ITEM_INDEX == 0) {
            pivots[diagonal] = place + 1;
            if (diagonal == 0 || (is_zero && *status == 0))
                *status = is_zero ? diagonal + 1 : 0;
        }
        for (int i = diagonal + 1 + ITEM_INDEX; i < m && !is_zero; i += GROUP) {
            T row[PANEL];
            const T factor = over(column[i], pivot);
            /* All the loads come before the stores, so that they overlap. */
            UNROLL
            for (int k = 1; k < PANEL; k++)
                row[k] = j + k < width ? column[(i64)k * m + i] : ZERO;
            column[i] = factor;
            UNROLL
            for (int k = 1; k < PANEL; k++)
                if (j + k < width)
                    column[(i64)k * m + i] = minus(row[k], times(factor, pivot_row[j + k]));
        }
        TEAM_BARRIER();
    }
}
