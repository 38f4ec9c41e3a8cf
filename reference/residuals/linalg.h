/* The methods of dense linear algebra, and the state that their nodes share. */
#ifndef REFERENCE_RESIDUALS_LINALG_H
#define REFERENCE_RESIDUALS_LINALG_H

#include "residuals/residual.h"

typedef struct {
    wide_complex centre;
    long double
        radius; /* if negative, the centre is the highest value allowed, and any lower one is too */
} estimate;

/* The node's first argument has `batches` matrices of m by n. Its second, if any, has m by k. */
typedef struct linalg_state {
    int64_t batches, m, n, k;
    ref_dtype dtype;  /* of the arguments */
    matrix_part part; /* of the first */
    bool has_unit_diagonal;
    bool is_upper, is_full; /* the form of the result */
    bool may_rotate;        /* Jacobi's method can compute it */
    double cutoff;          /* singular values up to this share of the largest count as zero */
    int member;
    known_array inputs[2];

    /* For a node whose values are unique. It fills one matrix's `width` estimates, and returns
     * false without memory. */
    bool (*estimator)(const ref_node *node, int64_t batch, estimate *values);
    int64_t width;
    estimate *estimates;

    void (*inspector)(inspection *in); /* for one that is judged by residuals */
} linalg_state;

static inline linalg_state *linalg_of(const ref_node *node) {
    return node->state;
}

static inline int64_t lesser_extent(const linalg_state *s) {
    return s->m < s->n ? s->m : s->n;
}

static inline long double limit_of(const linalg_state *s) {
    return stable_limit(s->dtype, s->m > s->n ? s->m : s->n) +
           (s->may_rotate ? rotation_limit(s->dtype, lesser_extent(s)) : 0);
}

/* The part of the first argument that the operation reads, and the second argument. */
matrix linalg_matrix(const linalg_state *s, int64_t batch);
matrix linalg_right_side(const linalg_state *s, int64_t batch);

void inspect_lu(inspection *in);
void inspect_cholesky(inspection *in);
void inspect_qr(inspection *in);
void inspect_eigh(inspection *in);
void inspect_eigvalsh(inspection *in);
void inspect_svd(inspection *in);
void inspect_eig(inspection *in);
void inspect_eigvals(inspection *in);
/* Without a second argument, the solution is the inverse. */
void inspect_solve(inspection *in);
void inspect_triangular_solve(inspection *in);

bool estimate_solution(const ref_node *node, int64_t batch, estimate *values);
bool estimate_determinant(const ref_node *node, int64_t batch, estimate *values);
/* The sign or the logarithm, by the member. */
bool estimate_log_determinant(const ref_node *node, int64_t batch, estimate *values);
/* The eigenvalues of a mirrored matrix, and otherwise the singular values. */
bool estimate_spectrum(const ref_node *node, int64_t batch, estimate *values);
bool estimate_rank(const ref_node *node, int64_t batch, estimate *values);
/* Without a second argument, the pseudo-inverse. Member 1 is the squared norms of the residuals. */
bool estimate_least_squares(const ref_node *node, int64_t batch, estimate *values);

/* How much the elements grow in elimination, beyond what they do for a random matrix. At least 1.
 */
long double excess_growth(const matrix *a);
bool is_nearly_singular(const linalg_state *s, int64_t batch);
bool is_nearly_indefinite(const linalg_state *s, int64_t batch);

#endif
