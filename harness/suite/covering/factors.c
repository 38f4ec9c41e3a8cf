#include "suite/covering/factors.h"

#include "suite/covering/patterns.h"

#include <string.h>

/* The first one that suits an operation is its plainest. */
static const call_size sizes[] = {
    {"a matrix", {2, {37, 53}}, 0, 0, FOR_ARRAYS},
    {"a vector", {1, {4099}}, 0, 0, FOR_ARRAYS},
    {"0-d", {0}, 0, 0, FOR_ARRAYS | IS_DEGENERATE},
    {"an empty axis", {3, {3, 0, 2}}, 1, 0, FOR_ARRAYS | IS_DEGENERATE},
    {"rank 6", {6, {2, 3, 1, 5, 2, 3}}, 3, 0, FOR_ARRAYS},
    {"65,537 lines", {2, {65537, 2}}, 1, 0, FOR_ARRAYS},
    {"a large matrix", {2, {1259, 1253}}, 1, 0, FOR_ARRAYS | IS_LARGE},
    {"the last axis", {2, {37, 53}}, 1, 0, FOR_AXES},
    {"no lines", {2, {0, 5}}, 1, 0, FOR_AXES | IS_DEGENERATE},
    {"an axis of 1", {3, {5, 1, 3}}, 1, 0, FOR_AXES | IS_DEGENERATE},
    {"round extents", {2, {256, 256}}, 0, 0, FOR_AXES},
    {"a long middle axis", {3, {2, 1024, 16}}, 1, 0, FOR_AXES},
    {"an axis of 65,537", {1, {65537}}, 0, 0, FOR_AXES},

    {"77 elements", {1, {77}}, 0, 5, FOR_VECTORS},
    {"no elements", {1, {0}}, 0, 5, FOR_VECTORS | IS_DEGENERATE},
    {"one element", {1, {1}}, 0, 5, FOR_VECTORS | IS_DEGENERATE},
    {"4,096 elements", {1, {4096}}, 0, 5, FOR_VECTORS},
    {"65,537 elements", {1, {65537}}, 0, 5, FOR_VECTORS},
    {"a large vector", {1, {1572869}}, 0, 2, FOR_VECTORS | IS_LARGE},

    {"odd extents", {2, {17, 33}}, 1, 9, FOR_MATRICES},
    {"no columns", {2, {5, 0}}, 1, 3, FOR_MATRICES | IS_DEGENERATE},
    {"no rows", {2, {0, 5}}, 1, 0, FOR_MATRICES | IS_DEGENERATE},
    {"1 by 1", {2, {1, 1}}, 1, 1, FOR_MATRICES | IS_DEGENERATE},
    {"64 by 64", {2, {64, 64}}, 1, 64, FOR_MATRICES},
    {"a tall matrix", {2, {131, 6}}, 1, 3, FOR_MATRICES},
    {"256 by 256", {2, {256, 256}}, 1, 256, FOR_PRODUCTS},
    {"1,152 by 1,152", {2, {1152, 1152}}, 1, 1152, FOR_PRODUCTS | IS_LARGE},
    {"a batch", {3, {3, 5, 4}}, 2, 6, FOR_STACKS},
    {"a batch of 65,536", {3, {65536, 2, 2}}, 2, 2, FOR_LONG_STACKS}};

static const operation indexing = {
    .name = "indexing", .parameters = {{"x", .type = TAKES_ARRAY}, {"key", .type = TAKES_KEY}}};

bool is_indexing(const operation *op) {
    return op == &indexing;
}

/* A sparse operand is a call of sparse.csr_array or its like, so those are covered as operands. */
const operation *covered_operation(int index) {
    for (int row = 0; operation_at(row); row++)
        if (!(operation_at(row)->traits & (BUILTIN_ONLY | WRAPS_ARRAYS)) && index-- == 0)
            return operation_at(row);
    return index == 0 ? &indexing : NULL;
}

/* Bars separate the levels. */
static int add_factor(call_factors *f, const char *name, const char *levels) {
    factor *added = &f->factors[f->count];
    added->name = name;
    for (char *rest = list_add_text(&f->strings, "%s", levels); rest;)
        added->levels[added->count++] = strsep(&rest, "|");
    return f->count++;
}

static void add_sizes(call_factors *f) {
    factor *added = &f->factors[f->count++];
    added->name = "size";
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        if (sizes[i].traits & patterns_size_kinds(f->op)) {
            f->sizes[added->count] = &sizes[i];
            added->levels[added->count++] = sizes[i].name;
        }
    }
}

static void add_parameter(call_factors *f, int index) {
    const parameter *p = &f->op->parameters[index];
    char *patterns = list_add(&f->strings, patterns_for(f->op, p));
    f->argument_of[index] = add_factor(f, p->name, patterns);
    if (!strchr(patterns, '<') || p->roles & COEFFICIENT)
        return;
    /* Libraries have faster kernels for an array at the very start of its buffer. */
    f->layout_of[index] =
        add_factor(f, list_add_text(&f->strings, "layout of %s", p->name),
                   list_add_text(&f->strings, "dense|transposed|reversed|strided|offset|padded%s",
                                 f->op->blas_routine ? "|unguarded" : ""));
}

void factors_make(const operation *op, call_factors *f) {
    *f = (call_factors){.op = op};
    add_factor(f, "dtype", "f32");
    for (ref_dtype dtype = 0; dtype < REF_NO_DTYPE; dtype++)
        if (dtype != REF_F32)
            f->factors->levels[f->factors->count++] = ref_types[dtype].name;
    add_sizes(f);
    add_factor(f, "values", patterns_value_sets(op));
    for (int i = 0; i < operation_parameter_count(op); i++)
        add_parameter(f, i);
}

void factors_free(call_factors *f) {
    list_free(&f->strings);
}
