/* Turns arrays into the operands of a BLAS call, with a copy wherever BLAS cannot address them. */
#ifndef ASSAY_OPS_BLAS_OPERANDS_H
#define ASSAY_OPS_BLAS_OPERANDS_H

#include "ops/recipe.h"

typedef struct {
    recipe *r;
    blas_call call;
    assay_array *target;  /* the caller's array */
    assay_array *written; /* what BLAS writes: the target, or a copy of it */
    bool is_optional;     /* libassay's kernel can do it, as it can any call of mixed precision */
} blas_job;

/* These two start a job. A matrix is the last two axes, and a third is a batch. The target's layout
 * decides between row-major and column-major order. */
blas_job blas_write_matrix(recipe *r, blas_routine routine, assay_array *target, assay_dtype dtype);
blas_job blas_write_vector(recipe *r, blas_routine routine, assay_array *target);

/* Operands are cast to the call's factor_dtype. */
blas_operand blas_read_matrix(blas_job *work, assay_array *x);
/* Unless `may_conjugate`, a conjugate is computed first. */
blas_operand blas_read_vector(blas_job *work, assay_array *x, bool may_conjugate);
/* Flips a vector that has a negative stride, for routines that do nothing with a negative increment
 * and to which the order of the elements does not matter. */
assay_array *blas_forward_vector(recipe *r, const char *name, assay_array *x);
/* NULL stands for 1 as alpha, and for 0 as beta. */
void blas_read_scalars(blas_job *work, assay_array *alpha, assay_array *beta);
/* Starts a product for cuBLASLt, in which each array keeps its own dtype. */
blas_job blas_begin_lt(recipe *r, assay_array *target, assay_array *left, assay_array *right);
/* Fails the recipe unless `fit`, with the arrays' shapes. `c` may be NULL. */
bool blas_check_fit(recipe *r, const char *name, bool fit, const assay_array *a,
                    const assay_array *b, const assay_array *c);
/* An extent as BLAS takes it. */
int blas_extent(recipe *r, int64_t extent);
/* The most terms that one call may add up. BLAS may add them one by one, so a longer f32 sum could
 * lose over 1/16 of its value. */
int64_t blas_most_terms(assay_dtype factors);
/* Whether `x` is the conjugate of a stored array, through any views. */
bool is_lazy_conjugate(const assay_array *x);

/* Makes the call, copies its result to the target if needed, and returns the backend's status. If
 * the call is optional, ASSAY_ERROR_UNSUPPORTED does not fail the recipe. */
assay_status blas_run(blas_job *work);

/* target = alpha left right + beta target, for factors with the target's rank and batch extents. */
void multiply_into(recipe *r, assay_array *target, assay_array *left, assay_array *right,
                   assay_array *alpha, assay_array *beta);

#endif
