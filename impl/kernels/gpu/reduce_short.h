/* A reduction of few terms, with no cooperation between items. Each item takes UNROLL packs of
 * outputs, to keep enough loads in flight. */
typedef struct {
    operands_t operands;
    i64 identity[2];
    i64 outputs; /* in packs */
    i64 terms;
    axis_t kept[RANK];
    axis_t reduced[REDUCED_RANK];
} launch_t;

KERNEL void entry(INPUT_PARAMETERS GLOBAL output_t *RESTRICT out, const launch_t launch) {
    const operands_t *operands = &launch.operands;
    const index_t outputs = (index_t)launch.outputs;
    const index_t first = (index_t)GROUP_INDEX * (GROUP * UNROLL) + ITEM_INDEX;
    place_t base[UNROLL];
    pack_result_t total[UNROLL];
#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        /* Items past the end redo the last output, which keeps branches out of the loop below. */
        const index_t output = first + u * GROUP < outputs ? first + u * GROUP : outputs - 1;
        base[u] = locate(first_place(operands), launch.kept, RANK, output);
#pragma unroll
        for (int i = 0; i < LANES; i++)
            total[u].lane[i] = result_from_words(launch.identity);
    }
    for (index_t term = 0; term < (index_t)launch.terms; term++) {
        loaded_t x[UNROLL];
#pragma unroll
        for (int u = 0; u < UNROLL; u++)
            load_pack(INPUT_ARGUMENTS operands, locate(base[u], launch.reduced, REDUCED_RANK, term),
                      &x[u]);
#pragma unroll
        for (int u = 0; u < UNROLL; u++) {
#pragma unroll
            for (int i = 0; i < LANES; i++)
                total[u].lane[i] = combine(total[u].lane[i], evaluate_lane(&x[u], i, operands));
        }
    }
#pragma unroll
    for (int u = 0; u < UNROLL; u++)
        if (first + u * GROUP < outputs)
            store_finished(&out[base[u].at[OUTPUT]], total[u], operands);
}
