/* Elementwise. A group is a tile of rows and columns. */
typedef struct {
    operands_t operands;
    i64 tile_height, tile_width;
    i64 rank;
    axis_t rows, columns;
    axis_t batch[];
} launch_t;

void entry(void *const *buffers, const launch_t *launch, i64 group) {
    TAKE_BUFFERS
    /* A copy, which the compiler can see that no store changes. */
    const operands_t private_operands = launch->operands;
    const operands_t *operands = &private_operands;
    const i64 across = (launch->columns.extent - 1) / launch->tile_width + 1;
    const i64 down = (launch->rows.extent - 1) / launch->tile_height + 1;
    const i64 left = group % across * launch->tile_width;
    const i64 top = group / across % down * launch->tile_height;
    const i64 width = smaller(launch->tile_width, launch->columns.extent - left);
    const i64 height = smaller(launch->tile_height, launch->rows.extent - top);

    place_t place =
        locate(first_place(operands), launch->batch, (int)launch->rank, group / across / down);
    place = advance(advance(place, &launch->rows, top), &launch->columns, left);
    for (i64 row = 0; row < height; row++) {
#pragma GCC ivdep
        for (i64 i = 0; i < width; i++)
            out[place.at[OUTPUT] + i * OUTPUT_STEP] =
                evaluate(load_one(INPUT_ARGUMENTS operands, place, i), operands->scalars);
        place = advance(place, &launch->rows, 1);
    }
}
