/* Elementwise, into a dense output whose rows are no whole packs, or from inputs that are not
 * aligned with it. Packs follow the output, straight across the ends of rows. MARKED inputs move
 * evenly across those ends too. */
typedef struct {
    operands_t operands;
    i64 size;
    i64 head, packs; /* the elements before the first whole pack, and the number of those */
    axis_t axes[RANK];
} launch_t;

#define FETCH_INTO_LANES(n, type, access)                                                          \
    {                                                                                              \
        FETCH_##access(n, type);                                                                   \
        _Pragma("unroll") for (int i = 0; i < LANES; i++) x[i].x##n = LANE_##access(n, type, i);   \
    }
#define READ_INTO_LANE(n, type, access) x[i].x##n = READ_##access(n, 0);

INLINE void load_even(INPUT_PARAMETERS const launch_t *launch, index_t flat, inputs_t *x) {
    const operands_t *operands = &launch->operands;
    const place_t place = advance(first_place(operands), &launch->axes[0], flat);
    EACH_MARKED(FETCH_INTO_LANES)
}

INLINE void load_uneven(INPUT_PARAMETERS const launch_t *launch, index_t flat, inputs_t *x) {
#if RANK > 1
    const operands_t *operands = &launch->operands;
    const index_t row = (index_t)launch->axes[1].extent;
    if (flat - divide_by_extent(flat, &launch->axes[1]) * row + LANES <= row) {
        const place_t place = spread(first_place(operands), launch->axes, RANK, flat);
        EACH_UNMARKED(FETCH_INTO_LANES)
        return;
    }
#pragma unroll
    for (int i = 0; i < LANES; i++) {
        const place_t place = spread(first_place(operands), launch->axes, RANK, flat + i);
        EACH_UNMARKED(READ_INTO_LANE)
    }
#endif
}

KERNEL void entry(INPUT_PARAMETERS GLOBAL result_t *RESTRICT out, const launch_t launch) {
    const operands_t *operands = &launch.operands;
    const index_t packs = (index_t)launch.packs, head = (index_t)launch.head;
    const index_t first = (index_t)GROUP_INDEX * (GROUP * UNROLL) + ITEM_INDEX;
    inputs_t x[UNROLL][LANES];
    index_t flat[UNROLL];
#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        /* Items past the end load the last pack again, which keeps tests from between loads. */
        flat[u] = head + (first + u * GROUP < packs ? first + u * GROUP : packs - 1) * LANES;
        load_even(INPUT_ARGUMENTS & launch, flat[u], x[u]);
    }
#pragma unroll
    for (int u = 0; u < UNROLL; u++)
        load_uneven(INPUT_ARGUMENTS & launch, flat[u], x[u]);
#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        pack_result_t result;
#pragma unroll
        for (int i = 0; i < LANES; i++)
            result.lane[i] = evaluate(x[u][i], operands->scalars);
        if (first + u * GROUP < packs)
            store_pack(&out[(index_t)operands->start[OUTPUT] + flat[u]], result);
    }
    for (index_t i = first; GROUP_INDEX == 0 && i < (index_t)launch.size - packs * LANES;
         i += GROUP) {
        const place_t place =
            spread(first_place(operands), launch.axes, RANK, i < head ? i : i + packs * LANES);
        out[place.at[OUTPUT]] =
            evaluate(load_one(INPUT_ARGUMENTS operands, place, 0), operands->scalars);
    }
}
