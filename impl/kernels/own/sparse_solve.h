/* Substitution with a sparse triangle, one team for each column of the right side. The team takes
 * GROUP rows at a time. In each round, an item goes as far along its row as is known. */
typedef struct {
    ARRAY_OFFSETS, rows, width, is_lower, has_unit_diagonal, is_conjugated;
} launch_t;

ENTRY {
    LOCAL int is_done[GROUP], any_waits[GROUP];
    GLOBAL const I *starts = ARRAY(I, 0), *indices = ARRAY(I, 1);
    GLOBAL T *x = ARRAY(T, 4) + GROUP_INDEX;
    const i64 n = WORD(rows), width = WORD(width), step = WORD(is_lower) ? 1 : -1;
    for (i64 first = 0; first < n; first += GROUP) {
        /* Places count rows and columns in the order in which they are solved. */
        const i64 place = SMALLER(first + ITEM_INDEX, n - 1),
                  row = step > 0 ? place : n - 1 - place;
        const i64 end = step > 0 ? starts[row + 1] : starts[row] - 1;
        i64 at = step > 0 ? starts[row] : starts[row + 1] - 1;
        T sum = ARRAY(T, 3)[row * width + GROUP_INDEX];
        int waits = first + ITEM_INDEX < n, goes_on;
        is_done[ITEM_INDEX] = 0;
        do {
            TEAM_BARRIER();
            T pivot = ZERO;
            int is_held = 0;
            for (; waits && at != end; at += step) {
                const i64 column = indices[at], other = step > 0 ? column : n - 1 - column;
                const T stored = ARRAY(T, 2)[at];
                const T value = WORD(is_conjugated) ? conjugate(stored) : stored;
                pivot = other == place ? value : pivot;
                is_held = other < place && other >= first && !is_done[other - first];
                if (other >= place || is_held)
                    break;
                sum = minus(sum, times(value, x[column * width]));
            }
            if (waits && !is_held)
                x[row * width] = WORD(has_unit_diagonal) ? sum : over(sum, pivot);
            goes_on = waits = is_held;
            TEAM_TOTAL(LARGER, any_waits, goes_on);
            is_done[ITEM_INDEX] = !waits;
        } while (goes_on);
    }
}
