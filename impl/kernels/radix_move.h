/* Moves each value to its place, given the table's running totals along each row. A tile is sorted
 * in local memory first, so that it leaves in runs. With COLUMNS, each value's column goes too. */
#define WARPS (GROUP / WARP)

/* A bit for each item of the warp that has this digit. `marks` is the warp's own, and all zero. */
INLINE u32 items_with(u32 digit, IN_LOCAL u32 *marks, int ballots) {
#if defined(__CUDACC__)
 if (ballots) {
    u32 items = ~0u;
#pragma unroll
    for (u32 bit = 1; bit < GROUP; bit *= 2) {
        /* As C, this compiles to twice the instructions. */
        u32 agreeing;
        asm volatile("{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
                     "vote.sync.ballot.b32 %0, set, 0xffffffff; @!set not.b32 %0, %0; }"
                     : "=r"(agreeing)
                     : "r"(digit), "r"(bit));
        items &= agreeing;
    }
 return items; }
#endif
#ifdef __CUDACC__
    atomicOr(&marks[digit], 1u << ITEM_INDEX % WARP);
#else
    atomic_or(&marks[digit], 1u << ITEM_INDEX % WARP);
#endif
    WARP_BARRIER();
    return marks[digit];
}

DENSE_KERNEL void entry(INPUT_PARAMETERS GLOBAL element0_t *RESTRICT out,
                  GLOBAL const u32 *RESTRICT table, GLOBAL const i64 *RESTRICT columns,
                  GLOBAL i64 *RESTRICT out_columns, const launch_t launch) {
    LOCAL element0_t sorted[GROUP * UNROLL];
    LOCAL u32 sorted_columns[COLUMNS ? GROUP * UNROLL : 1];
    LOCAL u32 marks[WARPS][GROUP];
    LOCAL u32 counts[WARPS][GROUP];
    LOCAL u32 sums[2][GROUP];
    const radix_tile_t tile = find_tile(&launch);
    const int item = ITEM_INDEX, warp = item / WARP;
    const int first = warp * WARP * UNROLL + item % WARP;
    const u32 lower_items = (1u << item % WARP) - 1;
    element0_t values[UNROLL];
#pragma unroll
    for (int u = 0; u < UNROLL; u++)
        values[u] = value_at(in0, &launch, tile, first + u * WARP);
    const u32 destination = item > 0 || tile.start > tile.row_start ? table[tile.entry - 1] : 0;
#pragma unroll
    for (int w = 0; w < WARPS; w++) {
        counts[w][item] = 0;
        marks[w][item] = 0;
    }
    BARRIER();

    /* Each value's digit, and above it how many before it in the warp have the same. Places past
     * the end take the last digit, and so stay at the end. */
    u32 ranks[UNROLL];
#ifdef __CUDACC__
#pragma unroll
#endif
    for (int u = 0; u < UNROLL; u++) {
        const u32 digit = digit_of(values[u], &launch) | (first + u * WARP < tile.size ? 0 : GROUP - 1);
        const u32 alike = items_with(digit, marks[warp], u % 4 < ATOMICMATCH);
        const u32 rank = counts[warp][digit] + COUNT_BITS(alike & lower_items);
        WARP_BARRIER();
        if (alike >> item % WARP == 1) {
            counts[warp][digit] = rank + 1;
            if (u % 4 >= ATOMICMATCH) marks[warp][digit] = 0;
        }
        WARP_BARRIER();
        ranks[u] = rank * GROUP + digit;
    }
    BARRIER();

    u32 count = 0;
#pragma unroll
    for (int w = 0; w < WARPS; w++)
        count += counts[w][item];
    u32 end = count;
    int side = 0;
    for (int gap = 1; gap < GROUP; gap *= 2, side ^= 1) {
        sums[side][item] = end;
        BARRIER();
        end += item >= gap ? sums[side][item - gap] : 0;
    }
    u32 start = end - count;
    sums[side][item] = destination - start;
#pragma unroll
    for (int w = 0; w < WARPS; w++) {
        count = counts[w][item];
        counts[w][item] = start;
        start += count;
    }
    BARRIER();

#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        const u32 place = counts[warp][ranks[u] % GROUP] + ranks[u] / GROUP;
        sorted[place] = values[u];
#if COLUMNS
        const index_t at = tile.start + min(first + u * WARP, tile.size - 1);
        sorted_columns[place] = (u32)(launch.shift == 0 ? at - tile.row_start : columns[at]);
#endif
    }
    BARRIER();
#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        const int place = min(item + u * GROUP, tile.size - 1);
            const element0_t value = sorted[place];
            const index_t at =
                tile.row_start + (index_t)(sums[side][digit_of(value, &launch)] + place);
            out[(index_t)launch.operands.start[OUTPUT] + at] = value;
#if COLUMNS
            out_columns[launch.columns_start + at] = sorted_columns[place];
#endif
    }
}
