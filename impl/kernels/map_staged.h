/* Elementwise, where some inputs lie in another order than the output, as in a transpose. A group
 * stages a tile of those, and then writes it as aligned packs along the output's runs. Tiles may
 * overlap along a run, so that each can leave a part of a sector to its neighbour. */
typedef struct {
    operands_t operands;
    stage_t stage;
    i64 swizzle_shift, swizzle_mask;
    i64 length, owned; /* of an output's run, with and without the overlap */
    i64 sector;        /* in elements; 1 if there is no overlap */
    i64 slots;         /* room for packs, in all runs */
    axis_t run;        /* its extent is the slots of one run */
    axis_t band;       /* neighbours on the first axis of the grid that go together */
    grid_axis_t grid[RANK]; /* first the axis on which runs end */
    axis_t along[RUN_RANK];
    axis_t across[RUNS];
} launch_t;

#define UNPACK_STAGED(n, type, access) x[i].x##n = READ_TILE(n, place.at[n]);

/* The pack that starts at `first` in a run. Lanes outside the run repeat its ends. */
INLINE pack_result_t gather(INPUT_PARAMETERS TILE_PARAMETERS const launch_t *launch, place_t run,
                            int first, swizzle_t swizzle) {
    const operands_t *operands = &launch->operands;
    const int last = (int)launch->length - 1;
    const place_t place = advance(run, &launch->along[0], first);
    inputs_t x[LANES];
    pack_result_t result;
    EACH_UNMARKED(FETCH_INPUT)
#pragma unroll
    for (int i = 0; i < LANES; i++) {
        const int within = max(min(first + i, last), 0);
        const place_t place = spread(run, launch->along, RUN_RANK, within);
        EACH_UNMARKED(UNPACK_INPUT)
        EACH_MARKED(UNPACK_STAGED)
        result.lane[i] = evaluate(x[i], operands->scalars);
    }
    return result;
}

KERNEL void entry(INPUT_PARAMETERS GLOBAL result_t *RESTRICT out, const launch_t launch) {
    EACH_MARKED(DECLARE_TILE)
    const swizzle_t swizzle = {(int)launch.swizzle_shift, (int)launch.swizzle_mask};
    index_t number = divide_by_extent((index_t)GROUP_INDEX, &launch.band);
    const index_t in_band = (index_t)GROUP_INDEX - number * (index_t)launch.band.extent;
    place_t corner = first_place(&launch.operands);
    index_t origin = 0;
#pragma unroll
    for (int d = 1; d <= RANK; d++) {
        /* The first axis comes second, after its band and the axis on which the input's runs end. */
        const int axis = d == 1 ? 1 : d == 2 ? 0 : d - 1;
        const index_t index = take_index(&number, &launch.grid[axis]);
        const index_t at = tile_origin(
            &launch.grid[axis], axis == 0 ? index * (index_t)launch.band.extent + in_band : index);
        corner = advance(corner, &launch.grid[axis].tiles, at);
        origin = axis == 0 ? at : origin;
    }
    stage_tile(INPUT_ARGUMENTS TILE_ARGUMENTS & launch.stage, corner, swizzle);
    corner = enter_tile(&launch.stage, corner);
    BARRIER();

    const int sector = (int)launch.sector;
#pragma unroll 1
    for (int slot = ITEM_INDEX; slot < (int)launch.slots; slot += GROUP) {
        const int row = divide_small(slot, launch.run.divider);
        const place_t run = spread(corner, launch.across, RUNS, row);
        const int phase = (int)(run.at[OUTPUT] & 0xff);
        const int begin = origin == 0 ? 0 : -phase & (sector - 1);
        const int end = origin == (index_t)launch.grid[0].last
                            ? (int)launch.length
                            : (int)launch.owned + (-(phase + (int)launch.owned) & (sector - 1));
        const int first =
            begin - ((phase + begin) & (LANES - 1)) + (slot - row * (int)launch.run.extent) * LANES;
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
