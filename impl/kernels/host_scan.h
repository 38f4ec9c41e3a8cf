/* scan.h for the CPU. A group takes one chunk of up to LANES neighbouring lines. */
typedef struct {
    operands_t operands;
    i64 seed[2], seeded;
    i64 every;
    i64 lines, terms;
    i64 span;
    i64 width;
    i64 rank, reduced_rank;
    axis_t columns;
    axis_t axes[]; /* the other kept ones, then the reduced ones */
} launch_t;

void entry(void *const *buffers, const launch_t *launch, i64 group) {
    TAKE_BUFFERS
    const result_t *carries = buffers[OPERANDS];
    const operands_t private_operands = launch->operands;
    const operands_t *operands = &private_operands;
    const i64 across = (launch->columns.extent - 1) / launch->width + 1;
    const i64 rows = launch->lines / launch->columns.extent;
    const i64 left = group % across * launch->width;
    const i64 row = group / across % rows;
    const i64 chunk = group / across / rows;
    const i64 width = smaller(launch->width, launch->columns.extent - left);
    const i64 end = smaller((chunk + 1) * launch->span, launch->terms);
    const i64 out_step = operands->step[OUTPUT];
    const int every = launch->every != 0;
    const place_t base =
        advance(locate(first_place(operands), launch->axes, (int)launch->rank, row),
                &launch->columns, left);

    result_t total[LANES];
    int started = chunk > 0 ? every : launch->seeded != 0;
    for (i64 i = 0; i < width; i++)
        total[i] =
            chunk > 0 && every
                ? carries[(chunk - 1) * launch->lines + row * launch->columns.extent + left + i]
                : result_from_words(launch->seed);
    for (i64 term = chunk * launch->span; term < end; term++, started = 1) {
        const place_t place =
            locate(base, launch->axes + launch->rank, (int)launch->reduced_rank, term);
        for (i64 i = 0; i < width; i++) {
            const result_t next =
                evaluate(load_one(INPUT_ARGUMENTS operands, place, i), operands->scalars);
            total[i] = started ? combine(total[i], next) : next;
            if (every)
                out[place.at[OUTPUT] + i * out_step] = total[i];
        }
    }
    for (i64 i = 0; i < width && !every; i++)
        out[base.at[OUTPUT] + chunk * launch->lines + i * out_step] = total[i];
}
