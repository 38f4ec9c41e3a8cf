/* Writes a mask as bits, 32 to a word, in row-major order. A group makes GROUP words. Each pack's
 * bits go through local memory, since neighbouring items load neighbouring packs. */
typedef struct {
    operands_t operands;
    i64 packs;
    i64 tail; /* elements after the last whole pack; only with one axis */
    i64 words;
    axis_t axes[RANK];
} launch_t;

#define PACKS_A_WORD (32 / LANES)

KERNEL void entry(INPUT_PARAMETERS GLOBAL u32 *RESTRICT out, const launch_t launch) {
    LOCAL u16 pieces[GROUP * PACKS_A_WORD];
    const operands_t *operands = &launch.operands;
    const int item = ITEM_INDEX;
    const index_t packs = (index_t)launch.packs;
    const index_t first = (index_t)GROUP_INDEX * (GROUP * PACKS_A_WORD) + item;
    for (int round = 0; round < PACKS_A_WORD; round += UNROLL) {
        loaded_t x[UNROLL];
#pragma unroll
        for (int u = 0; u < UNROLL; u++) {
            const index_t pack = min(first + (round + u) * GROUP, packs - 1);
            load_pack(INPUT_ARGUMENTS operands,
                      locate(first_place(operands), launch.axes, RANK, pack), &x[u]);
        }
#pragma unroll
        for (int u = 0; u < UNROLL; u++) {
            u32 bits = 0;
#pragma unroll
            for (int i = 0; i < LANES; i++)
                bits |= (u32)evaluate_lane(&x[u], i, operands) << i;
            pieces[(round + u) * GROUP + item] =
                first + (round + u) * GROUP < packs ? (u16)bits : 0;
        }
    }
    BARRIER();

    u32 word = 0;
    for (int i = 0; i < PACKS_A_WORD; i++) {
        const int piece = (i + item) & (PACKS_A_WORD - 1); /* staggered, to avoid bank conflicts */
        word |= (u32)pieces[item * PACKS_A_WORD + piece] << piece * LANES;
    }
    const index_t at = (index_t)GROUP_INDEX * GROUP + item;
#if LANES > 1 && RANK == 1
    for (index_t i = packs * LANES;
         at == (index_t)launch.words - 1 && i < packs * LANES + (index_t)launch.tail; i++)
        word |= (u32)evaluate(load_one(INPUT_ARGUMENTS operands, first_place(operands), i),
                              operands->scalars)
                << (int)(i & 31);
#endif
    if (at < (index_t)launch.words)
        out[at] = word;
}
