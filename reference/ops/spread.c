/* Variances, deviations and norms, in two passes. docs/bounds.md derives the bounds. */
#include "evaluate/totals.h"
#include "fast/columns.h"

enum { SUM_BITS = 512, ROOT_ULPS = 4 };

/* What the host's own sums may lose, and what a variance at its ceiling may lose without a twin. */
static const long double host_cancellation = 0x1p-23L, hidden_share = 0x1p-8L;

typedef struct {
    int64_t count, nonzeros;
    long double origin;       /* the first term; 0 for a norm */
    long double shift;        /* in the second pass, from the origin to the mean */
    long double sum, squares; /* of the terms minus the origin and the shift */
    long double uncertainty;  /* the sum of the squared radii */
    long double first_radius;
    struct {
        int64_t count;
        long double sum, squares;
    } stored; /* the terms that are not zero, as a sparse array would store them */
    unsigned specials;
    mpfr_ptr final[2]; /* `sum` and `squares` in high precision, under REF_FINAL */
} moments;

static void add_term(moments *m, ref_range term, const ref_node *node) {
    if (graph_flushes(node->graph, node->dtype))
        range_allow_flush(&term, node->dtype);
    if (!range_is_bounded(&term)) {
        m->specials |= !range_is_point(&term) ? HAS_UNKNOWN
                       : isnan(term.right)    ? HAS_NAN
                                              : HAS_PLUS_INFINITY;
        return;
    }
    long double radius = radius_of(&term);
    long double offset = term.right - m->origin - m->shift;
    m->first_radius = m->count++ == 0 ? radius : m->first_radius;
    m->nonzeros += offset != 0 || radius > 0;
    m->sum += offset;
    m->squares += offset * offset;
    m->uncertainty += radius * radius;
    m->stored.count += term.right != 0;
    m->stored.sum += term.right;
    m->stored.squares += (long double)term.right * term.right;
    if (m->final[0]) {
        MPFR_DECL_INIT(exact, SUM_BITS);
        mpfr_set_d(exact, term.right, MPFR_RNDN);
        mpfr_sub_d(exact, exact, (double)m->origin, MPFR_RNDN);
        mpfr_add(m->final[0], m->final[0], exact, MPFR_RNDN);
        mpfr_fma(m->final[1], exact, exact, m->final[1], MPFR_RNDN);
    }
}

static void merge(moments *m, const moments *later) {
    m->first_radius = m->count == 0 ? later->first_radius : m->first_radius;
    m->count += later->count;
    m->nonzeros += later->nonzeros;
    m->sum += later->sum;
    m->squares += later->squares;
    m->uncertainty += later->uncertainty;
    m->stored.count += later->stored.count;
    m->stored.sum += later->stored.sum;
    m->stored.squares += later->stored.squares;
    m->specials |= later->specials;
}

/* add_term, for finite terms that have one right value. */
static void add_points(moments *m, const double *terms, int count) {
    long double sum = m->sum, squares = m->squares;
    int64_t nonzeros = 0, stored = 0;
    for (int i = 0; i < count; i++) {
        long double offset = terms[i] - m->origin - m->shift;
        nonzeros += offset != 0;
        sum += offset;
        squares += offset * offset;
    }
    m->sum = sum;
    m->squares = squares;
    sum = m->stored.sum;
    squares = m->stored.squares;
    for (int i = 0; i < count; i++) {
        stored += terms[i] != 0;
        sum += terms[i];
        squares += (long double)terms[i] * terms[i];
    }
    m->stored.sum = sum;
    m->stored.squares = squares;
    m->stored.count += stored;
    m->nonzeros += nonzeros;
    m->count += count;
}

static void add_ranges(const ref_node *node, ref_precision precision, int64_t output, int64_t begin,
                       int64_t end, moments *m) {
    int parts = ref_types[node->arguments[0]->dtype].kind == REF_KIND_COMPLEX ? 2 : 1;
    ref_value terms[REF_BLOCK];
    for (int64_t first = begin; first < end; first += REF_BLOCK) {
        int count = read_terms(node, precision, output, first, end, terms);
        for (int i = 0; i < count * parts; i++)
            add_term(m, terms[i / parts].part[i % parts], node);
    }
}

/* The outputs advance together, since their terms may share cache lines. */
static void add_chunk(const ref_node *node, ref_precision precision, const int64_t *outputs,
                      int count, int64_t begin, moments *m) {
    int64_t bases[OUTPUTS_TOGETHER];
    int64_t end =
        node->reduction.terms - begin < CHUNK_TERMS ? node->reduction.terms : begin + CHUNK_TERMS;
    bool has_points = precision == REF_FAST && !graph_flushes(node->graph, node->dtype) &&
                      column_fitness_of(node->arguments[0]) == COLUMN_EXACT;
    walk_places(&node->reduction.outputs[0], outputs, count, bases);
    for (int64_t first = begin; first < end && !ref_graph_stopped(node->graph);
         first += COLUMN / count) {
        int terms = end - first < COLUMN / count ? (int)(end - first) : COLUMN / count;
        column points;
        bool is_plain = has_points && column_of_terms(node, bases, count, first, terms, &points);
        for (int o = 0; o < count; o++) {
            if (is_plain)
                add_points(&m[o], points.real + (ptrdiff_t)o * terms, terms);
            else
                add_ranges(node, precision, outputs[o], first, first + terms, &m[o]);
        }
    }
}

static void add_terms(const ref_node *node, ref_precision precision, const int64_t *outputs,
                      int count, moments *m) {
    int64_t terms = node->reduction.terms;
    if (precision == REF_FINAL || terms < PARALLEL_TERMS) {
        for (int64_t begin = 0; begin < terms; begin += CHUNK_TERMS)
            add_chunk(node, precision, outputs, count, begin, m);
        return;
    }
#pragma omp parallel for ordered schedule(static, 1)
    for (int64_t begin = 0; begin < terms; begin += CHUNK_TERMS) {
        moments chunk[OUTPUTS_TOGETHER];
        for (int o = 0; o < count; o++)
            chunk[o] = (moments){.origin = m[o].origin, .shift = m[o].shift};
        add_chunk(node, precision, outputs, count, begin, chunk);
#pragma omp ordered
        for (int o = 0; o < count; o++)
            merge(&m[o], &chunk[o]);
    }
}

/* The sum of the squares about the mean, under REF_FINAL. */
static long double final_central_squares(const moments *m) {
    mpfr_sqr(m->final[0], m->final[0], MPFR_RNDN);
    mpfr_div_si(m->final[0], m->final[0], m->count, MPFR_RNDN);
    mpfr_sub(m->final[0], m->final[1], m->final[0], MPFR_RNDN);
    return fmaxl(0, mpfr_get_ld(m->final[0], MPFR_RNDN));
}

static ref_range range_between(const ref_node *node, ref_precision precision, long double low,
                               long double right, long double high) {
    const ref_type *type = &ref_types[node->dtype];
    long double share = precision == REF_FINAL ? 1 + host_share : 1 - host_share;
    long double underflow = high > 0 ? 2 * type->smallest : 0;
    ref_range range = range_exactly(ref_round(node->dtype, right));
    range_include(&range,
                  ref_round(node->dtype, fmaxl(0, right - (right - low) * share - underflow)));
    range_include(&range, ref_round(node->dtype, right + (high - right) * share + underflow));
    if (graph_flushes(node->graph, node->dtype))
        range_allow_flush(&range, node->dtype);
    return range;
}

/* The share of a total that so many roundings may change. */
static long double allowed_share(const ref_node *node, int64_t roundings, long double step) {
    return fminl(compounded(roundings, step) + graph_extra_sum_error(node->graph), ceiling_share);
}

static ref_range norm_range(const ref_node *node, ref_precision precision, const moments *m) {
    long double norm = sqrtl(m->final[1] ? mpfr_get_ld(m->final[1], MPFR_RNDN) : m->squares);
    long double growth = allowed_share(node, m->nonzeros + 4, epsilon_of(node->dtype));
    if (growth >= ceiling_share && norm > 0)
        note_needs_twin(node, 1);
    return range_between(node, precision, (norm - sqrtl(m->uncertainty)) * (1 - growth), norm,
                         (norm + sqrtl(m->uncertainty)) * (1 + growth));
}

/* A least sum of squares for terms that are mostly zero. Squares never lower a rounded sum, so it
 * is at least that of a part of the terms, which has few roundings. */
static long double least_squares_of_part(const ref_node *node, const moments *m,
                                         long double slack) {
    long double u = epsilon_of(node->dtype) / 2;
    long double count = fminl((long double)m->count, (long double)m->stored.count + 1 / sqrtl(u));
    long double squares =
        m->stored.squares * (1 - host_cancellation) - m->stored.sum * m->stored.sum / floorl(count);
    return powl(fmaxl(0, sqrtl(fmaxl(0, squares)) - slack), 2) *
           (1 - allowed_share(node, (int64_t)count + 5, u));
}

/* `squares` are those about the mean. */
static ref_range variance_range(const ref_node *node, ref_precision precision, const moments *m,
                                long double squares) {
    long double u = epsilon_of(node->dtype) / 2;
    long double growth = allowed_share(node, m->count + 5, u);
    long double reach =
        sqrtl(m->squares) + sqrtl(m->uncertainty) + sqrtl((long double)m->count) * m->first_radius;
    long double slack = u * reach + sqrtl(m->uncertainty);
    long double divisor = (long double)m->count - node->reduction.correction;
    long double least = powl(fmaxl(0, sqrtl(squares) - slack), 2) * (1 - growth);
    long double most = powl(sqrtl(squares) + slack, 2);
    most = fminl((most + powl(growth * reach, 2)) * (1 + growth), most * (1 + ceiling_share));
    if (growth >= ceiling_share && squares > 0) {
        least = fmaxl(least, least_squares_of_part(node, m, slack));
        if (least < squares * (1 - hidden_share))
            note_needs_twin(node, 1);
    }
    long double low = least / divisor, high = most / divisor;
    if (node->reduction.kind == TOTAL_VARIANCE)
        return range_between(node, precision, low, squares / divisor, high);
    return range_between(node, precision, sqrtl(low) * (1 - 2 * u * ROOT_ULPS),
                         sqrtl(squares / divisor), sqrtl(high) * (1 + 2 * u * ROOT_ULPS));
}

/* `central` is the second pass, which only a variance under REF_FAST has. */
static ref_range spread_range(const ref_node *node, ref_precision precision, const moments *m,
                              const moments *central) {
    bool is_norm = node->reduction.kind == TOTAL_NORM;
    if (m->specials & HAS_UNKNOWN)
        return range_anything(NAN);
    if (is_norm && m->specials & HAS_PLUS_INFINITY) {
        ref_range range = range_exactly(INFINITY);
        range.nan_allowed = m->specials & HAS_NAN;
        return range;
    }
    if (m->specials ||
        (!is_norm && (m->count == 0 || !((double)m->count > node->reduction.correction))))
        return range_exactly(NAN);
    return is_norm ? norm_range(node, precision, m)
                   : variance_range(node, precision, m,
                                    central ? central->squares : final_central_squares(m));
}

static moments moments_begin(const ref_node *node, ref_precision precision, int64_t output) {
    ref_value first = {0};
    if (node->reduction.kind != TOTAL_NORM && node->reduction.terms > 0)
        read_terms(node, precision, output, 0, 1, &first);
    return (moments){.origin = first.part[0].right};
}

void spread_fast(const ref_node *node, const int64_t *outputs, int count, ref_value *values) {
    moments m[OUTPUTS_TOGETHER], central[OUTPUTS_TOGETHER];
    for (int o = 0; o < count; o++)
        m[o] = central[o] = moments_begin(node, REF_FAST, outputs[o]);
    add_terms(node, REF_FAST, outputs, count, m);
    for (int o = 0; o < count; o++)
        central[o].shift = m[o].sum / (long double)m[o].count;
    if (node->reduction.kind != TOTAL_NORM)
        add_terms(node, REF_FAST, outputs, count, central);
    for (int o = 0; o < count; o++)
        values[o].part[0] = spread_range(node, REF_FAST, &m[o], &central[o]);
}

void spread_final(const ref_node *node, int64_t output, ref_value *value) {
    MPFR_DECL_INIT(sum, SUM_BITS);
    MPFR_DECL_INIT(squares, SUM_BITS);
    mpfr_set_zero(sum, 1);
    mpfr_set_zero(squares, 1);
    moments m = moments_begin(node, REF_FINAL, output);
    m.final[0] = sum;
    m.final[1] = squares;
    add_terms(node, REF_FINAL, &output, 1, &m);
    value->part[0] = spread_range(node, REF_FINAL, &m, NULL);
}
