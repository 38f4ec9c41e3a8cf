#include "expr/functions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define EVERY_KIND(code)                                                                           \
    { code, code, code, code }
#define ORDERED(code)                                                                              \
    { code, code, code, NULL }
#define BITWISE(code)                                                                              \
    { code, code, NULL, NULL }
#define REAL_ONLY(code)                                                                            \
    { NULL, NULL, code, NULL }
#define FLOATS(name, complex_code)                                                                 \
    { NULL, NULL, "$M(" name ")($0)", complex_code }
#define ROUNDING(name)                                                                             \
    { "$0", "$0", "$M(" name ")($0)", NULL }

/* Sorted by name. */
/* clang-format off */
static const scalar_function functions[] = {
    {"abs", 1, TYPING_PART, {"$0", "$0 < 0 ? ($T)(0 - ($U)$0) : $0", "$M(fabs)($0)",
                             "$M(hypot)($0.re, $0.im)"}},
    {"acos", 1, TYPING_FLOAT, FLOATS("acos", "acos_$T($0)")},
    {"acosh", 1, TYPING_FLOAT, FLOATS("acosh", "acosh_$T($0)")},
    {"add", 2, TYPING_SAME, {"$0 | $1", "($T)(($U)$0 + ($U)$1)", "$0 + $1",
                             "make_$T($0.re + $1.re, $0.im + $1.im)"}},
    {"angle", 1, TYPING_ANGLE, {NULL, NULL, "$M(atan2)(($T)0, $0)", "$M(atan2)($0.im, $0.re)"}},
    {"asin", 1, TYPING_FLOAT, FLOATS("asin", "asin_$T($0)")},
    {"asinh", 1, TYPING_FLOAT, FLOATS("asinh", "swap_$T(asin_$T(swap_$T($0)))")},
    {"atan", 1, TYPING_FLOAT, FLOATS("atan", "swap_$T(atanh_$T(swap_$T($0)))")},
    {"atan2", 2, TYPING_FLOAT, REAL_ONLY("$M(atan2)($0, $1)")},
    {"atanh", 1, TYPING_FLOAT, FLOATS("atanh", "atanh_$T($0)")},
    {"bitwise_and", 2, TYPING_SAME, BITWISE("$0 & $1")},
    {"bitwise_invert", 1, TYPING_SAME, {"!$0", "~$0", NULL, NULL}},
    {"bitwise_left_shift", 2, TYPING_SAME, {NULL, "shift_left_$T($0, $1)", NULL, NULL}},
    {"bitwise_or", 2, TYPING_SAME, BITWISE("$0 | $1")},
    {"bitwise_right_shift", 2, TYPING_SAME, {NULL, "shift_right_$T($0, $1)", NULL, NULL}},
    {"bitwise_xor", 2, TYPING_SAME, BITWISE("$0 ^ $1")},
    {"ceil", 1, TYPING_SAME, ROUNDING("ceil")},
    {"conj", 1, TYPING_SAME, {NULL, "$0", "$0", "make_$T($0.re, -$0.im)"}},
    {"copysign", 2, TYPING_FLOAT, REAL_ONLY("$M(copysign)($0, $1)")},
    {"cos", 1, TYPING_FLOAT, FLOATS("cos", "cosh_$T(make_$T(-$0.im, $0.re))")},
    {"cosh", 1, TYPING_FLOAT, FLOATS("cosh", "cosh_$T($0)")},
    {"divide", 2, TYPING_DIVIDE, {NULL, NULL, "$0 / $1", "divide_$T($0, $1)"}},
    {"equal", 2, TYPING_TEST, {"$0 == $1", "$0 == $1", "$0 == $1",
                               "($0.re == $1.re) & ($0.im == $1.im)"}},
    {"exp", 1, TYPING_FLOAT, FLOATS("exp", "exp_$T($0)")},
    {"expm1", 1, TYPING_FLOAT, FLOATS("expm1", NULL)},
    {"floor", 1, TYPING_SAME, ROUNDING("floor")},
    {"floor_divide", 2, TYPING_SAME, {NULL, "floor_divide_$T($0, $1)", "floor_divide_$T($0, $1)",
                                      NULL}},
    {"fma", 3, TYPING_FLOAT, REAL_ONLY("$M(fma)($0, $1, $2)")},
    {"greater", 2, TYPING_TEST, ORDERED("$0 > $1")},
    {"greater_equal", 2, TYPING_TEST, ORDERED("$0 >= $1")},
    {"hypot", 2, TYPING_FLOAT, REAL_ONLY("$M(hypot)($0, $1)")},
    {"imag", 1, TYPING_PART, {"0", "0", "0", "$0.im"}},
    {"isfinite", 1, TYPING_TEST, {"1", "1", "isfinite_$T($0)",
                                  "isfinite_$R($0.re) & isfinite_$R($0.im)"}},
    {"isinf", 1, TYPING_TEST, {"0", "0", "isinf_$T($0)", "isinf_$R($0.re) | isinf_$R($0.im)"}},
    {"isnan", 1, TYPING_TEST, {"0", "0", "$0 != $0", "($0.re != $0.re) | ($0.im != $0.im)"}},
    {"less", 2, TYPING_TEST, ORDERED("$0 < $1")},
    {"less_equal", 2, TYPING_TEST, ORDERED("$0 <= $1")},
    {"log", 1, TYPING_FLOAT, FLOATS("log", "log_$T($0)")},
    {"log10", 1, TYPING_FLOAT, FLOATS("log10", "log10_$T($0)")},
    {"log1p", 1, TYPING_FLOAT, FLOATS("log1p", NULL)},
    {"log2", 1, TYPING_FLOAT, FLOATS("log2", "log2_$T($0)")},
    {"logical_and", 2, TYPING_LOGICAL, {"$0 & $1", NULL, NULL, NULL}},
    {"logical_not", 1, TYPING_LOGICAL, {"!$0", NULL, NULL, NULL}},
    {"logical_or", 2, TYPING_LOGICAL, {"$0 | $1", NULL, NULL, NULL}},
    {"logical_xor", 2, TYPING_LOGICAL, {"$0 ^ $1", NULL, NULL, NULL}},
    {"maximum", 2, TYPING_SAME, {"$0 | $1", "$0 > $1 ? $0 : $1", "maximum_$T($0, $1)", NULL}},
    {"minimum", 2, TYPING_SAME, {"$0 & $1", "$0 < $1 ? $0 : $1", "minimum_$T($0, $1)", NULL}},
    {"multiply", 2, TYPING_SAME, {"$0 & $1", "($T)(($U)$0 * ($U)$1)", "$0 * $1",
                                  "multiply_$T($0, $1)"}},
    {"negative", 1, TYPING_SAME, {NULL, "($T)(0 - ($U)$0)", "-$0", "make_$T(-$0.re, -$0.im)"}},
    {"not_equal", 2, TYPING_TEST, {"$0 != $1", "$0 != $1", "$0 != $1",
                                   "($0.re != $1.re) | ($0.im != $1.im)"}},
    {"positive", 1, TYPING_SAME, {NULL, "$0", "$0", "$0"}},
    {"pow", 2, TYPING_SAME, {NULL, "pow_$T($0, $1)", "$M(pow)($0, $1)", "pow_$T($0, $1)"}},
    {"real", 1, TYPING_PART, {"$0", "$0", "$0", "$0.re"}},
    {"reciprocal", 1, TYPING_SAME, {NULL, NULL, "1 / $0", "divide_$T(make_$T(1, 0), $0)"}},
    {"remainder", 2, TYPING_SAME, {NULL, "remainder_$T($0, $1)", "remainder_$T($0, $1)", NULL}},
    {"round", 1, TYPING_SAME, {NULL, "$0", "$M(rint)($0)",
                               "make_$T($M(rint)($0.re), $M(rint)($0.im))"}},
    {"sign", 1, TYPING_SAME, {NULL, "($0 > 0) - ($0 < 0)", "sign_$T($0)", "sign_$T($0)"}},
    {"signbit", 1, TYPING_TEST, {"0", "$0 < 0", "$M(copysign)(($T)1, $0) < 0", NULL}},
    {"sin", 1, TYPING_FLOAT, FLOATS("sin", "swap_$T(sinh_$T(swap_$T($0)))")},
    {"sinh", 1, TYPING_FLOAT, FLOATS("sinh", "sinh_$T($0)")},
    {"sqrt", 1, TYPING_FLOAT, FLOATS("sqrt", "sqrt_$T($0)")},
    {"square", 1, TYPING_SAME, {NULL, "($T)(($U)$0 * ($U)$0)", "$0 * $0", "multiply_$T($0, $0)"}},
    {"subtract", 2, TYPING_SAME, {NULL, "($T)(($U)$0 - ($U)$1)", "$0 - $1",
                                  "make_$T($0.re - $1.re, $0.im - $1.im)"}},
    {"tan", 1, TYPING_FLOAT, FLOATS("tan", "swap_$T(tanh_$T(swap_$T($0)))")},
    {"tanh", 1, TYPING_FLOAT, FLOATS("tanh", "tanh_$T($0)")},
    {"trunc", 1, TYPING_SAME, ROUNDING("trunc")},
    {"where", 3, TYPING_SELECT, EVERY_KIND("$0 ? $1 : $2")},
};
/* clang-format on */

static const reduction reductions[] = {
    {"sum", "add", IDENTITY_ZERO, true},         {"prod", "multiply", IDENTITY_ONE, true},
    {"min", "minimum", IDENTITY_HIGHEST, false}, {"max", "maximum", IDENTITY_LOWEST, false},
    {"any", "logical_or", IDENTITY_ZERO, false}, {"all", "logical_and", IDENTITY_ONE, false},
};

static int compare_name(const void *name, const void *function) {
    return strcmp(name, ((const scalar_function *)function)->name);
}

const scalar_function *scalar_function_find(const char *name) {
    return bsearch(name, functions, sizeof functions / sizeof *functions, sizeof *functions,
                   compare_name);
}

const reduction *reduction_find(const char *name) {
    for (size_t i = 0; i < sizeof reductions / sizeof *reductions; i++)
        if (strcmp(reductions[i].name, name) == 0)
            return &reductions[i];
    return NULL;
}

int scalar_function_number(const scalar_function *function) {
    return (int)(function - functions);
}

const scalar_function *scalar_function_at(int number) {
    return &functions[number];
}

assay_scalar reduction_identity(const reduction *kind, assay_dtype dtype) {
    bool whole = dtype_kind_of(dtype) <= KIND_INTEGER;
    switch (kind->identity) {
    case IDENTITY_LOWEST:
        return (assay_scalar){dtype, whole ? (int64_t)dtype_lowest(dtype) : 0, -INFINITY, 0};
    case IDENTITY_HIGHEST:
        return (assay_scalar){dtype, whole ? (int64_t)dtype_highest(dtype) : 0, INFINITY, 0};
    case IDENTITY_ONE:
        return (assay_scalar){dtype, 1, 1, 0};
    default:
        return (assay_scalar){dtype, 0, 0, 0};
    }
}
