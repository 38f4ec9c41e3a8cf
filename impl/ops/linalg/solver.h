/* Runs LAPACK's routines on stacks of matrices, by a vendor's library or by libassay's kernels. */
#ifndef ASSAY_OPS_LINALG_SOLVER_H
#define ASSAY_OPS_LINALG_SOLVER_H

#include "ops/vendor_operands.h"

/* A call with its arrays, which backends/calls/call.h describes. A column-major matrix is held as
 * its dense transpose. */
typedef struct {
    vendor_call call;
    array_shape batch;
    assay_array *a, *b, *c, *d, *status;
    bool gives_v;
} solver_task;

/* `a` in its floating dtype. Fails unless it is a stack of matrices. */
assay_array *as_matrices(recipe *r, const char *name, assay_array *a, bool must_be_square);
/* Gives `a` and `b` one dtype and one batch, and makes a vector `b` a column. */
void pair_with_right_side(recipe *r, const char *name, assay_array **a, assay_array **b);
/* Drops the column of `x` if the right side `b` was a vector. */
assay_array *shaped_like_right_side(recipe *r, assay_array *x, const assay_array *b);

/* A task on matrices like `a`, with no arrays yet but the status. */
solver_task solver_begin(recipe *r, call_routine routine, const assay_array *a);
/* An array with the task's batch, and with those of the two extents that are not -1. */
assay_array *solver_array(recipe *r, const solver_task *task, assay_dtype dtype, int64_t first,
                          int64_t second);
assay_array *column_major_copy(recipe *r, assay_array *a);
/* Identity matrices with the task's batch. */
assay_array *identities(recipe *r, const solver_task *task, assay_dtype dtype, int64_t rows,
                        int64_t columns);
/* Does nothing if a matrix is empty. */
void solver_run(recipe *r, solver_task *task);
/* Waits, and fails if a matrix has a status. `meaning` says what is then wrong with it. */
void solver_check(recipe *r, const solver_task *task, const char *name, const char *meaning);

/* The LU factors of `a`, with the pivots in `c`. */
solver_task factor_lu(recipe *r, assay_array *a);
/* Q and R. */
void factor_qr(recipe *r, assay_array *a, bool complete, assay_array **factors);
/* U, the singular values, and Vh. The first and last are NULL unless `has_vectors`. */
void factor_svd(recipe *r, assay_array *a, bool has_vectors, bool is_full, assay_array **factors);

/* The routines for a backend that has no solver library. */
void eliminate_with_kernels(recipe *r, solver_task *task); /* LU, Cholesky and their solves */
void reflect_with_kernels(recipe *r, solver_task *task);   /* QR */
void eigh_by_jacobi(recipe *r, solver_task *task);
void svd_by_jacobi(recipe *r, solver_task *task);

#endif
