/* Holds the residuals of a result to their limits. docs/linear-algebra.md has the limits. */
#ifndef REFERENCE_RESIDUALS_RESIDUAL_H
#define REFERENCE_RESIDUALS_RESIDUAL_H

#include "residuals/matrix.h"

/* The judgement of one matrix of a batch. Each is first inspected in the host's arithmetic, which
 * can only accept. One that is not accepted is inspected again with a `report`, and MPFR decides.
 */
typedef struct {
    ref_node *node;
    const void *const *arrays;
    int64_t batch;
    bool is_row;           /* `batch` counts rows, and not matrices */
    double share;          /* the largest part of any limit that it used */
    const char *undecided; /* why it cannot be judged */
    ref_judgement *report;
} inspection;

void inspect_each_matrix(ref_node *node, const void *const *arrays, int64_t count,
                         void (*inspect)(inspection *in), ref_judgement *result);
static inline bool inspection_failed(const inspection *in) {
    return in->share > 1;
}

/* left * diag(middle) * right - target * diag(target_scale). The two diagonals are one row each, or
 * NULL. An element may be off by
 *     per_term * (its nonzero terms + 4) * (the sum of their magnitudes)
 *       + absolute * column_scales[its column],
 * and on the diagonal by `on_diagonal` more. */
typedef struct {
    const char *name;
    matrix left, right, target;
    const matrix *middle, *target_scale;
    long double per_term, absolute;
    const long double *column_scales; /* NULL for all 1 */
    long double on_diagonal;
} residual;

void inspect_residual(inspection *in, const residual *r);
/* Holds the sum of products to a limit. `what` and the indices name it in a report. */
void inspect_sum(inspection *in, const ref_term *terms, int64_t count, long double limit,
                 const char *what, int64_t row, int64_t column);
/* Holds one element to within `limit` of a value. */
void inspect_element(inspection *in, const matrix *a, int64_t row, int64_t column,
                     wide_complex value, long double limit, const char *what);
/* Fails the matrix for something that is no sum of products. */
void inspection_fail(inspection *in, double share, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static inline ref_factor constant_factor(wide_complex value) {
    return (ref_factor){.member = -1, .re = creall(value), .im = cimagl(value)};
}

static inline ref_term term_of(ref_factor first, ref_factor second, wide_complex third) {
    return (ref_term){{first, second, constant_factor(third)}, false};
}

/* The limit for each term of an elimination or a substitution: twice the roundoff, and twice that
 * for complex numbers. */
static inline long double per_term_of(ref_dtype dtype) {
    return (is_complex_type(dtype) ? 4 : 2) * roundoff_of(dtype);
}

/* The relative limit of a backward stable method on a matrix whose larger extent is `size`. */
static inline long double stable_limit(ref_dtype dtype, int64_t size) {
    return (16 * sqrtl((long double)size) + 32) * roundoff_of(dtype);
}

/* What Jacobi's method adds: its errors grow with the number of rotations. The cap keeps the limit
 * sharp for large matrices. */
static inline long double rotation_limit(ref_dtype dtype, int64_t columns) {
    return (8 * fminl((long double)columns, 256) + 32) * roundoff_of(dtype);
}

#endif
