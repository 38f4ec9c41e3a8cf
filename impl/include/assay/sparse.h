/* Sparse matrices of f32, f64, c64 or c128, by cuSPARSE, or elsewhere libassay's own kernels.
 *
 * A sparse array is one matrix, or with three axes a batch of them. It never changes. Only its
 * stored elements take part in a product, so a NaN in a vector reaches only the rows that store its
 * column. A function that gives a sparse array may wait for the device. */
#ifndef ASSAY_SPARSE_H
#define ASSAY_SPARSE_H

#include <assay/array.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct assay_sparse assay_sparse;

typedef enum assay_sparse_format {
    ASSAY_SPARSE_CSR = 0,
    ASSAY_SPARSE_CSC = 1,
    ASSAY_SPARSE_COO = 2,
} assay_sparse_format;

void assay_sparse_free(assay_sparse *s); /* NULL is ignored */
assay_sparse_format assay_sparse_format_of(const assay_sparse *s);
assay_dtype assay_sparse_dtype(const assay_sparse *s);
int assay_sparse_rank(const assay_sparse *s);
const int64_t *assay_sparse_shape(const assay_sparse *s);
int64_t assay_sparse_count(const assay_sparse *s); /* of the stored elements */

/* From SciPy's three vectors: data, indices and indptr, or for COO data, rows and columns. Entries
 * may be in any order, and those with one place are summed. The matrix may share the vectors'
 * memory, and can no longer be used once one of them is assigned to. */
assay_status assay_sparse_create(assay_sparse_format format, int64_t rows, int64_t columns,
                                 assay_array *data, assay_array *first, assay_array *second,
                                 assay_sparse **result);
/* The same three vectors of one matrix, in order and without duplicates. */
assay_status assay_sparse_arrays(assay_sparse *s, assay_array **data, assay_array **first,
                                 assay_array **second);
/* Stores the elements that are not zero. */
assay_status assay_sparse_from_dense(assay_array *array, assay_sparse_format format,
                                     assay_sparse **result);
assay_status assay_sparse_to_dense(assay_sparse *s, assay_array **result);
assay_status assay_sparse_convert(assay_sparse *s, assay_sparse_format format,
                                  assay_sparse **result);

/* These two share the memory of `s`. The transpose of CSR is CSC. */
assay_status assay_sparse_transpose(assay_sparse *s, assay_sparse **result);
assay_status assay_sparse_conj(assay_sparse *s, assay_sparse **result);

/* These three give CSR, which may store zeros. */
assay_status assay_sparse_add(assay_sparse *s, assay_sparse *t, assay_sparse **result);
assay_status assay_sparse_subtract(assay_sparse *s, assay_sparse *t, assay_sparse **result);
assay_status assay_sparse_matmul(assay_sparse *s, assay_sparse *t, assay_sparse **result);

/* s x, and x s. `x` is a vector, a matrix or a batch of matrices. */
assay_status assay_sparse_times_dense(assay_sparse *s, assay_array *x, assay_array **result);
assay_status assay_dense_times_sparse(assay_array *x, assay_sparse *s, assay_array **result);
/* Reads only that triangle of `s`. */
assay_status assay_sparse_solve_triangular(assay_sparse *s, assay_array *b, bool lower,
                                           bool unit_diagonal, assay_array **result);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
