/* The signatures of the case language's functions. The oracle and the worker both read calls
 * through this file, and do everything else separately. */
#ifndef HARNESS_CASE_CALLS_H
#define HARNESS_CASE_CALLS_H

#include "case/parser.h"

typedef enum {
    CALL_MAP,
    CALL_REDUCE,
    CALL_MATMUL,
    CALL_EMPTY,
    CALL_ZEROS,
    CALL_ONES,
    CALL_FULL,
    CALL_ARANGE,
    CALL_EYE,
    CALL_CAST,
    CALL_PERMUTE,
    CALL_MATRIX_TRANSPOSE,
    CALL_BROADCAST,
    CALL_RESHAPE,
} call_kind;

enum { MAX_ARRAY_ARGUMENTS = 3 };

typedef struct {
    call_kind kind;
    int array_count;
    const expr *arrays[MAX_ARRAY_ARGUMENTS];
    ref_dtype dtype;
    ref_shape shape;
    bool has_axes;
    ref_shape axes; /* their count and values */
    bool keepdims;
    ref_number numbers[3]; /* the fill value; start, stop and step; or rows, columns and diagonal */
} call;

/* Checks an expression that must give an array, and puts each call in its canonical form. */
bool calls_canonicalize(parser *p, expr *e);
/* Reads a canonical call, with its defaults filled in. */
bool call_decode(const expr *e, call *result);
/* The permutation of a transposing call on an array of `rank`. False if the rank is too low. */
bool call_permutation(const call *c, int rank, ref_shape *axes);

typedef struct {
    enum { STEP_SLICE, STEP_SELECT, STEP_NEW_AXIS } kind;
    int axis; /* of the array as the earlier steps left it */
    int64_t start, stop, step;
} index_step;

enum { MAX_INDEX_STEPS = 2 * REF_MAX_RANK + 1 };

/* Splits a subscript into steps. Returns their number, or -1 if it does not suit the rank. */
int index_decode(const expr *e, int rank, index_step steps[MAX_INDEX_STEPS]);
/* `shape` with an extent of 1 at `axis`. */
ref_shape shape_with_new_axis(ref_shape shape, int axis);

#endif
