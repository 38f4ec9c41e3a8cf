/* A pass of a radix sort of dense rows, in tiles of GROUP * UNROLL values. evaluate() gives a
 * value's key, and a group has an item for each digit. The table has an entry for each row, digit
 * and tile, in that order. */
typedef struct {
    operands_t operands;
    i64 length, rows;
    i64 shift; /* of the digit in the key */
    i64 pass, is_last;
    i64 columns_start;
    axis_t tiles; /* of a row; only its extent is used */
} launch_t;

#define WARPS (GROUP / WARP)
#define CHAINED ACROSS

typedef struct {
    index_t row;
    index_t row_start, start; /* of the values */
    index_t entry;            /* in the table, for this item's digit */
    int number, size;         /* `number` counts along the row */
} radix_tile_t;

INLINE radix_tile_t find_tile(const launch_t *launch, index_t group) {
    const index_t row = divide_by_extent(group, &launch->tiles);
    const index_t tiles = (index_t)launch->tiles.extent, length = (index_t)launch->length;
    const index_t within = group - row * tiles;
    radix_tile_t tile;
    tile.row = row;
    tile.number = (int)within;
    tile.row_start = row * length;
    tile.start = tile.row_start + within * (GROUP * UNROLL);
    tile.entry = (row * GROUP + ITEM_INDEX) * tiles + within;
    tile.size = (int)min(length - within * (GROUP * UNROLL), (index_t)(GROUP * UNROLL));
    return tile;
}

/* The tile index of this item's `u`th value. Each warp takes one contiguous part of the tile. */
INLINE int own_place(int u) {
    return ITEM_INDEX / WARP * WARP * UNROLL + ITEM_INDEX % WARP + u * WARP;
}

/* Clamps the index instead of branching. With a branch around a load or its use, the compiler would
 * delay each load until its value is needed. */
INLINE void load_values(INPUT_PARAMETERS const launch_t *launch, radix_tile_t tile,
                        element0_t *values) {
    in0 += (index_t)launch->operands.start[0] + tile.start;
#pragma unroll
    for (int u = 0; u < UNROLL; u++)
        values[u] = in0[min(own_place(u), tile.size - 1)];
}

/* `later` is 8 for the digit of the next pass. */
INLINE u32 digit_of(element0_t value, const launch_t *launch, int later) {
    inputs_t x;
    x.x0 = value;
    return (u32)(evaluate(x, launch->operands.scalars) >> ((int)launch->shift + later)) % GROUP;
}

/* Places past the end of the tile take the last digit, and so stay at the end. */
INLINE u32 own_digit(const element0_t *values, int u, const launch_t *launch, radix_tile_t tile,
                     int later) {
    return digit_of(values[u], launch, later) | (own_place(u) < tile.size ? 0 : GROUP - 1);
}

/* The count of this item's digit, without the places past the end. */
INLINE u32 without_padding(u32 count, radix_tile_t tile) {
    return ITEM_INDEX == GROUP - 1 ? count - (GROUP * UNROLL - tile.size) : count;
}
