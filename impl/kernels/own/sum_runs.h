/* Sums each run of values, where run i is from starts[i] to starts[i + 1]. */
typedef struct {
    ARRAY_OFFSETS, runs;
} launch_t;

ENTRY {
    GLOBAL const I *starts = ARRAY(I, 0);
    const i64 first = GLOBAL_INDEX * SPAN;
    for (i64 run = first; run < SMALLER(first + SPAN, WORD(runs)); run++) {
        T sum = ARRAY(T, 1)[starts[run]];
        for (i64 at = starts[run] + 1; at < starts[run + 1]; at++)
            sum = plus(sum, ARRAY(T, 1)[at]);
        ARRAY(T, 2)[run] = sum;
    }
}
