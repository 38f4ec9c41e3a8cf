/* Fills the table with the number of each digit in each tile. */
KERNEL void entry(INPUT_PARAMETERS GLOBAL u32 *RESTRICT table, const launch_t launch) {
    LOCAL u32 counts[GROUP];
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
        if (item + u * GROUP < tile.size)
            INCREMENT(&counts[digit_of(values[u], &launch)]);
    BARRIER();
    table[tile.entry] = counts[item];
}
