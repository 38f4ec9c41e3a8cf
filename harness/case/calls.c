#include "case/calls.h"

#include <stdlib.h>
#include <string.h>

int slot_of(const signature *row, const expr *item, int position) {
    bool takes_all = row->parameters[0].type == TAKES_MORE_ARRAYS;
    if (takes_all && !item->keyword)
        return 0;
    for (int i = takes_all; i < MAX_PARAMETERS && row->parameters[i].name; i++)
        if (item->keyword ? same_string(item->keyword, row->parameters[i].name) : i == position)
            return i;
    return -1;
}

bool gives_tuple(const expr *e) {
    const signature *row = e->kind == EXPR_CALL ? signature_of(e->name) : NULL;
    return e->kind == EXPR_TUPLE || (row && row->kind >= CALL_BROADCAST_ARRAYS);
}

static void add_array(call *c, const expr *item) {
    if (c->array_count < MAX_ARRAY_ARGUMENTS)
        c->arrays[c->array_count++] = item;
}

bool call_decode(const expr *e, call *result) {
    const signature *row = e->kind == EXPR_CALL ? signature_of(e->name) : NULL;
    if (!row)
        return false;
    *result = (call){.name = e->name, .kind = row->kind, .row = row};
    int position = 0;
    for (const expr *item = e->first; item; item = item->next) {
        int slot = slot_of(row, item, position++);
        if (slot < 0)
            return false;
        result->slots[slot] = item;
        if (row->parameters[slot].type == TAKES_MORE_ARRAYS)
            add_array(result, item);
    }
    for (int i = 0; i < MAX_PARAMETERS && row->parameters[i].name; i++) {
        const expr *item = result->slots[i];
        if (!item && row->parameters[i].use == REQUIRED)
            return false;
        if (row->parameters[i].type == TAKES_ARRAY)
            add_array(result, item);
        for (item = item && row->parameters[i].type == TAKES_ARRAYS ? item->first : NULL; item;
             item = item->next)
            add_array(result, item);
    }
    return true;
}

bool call_is(const call *c, const char *name) {
    return same_string(c->name, name);
}

const expr *call_target(const call *c) {
    return c->kind < CALL_GEMM || c->kind > CALL_ASSIGN
               ? NULL
               : c->arrays[c->kind == CALL_ASSIGN ? 0 : c->array_count - 1];
}

static int slot_named(const call *c, const char *name) {
    return slot_of(c->row, &(expr){.keyword = name}, -1);
}

const expr *call_item(const call *c, const char *name) {
    int slot = slot_named(c, name);
    return slot < 0 ? NULL : c->slots[slot];
}

static const char *fallback_of(const call *c, const char *name) {
    int slot = slot_named(c, name);
    return slot < 0 ? NULL : c->row->parameters[slot].fallback;
}

ref_number call_number(const call *c, const char *name) {
    const expr *item = call_item(c, name);
    const char *fallback = fallback_of(c, name);
    int64_t value = !fallback ? 0 : same_string(fallback, "True") ? 1 : strtoll(fallback, NULL, 10);
    return item ? item->number : (ref_number){REF_KIND_INTEGER, value, (double)value, 0};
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

ref_number call_fill_value(const call *c) {
    return call_item(c, "fill_value")
               ? call_number(c, "fill_value")
               : (ref_number){REF_KIND_REAL, 0, strncmp(c->name, "ones", 4) == 0, 0};
}

void call_range(const call *c, ref_number limits[3]) {
    bool has_stop = call_item(c, "stop");
    limits[0] = call_number(c, has_stop ? "start" : "stop");
    limits[1] = call_number(c, has_stop ? "stop" : "start");
    limits[2] = call_number(c, "step");
}

ref_stream call_stream(const call *c, uint64_t default_seed) {
    return (ref_stream){call_item(c, "seed") ? (uint64_t)call_integer(c, "seed") : default_seed,
                        (uint64_t)call_integer(c, "stream")};
}

bool call_permutation(const call *c, int rank, ref_shape *axes) {
    if (call_list(c, "axes", axes))
        return true;
    for (int d = axes->rank = 0; d < rank; d++)
        axes->extent[axes->rank++] = c->kind == CALL_PERMUTE ? rank - 1 - d
                                     : d < rank - 2          ? d
                                                             : 2 * rank - 3 - d;
    return c->kind == CALL_PERMUTE || rank >= 2;
}

bool call_axis_pairs(const call *c, ref_shape *left, ref_shape *right) {
    const expr *item = call_item(c, "axes");
    if (item && item->first) {
        *left = integers_of(item->first);
        *right = integers_of(item->last);
        return true;
    }
    int64_t count = call_integer(c, "axes");
    *left = *right = (ref_shape){0};
    for (int i = 0; i < count && i < REF_MAX_RANK; i++) {
        left->extent[left->rank++] = i - count;
        right->extent[right->rank++] = i;
    }
    return left->rank == count;
}

int call_unique_parts(const call *c, ref_unique_part parts[4]) {
    int count = 0;
    parts[count++] = REF_VALUES;
    if (call_is(c, "unique_all"))
        parts[count++] = REF_INDICES;
    if (!call_is(c, "unique_counts"))
        parts[count++] = REF_INVERSE_INDICES;
    if (!call_is(c, "unique_inverse"))
        parts[count++] = REF_COUNTS;
    return count;
}
