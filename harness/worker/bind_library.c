/* Walks a case's tree: operands, writes and tuples. */
#include "worker/binder.h"

assay_status binder_fail(library_binder *b, assay_status status, const char *own_error) {
    b->own_error = own_error;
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

assay_status binder_find_member(library_binder *b, int64_t count) {
    b->member_count = count;
    if (b->member < -count || b->member >= count)
        return binder_fail(b, ASSAY_ERROR_INDEX, "the tuple has no such member");
    b->member += b->member < 0 ? count : 0;
    return ASSAY_OK;
}

/* The copy of a target such as `c.mT` keeps its column-major matrices, for which BLAS has kernels
 * of its own. */
static assay_status copy_target(library_binder *b, const expr *target, assay_array *given,
                                assay_array **result) {
    if (!is_call_of(target, OP_matrix_transpose))
        return library_copy(b->device, given, result);
    assay_array *steps[2] = {NULL};
    assay_status status = assay_moveaxis(given, 1, &(int){-1}, &(int){-2}, &steps[0]);
    if (status == ASSAY_OK)
        status = library_copy(b->device, steps[0], &steps[1]);
    if (status == ASSAY_OK)
        status = assay_moveaxis(steps[1], 1, &(int){-1}, &(int){-2}, result);
    free_all(2, steps);
    return status;
}

static assay_status write_to_target(library_binder *b, const call *c, assay_array **x,
                                    assay_array **result) {
    assay_array **target = &x[call_array_with(c, WRITTEN)];
    assay_array *given = *target;
    assay_status status = call_target(c) == b->in_place
                              ? library_share(given, target)
                              : copy_target(b, call_target(c), given, target);
    if (status != ASSAY_OK)
        return status;
    assay_array_free(given);
    status = call_library(b, c, x, NULL);
    return status != ASSAY_OK ? status : library_share(*target, result);
}

static assay_status bind_call(library_binder *b, const call *c, int64_t member,
                              assay_array **result);

typedef struct {
    const expr *source;
    assay_sparse *matrix;
} kept_matrix;

/* Sets `*owned` too if the caller must free the matrix. */
static assay_status bind_sparse(library_binder *b, const expr *e, assay_sparse **matrix,
                                assay_sparse **owned) {
    if (!gives_sparse(e))
        return binder_fail(b, ASSAY_ERROR_TYPE, "expected a sparse array");
    const kept_matrix *kept;
    LIST_EACH (kept, b->kept_matrices) {
        if (kept->source == e) {
            *matrix = kept->matrix;
            return ASSAY_OK;
        }
    }
    assay_status status = bind_call(b, e->call, 0, NULL);
    if (status != ASSAY_OK)
        return status;
    *matrix = b->sparse_result;
    if (wraps_operands(e))
        *(kept_matrix *)list_add_new(&b->kept_matrices, sizeof *kept) = (kept_matrix){e, *matrix};
    else
        *owned = *matrix;
    return ASSAY_OK;
}

void binder_free(library_binder *b) {
    const kept_matrix *kept;
    LIST_EACH (kept, b->kept_matrices)
        assay_sparse_free(kept->matrix);
    list_free(&b->kept_matrices);
}

/* `member` matters only for a call that gives a tuple. */
static assay_status bind_call(library_binder *b, const call *c, int64_t member,
                              assay_array **result) {
    assay_array *x[MAX_ARRAY_ARGUMENTS] = {NULL};
    assay_sparse *sparse[MAX_SPARSE_ARGUMENTS] = {NULL}, *owned[MAX_SPARSE_ARGUMENTS] = {NULL};
    bool writes = call_target(c);
    /* A call that only reads an operand needs no handle of its own on it. */
    uint64_t borrowed = 0;
    assay_status status = ASSAY_OK;
    for (int i = 0; i < c->array_count && status == ASSAY_OK; i++) {
        const expr *part = c->arrays[i];
        if (part && c->roles[i] & IS_SPARSE)
            status = bind_sparse(b, part, &sparse[i], &owned[i]);
        else if (part && part->kind == EXPR_OPERAND && !writes &&
                 (x[i] = b->operands[part->name[0] & 0x7f]))
            borrowed |= UINT64_C(1) << i;
        else if (part)
            status = bind_library(b, part, &x[i]);
    }
    b->member = member;
    b->sparse_arguments = sparse;
    if (status == ASSAY_OK)
        status = writes ? write_to_target(b, c, x, result)
                 : b->builtin && c->op->traits & (IS_FUNCTION | BUILTIN_ONLY)
                     ? call_builtin(b, c, x, result)
                     : call_library(b, c, x, result);
    for (int i = 0; i < c->array_count; i++)
        if (!(borrowed >> i & 1))
            assay_array_free(x[i]);
    b->sparse_arguments = NULL;
    for (int i = 0; i < MAX_SPARSE_ARGUMENTS; i++)
        assay_sparse_free(owned[i]);
    return status;
}

assay_status bind_library_tuple(library_binder *b, const expr *e, int64_t member,
                                assay_array *arrays[MAX_MEMBERS]) {
    if (e->call)
        return bind_call(b, e->call, member, arrays);
    assay_status status = ASSAY_OK;
    int count = 0;
    for (const expr *item = e->first; item && count < MAX_MEMBERS && status == ASSAY_OK;
         item = item->next)
        status = bind_library(b, item, &arrays[count++]);
    b->member = member;
    return status != ASSAY_OK ? status : binder_find_member(b, count);
}

static assay_status pick_member(library_binder *b, const expr *e, assay_array **result) {
    assay_array *arrays[MAX_MEMBERS] = {NULL};
    assay_status status = bind_library_tuple(b, e->first, expr_integer(e->last), arrays);
    if (status == ASSAY_OK)
        status = library_share(arrays[b->member % MAX_MEMBERS], result);
    free_all(MAX_MEMBERS, arrays);
    return status;
}

assay_status bind_library(library_binder *b, const expr *e, assay_array **result) {
    if (e->kind == EXPR_NUMBER)
        return assay_constant(b->device, library_scalar(e->number), result);
    if (e->kind == EXPR_OPERAND)
        return library_share(b->operands[e->name[0] & 0x7f], result);
    if (e->call && !gives_sparse(e))
        return bind_call(b, e->call, 0, result);
    if (e->kind != EXPR_INDEX)
        return binder_fail(b, ASSAY_ERROR_UNSUPPORTED, "the expression gives no array");
    if (gives_tuple(e->first))
        return pick_member(b, e, result);
    assay_array *array = NULL;
    assay_status status = bind_library(b, e->first, &array);
    if (status == ASSAY_OK)
        status = bind_subscript(b, e, array, NULL, result);
    assay_array_free(array);
    return status;
}
