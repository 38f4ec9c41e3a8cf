/* An item takes a whole chunk, and its neighbours take the neighbouring lines. */
KERNEL void entry(SCAN_PARAMETERS) {
    const operands_t *operands = &launch.operands;
    const index_t item = (index_t)GROUP_INDEX * GROUP + ITEM_INDEX;
    const index_t chunk = item / (index_t)launch.lines;
    const index_t line = item - chunk * (index_t)launch.lines;
    if ((i64)chunk * launch.span >= launch.terms)
        return;
    const index_t begin = chunk * (index_t)launch.span;
    const index_t end = chunk_end(&launch, begin);
    const place_t base = locate(first_place(operands), launch.kept, RANK, line);

    result_t total;
    int started = carry_into(&launch, carries, line, chunk, &total);
    for (index_t first = begin; first < end; first += UNROLL) {
        result_t next[UNROLL];
        index_t out_at[UNROLL];
#pragma unroll
        for (int u = 0; u < UNROLL; u++) {
            const place_t place =
                locate(base, launch.reduced, REDUCED_RANK, min(first + u, end - 1));
            next[u] = evaluate(load_one(INPUT_ARGUMENTS operands, place, 0), operands->scalars);
            out_at[u] = place.at[OUTPUT];
        }
#pragma unroll
        for (int u = 0; u < UNROLL; u++, started = 1) {
            /* Past the end, this writes the last total again. A branch would delay the load. */
            const result_t joined = started ? combine(total, next[u]) : next[u];
            total = first + u < end ? joined : total;
            if (launch.every)
                out[out_at[u]] = finish(total, operands->scalars);
        }
    }
    if (!launch.every)
        out[base.at[OUTPUT] + chunk * (index_t)launch.lines] = finish(total, operands->scalars);
}
