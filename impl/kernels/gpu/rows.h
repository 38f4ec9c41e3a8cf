/* An expression whose reductions all run along the same rows, such as a softmax. `team` items share
 * a row, and a group has `width` rows. With ACROSS, neighbouring items take neighbouring rows. Each
 * stage finds one total for the row, and a last pass writes the result. With WHOLE_TILE a row fits
 * in UNROLL packs for each item, so the MARKED inputs are read once and stay in registers. With
 * COLUMNS the result has every point of a row, and otherwise one value for each row. TILE is
 * `team` where that is worth fixing, and otherwise 0. */
typedef struct {
    operands_t operands;
    i64 rows;
    i64 team, width;
    i64 item_divider; /* by `width` with ACROSS, and otherwise by `team` */
    axis_t along;     /* a row, in packs */
    axis_t kept[RANK];
} launch_t;

/* Known strides let the compiler read an input that is the SAME along the row only once, and reach
 * a dense one by constant offsets. */
#define PIN_INPUT(n, type, access) PIN_##access(n)
#define PIN_SAME(n) place.at[n] = base.at[n];
#define PIN_DENSE(n) place.at[n] = base.at[n] + at * LANES;
#define PIN_WORDS PIN_DENSE
#define PIN_STRIDED(n)
#define PIN_POSITION(n)
#define PIN_COUNTING(n)
#define PIN_WHOLE(n)
/* A team is no larger than it must be, so its first packs lie inside any row that it is used for.
 */
#define IS_SURELY_INSIDE (TILE && (u + 1) * TILE <= (TILE - 1) * UNROLL + 1)
#define IS_INSIDE (IS_SURELY_INSIDE || first + u * team < packs)
/* Past the end of the row, it loads the last pack again. A branch would delay the loads. */
#define FETCH_PACK(each_input)                                                                     \
    const index_t at = IS_SURELY_INSIDE ? first + u * team : min(first + u * team, packs - 1);     \
    place_t place = advance(base, &launch.along, at);                                              \
    loaded_t *loaded = &held[u];                                                                   \
    EACH_INPUT(PIN_INPUT)                                                                          \
    each_input(FETCH_INPUT)
#define EACH_PACK _Pragma("unroll") for (int u = 0; u < UNROLL; u++)
#define EACH_LANE _Pragma("unroll") for (int i = 0; i < LANES; i++)
#define TAKE_LANE                                                                                  \
    inputs_t x;                                                                                    \
    EACH_INPUT(UNPACK_INPUT)                                                                       \
    x.totals = totals;
#define FETCH_MARKED                                                                               \
    EACH_PACK {                                                                                    \
        FETCH_PACK(EACH_MARKED)                                                                    \
    }

#undef EACH_ROUND
#undef FETCH_ROUND
#if WHOLE_TILE
#define EACH_ROUND
#define FETCH_ROUND
#else
#define EACH_ROUND for (first = member; first < packs; first += UNROLL * team)
#define FETCH_ROUND FETCH_MARKED
#endif

#define DECLARE_SLOTS(k, type) LOCAL type slots##k[GROUP];
/* The team's totals are joined four at a time, since barriers cost more than the joining. */
#define RUN_STAGE(k, type)                                                                         \
    {                                                                                              \
        type total = OF_STAGE(identity, k)(operands->scalars);                                     \
        EACH_ROUND {                                                                               \
            FETCH_ROUND                                                                            \
            EACH_PACK {                                                                            \
                FETCH_PACK(EACH_UNMARKED)                                                          \
                type more = total;                                                                 \
                EACH_LANE {                                                                        \
                    TAKE_LANE                                                                      \
                    more = OF_STAGE(combine, k)(more, OF_STAGE(term, k)(x, operands->scalars));    \
                }                                                                                  \
                total = IS_INSIDE ? more : total;                                                  \
            }                                                                                      \
        }                                                                                          \
        slots##k[item] = total;                                                                    \
        for (int members = team, gap; members > 1; members = gap) {                                \
            gap = (members + 3) >> 2;                                                              \
            BARRIER();                                                                             \
            if (in_team && member < gap) {                                                         \
                _Pragma("unroll") for (int j = 1; j < 4; j++) if (member + j * gap < members)      \
                    total = OF_STAGE(combine, k)(total, slots##k[item + j * gap * apart]);         \
                slots##k[item] = total;                                                            \
            }                                                                                      \
        }                                                                                          \
        BARRIER();                                                                                 \
        totals.of##k = slots##k[item - member * apart];                                            \
        OF_STAGE(derive, k)(&totals, operands->scalars);                                           \
    }

KERNEL void entry(INPUT_PARAMETERS GLOBAL result_t *RESTRICT out, const launch_t launch) {
    EACH_STAGE(DECLARE_SLOTS)
    const operands_t *operands = &launch.operands;
    const int item = ITEM_INDEX, team = TILE ? TILE : (int)launch.team;
    const int width = (int)launch.width;
    const int slow = divide_small(item, launch.item_divider);
    const int fast = item - slow * (ACROSS ? width : team);
    const int member = ACROSS ? slow : fast, column = ACROSS ? fast : slow;
    const int apart = ACROSS ? width : 1, in_team = item < team * width;
    const index_t packs = (index_t)launch.along.extent, rows = (index_t)launch.rows;
    const index_t row = (index_t)GROUP_INDEX * width + column;
    const int writes = in_team && row < rows;
    const place_t base = locate(first_place(operands), launch.kept, RANK, min(row, rows - 1));
    loaded_t held[UNROLL];
    totals_t totals;
    index_t first = min(member, team - 1);
#if WHOLE_TILE
    FETCH_MARKED
#endif
    EACH_STAGE(RUN_STAGE)

#if COLUMNS
    EACH_ROUND {
        FETCH_ROUND
        EACH_PACK {
            FETCH_PACK(EACH_UNMARKED)
            pack_result_t result;
            EACH_LANE {
                TAKE_LANE
                result.lane[i] = evaluate(x, operands->scalars);
            }
            if (writes && IS_INSIDE)
                store_pack(&out[OUTPUT_DENSE ? base.at[OUTPUT] + at * LANES : place.at[OUTPUT]],
                           result);
        }
    }
#else
    if (writes && member == 0) {
        inputs_t x = load_one(INPUT_ARGUMENTS operands, base, 0);
        x.totals = totals;
        out[base.at[OUTPUT]] = evaluate(x, operands->scalars);
    }
#endif
}
