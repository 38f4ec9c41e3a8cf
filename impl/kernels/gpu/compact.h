/* Writes the values whose bits are set, one after another. `ends` has the running count of the set
 * bits at the end of each word. A warp takes the 32 values of one word at a time. */
typedef struct {
    operands_t operands;
    i64 size, count;
    axis_t axes[RANK];
} launch_t;

KERNEL void entry(INPUT_PARAMETERS GLOBAL result_t *RESTRICT out, GLOBAL const u32 *RESTRICT words,
                  GLOBAL const i64 *RESTRICT ends, const launch_t launch) {
    const operands_t *operands = &launch.operands;
    const index_t size = (index_t)launch.size;
    const index_t first = (index_t)GROUP_INDEX * (GROUP * UNROLL) + ITEM_INDEX;
    result_t values[UNROLL];
    u32 later_bits[UNROLL];
    index_t word_ends[UNROLL];
#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        const index_t at = min(first + u * GROUP, size - 1);
        later_bits[u] = words[at >> 5] >> (int)(at & 31);
        word_ends[u] = (index_t)ends[at >> 5];
        const place_t place = locate(first_place(operands), launch.axes, RANK, at);
        values[u] = evaluate(load_one(INPUT_ARGUMENTS operands, place, 0), operands->scalars);
    }
#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        /* Past the end, this writes the last value again. The test of the rank keeps a device that
         * miscounts inside the array. */
        const uindex_t rank = (uindex_t)word_ends[u] - COUNT_BITS(later_bits[u]);
        if (later_bits[u] & (rank < (uindex_t)launch.count))
            out[rank] = values[u];
    }
}
