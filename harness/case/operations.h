/* What is known of each operation of the case language. operation_table.h has the rows. */
#ifndef HARNESS_CASE_OPERATIONS_H
#define HARNESS_CASE_OPERATIONS_H

#include "base/text.h"

#include <reference/reference.h>

typedef enum {
#define OPERATION(name, ...) OP_##name,
#define FUNCTION(name, ...) OP_##name,
#include "case/operation_table.h"
    OP_DRIVER_FUNCTION /* a scalar function that only drivers have; the call has its name */
} operation_id;

typedef enum {
    TAKES_ARRAY,
    TAKES_ARRAYS,      /* in a tuple */
    TAKES_MORE_ARRAYS, /* as all the positional arguments */
    TAKES_MEANING,     /* an expression that says what a C body computes */
    TAKES_KEY,
    TAKES_SHAPE,
    TAKES_AXES,
    TAKES_NESTED_INTEGERS, /* an integer, a tuple of them, or a tuple of such tuples */
    TAKES_DTYPE,
    TAKES_NUMBER,
    TAKES_REAL,
    TAKES_REAL_OR_STRING,
    TAKES_WHOLE,
    TAKES_INTEGER,
    TAKES_INTEGER_OR_NONE, /* where None is not the default */
    TAKES_BOOL,
    TAKES_STRING,
} parameter_type;

typedef enum {
    REQUIRED,
    OPTIONAL, /* printed by position where that is possible */
    KEYWORD,
} parameter_use;

/* The roles of an array parameter. */
enum {
    SELECTS = 1 << 0,       /* it holds indices, counts or a condition, and not values */
    MAY_BE_NUMBER = 1 << 1, /* by the array API; assay takes a number for any array */
    COEFFICIENT = 1 << 2,   /* BLAS's alpha or beta */
    WRITTEN = 1 << 3,       /* the call writes to it, and gives it as the result */
    IS_SPARSE = 1 << 4,
};

typedef struct {
    const char *name;
    parameter_type type;
    parameter_use use;
    const char *fallback; /* the canonical spelling of its default; NULL for None */
    const char *other;    /* for a string with fixed choices, the others, with spaces between */
    unsigned roles;
} parameter;

typedef enum {
    IS_FUNCTION = 1 << 0,  /* a scalar function, which the oracle and libassay know by its name */
    ELEMENTWISE = 1 << 1,  /* allowed in `equals=` */
    READS_LAZILY = 1 << 2, /* it reads only the elements that are taken from its result */
    REDUCES = 1 << 3,      /* over "axis", or else over all axes */
    SUMS = 1 << 4,
    MULTIPLIES = 1 << 5, /* multiplies many terms together */
    MULTIPLIES_MATRICES = 1 << 6,
    GIVES_TUPLE = 1 << 7,
    GENERATES = 1 << 8, /* creates values, which an exact twin replaces with small integers */
    INEXACT = 1 << 9,   /* inexact even on small integers, so an exact twin drops it */
    IS_RANDOM = 1 << 10,
    USES_GROUPS = 1 << 11,  /* libassay's kernels for it have barriers and local memory */
    BUILTIN_ONLY = 1 << 12, /* it needs math=builtin */
    TAKES_VECTORS = 1 << 13,
    TAKES_DEVICE = 1 << 14, /* has a `device` parameter in the array API */
    NO_PROMOTION = 1 << 15, /* the array API wants its arrays to be of one dtype */
    FACTORISES = 1 << 16,   /* its arrays are not unique, and are judged together */
    HAS_PLAN = 1 << 17,     /* a library keeps a plan or a workspace for it, so it runs again */
    GIVES_SPARSE = 1 << 18,
    WRAPS_ARRAYS =
        1 << 19, /* makes a sparse array of its arguments; of operands, it is not timed */
    /* Libraries differ on what these two give for an input that is not Hermitian. */
    READS_HALF_SPECTRUM = 1 << 20,
    READS_ONE_TRIANGLE = 1 << 21,
    COMPILES_FOR_SHAPE = 1 << 22, /* a library may build kernels for each shape */
} operation_trait;

enum { MAX_PARAMETERS = 9 };

typedef struct {
    operation_id id;
    const char *name;
    parameter parameters[MAX_PARAMETERS];
    unsigned traits;
    unsigned standard; /* a bit for each ref_kind that the array API defines it for */
    /* For an operation outside the array API, the names that other libraries may give it. */
    const char *peer_names;
    /* These two keep cases that share compiled code on one worker. */
    const char *kernels_of, *blas_routine;
    /* The built-ins that libassay's kernel calls, which can explain its failure. */
    const char *built_on, *complex_built_on;
    const char *overloads; /* the functions that it stands for when their arguments are sparse */
} operation;

/* NULL past the last row. */
const operation *operation_at(int index);
/* NULL for an unknown name. */
const operation *operation_named(const char *name);
int operation_parameter_count(const operation *op);
/* As Python would show it: sum(x, axis=None, dtype=None, keepdims=False). */
void operation_print(text *out, const operation *op);

#endif
