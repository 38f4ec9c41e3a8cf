/* Fills the table with the number of each digit in each tile. */
KERNEL void entry(INPUT_PARAMETERS GLOBAL u32 *RESTRICT table, const launch_t launch) {
    LOCAL u32 counts[GROUP + 1]; /* the last is for places past the end */
    const radix_tile_t tile = find_tile(&launch);
    const int item = ITEM_INDEX;
    element0_t values[UNROLL];
    counts[item] = 0;
#pragma unroll
    for (int u = 0; u < UNROLL; u++)
        values[u] = value_at(in0, &launch, tile, item + u * GROUP);
    BARRIER();
#pragma unroll
    for (int u = 0; u < UNROLL; u++)
        INCREMENT(&counts[max(digit_of(values[u], &launch), (u32)(item + u * GROUP >= tile.size) * GROUP)]);
    BARRIER();
    table[tile.entry] = counts[item];
}
