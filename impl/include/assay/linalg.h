/* Dense linear algebra, by cuSOLVER, LAPACK, or on OpenCL libassay's own kernels.
 *
 * The last two axes are a matrix, and the others a batch. Integers compute as f64, and 16-bit
 * floats as f32. A right side `b` of one dimension is a vector, and the batches of any other
 * broadcast. Factorisations run at once, and not lazily. Those marked "waits" read a status back,
 * and fail with ASSAY_ERROR_VALUE for a matrix that is singular, is not positive definite or does
 * not converge. */
#ifndef ASSAY_LINALG_H
#define ASSAY_LINALG_H

#include <assay/array.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Factorisations ---- */

/* a = p l u, with partial pivoting. `p` is real. */
assay_status assay_lu(assay_array *a, assay_array **p, assay_array **l, assay_array **u);
/* Reads only the triangle that it gives. Waits. */
assay_status assay_cholesky(assay_array *a, bool upper, assay_array **result);
assay_status assay_qr(assay_array *a, bool complete, assay_array **q, assay_array **r);
/* Reads the lower triangle, and gives the values in ascending order. `vectors` may be NULL. Waits.
 */
assay_status assay_eigh(assay_array *a, assay_array **values, assay_array **vectors);
/* Gives complex arrays. `vectors` may be NULL. It is unsupported on OpenCL. Waits. */
assay_status assay_eig(assay_array *a, assay_array **values, assay_array **vectors);
/* `u` and `vh` may both be NULL. Waits. */
assay_status assay_svd(assay_array *a, bool full_matrices, assay_array **u, assay_array **s,
                       assay_array **vh);

/* ---- Solutions ---- */

/* These two wait. */
assay_status assay_solve(assay_array *a, assay_array *b, assay_array **result);
assay_status assay_inv(assay_array *a, assay_array **result);
/* Reads only that triangle of `a`. */
assay_status assay_solve_triangular(assay_array *a, assay_array *b, bool lower, bool unit_diagonal,
                                    assay_array **result);
assay_status assay_det(assay_array *a, assay_array **result);
assay_status assay_slogdet(assay_array *a, assay_array **sign, assay_array **logabsdet);

/* In these three, singular values up to `rtol` times the largest count as zero. NULL stands for
 * max(m, n) times the dtype's epsilon. They wait. */
assay_status assay_matrix_rank(assay_array *a, const double *rtol, assay_array **result);
assay_status assay_pinv(assay_array *a, const double *rtol, assay_array **result);
/* The least-squares solution of least norm. `residuals` has the squared norm of each column of
 * b - a x, whatever the rank. Any result may be NULL. */
assay_status assay_lstsq(assay_array *a, assay_array *b, const double *rtol, assay_array **solution,
                         assay_array **residuals, assay_array **rank,
                         assay_array **singular_values);

/* ---- Products and norms ---- */

assay_status assay_diagonal(assay_array *a, int64_t offset, assay_array **result);
assay_status assay_trace(assay_array *a, int64_t offset, assay_dtype dtype, assay_array **result);
assay_status assay_outer(assay_array *x, assay_array *y, assay_array **result);
assay_status assay_cross(assay_array *x, assay_array *y, int axis, assay_array **result);
assay_status assay_matrix_power(assay_array *a, int64_t power, assay_array **result);
/* NULL `axes` means every axis. The order may be infinite. */
assay_status assay_vector_norm(assay_array *x, int axis_count, const int *axes, bool keepdims,
                               double order, assay_array **result);
/* `name` is "fro" or "nuc", or NULL for the norm whose order is plus or minus 1, 2 or infinity. */
assay_status assay_matrix_norm(assay_array *a, bool keepdims, const char *name, double order,
                               assay_array **result);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
