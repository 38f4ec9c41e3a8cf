/* Dense linear algebra in long double, on row-major matrices that the functions overwrite. Its own
 * error is under 2^-9 of every limit that is built on it. */
#ifndef REFERENCE_RESIDUALS_DENSE_H
#define REFERENCE_RESIDUALS_DENSE_H

#include "residuals/matrix.h"

/* LU with partial pivoting. Row i of the factors belongs to row order[i] of the matrix. Returns the
 * sign of that permutation. */
int dense_lu(wide_complex *a, int64_t n, int64_t *order);
/* The inverse of the matrix that dense_lu factored. */
void dense_invert(const wide_complex *lu, const int64_t *order, int64_t n, wide_complex *inverse);
/* Whether the Hermitian matrix stays positive definite when its diagonal is multiplied by
 * 1 - margin. */
bool dense_is_definite(wide_complex *a, int64_t n, long double margin);

/* These four return false without memory. */

/* A unitary similarity to upper Hessenberg form. */
bool dense_hessenberg(wide_complex *a, int64_t n);
/* Of a Hermitian matrix, ascending. */
bool dense_eigenvalues(wide_complex *a, int64_t n, long double *values);
/* Descending, for m >= n. */
bool dense_singular_values(wide_complex *a, int64_t m, int64_t n, long double *values);
/* An upper bound on the smallest singular value of H - shift I, which is close if that is small. */
bool dense_distance_to_singular(const wide_complex *hessenberg, int64_t n, wide_complex shift,
                                long double *distance);

/* Rotates the n rows of `a`, each of m elements, until they are orthogonal. Applies the same
 * rotations to the n by n identity, in `rotations`. */
void dense_orthogonalise_rows(wide_complex *a, int64_t n, int64_t m, wide_complex *rotations);

#endif
