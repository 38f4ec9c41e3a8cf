/* Turns a case into the oracle's graph. operation_table.h says how to build the node of each call,
 * and this file has the helpers that its rows use. */
#include "case/calls.h"
#include "case/keys.h"
#include "case/operands.h"

#include <inttypes.h>
#include <reference/extensions.h>

typedef struct {
    const test_case *source;
    binding *bound;
    ref_graph *graph;
    ref_node *terms;              /* what x and y stand for in an operator's `equals=` */
    int64_t member, member_count; /* of the tuple that is being built */
} binder;

static ref_node *bind(binder *b, const expr *e);

static ref_pattern pattern_of_operand(const operand *o) {
    static const ref_pattern generated[VALUES_COUNT] = {
        [VALUES_UNIFORM] = REF_INDEPENDENT,  [VALUES_NORMAL] = REF_INDEPENDENT,
        [VALUES_POSITIVE] = REF_INDEPENDENT, [VALUES_NEGATIVE] = REF_INDEPENDENT,
        [VALUES_WIDE] = REF_INDEPENDENT,     [VALUES_INTEGERS] = REF_INDEPENDENT,
        [VALUES_NEAR_ONE] = REF_INDEPENDENT, [VALUES_ONES] = REF_ALL_EQUAL,
        [VALUES_ZEROS] = REF_ALL_EQUAL};
    return o->given || o->matrix ? REF_ANY_PATTERN : generated[o->values];
}

static ref_node *bind_operand(const binder *b, char letter) {
    if (b->terms)
        return ref_parameter(b->terms, letter == 'y');
    const operand *o = case_operand(b->source, letter);
    placement place = place_array(o->dtype, &o->shape, o->layouts);
    const char *block = b->bound->storage ? b->bound->storage[o - b->source->operands] : NULL;
    ref_node *input =
        ref_input(b->graph, o->dtype, &o->shape,
                  block ? block + place.offset * ref_types[o->dtype].size : NULL, place.strides);
    ref_declare_pattern(input, pattern_of_operand(o));
    return input;
}

static bool bind_all(binder *b, int count, const expr *const *parts, ref_node **nodes) {
    for (int i = 0; i < count; i++)
        if (parts[i] && !(nodes[i] = bind(b, parts[i])))
            return false;
    return true;
}

static ref_node *look_up(ref_node *node, const subscript_plan *plan, int count,
                         ref_node *const *arrays) {
    ref_shape front = run_of_axes(0, plan->indexed.rank);
    ref_node *found = ref_gather(ref_moveaxis(node, &plan->indexed, &front), count, arrays);
    if (!found)
        return NULL;
    front = run_of_axes(0, ref_node_shape(found)->rank - ref_node_shape(node)->rank +
                               plan->indexed.rank);
    ref_shape destination = run_of_axes(plan->destination, front.rank);
    return ref_moveaxis(found, &front, &destination);
}

static ref_node *subscript(binder *b, ref_node *node, const expr *e) {
    key_list keys = keys_of(e);
    const expr *parts[MAX_KEYS];
    ref_node *arrays[MAX_KEYS] = {NULL};
    int count = array_keys(&keys, parts);
    if (!node || !bind_all(b, count, parts, arrays))
        return NULL;
    subscript_plan plan;
    bool is_mask = count == 1 && ref_node_dtype(arrays[0]) == REF_BOOL;
    if (!subscript_decode(&keys, ref_node_shape(node)->rank,
                          is_mask ? ref_node_shape(arrays[0])->rank : -1, &plan))
        return ref_fail(b->graph, REF_ERROR_INDEX, "these indices do not suit an array of rank %d",
                        ref_node_shape(node)->rank);
    for (const index_step *s = plan.steps; node && s < plan.steps + plan.step_count; s++)
        node = s->kind == STEP_SLICE    ? ref_slice(node, s->axis, s->start, s->stop, s->step)
               : s->kind == STEP_SELECT ? ref_select(node, s->axis, s->start)
                                        : ref_expand_dims(node, &(ref_shape){1, {s->axis}});
    return count > 0 ? look_up(node, &plan, count, arrays) : node;
}

#define LIST(name) call_list(c, name, &(ref_shape){0})
#define AXIS_OR_NONE call_axis(c, &(int64_t){0})
#define REAL_OR_NONE(name) (call_item(c, name) ? &(double){call_number(c, name).re} : NULL)
#define LIKE(model) dtype_like(c, model), ref_node_shape(model)
#define PARTS(...) ((const int[]){__VA_ARGS__, -1})

static ref_dtype dtype_like(const call *c, const ref_node *model) {
    return call_dtype(c) == REF_NO_DTYPE ? ref_node_dtype(model) : call_dtype(c);
}

static ref_number real_number(double value) {
    return (ref_number){REF_KIND_REAL, 0, value, 0};
}

static ref_node *written_places(binder *b, const call *c, ref_node *target) {
    ref_node *places = subscript(b, ref_places(target), c->source);
    if (places && b->bound->records_types)
        c->source->call->elements_written = ref_shape_size(ref_node_shape(places));
    return places;
}

#define MAP(function, ...) ref_map(function, (ref_node *[3]){__VA_ARGS__})

/* NumPy's formula, in which `y` is a float and sets the tolerance. If `y` is a literal, it takes
 * the type of `x`. */
static ref_node *is_close(const binder *b, const call *c, ref_node *x, ref_node *y) {
    ref_node *one = ref_constant(b->graph, real_number(1));
    ref_node *model =
        MAP("multiply", c->arrays[1]->kind == EXPR_NUMBER ? MAP("multiply", x, one) : one, y);
    if (!model)
        return NULL;
    y = ref_cast(y, ref_node_dtype(model));
    ref_node *rtol = ref_constant(b->graph, real_number(call_number(c, "rtol").re));
    ref_node *atol = ref_constant(b->graph, real_number(call_number(c, "atol").re));
    ref_node *near = MAP("less_equal", MAP("abs", MAP("subtract", x, y)),
                         MAP("add", atol, MAP("multiply", rtol, MAP("abs", y))));
    ref_node *close =
        MAP("logical_or", MAP("logical_and", near, MAP("isfinite", y)), MAP("equal", x, y));
    return call_flag(c, "equal_nan")
               ? MAP("logical_or", close, MAP("logical_and", MAP("isnan", x), MAP("isnan", y)))
               : close;
}

static ref_node *without_nan(const binder *b, ref_node *terms) {
    ref_node *zero = ref_full(b->graph, ref_node_dtype(terms), &(ref_shape){0}, real_number(0));
    return MAP("where", MAP("isnan", terms), zero, terms);
}

static ref_node *reduce(const call *c, ref_node *terms) {
    return ref_reduce(c->name, terms, LIST("axis"), call_flag(c, "keepdims"), call_dtype(c));
}

static ref_node *with_users_operator(binder *b, const call *c, ref_node *terms) {
    const expr *meaning = call_item(c, "equals");
    ref_number initial = call_number(c, "initial");
    ref_operator joining = {meaning ? NULL : call_text(c, "operator"), NULL,
                            call_item(c, "initial") ? &initial : NULL};
    binder inner = *b;
    inner.terms = terms;
    if (meaning && !(joining.expression = bind(&inner, meaning)))
        return NULL;
    return c->op->id == OP_accumulate
               ? ref_accumulate(terms, &joining, call_integer(c, "axis"))
               : ref_mapreduce(terms, &joining, LIST("axis"), call_flag(c, "keepdims"));
}

static ref_node *search_sorted(const binder *b, const call *c, ref_node **x) {
    if (x[2] && !ref_shape_equal(ref_node_shape(x[0]), ref_node_shape(x[2])))
        return ref_fail(b->graph, REF_ERROR_SHAPE,
                        "a sorter has the shape of the array that it sorts");
    return ref_searchsorted(x[2] ? ref_take(x[0], x[2], NULL) : x[0], x[1], call_item(c, "side"));
}

static ref_node *permute(const binder *b, const call *c, ref_node *node) {
    ref_shape axes;
    return call_permutation(c, ref_node_shape(node)->rank, &axes)
               ? ref_permute(node, axes.rank, axes.extent)
               : ref_fail(b->graph, REF_ERROR_SHAPE, "%s needs at least two dimensions", c->name);
}

/* Joins a slab to each end of one axis after another, so a corner has the last axis's value. */
static ref_node *pad(const binder *b, const call *c, ref_node *node, ref_node *values) {
    integer_matrix widths = call_matrix(c, "pad_width");
    int rank = ref_node_shape(node)->rank;
    bool fits =
        (widths.rows == 1 || widths.rows == rank) && (widths.columns == 1 || widths.columns == 2);
    for (int i = 0; fits && i < widths.rows * widths.columns; i++)
        fits = widths.values[i] >= 0;
    if (call_item(c, "mode"))
        return ref_fail(b->graph, REF_ERROR_INTERNAL, "assay has only the constant mode of pad");
    if (!fits)
        return ref_fail(b->graph, REF_ERROR_VALUE,
                        "pad takes one width or two, for all axes or for each, and none below 0");
    ref_node *ends =
        ref_full(b->graph, ref_node_dtype(node), &(ref_shape){2, {rank, 2}}, real_number(0));
    if (values && rank > 0)
        ends = ref_assign(ends, ref_places(ends), values);
    for (int64_t axis = 0; node && axis < rank; axis++) {
        ref_node *slabs[2];
        for (int end = 0; end < 2; end++) {
            ref_shape shape = *ref_node_shape(node);
            shape.extent[axis] =
                widths.values[axis % widths.rows * widths.columns + end % widths.columns];
            slabs[end] = ref_broadcast(ref_select(ref_select(ends, 0, axis), 0, end), &shape);
        }
        node = ref_concat(3, (ref_node *[]){slabs[0], node, slabs[1]}, &axis);
    }
    return node;
}

static ref_node *tensordot(const binder *b, const call *c, ref_node **x) {
    ref_shape left, right;
    return call_axis_pairs(c, &left, &right)
               ? ref_tensordot(x[0], x[1], &left, &right)
               : ref_fail(b->graph, REF_ERROR_VALUE,
                          "axes must be a number of axes that an array can have, or two tuples of "
                          "as many axes");
}

static ref_node *transform(const call *c, ref_transform kind, ref_node *node) {
    ref_shape axis = {1, {0}}, length = {1, {call_integer(c, "n")}};
    const char *norm = call_text(c, "norm");
    return call_axis(c, axis.extent)
               ? ref_fft(kind, node, call_item(c, "n") ? &length : NULL, &axis, false, norm)
               : ref_fft(kind, node, LIST("s"), LIST("axes"), true, norm);
}

static ref_node *trace(const call *c, ref_node *node) {
    ref_node *diagonal = ref_diagonal(node, call_integer(c, "offset"));
    return diagonal ? ref_reduce("sum", diagonal, &(ref_shape){1, {-1}}, false, call_dtype(c))
                    : NULL;
}

/* Records that the tuple has `count` members, and makes a negative `b->member` non-negative. Fails
 * if it is out of range. */
static bool has_member(binder *b, int64_t count) {
    b->member_count = count;
    if (b->member < -count || b->member >= count)
        return ref_fail(b->graph, REF_ERROR_INDEX, "a tuple of %" PRId64 " has no member %" PRId64,
                        count, b->member);
    b->member += b->member < 0 ? count : 0;
    return true;
}

static ref_node *unstack(binder *b, const call *c, ref_node *node) {
    ref_node *turned =
        ref_moveaxis(node, &(ref_shape){1, {call_integer(c, "axis")}}, &(ref_shape){1, {0}});
    return turned && has_member(b, ref_node_shape(turned)->extent[0])
               ? ref_select(turned, 0, b->member)
               : NULL;
}

/* A 0-d array goes straight to the oracle, which reports the error. */
static ref_node *nonzero(binder *b, ref_node *node) {
    int rank = ref_node_shape(node)->rank;
    return rank == 0             ? ref_nonzero(node, 0)
           : has_member(b, rank) ? ref_nonzero(node, (int)b->member)
                                 : NULL;
}

/* `parts` lists ref_unique_parts, and ends with -1. */
static ref_node *unique(binder *b, ref_node *node, const int *parts) {
    int count = 0;
    while (parts[count] >= 0)
        count++;
    return has_member(b, count) ? ref_unique(node, (ref_unique_part)parts[b->member]) : NULL;
}

static ref_node *call_oracle(binder *b, const call *c, ref_node **x) {
    switch (c->op->id) { /* NOLINTBEGIN(bugprone-branch-clone): several rows share a helper */
#define OPERATION(name, parameters, members, oracle, library)                                      \
    case OP_##name:                                                                                \
        return oracle;
#define FUNCTION(name, ...)                                                                        \
    case OP_##name:                                                                                \
        break;
#include "case/operation_table.h"
    case OP_DRIVER_FUNCTION:
        break;
    } /* NOLINTEND(bugprone-branch-clone) */
    return ref_map(c->name, x);
}

static ref_node *noted(const binder *b, const expr *e, ref_node *node) {
    if (node && b->bound->records_types)
        ((expr *)e)->type =
            (array_type){ref_node_dtype(node), *ref_node_shape(node), ref_node_is_undefined(node)};
    return node;
}

/* Returns the number of a call's array arguments, or of a tuple's items; -1 after an error. */
static int bind_arguments(binder *b, const expr *e, ref_node **x) {
    if (e->call)
        return bind_all(b, e->call->array_count, e->call->arrays, x) ? e->call->array_count : -1;
    int count = 0;
    for (const expr *item = e->first; item; item = item->next)
        if (!(x[count++] = ref_by_element(bind(b, item))))
            return -1;
    return count;
}

/* `member` matters only for a tuple, and may count from the end. */
static ref_node *bind_member(binder *b, const expr *e, int count, ref_node **x, int64_t member) {
    b->member = member;
    b->member_count = -1;
    return count < 0              ? NULL
           : e->call              ? call_oracle(b, e->call, x)
           : has_member(b, count) ? x[b->member]
                                  : NULL;
}

static ref_node *bind_call(binder *b, const expr *e, int64_t member) {
    ref_node *x[MAX_ARRAY_ARGUMENTS] = {NULL};
    int count = bind_arguments(b, e, x);
    return noted(b, e, bind_member(b, e, count, x, member));
}

static bool bind_tuple(binder *b, const expr *e) {
    ref_node *x[MAX_ARRAY_ARGUMENTS] = {NULL}, **nodes = b->bound->nodes;
    int count = bind_arguments(b, e, x);
    bool valid = (nodes[0] = noted(b, e, bind_member(b, e, count, x, 0)));
    int64_t members = b->member_count;
    b->bound->members = members > MAX_MEMBERS ? MAX_MEMBERS + 1 : (int)members;
    for (int i = 1; valid && i < members && i < MAX_MEMBERS; i++)
        valid = (nodes[i] = bind_member(b, e, count, x, i));
    return valid;
}

static ref_node *bind(binder *b, const expr *e) {
    ref_node *node = e->kind == EXPR_NUMBER    ? ref_constant(b->graph, e->number)
                     : e->kind == EXPR_OPERAND ? bind_operand(b, e->name[0])
                     : e->kind == EXPR_CALL    ? bind_call(b, e, 0)
                     : gives_tuple(e->first)
                         ? ref_by_element(bind_call(b, e->first, expr_integer(e->last)))
                         : subscript(b, bind(b, e->first), e);
    if (node && !ref_node_is_unique(node) && e != b->source->computed && e != b->source->root)
        node = ref_fail(b->graph, REF_ERROR_UNDECIDED,
                        "this result is not unique, and is judged by its residual, so it must be "
                        "the whole expression");
    if (!node && !b->bound->culprit)
        b->bound->culprit = e;
    /* Only a literal promotes like a Python scalar. The cast gives any other node a fixed dtype. */
    return noted(b, e,
                 node && e->kind != EXPR_NUMBER ? ref_cast(node, ref_node_dtype(node)) : node);
}

ref_node *case_bind(const test_case *c, const expr *part, binding *bound) {
    binder b = {c, bound, .graph = bound->graph, .member_count = -1};
    bound->members = -1;
    bool valid = gives_tuple(part) ? bind_tuple(&b, part) : !!(bound->nodes[0] = bind(&b, part));
    ref_node *node = valid ? bound->nodes[gives_tuple(part) ? bound->member : 0] : NULL;
    bound->culprit = bound->culprit ? bound->culprit : node ? NULL : part;
    return node;
}

ref_node *case_bind_written_places(const test_case *c, const expr *assignment, binding *bound) {
    binder b = {c, bound, .graph = bound->graph};
    return written_places(&b, assignment->call, bind(&b, assignment->first));
}
