#include "case/signatures.h"

#include "case/expr.h"

/* clang-format off */
#define NEEDS(name, type) {name, TAKES_##type, REQUIRED, NULL, NULL}
#define MAYBE(name, type, fallback) {name, TAKES_##type, OPTIONAL, fallback, NULL}
#define NAMED(name, type, fallback) {name, TAKES_##type, KEYWORD, fallback, NULL}
#define EITHER(name, first, second) {name, TAKES_STRING, KEYWORD, "\"" first "\"", second}
#define ARRAY(name) NEEDS(name, ARRAY)
#define X ARRAY("x")
#define PAIR ARRAY("x1"), ARRAY("x2")
#define SHAPE NEEDS("shape", SHAPE)
#define DTYPE NAMED("dtype", DTYPE, NULL)
#define AXES NAMED("axis", AXES, NULL)
#define AXIS(fallback) NAMED("axis", INTEGER, fallback)
#define FLAG(name) NAMED(name, BOOL, "False")
#define KEEPDIMS FLAG("keepdims")
#define STREAM NAMED("seed", WHOLE, NULL), NAMED("stream", WHOLE, "0")
#define OPERATOR NEEDS("operator", STRING), NAMED("equals", MEANING, NULL), NAMED("initial", NUMBER, NULL)

static const signature signatures[] = {
    {"empty", CALL_EMPTY, {SHAPE, DTYPE}},
    {"zeros", CALL_FULL, {SHAPE, DTYPE}},
    {"ones", CALL_FULL, {SHAPE, DTYPE}},
    {"full", CALL_FULL, {SHAPE, NEEDS("fill_value", NUMBER), DTYPE}},
    {"empty_like", CALL_EMPTY, {X, DTYPE}},
    {"zeros_like", CALL_FULL, {X, DTYPE}},
    {"ones_like", CALL_FULL, {X, DTYPE}},
    {"full_like", CALL_FULL, {X, NEEDS("fill_value", NUMBER), DTYPE}},
    {"arange", CALL_ARANGE, {NEEDS("start", NUMBER), MAYBE("stop", NUMBER, NULL), MAYBE("step", NUMBER, "1"), DTYPE}},
    {"linspace", CALL_LINSPACE, {NEEDS("start", NUMBER), NEEDS("stop", NUMBER), NEEDS("num", INTEGER), DTYPE,
                                 NAMED("endpoint", BOOL, "True")}},
    {"eye", CALL_EYE, {NEEDS("n_rows", INTEGER), MAYBE("n_cols", INTEGER, NULL), NAMED("k", INTEGER, "0"), DTYPE}},
    {"tril", CALL_TRIANGLE, {X, NAMED("k", INTEGER, "0")}},
    {"triu", CALL_TRIANGLE, {X, NAMED("k", INTEGER, "0")}},
    {"meshgrid", CALL_MESHGRID, {NEEDS("arrays", MORE_ARRAYS), EITHER("indexing", "xy", "ij")}},
    {"random", CALL_RANDOM, {SHAPE, DTYPE, STREAM}},
    {"standard_normal", CALL_NORMAL, {SHAPE, DTYPE, STREAM}},
    {"integers", CALL_INTEGERS, {NEEDS("low", WHOLE), NEEDS("high", WHOLE), SHAPE, DTYPE, FLAG("endpoint"),
                                 NAMED("step", WHOLE, "1"), STREAM}},

    {"asarray", CALL_CAST, {ARRAY("obj"), DTYPE}},
    {"astype", CALL_CAST, {X, NEEDS("dtype", DTYPE)}},
    {"clip", CALL_CLIP, {X, MAYBE("min", ARRAY, NULL), MAYBE("max", ARRAY, NULL)}},
    {"custom", CALL_CUSTOM, {NEEDS("body", STRING), NEEDS("equals", MEANING)}},

    {"convert", CALL_CONVERT, {X, NEEDS("dtype", DTYPE), NAMED("rounding", STRING, NULL), FLAG("saturate")}},
    {"length", CALL_GEOMETRIC, {X}},
    {"inverse_length", CALL_GEOMETRIC, {X}},
    {"normalize", CALL_GEOMETRIC, {X}},
    {"distance", CALL_GEOMETRIC, {PAIR}},
    {"dot_product", CALL_GEOMETRIC, {PAIR}},
    {"cross", CALL_GEOMETRIC, {PAIR}},

    {"permute_dims", CALL_PERMUTE, {X, NEEDS("axes", AXES)}},
    {"transpose", CALL_PERMUTE, {X, MAYBE("axes", AXES, NULL)}},
    {"matrix_transpose", CALL_MATRIX_TRANSPOSE, {X}},
    {"broadcast_to", CALL_BROADCAST, {X, SHAPE}},
    {"broadcast_arrays", CALL_BROADCAST_ARRAYS, {NEEDS("arrays", MORE_ARRAYS)}},
    {"reshape", CALL_RESHAPE, {X, SHAPE}},
    {"expand_dims", CALL_EXPAND_DIMS, {X, NEEDS("axis", AXES)}},
    {"squeeze", CALL_SQUEEZE, {X, NEEDS("axis", AXES)}},
    {"moveaxis", CALL_MOVEAXIS, {X, NEEDS("source", AXES), NEEDS("destination", AXES)}},
    {"flip", CALL_FLIP, {X, AXES}},
    {"concat", CALL_CONCAT, {NEEDS("arrays", ARRAYS), AXIS("0")}},
    {"stack", CALL_STACK, {NEEDS("arrays", ARRAYS), AXIS("0")}},
    {"unstack", CALL_UNSTACK, {X, AXIS("0")}},
    {"roll", CALL_ROLL, {X, NEEDS("shift", AXES), AXES}},
    {"tile", CALL_TILE, {X, NEEDS("repetitions", SHAPE)}},
    {"repeat", CALL_REPEAT, {X, ARRAY("repeats"), AXIS(NULL)}},

    {"take", CALL_TAKE, {X, ARRAY("indices"), AXIS(NULL)}},
    {"take_along_axis", CALL_TAKE_ALONG_AXIS, {X, ARRAY("indices"), AXIS("-1")}},
    {"assign", CALL_ASSIGN, {X, NEEDS("key", KEY), ARRAY("value")}},
    {"nonzero", CALL_NONZERO, {X}},
    {"searchsorted", CALL_SEARCHSORTED, {PAIR, EITHER("side", "left", "right"), NAMED("sorter", ARRAY, NULL)}},
    {"sort", CALL_SORT, {X, AXIS("-1"), FLAG("descending"), NAMED("stable", BOOL, "True")}},
    {"argsort", CALL_ARGSORT, {X, AXIS("-1"), FLAG("descending"), NAMED("stable", BOOL, "True")}},
    {"isin", CALL_ISIN, {PAIR, FLAG("invert")}},
    {"unique_values", CALL_UNIQUE_VALUES, {X}},
    {"unique_counts", CALL_UNIQUE, {X}},
    {"unique_inverse", CALL_UNIQUE, {X}},
    {"unique_all", CALL_UNIQUE, {X}},

    {"sum", CALL_REDUCE, {X, AXES, DTYPE, KEEPDIMS}},
    {"prod", CALL_REDUCE, {X, AXES, DTYPE, KEEPDIMS}},
    {"min", CALL_REDUCE, {X, AXES, KEEPDIMS}},
    {"max", CALL_REDUCE, {X, AXES, KEEPDIMS}},
    {"any", CALL_REDUCE, {X, AXES, KEEPDIMS}},
    {"all", CALL_REDUCE, {X, AXES, KEEPDIMS}},
    {"mean", CALL_REDUCE, {X, AXES, KEEPDIMS}},
    {"count_nonzero", CALL_REDUCE, {X, AXES, KEEPDIMS}},
    {"argmin", CALL_REDUCE, {X, AXIS(NULL), KEEPDIMS}},
    {"argmax", CALL_REDUCE, {X, AXIS(NULL), KEEPDIMS}},
    {"var", CALL_SPREAD, {X, AXES, NAMED("correction", REAL, "0"), KEEPDIMS}},
    {"std", CALL_SPREAD, {X, AXES, NAMED("correction", REAL, "0"), KEEPDIMS}},
    {"cumulative_sum", CALL_CUMULATIVE, {X, AXIS(NULL), DTYPE, FLAG("include_initial")}},
    {"cumulative_prod", CALL_CUMULATIVE, {X, AXIS(NULL), DTYPE, FLAG("include_initial")}},
    {"diff", CALL_DIFF, {X, AXIS("-1"), NAMED("n", INTEGER, "1"), NAMED("prepend", ARRAY, NULL), NAMED("append", ARRAY, NULL)}},
    {"mapreduce", CALL_MAPREDUCE, {X, OPERATOR, AXES, KEEPDIMS}},
    {"accumulate", CALL_ACCUMULATE, {X, OPERATOR, AXIS("0")}},

    {"matmul", CALL_MATMUL, {PAIR}},
    {"tensordot", CALL_TENSORDOT, {PAIR, NAMED("axes", AXIS_PAIRS, "2")}},
    {"vecdot", CALL_VECDOT, {PAIR, AXIS("-1")}},
    {"gemm", CALL_GEMM, {ARRAY("alpha"), ARRAY("a"), ARRAY("b"), ARRAY("beta"), ARRAY("c")}},
    {"gemv", CALL_GEMV, {ARRAY("alpha"), ARRAY("a"), X, ARRAY("beta"), ARRAY("y")}},
    {"geam", CALL_GEAM, {ARRAY("alpha"), ARRAY("a"), ARRAY("beta"), ARRAY("b"), ARRAY("c")}},
    {"axpy", CALL_AXPY, {ARRAY("alpha"), X, ARRAY("y")}},
    {"scal", CALL_SCAL, {ARRAY("alpha"), X}},
    {"dot", CALL_DOT, {X, ARRAY("y")}},
    {"nrm2", CALL_NRM2, {X}},
};

/* By arity. */
static const signature elementwise[] = {
    {NULL, CALL_MAP, {X}},
    {NULL, CALL_MAP, {PAIR}},
    {NULL, CALL_MAP, {PAIR, ARRAY("x3")}},
};
/* clang-format on */

const signature *signature_of(const char *name) {
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (same_string(signatures[i].name, name))
            return &signatures[i];
    int arity = ref_function_arity(name);
    return arity ? &elementwise[arity - 1] : NULL;
}

bool needs_builtin_math(const char *name) {
    const signature *row = signature_of(name);
    return row && (row->kind == CALL_CONVERT || row->kind == CALL_GEOMETRIC ||
                   (row->kind == CALL_MAP && ref_function_is_builtin(name)));
}
