#include "ops/compact.h"

#include "ops/lookup.h"

#include <inttypes.h>

typedef struct {
    assay_array *source, *vector;
    const bit_mask *mask; /* or NULL, to make the bits */
} compaction;

/* The kernels find their own places in the vector, so the job's output does not move. */
static assay_status run(void *context) {
    const compaction *c = context;
    const array_shape *shape = &c->source->shape;
    program code;
    assay_status status = program_lower(c->source, shape, &code);
    if (status != ASSAY_OK)
        return status;
    assay_array output = *c->vector;
    output.shape.rank = shape->rank;
    for (int d = 0; d < shape->rank; d++)
        output.shape.extent[d] = 1;
    job work;
    job_make(&code, shape, (1U << shape->rank) - 1, true, &output, &work);
    return c->mask
               ? compact_run(&work, c->mask->words->storage, c->mask->ends->storage, c->mask->count)
               : mask_bits_run(&work);
}

bit_mask mask_of_words(recipe *r, assay_array *words, const array_shape *shape) {
    bit_mask bits = {*shape, words, NULL, 0};
    bits.ends = running_counts(r, apply_raw(r, "_count_bits", ASSAY_I32, 1, &words), &bits.count);
    if (bits.count < 0 || bits.count > shape_size(shape))
        RECIPE_FAIL(r, ASSAY_ERROR_DRIVER, "%s counted %" PRId64 " of %" PRId64 " elements as true",
                    r->device->info.id, bits.count, shape_size(shape));
    return bits;
}

bit_mask mask_bits(recipe *r, assay_array *mask) {
    if (!mask)
        return (bit_mask){0};
    int64_t size = shape_size(&mask->shape);
    assay_array *words = allocated(r, ASSAY_U32, &(array_shape){1, {divide_up(size, 32)}});
    if (words && size > 0)
        recipe_check(r, run_within_limits(r->device, run, &(compaction){mask, words, NULL}));
    return mask_of_words(r, words, &mask->shape);
}

assay_array *compacted(recipe *r, const bit_mask *mask, assay_array *values) {
    assay_array *picked =
        values ? allocated(r, values->dtype, &(array_shape){1, {mask->count}}) : NULL;
    if (picked && shape_size(&mask->shape) > 0 && (mask->count > 0 || r->device->precompiling))
        recipe_check(r, run_within_limits(r->device, run, &(compaction){values, picked, mask}));
    return r->status == ASSAY_OK ? picked : NULL;
}

assay_array *true_places(recipe *r, assay_array *mask) {
    bit_mask bits = mask_bits(r, mask);
    array_layout dense = {0};
    shape_dense_strides(&bits.shape, dense.stride);
    return compacted(r, &bits, positions(r, &bits.shape, dense));
}
