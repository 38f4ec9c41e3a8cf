/* The functions of the case language, and their parameters. */
#ifndef HARNESS_CASE_SIGNATURES_H
#define HARNESS_CASE_SIGNATURES_H

#include <stdbool.h>

/* clang-format off */
typedef enum {
    CALL_MAP, CALL_CAST, CALL_CLIP, CALL_TRIANGLE, CALL_CUSTOM, CALL_CONVERT, CALL_GEOMETRIC,
    CALL_REDUCE, CALL_SPREAD, CALL_CUMULATIVE, CALL_MAPREDUCE, CALL_ACCUMULATE, CALL_DIFF,
    /* Constructors */
    CALL_EMPTY, CALL_FULL, CALL_ARANGE, CALL_LINSPACE, CALL_EYE, CALL_RANDOM, CALL_NORMAL, CALL_INTEGERS,
    /* Rearrangements */
    CALL_PERMUTE, CALL_MATRIX_TRANSPOSE, CALL_BROADCAST, CALL_RESHAPE, CALL_EXPAND_DIMS, CALL_SQUEEZE,
    CALL_MOVEAXIS, CALL_FLIP, CALL_CONCAT, CALL_STACK, CALL_ROLL, CALL_TILE, CALL_REPEAT, CALL_TAKE,
    CALL_TAKE_ALONG_AXIS, CALL_SORT, CALL_ARGSORT, CALL_SEARCHSORTED, CALL_ISIN, CALL_UNIQUE_VALUES,
    /* Products */
    CALL_MATMUL, CALL_TENSORDOT, CALL_VECDOT, CALL_DOT, CALL_NRM2,
    /* These write to one of their arrays, and give it. */
    CALL_GEMM, CALL_GEMV, CALL_GEAM, CALL_AXPY, CALL_SCAL, CALL_ASSIGN,
    /* These give tuples. */
    CALL_BROADCAST_ARRAYS, CALL_MESHGRID, CALL_UNSTACK, CALL_NONZERO, CALL_UNIQUE,
} call_kind;
/* clang-format on */

typedef enum {
    TAKES_ARRAY,
    TAKES_ARRAYS,      /* in a tuple */
    TAKES_MORE_ARRAYS, /* as all the positional arguments */
    TAKES_MEANING,     /* an expression that says what a C body computes */
    TAKES_KEY,
    TAKES_SHAPE,
    TAKES_AXES,
    TAKES_AXIS_PAIRS, /* a count, or two lists of axes */
    TAKES_DTYPE,
    TAKES_NUMBER,
    TAKES_REAL,
    TAKES_WHOLE,
    TAKES_INTEGER,
    TAKES_BOOL,
    TAKES_STRING,
} parameter_type;

typedef enum {
    REQUIRED,
    OPTIONAL, /* printed by position where that is possible */
    KEYWORD,
} parameter_use;

typedef struct {
    const char *name;
    parameter_type type;
    parameter_use use;
    const char *fallback; /* the canonical spelling of its default; NULL for None */
    const char *other;    /* for a string that has only two choices, the second */
} parameter;

enum { MAX_PARAMETERS = 9 };

typedef struct {
    const char *name; /* NULL for an elementwise function */
    call_kind kind;
    parameter parameters[MAX_PARAMETERS];
} signature;

/* NULL for an unknown name. */
const signature *signature_of(const char *name);
/* Whether only a driver has it, and libassay does not. */
bool needs_builtin_math(const char *name);

#endif
