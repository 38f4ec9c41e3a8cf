#include "residuals/residual.h"

#include "evaluate/totals.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A residual of up to this many terms, over the whole batch, is computed in full. */
    FULL_TERMS = 1 << 25,
    /* Otherwise random projections pick this many rows of each matrix. */
    SUSPECT_ROWS = 8,
    PROJECTIONS = 2,
    PARALLEL_PRODUCTS = 1 << 16,
    SUM_BITS = 512,
};

static void note_share(inspection *in, long double share) {
    in->share = fmax(in->share, isnan(share) ? INFINITY : (double)share);
}

void inspection_fail(inspection *in, double share, const char *format, ...) {
    note_share(in, share);
    if (!in->report || in->report->outcome == REF_WRONG)
        return;
    char *finding = in->report->finding;
    int used =
        in->node->arguments[0]->shape.rank > 2 && !in->is_row
            ? snprintf(finding, sizeof in->report->finding, "in matrix %" PRId64 ", ", in->batch)
            : 0;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding + used, sizeof in->report->finding - (size_t)used, format, arguments);
    va_end(arguments);
    in->report->outcome = REF_WRONG;
}

static long double modulus_of_sum(const ref_term *terms, int64_t count, bool by_mpfr) {
    wide_complex sum = 0;
    for (const ref_term *term = terms; term < terms + count; term++) {
        wide_complex product = 1;
        for (int f = 0; f < 3; f++)
            product *= wide_complex_of(term->factors[f].re, term->factors[f].im);
        sum += product;
    }
    if (!by_mpfr || !is_finite_complex(sum))
        return modulus(sum);
    mpc_t exact, product, factor;
    mpc_init2(exact, SUM_BITS);
    mpc_init2(product, SUM_BITS);
    mpc_init2(factor, SUM_BITS);
    mpc_set_ui(exact, 0, MPC_RNDNN);
    for (const ref_term *term = terms; term < terms + count; term++) {
        mpc_set_ui(product, 1, MPC_RNDNN);
        for (int f = 0; f < 3; f++) {
            mpc_set_ld_ld(factor, term->factors[f].re, term->factors[f].im, MPC_RNDNN);
            mpc_mul(product, product, factor, MPC_RNDNN);
        }
        mpc_add(exact, exact, product, MPC_RNDNN);
    }
    mpc_abs(mpc_realref(product), exact, MPFR_RNDN);
    long double size = mpfr_get_ld(mpc_realref(product), MPFR_RNDN);
    mpc_clear(exact);
    mpc_clear(product);
    mpc_clear(factor);
    return size;
}

void inspect_sum(inspection *in, const ref_term *terms, int64_t count, long double limit,
                 const char *what, int64_t row, int64_t column) {
    long double size = modulus_of_sum(terms, count, in->report);
    if (size <= limit && isfinite(size)) {
        note_share(in, size > 0 ? size / limit : 0);
        return;
    }
    bool is_first = in->report && in->report->outcome != REF_WRONG;
    inspection_fail(in, isfinite(size) ? fmin((double)(size / limit), 1e300) : INFINITY,
                    "%s is %.4Lg at [%" PRId64 ", %" PRId64 "], and may be at most %.4Lg", what,
                    size, row, column, isfinite(limit) ? limit : 0);
    ref_term *kept = is_first ? graph_allocate(in->node->graph, count, sizeof *kept) : NULL;
    if (!kept)
        return;
    in->report->terms = memcpy(kept, terms, (size_t)count * sizeof *kept);
    in->report->term_count = count;
    in->report->limit = isfinite(limit) ? (double)limit : 0;
    kept[count - 1].ends_sum = true;
}

void inspect_element(inspection *in, const matrix *a, int64_t row, int64_t column,
                     wide_complex value, long double limit, const char *what) {
    ref_factor got = matrix_factor(a, row, column), one = constant_factor(1);
    if (!(modulus(wide_complex_of(got.re, got.im) - value) <= limit))
        inspect_sum(in, (ref_term[]){term_of(got, one, 1), term_of(one, one, -value)}, 2, limit,
                    what, row, column);
}

/* ---- Residuals of products ---- */

typedef struct {
    long double share, limit;
    int64_t row, column;
} worst_element;

/* Stands in for the modulus in a bound, which it exceeds by at most 42%. */
static long double magnitude(wide_complex z) {
    return fabsl(creall(z)) + fabsl(cimagl(z));
}

static wide_complex target_at(const residual *r, int64_t row, int64_t column) {
    wide_complex value = matrix_at(&r->target, row, column);
    return r->target_scale ? value * matrix_at(r->target_scale, 0, column) : value;
}

static long double column_scale(const residual *r, int64_t column) {
    return r->column_scales ? r->column_scales[column] : 1;
}

/* One row of left * diag(middle), with its trailing zeros cut off. */
typedef struct {
    int64_t row, length;
    wide_complex *values;
    long double size;
} left_row;

static void load_left(const residual *r, left_row *left) {
    for (int64_t k = 0; k < r->left.columns; k++) {
        wide_complex value = matrix_at(&r->left, left->row, k);
        left->values[k] = r->middle ? value * matrix_at(r->middle, 0, k) : value;
        left->size += magnitude(left->values[k]);
        left->length = left->values[k] != 0 ? k + 1 : left->length;
    }
}

static worst_element judge_element(const residual *r, const left_row *left, int64_t column,
                                   const double _Complex *right, long double right_size,
                                   bool is_real, long double underflow, double widening) {
    wide_complex sum = 0;
    long double size = 0, sum_of_reals = 0;
    int64_t terms = 0;
    for (int64_t k = 0; k < left->length && is_real; k++) {
        long double term = creall(left->values[k]) * creal(right[k]);
        sum_of_reals += term;
        size += fabsl(term);
        terms += term != 0;
    }
    for (int64_t k = 0; k < left->length && !is_real; k++) {
        wide_complex term = left->values[k] * right[k];
        sum += term;
        size += magnitude(term);
        terms += term != 0;
    }
    long double error = modulus(sum + sum_of_reals - target_at(r, left->row, column));
    long double limit = r->per_term * (long double)(terms + 4) * size +
                        r->absolute * widening * column_scale(r, column) + r->target.radius +
                        r->left.radius * right_size + r->right.radius * left->size +
                        4 * underflow * ((long double)r->left.columns + left->size + right_size);
    limit += left->row == column ? r->on_diagonal * widening : 0;
    long double share = error == 0 ? 0 : error / limit;
    return (worst_element){isfinite(share + right_size) ? share : INFINITY, limit, left->row,
                           column};
}

/* False without memory. */
static bool judge_rows(const inspection *in, const residual *r, const int64_t *rows, int count,
                       worst_element *worst) {
    int64_t terms = r->left.columns;
    wide_complex *values = malloc(sizeof *values * (size_t)(count * terms + 1));
    left_row lefts[SUSPECT_ROWS];
    for (int i = 0; values && i < count; i++) {
        lefts[i] = (left_row){rows[i], .values = values + i * terms};
        load_left(r, &lefts[i]);
    }
    const matrix columns = matrix_transposed(r->right);
    bool is_real = !is_complex_type(r->left.dtype) && !is_complex_type(r->right.dtype);
    long double underflow = underflow_of(in->node->graph, in->node->dtype);
    bool has_memory = values;
#pragma omp parallel if (terms * columns.rows >= PARALLEL_PRODUCTS)
    {
        double _Complex *right = malloc(sizeof *right * (size_t)(terms + 1));
        worst_element own = {.share = -1};
#pragma omp for nowait
        for (int64_t j = 0; j < columns.rows; j++) {
            if (!right || !values)
                continue;
            matrix_load_row(&columns, j, right);
            long double size = 0;
            for (int64_t k = 0; k < terms; k++)
                size += magnitude(right[k]);
            for (int i = 0; i < count; i++) {
                worst_element each = judge_element(r, &lefts[i], j, right, size, is_real, underflow,
                                                   in->node->graph->widening);
                own = each.share > own.share ? each : own;
            }
        }
#pragma omp critical
        {
            has_memory &= right != NULL;
            if (own.share > worst->share ||
                (own.share == worst->share && own.column < worst->column))
                *worst = own;
        }
        free(right);
    }
    free(values);
    return has_memory;
}

/* A vector through a matrix, and the vector's magnitudes through the matrix's. */
typedef struct {
    wide_complex value[PROJECTIONS];
    long double size;
    int64_t nonzeros;
} projected;

static bool project(const matrix *a, const matrix *scale, const projected *in, projected *out) {
    bool has_memory = true;
#pragma omp parallel if (a->rows * a->columns >= PARALLEL_PRODUCTS)
    {
        double _Complex *row = malloc(sizeof *row * (size_t)(a->columns + 1));
#pragma omp for reduction(& : has_memory)
        for (int64_t i = 0; i < a->rows; i++) {
            projected sum = {0};
            has_memory &= row != NULL;
            if (row)
                matrix_load_row(a, i, row);
            for (int64_t j = 0; row && j < a->columns; j++) {
                if (row[j] == 0)
                    continue;
                wide_complex factor = scale ? row[j] * matrix_at(scale, 0, j) : row[j];
                for (int p = 0; p < PROJECTIONS; p++)
                    sum.value[p] += factor * in[j].value[p];
                sum.size += magnitude(factor) * in[j].size;
                sum.nonzeros++;
            }
            out[i] = sum;
        }
        free(row);
    }
    return has_memory;
}

/* A weight of either sign, with a magnitude from 1/2 to 1, so that wrong elements do not cancel. */
static double random_weight(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (*state >> 63 ? -1 : 1) * (0.5 + (double)(*state >> 32 & 0x7fffffff) * 0x1p-32);
}

static void rank_row(int64_t row, long double score, int64_t *rows, long double *scores) {
    int at = SUSPECT_ROWS - 1;
    if (score <= scores[at])
        return;
    for (; at > 0 && scores[at - 1] < score; at--) {
        scores[at] = scores[at - 1];
        rows[at] = rows[at - 1];
    }
    scores[at] = score;
    rows[at] = row;
}

/* Freivalds' test: the residual times random vectors shows in quadratic time which rows are
 * furthest off. */
static bool find_suspect_rows(const residual *r, int64_t rows[SUSPECT_ROWS]) {
    int64_t m = r->left.rows, k = r->left.columns, n = r->right.columns;
    projected *probe = calloc((size_t)(n + k + 2 * m), sizeof *probe);
    if (!probe)
        return false;
    projected *inner = probe + n, *product = inner + k, *target = product + m;
    uint64_t state = 1;
    for (int64_t j = 0; j < n; j++) {
        probe[j].size = column_scale(r, j) > 0 ? 1 / column_scale(r, j) : 1;
        for (int p = 0; p < PROJECTIONS; p++)
            probe[j].value[p] = random_weight(&state) * probe[j].size;
    }
    bool has_memory = project(&r->right, NULL, probe, inner) &&
                      project(&r->left, r->middle, inner, product) &&
                      project(&r->target, r->target_scale, probe, target);
    long double scores[SUSPECT_ROWS];
    for (int i = 0; i < SUSPECT_ROWS; i++)
        scores[i] = -1;
    for (int64_t i = 0; i < m && has_memory; i++) {
        long double error = 0;
        for (int p = 0; p < PROJECTIONS; p++)
            error += magnitude(product[i].value[p] - target[i].value[p]);
        long double limit = r->per_term * (long double)(product[i].nonzeros + 4) * product[i].size +
                            r->absolute * (long double)n;
        rank_row(i, error == 0 ? 0 : isnan(error / limit) ? INFINITY : error / limit, rows, scores);
    }
    free(probe);
    return has_memory;
}

static bool confirm(inspection *in, const residual *r, worst_element worst) {
    int64_t count = r->left.columns;
    ref_term *terms = malloc(sizeof *terms * (size_t)(count + 1));
    if (!terms)
        return false;
    ref_factor one = constant_factor(1);
    for (int64_t k = 0; k < count; k++)
        terms[k] = (ref_term){{matrix_factor(&r->left, worst.row, k),
                               r->middle ? matrix_factor(r->middle, 0, k) : one,
                               matrix_factor(&r->right, k, worst.column)},
                              false};
    terms[count] =
        term_of(matrix_factor(&r->target, worst.row, worst.column),
                r->target_scale ? matrix_factor(r->target_scale, 0, worst.column) : one, -1);
    inspect_sum(in, terms, count + 1, worst.limit, r->name, worst.row, worst.column);
    free(terms);
    return true;
}

void inspect_residual(inspection *in, const residual *r) {
    int64_t m = r->left.rows, rows[SUSPECT_ROWS];
    const ref_shape *shape = &in->node->arguments[0]->shape;
    double matrices = 1;
    for (int d = 0; d < shape->rank - 2; d++)
        matrices *= (double)shape->extent[d];
    worst_element worst = {.share = -1};
    bool has_memory = true;
    if (m > 4L * SUSPECT_ROWS && r->right.columns > 2L * PROJECTIONS &&
        matrices * (double)m * (double)r->left.columns * (double)r->right.columns > FULL_TERMS) {
        has_memory = find_suspect_rows(r, rows) && judge_rows(in, r, rows, SUSPECT_ROWS, &worst);
    } else {
        for (int64_t first = 0; first < m && has_memory; first += SUSPECT_ROWS) {
            int count = m - first < SUSPECT_ROWS ? (int)(m - first) : SUSPECT_ROWS;
            for (int i = 0; i < count; i++)
                rows[i] = first + i;
            has_memory = judge_rows(in, r, rows, count, &worst);
        }
    }
    if (has_memory && in->report && worst.share > 1 - host_share)
        has_memory = confirm(in, r, worst);
    else
        note_share(in, worst.share);
    if (!has_memory)
        in->undecided = "the oracle ran out of memory";
}

void inspect_each_matrix(ref_node *node, const void *const *arrays, int64_t count,
                         void (*inspect)(inspection *in), ref_judgement *result) {
    inspection *all = graph_allocate(node->graph, count, sizeof *all);
    if (!all)
        return;
#pragma omp parallel for schedule(guided) if (count >= 8)
    for (int64_t batch = 0; batch < count; batch++) {
        all[batch] = (inspection){node, arrays, .batch = batch};
        if (!ref_graph_stopped(node->graph))
            inspect(&all[batch]);
    }
    const char *undecided = NULL;
    for (inspection *in = all; in < all + count && result->outcome == REF_RIGHT; in++) {
        if (in->share > 1 - host_share) {
            *in = (inspection){node, arrays, in->batch, .report = result};
            inspect(in);
        }
        result->share = fmax(result->share, in->share);
        undecided = undecided ? undecided : in->undecided;
    }
    if (undecided && result->outcome == REF_RIGHT) {
        result->outcome = REF_NOT_JUDGED;
        snprintf(result->finding, sizeof result->finding, "%s", undecided);
    }
}
