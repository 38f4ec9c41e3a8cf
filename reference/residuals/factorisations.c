/* What makes each factorisation and solution right: its structure and its residuals. */
#include "residuals/dense.h"
#include "residuals/linalg.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char no_memory[] = "the oracle ran out of memory";

static matrix result_of(const inspection *in, int member, ref_dtype dtype, int64_t rows,
                        int64_t columns) {
    return matrix_of_result(in->arrays, member, dtype, in->batch, rows, columns);
}

/* Gives the input's size. Nothing defines the result for a matrix that is not finite, or whose
 * norm is close to overflow. */
static bool is_judgeable(inspection *in, const matrix *a, matrix_size *size) {
    *size = matrix_measure(a);
    if (!size->is_finite || size->frobenius > ref_types[ref_types[a->dtype].part].largest / 4)
        in->undecided = "a matrix is not finite or is close to overflow, so its result is open";
    return !in->undecided;
}

static void inspect_triangle(inspection *in, const matrix *a, bool is_upper, const char *what) {
    for (int64_t i = 0; i < a->rows && !inspection_failed(in); i++)
        for (int64_t j = is_upper ? 0 : i + 1; j < a->columns && (!is_upper || j < i); j++)
            inspect_element(in, a, i, j, 0, 0, what);
}

/* That the columns are orthonormal. Each rotation of Jacobi's method changes a column's length with
 * a bias, and a column has about one for every other column in each sweep. */
static void inspect_orthonormal(inspection *in, matrix q, const char *name) {
    const linalg_state *s = linalg_of(in->node);
    long double drift =
        s->may_rotate ? 16 * (long double)lesser_extent(s) * roundoff_of(s->dtype) : 0;
    inspect_residual(in, &(residual){name, matrix_adjoint(q), q, matrix_identity(q.columns),
                                     .absolute = limit_of(s), .on_diagonal = drift});
}

/* The Euclidean norm of each column. The caller frees them. */
static long double *column_norms(inspection *in, const matrix *a) {
    long double *norms = calloc((size_t)a->columns + 1, sizeof *norms);
    for (int64_t i = 0; norms && i < a->rows; i++)
        for (int64_t j = 0; j < a->columns; j++)
            norms[j] += squared(matrix_at(a, i, j));
    for (int64_t j = 0; norms && j < a->columns; j++)
        norms[j] = sqrtl(norms[j]);
    in->undecided = norms ? in->undecided : no_memory;
    return norms;
}

/* ---- Eliminations ---- */

/* Gives each column the row of its 1. */
static void read_permutation(inspection *in, const matrix *p, int64_t *order) {
    for (int64_t j = 0; j < p->columns; j++)
        order[j] = -1;
    for (int64_t i = 0; i < p->rows && !inspection_failed(in); i++) {
        int64_t one = 0;
        while (one + 1 < p->columns && matrix_at(p, i, one) == 0)
            one++;
        for (int64_t j = one; j < p->columns; j++)
            inspect_element(in, p, i, j, j == one && order[one] < 0, 0,
                            "the distance of P from a permutation");
        order[one] = i;
    }
}

void inspect_lu(inspection *in) {
    const linalg_state *s = linalg_of(in->node);
    matrix a = linalg_matrix(s, in->batch);
    matrix p = result_of(in, 0, ref_types[s->dtype].part, s->m, s->m);
    matrix l = result_of(in, 1, s->dtype, s->m, lesser_extent(s));
    matrix u = result_of(in, 2, s->dtype, lesser_extent(s), s->n);
    if (!is_judgeable(in, &a, &(matrix_size){0}))
        return;
    int64_t *order = malloc(sizeof *order * (size_t)(s->m + 1));
    if (!order) {
        in->undecided = no_memory;
        return;
    }
    read_permutation(in, &p, order);
    inspect_triangle(in, &l, false, "L above its diagonal");
    inspect_triangle(in, &u, true, "U below its diagonal");
    /* Without this limit, large factors would excuse any residual. BLAS picks a complex pivot by
     * the sum of its parts. */
    long double most = (is_complex_type(s->dtype) ? M_SQRT2 : 1) * (1 + 4 * per_term_of(s->dtype));
    for (int64_t i = 0; i < l.rows && !inspection_failed(in); i++)
        for (int64_t j = 0; j <= i && j < l.columns; j++)
            inspect_element(in, &l, i, j, i == j, i == j ? 0 : most,
                            i == j ? "the distance of L's diagonal from 1" : "an element of L");
    a.row_order = order;
    if (!inspection_failed(in))
        inspect_residual(in, &(residual){"L U - P' A", l, u, a, .per_term = per_term_of(s->dtype)});
    free(order);
}

void inspect_cholesky(inspection *in) {
    const linalg_state *s = linalg_of(in->node);
    matrix a = linalg_matrix(s, in->batch), factor = result_of(in, 0, s->dtype, s->n, s->n);
    if (!is_judgeable(in, &a, &(matrix_size){0}))
        return;
    matrix l = s->is_upper ? matrix_adjoint(factor) : factor;
    inspect_residual(in, &(residual){s->is_upper ? "U* U - A" : "L L* - A", l, matrix_adjoint(l), a,
                                     .per_term = per_term_of(s->dtype)});
    inspect_triangle(in, &factor, s->is_upper, "the factor outside its triangle");
    for (int64_t i = 0; i < s->n && !inspection_failed(in); i++) {
        long double size = modulus(matrix_at(&l, i, i));
        inspect_element(in, &factor, i, i, size, per_term_of(s->dtype) * size,
                        "the distance of the diagonal from a positive number");
        if (size == 0)
            inspection_fail(in, INFINITY, "pivot %" PRId64 " is zero", i + 1);
    }
}

void inspect_triangular_solve(inspection *in) {
    const linalg_state *s = linalg_of(in->node);
    matrix a = linalg_matrix(s, in->batch), b = linalg_right_side(s, in->batch);
    for (int64_t i = 0; i < s->n; i++)
        if (matrix_at(&a, i, i) == 0)
            in->undecided = "a triangular matrix is singular, so its solution is open";
    if (is_judgeable(in, &a, &(matrix_size){0}) && is_judgeable(in, &b, &(matrix_size){0}))
        inspect_residual(in, &(residual){"A X - B", a, result_of(in, 0, s->dtype, s->n, s->k), b,
                                         .per_term = per_term_of(s->dtype)});
}

static void inspect_solution(inspection *in, const char *name, matrix a, matrix x, matrix b,
                             long double growth) {
    long double *norms = column_norms(in, &x);
    long double limit = limit_of(linalg_of(in->node)) / 2 * growth * matrix_measure(&a).largest_row;
    if (norms)
        inspect_residual(in, &(residual){name, a, x, b, .absolute = limit, .column_scales = norms});
    free(norms);
}

/* An inverse may have a small residual on one side only, which depends on the method. */
static void inspect_either_side(inspection *in, const matrix *a, const matrix *x,
                                long double growth) {
    const linalg_state *s = linalg_of(in->node);
    matrix b = linalg_right_side(s, in->batch);
    inspection right = {in->node, in->arrays, .batch = in->batch};
    inspection left = right;
    inspect_solution(&right, "", *a, *x, b, growth);
    if (inspection_failed(&right) && !s->inputs[1].elements)
        inspect_solution(&left, "", matrix_transposed(*a), matrix_transposed(*x), b, growth);
    else
        left.share = INFINITY;
    in->share = fmin(left.share, right.share);
    in->undecided = right.undecided ? right.undecided : left.undecided;
}

/* Finding the growth takes cubic time, so it is tried only if the result fails without it. */
void inspect_solve(inspection *in) {
    const linalg_state *s = linalg_of(in->node);
    matrix a = linalg_matrix(s, in->batch), b = linalg_right_side(s, in->batch);
    matrix x = result_of(in, 0, s->dtype, s->n, s->k);
    if (!is_judgeable(in, &a, &(matrix_size){0}) || !is_judgeable(in, &b, &(matrix_size){0}))
        return;
    inspect_either_side(in, &a, &x, 1);
    if (!inspection_failed(in) || !in->report)
        return;
    long double growth = excess_growth(&a);
    inspect_either_side(in, &a, &x, growth);
    if (inspection_failed(in))
        inspect_solution(in, s->inputs[1].elements ? "A X - B" : "A X - I", a, x, b, growth);
}

/* ---- Unitary factorisations ---- */

void inspect_qr(inspection *in) {
    const linalg_state *s = linalg_of(in->node);
    int64_t inner = s->is_full ? s->m : lesser_extent(s);
    matrix a = linalg_matrix(s, in->batch);
    matrix q = result_of(in, 0, s->dtype, s->m, inner), r = result_of(in, 1, s->dtype, inner, s->n);
    long double *norms = is_judgeable(in, &a, &(matrix_size){0}) ? column_norms(in, &a) : NULL;
    if (!norms)
        return;
    inspect_triangle(in, &r, true, "R below its diagonal");
    inspect_orthonormal(in, q, "Q* Q - I");
    inspect_residual(
        in, &(residual){"Q R - A", q, r, a, .absolute = limit_of(s), .column_scales = norms});
    free(norms);
}

/* The spectral norm that the result claims, but no more than the input allows. */
static long double claimed_norm(const matrix *spectrum, matrix_size input) {
    return fminl(matrix_measure(spectrum).largest_element, input.frobenius);
}

void inspect_eigh(inspection *in) {
    const linalg_state *s = linalg_of(in->node);
    matrix a = linalg_matrix(s, in->batch), v = result_of(in, 1, s->dtype, s->n, s->n);
    matrix w = result_of(in, 0, ref_types[s->dtype].part, 1, s->n);
    matrix_size size;
    if (!is_judgeable(in, &a, &size))
        return;
    inspect_orthonormal(in, v, "V* V - I");
    inspect_residual(in, &(residual){"A V - V diag(w)", a, v, v, .target_scale = &w,
                                     .absolute = limit_of(s) * claimed_norm(&w, size)});
}

/* A matrix that is not finite has no singular values, so the result must not look as if it had. */
void inspect_svd(inspection *in) {
    const linalg_state *s = linalg_of(in->node);
    int64_t count = lesser_extent(s);
    matrix a = linalg_matrix(s, in->batch);
    matrix u = result_of(in, 0, s->dtype, s->m, s->is_full ? s->m : count);
    matrix values = result_of(in, 1, ref_types[s->dtype].part, 1, count);
    matrix vh = result_of(in, 2, s->dtype, s->is_full ? s->n : count, s->n);
    matrix_size size = matrix_measure(&a);
    if (!size.is_finite && a.radius == 0) {
        if (matrix_measure(&values).is_finite && matrix_measure(&u).is_finite &&
            matrix_measure(&vh).is_finite)
            inspection_fail(in, 2, "the input is not finite, but all of the result is");
        return;
    }
    if (!is_judgeable(in, &a, &size))
        return;
    for (int64_t i = 0; i < count && !inspection_failed(in); i++) {
        long double before = fabsl(creall(matrix_at(&values, 0, i ? i - 1 : 0)));
        inspect_element(in, &values, 0, i, before / 2, before / 2,
                        "a singular value's distance from half of the one before it");
    }
    inspect_orthonormal(in, u, "U* U - I");
    inspect_orthonormal(in, matrix_adjoint(vh), "Vh Vh* - I");
    u.columns = vh.rows = count;
    inspect_residual(in, &(residual){"U diag(S) Vh - A", u, vh, a, &values,
                                     .absolute = limit_of(s) * claimed_norm(&values, size)});
}

/* ---- Eigenvalues ---- */

typedef struct {
    double value;
    int64_t place;
} placed_value;

static int by_value(const void *a, const void *b) {
    double x = ((const placed_value *)a)->value, y = ((const placed_value *)b)->value;
    return isnan(x) || isnan(y) ? !!isnan(x) - !!isnan(y) : (x > y) - (x < y);
}

/* The standard leaves their order open. */
void inspect_eigvalsh(inspection *in) {
    const linalg_state *s = linalg_of(in->node);
    matrix a = linalg_matrix(s, in->batch), w = result_of(in, 0, in->node->dtype, 1, s->n);
    if (!is_judgeable(in, &a, &(matrix_size){0}))
        return;
    placed_value *got = malloc(sizeof *got * (size_t)(s->n + 1));
    estimate *right = malloc(sizeof *right * (size_t)(s->n + 1));
    if (got && right && estimate_spectrum(in->node, in->batch, right)) {
        for (int64_t i = 0; i < s->n; i++)
            got[i] = (placed_value){(double)creall(matrix_at(&w, 0, i)), i};
        qsort(got, (size_t)s->n, sizeof *got, by_value);
        ref_factor one = constant_factor(1);
        for (int64_t i = 0; i < s->n; i++)
            inspect_sum(in,
                        (ref_term[]){term_of(matrix_factor(&w, 0, got[i].place), one, 1),
                                     term_of(one, one, -right[i].centre)},
                        2, right[i].radius, "an eigenvalue's error", 0, got[i].place);
    } else {
        in->undecided = no_memory;
    }
    free(got);
    free(right);
}

/* Each eigenvalue could be right and still be a copy of another. The traces of A and of its square
 * show that. */
static void inspect_traces(inspection *in, const matrix *a, const matrix *w, long double limit,
                           long double norm) {
    int64_t n = a->rows;
    ref_term *terms = malloc(sizeof *terms * (size_t)(n + 1));
    ref_factor one = constant_factor(1);
    for (int power = 1; terms && power <= 2; power++) {
        wide_complex trace = 0;
        for (int64_t i = 0; i < n; i++) {
            terms[i] =
                term_of(matrix_factor(w, 0, i), power == 2 ? matrix_factor(w, 0, i) : one, 1);
            for (int64_t j = 0; j < n; j++)
                trace += matrix_at(a, i, j) * (power == 2 ? matrix_at(a, j, i) : i == j);
        }
        terms[n] = term_of(one, one, -trace);
        inspect_sum(in, terms, n + 1,
                    limit * (power == 2 ? 3 * norm + limit : sqrtl((long double)n)),
                    power == 2 ? "sum(w * w) - trace(A A)" : "sum(w) - trace(A)", 0, 0);
    }
    in->undecided = terms ? in->undecided : no_memory;
    free(terms);
}

/* The norm of the change to A that may explain the result. */
static long double backward_limit(const inspection *in, const matrix *a, matrix_size size) {
    return limit_of(linalg_of(in->node)) * size.frobenius +
           (long double)a->rows * (a->radius + 4 * underflow_of(in->node->graph, a->dtype));
}

void inspect_eig(inspection *in) {
    const linalg_state *s = linalg_of(in->node);
    matrix a = linalg_matrix(s, in->batch), w = result_of(in, 0, in->node->dtype, 1, s->n);
    matrix v = result_of(in, 1, in->node->dtype, s->n, s->n);
    matrix_size size;
    if (!is_judgeable(in, &a, &size))
        return;
    /* A sum of squares that begins with its largest term can lose a roundoff of every other. */
    long double lost = 2 * (long double)s->n * roundoff_of(s->dtype);
    for (int64_t j = 0; j < s->n && !inspection_failed(in); j++) {
        matrix column = v;
        column.first += j;
        column.columns = 1;
        char name[64];
        snprintf(name, sizeof name, "v* v - 1 for eigenvector %" PRId64, j);
        inspect_residual(in, &(residual){name, matrix_adjoint(column), column, matrix_identity(1),
                                         .absolute = limit_of(s), .on_diagonal = lost});
    }
    inspect_residual(in, &(residual){"A V - V diag(w)", a, v, v, .target_scale = &w,
                                     .absolute = limit_of(s) * size.frobenius});
    inspect_traces(in, &a, &w, backward_limit(in, &a, size), size.frobenius);
}

/* Each must be an eigenvalue of a matrix that is close to A. */
void inspect_eigvals(inspection *in) {
    const linalg_state *s = linalg_of(in->node);
    matrix a = linalg_matrix(s, in->batch), w = result_of(in, 0, in->node->dtype, 1, s->n);
    matrix_size size;
    if (!is_judgeable(in, &a, &size))
        return;
    long double limit = backward_limit(in, &a, size);
    inspect_traces(in, &a, &w, limit, size.frobenius);
    wide_complex *hessenberg = matrix_copy(&a);
    bool has_memory = hessenberg && dense_hessenberg(hessenberg, s->n);
    for (int64_t i = 0; i < s->n && has_memory && !inspection_failed(in); i++) {
        long double distance = 0;
        has_memory = dense_distance_to_singular(hessenberg, s->n, matrix_at(&w, 0, i), &distance);
        if (distance <= limit) {
            in->share = fmax(in->share, (double)(distance / limit));
            continue;
        }
        inspection_fail(in, (double)(distance / limit),
                        "value %" PRId64
                        " is an eigenvalue of no matrix within %.4Lg of A, and the "
                        "distance may be at most %.4Lg",
                        i, distance, limit);
    }
    in->undecided = has_memory ? in->undecided : no_memory;
    free(hessenberg);
}
