/* Elementwise, where some inputs are laid out in a different order from the output, as in a
 * transpose. A group copies a tile of those inputs to local memory, then writes aligned packs along
 * the output's contiguous runs. Tiles may overlap along a run, so that two groups need not each
 * write part of one memory sector. */
typedef struct {
    operands_t operands;
    tile_shape_t shape;
    i64 swizzle_shift, swizzle_mask;
    i64 length, owned; /* of an output's run, with and without the overlap */
    i64 sector;        /* in elements; 1 if there is no overlap */
    i64 runs;
    i64 end_slots, end_divider;     /* pack slots per run, in a first or last tile */
    i64 inner_slots, inner_divider; /* the same in any other tile */
    i64 run_end;                    /* the axis of the grid on which runs end */
    grid_axis_t grid[RANK];
    i64 reciprocals[RUN_RANK]; /* of the extents in `along`; indices this small need no shift */
    axis_t along[RUN_RANK];
    axis_t across[RUNS];
} launch_t;

/* Inputs laid out like the output are loaded as packs. Only an aligned pack may extend past the end
 * of its run. */
#define PACK_OF_DENSE FETCH_DENSE
#define PACK_OF_WORDS FETCH_DENSE
#define PACK_OF_LOOSE(n, type)                                                                     \
    if (first >= 0 && first + LANES - 1 <= last) {                                                 \
        FETCH_LOOSE(n, type)                                                                       \
    } else {                                                                                       \
        _Pragma("unroll") for (int i = 0; i < LANES; i++) {                                        \
            const u32 bits = (u32)in##n[run.at[n] + max(min(first + i, last), 0)] &                \
                             ((1u << 8 * sizeof(type)) - 1);                                       \
            u32 *word = &loaded->pack##n.unit[i * sizeof(type) / 4];                               \
            *word = i * sizeof(type) % 4 ? *word | bits << i * sizeof(type) % 4 * 8 : bits;        \
        }                                                                                          \
    }
#define PACK_OF_SAME(n, type)
#define PACK_OF_POSITION(n, type)
#define PACK_OF_WHOLE(n, type)
#define ELEMENT_OF_DENSE LANE_DENSE
#define ELEMENT_OF_WORDS LANE_WORDS
#define ELEMENT_OF_LOOSE LANE_WORDS
#define ELEMENT_OF_SAME(n, type, i) READ_SAME(n, 0)
#define ELEMENT_OF_POSITION(n, type, i) READ_POSITION(n, 0)
#define ELEMENT_OF_WHOLE(n, type, i) READ_WHOLE(n, 0)
#define FETCH_UNTILED(n, type, access) PACK_OF_##access(n, type)
#define READ_UNTILED(n, type, access) x.x##n = ELEMENT_OF_##access(n, type, i);

/* Computes the pack that starts at `first` in a run. Lanes outside the run repeat its first or last
 * element. */
INLINE pack_result_t gather(INPUT_PARAMETERS TILE_PARAMETERS const launch_t *launch, place_t run,
                            int first, swizzle_t swizzle) {
    const operands_t *operands = &launch->operands;
    const int last = (int)launch->length - 1;
    place_t place = advance(run, &launch->along[0], first);
    loaded_t room, *loaded = &room;
    pack_result_t result;
    EACH_UNMARKED(FETCH_UNTILED)
#pragma unroll
    for (int i = 0; i < LANES; i++) {
        inputs_t x;
        const u32 within = max(min(first + i, last), 0);
        place = advance(run, &launch->along[0], within);
#pragma unroll
        for (int d = 1; d < RUN_RANK; d++)
            place = advance(place, &launch->along[d],
                            HIGH_PRODUCT(within, (u32)launch->reciprocals[d]));
        EACH_UNMARKED(READ_UNTILED)
        EACH_MARKED(READ_FROM_TILE)
        result.lane[i] = evaluate(x, operands->scalars);
    }
    return result;
}

DENSE_KERNEL void entry(INPUT_PARAMETERS GLOBAL result_t *RESTRICT out, const launch_t launch) {
    EACH_MARKED(DECLARE_TILE)
    const swizzle_t swizzle = {(int)launch.swizzle_shift, (int)launch.swizzle_mask};
    index_t number = (index_t)GROUP_INDEX;
    place_t corner = first_place(&launch.operands);
    int is_first = 0, is_last = 0;
#pragma unroll
    for (int d = 0; d < RANK; d++) {
        const index_t at = tile_origin(&launch.grid[d], take_index(&number, &launch.grid[d]));
        corner = advance(corner, &launch.grid[d].tiles, at);
        is_first |= d == (int)launch.run_end && at == 0;
        is_last |= d == (int)launch.run_end && at == (index_t)launch.grid[d].last;
    }
    load_tile(INPUT_ARGUMENTS TILE_ARGUMENTS & launch.shape, corner, swizzle);
    corner = enter_tile(&launch.shape, corner);
    BARRIER();

    const int sector = (int)launch.sector;
    const int run_slots = (int)(is_first | is_last ? launch.end_slots : launch.inner_slots);
    const i64 divider = is_first | is_last ? launch.end_divider : launch.inner_divider;
#pragma unroll 1
    for (int slot = ITEM_INDEX; slot < run_slots * (int)launch.runs; slot += GROUP) {
        const int row = divide_small(slot, divider);
        const place_t run = spread(corner, launch.across, RUNS, row);
        const int phase = (int)(run.at[OUTPUT] & 0xff);
        const int begin = is_first ? 0 : -phase & (sector - 1);
        const int end = is_last ? (int)launch.length
                                : (int)launch.owned + (-(phase + (int)launch.owned) & (sector - 1));
        const int first =
            begin - ((phase + begin) & (LANES - 1)) + (slot - row * run_slots) * LANES;
        if (first >= end)
            continue;
        const pack_result_t result =
            gather(INPUT_ARGUMENTS TILE_ARGUMENTS & launch, run, first, swizzle);
        if (first >= begin && first + LANES <= end) {
            store_pack(&out[run.at[OUTPUT] + first], result);
        } else {
#pragma unroll
            for (int i = 0; i < LANES; i++)
                if (first + i >= begin && first + i < end)
                    out[run.at[OUTPUT] + first + i] = result.lane[i];
        }
    }
}
