/* Moves each value to its place. A tile is sorted in local memory first, so that global stores are
 * contiguous. With COLUMNS, each value's original column moves with it. In the last pass COLUMNS is
 * 2: then only the columns are written, as i64.
 *
 * Without CHAINED, `table` has running totals along each row. With it, as in Onesweep (Adinets and
 * Merrill, 2022), `table` is a board on which each tile posts its counts for later tiles. Its first
 * row holds the ticket counters. `row_counts` has each pass's counts for whole rows, and this pass
 * adds up those of the next. */
#define POSTED (1u << 30)
#define POSTED_TOTAL (1u << 31) /* the count includes all that goes before the tile */
#define POSTS_AT_ONCE 2

/* Odd passes flip POSTED_TOTAL. The totals of the pass before then read as not posted, so the board
 * is cleared only once. */
INLINE u32 flipped(u32 post, const launch_t *launch) {
    return post ^ (u32)launch->pass * POSTED_TOTAL;
}

INLINE u32 look_back(volatile GLOBAL u32 *own_post, int earlier_tiles, const launch_t *launch) {
    u32 total = 0;
    for (int back = 1; back <= earlier_tiles;) {
        u32 posts[POSTS_AT_ONCE];
#pragma unroll
        for (int i = 0; i < POSTS_AT_ONCE; i++)
            posts[i] = flipped(own_post[-min(back + i, earlier_tiles) * GROUP], launch);
        int goes_on = 1;
#pragma unroll
        for (int i = 0; i < POSTS_AT_ONCE; i++) {
            goes_on &= back <= earlier_tiles && posts[i] >= POSTED;
            total += goes_on ? posts[i] % POSTED : 0;
            back += !goes_on ? 0 : posts[i] >= POSTED_TOTAL ? earlier_tiles : 1;
        }
    }
    return total;
}

/* A bit for each item of the warp that has this digit. `holders` is the warp's row of zeros. On
 * NVIDIA's cards, a vote on each bit is quicker than the bank conflicts of random digits. */
INLINE u32 find_alike(u32 digit, IN_LOCAL u32 *holders) {
#if HAS_VOTES
    u32 alike = ~0u;
#pragma unroll
    for (u32 bit = 1; bit < GROUP; bit *= 2) {
        u32 same;
        asm volatile("{.reg .pred set; setp.ne.u32 set, %1, 0;"
                     "vote.sync.ballot.b32 %0, set, 0xffffffff; @!set not.b32 %0, %0;}"
                     : "=r"(same)
                     : "r"(digit & bit));
        alike &= same;
    }
    return alike;
#else
    SET_BITS(&holders[digit], 1u << ITEM_INDEX % WARP);
    WARP_BARRIER();
    return holders[digit];
#endif
}

DENSE_KERNEL void entry(INPUT_PARAMETERS GLOBAL element0_t *RESTRICT out,
                        volatile GLOBAL u32 *table, GLOBAL u32 *row_counts,
                        GLOBAL const u32 *RESTRICT columns, GLOBAL u32 *RESTRICT out_columns,
                        const launch_t launch) {
    LOCAL element0_t sorted[GROUP * UNROLL];
    LOCAL u32 sorted_columns[COLUMNS ? GROUP * UNROLL : 1];
    LOCAL u32 holders[WARPS][GROUP]; /* first counts; then a bit for each item with this digit */
    LOCAL u16 next_places[WARPS][GROUP];
    LOCAL u32 moves[GROUP]; /* for each digit: its place in the row minus its place in the tile */
    LOCAL u32 next_counts[GROUP];
    LOCAL u32 ticket;
    const int item = ITEM_INDEX, warp = item / WARP;
    const u32 own_bit = 1u << item % WARP;
    if (item == 0)
        ticket = CHAINED ? INCREMENT((GLOBAL u32 *)table + launch.pass) : (u32)GROUP_INDEX;
    next_counts[item] = 0;
#pragma unroll
    for (int w = 0; w < WARPS; w++)
        holders[w][item] = 0;
    BARRIER();
    const radix_tile_t tile = find_tile(&launch, (index_t)ticket);
    element0_t values[UNROLL];
    load_values(in0, &launch, tile, values);
#if COLUMNS
    u32 own_columns[UNROLL];
#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        const index_t at = tile.start + min(own_place(u), tile.size - 1);
        own_columns[u] = launch.pass == 0 ? (u32)(at - tile.row_start) : columns[at];
    }
#endif
#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        INCREMENT(&holders[warp][own_digit(values, u, &launch, tile, 0)]);
        if (CHAINED && !launch.is_last)
            INCREMENT(&next_counts[own_digit(values, u, &launch, tile, 8)]);
    }
    BARRIER();

    u32 count = 0;
#pragma unroll
    for (int w = 0; w < WARPS; w++) {
        next_places[w][item] = (u16)count;
        count += holders[w][item];
        holders[w][item] = 0;
    }
    u32 end = count, in_row = 0;
#if CHAINED
    volatile GLOBAL u32 *own_post = table + ((index_t)ticket + 1) * GROUP + item;
    row_counts += ((index_t)launch.pass * (index_t)launch.rows + tile.row) * GROUP + item;
    if (tile.number > 0)
        *own_post = flipped(POSTED | without_padding(count, tile), &launch);
    for (int digit = 1; tile.number == 0 && digit <= item; digit++)
        in_row += row_counts[-digit];
#endif
    /* The running sum of the counts, 16 digits at a time. */
    moves[item] = count;
    BARRIER();
    for (int digit = item & ~15; digit < item; digit++)
        end += moves[digit];
    BARRIER();
    moves[item] = end;
    BARRIER();
    for (int digit = 15; digit < (item & ~15); digit += 16)
        end += moves[digit];
#pragma unroll
    for (int w = 0; w < WARPS; w++)
        next_places[w][item] += (u16)(end - count);
    BARRIER();

#if HAS_VOTES
#pragma unroll
#endif
    for (int u = 0; u < UNROLL; u++) {
        const u32 digit = own_digit(values, u, &launch, tile, 0);
        const u32 alike = find_alike(digit, holders[warp]);
        const u32 place = next_places[warp][digit] + COUNT_BITS(alike & (own_bit - 1));
        WARP_BARRIER();
        if (alike >> item % WARP == 1) {
            next_places[warp][digit] = (u16)(place + 1);
            if (!HAS_VOTES)
                holders[warp][digit] = 0;
        }
        sorted[place] = values[u];
#if COLUMNS
        sorted_columns[place] = own_columns[u];
#endif
        WARP_BARRIER();
    }
#if CHAINED
    in_row += look_back(own_post, tile.number, &launch);
    *own_post = flipped(POSTED_TOTAL | (in_row + without_padding(count, tile)), &launch);
#else
    in_row = item > 0 || tile.number > 0 ? table[tile.entry - 1] : 0;
#endif
    moves[item] = in_row - (end - count);
    BARRIER();

    if (CHAINED && !launch.is_last)
        ADD_TO(row_counts + (index_t)launch.rows * GROUP, without_padding(next_counts[item], tile));
#pragma unroll 4
    for (int u = 0; u < UNROLL; u++) {
        const int place = min(item + u * GROUP, tile.size - 1);
        const element0_t value = sorted[place];
        const index_t at = tile.row_start + (index_t)(moves[digit_of(value, &launch, 0)] + place);
#if COLUMNS == 2
        ((GLOBAL i64 *)out_columns)[launch.columns_start + at] = sorted_columns[place];
#else
        out[(index_t)launch.operands.start[OUTPUT] + at] = value;
#endif
#if COLUMNS == 1
        out_columns[at] = sorted_columns[place];
#endif
    }
}
