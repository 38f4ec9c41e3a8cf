/* A group takes a chunk of `width` lines, a tile at a time, and `team` items share each line. Loads
 * and stores go through local memory in the order of the array: `inner` neighbouring lines, then
 * their terms, then further lines. With WHOLE_TILE the lines are short and follow each other in
 * memory, so a tile is one run of points. */

/* One padding slot in every 32 avoids most bank conflicts, but causes them in some rows. */
#define SLOT(point) ((point) + (UNPADDED ? 0 : (point) / 32))
/* Constant offsets save a register for each of an item's points. */
#define LOADED_SLOT(u) (GROUP % 32 ? SLOT(item + (u)*GROUP) : SLOT(item) + (u)*SLOT(GROUP))

/* A point beyond the remaining lines or terms is clamped to the last one, and *is_real is 0. */
INLINE place_t locate_point(const launch_t *launch, int point, index_t first_line, index_t first,
                            int count, int *is_real) {
#if WHOLE_TILE
    const int points =
        (int)min((index_t)launch->width, (index_t)launch->lines - first_line) * count;
    *is_real = point < points;
    return advance(first_place(&launch->operands), launch->reduced,
                   first_line * count + min(point, points - 1));
#else
    const int row = divide_small(point, launch->inner_divider);
    const int outer = divide_small(row, launch->depth_divider);
    const int term = row - outer * (int)(launch->team * launch->share);
    const int line = point - (row - outer) * (int)launch->inner;
    const int lines = (int)min((index_t)launch->width, (index_t)launch->lines - first_line);
    *is_real = line < lines && term < count;
    return locate(locate(first_place(&launch->operands), launch->kept, RANK,
                         first_line + min(line, lines - 1)),
                  launch->reduced, REDUCED_RANK, first + min(term, count - 1));
#endif
}

#if WHOLE_TILE
DENSE_KERNEL
#else
KERNEL
#endif
void entry(SCAN_PARAMETERS) {
    LOCAL result_t tile[SLOT(GROUP * UNROLL)];
    LOCAL result_t totals[2][GROUP];
    const operands_t *operands = &launch.operands;
    const int item = ITEM_INDEX;
    const int inner = WHOLE_TILE ? 1 : (int)launch.inner, team = (int)launch.team,
              share = (int)launch.share;
    const index_t blocks = ((index_t)launch.lines - 1) / (index_t)launch.width + 1;
    const index_t chunk = (index_t)GROUP_INDEX / blocks;
    const index_t first_line = ((index_t)GROUP_INDEX - chunk * blocks) * (index_t)launch.width;
    const index_t begin = chunk * (index_t)launch.span;
    const index_t end = chunk_end(&launch, begin);
    /* Avoids item / inner with item % inner: PoCL 5 and 6 get the item index wrong after that
     * pair. */
    const int row = divide_small(item, launch.inner_divider), within = item - row * inner;
    const int member = row % team;
    const int column = row / team * inner + within;
    const int own =
        WHOLE_TILE ? column * (int)launch.terms + member * share : row * share * inner + within;
    const int active = column < (int)launch.width && first_line + column < (index_t)launch.lines;
    const index_t line = active ? first_line + column : first_line;

    result_t carry;
    int started = carry_into(&launch, carries, line, chunk, &carry), is_real;
    for (index_t first = begin; first < end; first += team * share, started = 1) {
        const int count = (int)min(end - first, (index_t)(team * share));
        const int own_count = active ? min(count - member * share, share) : 0;
        result_t next[UNROLL];
#pragma unroll
        for (int u = 0; u < UNROLL; u++) {
            const place_t place =
                locate_point(&launch, item + u * GROUP, first_line, first, count, &is_real);
            next[u] = evaluate(load_one(INPUT_ARGUMENTS operands, place, 0), operands->scalars);
        }
#pragma unroll
        for (int u = 0; u < UNROLL; u++)
            tile[LOADED_SLOT(u)] = next[u];
        BARRIER();

        result_t total = carry;
        for (int i = 0; i < own_count; i++) {
            const result_t term = tile[SLOT(own + i * inner)];
            total = i > 0 || (member == 0 && started) ? combine(total, term) : term;
            tile[SLOT(own + i * inner)] = total;
        }
        int side = 0;
        totals[side][item] = total;
        for (int gap = 1; gap < team; gap *= 2, side ^= 1) {
            BARRIER();
            if (own_count > 0 && member >= gap)
                total = combine(totals[side][item - gap * inner], total);
            totals[side ^ 1][item] = total;
        }
        BARRIER();

        carry = totals[side][active ? item + ((count - 1) / share - member) * inner : item];
        for (int i = 0; launch.every && member > 0 && i < own_count; i++)
            tile[SLOT(own + i * inner)] =
                combine(totals[side][item - inner], tile[SLOT(own + i * inner)]);
        BARRIER();
#if WHOLE_TILE
#pragma unroll
#endif
        for (int u = 0; WHOLE_TILE ? u < UNROLL : launch.every && u < share; u++) {
            const place_t place =
                locate_point(&launch, item + u * GROUP, first_line, first, count, &is_real);
            if (is_real)
                out[place.at[OUTPUT]] = finish(tile[LOADED_SLOT(u)], operands->scalars);
        }
    }
    if (!launch.every && active && member == 0)
        out[locate(first_place(operands), launch.kept, RANK, line).at[OUTPUT] +
            chunk * (index_t)launch.lines] = finish(carry, operands->scalars);
}
