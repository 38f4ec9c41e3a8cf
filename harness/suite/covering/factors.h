/* The ways in which calls of one operation can differ. Each is a factor with a few levels, and a
 * choice of one level for each factor spells a case. */
#ifndef HARNESS_SUITE_COVERING_FACTORS_H
#define HARNESS_SUITE_COVERING_FACTORS_H

#include "case/operations.h"

enum { MAX_FACTORS = 20, MAX_LEVELS = 20 };
/* The first three factors of every operation. Its parameters follow. */
enum { FACTOR_DTYPE, FACTOR_SIZE, FACTOR_VALUES };

typedef struct {
    const char *name;
    ref_shape shape; /* of the first array */
    int axis;        /* the one to work along. Products sum over it */
    int64_t columns; /* of a product */
    unsigned traits;
} call_size;

enum {
    /* The operations that take the size. */
    FOR_ARRAYS = 1 << 0,
    FOR_AXES = 1 << 1,
    FOR_VECTORS = 1 << 2,
    FOR_MATRICES = 1 << 3,
    FOR_PRODUCTS = 1 << 4,
    FOR_STACKS = 1 << 5,
    FOR_LONG_STACKS = 1 << 6,
    /* It has too few elements to test any other factor. */
    IS_DEGENERATE = 1 << 7,
    /* It takes too long to be paired with every other level. */
    IS_LARGE = 1 << 8,
};

/* Level 0 is the plainest. An argument's levels are patterns, which spelling.h explains. */
typedef struct {
    const char *name;
    int count;
    const char *levels[MAX_LEVELS];
} factor;

typedef struct {
    const operation *op;
    int count;
    factor factors[MAX_FACTORS];
    const call_size *sizes[MAX_LEVELS];
    /* Each parameter's factors. A layout is 0 unless the parameter takes arrays. */
    int argument_of[MAX_PARAMETERS], layout_of[MAX_PARAMETERS];
    pointer_list strings;
} call_factors;

typedef struct {
    int level[MAX_FACTORS];
} level_choice;

/* The rows of the table that libassay computes, and then indexing. NULL after the last. */
const operation *covered_operation(int index);
bool is_indexing(const operation *op);

void factors_make(const operation *op, call_factors *f);
void factors_free(call_factors *f);

#endif
