#include "expr/functions.h"

#include "expr/custom.h"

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
    {"_above", 2, TYPING_RAW, {NULL, "(u64)$0 << 32 | $1", NULL, NULL}},
    {"_count_bits", 1, TYPING_RAW, {NULL, "count_bits_$T($0)", NULL, NULL}},
    {"_draw32", 3, TYPING_RAW, {NULL, "philox_draw32($0, $1, $2)", NULL, NULL}},
    {"_draw64", 3, TYPING_RAW, {NULL, "philox_draw64($0, $1, $2, 0)", NULL, NULL}},
    {"_draw_below", 4, TYPING_RAW, {NULL, "philox_draw_below($0, $1, $2, $3)", NULL, NULL}},
    {"_draw_normal", 3, TYPING_RAW, {NULL, "philox_normal((u64)$0 >> 1, (int)$0 & 1, $1, $2)", NULL, NULL}},
    {"_even", 1, TYPING_RAW, {NULL, "(u64)$0 << 1", NULL, NULL}},
    {"_gather", 2, TYPING_LOOKUP, {"$1[$0] != 0", "$1[$0]", "$1[$0]", "$1[$0]"}},
    {"_higher", 2, TYPING_RAW, {NULL, NULL, NULL, "higher_$T($0, $1)"}},
    {"_kept", 2, TYPING_RAW, {"$1", NULL, NULL, NULL}},
    {"_key", 1, TYPING_RAW, {"$0", "key_$T($0)", "key_$T($0)", NULL}},
    {"_mean", 3, TYPING_RAW, {NULL, NULL, NULL, "mean_$T($2, $0, $1)"}},
    {"_nextafter_bf16", 2, TYPING_RAW, REAL_ONLY("widen_bf16(next_stored(narrow_bf16($0), narrow_bf16($1), $0, $1, 0x8000))")},
    {"_nextafter_e4m3", 2, TYPING_RAW, REAL_ONLY("widen_e4m3((u8)next_stored(narrow_e4m3($0), narrow_e4m3($1), $0, $1, 0x80))")},
    {"_nextafter_e5m2", 2, TYPING_RAW, REAL_ONLY("widen_e5m2((u8)next_stored(narrow_e5m2($0), narrow_e5m2($1), $0, $1, 0x80))")},
    {"_nextafter_f16", 2, TYPING_RAW, REAL_ONLY("widen_f16(next_stored(narrow_f16($0), narrow_f16($1), $0, $1, 0x8000))")},
    {"_odd", 1, TYPING_RAW, {NULL, "(u64)$0 << 1 | 1", NULL, NULL}},
    {"_pair", 2, TYPING_RAW, REAL_ONLY("make_$C($0, $1)")},
    {"_place", 1, TYPING_RAW, {NULL, NULL, NULL, "bits_$R($0.im)"}},
    {"_ranked", 2, TYPING_RAW, {NULL, "make_c128(scalar_f64($0, 0), scalar_f64($1, 0))", NULL, NULL}},
    {"_same", 1, TYPING_RAW, EVERY_KIND("$0")},
    {"_search", 4, TYPING_LOOKUP, {NULL, "search_$T($3, $1, $0, $2)", NULL, NULL}},
    /* _variance, or -1 if over an eighth of the squares cancel, or if they left the range */
    {"_sound_variance", 3, TYPING_RAW, {NULL, NULL, NULL, "$2.im > $2.re * $2.re * (8 * $0) && $2.im > 0x1p-900 && $2.im <= 0x1.fffffffffffffp1023 ? ($2.im - $2.re * $2.re * $0) * $1 : -1"}},
    {"_unit_scale", 1, TYPING_RAW, REAL_ONLY("unit_scale_$T($0)")},
    {"_variance", 3, TYPING_RAW, {NULL, NULL, NULL, "maximum_$R($2.im - $2.re * $2.re * $0, 0) * $1"}},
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
    {"cbrt", 1, TYPING_FLOAT, FLOATS("cbrt", NULL)},
    {"ceil", 1, TYPING_SAME, ROUNDING("ceil")},
    {"conj", 1, TYPING_SAME, {NULL, "$0", "$0", "make_$T($0.re, -$0.im)"}},
    {"copysign", 2, TYPING_FLOAT, REAL_ONLY("$M(copysign)($0, $1)")},
    {"cos", 1, TYPING_FLOAT, FLOATS("cos", "cosh_$T(make_$T(-$0.im, $0.re))")},
    {"cosh", 1, TYPING_FLOAT, FLOATS("cosh", "cosh_$T($0)")},
    {"cospi", 1, TYPING_FLOAT, FLOATS("cospi", NULL)},
    {"divide", 2, TYPING_DIVIDE, {NULL, NULL, "$0 / $1", "divide_$T($0, $1)"}},
    {"equal", 2, TYPING_TEST, {"$0 == $1", "$0 == $1", "$0 == $1",
                               "($0.re == $1.re) & ($0.im == $1.im)"}},
    {"erf", 1, TYPING_FLOAT, FLOATS("erf", NULL)},
    {"erfc", 1, TYPING_FLOAT, FLOATS("erfc", NULL)},
    {"exp", 1, TYPING_FLOAT, FLOATS("exp", "exp_$T($0)")},
    {"exp10", 1, TYPING_FLOAT, FLOATS("exp10", NULL)},
    {"exp2", 1, TYPING_FLOAT, FLOATS("exp2", NULL)},
    {"expm1", 1, TYPING_FLOAT, FLOATS("expm1", "expm1_$T($0)")},
    {"fdim", 2, TYPING_FLOAT, REAL_ONLY("$M(fdim)($0, $1)")},
    {"floor", 1, TYPING_SAME, ROUNDING("floor")},
    {"floor_divide", 2, TYPING_SAME, {NULL, "floor_divide_$T($0, $1)", "floor_divide_$T($0, $1)",
                                      NULL}},
    {"fma", 3, TYPING_FLOAT, REAL_ONLY("$M(fma)($0, $1, $2)")},
    {"fmax", 2, TYPING_FLOAT, REAL_ONLY("$M(fmax)($0, $1)")},
    {"fmin", 2, TYPING_FLOAT, REAL_ONLY("$M(fmin)($0, $1)")},
    {"fmod", 2, TYPING_FLOAT, REAL_ONLY("$M(fmod)($0, $1)")},
    {"frexp_exponent", 1, TYPING_EXPONENT, REAL_ONLY("frexp_exponent_$T($0)")},
    {"frexp_fraction", 1, TYPING_FLOAT, REAL_ONLY("frexp_fraction_$T($0)")},
    {"greater", 2, TYPING_TEST, ORDERED("$0 > $1")},
    {"greater_equal", 2, TYPING_TEST, ORDERED("$0 >= $1")},
    {"hypot", 2, TYPING_FLOAT, REAL_ONLY("$M(hypot)($0, $1)")},
    {"ieee_remainder", 2, TYPING_FLOAT, REAL_ONLY("$M(remainder)($0, $1)")},
    {"ilogb", 1, TYPING_EXPONENT, FLOATS("ilogb", NULL)},
    {"imag", 1, TYPING_PART, {"0", "0", "0", "$0.im"}},
    {"isfinite", 1, TYPING_TEST, {"1", "1", "isfinite_$T($0)",
                                  "isfinite_$R($0.re) & isfinite_$R($0.im)"}},
    {"isinf", 1, TYPING_TEST, {"0", "0", "isinf_$T($0)", "isinf_$R($0.re) | isinf_$R($0.im)"}},
    {"isnan", 1, TYPING_TEST, {"0", "0", "$0 != $0", "($0.re != $0.re) | ($0.im != $0.im)"}},
    {"ldexp", 2, TYPING_SCALE, REAL_ONLY("ldexp_$T($0, $1)")},
    {"less", 2, TYPING_TEST, ORDERED("$0 < $1")},
    {"less_equal", 2, TYPING_TEST, ORDERED("$0 <= $1")},
    {"lgamma", 1, TYPING_FLOAT, FLOATS("lgamma", NULL)},
    {"log", 1, TYPING_FLOAT, FLOATS("log", "log_$T($0)")},
    {"log10", 1, TYPING_FLOAT, FLOATS("log10", "log10_$T($0)")},
    {"log1p", 1, TYPING_FLOAT, FLOATS("log1p", "log1p_$T($0)")},
    {"log2", 1, TYPING_FLOAT, FLOATS("log2", "log2_$T($0)")},
    {"logaddexp", 2, TYPING_FLOAT, REAL_ONLY("logaddexp_$T($0, $1)")},
    {"logb", 1, TYPING_FLOAT, FLOATS("logb", NULL)},
    {"logical_and", 2, TYPING_LOGICAL, {"$0 & $1", NULL, NULL, NULL}},
    {"logical_not", 1, TYPING_LOGICAL, {"!$0", NULL, NULL, NULL}},
    {"logical_or", 2, TYPING_LOGICAL, {"$0 | $1", NULL, NULL, NULL}},
    {"logical_xor", 2, TYPING_LOGICAL, {"$0 ^ $1", NULL, NULL, NULL}},
    {"maximum", 2, TYPING_SAME, {"$0 | $1", "$0 > $1 ? $0 : $1", "maximum_$T($0, $1)", NULL}},
    {"minimum", 2, TYPING_SAME, {"$0 & $1", "$0 < $1 ? $0 : $1", "minimum_$T($0, $1)", NULL}},
    {"modf_fraction", 1, TYPING_FLOAT, REAL_ONLY("modf_fraction_$T($0)")},
    {"modf_whole", 1, TYPING_FLOAT, REAL_ONLY("modf_whole_$T($0)")},
    {"multiply", 2, TYPING_SAME, {"$0 & $1", "($T)(($U)$0 * ($U)$1)", "$0 * $1",
                                  "multiply_$T($0, $1)"}},
    {"negative", 1, TYPING_SAME, {NULL, "($T)(0 - ($U)$0)", "-$0", "make_$T(-$0.re, -$0.im)"}},
    {"nextafter", 2, TYPING_FLOAT, REAL_ONLY("$M(nextafter)($0, $1)")},
    {"not_equal", 2, TYPING_TEST, {"$0 != $1", "$0 != $1", "$0 != $1",
                                   "($0.re != $1.re) | ($0.im != $1.im)"}},
    {"positive", 1, TYPING_SAME, {NULL, "$0", "$0", "$0"}},
    {"pow", 2, TYPING_SAME, {NULL, "pow_$T($0, $1)", "$M(pow)($0, $1)", "pow_$T($0, $1)"}},
    {"real", 1, TYPING_PART, {"$0", "$0", "$0", "$0.re"}},
    {"reciprocal", 1, TYPING_SAME, {NULL, NULL, "1 / $0", "divide_$T(make_$T(1, 0), $0)"}},
    {"remainder", 2, TYPING_SAME, {NULL, "remainder_$T($0, $1)", "remainder_$T($0, $1)", NULL}},
    {"round", 1, TYPING_SAME, {NULL, "$0", "$M(rint)($0)",
                               "make_$T($M(rint)($0.re), $M(rint)($0.im))"}},
    {"round_away", 1, TYPING_FLOAT, FLOATS("round", NULL)},
    {"rsqrt", 1, TYPING_FLOAT, FLOATS("rsqrt", NULL)},
    {"sign", 1, TYPING_SAME, {NULL, "($0 > 0) - ($0 < 0)", "sign_$T($0)", "sign_$T($0)"}},
    {"signbit", 1, TYPING_TEST, {"0", "$0 < 0", "$M(copysign)(($T)1, $0) < 0", NULL}},
    {"sin", 1, TYPING_FLOAT, FLOATS("sin", "swap_$T(sinh_$T(swap_$T($0)))")},
    {"sinh", 1, TYPING_FLOAT, FLOATS("sinh", "sinh_$T($0)")},
    {"sinpi", 1, TYPING_FLOAT, FLOATS("sinpi", NULL)},
    {"sqrt", 1, TYPING_FLOAT, FLOATS("sqrt", "sqrt_$T($0)")},
    {"square", 1, TYPING_SAME, {NULL, "($T)(($U)$0 * ($U)$0)", "$0 * $0", "multiply_$T($0, $0)"}},
    {"subtract", 2, TYPING_SAME, {NULL, "($T)(($U)$0 - ($U)$1)", "$0 - $1",
                                  "make_$T($0.re - $1.re, $0.im - $1.im)"}},
    {"tan", 1, TYPING_FLOAT, FLOATS("tan", "swap_$T(tanh_$T(swap_$T($0)))")},
    {"tanh", 1, TYPING_FLOAT, FLOATS("tanh", "tanh_$T($0)")},
    {"tgamma", 1, TYPING_FLOAT, FLOATS("tgamma", NULL)},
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
    return function->typing == TYPING_CUSTOM ? custom_function_number(function)
                                             : (int)(function - functions);
}

const scalar_function *scalar_function_at(int number) {
    return number >= FIRST_CUSTOM_FUNCTION ? custom_function_at(number) : &functions[number];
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
