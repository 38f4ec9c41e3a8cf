/* A reduction in which `team` items share an output and a group holds `width` outputs. With ACROSS,
 * neighbouring items and the lanes of a pack take neighbouring outputs; otherwise they take
 * neighbouring terms of one output. Long reductions are split over groups, which write partial
 * results for a second launch. */
typedef struct {
    operands_t operands;
    i64 identity[2];
    i64 outputs, terms; /* with ACROSS `outputs` counts packs; otherwise `terms` does */
    i64 tail;           /* terms outside the whole packs */
    i64 max_head;
    i64 team, width;
    i64 blocks; /* groups per split */
    i64 span;   /* terms per split */
    i64 split_stride;
    axis_t kept[RANK];
    axis_t reduced[REDUCED_RANK];
} launch_t;

/* A MARKED input's rows may start unaligned, so packs start at each row's first aligned term. */
#define SKIP_HEAD(n, type, access)                                                                 \
    head = (int)(-start.at[n] & (index_t)launch.max_head);                                         \
    _Pragma("unroll") for (int input = 0; input < OUTPUT; input++) base.at[input] +=               \
        head * (index_t)operands->step[input];
#define RESULTS (ACROSS ? LANES : 1)
#define TOTALS (ACROSS || LANES < 2 ? LANES : 2)

KERNEL void entry(INPUT_PARAMETERS GLOBAL output_t *RESTRICT out, const launch_t launch) {
    LOCAL result_t totals[RESULTS][GROUP];
    const operands_t *operands = &launch.operands;
    const int item = ITEM_INDEX;
    const int team = (int)launch.team;
    const int width = (int)launch.width;
    const int member = ACROSS ? item / width : item % team;
    const int column = ACROSS ? item % width : item / team;
    const index_t split = (index_t)GROUP_INDEX / (index_t)launch.blocks;
    const index_t output = ((index_t)GROUP_INDEX - split * (index_t)launch.blocks) * width + column;
    const int active = member < team && column < width && output < (index_t)launch.outputs;
    const place_t start = locate(first_place(operands), launch.kept, RANK, active ? output : 0);
    place_t base = start;
    int head = 0;
    EACH_MARKED(SKIP_HEAD)

    pack_result_t total;
#pragma unroll
    for (int i = 0; i < LANES; i++)
        total.lane[i] = result_from_words(launch.identity);
    const index_t begin = split * (index_t)launch.span;
    const index_t left = (index_t)launch.terms - begin;
    const index_t end =
        active ? begin + (left < (index_t)launch.span ? left : (index_t)launch.span) : 0;
    for (index_t term = begin + member; term < end; term += UNROLL * team) {
        loaded_t x[UNROLL];
#pragma unroll
        for (int u = 0; u < UNROLL; u++)
            if (term + u * team < end)
                load_pack(INPUT_ARGUMENTS operands,
                          locate(base, launch.reduced, REDUCED_RANK, term + u * team), &x[u]);
#pragma unroll
        for (int u = 0; u < UNROLL; u++) {
            if (term + u * team < end) {
#pragma unroll
                for (int i = 0; i < LANES; i++)
                    total.lane[i % TOTALS] =
                        combine(total.lane[i % TOTALS], evaluate_lane(&x[u], i, operands));
            }
        }
    }
#if !ACROSS && LANES > 1
#pragma unroll
    for (int i = 1; i < TOTALS; i++)
        total.lane[0] = combine(total.lane[0], total.lane[i]);
    for (int i = member; active && split == 0 && i < (int)launch.tail; i += team) {
        const inputs_t x = load_one(INPUT_ARGUMENTS operands, start,
                                    i < head ? i : (index_t)launch.terms * LANES + i);
        total.lane[0] = combine(total.lane[0], evaluate(x, operands->scalars));
    }
#endif

#pragma unroll
    for (int i = 0; i < RESULTS; i++)
        totals[i][item] = total.lane[i];
    for (int members = team; members > 1; members = (members + 1) / 2) {
        const int gap = (members + 1) / 2;
        BARRIER();
        if (active && member + gap < members) {
#pragma unroll
            for (int i = 0; i < RESULTS; i++)
                totals[i][item] =
                    combine(totals[i][item], totals[i][item + (ACROSS ? gap * width : gap)]);
        }
    }
    if (active && member == 0) {
#pragma unroll
        for (int i = 0; i < RESULTS; i++)
            out[base.at[OUTPUT] + split * (index_t)launch.split_stride + i] =
                finish(totals[i][item], operands->scalars);
    }
}
