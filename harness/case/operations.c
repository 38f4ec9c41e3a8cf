#include "case/operations.h"

#include <reference/extensions.h>

/* The shorthand of the table's signatures and traits. */
/* clang-format off */
#define NEEDS(name, type) {name, TAKES_##type, REQUIRED, NULL, NULL, 0}
#define MAYBE(name, type, fallback) {name, TAKES_##type, OPTIONAL, fallback, NULL, 0}
#define NAMED(name, type, fallback) {name, TAKES_##type, KEYWORD, fallback, NULL, 0}
#define EITHER(name, first, second) {name, TAKES_STRING, KEYWORD, "\"" first "\"", second, 0}
#define FLAG(name) NAMED(name, BOOL, "False")
#define OPTIONAL_ARRAY(name, use, roles) {name, TAKES_ARRAY, use, NULL, NULL, roles}
#define ARRAY_AS(name, roles) {name, TAKES_ARRAY, REQUIRED, NULL, NULL, roles}
#define ARRAY(name) ARRAY_AS(name, 0)
#define ARRAY_OR_NUMBER(name) ARRAY_AS(name, MAY_BE_NUMBER)

#define X ARRAY("x")
#define PAIR ARRAY("x1"), ARRAY("x2")
#define UNARY X
#define BINARY ARRAY_OR_NUMBER("x1"), ARRAY_OR_NUMBER("x2")
#define TERNARY BINARY, ARRAY_OR_NUMBER("x3")
#define SELECTING ARRAY_AS("x1", SELECTS), ARRAY_OR_NUMBER("x2"), ARRAY_OR_NUMBER("x3")
#define ALPHA ARRAY_AS("alpha", COEFFICIENT)
#define BETA ARRAY_AS("beta", COEFFICIENT)
#define SHAPE NEEDS("shape", SHAPE)
#define FILL_VALUE NEEDS("fill_value", NUMBER)
#define DTYPE NAMED("dtype", DTYPE, NULL)
#define AXES NAMED("axis", AXES, NULL)
#define AXIS(fallback) NAMED("axis", INTEGER, fallback)
#define DIAGONAL NAMED("k", INTEGER, "0")
#define CORRECTION NAMED("correction", REAL, "0")
#define KEEPDIMS FLAG("keepdims")
#define SORTING AXIS("-1"), FLAG("descending"), NAMED("stable", BOOL, "True")
#define STREAM NAMED("seed", WHOLE, NULL), NAMED("stream", WHOLE, "0")
#define OPERATOR NEEDS("operator", STRING), NAMED("equals", MEANING, NULL), NAMED("initial", NUMBER, NULL)
#define NORM EITHER("norm", "backward", "ortho forward")
#define ALONG_ONE_AXIS NAMED("n", INTEGER, NULL), AXIS("-1"), NORM
#define ALONG_AXES NAMED("s", SHAPE, NULL), NAMED("axes", AXES, NULL), NORM
#define FREQUENCIES NEEDS("n", INTEGER), NAMED("d", REAL, "1.0"), DTYPE
#define OFFSET NAMED("offset", INTEGER, "0")
#define CUTOFF NAMED("rtol", REAL, NULL)
#define TRIANGLE FLAG("lower"), FLAG("unit_diagonal")
#define SPARSE(name) ARRAY_AS(name, IS_SPARSE)

#define BY_EXP "exp sin cos sinh cosh expm1"
#define BY_LOG "log log1p hypot atan2"
#define BY_SQRT "sqrt hypot atan2 asinh log"
#define BY_TAN "tan sinh sqrt exp sin cos"
#define BY_SCALING "sqrt ldexp ilogb"
/* clang-format on */

enum {
    SCALAR = IS_FUNCTION | ELEMENTWISE | READS_LAZILY,
    IS_CAST = ELEMENTWISE | READS_LAZILY,
    IS_VIEW = READS_LAZILY,
    REDUCTION = REDUCES | USES_GROUPS,
    MATRIX_PRODUCT = MULTIPLIES_MATRICES | SUMS | USES_GROUPS,
    GEOMETRIC = BUILTIN_ONLY | TAKES_VECTORS,
    SOLVER = HAS_PLAN | USES_GROUPS,
    FACTORISATION = SOLVER | GIVES_TUPLE | FACTORISES,
    MAKES_SPARSE = GIVES_SPARSE | USES_GROUPS,

    BOOLEAN = 1 << REF_KIND_BOOL,
    INTEGRAL = 1 << REF_KIND_INTEGER,
    REAL_FLOATING = 1 << REF_KIND_REAL,
    COMPLEX_FLOATING = 1 << REF_KIND_COMPLEX,
    BOOL_OR_INTEGER = BOOLEAN | INTEGRAL,
    REAL_VALUED = INTEGRAL | REAL_FLOATING,
    FLOATING = REAL_FLOATING | COMPLEX_FLOATING,
    NUMERIC = INTEGRAL | FLOATING,
    ANY_KIND = BOOLEAN | NUMERIC,
};

#define UNWRAP(...) __VA_ARGS__

static const operation operations[] = {
#define OPERATION(name, parameters, members, ...)                                                  \
    {OP_##name, #name, {UNWRAP parameters}, .traits = UNWRAP members},
#define EXTENSION(space, name, parameters, members, ...)                                           \
    {OP_##space##_##name, #space "." #name, {UNWRAP parameters}, .traits = UNWRAP members},
#define FUNCTION(name, parameters, ...)                                                            \
    {OP_##name, #name, {parameters}, .traits = SCALAR | __VA_ARGS__},
#include "case/operation_table.h"
};

/* By arity. */
static const operation driver_functions[] = {
    {OP_DRIVER_FUNCTION, NULL, {UNARY}, .traits = SCALAR | BUILTIN_ONLY},
    {OP_DRIVER_FUNCTION, NULL, {BINARY}, .traits = SCALAR | BUILTIN_ONLY},
    {OP_DRIVER_FUNCTION, NULL, {TERNARY}, .traits = SCALAR | BUILTIN_ONLY},
};

const operation *operation_at(int index) {
    return (size_t)index < COUNT_OF(operations) ? &operations[index] : NULL;
}

const operation *operation_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (operations[i].name[0] == name[0] && same_string(operations[i].name, name))
            return &operations[i];
    int arity = ref_function_arity(name);
    return arity ? &driver_functions[arity - 1] : NULL;
}

int operation_parameter_count(const operation *op) {
    int count = 0;
    while (count < MAX_PARAMETERS && op->parameters[count].name)
        count++;
    return count;
}

void operation_print(text *out, const operation *op) {
    text_add(out, "%s(", op->name);
    for (int i = 0; i < operation_parameter_count(op); i++) {
        const parameter *each = &op->parameters[i];
        text_add(out, "%s%s%s", i ? ", " : "", each->type == TAKES_MORE_ARRAYS ? "*" : "",
                 each->name);
        if (each->use != REQUIRED)
            text_add(out, "=%s", each->fallback ? each->fallback : "None");
    }
    text_add(out, op->traits & BUILTIN_ONLY ? "); math=builtin" : ")");
}
