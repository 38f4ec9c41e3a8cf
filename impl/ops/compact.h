/* Picks the elements at which a mask is true. The mask is read once, and kept as bits. */
#ifndef ASSAY_OPS_COMPACT_H
#define ASSAY_OPS_COMPACT_H

#include "ops/recipe.h"

typedef struct {
    array_shape shape;
    assay_array *words, *ends; /* as kernels/gpu/compact.h takes them */
    int64_t count;             /* of true elements */
} bit_mask;

/* `mask` is bool. Waits. */
bit_mask mask_bits(recipe *r, assay_array *mask);
/* The same from bits that are already stored, in u32 words. */
bit_mask mask_of_words(recipe *r, assay_array *words, const array_shape *shape);
/* A stored vector of the elements of `values`, which has the mask's shape, in row-major order. */
assay_array *compacted(recipe *r, const bit_mask *mask, assay_array *values);
/* Both steps, for a mask that is used once. Waits. */
assay_array *masked(recipe *r, assay_array *values, assay_array *mask);
/* The row-major indices at which the bool `mask` is true. Waits. */
assay_array *true_places(recipe *r, assay_array *mask);

#endif
