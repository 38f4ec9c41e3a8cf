/* The one-pass scan of scan_chained.h, for lines that lie side by side. A tile has TILE lines, and
 * each of the TEAM items of a line takes UNROLL terms. The tree of posted totals has a branch for
 * each of them, so that an item waits for one total at each level. */
typedef struct {
    operands_t operands;
    i64 seed[2], seeded;
    i64 terms, lines, tiles;
    axis_t blocks; /* of TILE lines; only its extent is used */
    axis_t along;
    axis_t kept[RANK];
} launch_t;

#define TEAM (GROUP / TILE)

DENSE_KERNEL void entry(INPUT_PARAMETERS GLOBAL output_t *RESTRICT out, volatile GLOBAL u64 *board,
                        const launch_t launch) {
    LOCAL result_t totals[2][TEAM][TILE];
    LOCAL u32 ticket;
    const operands_t *operands = &launch.operands;
    const int member = ITEM_INDEX / TILE, column = ITEM_INDEX & (TILE - 1);
    if (ITEM_INDEX == 0)
        ticket = INCREMENT((GLOBAL u32 *)board);
    BARRIER();
    const index_t lines = (index_t)launch.lines, terms = (index_t)launch.terms;
    const index_t tile = divide_by_extent((index_t)ticket, &launch.blocks);
    const index_t line = ((index_t)ticket - tile * (index_t)launch.blocks.extent) * TILE + column;
    const index_t first = (tile * TEAM + member) * UNROLL;
    const int is_real = line < lines;
    const place_t base = locate(first_place(operands), launch.kept, RANK, min(line, lines - 1));

    result_t running[UNROLL];
#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        const place_t place = advance(base, &launch.along, min(first + u, terms - 1));
        running[u] = evaluate(load_one(INPUT_ARGUMENTS operands, place, 0), operands->scalars);
    }
#pragma unroll
    for (int u = 1; u < UNROLL; u++)
        running[u] = combine(running[u - 1], running[u]);
    totals[1][member][column] = running[UNROLL - 1];
    BARRIER();

    result_t total = totals[1][0][column], carry = total;
    for (int i = 1; i < TEAM; i++) {
        carry = i == member ? total : carry;
        total = combine(total, totals[1][i][column]);
    }
    int carried = member > 0, posts = is_real && member == TEAM - 1, turn = 0;
    index_t row = 0;
    for (index_t own = tile, count = (index_t)launch.tiles; count > 1;
         row += count, own /= TEAM, count = (count + TEAM - 1) / TEAM, turn ^= 1) {
        const int before = (int)(own & (TEAM - 1));
        if (posts)
            post_total(board, 1 + (row + own) * lines + line, total);
        if (member < before)
            totals[turn][member][column] =
                is_real ? await_total(board, 1 + (row + own - before + member) * lines + line)
                        : total;
        BARRIER();
        if (before > 0) {
            result_t span = totals[turn][0][column];
            for (int i = 1; i < before; i++)
                span = combine(span, totals[turn][i][column]);
            carry = carried ? combine(span, carry) : span;
            total = combine(span, total);
            carried = 1;
        }
        posts &= before == TEAM - 1;
    }
    if (launch.seeded)
        carry = carried ? combine(result_from_words(launch.seed), carry)
                        : result_from_words(launch.seed);
    carried |= launch.seeded != 0;
#pragma unroll
    for (int u = 0; u < UNROLL; u++)
        if (is_real && first + u < terms)
            out[advance(base, &launch.along, first + u).at[OUTPUT]] =
                finish(carried ? combine(carry, running[u]) : running[u], operands->scalars);
}
