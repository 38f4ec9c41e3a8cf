#include "suite/covering/random_case.h"

#include "base/random.h"
#include "suite/covering/spelling.h"

enum { MAX_DEPTH = 3, MAX_CALLS = 5, MAX_ELEMENTS = 1 << 16, MAX_MATRIX_EXTENT = 130, TRIES = 24 };

typedef struct {
    uint64_t random;
    int operations;
    int dtype; /* its level */
    int depth, calls_left;
    bool is_nested;
} drawer;

/* Kernels change their ways near powers of two. */
static int64_t draw_extent(drawer *d, int64_t most) {
    int64_t power = INT64_C(1) << draw_below(&d->random, 64 - __builtin_clzll((uint64_t)most));
    int64_t near = power - 1 + draw_below(&d->random, 3);
    int64_t extent = draw_below(&d->random, 2) ? near : power + draw_below(&d->random, (int)power);
    return extent < 1 ? 1 : extent > most ? most : extent;
}

/* One of the operation's sizes, with other extents. */
static call_size draw_size(drawer *d, const call_factors *f) {
    call_size size = *f->sizes[draw_below(&d->random, f->factors[FACTOR_SIZE].count)];
    bool is_matrix = !(size.traits & (FOR_ARRAYS | FOR_AXES | FOR_VECTORS));
    int64_t room = f->op->traits & HAS_PLAN ? MAX_ELEMENTS / 16 : MAX_ELEMENTS;
    if (size.traits & IS_DEGENERATE)
        return size;
    int rank = size.shape.rank, first = draw_below(&d->random, rank);
    for (int i = 0; i < rank; i++) {
        int64_t *extent = &size.shape.extent[(first + i) % rank];
        *extent = draw_extent(d, is_matrix && room > MAX_MATRIX_EXTENT ? MAX_MATRIX_EXTENT : room);
        room /= *extent;
    }
    size.columns = draw_extent(d, is_matrix ? MAX_MATRIX_EXTENT : 9);
    size.axis = is_matrix ? size.axis : draw_below(&d->random, rank);
    return size;
}

/* Known defects are listed by function, so special values go only to a function that is alone. */
static level_choice draw_levels(drawer *d, const call_factors *f) {
    level_choice choice = {{0}};
    for (int which = 0; which < f->count; which++)
        if (draw_below(&d->random, 2))
            choice.level[which] = draw_below(&d->random, f->factors[which].count);
    if (d->depth == 0 || draw_below(&d->random, 4))
        choice.level[FACTOR_DTYPE] = d->dtype;
    if (d->is_nested)
        choice.level[FACTOR_VALUES] = 0;
    return choice;
}

static bool nests(const operation *op) {
    return !(op->traits & (GIVES_TUPLE | GIVES_SPARSE | HAS_PLAN)) && op->id != OP_custom &&
           op->id != OP_empty && op->id != OP_empty_like;
}

static bool nest(case_speller *s, const call_size *size) {
    drawer *d = s->context;
    const operation *op = covered_operation(draw_below(&d->random, d->operations));
    if (d->depth == MAX_DEPTH || d->calls_left == 0 || !nests(op))
        return false;
    call_factors f;
    factors_make(op, &f);
    bool fits = f.sizes[0]->traits & FOR_ARRAYS;
    if (fits) {
        d->calls_left--;
        d->depth++;
        level_choice choice = draw_levels(d, &f);
        spell_call(s, &f, &choice, size);
        d->depth--;
    }
    factors_free(&f);
    return fits;
}

static test_case *draw_case(drawer *d, const call_factors *f) {
    static const char *const options[] = {"", "",           "",          "",
                                          "", "; index=64", "; width=1", "; width=2"};
    d->dtype = draw_below(&d->random, 4) ? draw_below(&d->random, REF_NO_DTYPE) : 0;
    d->calls_left = d->is_nested ? 1 + draw_below(&d->random, MAX_CALLS) : 0;
    case_speller speller = {.nest = nest, .context = d};
    call_size size = draw_size(d, f);
    level_choice choice = draw_levels(d, f);
    spell_call(&speller, f, &choice, &size);
    return spelled_case(&speller, options[draw_below(&d->random, COUNT_OF(options))]);
}

/* Two long axes may be broadcast against each other. */
static bool is_huge(const test_case *c) {
    for (int i = 0; i < c->result_count; i++)
        if (ref_shape_size(&c->results[i].shape) > 1 << 25)
            return true;
    return c->operations > 0x1p32;
}

/* An operation gets several tries, or those with many rules would be rare. */
char *random_case_id(uint64_t seed) {
    drawer d = {.random = seed, .operations = 1};
    while (covered_operation(d.operations))
        d.operations++;
    test_case *c = NULL;
    while (!c) {
        call_factors f;
        factors_make(covered_operation(draw_below(&d.random, d.operations)), &f);
        d.is_nested = draw_below(&d.random, 3) > 0 && nests(f.op);
        for (int tries = 0; tries < TRIES && !c; tries++) {
            c = draw_case(&d, &f);
            if (c && is_huge(c)) {
                case_free(c);
                c = NULL;
            }
        }
        factors_free(&f);
    }
    char *id = string_format("%s", c->id);
    case_free(c);
    return id;
}
