/* The automatic variants of a case, and its kernel group. */
#include "case/calls.h"
#include "case/user_kernel.h"

#include <stdlib.h>

/* Larger cases are there for their size, and would multiply the oracle's time. */
enum { MAX_VARIED_ELEMENTS = 1 << 17 };

/* An extent of 0 or 1 can make a case an error, which the library must then raise too. */
static void add_variant(test_case *variant, pointer_list *ids) {
    binding bound = {.graph = or_stop(ref_graph_new(NULL))};
    case_bind(variant, variant->root, &bound);
    variant->raises =
        ref_graph_guessed(bound.graph) ? REF_NO_ERROR : ref_graph_error(bound.graph)->kind;
    ref_graph_free(bound.graph);
    text id = {0};
    if (variant->raises >= REF_ERROR_INTERNAL)
        return;
    variant->name = NULL;
    case_print(&id, variant);
    list_add(ids, text_take(&id));
}

static void vary_layout(test_case *variant, int layout, pointer_list *ids) {
    bool changed = false;
    for (operand *o = variant->operands; o < variant->operands + variant->operand_count; o++) {
        bool matters =
            o->shape.rank >= (layout == LAYOUT_TRANSPOSED || layout == LAYOUT_PADDED ? 2 : 1) &&
            ref_shape_size(&o->shape) > 1;
        o->layouts |= (unsigned)matters << layout;
        changed |= matters;
    }
    if (changed)
        add_variant(variant, ids);
}

/* Equal extents change together, so that operands still fit each other. */
static void vary_extent(test_case *variant, int64_t from, int64_t to, pointer_list *ids) {
    for (operand *o = variant->operands; o < variant->operands + variant->operand_count; o++) {
        if (o->matrix || (o->given && o->shape.rank > 0))
            return;
        for (int d = 0; d < o->shape.rank; d++)
            o->shape.extent[d] = o->shape.extent[d] == from ? to : o->shape.extent[d];
    }
    add_variant(variant, ids);
}

void case_variants(const test_case *c, pointer_list *ids) {
    /* A built-in or a user's kernel gets dense copies, so its layouts would test nothing new. */
    if (c->probe || c->raises || c->builtin || c->kernel)
        return;
    const ref_shape *shape = NULL;
    for (const operand *o = c->operands; o < c->operands + c->operand_count; o++) {
        if (ref_shape_size(&o->shape) > MAX_VARIED_ELEMENTS)
            return;
        shape = !shape || o->shape.rank > shape->rank ? &o->shape : shape;
    }
    if (ref_shape_size(&c->root->type.shape) > MAX_VARIED_ELEMENTS)
        return;

    test_case *variant = allocate_zeroed(sizeof *c);
    for (int layout = 0; layout <= LAYOUT_PADDED; layout++) {
        *variant = *c;
        vary_layout(variant, layout, ids);
    }
    for (int i = 0; shape && i < 2 * shape->rank; i++) {
        *variant = *c;
        if (i < 2 || i >= 2 * shape->rank - 2)
            vary_extent(variant, shape->extent[i / 2], i % 2, ids);
    }
    *variant = *c;
    variant->index_bits = 64;
    add_variant(variant, ids);
    free(variant);
}

static uint32_t stir(uint32_t hash, const char *name) {
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 16777619;
    return hash ^ hash >> 15;
}

/* CLBlast takes seconds to build a routine, which matters more than any kernel around it. */
static const expr *find_blas_call(const expr *e) {
    if (e->call && e->call->op->blas_routine)
        return e;
    for (const expr *item = e->first; item; item = item->next) {
        const expr *found = find_blas_call(item);
        if (found)
            return found;
    }
    return NULL;
}

static uint32_t stir_functions(uint32_t hash, const expr *e) {
    if (e->call || e->kind == EXPR_DTYPE)
        hash = stir(hash, e->call && e->call->op->kernels_of ? e->call->op->kernels_of : e->name);
    for (const expr *item = e->first; item; item = item->next)
        hash = stir_functions(hash, item);
    return hash;
}

uint32_t case_kernel_group(const test_case *c) {
    if (c->probe)
        return stir(0, c->probe);
    if (c->kernel)
        return stir(0, c->kernel->entry);
    const expr *blas = find_blas_call(c->root);
    /* A product's factors are cast to the dtype of its result. */
    const char *dtype = blas && has_trait(blas, MULTIPLIES_MATRICES)
                            ? ref_types[blas->type.dtype].name
                        : c->operand_count ? ref_types[c->operands[0].dtype].name
                                           : "";
    uint32_t hash = stir(2166136261, dtype);
    if (c->builtin)
        return stir(hash, (const char[]){(char)('a' + c->width), '\0'});
    const call *planned = find_call_with(c->root, COMPILES_FOR_SHAPE);
    if (planned)
        return stir(hash, ref_shape_text(&planned->source->type.shape, (char[REF_SHAPE_TEXT]){0}));
    return blas ? stir(hash, blas->call->op->blas_routine) : stir_functions(hash, c->root);
}
