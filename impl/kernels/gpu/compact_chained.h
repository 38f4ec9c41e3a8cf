/* A compaction in one pass. evaluate() gives 1 for each kept_value() that is wanted. A group
 * gathers those of its tile in local memory, and learns from the board how many go before them. */
typedef struct {
    operands_t operands;
    i64 packs, tiles;
    i64 tail; /* elements after the last whole pack; only with one axis */
    axis_t axes[RANK];
} launch_t;

#define RUN 16 /* of items whose counts are added first */

DENSE_KERNEL void entry(INPUT_PARAMETERS GLOBAL kept_t *RESTRICT out, GLOBAL i64 *RESTRICT count,
                        volatile GLOBAL u64 *board, const launch_t launch) {
    LOCAL kept_t gathered[GROUP * UNROLL * LANES];
    LOCAL u16 places[GROUP * UNROLL] ALIGNED(16); /* first each pack's count */
    LOCAL u16 counts[GROUP], run_counts[GROUP / RUN];
    LOCAL result_t earlier[2 * WARP];
    LOCAL u32 ticket;
    const operands_t *operands = &launch.operands;
    const int item = ITEM_INDEX;
    if (item == 0)
        ticket = INCREMENT((GLOBAL u32 *)board);
    BARRIER();
    const index_t tile = (index_t)ticket, packs = (index_t)launch.packs;
    const index_t first = tile * (GROUP * UNROLL) + item;

    kept_t values[UNROLL][LANES];
    u32 wanted = 0; /* a bit for each value */
    {
        loaded_t all[UNROLL];
#pragma unroll
        for (int u = 0; u < UNROLL; u++)
            load_pack(
                INPUT_ARGUMENTS operands,
                locate(first_place(operands), launch.axes, RANK, min(first + u * GROUP, packs - 1)),
                &all[u]);
#pragma unroll
        for (int u = 0; u < UNROLL; u++) {
            const loaded_t *loaded = &all[u];
            u32 bits = 0;
#pragma unroll
            for (int i = 0; i < LANES; i++) {
                inputs_t x;
                EACH_INPUT(UNPACK_INPUT)
                values[u][i] = kept_value(x, operands->scalars);
                bits |= evaluate(x, operands->scalars) << i;
            }
            bits = first + u * GROUP < packs ? bits : 0;
            places[item + u * GROUP] = (u16)COUNT_BITS(bits);
            wanted |= bits << u * LANES;
        }
    }
    BARRIER();

    /* Each item counts UNROLL neighbouring packs. */
    u32 own[UNROLL], sum = 0, before = 0, total = 0;
#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        own[u] = sum;
        sum += places[item * UNROLL + u];
    }
    counts[item] = (u16)sum;
    BARRIER();
#pragma unroll
    for (int i = 0; i < RUN - 1; i++)
        before += i < item % RUN ? counts[item / RUN * RUN + i] : 0;
    if (item % RUN == RUN - 1)
        run_counts[item / RUN] = (u16)(before + sum);
    BARRIER();
#pragma unroll
    for (int i = 0; i < GROUP / RUN; i++) {
        before += i == item / RUN ? total : 0;
        total += run_counts[i];
    }
    /* Later tiles need not wait for the gathering. */
    if (item == GROUP - 1 && launch.tiles > 1)
        post_total(board, 1 + tile, total);
#pragma unroll
    for (int u = 0; u < UNROLL; u++)
        places[item * UNROLL + u] = (u16)(before + own[u]);
    BARRIER();

#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        int place = places[item + u * GROUP];
#pragma unroll
        for (int i = 0; i < LANES; i++)
            if (wanted >> (u * LANES + i) & 1)
                gathered[place++] = values[u][i];
    }
    result_t start = 0;
    await_earlier(board, 1, tile, (index_t)launch.tiles, earlier, total, &start);
    BARRIER();

    /* Each warp's stores start at a multiple of WARP, so that they fill whole sectors. */
    for (int i = item - (int)(start % WARP); i < (int)total; i += GROUP)
        if (i >= 0)
            out[start + i] = gathered[i];
    if (tile == (index_t)launch.tiles - 1 && item == 0) {
        start += total;
        for (index_t i = packs * LANES; i < packs * LANES + (index_t)launch.tail; i++) {
            const inputs_t x = load_one(INPUT_ARGUMENTS operands, first_place(operands), i);
            if (evaluate(x, operands->scalars))
                out[start++] = kept_value(x, operands->scalars);
        }
        *count = start;
    }
}
