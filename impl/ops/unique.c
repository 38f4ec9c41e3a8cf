/* The distinct values of an array, with their places and counts. */
#include "expr/launch.h"
#include "ops/compact.h"
#include "ops/lookup.h"
#include "ops/own_kernels.h"

enum {
    SPARE_SLOTS = 16, /* keeps what follows aligned */
    MARKED_A_GROUP = 1 << 16,
    MARKING_TEAM = 256,
    MIN_LOCAL_BYTES = 16 << 10,
};

static assay_array *order_of(recipe *r, assay_array *vector) {
    return evaluated(r, MAKE(r, assay_argsort, vector, 0, false));
}

/* Complex numbers sort by their real parts, and then by their imaginary ones. */
static assay_array *lexical_order(recipe *r, assay_array *const *parts, int count) {
    assay_array *order = order_of(r, parts[count - 1]);
    return count == 1
               ? order
               : evaluated(r, lookup(r, order, 0,
                                     order_of(r, evaluated(r, lookup(r, parts[0], 0, order)))));
}

/* Every NaN is a run of its own. */
static assay_array *starts_run(recipe *r, assay_array *value, assay_array *previous) {
    return apply2(
        r, "logical_or", apply1(r, "isnan", value),
        apply2(r, "not_equal", sort_keys(r, "unique", value), sort_keys(r, "unique", previous)));
}

/* Marks the first of each run of equal values. */
static assay_array *run_starts(recipe *r, assay_array *const *parts, int count, assay_array *order,
                               int64_t size) {
    assay_array *index = counting(r, 1, 0, 0, size);
    assay_array *previous =
        apply2(r, "maximum", apply2(r, "subtract", index, integer(r, 1)), integer(r, 0));
    assay_array *starts = apply2(r, "equal", index, integer(r, 0));
    for (int i = 0; i < count; i++) {
        assay_array *sorted = evaluated(r, lookup(r, parts[i], 0, order));
        starts =
            apply2(r, "logical_or", starts, starts_run(r, sorted, lookup(r, sorted, 0, previous)));
    }
    return evaluated(r, starts);
}

/* A stable sort keeps the first of equal values in front, so the values need no indices. */
static assay_array *distinct_values(recipe *r, assay_array *vector) {
    int64_t size = vector->shape.extent[0];
    /* With a spare slot in front, one array is the sorted values and their predecessors. */
    assay_array *room = allocated(r, vector->dtype, &(array_shape){1, {SPARE_SLOTS + size}});
    assay_array *sorted = sliced(r, room, 0, SPARE_SLOTS, INT64_MAX);
    assay_array *previous = sliced(r, room, 0, SPARE_SLOTS - 1, -1);
    assign(r, sliced(r, previous, 0, 0, 1), sliced(r, vector, 0, 0, 1));
    assign(r, sorted, MAKE(r, assay_sort, vector, 0, false));
    assay_array *is_first = apply2(r, "equal", counting(r, 1, 0, 0, size), integer(r, 0));
    bit_mask starts =
        mask_bits(r, apply2(r, "logical_or", is_first, starts_run(r, sorted, previous)));
    return compacted(r, &starts, sorted);
}

/* Narrow integers need no sort: one pass marks those that occur. */
static bool suits_marking(const assay_array *vector) {
    const assay_device_info *info = &vector->device->info;
    return dtype_kind_of(vector->dtype) == KIND_INTEGER && assay_dtype_size(vector->dtype) <= 2 &&
           vector->shape.extent[0] >= MARKED_A_GROUP &&
           (vector->device->backend->serial_groups || info->local_memory_bytes >= MIN_LOCAL_BYTES);
}

static assay_array *present_values(recipe *r, assay_array *vector) {
    int64_t lowest = (int64_t)dtype_lowest(vector->dtype), size = vector->shape.extent[0];
    int64_t range = (int64_t)dtype_highest(vector->dtype) - lowest + 1;
    assay_array *words =
        evaluated(r, MAKE(r, assay_zeros, r->device, ASSAY_U32, 1, &(int64_t){range / 32}));
    own_kernel_run(
        r, &(own_launch){"mark_present.h", NULL,
                         range > UINT8_MAX + 1 ? "#define VALUE unsigned short\n"
                                               : "#define VALUE unsigned char\n",
                         ASSAY_F32, .team = MARKING_TEAM, .teams = divide_up(size, MARKED_A_GROUP),
                         .arrays = {vector, words}, OWN_WORDS(size, MARKED_A_GROUP, -lowest)});
    bit_mask present = mask_of_words(r, words, &(array_shape){1, {range}});
    return compacted(r, &present, cast(r, counting(r, 1, 0, lowest, range), vector->dtype));
}

assay_status assay_unique(assay_array *array, assay_array **values, assay_array **indices,
                          assay_array **inverse_indices, assay_array **counts) {
    if (!array)
        return fail_null(__func__);
    recipe r = recipe_begin(array->device);
    int64_t size = shape_size(&array->shape);
    assay_array *flat = densely(&r, flattened(&r, array));
    int part_count = dtype_kind_of(array->dtype) == KIND_COMPLEX ? 2 : 1;
    if (flat && part_count == 1 && !indices && !inverse_indices && !counts)
        return recipe_end(&r, (suits_marking(flat) ? present_values : distinct_values)(&r, flat),
                          values);
    assay_array *parts[2] = {flat, NULL};
    for (int i = 0; part_count == 2 && i < 2; i++)
        parts[i] = evaluated(&r, apply1(&r, i ? "imag" : "real", flat));
    assay_array *order = lexical_order(&r, parts, part_count);
    assay_array *starts = true_places(&r, run_starts(&r, parts, part_count, order, size));

    assay_array *made[4] = {NULL};
    made[1] = evaluated(&r, lookup(&r, order, 0, starts));
    made[0] = values ? lookup(&r, flat, 0, made[1]) : NULL;
    if (inverse_indices) {
        assay_array *ranks = order_of(&r, order);
        made[2] = reshaped(
            &r, apply2(&r, "subtract", count_below(&r, starts, ranks, true), integer(&r, 1)),
            &array->shape);
    }
    if (counts)
        made[3] = MAKE(&r, assay_diff, starts, 0, 1, NULL, flattened(&r, integer(&r, size)));
    return recipe_end_all(&r, 4, made,
                          (assay_array * *[]){values, indices, inverse_indices, counts});
}
