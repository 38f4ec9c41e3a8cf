/* Turns a case into the oracle's graph. */
#include "case/calls.h"
#include "case/operands.h"

typedef struct {
    const test_case *source;
    ref_graph *graph;
    void *const *storage;
    const expr *culprit;
} binder;

static ref_node *bind(binder *b, const expr *e);

static ref_node *bind_operand(const binder *b, char letter) {
    const operand *o = case_operand(b->source, letter);
    placement place = place_array(o->dtype, &o->shape, o->layouts);
    const char *block = b->storage ? b->storage[o - b->source->operands] : NULL;
    return ref_input(b->graph, o->dtype, &o->shape,
                     block ? block + place.offset * ref_types[o->dtype].size : NULL, place.strides);
}

static ref_node *bind_index(binder *b, const expr *e) {
    ref_node *node = bind(b, e->first);
    index_step steps[MAX_INDEX_STEPS];
    int count = node ? index_decode(e, ref_node_shape(node)->rank, steps) : 0;
    if (count < 0)
        return ref_fail(b->graph, REF_ERROR_INDEX, "these indices do not suit an array of rank %d",
                        ref_node_shape(node)->rank);
    for (const index_step *s = steps; node && s < steps + count; s++) {
        if (s->kind == STEP_SLICE) {
            node = ref_slice(node, s->axis, s->start, s->stop, s->step);
        } else if (s->kind == STEP_SELECT) {
            node = ref_select(node, s->axis, s->start);
        } else {
            ref_shape shape = shape_with_new_axis(*ref_node_shape(node), s->axis);
            node = ref_reshape(node, &shape);
        }
    }
    return node;
}

static ref_node *bind_call(binder *b, const expr *e) {
    call c;
    ref_node *x[MAX_ARRAY_ARGUMENTS] = {NULL};
    ref_shape axes;
    call_decode(e, &c);
    for (int i = 0; i < c.array_count; i++)
        if (!(x[i] = bind(b, c.arrays[i])))
            return NULL;
    switch (c.kind) {
    case CALL_MAP:
        return ref_map(e->name, x);
    case CALL_REDUCE:
        return ref_reduce(e->name, x[0], c.axes.rank, c.has_axes ? c.axes.extent : NULL, c.keepdims,
                          c.dtype);
    case CALL_MATMUL:
        return ref_matmul(x[0], x[1]);
    case CALL_EMPTY:
        return ref_empty(b->graph, c.dtype, &c.shape);
    case CALL_ZEROS:
    case CALL_ONES:
    case CALL_FULL:
        return ref_full(b->graph, c.dtype, &c.shape, c.numbers[0]);
    case CALL_ARANGE:
        return ref_arange(b->graph, c.dtype, c.numbers[0], c.numbers[1], c.numbers[2]);
    case CALL_EYE:
        return ref_eye(b->graph, c.dtype, (int64_t)c.numbers[0].integer,
                       (int64_t)c.numbers[1].integer, (int64_t)c.numbers[2].integer);
    case CALL_CAST:
        return ref_cast(x[0], c.dtype == REF_NO_DTYPE ? ref_node_dtype(x[0]) : c.dtype);
    case CALL_PERMUTE:
    case CALL_MATRIX_TRANSPOSE:
        if (!call_permutation(&c, ref_node_shape(x[0])->rank, &axes))
            return ref_fail(b->graph, REF_ERROR_SHAPE, "%s needs at least two dimensions", e->name);
        return ref_permute(x[0], axes.rank, axes.extent);
    case CALL_BROADCAST:
        return ref_broadcast(x[0], &c.shape);
    case CALL_RESHAPE:
        return ref_reshape(x[0], &c.shape);
    }
    return NULL;
}

static ref_node *bind(binder *b, const expr *e) {
    ref_node *node = e->kind == EXPR_NUMBER    ? ref_constant(b->graph, e->number)
                     : e->kind == EXPR_OPERAND ? bind_operand(b, e->name[0])
                     : e->kind == EXPR_INDEX   ? bind_index(b, e)
                                               : bind_call(b, e);
    if (!node && !b->culprit)
        b->culprit = e;
    return node;
}

ref_node *case_bind(const test_case *c, ref_graph *graph, void *const *storage,
                    const expr **culprit) {
    binder b = {c, graph, storage, NULL};
    ref_node *node = bind(&b, c->root);
    if (!node)
        *culprit = b.culprit;
    return node;
}

array_type case_type_of(const test_case *c, const expr *part) {
    binder b = {c, or_stop(ref_graph_new(NULL)), NULL, NULL};
    const ref_node *node = bind(&b, part);
    array_type type = {.dtype = REF_BOOL};
    if (node)
        type = (array_type){ref_node_dtype(node), *ref_node_shape(node),
                            ref_node_is_undefined(node), ref_graph_operations(b.graph)};
    ref_graph_free(b.graph);
    return type;
}
