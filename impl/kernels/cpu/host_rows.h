/* The CPU version of gpu/rows.h. A group takes `height` rows. Each stage reads the row again, from
 * the cache, into LANES separate totals. */
typedef struct {
    operands_t operands;
    i64 rows, height;
    i64 rank;
    axis_t along;
    axis_t kept[];
} launch_t;

INLINE inputs_t with_totals(inputs_t x, totals_t totals) {
    x.totals = totals;
    return x;
}

#define POINT(i) with_totals(load_one(INPUT_ARGUMENTS operands, place, i), totals)
#define ADD_POINT(k, lane, i)                                                                      \
    total[lane] = OF_STAGE(combine, k)(total[lane], OF_STAGE(term, k)(POINT(i), operands->scalars))
#define RUN_STAGE(k, type)                                                                         \
    {                                                                                              \
        _Alignas(LINE_BYTES) type total[LANES];                                                    \
        for (int i = 0; i < LANES; i++)                                                            \
            total[i] = OF_STAGE(identity, k)(operands->scalars);                                   \
        i64 done = 0;                                                                              \
        for (; done + LANES <= length; done += LANES)                                              \
            for (int i = 0; i < LANES; i++)                                                        \
                ADD_POINT(k, i, done + i);                                                         \
        for (i64 i = 0; i < length - done; i++)                                                    \
            ADD_POINT(k, i, done + i);                                                             \
        _Pragma("GCC unroll 8") for (int half = LANES / 2; half > 0;                               \
                                     half /= 2) for (int i = 0; i < half; i++) total[i] =          \
            OF_STAGE(combine, k)(total[i], total[i + half]);                                       \
        totals.of##k = total[0];                                                                   \
        OF_STAGE(derive, k)(&totals, operands->scalars);                                           \
    }

void entry(void *const *buffers, const launch_t *launch, i64 group) {
    TAKE_BUFFERS
    const operands_t private_operands = launch->operands;
    const operands_t *operands = &private_operands;
    const i64 length = launch->along.extent;
    const i64 end = smaller((group + 1) * launch->height, launch->rows);
    for (i64 row = group * launch->height; row < end; row++) {
        const place_t place = locate(first_place(operands), launch->kept, (int)launch->rank, row);
        totals_t totals = {0};
        EACH_STAGE(RUN_STAGE)
#pragma GCC ivdep
        for (i64 i = 0; i < (COLUMNS ? length : 1); i++)
            out[place.at[OUTPUT] + i * OUTPUT_STEP] = evaluate(POINT(i), operands->scalars);
    }
}
