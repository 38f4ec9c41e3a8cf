/* Scans, and reductions that keep their order. A line's terms are cut into chunks. A launch writes
 * each chunk's total or, if `every` is set, every running total. In that case `carries` holds the
 * running totals of the chunks. No identity is needed, so any associative operator will do. */
typedef struct {
    operands_t operands;
    i64 seed[2], seeded; /* if `seeded`, `seed` is an extra term before the first */
    i64 every;
    i64 lines, terms;
    i64 span;                      /* terms per chunk */
    i64 width, inner, team, share; /* these and the dividers are for scan_team.h */
    i64 inner_divider, depth_divider;
    axis_t kept[RANK];
    axis_t reduced[REDUCED_RANK];
} launch_t;

#define SCAN_PARAMETERS                                                                            \
    INPUT_PARAMETERS GLOBAL output_t *RESTRICT out, GLOBAL const result_t *RESTRICT carries,       \
        const launch_t launch

/* Sets *carry to the total before a chunk. Returns 0 if there is none to start from. */
INLINE int carry_into(const launch_t *launch, GLOBAL const result_t *carries, index_t line,
                      index_t chunk, result_t *carry) {
    *carry = result_from_words(launch->seed);
    if (chunk > 0 && launch->every)
        *carry = carries[(chunk - 1) * (index_t)launch->lines + line];
    return chunk > 0 ? launch->every != 0 : launch->seeded != 0;
}

INLINE index_t chunk_end(const launch_t *launch, index_t begin) {
    return (index_t)launch->terms - begin < (index_t)launch->span ? (index_t)launch->terms
                                                                  : begin + (index_t)launch->span;
}
