/* Walks a case's tree: operands, writes and tuples. */
#include "worker/binder.h"

assay_status binder_complain(library_binder *b, assay_status status, const char *complaint) {
    b->complaint = complaint;
    return status;
}

assay_status library_share(assay_array *array, assay_array **result) {
    return assay_astype(array, array ? assay_array_dtype(array) : ASSAY_BOOL, result);
}

assay_status library_copy(assay_device *device, assay_array *array, assay_array **result) {
    assay_array *copy = NULL;
    assay_status status = assay_empty(device, assay_array_dtype(array), assay_array_rank(array),
                                      assay_array_shape(array), &copy);
    if (status == ASSAY_OK)
        status = assay_assign(copy, array);
    if (status == ASSAY_OK)
        *result = copy;
    else
        assay_array_free(copy);
    return status;
}

assay_status bind_all(library_binder *b, int count, const expr *const *parts,
                      assay_array **arrays) {
    assay_status status = ASSAY_OK;
    for (int i = 0; i < count && status == ASSAY_OK; i++)
        if (parts[i])
            status = bind_library(b, parts[i], &arrays[i]);
    return status;
}

void free_all(int count, assay_array **arrays) {
    for (int i = 0; i < count; i++)
        assay_array_free(arrays[i]);
}

static assay_status write_to_target(library_binder *b, const expr *e, const call *c,
                                    assay_array **x, assay_array **result) {
    assay_array **target = &x[c->kind == CALL_ASSIGN ? 0 : c->array_count - 1];
    assay_array *given = *target;
    assay_status status = call_target(c) == b->in_place ? library_share(given, target)
                                                        : library_copy(b->device, given, target);
    if (status != ASSAY_OK)
        return status;
    assay_array_free(given);
    status =
        c->kind == CALL_ASSIGN ? bind_subscript(b, e, x[0], x[1], NULL) : call_library_blas(c, x);
    return status != ASSAY_OK ? status : library_share(*target, result);
}

/* The meaning is built only for its dtype, and is never evaluated. */
static assay_status bind_custom(library_binder *b, const call *c, assay_array **result) {
    char letters[MAX_LETTERS];
    assay_array *arguments[MAX_LETTERS];
    assay_array *meaning = NULL;
    text names = {0};
    int count = expr_letters(call_item(c, "equals"), letters);
    for (int i = 0; i < count; i++) {
        text_add(&names, "%s%c", i ? ", " : "", letters[i]);
        arguments[i] = b->operands[(int)letters[i]];
    }
    assay_status status = bind_library(b, call_item(c, "equals"), &meaning);
    if (status == ASSAY_OK)
        status = assay_map_custom(text_view(&names), call_text(c, "body"),
                                  assay_array_dtype(meaning), count, arguments, result);
    assay_array_free(meaning);
    text_free(&names);
    return status;
}

/* NULL unless it is a call that gives one array. `room` is used if the binder has none left. */
static const call *decode_once(library_binder *b, const expr *e, call *room) {
    for (int i = 0; i < b->decoded_count; i++)
        if (b->decoded_from[i] == e)
            return &b->decoded[i];
    bool remembers = b->decoded_count < REMEMBERED_CALLS;
    call *c = remembers ? &b->decoded[b->decoded_count] : room;
    if (!call_decode(e, c) || gives_tuple(e))
        return NULL;
    if (remembers)
        b->decoded_from[b->decoded_count++] = e;
    return c;
}

static assay_status bind_call(library_binder *b, const expr *e, assay_array **result) {
    call room;
    const call *c = decode_once(b, e, &room);
    if (!c)
        return binder_complain(b, ASSAY_ERROR_UNSUPPORTED, "libassay has no such function");
    assay_array *x[MAX_ARRAY_ARGUMENTS] = {NULL};
    /* A call that only reads an operand needs no handle of its own on it. */
    uint64_t borrowed = 0;
    assay_status status = ASSAY_OK;
    for (int i = 0; i < c->array_count && status == ASSAY_OK; i++) {
        const expr *part = c->arrays[i];
        if (part && part->kind == EXPR_OPERAND && !call_target(c) &&
            (x[i] = b->operands[part->name[0] & 0x7f]))
            borrowed |= UINT64_C(1) << i;
        else if (part)
            status = bind_library(b, part, &x[i]);
    }
    if (status == ASSAY_OK)
        status = call_target(c)           ? write_to_target(b, e, c, x, result)
                 : c->kind == CALL_CUSTOM ? bind_custom(b, c, result)
                 : b->builtin && (c->kind == CALL_MAP || needs_builtin_math(c->name))
                     ? call_builtin(b, c, x, result)
                     : call_library(b, c, x, result);
    for (int i = 0; i < c->array_count; i++)
        if (!(borrowed >> i & 1))
            assay_array_free(x[i]);
    return status;
}

static assay_status broadcast_member(int count, assay_array **x, int member, assay_array **result) {
    int rank = 0;
    int64_t shape[ASSAY_MAX_RANK] = {0};
    assay_status status = ASSAY_OK;
    for (int i = 0; i < count && status == ASSAY_OK; i++)
        status = assay_broadcast_shapes(rank, shape, assay_array_rank(x[i]),
                                        assay_array_shape(x[i]), &rank, shape);
    return status != ASSAY_OK ? status : assay_broadcast_to(x[member], rank, shape, result);
}

/* Makes all the members of the calls that can only make them together. */
static assay_status make_members(const call *c, assay_array **x, assay_array **members,
                                 int64_t *count) {
    ref_unique_part parts[4];
    assay_array **wanted[4] = {NULL};
    switch (c->kind) {
    case CALL_MESHGRID:
        return assay_meshgrid(c->array_count, x, !call_item(c, "indexing"), members);
    case CALL_NONZERO:
        *count = assay_array_rank(x[0]);
        return assay_nonzero(x[0], members);
    case CALL_UNIQUE:
        *count = call_unique_parts(c, parts);
        for (int i = 0; i < *count; i++)
            wanted[parts[i]] = &members[i];
        return assay_unique(x[0], wanted[REF_VALUES], wanted[REF_INDICES],
                            wanted[REF_INVERSE_INDICES], wanted[REF_COUNTS]);
    case CALL_UNSTACK: {
        assay_status status = assay_moveaxis(x[0], 1, &(int){library_axis(call_integer(c, "axis"))},
                                             &(int){0}, members);
        *count = status == ASSAY_OK ? assay_array_shape(members[0])[0] : 0;
        return status;
    }
    default:
        return ASSAY_OK;
    }
}

assay_status bind_library_member(library_binder *b, const expr *e, int64_t member, int64_t *count,
                                 assay_array **result) {
    call c = {.kind = CALL_MAP};
    assay_array *x[MAX_ARRAY_ARGUMENTS] = {NULL};
    assay_array *members[ASSAY_MAX_RANK] = {NULL};
    if (!call_decode(e, &c))
        for (const expr *item = e->first; item && c.array_count < MAX_ARRAY_ARGUMENTS;
             item = item->next)
            c.arrays[c.array_count++] = item;
    *count = c.array_count;
    assay_status status = bind_all(b, c.array_count, c.arrays, x);
    if (status == ASSAY_OK)
        status = make_members(&c, x, members, count);
    if (status == ASSAY_OK && (member < -*count || member >= *count))
        status = binder_complain(b, ASSAY_ERROR_INDEX, "the tuple has no such member");
    member += member < 0 ? *count : 0;
    if (status == ASSAY_OK)
        status = c.kind == CALL_UNSTACK ? assay_select(members[0], 0, member, result)
                 : c.kind == CALL_BROADCAST_ARRAYS
                     ? broadcast_member(c.array_count, x, (int)member, result)
                     : library_share(c.kind == CALL_MAP ? x[member] : members[member], result);
    free_all(c.array_count, x);
    free_all(ASSAY_MAX_RANK, members);
    return status;
}

assay_status bind_library(library_binder *b, const expr *e, assay_array **result) {
    if (e->kind == EXPR_NUMBER)
        return assay_constant(b->device, library_scalar(e->number), result);
    if (e->kind == EXPR_OPERAND)
        return library_share(b->operands[e->name[0] & 0x7f], result);
    if (e->kind != EXPR_INDEX)
        return bind_call(b, e, result);
    if (gives_tuple(e->first))
        return bind_library_member(b, e->first, expr_integer(e->last), &(int64_t){0}, result);
    assay_array *array = NULL;
    assay_status status = bind_library(b, e->first, &array);
    if (status == ASSAY_OK)
        status = bind_subscript(b, e, array, NULL, result);
    assay_array_free(array);
    return status;
}
