/* A group takes a chunk, a tile at a time. Loads and stores go through local memory, so that they
 * coalesce while each item scans UNROLL neighbours. An odd UNROLL keeps items in different banks.
 */
KERNEL void entry(SCAN_PARAMETERS) {
    LOCAL result_t tile[GROUP * UNROLL];
    LOCAL result_t totals[2][GROUP];
    const operands_t *operands = &launch.operands;
    const int item = ITEM_INDEX;
    const index_t chunk = (index_t)GROUP_INDEX / (index_t)launch.lines;
    const index_t line = (index_t)GROUP_INDEX - chunk * (index_t)launch.lines;
    const index_t begin = chunk * (index_t)launch.span;
    const index_t end = chunk_end(&launch, begin);
    const place_t base = locate(first_place(operands), launch.kept, RANK, line);

    result_t carry;
    int started = carry_into(&launch, carries, line, chunk, &carry);
    for (index_t first = begin; first < end; first += GROUP * UNROLL, started = 1) {
        const int count = end - first < GROUP * UNROLL ? (int)(end - first) : GROUP * UNROLL;
        for (int i = item; i < count; i += GROUP) {
            const place_t place = locate(base, launch.reduced, REDUCED_RANK, first + i);
            const result_t next =
                evaluate(load_one(INPUT_ARGUMENTS operands, place, 0), operands->scalars);
            tile[i] = i == 0 && started ? combine(carry, next) : next;
        }
        BARRIER();

        const int own = item * UNROLL;
        const int own_end = own + UNROLL < count ? own + UNROLL : count;
        for (int i = own + 1; i < own_end; i++)
            tile[i] = combine(tile[i - 1], tile[i]);
        if (own < count)
            totals[0][item] = tile[own_end - 1];
        int side = 0;
        for (int gap = 1; gap < GROUP; gap *= 2, side ^= 1) {
            BARRIER();
            if (own < count)
                totals[side ^ 1][item] =
                    item < gap ? totals[side][item]
                               : combine(totals[side][item - gap], totals[side][item]);
        }
        BARRIER();

        carry = totals[side][(count - 1) / UNROLL];
        for (int i = item; launch.every && i < count; i += GROUP) {
            const place_t place = locate(base, launch.reduced, REDUCED_RANK, first + i);
            out[place.at[OUTPUT]] =
                i < UNROLL ? tile[i] : combine(totals[side][i / UNROLL - 1], tile[i]);
        }
        BARRIER();
    }
    if (!launch.every && item == 0)
        out[base.at[OUTPUT] + chunk * (index_t)launch.lines] = carry;
}
