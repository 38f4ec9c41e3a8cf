#include "ops/compact.h"

#include "ops/lookup.h"

#include <inttypes.h>

enum { MAX_ROOM_RATIO = 3 };

typedef struct {
    assay_array *source, *vector;
    const bit_mask *mask; /* or NULL, to make the bits */
    assay_array *count;   /* to try one pass, which writes it */
    bool took_one_pass;
} compaction;

/* The kernels find their own places in the vector, so the job's output does not move. */
static assay_status run(void *context) {
    compaction *c = context;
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
    if (c->count) {
        c->took_one_pass = compact_chained(&work, c->count->storage, &status);
        return status;
    }
    return c->mask
               ? compact_run(&work, c->mask->words->storage, c->mask->ends->storage, c->mask->count)
               : mask_bits_run(&work);
}

static void check_count(recipe *r, int64_t count, int64_t size) {
    if (count < 0 || count > size)
        RECIPE_FAIL(r, ASSAY_ERROR_DRIVER, "%s counted %" PRId64 " of %" PRId64 " elements as true",
                    r->device->info.id, count, size);
}

bit_mask mask_of_words(recipe *r, assay_array *words, const array_shape *shape) {
    bit_mask bits = {*shape, words, NULL, 0};
    bits.ends = running_counts(r, apply_raw(r, "_count_bits", ASSAY_I32, 1, &words), &bits.count);
    check_count(r, bits.count, shape_size(shape));
    return bits;
}

bit_mask mask_bits(recipe *r, assay_array *mask) {
    if (!mask)
        return (bit_mask){0};
    int64_t size = shape_size(&mask->shape);
    assay_array *words = allocated(r, ASSAY_U32, &(array_shape){1, {divide_up(size, 32)}});
    if (words && size > 0)
        recipe_check(r, run_within_limits(r->device, run, &(compaction){mask, .vector = words}));
    return mask_of_words(r, words, &mask->shape);
}

assay_array *compacted(recipe *r, const bit_mask *mask, assay_array *values) {
    assay_array *picked =
        values ? allocated(r, values->dtype, &(array_shape){1, {mask->count}}) : NULL;
    if (picked && shape_size(&mask->shape) > 0 && (mask->count > 0 || r->device->precompiling))
        recipe_check(
            r, run_within_limits(r->device, run, &(compaction){values, picked, .mask = mask}));
    return r->status == ASSAY_OK ? picked : NULL;
}

/* One pass must write before it knows the count, so it needs room for every element. Gives NULL
 * if there is none. */
static assay_array *room_for_all(recipe *r, const assay_array *values) {
    int64_t size = shape_size(&values->shape);
    if (!device_groups_cooperate(r->device) || size > INT32_MAX ||
        size * (int64_t)assay_dtype_size(values->dtype) < large_array_bytes(r->device))
        return NULL;
    error_freeze(true);
    assay_status status = assay_empty(r->device, values->dtype, 1, &size, &r->latest);
    error_freeze(false);
    return status == ASSAY_OK ? recipe_keep(r, status) : NULL;
}

/* NULL if that does not suit the array or the device. */
static assay_array *masked_in_one_pass(recipe *r, assay_array *values, assay_array *mask) {
    assay_array *picked = room_for_all(r, values);
    if (!picked)
        return NULL;
    compaction c = {apply_raw(r, "_kept", ASSAY_U32, 2, (assay_array *[]){values, mask}), picked,
                    .count = allocated(r, ASSAY_I64, &(array_shape){0})};
    if (r->status != ASSAY_OK || !recipe_check(r, run_within_limits(r->device, run, &c)) ||
        !c.took_one_pass)
        return NULL;
    int64_t size = picked->shape.extent[0], count = read_integer(r, c.count);
    check_count(r, count, size);
    picked->shape.extent[0] = count;
    /* A short result must not hold on to all that room. */
    return count < size / MAX_ROOM_RATIO ? MAKE(r, array_copy, picked, &picked->shape) : picked;
}

assay_array *masked(recipe *r, assay_array *values, assay_array *mask) {
    assay_array *picked = masked_in_one_pass(r, values, mask);
    if (picked)
        return picked;
    bit_mask bits = mask_bits(r, mask);
    return compacted(r, &bits, values);
}

assay_array *true_places(recipe *r, assay_array *mask) {
    bit_mask bits = mask_bits(r, mask);
    array_layout dense = {0};
    shape_dense_strides(&bits.shape, dense.stride);
    return compacted(r, &bits, positions(r, &bits.shape, dense));
}
