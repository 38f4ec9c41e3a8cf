/* ref_fast_accept for sums, folds and extremes, and for scans. Sums are
 * computed in double, which is ample for f32. An f64 sum is accepted only if it is exact. */
#include "evaluate/totals.h"
#include "fast/columns.h"

#include <float.h>
#include <stdlib.h>

/* Outputs go in tiles, so that terms far apart still share cache lines with their neighbours. */
enum { TILE = 32, CHUNK = 1 << 14, MANY_TILES = 1024 };

typedef struct {
    int64_t count;
    double real, magnitude;
    int64_t whole;
    int64_t nonzero, index;
    bool has_fraction;
} subtotal;

typedef struct {
    const claim *claim;
    const ref_node *node;
    const reduction *plan;
    ref_dtype term_type;
    bool is_rough;
    atomic_bool holds;
} audit;

static void add_reals(subtotal *s, const double *terms, int count) {
    double sum = s->real, magnitude = s->magnitude;
    int64_t nonzero = 0;
    bool fraction = false;
    for (int i = 0; i < count; i++) {
        double size = fabs(terms[i]);
        sum += terms[i];
        magnitude += size;
        nonzero += size != 0;
        /* Past 2^52 this may take a whole number for a fraction, which only costs time. */
        fraction |= size + 0x1p52 - 0x1p52 != size;
    }
    s->real = sum;
    s->magnitude = magnitude;
    s->nonzero += nonzero;
    s->has_fraction |= fraction;
}

static void fold_in(const audit *a, subtotal *s, double real, int64_t whole, bool is_first) {
    const application *how = &a->node->how;
    if (is_whole_type(a->term_type))
        s->whole = is_first ? whole
                            : (int64_t)(uint64_t)integer_at(how, widened(a->term_type, s->whole),
                                                            widened(a->term_type, whole));
    else
        s->real = is_first ? real : how->row->basic((double[MAX_ARITY]){s->real, real}, false);
}

static inline bool beats(const audit *a, const subtotal *s, double real, int64_t whole) {
    bool largest = a->plan->kind == TOTAL_ARGMAX;
    if (!is_whole_type(a->term_type))
        return largest ? real > s->real : real < s->real;
    ref_int candidate = widened(a->term_type, whole), best = widened(a->term_type, s->whole);
    return largest ? candidate > best : candidate < best;
}

static void add_terms(const audit *a, subtotal *s, const column *terms, int from, int count) {
    const double *real = terms->real + from;
    const int64_t *whole = terms->whole + from;
    if (a->plan->kind == TOTAL_SUM)
        add_reals(s, real, count);
    for (int i = 0; i < count && a->plan->kind == TOTAL_FOLD; i++)
        fold_in(a, s, real[i], whole[i], s->count + i == 0);
    for (int i = 0; i < count && a->plan->kind >= TOTAL_ARGMIN; i++)
        if (s->count + i == 0 || beats(a, s, real[i], whole[i]))
            *s = (subtotal){s->count, real[i], .whole = whole[i], .index = s->count + i};
    s->count += count;
}

static void merge(const audit *a, subtotal *s, const subtotal *later) {
    if (a->plan->kind == TOTAL_SUM) {
        s->real += later->real;
        s->magnitude += later->magnitude;
        s->nonzero += later->nonzero;
        s->has_fraction |= later->has_fraction;
    } else if (a->plan->kind == TOTAL_FOLD) {
        fold_in(a, s, later->real, later->whole, s->count == 0);
    } else if (s->count == 0 || beats(a, s, later->real, later->whole)) {
        *s = (subtotal){s->count, later->real, .whole = later->whole,
                        .index = s->count + later->index};
    }
    s->count += later->count;
}

static double lesser(double a, double b) {
    return a < b ? a : b;
}

/* The first-order part of allowed_error in totals.c, for the least norm that the terms can have. */
static double allowed_error(const audit *a, const subtotal *s, double growth) {
    double size = fabs(s->real), reach = s->magnitude, scale = (s->magnitude + size) / 2;
    if (a->plan->of_random_terms) {
        double norm = s->magnitude / sqrt((double)s->nonzero);
        reach = lesser(reach, size + RANDOM_DEVIATIONS * norm);
        scale = lesser(scale, size + norm);
    }
    return lesser(growth * reach, ceiling_share * scale);
}

/* The radii have a smaller margin than REF_FINAL's. The need for an exact twin is noted as in
 * sum_finish. */
static bool bound_sums(const audit *a, const subtotal *sums, int count, double *radii) {
    const ref_type *type = &ref_types[a->node->dtype];
    double step = epsilon_of(a->node->dtype) / 2,
           exact_limit = a->node->dtype == REF_F32 ? 0x1p24 : 0x1p52;
    bool may_round = a->claim->root == a->node && a->node->dtype == REF_F32;
    int64_t most = 1;
    for (int i = 0; i < count; i++)
        most = sums[i].nonzero > most ? sums[i].nonzero : most;
    double growth = (double)compounded(most, step) / ((double)most * step), hidden_error = 0;
    for (int i = 0; i < count; i++) {
        const subtotal *s = &sums[i];
        bool exact = s->nonzero < 2 || (!s->has_fraction && s->magnitude <= exact_limit);
        double share = exact ? 0 : (double)(s->nonzero - 1) * step;
        double any_order = share * s->magnitude, size = fabs(s->real);
        if (!(s->magnitude < type->largest / 2) || (!exact && !may_round))
            return false;
        /* Rough terms widen the bound further, which matters unless it can already hide the whole
         * sum. */
        if (a->is_rough && !(any_order >= 1 && any_order >= size))
            return false;
        radii[i] = exact ? 0 : allowed_error(a, s, share) * (1 + 0x1p-10);
        double width = any_order * growth * (1 + 0x1p-10) >= size ? any_order * growth
                       : radii[i] >= ceiling_share * size         ? DBL_MIN
                                                                  : 0;
        hidden_error = width > hidden_error ? width : hidden_error;
    }
    if (hidden_error > 0)
        note_needs_twin(a->node, hidden_error);
    return true;
}

static void settle(audit *a, int64_t first, const subtotal *totals, int count) {
    column values;
    double radii[COLUMN];
    bool is_sum = a->plan->kind == TOTAL_SUM;
    for (int i = 0; i < count; i++) {
        if (a->plan->kind >= TOTAL_ARGMIN)
            values.whole[i] = totals[i].index;
        else if (is_whole_type(a->term_type))
            values.whole[i] = totals[i].whole;
        else
            values.real[i] = totals[i].real;
    }
    if ((is_sum && !bound_sums(a, totals, count, radii)) ||
        !claim_holds(a->claim, first, count, &values, is_sum ? radii : NULL))
        a->holds = false;
}

static bool goes_on(audit *a) {
    if (ref_graph_stopped(a->node->graph))
        a->holds = false;
    return a->holds;
}

static bool fetch_terms(audit *a, const int64_t *bases, int count, int64_t begin, int terms,
                        column *values) {
    if (!column_of_terms(a->node, bases, count, begin, terms, values))
        a->holds = false;
    return a->holds;
}

/* Sets the subtotals of `count` outputs, over terms `begin` to `end`. */
static void gather(audit *a, int64_t first, int count, int64_t begin, int64_t end,
                   subtotal *totals) {
    int64_t bases[COLUMN];
    column values;
    walk_run(&a->plan->outputs[0], first, count, bases);
    for (int o = 0; o < count; o++)
        totals[o] = (subtotal){0};
    for (int64_t at = begin; at < end && goes_on(a); at += COLUMN / count) {
        int terms = (int)smaller(end - at, COLUMN / count);
        if (!fetch_terms(a, bases, count, at, terms, &values))
            return;
        for (int o = 0; o < count; o++)
            add_terms(a, &totals[o], &values, o * terms, terms);
    }
}

/* Splits the terms of one tile among the cores. */
static void audit_long_tile(audit *a, int64_t first, int count) {
    subtotal totals[TILE] = {{0}};
#pragma omp parallel for ordered schedule(static, 1)
    for (int64_t begin = 0; begin < a->plan->terms; begin += CHUNK) {
        subtotal part[TILE];
        gather(a, first, count, begin, smaller(begin + CHUNK, a->plan->terms), part);
#pragma omp ordered
        for (int o = 0; o < count; o++)
            merge(a, &totals[o], &part[o]);
    }
    settle(a, first, totals, count);
}

static void audit_reduction(audit *a) {
    int64_t size = ref_shape_size(&a->node->shape), terms = a->plan->terms;
    int tile = terms < TILE ? COLUMN / (int)terms : TILE;
    if (terms >= (int64_t)TILE * CHUNK && size < (int64_t)MANY_TILES * TILE) {
        for (int64_t first = 0; first < size && goes_on(a); first += TILE)
            audit_long_tile(a, first, (int)smaller(size - first, TILE));
        return;
    }
#pragma omp parallel for schedule(dynamic, CHUNK / (tile * terms) + 1) if (size * terms > CHUNK)
    for (int64_t first = 0; first < size; first += tile) {
        subtotal totals[COLUMN];
        int count = (int)smaller(size - first, tile);
        if (!a->holds)
            continue;
        gather(a, first, count, 0, terms, totals);
        settle(a, first, totals, count);
    }
}

/* `running` has the terms of the line before `begin`. */
static void audit_stretch(audit *a, int64_t line, int64_t begin, int64_t end, subtotal running) {
    int64_t start = line * a->plan->terms, base;
    walk_places(&a->plan->outputs[0], &start, 1, &base);
    for (int64_t at = begin; at < end && goes_on(a); at += COLUMN) {
        int count = (int)smaller(end - at, COLUMN);
        column values;
        subtotal totals[COLUMN];
        if (!fetch_terms(a, &base, 1, at, count, &values))
            return;
        for (int i = 0; i < count; i++) {
            add_terms(a, &running, &values, i, 1);
            totals[i] = running;
        }
        settle(a, start + at, totals, count);
    }
}

static void audit_scan(audit *a) {
    int64_t terms = a->plan->terms, each = (terms + CHUNK - 1) / CHUNK;
    int64_t chunks = ref_shape_size(&a->node->shape) / terms * each;
    /* `carried` first holds each chunk's own subtotal, and then its line's up to that chunk's
     * end. */
    subtotal *carried = each > 1 ? malloc((size_t)chunks * sizeof *carried) : NULL;
    a->holds = each == 1 || carried;
#pragma omp parallel for schedule(dynamic) if (carried)
    for (int64_t i = 0; i < (carried ? chunks : 0); i++)
        gather(a, i / each * terms, 1, i % each * CHUNK, smaller((i % each + 1) * CHUNK, terms),
               &carried[i]);
    for (int64_t i = 0; carried && i < chunks; i++) {
        subtotal joined = i % each ? carried[i - 1] : (subtotal){0};
        merge(a, &joined, &carried[i]);
        carried[i] = joined;
    }
#pragma omp parallel for schedule(dynamic, CHUNK / terms + 1) if (chunks > 1)
    for (int64_t i = 0; i < chunks; i++)
        audit_stretch(a, i / each, i % each * CHUNK, smaller((i % each + 1) * CHUNK, terms),
                      carried && i % each ? carried[i - 1] : (subtotal){0});
    free(carried);
}

/* Lines that lie side by side advance together, a tile of them at a time. */
static void audit_scan_across(audit *a) {
    int64_t terms = a->plan->terms, row = a->plan->scan_stride, each = (row + TILE - 1) / TILE;
    int64_t tiles = ref_shape_size(&a->node->shape) / terms / row * each;
#pragma omp parallel for schedule(dynamic) if (tiles * terms > COLUMN)
    for (int64_t tile = 0; tile < tiles; tile++) {
        int64_t first = tile / each * terms * row + tile % each * TILE, bases[COLUMN];
        int count = (int)smaller(row - tile % each * TILE, TILE);
        subtotal running[TILE] = {{0}};
        column values;
        walk_run(&a->plan->outputs[0], first, count, bases);
        for (int64_t at = 0; at < terms && goes_on(a); at += TILE) {
            int height = (int)smaller(terms - at, TILE);
            bool has_terms = fetch_terms(a, bases, count, at, height, &values);
            for (int t = 0; has_terms && t < height; t++) {
                for (int o = 0; o < count; o++)
                    add_terms(a, &running[o], &values, o * height + t, 1);
                settle(a, first + (at + t) * row, running, count);
            }
        }
    }
}

static bool has_plain_method(const ref_node *node) {
    const reduction *plan = &node->reduction;
    if (node->argument_count != 1 || plan->operation || plan->seeded || plan->alpha ||
        plan->of_products || plan->terms == 0 || node->how.flushes ||
        graph_extra_sum_error(node->graph) > 0)
        return false;
    const function_row *row = node->how.row;
    if (plan->kind == TOTAL_FOLD)
        return node->dtype == node->arguments[0]->dtype &&
               (is_whole_type(node->dtype) ? row->integer && !row->whole
                                           : row->basic && !function_rounds(row) && !row->special);
    return plan->kind == TOTAL_SUM || plan->kind == TOTAL_ARGMIN || plan->kind == TOTAL_ARGMAX;
}

bool claim_of_totals_holds(const claim *c) {
    const ref_node *node = c->core;
    column_fitness fitness =
        has_plain_method(node) ? column_fitness_of(node->arguments[0]) : COLUMN_UNFIT;
    if (fitness < (node->reduction.kind == TOTAL_SUM ? COLUMN_ROUGH : COLUMN_EXACT))
        return false;
    audit a = {c, node, &node->reduction, node->arguments[0]->dtype, fitness == COLUMN_ROUGH, true};
    (a.plan->scan_stride > 1 ? audit_scan_across
     : a.plan->scan_stride   ? audit_scan
                             : audit_reduction)(&a);
    return a.holds;
}
