/* A scan of long lines in one pass. Each group takes a tile, posts its total on `board` in global
 * memory, and waits for the totals of earlier tiles. */
typedef struct {
    operands_t operands;
    i64 seed[2], seeded;
    i64 terms;
    i64 posts;    /* board entries per line */
    axis_t tiles; /* of a line; only its extent is used */
    axis_t pack;
    axis_t kept[RANK];
} launch_t;

/* One padding slot per item avoids bank conflicts. */
#define PADDED(pack) ((pack) + (pack) / UNROLL)

DENSE_KERNEL void entry(INPUT_PARAMETERS GLOBAL output_t *RESTRICT out, volatile GLOBAL u64 *board,
                        const launch_t launch) {
    LOCAL result_t totals[GROUP * (UNROLL + 1)]; /* of packs */
    LOCAL result_t sums[2][GROUP];
    LOCAL result_t earlier[2 * WARP];
    LOCAL u32 ticket;
    const operands_t *operands = &launch.operands;
    const u32 item = ITEM_INDEX;
    if (item == 0)
        ticket = INCREMENT((GLOBAL u32 *)board);
    BARRIER();
    const index_t line = divide_by_extent((index_t)ticket, &launch.tiles);
    const index_t tile = (index_t)ticket - line * (index_t)launch.tiles.extent;
    const index_t packs = (index_t)launch.terms / LANES;
    const index_t first = tile * (GROUP * UNROLL) + (index_t)item;
    const place_t base = locate(first_place(operands), launch.kept, RANK, line);

    pack_result_t running[UNROLL];
    {
        loaded_t x[UNROLL];
#pragma unroll
        for (int u = 0; u < UNROLL; u++)
            load_pack(INPUT_ARGUMENTS operands,
                      advance(base, &launch.pack, min(first + u * GROUP, packs - 1)), &x[u]);
#pragma unroll
        for (int u = 0; u < UNROLL; u++) {
            running[u].lane[0] = evaluate_lane(&x[u], 0, operands);
#pragma unroll
            for (int i = 1; i < LANES; i++)
                running[u].lane[i] =
                    combine(running[u].lane[i - 1], evaluate_lane(&x[u], i, operands));
            totals[PADDED(item + u * GROUP)] = running[u].lane[LANES - 1];
        }
    }
    BARRIER();

    result_t total = totals[item * (UNROLL + 1)];
#pragma unroll
    for (int u = 1; u < UNROLL; u++)
        totals[item * (UNROLL + 1) + u] = total = combine(total, totals[item * (UNROLL + 1) + u]);
    int side = 0;
    sums[side][item] = total;
    for (u32 gap = 1; gap < GROUP; gap *= 2, side ^= 1) {
        BARRIER();
        if (item >= gap)
            total = combine(sums[side][item - gap], total);
        sums[side ^ 1][item] = total;
    }

    result_t carry = total;
    int carried = await_earlier(board, 1 + line * (index_t)launch.posts, tile,
                                (index_t)launch.tiles.extent, earlier, total, &carry);
    if (launch.seeded)
        carry = carried ? combine(result_from_words(launch.seed), carry)
                        : result_from_words(launch.seed);
    carried |= launch.seeded != 0;
    BARRIER();

#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        const u32 pack = item + u * GROUP;
        result_t prefix = carry;
        if (pack > 0) {
            const u32 owner = (pack - 1) / UNROLL;
            prefix = totals[PADDED(pack - 1)];
            prefix = owner > 0 ? combine(sums[side][owner - 1], prefix) : prefix;
            prefix = carried ? combine(carry, prefix) : prefix;
        }
        if (pack > 0 || carried) {
#pragma unroll
            for (int i = 0; i < LANES; i++)
                running[u].lane[i] = combine(prefix, running[u].lane[i]);
        }
        if (first + u * GROUP < packs)
            store_finished(&out[advance(base, &launch.pack, first + u * GROUP).at[OUTPUT]],
                           running[u], operands);
        total = first + u * GROUP == packs - 1 ? running[u].lane[LANES - 1] : total;
    }
    if (tile == (index_t)launch.tiles.extent - 1 && (packs - 1) % GROUP == item) {
        for (index_t i = packs * LANES; i < (index_t)launch.terms; i++) {
            total = combine(
                total, evaluate(load_one(INPUT_ARGUMENTS operands, base, i), operands->scalars));
            out[base.at[OUTPUT] + i] = finish(total, operands->scalars);
        }
    }
}
