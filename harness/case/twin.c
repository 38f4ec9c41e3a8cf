/* A rounding bound on a long sum can be wide enough to hide a lost term. The twin has the same
 * shapes, layouts and reductions, but only small integers and functions that keep them so. */
#include "case/calls.h"
#include "case/case.h"

#include <math.h>
#include <stdlib.h>

static bool keeps_integers(const char *function) {
    static const char *const inexact[] = {
        "divide", "reciprocal", "sqrt",  "pow",   "exp",   "expm1", "log",   "log1p", "log2",
        "log10",  "sin",        "cos",   "tan",   "asin",  "acos",  "atan",  "atan2", "sinh",
        "cosh",   "tanh",       "asinh", "acosh", "atanh", "hypot", "angle",
    };
    return find_name(function, inexact, COUNT_OF(inexact)) < 0;
}

static double nonzero_whole(double value) {
    return value == 0 ? 0 : copysign(1, value);
}

static expr *exact_form(pointer_list *owner, const expr *e, bool *has_product) {
    expr *copy = expr_new(owner, e->kind, 0);
    *copy = *e;
    /* Its arguments decide its shape. */
    if (e->kind == EXPR_CALL && same_string(e->name, "arange"))
        return copy;
    copy->first = copy->last = NULL;
    if (e->kind == EXPR_NUMBER && e->number.kind >= REF_KIND_REAL)
        copy->number = (ref_number){e->number.kind, 0, nonzero_whole(e->number.re),
                                    nonzero_whole(e->number.im)};
    for (const expr *item = e->first; item; item = item->next)
        expr_append(copy, exact_form(owner, item, has_product));
    if (e->kind == EXPR_CALL && !keeps_integers(e->name)) {
        copy->name = expr_count(e) == 2              ? "multiply"
                     : same_string(e->name, "angle") ? "real"
                                                     : "positive";
        copy->syntax = NULL;
    }
    *has_product |= e->kind == EXPR_CALL && same_string(e->name, "prod");
    return copy;
}

char *case_twin_id(const test_case *c) {
    test_case *twin = allocate_zeroed(sizeof *twin);
    bool has_product = false;
    *twin = *c;
    twin->owned = (pointer_list){0};
    twin->root = exact_form(&twin->owned, c->root, &has_product);
    for (operand *o = twin->operands; o < twin->operands + twin->operand_count; o++)
        if (o->dtype != REF_BOOL)
            *o = (operand){o->letter, o->dtype, o->shape, o->layouts,
                           .values = has_product ? VALUES_UNITS : VALUES_INTEGERS};
    text id = {0};
    case_print(&id, twin);
    case_free(twin);
    return text_take(&id);
}
