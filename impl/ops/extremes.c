/* argmin and argmax. */
#include "ops/lookup.h"
#include "ops/reduce.h"

/* Each term's row-major index, counted back from the last, so that the first term wins a tie. */
static assay_array *countdown(recipe *r, const array_shape *shape, unsigned axes) {
    array_layout layout = {.offset = term_count(shape, axes) - 1};
    int64_t stride = -1;
    for (int d = shape->rank - 1; d >= 0; d--)
        if (axes >> d & 1) {
            layout.stride[d] = stride;
            stride *= shape->extent[d];
        }
    return cast(r, positions(r, shape, layout), ASSAY_U64);
}

/* Packs each key and its index into the narrowest value that holds both, so that one pass finds
 * both. */
static assay_array *place_of_highest(recipe *r, assay_array *keys, int key_bits,
                                     assay_array *places, int64_t terms, unsigned axes) {
    for (int bits = 32; bits <= 64; bits *= 2) {
        assay_dtype word = bits == 32 ? ASSAY_U32 : ASSAY_U64;
        int place_bits = bits == 64 && terms <= INT64_C(1) << 32 ? 32 : bits - key_bits;
        if (key_bits >= bits || terms > INT64_C(1) << place_bits)
            continue;
        assay_array *room = integer(r, INT64_C(1) << place_bits);
        assay_array *both = place_bits == 32
                                ? apply_raw(r, "_above", word, 2,
                                            (assay_array *[]){keys, cast(r, places, ASSAY_U32)})
                                : apply2(r, "add", apply2(r, "multiply", cast(r, keys, word), room),
                                         cast(r, places, word));
        return apply2(r, "bitwise_and", reduced(r, "max", both, axes, ASSAY_DTYPE_DEFAULT),
                      integer(r, (INT64_C(1) << place_bits) - 1));
    }
    /* The CPU's vectoriser handles two plain passes, but not one pass over pairs. */
    if (r->device->info.fp64 && !r->device->backend->serial_groups) {
        assay_array *both = apply_raw(r, "_ranked", ASSAY_C128, 2, (assay_array *[]){keys, places});
        assay_array *best = reduced_from_zero(r, "_higher", both, axes);
        return apply_raw(r, "_place", ASSAY_U64, 1, &best);
    }
    assay_array *is_best =
        apply2(r, "equal", keys, reduced(r, "max", keys, axes, ASSAY_DTYPE_DEFAULT));
    return reduced(r, "max", choose(r, is_best, places, integer(r, 0)), axes, ASSAY_DTYPE_DEFAULT);
}

static assay_array *place_in_spare_bits(recipe *r, assay_array *keys, int spare,
                                        assay_array *places, unsigned axes) {
    assay_array *low = typed(r, ASSAY_U32, assay_scalar_uint((1U << spare) - 1));
    assay_array *both =
        apply2(r, "bitwise_or", apply2(r, "bitwise_and", keys, apply1(r, "bitwise_invert", low)),
               cast(r, places, ASSAY_U32));
    return apply2(r, "bitwise_and", reduced(r, "max", both, axes, ASSAY_DTYPE_DEFAULT), low);
}

assay_array *first_extreme(recipe *r, assay_array *x, unsigned axes, bool largest) {
    const char *name = largest ? "argmax" : "argmin";
    int64_t terms = term_count(&x->shape, axes);
    if (terms == 0 && dtype_kind_of(x->dtype) != KIND_COMPLEX)
        return RECIPE_FAIL(r, ASSAY_ERROR_VALUE,
                           "%s of no elements: a reduced axis of shape %s is empty", name,
                           shape_format(&x->shape).text);
    /* For argmin, invert the values and not the keys, so that NaN wins in both directions. */
    assay_array *values =
        largest ? x
                : apply1(r, dtype_kind_of(x->dtype) >= KIND_REAL ? "negative" : "bitwise_invert",
                         cast(r, x, dtype_arithmetic(x->dtype)));
    assay_array *keys = sort_keys(r, name, values);
    assay_array *places = countdown(r, &x->shape, axes);
    int key_bits = 8 * (int)assay_dtype_size(dtype_arithmetic(x->dtype));
    int spare = unused_key_bits(x->dtype);
    assay_array *best = spare > 0 && terms <= 1 << spare
                            ? place_in_spare_bits(r, keys, spare, places, axes)
                            : place_of_highest(r, keys, key_bits, places, terms, axes);
    return apply2(r, "subtract", integer(r, terms - 1), cast(r, best, ASSAY_I64));
}
