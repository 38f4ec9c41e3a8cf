#include "case/calls.h"

#include <string.h>

typedef enum {
    TAKES_ARRAY,
    TAKES_SHAPE,
    TAKES_AXES,
    TAKES_DTYPE,
    TAKES_NUMBER,
    TAKES_INTEGER,
    TAKES_BOOL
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
    int fallback; /* an integer that means the same as leaving it out, or NO_FALLBACK */
} parameter;

enum { MAX_PARAMETERS = 4, NO_FALLBACK = -1 };

typedef struct {
    const char *name;
    call_kind kind;
    parameter parameters[MAX_PARAMETERS];
} signature;

/* clang-format off */
#define ARRAY(name) {name, TAKES_ARRAY, REQUIRED, NO_FALLBACK}
#define SHAPE {"shape", TAKES_SHAPE, REQUIRED, NO_FALLBACK}
#define DTYPE {"dtype", TAKES_DTYPE, KEYWORD, NO_FALLBACK}
#define AXIS {"axis", TAKES_AXES, KEYWORD, NO_FALLBACK}
#define KEEPDIMS {"keepdims", TAKES_BOOL, KEYWORD, 0}

static const signature signatures[] = {
    {"empty", CALL_EMPTY, {SHAPE, DTYPE}},
    {"zeros", CALL_ZEROS, {SHAPE, DTYPE}},
    {"ones", CALL_ONES, {SHAPE, DTYPE}},
    {"full", CALL_FULL, {SHAPE, {"fill_value", TAKES_NUMBER, REQUIRED, NO_FALLBACK}, DTYPE}},
    {"arange", CALL_ARANGE, {{"start", TAKES_NUMBER, REQUIRED, NO_FALLBACK},
                             {"stop", TAKES_NUMBER, OPTIONAL, NO_FALLBACK},
                             {"step", TAKES_NUMBER, OPTIONAL, 1}, DTYPE}},
    {"eye", CALL_EYE, {{"n_rows", TAKES_INTEGER, REQUIRED, NO_FALLBACK},
                       {"n_cols", TAKES_INTEGER, OPTIONAL, NO_FALLBACK},
                       {"k", TAKES_INTEGER, KEYWORD, 0}, DTYPE}},
    {"asarray", CALL_CAST, {ARRAY("obj"), DTYPE}},
    {"astype", CALL_CAST, {ARRAY("x"), {"dtype", TAKES_DTYPE, REQUIRED, NO_FALLBACK}}},
    {"permute_dims", CALL_PERMUTE, {ARRAY("x"), {"axes", TAKES_AXES, REQUIRED, NO_FALLBACK}}},
    {"transpose", CALL_PERMUTE, {ARRAY("x"), {"axes", TAKES_AXES, OPTIONAL, NO_FALLBACK}}},
    {"matrix_transpose", CALL_MATRIX_TRANSPOSE, {ARRAY("x")}},
    {"broadcast_to", CALL_BROADCAST, {ARRAY("x"), SHAPE}},
    {"reshape", CALL_RESHAPE, {ARRAY("x"), SHAPE}},
    {"sum", CALL_REDUCE, {ARRAY("x"), AXIS, DTYPE, KEEPDIMS}},
    {"prod", CALL_REDUCE, {ARRAY("x"), AXIS, DTYPE, KEEPDIMS}},
    {"min", CALL_REDUCE, {ARRAY("x"), AXIS, KEEPDIMS}},
    {"max", CALL_REDUCE, {ARRAY("x"), AXIS, KEEPDIMS}},
    {"any", CALL_REDUCE, {ARRAY("x"), AXIS, KEEPDIMS}},
    {"all", CALL_REDUCE, {ARRAY("x"), AXIS, KEEPDIMS}},
    {"matmul", CALL_MATMUL, {ARRAY("x1"), ARRAY("x2")}},
};

/* By arity. */
static const signature elementwise[] = {
    {NULL, CALL_MAP, {ARRAY("x")}},
    {NULL, CALL_MAP, {ARRAY("x1"), ARRAY("x2")}},
    {NULL, CALL_MAP, {ARRAY("x1"), ARRAY("x2"), ARRAY("x3")}},
};
/* clang-format on */

static const signature *signature_of(const char *name) {
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (same_string(signatures[i].name, name))
            return &signatures[i];
    int arity = ref_function_arity(name);
    return arity ? &elementwise[arity - 1] : NULL;
}

/* The parameter for the item at `position`, or -1. */
static int slot_of(const signature *row, const expr *item, int position) {
    for (int i = 0; i < MAX_PARAMETERS && row->parameters[i].name; i++)
        if (item->keyword ? same_string(item->keyword, row->parameters[i].name) : i == position)
            return i;
    return -1;
}

/* Shapes and permutations become tuples; one reduced axis becomes a plain integer. */
static expr *canonical_integers(parser *p, const parameter *wanted, expr *item) {
    expr *tuple = item;
    if (expr_is_integer(item)) {
        tuple = expr_new(p->owner, EXPR_TUPLE, item->position);
        item->keyword = NULL;
        expr_append(tuple, item);
    }
    bool valid = tuple->kind == EXPR_TUPLE || tuple->kind == EXPR_LIST;
    for (const expr *each = tuple->first; each && valid; each = each->next)
        valid = expr_is_integer(each);
    if (!valid || expr_count(tuple) > REF_MAX_RANK) {
        parser_complain(p, item->position, "%s must be an integer, or a tuple of at most %d",
                        wanted->name, REF_MAX_RANK);
        return NULL;
    }
    tuple->kind = EXPR_TUPLE;
    return wanted->use == KEYWORD && expr_count(tuple) == 1 ? tuple->first : tuple;
}

/* The integer -0 is spelled 0, and so must mean 0. Only an operand's literals keep its sign. */
static void drop_sign_of_integer_zero(expr *e) {
    if (e->kind == EXPR_NUMBER && e->number.kind == REF_KIND_INTEGER && e->number.integer == 0)
        e->number.re = 0;
}

static expr *canonical_argument(parser *p, const parameter *wanted, expr *item) {
    const char *expected = NULL;
    switch (wanted->type) {
    case TAKES_ARRAY:
        return calls_canonicalize(p, item) ? item : NULL;
    case TAKES_SHAPE:
    case TAKES_AXES:
        return canonical_integers(p, wanted, item);
    case TAKES_DTYPE:
        expected = item->kind == EXPR_DTYPE ? NULL : "a dtype";
        break;
    case TAKES_NUMBER:
        drop_sign_of_integer_zero(item);
        expected = item->kind == EXPR_NUMBER ? NULL : "a number";
        break;
    case TAKES_INTEGER:
        expected = expr_is_integer(item) ? NULL : "an integer";
        break;
    case TAKES_BOOL:
        expected = item->kind == EXPR_NUMBER && item->number.kind == REF_KIND_BOOL
                       ? NULL
                       : "True or False";
        break;
    }
    if (expected)
        parser_complain(p, item->position, "%s must be %s", wanted->name, expected);
    return expected ? NULL : item;
}

static bool assign_slots(parser *p, const expr *e, const signature *row, expr **slots) {
    int position = 0;
    bool keywords = false;
    for (expr *item = e->first; item; item = item->next, position++) {
        int slot = slot_of(row, item, position);
        if (keywords && !item->keyword)
            return PARSE_FAIL(p, item->position, "a positional argument follows a keyword");
        if (slot < 0 && item->keyword)
            return PARSE_FAIL(p, item->position, "%s has no argument '%s'", e->name, item->keyword);
        if (slot < 0)
            return PARSE_FAIL(p, item->position, "too many arguments for %s", e->name);
        if (slots[slot])
            return PARSE_FAIL(p, item->position, "%s is given twice", row->parameters[slot].name);
        keywords |= item->keyword != NULL;
        slots[slot] = item;
    }
    return true;
}

static bool canonicalize_call(parser *p, expr *e) {
    const signature *row = signature_of(e->name);
    if (!row)
        return PARSE_FAIL(p, e->position, "unknown function '%s'", e->name);
    expr *slots[MAX_PARAMETERS] = {NULL};
    if (!assign_slots(p, e, row, slots))
        return false;
    e->first = e->last = NULL;
    for (int i = 0; i < MAX_PARAMETERS && row->parameters[i].name; i++) {
        const parameter *wanted = &row->parameters[i];
        expr *item = slots[i];
        if (!item && wanted->use == REQUIRED)
            return PARSE_FAIL(p, e->position, "%s needs its argument %s", e->name, wanted->name);
        if (!item || (wanted->use != REQUIRED && item->kind == EXPR_NONE))
            continue;
        item = canonical_argument(p, wanted, item);
        if (!item)
            return false;
        if (wanted->fallback != NO_FALLBACK && item->number.kind <= REF_KIND_INTEGER &&
            item->number.integer == wanted->fallback)
            continue;
        item->keyword = wanted->use == KEYWORD || expr_count(e) < i ? wanted->name : NULL;
        expr_append(e, item);
    }
    return true;
}

static bool check_keys(parser *p, const expr *e) {
    if (expr_count(e) > MAX_INDEX_STEPS)
        return PARSE_FAIL(p, e->position, "too many indices");
    for (const expr *key = e->first->next; key; key = key->next) {
        bool valid = expr_is_integer(key) || key->kind == EXPR_NONE || key->kind == EXPR_ELLIPSIS ||
                     key->kind == EXPR_SLICE;
        for (const expr *part = key->first; part && valid; part = part->next)
            valid = expr_is_integer(part) || part->kind == EXPR_NONE;
        if (!valid)
            return PARSE_FAIL(p, key->position,
                              "an index is an integer, a slice of integers, None or ...");
        if (key->kind == EXPR_SLICE && expr_is_integer(key->last) && key->last->number.integer == 1)
            key->last->kind = EXPR_NONE;
    }
    return true;
}

bool calls_canonicalize(parser *p, expr *e) {
    drop_sign_of_integer_zero(e);
    if (e->kind == EXPR_CALL)
        return canonicalize_call(p, e);
    if (e->kind == EXPR_INDEX)
        return calls_canonicalize(p, e->first) && check_keys(p, e);
    return e->kind == EXPR_OPERAND || e->kind == EXPR_NUMBER ||
           PARSE_FAIL(
               p, e->position,
               "expected an array or a number; literal arrays are operands, as in a=f32(1, 2)");
}

static ref_shape integers_of(const expr *e) {
    if (expr_is_integer(e))
        return (ref_shape){1, {expr_integer(e)}};
    ref_shape values = {0};
    for (const expr *item = e->first; item && values.rank < REF_MAX_RANK; item = item->next)
        values.extent[values.rank++] = expr_integer(item);
    return values;
}

static ref_number integer_number(int64_t value) {
    return (ref_number){REF_KIND_INTEGER, value, (double)value, 0};
}

bool call_decode(const expr *e, call *result) {
    const signature *row = signature_of(e->name);
    if (!row)
        return false;
    *result = (call){.kind = row->kind, .dtype = REF_NO_DTYPE};
    result->numbers[0] = (ref_number){REF_KIND_REAL, 0, row->kind == CALL_ONES, 0};
    result->numbers[2] = integer_number(row->kind == CALL_ARANGE);
    bool has_second = false;
    int position = 0;
    for (const expr *item = e->first; item; item = item->next) {
        int slot = slot_of(row, item, position++);
        if (slot < 0)
            return false;
        parameter_type type = row->parameters[slot].type;
        if (type == TAKES_ARRAY)
            result->arrays[result->array_count++] = item;
        else if (type == TAKES_SHAPE)
            result->shape = integers_of(item);
        else if (type == TAKES_AXES)
            result->axes = integers_of(item);
        else if (type == TAKES_DTYPE)
            result->dtype = ref_dtype_named(item->name);
        else if (type == TAKES_BOOL)
            result->keepdims = item->number.integer;
        else
            result->numbers[row->kind == CALL_FULL ? 0 : slot] = item->number;
        result->has_axes |= type == TAKES_AXES;
        has_second |= slot == 1;
    }
    if (!has_second)
        result->numbers[1] = result->numbers[0];
    if (!has_second && row->kind == CALL_ARANGE)
        result->numbers[0] = integer_number(0);
    return true;
}

bool call_permutation(const call *c, int rank, ref_shape *axes) {
    *axes = c->has_axes ? c->axes : (ref_shape){.rank = rank};
    for (int d = 0; d < rank && !c->has_axes; d++)
        axes->extent[d] = c->kind == CALL_PERMUTE ? rank - 1 - d
                          : d < rank - 2          ? d
                                                  : 2 * rank - 3 - d;
    return c->kind == CALL_PERMUTE || rank >= 2;
}

static index_step slice_step(const expr *slice, int axis) {
    const expr *start = slice->first;
    const expr *stop = start->next;
    int64_t step = expr_is_integer(slice->last) ? expr_integer(slice->last) : 1;
    return (index_step){STEP_SLICE, axis,
                        expr_is_integer(start) ? expr_integer(start)
                        : step < 0             ? INT64_MAX
                                               : INT64_MIN,
                        expr_is_integer(stop) ? expr_integer(stop)
                        : step < 0            ? INT64_MIN
                                              : INT64_MAX,
                        step};
}

int index_decode(const expr *e, int rank, index_step steps[MAX_INDEX_STEPS]) {
    int named = 0, ellipses = 0;
    for (const expr *key = e->first->next; key; key = key->next) {
        named += key->kind == EXPR_SLICE || key->kind == EXPR_NUMBER;
        ellipses += key->kind == EXPR_ELLIPSIS;
    }
    if (named > rank || ellipses > 1 || expr_count(e) > MAX_INDEX_STEPS)
        return -1;
    int count = 0, axis = 0, rank_now = rank;
    for (const expr *key = e->first->next; key; key = key->next) {
        if (key->kind == EXPR_ELLIPSIS)
            axis += rank - named;
        else if (key->kind == EXPR_SLICE)
            steps[count++] = slice_step(key, axis++);
        else if (key->kind == EXPR_NONE)
            steps[count++] = (index_step){.kind = STEP_NEW_AXIS, .axis = axis++};
        else
            steps[count++] =
                (index_step){.kind = STEP_SELECT, .axis = axis, .start = expr_integer(key)};
        rank_now += (key->kind == EXPR_NONE) - (key->kind == EXPR_NUMBER);
        if (rank_now > REF_MAX_RANK)
            return -1;
    }
    return count;
}

ref_shape shape_with_new_axis(ref_shape shape, int axis) {
    memmove(&shape.extent[axis + 1], &shape.extent[axis],
            (size_t)(shape.rank++ - axis) * sizeof(int64_t));
    shape.extent[axis] = 1;
    return shape;
}
