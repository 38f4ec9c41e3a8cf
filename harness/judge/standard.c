#include "judge/standard.h"

#include "case/calls.h"
#include "case/keys.h"

#include <string.h>

static const char overlap_reason[] =
    "the array API leaves it open what happens when an assignment overlaps its source";

static bool is_floating(ref_dtype dtype) {
    return ref_types[dtype].kind >= REF_KIND_REAL;
}

static bool promote(ref_dtype a, ref_dtype b) {
    bool loses_sign =
        (a == REF_U64 || b == REF_U64) && ref_types[a].is_unsigned != ref_types[b].is_unsigned;
    return (is_floating(a) && is_floating(b)) ||
           (ref_types[a].kind == ref_types[b].kind && !loses_sign);
}

static bool takes_number(ref_dtype dtype, ref_number number) {
    return is_floating(dtype)
               ? number.kind != REF_KIND_BOOL
               : number.kind == ref_types[dtype].kind && ref_number_fits(number, dtype);
}

static bool holds_values(const call *c, int n) {
    return c->arrays[n] && !(c->roles[n] & SELECTS);
}

static const char *check_dtypes(const call *c) {
    static const char mixed[] = "the array API leaves the result of these mixed dtypes open";
    ref_dtype first = REF_NO_DTYPE;
    for (int n = 0; n < c->array_count; n++) {
        if (!holds_values(c, n) || c->arrays[n]->kind == EXPR_NUMBER)
            continue;
        ref_dtype dtype = c->arrays[n]->type.dtype;
        first = first == REF_NO_DTYPE ? dtype : first;
        if (!(c->op->standard >> ref_types[dtype].kind & 1))
            return "the array API does not define the function for this kind of dtype";
        if (c->op->id != OP_broadcast_arrays &&
            (c->op->traits & NO_PROMOTION ? first != dtype : !promote(first, dtype)))
            return mixed;
    }
    for (int n = 0; n < c->array_count && c->op->id != OP_asarray; n++)
        if (holds_values(c, n) && c->arrays[n]->kind == EXPR_NUMBER &&
            (first == REF_NO_DTYPE || !takes_number(first, c->arrays[n]->number)))
            return mixed;
    return NULL;
}

/* The standard allows a single mask, or an integer array for every axis. It allows integer arrays
 * only for reading. */
static const char *check_keys(const expr *e) {
    key_list keys = keys_of(e);
    const expr *arrays[MAX_KEYS];
    int count = array_keys(&keys, arrays);
    if (count == 0 || (keys.count == 1 && arrays[0]->type.dtype == REF_BOOL))
        return NULL;
    bool is_plain = e->kind == EXPR_INDEX && keys.count == e->first->type.shape.rank;
    for (const expr *key = e->first; key && is_plain; key = key->next)
        is_plain = key->kind != EXPR_SLICE && key->kind != EXPR_NONE && key->kind != EXPR_ELLIPSIS;
    return is_plain ? NULL : "the array API leaves this form of index open";
}

/* An argument that was left out has no rank, and gives -1. */
static int rank_of(const expr *e) {
    return e ? e->type.shape.rank : -1;
}

/* Whether the arguments have ranks that NumPy broadcasts or flattens, but the standard forbids. */
static bool has_loose_shapes(const call *c) {
    const expr *const *x = c->arrays;
    if (c->op->id == OP_take)
        return rank_of(x[1]) != 1 || (rank_of(x[0]) != 1 && !call_item(c, "axis"));
    if (c->op->id == OP_diff)
        return (x[1] && rank_of(x[1]) != rank_of(x[0])) || (x[2] && rank_of(x[2]) != rank_of(x[0]));
    return false;
}

static bool may_overlap(const call *assignment) {
    char letters[MAX_LETTERS];
    const expr *target = assignment->arrays[0];
    expr_letters(assignment->arrays[1], letters);
    return target && target->kind == EXPR_OPERAND && strchr(letters, target->name[0]);
}

static const char *check_call(const call *c) {
    if (!c->op->standard ||
        (c->op->id == OP_transpose && (call_item(c, "axes") || rank_of(c->arrays[0]) != 2)))
        return "the function is not in the array API";
    for (int n = 0; n < c->array_count; n++)
        if (c->arrays[n] && c->arrays[n]->kind == EXPR_NUMBER && !(c->roles[n] & MAY_BE_NUMBER))
            return "the array API takes an array where this has a number";
    if (has_loose_shapes(c))
        return "the array API does not allow arguments of these shapes";
    if (c->op->id == OP_assign && may_overlap(c))
        return overlap_reason;
    const char *reason = check_dtypes(c);
    return reason || c->op->id != OP_assign ? reason : check_keys(c->source);
}

static const char *check_part(const expr *e) {
    const char *reason = NULL;
    for (const expr *item = e->first; item && !reason; item = item->next)
        reason = is_operator_meaning(item) ? NULL : check_part(item);
    if (reason)
        return reason;
    ref_dtype dtype = e->kind == EXPR_OPERAND ? e->type.dtype
                      : e->kind == EXPR_DTYPE ? ref_dtype_named(e->name)
                                              : REF_NO_DTYPE;
    if (dtype != REF_NO_DTYPE && ref_is_narrow_float(dtype))
        return ref_is_fp8(dtype) ? "8-bit floats are not in the array API"
                                 : "16-bit floats are not in the array API";
    return e->kind == EXPR_CALL                              ? check_call(e->call)
           : e->kind == EXPR_INDEX && !gives_tuple(e->first) ? check_keys(e)
                                                             : NULL;
}

const char *beyond_standard(const test_case *c) {
    return check_part(c->root);
}

static bool has_oversized_number(const call *c) {
    ref_dtype dtype = REF_NO_DTYPE;
    for (int n = 0; n < c->array_count; n++)
        if (holds_values(c, n) && c->arrays[n]->kind != EXPR_NUMBER)
            dtype = c->arrays[n]->type.dtype;
    if (dtype == REF_NO_DTYPE || ref_types[dtype].kind != REF_KIND_INTEGER)
        return false;
    for (int n = 0; n < c->array_count; n++) {
        const expr *x = c->arrays[n];
        if (holds_values(c, n) && x->kind == EXPR_NUMBER && x->number.kind == REF_KIND_INTEGER &&
            !ref_number_fits(x->number, dtype))
            return true;
    }
    return false;
}

/* Whether the call's input is sure to be Hermitian in the way that the call assumes. */
static bool has_hermitian_input(const test_case *source, const call *c) {
    const expr *x = c->arrays[0];
    const operand *o = x->kind == EXPR_OPERAND ? case_operand(source, x->name[0]) : NULL;
    if (!o || o->given)
        return false;
    if (c->op->traits & READS_ONE_TRIANGLE)
        return values_are_hermitian(o->values);
    bool is_reshaped =
        call_item(c, "n") || call_item(c, "s") || call_item(c, "axis") || call_item(c, "axes");
    return o->values == VALUES_HALF_SPECTRUM && !is_reshaped;
}

static bool may_not_be_finite(const test_case *source, const expr *x) {
    const operand *o = x->kind == EXPR_OPERAND ? case_operand(source, x->name[0]) : NULL;
    return o && (o->values == VALUES_EDGES || values_hold_nan(o->values));
}

/* Whether integers that go in as another float can change more than the result's last bits. */
static bool depends_on_precision(const expr *e) {
    return has_trait(e, HAS_PLAN) || is_call_of(e, OP_fmod) || is_call_of(e, OP_nextafter) ||
           is_call_of(e, OP_frexp_fraction) || is_call_of(e, OP_frexp_exponent) ||
           is_call_of(e, OP_linalg_vector_norm);
}

static const char *open_part(const test_case *c, const expr *e) {
    const char *reason = NULL;
    for (const expr *item = e->first; item && !reason; item = item->next)
        reason = is_operator_meaning(item) ? NULL : open_part(c, item);
    if (reason || !e->call)
        return reason;
    if (has_trait(e, READS_HALF_SPECTRUM | READS_ONE_TRIANGLE) && !has_hermitian_input(c, e->call))
        return "the array API leaves open what an input that may not be Hermitian gives";
    ref_dtype first = depends_on_precision(e) ? e->call->arrays[0]->type.dtype : REF_F64;
    if (!is_floating(first))
        return "the array API leaves open in which precision this function computes with integers";
    if (has_trait(e, HAS_PLAN) && ref_is_narrow_float(first))
        return "the array API leaves open in which precision this function computes with 16 bits";
    if (is_call_of(e, OP_convolve) && may_not_be_finite(c, e->call->arrays[1]))
        return "no standard says whether a filter's NaN meets the zeros beyond a signal's ends";
    if (has_oversized_number(e->call))
        return "the array API leaves open what a number outside the array's dtype gives";
    return is_call_of(e, OP_assign) && may_overlap(e->call) ? overlap_reason : NULL;
}

const char *open_values(const test_case *c) {
    return open_part(c, c->root);
}

static bool has_no_axes(const call *c) {
    const expr *axis = call_item(c, "axis");
    return axis && axis->kind == EXPR_TUPLE && !axis->first;
}

static const char *open_index(const expr *e) {
    const char *reason = e->kind == EXPR_INDEX && !gives_tuple(e->first) ? check_keys(e) : NULL;
    if (has_trait(e, HAS_PLAN) && !e->call->op->standard &&
        ref_shape_size(&e->first->type.shape) == 0)
        reason = "no standard gives the shape of this function's result for an empty matrix";
    if (e->call && !e->call->op->standard && has_no_axes(e->call))
        reason = "no standard says what an empty tuple of axes means to this function";
    for (const expr *item = e->first; item && !reason; item = item->next)
        reason = is_operator_meaning(item) ? NULL : open_index(item);
    return reason;
}

const char *open_shape(const test_case *c) {
    return open_index(c->root);
}
