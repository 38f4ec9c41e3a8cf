/* Every format is held as CSR. CSC is the CSR of the transpose, and COO adds each element's row. */
#ifndef ASSAY_OPS_SPARSE_SPARSE_H
#define ASSAY_OPS_SPARSE_SPARSE_H

#include "ops/vendor_operands.h"

/* A batch is held as one block-diagonal matrix. The arrays are stored and dense, each row is in
 * order, and no place has two elements. Whoever holds the struct does not own the arrays. */
typedef struct {
    int64_t batches, rows, columns; /* of each matrix */
    assay_array *starts, *indices, *values;
} csr_matrix;

/* The arrays that a matrix owns. Those after VALUES may be NULL. */
typedef enum {
    STARTS,
    INDICES,
    VALUES,
    GIVEN_INDICES, /* the caller's two, if their only fault was their order within rows */
    GIVEN_VALUES,
    ROWS,       /* COO's */
    BATCH_ROWS, /* COO's two within each matrix, if all matrices store equally many */
    BATCH_INDICES,
    FIRST_ROWS, /* for libassay's kernels, which make it on first use */
    STORE_ARRAYS
} store_array;

typedef struct sparse_store {
    int references;
    int64_t batches, rows, columns;
    assay_array *arrays[STORE_ARRAYS];
    uint64_t created_at;            /* on the device's write clock */
    int64_t identity, uses;         /* let a library keep a plan */
    struct sparse_store *transpose; /* for libassay's kernels, which make it on first use */
} sparse_store;

struct assay_sparse {
    assay_device *device;
    sparse_store *store;
    array_shape shape;
    bool is_transposed, is_conjugated, is_coo;
};

static inline int64_t csr_count(const csr_matrix *x) {
    return extent_from_end(x->values, 1);
}

static inline bool csr_is_wide(const csr_matrix *x) {
    return x->indices && x->indices->dtype == ASSAY_I64;
}

/* ---- store.c ---- */

/* NULL after a failure. */
sparse_store *store_create(recipe *r, const csr_matrix *x);
void store_keep(sparse_store *store, store_array which, assay_array *array);
/* Fails if memory that the store shares has been assigned to. */
csr_matrix store_matrix(recipe *r, const sparse_store *store);
/* Gives a new handle. `x` is the transpose of the result if the format is CSC. */
assay_sparse *sparse_create(recipe *r, const csr_matrix *x, int rank, assay_sparse_format format);
/* Ends the recipe, and gives `s` to the caller or frees it. */
assay_status sparse_end(recipe *r, assay_sparse *s, assay_sparse **result);

/* ---- entries.c ---- */

/* i32, unless `is_wide` or one of the sizes of `x` with `count` elements needs i64. */
assay_dtype index_dtype_for(const csr_matrix *x, int64_t count, bool is_wide);
/* The i64 row of each element. */
assay_array *rows_of_elements(recipe *r, const csr_matrix *x);
/* Fills the arrays of `x` from elements in any order, and sums those that share a place. The rows
 * and columns are those of the block-diagonal matrix. Waits, unless `is_in_order`. */
void csr_fill(recipe *r, csr_matrix *x, assay_array *rows, assay_array *columns,
              assay_array *values, bool is_wide, bool is_in_order);
csr_matrix csr_transposed(recipe *r, const csr_matrix *x);
/* `s`, or its transpose if `by_columns`, with the given dtype. */
csr_matrix csr_of(recipe *r, const assay_sparse *s, bool by_columns, assay_dtype dtype);
/* A call with `x` as its matrix s. */
vendor_call sparse_call(call_routine routine, const csr_matrix *x);
/* Gives `u` room for `count` elements, and makes it the call's result. */
void csr_allocate(recipe *r, csr_matrix *u, assay_dtype dtype, assay_dtype index, int64_t count,
                  vendor_call *call);

#endif
