/* Counts each digit in a tile. With CHAINED it adds the counts to those of the tile's row. */
KERNEL void entry(INPUT_PARAMETERS GLOBAL u32 *RESTRICT table, const launch_t launch) {
    LOCAL u32 counts[WARPS][GROUP];
    const radix_tile_t tile = find_tile(&launch, (index_t)GROUP_INDEX);
    const int item = ITEM_INDEX;
    element0_t values[UNROLL];
    load_values(in0, &launch, tile, values);
#pragma unroll
    for (int w = 0; w < WARPS; w++)
        counts[w][item] = 0;
    BARRIER();
#pragma unroll
    for (int u = 0; u < UNROLL; u++)
        INCREMENT(&counts[item / WARP][own_digit(values, u, &launch, tile, 0)]);
    BARRIER();

    u32 count = 0;
#pragma unroll
    for (int w = 0; w < WARPS; w++)
        count += counts[w][item];
#if CHAINED
    ADD_TO(&table[tile.row * GROUP + item], without_padding(count, tile));
#else
    table[tile.entry] = without_padding(count, tile);
#endif
}
