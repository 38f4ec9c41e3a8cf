/* A rounding bound on a long sum can be wide enough to hide a lost term. The twin has the same
 * shapes, dtypes, layouts and reductions, but only small integers and functions that keep them so.
 */
#include "case/calls.h"
#include "case/case.h"

#include <math.h>
#include <string.h>

typedef struct {
    const test_case *original;
    test_case *twin;
    bool has_product, has_custom;
} twin_maker;

static bool is_one_of(const expr *e, const char *const *functions, size_t count) {
    return e->kind == EXPR_CALL && find_name(e->name, functions, count) >= 0;
}

static bool spoils_integers(const expr *e) {
    static const char *const functions[] = {
        "divide",
        "reciprocal",
        "sqrt",
        "pow",
        "exp",
        "expm1",
        "log",
        "log1p",
        "log2",
        "log10",
        "sin",
        "cos",
        "tan",
        "asin",
        "acos",
        "atan",
        "atan2",
        "sinh",
        "cosh",
        "tanh",
        "asinh",
        "acosh",
        "atanh",
        "hypot",
        "angle",
        "abs",
        "sign",
        "cbrt",
        "erf",
        "erfc",
        "exp2",
        "exp10",
        "rsqrt",
        "sinpi",
        "cospi",
        "tgamma",
        "lgamma",
        "logaddexp",
        "nextafter",
        "ldexp",
        "frexp_fraction",
    };
    return is_one_of(e, functions, COUNT_OF(functions));
}

static expr *call_of(twin_maker *m, const char *function, expr *first, expr *second) {
    expr *e = expr_new(&m->twin->owned, EXPR_CALL, 0);
    e->name = function;
    expr_append(e, first);
    if (second)
        expr_append(e, second);
    return e;
}

static expr *converted(twin_maker *m, expr *e, ref_dtype from, ref_dtype to) {
    if (from == to)
        return e;
    if (ref_types[from].kind == REF_KIND_COMPLEX && ref_types[to].kind == REF_KIND_REAL)
        return call_of(m, "real", e, NULL);
    expr *dtype = expr_new(&m->twin->owned, EXPR_DTYPE, 0);
    dtype->name = ref_types[to].name;
    return call_of(m, "astype", e, dtype);
}

/* NULL if every letter is taken. */
static expr *new_operand(twin_maker *m, array_type type) {
    static const char letters[] = "zyxwvutsrqponmlkjihgfedcbaZYXWVUTSRQPONMLKJIHGFEDCBA";
    for (const char *letter = letters; *letter; letter++) {
        if (case_operand(m->twin, *letter))
            continue;
        m->twin->operands[m->twin->operand_count++] =
            (operand){*letter, type.dtype, .shape = type.shape};
        expr *e = expr_new(&m->twin->owned, EXPR_OPERAND, 0);
        e->name = list_add(&m->twin->owned, string_format("%c", *letter));
        return e;
    }
    return NULL;
}

/* A number that is added becomes 0, and any other 1 or -1, so that no term grows. */
static ref_number harmless(ref_number number, const expr *parent) {
    double size = is_one_of(parent, (const char *[]){"add", "subtract"}, 2) ? 0 : 1;
    double re = number.re == 0 ? 0 : copysign(size, number.re);
    return (ref_number){number.kind, (ref_int)re, re, re != 0 || number.im == 0 ? 0 : size};
}

static expr *exact_form(twin_maker *m, const expr *e) {
    static const char *const constructors[] = {"ones",      "full",     "arange", "ones_like",
                                               "full_like", "linspace", "random", "standard_normal",
                                               "integers"};
    static const char *const scaling[] = {"gemm", "gemv", "geam", "axpy", "scal", "clip"};
    bool is_constructor = is_one_of(e, constructors, COUNT_OF(constructors));
    expr *generated = is_constructor ? new_operand(m, case_type_of(m->original, e)) : NULL;
    if (generated)
        return generated;
    expr *copy = expr_new(&m->twin->owned, e->kind, 0);
    *copy = *e;
    copy->first = copy->last = NULL;
    bool is_elementwise = (e->kind == EXPR_CALL && ref_function_arity(e->name)) ||
                          is_one_of(e, scaling, COUNT_OF(scaling));
    for (const expr *item = e->first; item; item = item->next) {
        expr *exact = is_operator_meaning(item)
                          ? memcpy(expr_new(&m->twin->owned, item->kind, 0), item, sizeof *item)
                          : exact_form(m, item);
        exact->keyword = item->keyword;
        if ((is_elementwise || same_string(item->keyword, "initial")) && item->kind == EXPR_NUMBER)
            exact->number = harmless(item->number, e);
        else if (spoils_integers(e))
            exact = converted(m, exact, case_type_of(m->original, item).dtype,
                              case_type_of(m->original, e).dtype);
        expr_append(copy, exact);
    }
    m->has_product |= is_one_of(e, (const char *[]){"prod", "cumulative_prod"}, 2) ||
                      (e->kind == EXPR_STRING && same_string(e->name, "multiply"));
    m->has_custom |= is_one_of(e, (const char *[]){"custom"}, 1);
    if (!spoils_integers(e))
        return copy;
    return copy->first == copy->last ? copy->first
                                     : call_of(m, "multiply", copy->first, copy->last);
}

char *case_twin_id(const test_case *c, bool sparse) {
    twin_maker m = {c, allocate_zeroed(sizeof *c), false, false};
    test_case *twin = m.twin;
    *twin = *c;
    twin->owned = (pointer_list){0};
    twin->root = exact_form(&m, c->root);
    value_set values = m.has_product ? VALUES_UNITS : sparse ? VALUES_SPARSE : VALUES_INTEGERS;
    char letters[MAX_LETTERS];
    int kept = 0;
    expr_letters(twin->root, letters);
    for (const operand *o = twin->operands; o < twin->operands + twin->operand_count; o++) {
        static const char *const indexing[] = {"take", "take_along_axis", "repeat"};
        bool is_index = ref_types[o->dtype].kind == REF_KIND_INTEGER &&
                        find_name(o->consumer, indexing, COUNT_OF(indexing)) >= 0;
        if (strchr(letters, o->letter))
            twin->operands[kept++] =
                is_index ? *o
                         : (operand){o->letter, o->dtype, o->shape, o->layouts, .values = values};
    }
    twin->operand_count = kept;
    text id = {0};
    /* A C body cannot be rewritten as its meaning can. */
    if (!m.has_custom)
        case_print(&id, twin);
    case_free(twin);
    return id.bytes;
}
