/* A reduction whose rows are not a whole number of packs. A group copies successive tiles of terms
 * for the same outputs to local memory; with WHOLE_TILE, one tile has all the terms. The items that
 * share an output divide a tile's terms by line and within each line. A reduction split over groups
 * writes partial results, as in reduce_team.h. */
typedef struct {
    axis_t below, count; /* an item's index is (item / below) % count; only extents are used */
} item_axis_t;

typedef struct {
    operands_t operands;
    tile_shape_t shape;
    i64 identity[2];
    i64 outputs, lines; /* of a tile */
    i64 items;          /* how many items have work */
    /* terms of a line, and whole lines, to skip for each step of overlap with the previous tile */
    i64 line_skip, rest_skip;
    i64 tiles, span; /* tiles of terms: in all, and per split */
    i64 split_stride;
    item_axis_t column, in_line, among_lines;
    grid_axis_t kept_grid[RANK], reduced_grid[REDUCED_RANK];
    axis_t kept[RANK];
    axis_t line, rest[REDUCED_RANK];
} launch_t;

INLINE int index_on(const item_axis_t *axis) {
    const int outer = divide_small(ITEM_INDEX, axis->below.divider);
    return outer - divide_small(outer, axis->count.divider) * (int)axis->count.extent;
}

INLINE result_t term_at(INPUT_PARAMETERS TILE_PARAMETERS const operands_t *operands, place_t base,
                        place_t place) {
    const swizzle_t swizzle = {0, 0};
    const int i = 0;
    /* This lets the compiler read a STEADY input once for all terms. */
#pragma unroll
    for (int n = 0; n < OUTPUT; n++)
        place.at[n] = STEADY >> n & 1 ? base.at[n] : place.at[n];
    inputs_t x;
    EACH_UNMARKED(READ_INPUT)
    EACH_MARKED(READ_FROM_TILE)
    return evaluate(x, operands->scalars);
}

/* Adds this item's share of one output's terms in a tile. The tile overlaps the previous one by
 * `skip` steps, whose terms are left out. */
INLINE result_t add_terms(INPUT_PARAMETERS TILE_PARAMETERS const launch_t *launch, place_t base,
                          int in_line, int first_line, int skip, result_t total) {
    const int step = (int)launch->in_line.count.extent, length = (int)launch->line.extent;
    const int begin = in_line + skip * (int)launch->line_skip;
#pragma unroll 1
    for (int line = first_line + skip * (int)launch->rest_skip; line < (int)launch->lines;
         line += (int)launch->among_lines.count.extent) {
        place_t place =
            REDUCED_RANK > 1 ? spread(base, launch->rest, REDUCED_RANK - 1, line) : base;
        place = advance(place, &launch->line, begin);
        int term = begin;
#pragma unroll 1
        for (; term + 7 * step < length; term += 8 * step) {
#pragma unroll
            for (int u = 0; u < 8; u++, place = advance(place, &launch->line, step))
                total = combine(
                    total, term_at(INPUT_ARGUMENTS TILE_ARGUMENTS & launch->operands, base, place));
        }
#pragma unroll 1
        for (; term < length; term += step, place = advance(place, &launch->line, step))
            total = combine(
                total, term_at(INPUT_ARGUMENTS TILE_ARGUMENTS & launch->operands, base, place));
    }
    return total;
}

DENSE_KERNEL void entry(INPUT_PARAMETERS GLOBAL output_t *RESTRICT out, const launch_t launch) {
    EACH_MARKED(DECLARE_TILE)
    LOCAL result_t totals[GROUP];
    const swizzle_t unswizzled = {0, 0};
    const result_t identity = result_from_words(launch.identity);
    index_t split = (index_t)GROUP_INDEX;
    place_t first_corner = first_place(&launch.operands);
#pragma unroll
    for (int d = 0; d < RANK; d++)
        first_corner =
            advance(first_corner, &launch.kept_grid[d].tiles,
                    tile_origin(&launch.kept_grid[d], take_index(&split, &launch.kept_grid[d])));
    first_corner.at[OUTPUT] += split * (index_t)launch.split_stride;

#if WHOLE_TILE
    load_tile(INPUT_ARGUMENTS TILE_ARGUMENTS & launch.shape, first_corner, unswizzled);
    const place_t corner = enter_tile(&launch.shape, first_corner);
    BARRIER();
#pragma unroll 1
    for (int output = ITEM_INDEX; output < (int)launch.outputs; output += GROUP * 4) {
        /* Four outputs at once share the walk over the terms. */
        place_t base[4];
        result_t total[4];
#pragma unroll
        for (int u = 0; u < 4; u++) {
            base[u] =
                spread(corner, launch.kept, RANK, min(output + u * GROUP, (int)launch.outputs - 1));
            total[u] = identity;
        }
#pragma unroll 1
        for (int line = 0; line < (REDUCED_RANK > 1 ? (int)launch.lines : 1); line++) {
#pragma unroll 1
            for (int term = 0; term < (int)launch.line.extent; term++) {
#pragma unroll
                for (int u = 0; u < 4; u++) {
                    const place_t place = REDUCED_RANK > 1
                                              ? spread(base[u], launch.rest, REDUCED_RANK - 1, line)
                                              : base[u];
                    total[u] =
                        combine(total[u], term_at(INPUT_ARGUMENTS TILE_ARGUMENTS & launch.operands,
                                                  base[u], advance(place, &launch.line, term)));
                }
            }
        }
#pragma unroll
        for (int u = 0; u < 4; u++)
            if (output + u * GROUP < (int)launch.outputs)
                out[base[u].at[OUTPUT]] = finish(total[u], launch.operands.scalars);
    }
#else
    const int active = ITEM_INDEX < (int)launch.items;
    const int column = index_on(&launch.column);
    const int in_line = index_on(&launch.in_line), first_line = index_on(&launch.among_lines);
    const index_t begin = split * (index_t)launch.span;
    const index_t end = min(begin + (index_t)launch.span, (index_t)launch.tiles);
    result_t total = identity;
#pragma unroll 1
    for (index_t tile = begin; tile < end; tile++) {
        place_t corner = first_corner;
        index_t number = tile, skip = 0;
#pragma unroll
        for (int d = 0; d < REDUCED_RANK; d++) {
            const grid_axis_t *axis = &launch.reduced_grid[d];
            const index_t index = d == REDUCED_RANK - 1 ? number : take_index(&number, axis);
            corner = advance(corner, &axis->tiles, tile_origin(axis, index));
            skip += index * (index_t)axis->step - tile_origin(axis, index);
        }
        load_tile(INPUT_ARGUMENTS TILE_ARGUMENTS & launch.shape, corner, unswizzled);
        BARRIER();
        if (active)
            total = add_terms(INPUT_ARGUMENTS TILE_ARGUMENTS & launch,
                              spread(enter_tile(&launch.shape, corner), launch.kept, RANK, column),
                              in_line, first_line, (int)skip, total);
        BARRIER();
    }

    const int width = (int)launch.outputs;
    const int member = first_line * (int)launch.in_line.count.extent + in_line;
    const int own = member * width + column;
    if (active)
        totals[own] = total;
    for (int members = (int)(launch.in_line.count.extent * launch.among_lines.count.extent);
         members > 1; members = (members + 1) / 2) {
        const int gap = (members + 1) / 2;
        BARRIER();
        if (active && member + gap < members)
            totals[own] = combine(totals[own], totals[own + gap * width]);
    }
    if (active && member == 0)
        out[spread(first_corner, launch.kept, RANK, column).at[OUTPUT]] =
            finish(totals[own], launch.operands.scalars);
#endif
}
