/* Elementwise. An item takes UNROLL packs, a group's width apart so that accesses coalesce, and
 * issues all its loads before it uses any. With WHOLE_TILE there are no branches, since an item
 * past the end does the last pack again. Then a gather's own loads all go before the first store,
 * and random packs share Philox's keys. */
typedef struct {
    operands_t operands;
    i64 packs;
    i64 tail; /* elements after the last whole pack; only with one axis */
    axis_t axes[RANK];
} launch_t;

KERNEL void entry(INPUT_PARAMETERS GLOBAL result_t *RESTRICT out, const launch_t launch) {
    const operands_t *operands = &launch.operands;
    const index_t packs = (index_t)launch.packs;
    const index_t first = (index_t)GROUP_INDEX * (GROUP * UNROLL) + ITEM_INDEX;
    loaded_t x[UNROLL];
    index_t out_at[UNROLL];
#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        if (WHOLE_TILE || first + u * GROUP < packs) {
            const index_t pack = WHOLE_TILE ? min(first + u * GROUP, packs - 1) : first + u * GROUP;
            const place_t place = locate(first_place(operands), launch.axes, RANK, pack);
            load_pack(INPUT_ARGUMENTS operands, place, &x[u]);
            out_at[u] = place.at[OUTPUT];
        }
    }
    pack_result_t results[UNROLL];
#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        if (WHOLE_TILE || first + u * GROUP < packs) {
#pragma unroll
            for (int i = 0; i < LANES; i++)
                results[u].lane[i] = evaluate_lane(&x[u], i, operands);
            if (!WHOLE_TILE)
                store_pack(&out[out_at[u]], results[u]);
        }
    }
#pragma unroll
    for (int u = 0; u < UNROLL; u++)
        if (WHOLE_TILE)
            store_pack(&out[out_at[u]], results[u]);
#if LANES > 1 && RANK == 1
    for (index_t i = packs * LANES + first;
         GROUP_INDEX == 0 && i < packs * LANES + (index_t)launch.tail; i += GROUP) {
        const place_t place = first_place(operands);
        out[place.at[OUTPUT] + i] =
            evaluate(load_one(INPUT_ARGUMENTS operands, place, i), operands->scalars);
    }
#endif
}
