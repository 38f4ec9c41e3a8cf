/* Random arrays, as functions of each element's index. docs/library.md defines the streams. */
#include "ops/recipe.h"

#include <math.h>

typedef struct {
    recipe r;
    assay_generator *generator;
    array_shape shape;
    assay_array *seed, *stream; /* made once, so that all draws have the same scalars */
} drawing;

static drawing drawing_begin(assay_device *device, assay_generator *generator, assay_dtype dtype,
                             int rank, const int64_t *shape) {
    drawing d = {recipe_begin(device), .generator = generator};
    if (recipe_check(&d.r, shape_make(rank, shape, &d.shape)))
        recipe_check(&d.r, device_check_dtype(device, dtype));
    d.seed = typed(&d.r, ASSAY_U64, assay_scalar_uint(generator->seed));
    d.stream = typed(&d.r, ASSAY_U64, assay_scalar_uint(generator->stream));
    return d;
}

static assay_status drawing_end(drawing *d, assay_array *value, assay_array **result) {
    d->generator->stream += d->r.status == ASSAY_OK;
    return recipe_end(&d->r, value, result);
}

/* Each element takes `share` draws, 1 or 2. This gives its draw number `which`. */
static assay_array *draw(drawing *d, const char *function, assay_dtype dtype, int share, int which,
                         uint64_t highest) {
    recipe *r = &d->r;
    array_layout layout = {0};
    shape_dense_strides(&d->shape, layout.stride);
    assay_array *number = positions(r, &d->shape, layout);
    /* Use functions and not strides, so that a compiler sees which draws share a block. */
    if (share == 2)
        number = apply_raw(r, which ? "_odd" : "_even", ASSAY_U64, 1, &number);
    assay_array *arguments[] = {number, d->seed, d->stream,
                                typed(r, ASSAY_U64, assay_scalar_uint(highest))};
    return apply_raw(r, function, dtype, scalar_function_find(function)->arity, arguments);
}

static assay_array *top_bits(drawing *d, int bits, int share, int which) {
    assay_array *word = bits > 32 ? draw(d, "_draw64", ASSAY_U64, share, which, 0)
                                  : draw(d, "_draw32", ASSAY_U32, share, which, 0);
    return apply2(&d->r, "bitwise_right_shift", word, integer(&d->r, (bits > 32 ? 64 : 32) - bits));
}

static assay_array *times(recipe *r, assay_array *x, double factor) {
    return apply2(r, "multiply", x, MAKE(r, assay_constant, r->device, assay_scalar_real(factor)));
}

/* Gives multiples of the float spacing just below 1. All are equally likely, and exact. */
static assay_array *uniform(drawing *d, assay_dtype real, int share, int which) {
    int digits = dtype_digits(real);
    return times(&d->r, cast(&d->r, top_bits(d, digits, share, which), dtype_arithmetic(real)),
                 ldexp(1, -digits));
}

static assay_array *any_uniform(drawing *d, assay_dtype dtype) {
    assay_dtype part = dtype_describe(dtype)->part;
    if (dtype_kind_of(dtype) == KIND_INTEGER)
        return RECIPE_FAIL(&d->r, ASSAY_ERROR_TYPE, "random: assay_integers makes %s",
                           assay_dtype_name(dtype));
    if (dtype_kind_of(dtype) == KIND_COMPLEX)
        return apply_raw(&d->r, "_pair", dtype, 2,
                         (assay_array *[]){uniform(d, part, 2, 0), uniform(d, part, 2, 1)});
    return cast(&d->r, dtype == ASSAY_BOOL ? top_bits(d, 1, 1, 0) : uniform(d, dtype, 1, 0), dtype);
}

assay_status assay_random(assay_device *device, assay_generator *generator, assay_dtype dtype,
                          int rank, const int64_t *shape, assay_array **result) {
    if (!device || !generator || !result)
        return fail_null(__func__);
    dtype = dtype ? dtype : ASSAY_F64;
    drawing d = drawing_begin(device, generator, dtype, rank, shape);
    return drawing_end(&d, d.r.status == ASSAY_OK ? any_uniform(&d, dtype) : NULL, result);
}

/* Box and Muller's transform. */
static assay_array *normal(drawing *d, assay_dtype dtype) {
    recipe *r = &d->r;
    if (dtype_kind_of(dtype) < KIND_REAL)
        return RECIPE_FAIL(r, ASSAY_ERROR_TYPE, "standard_normal cannot make %s",
                           assay_dtype_name(dtype));
    bool is_complex = dtype_kind_of(dtype) == KIND_COMPLEX;
    assay_dtype real = dtype_arithmetic(dtype_describe(dtype)->part);
    /* The CPU's own functions are vectorised, and have tighter bounds. */
    if (!is_complex && real == ASSAY_F32 && !r->device->backend->serial_groups)
        return cast(r, draw(d, "_draw_normal", ASSAY_F32, 1, 0, 0), dtype);
    assay_array *logarithm =
        apply1(r, "log", apply2(r, "subtract", integer(r, 1), uniform(d, real, 2, 0)));
    assay_array *radius = apply1(r, "sqrt", times(r, logarithm, is_complex ? -1 : -2));
    assay_array *angle = times(r, uniform(d, real, 2, 1), 2 * M_PI);
    assay_array *x = apply2(r, "multiply", radius, apply1(r, "cos", angle));
    return is_complex ? apply_raw(r, "_pair", dtype, 2,
                                  (assay_array *[]){
                                      x, apply2(r, "multiply", radius, apply1(r, "sin", angle))})
                      : cast(r, x, dtype);
}

assay_status assay_standard_normal(assay_device *device, assay_generator *generator,
                                   assay_dtype dtype, int rank, const int64_t *shape,
                                   assay_array **result) {
    if (!device || !generator || !result)
        return fail_null(__func__);
    dtype = dtype ? dtype : ASSAY_F64;
    drawing d = drawing_begin(device, generator, dtype, rank, shape);
    return drawing_end(&d, d.r.status == ASSAY_OK ? normal(&d, dtype) : NULL, result);
}

static bool is_whole(assay_scalar value) {
    return assay_dtype_name(value.dtype) && dtype_kind_of(value.dtype) <= KIND_INTEGER;
}

static assay_array *stepped(drawing *d, assay_dtype dtype, __int128_t low, __int128_t high,
                            uint64_t step) {
    recipe *r = &d->r;
    if (step == 0 || high < low)
        return RECIPE_FAIL(r, ASSAY_ERROR_VALUE, "integers: the range is empty, or its step is 0");
    if (low < dtype_lowest(dtype) || high > dtype_highest(dtype))
        return RECIPE_FAIL(r, ASSAY_ERROR_VALUE, "integers: the range does not fit %s",
                           assay_dtype_name(dtype));
    assay_array *steps = draw(d, "_draw_below", ASSAY_U64, 1, 0, (uint64_t)(high - low) / step);
    return cast(r,
                apply2(r, "add",
                       apply2(r, "multiply", steps, typed(r, ASSAY_U64, assay_scalar_uint(step))),
                       typed(r, ASSAY_U64, assay_scalar_uint((uint64_t)low))),
                dtype);
}

assay_status assay_integers(assay_device *device, assay_generator *generator, assay_dtype dtype,
                            int rank, const int64_t *shape, assay_scalar low, assay_scalar high,
                            uint64_t step, bool endpoint, assay_array **result) {
    if (!device || !generator || !result)
        return fail_null(__func__);
    dtype = dtype ? dtype : ASSAY_I64;
    drawing d = drawing_begin(device, generator, dtype, rank, shape);
    if (!is_whole(low) || !is_whole(high) || !is_whole((assay_scalar){.dtype = dtype}))
        RECIPE_FAIL(&d.r, ASSAY_ERROR_TYPE, "integers: the limits and the dtype must be integers");
    return drawing_end(&d,
                       d.r.status == ASSAY_OK ? stepped(&d, dtype, scalar_integer(low),
                                                        scalar_integer(high) - !endpoint, step)
                                              : NULL,
                       result);
}
