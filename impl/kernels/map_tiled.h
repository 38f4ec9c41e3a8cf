/* Elementwise, where some inputs are CROSSED: dense down the output's columns. A group reads their
 * tiles down the columns into local memory, then works along the rows. */
typedef struct {
    operands_t operands;
    axis_t rows, columns;
    axis_t tile_rows, tile_columns; /* only their extents and dividers count */
    axis_t batch[RANK];
} launch_t;

enum { SWEEP = GROUP / TILE, PASSES = TILE / SWEEP };

#define WHEN_CROSSED(crossed, plain) crossed
#define WHEN_STRIDED(crossed, plain) plain
#define WHEN_POSITION(crossed, plain) plain
#define WHEN_WHOLE(crossed, plain) plain
/* The extra column keeps a column's elements in different banks. */
#define DECLARE_TILE(n, type, access) WHEN_##access(LOCAL type tile##n[TILE][TILE + 1];, )
#define FETCH_TILE(n, type, access) WHEN_##access(x[pass].x##n = READ_STRIDED(n, 0);, )
#define FILL_TILE(n, type, access)                                                                 \
    WHEN_##access(tile##n[slow + pass * SWEEP][fast] = x[pass].x##n;, )
#define GATHER(n, type, access)                                                                    \
    x[pass].x##n = WHEN_##access(tile##n[fast][slow + pass * SWEEP], READ_##access(n, 0));

KERNEL void entry(INPUT_PARAMETERS GLOBAL result_t *RESTRICT out, const launch_t launch) {
    EACH_INPUT(DECLARE_TILE)
    const operands_t *operands = &launch.operands;
    const index_t group = (index_t)GROUP_INDEX;
    const index_t strip = divide_by_extent(group, &launch.tile_columns);
    const index_t matrix = divide_by_extent(strip, &launch.tile_rows);
    const index_t top = (strip - matrix * (index_t)launch.tile_rows.extent) * TILE;
    const index_t left = (group - strip * (index_t)launch.tile_columns.extent) * TILE;
    const index_t height = (index_t)launch.rows.extent - top;
    const index_t width = (index_t)launch.columns.extent - left;
    place_t corner = locate(first_place(operands), launch.batch, RANK, matrix);
    corner = advance(advance(corner, &launch.rows, top), &launch.columns, left);
    const int fast = ITEM_INDEX % TILE;
    const int slow = ITEM_INDEX / TILE;
    inputs_t x[PASSES];

#pragma unroll
    for (int pass = 0; pass < PASSES; pass++) {
        if (fast < height && slow + pass * SWEEP < width) {
            const place_t place =
                advance(advance(corner, &launch.rows, fast), &launch.columns, slow + pass * SWEEP);
            EACH_INPUT(FETCH_TILE)
        }
    }
#pragma unroll
    for (int pass = 0; pass < PASSES; pass++) {
        if (fast < height && slow + pass * SWEEP < width) {
            EACH_INPUT(FILL_TILE)
        }
    }
    BARRIER();
#pragma unroll
    for (int pass = 0; pass < PASSES; pass++) {
        if (fast < width && slow + pass * SWEEP < height) {
            const place_t place =
                advance(advance(corner, &launch.columns, fast), &launch.rows, slow + pass * SWEEP);
            EACH_INPUT(GATHER)
            out[place.at[OUTPUT]] = evaluate(x[pass], operands->scalars);
        }
    }
}
