#include "case/calls.h"

#include <math.h>
#include <stdlib.h>

int slot_of(const operation *op, const expr *item, int position) {
    bool takes_all = op->parameters[0].type == TAKES_MORE_ARRAYS;
    if (takes_all && !item->keyword)
        return 0;
    for (int i = takes_all; i < MAX_PARAMETERS && op->parameters[i].name; i++)
        if (item->keyword ? same_string(item->keyword, op->parameters[i].name) : i == position)
            return i;
    return -1;
}

static void add_array(call *c, const expr *item, const parameter *wanted) {
    if (c->array_count == MAX_ARRAY_ARGUMENTS)
        return;
    c->roles[c->array_count] = (unsigned char)wanted->roles;
    c->arrays[c->array_count++] = item;
}

bool gives_sparse(const expr *e) {
    const operation *op = e->call ? e->call->op : e->kind == EXPR_CALL ? operation_for(e) : NULL;
    return op && op->traits & GIVES_SPARSE;
}

const operation *operation_for(const expr *e) {
    const operation *plain = operation_named(e->name), *row;
    unsigned given = 0; /* a bit for each sparse argument */
    int position = 0;
    for (const expr *item = e->first; plain && item; item = item->next) {
        int slot = slot_of(plain, item, position++);
        given |= slot >= 0 && gives_sparse(item) ? 1U << slot : 0;
    }
    for (int i = 0; given && (row = operation_at(i)); i++) {
        unsigned wanted = 0;
        for (int slot = 0; slot < MAX_PARAMETERS; slot++)
            wanted |= row->parameters[slot].roles & IS_SPARSE ? 1U << slot : 0;
        if (wanted == given && find_word(e->name, row->overloads) >= 0)
            return row;
    }
    return plain;
}

bool call_resolve(pointer_list *owner, expr *e) {
    const operation *op = operation_for(e);
    if (!op)
        return false;
    call *c = e->call = list_add(owner, allocate_zeroed(sizeof *c));
    c->op = op;
    c->name = e->name;
    c->source = e;
    int position = 0;
    for (const expr *item = e->first; item; item = item->next) {
        int slot = slot_of(op, item, position++);
        if (slot < 0)
            return false;
        c->slots[slot] = item;
        if (op->parameters[slot].type == TAKES_MORE_ARRAYS)
            add_array(c, item, &op->parameters[slot]);
    }
    for (int i = 0; i < operation_parameter_count(op); i++) {
        const parameter *wanted = &op->parameters[i];
        const expr *item = c->slots[i];
        if (!item && wanted->use == REQUIRED)
            return false;
        if (wanted->type == TAKES_ARRAY)
            add_array(c, item, wanted);
        for (item = item && wanted->type == TAKES_ARRAYS ? item->first : NULL; item;
             item = item->next)
            add_array(c, item, wanted);
    }
    return true;
}

bool is_call_of(const expr *e, operation_id id) {
    return e->call && e->call->op->id == id;
}

bool has_trait(const expr *e, operation_trait trait) {
    return e->call && e->call->op->traits & trait;
}

bool gives_tuple(const expr *e) {
    return e->kind == EXPR_TUPLE || has_trait(e, GIVES_TUPLE);
}

bool wraps_operands(const expr *e) {
    bool wraps = has_trait(e, WRAPS_ARRAYS);
    for (int i = 0; wraps && i < e->call->array_count; i++)
        wraps = e->call->arrays[i]->kind == EXPR_OPERAND;
    return wraps;
}

const call *find_call_with(const expr *e, operation_trait trait) {
    const call *found = has_trait(e, trait) ? e->call : NULL;
    for (const expr *item = e->first; item && !found; item = item->next)
        found = is_operator_meaning(item) ? NULL : find_call_with(item, trait);
    return found;
}

int call_array_with(const call *c, unsigned role) {
    for (int i = 0; i < c->array_count; i++)
        if (c->roles[i] & role)
            return i;
    return -1;
}

const expr *call_target(const call *c) {
    int written = call_array_with(c, WRITTEN);
    return written < 0 ? NULL : c->arrays[written];
}

static int slot_named(const call *c, const char *name) {
    return slot_of(c->op, &(expr){.keyword = name}, -1);
}

const expr *call_item(const call *c, const char *name) {
    int slot = slot_named(c, name);
    return slot < 0 ? NULL : c->slots[slot];
}

static const char *fallback_of(const call *c, const char *name) {
    int slot = slot_named(c, name);
    return slot < 0 ? NULL : c->op->parameters[slot].fallback;
}

ref_number call_number(const call *c, const char *name) {
    const expr *item = call_item(c, name);
    if (item)
        return item->number;
    const char *fallback = fallback_of(c, name);
    double value = !fallback ? 0 : same_string(fallback, "True") ? 1 : strtod(fallback, NULL);
    return (ref_number){value == trunc(value) ? REF_KIND_INTEGER : REF_KIND_REAL, (ref_int)value,
                        value, 0};
}

int64_t call_integer(const call *c, const char *name) {
    return (int64_t)call_number(c, name).integer;
}

bool call_flag(const call *c, const char *name) {
    return call_integer(c, name);
}

const char *call_text(const call *c, const char *name) {
    const expr *item = call_item(c, name);
    return item ? item->name : "";
}

int call_choice(const call *c, const char *name) {
    return 1 + find_word(call_text(c, name), c->op->parameters[slot_named(c, name)].other);
}

const char *call_norm_name(const call *c) {
    const expr *order = call_item(c, "ord");
    return !order ? "fro" : order->kind == EXPR_STRING ? order->name : NULL;
}

const int64_t *call_axis(const call *c, int64_t *room) {
    const expr *item = call_item(c, "axis");
    *room = call_integer(c, "axis");
    return (item ? item->kind != EXPR_NONE : fallback_of(c, "axis") != NULL) ? room : NULL;
}

static ref_shape integers_of(const expr *e) {
    if (expr_is_integer(e))
        return (ref_shape){1, {expr_integer(e)}};
    ref_shape values = {0};
    for (const expr *item = e->first; item && values.rank < REF_MAX_RANK; item = item->next)
        values.extent[values.rank++] = expr_integer(item);
    return values;
}

const ref_shape *call_list(const call *c, const char *name, ref_shape *room) {
    const expr *item = call_item(c, name);
    *room = item ? integers_of(item) : (ref_shape){0};
    return item ? room : NULL;
}

ref_dtype call_dtype(const call *c) {
    const expr *item = call_item(c, "dtype");
    return item ? ref_dtype_named(item->name) : REF_NO_DTYPE;
}

static void add_row(integer_matrix *matrix, ref_shape row) {
    if (matrix->rows > 0 && row.rank != matrix->columns)
        row.rank = -1;
    for (int i = 0; i < row.rank; i++)
        matrix->values[matrix->rows * row.rank + i] = row.extent[i];
    matrix->columns = row.rank;
    matrix->rows++;
}

integer_matrix call_matrix(const call *c, const char *name) {
    const expr *item = call_item(c, name);
    bool is_flat = !item || !item->first || expr_is_integer(item->first);
    integer_matrix matrix = {.depth = !is_flat ? 2 : item && !expr_is_integer(item)};
    if (is_flat)
        add_row(&matrix, item ? integers_of(item) : (ref_shape){1, {call_integer(c, name)}});
    for (const expr *row = is_flat ? NULL : item->first; row && matrix.rows < REF_MAX_RANK;
         row = row->next)
        add_row(&matrix, integers_of(row));
    return matrix;
}

ref_number call_start(const call *c) {
    return call_number(c, call_item(c, "stop") ? "start" : "stop");
}

ref_number call_stop(const call *c) {
    return call_number(c, call_item(c, "stop") ? "stop" : "start");
}

int64_t call_columns(const call *c) {
    return call_integer(c, call_item(c, "n_cols") ? "n_cols" : "n_rows");
}

ref_stream call_stream(const call *c, uint64_t default_seed) {
    return (ref_stream){call_item(c, "seed") ? (uint64_t)call_integer(c, "seed") : default_seed,
                        (uint64_t)call_integer(c, "stream")};
}

bool call_permutation(const call *c, int rank, ref_shape *axes) {
    bool reverses = c->op->id == OP_transpose;
    if (call_list(c, "axes", axes))
        return true;
    for (int d = axes->rank = 0; d < rank; d++)
        axes->extent[axes->rank++] = reverses ? rank - 1 - d : d < rank - 2 ? d : 2 * rank - 3 - d;
    return reverses || rank >= 2;
}

bool call_axis_pairs(const call *c, ref_shape *left, ref_shape *right) {
    integer_matrix axes = call_matrix(c, "axes");
    int64_t count = axes.depth == 0 ? axes.values[0] : axes.columns;
    *left = *right = (ref_shape){0};
    for (int i = 0; i < count && i < REF_MAX_RANK; i++) {
        left->extent[left->rank++] = axes.depth == 0 ? i - count : axes.values[i];
        right->extent[right->rank++] = axes.depth == 0 ? i : axes.values[count + i];
    }
    return left->rank == count && (axes.depth == 0 || axes.rows == 2);
}
