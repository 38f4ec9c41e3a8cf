/* Reduction and scan nodes. */
#include "ops/reduce.h"

#include "expr/custom.h"

#include <string.h>

static assay_status choose_dtype(const reduction *kind, assay_dtype input, assay_dtype *dtype) {
    const scalar_function *combine = scalar_function_find(kind->combine);
    if (*dtype && !kind->widens)
        return FAIL(ASSAY_ERROR_VALUE, "%s takes no dtype", kind->name);
    if (combine->typing == TYPING_LOGICAL)
        *dtype = ASSAY_BOOL;
    else if (!*dtype && kind->widens && dtype_kind_of(input) <= KIND_INTEGER)
        *dtype = input != ASSAY_BOOL && dtype_describe(input)->is_unsigned ? ASSAY_U64 : ASSAY_I64;
    else if (!*dtype)
        *dtype = input;
    if (assay_dtype_name(*dtype) && !combine->code[dtype_kind_of(*dtype)])
        return FAIL(ASSAY_ERROR_TYPE, "%s is not defined for %s", kind->name,
                    assay_dtype_name(*dtype));
    return ASSAY_OK;
}

int64_t term_count(const array_shape *shape, unsigned axes) {
    int64_t count = 1;
    for (int d = 0; d < shape->rank; d++)
        count *= axes >> d & 1 ? shape->extent[d] : 1;
    return count;
}

assay_array *finish_reduction(recipe *r, assay_array *x, unsigned axes, bool keepdims) {
    array_shape shape = {0};
    for (int d = 0; x && d < x->shape.rank; d++)
        if (keepdims || !(axes >> d & 1))
            shape.extent[shape.rank++] = x->shape.extent[d];
    return reshaped(r, x, &shape);
}

/* Each multiplication of a product adds its error, in any order, and near 1 the errors are biased
 * one way. Millions of factors therefore need more digits than f32 has. */
static assay_dtype accumulator(const assay_array *x, unsigned axes, assay_dtype dtype,
                               const combiner *how) {
    enum { MAX_F32_FACTORS = 1 << 19, MAX_C64_FACTORS = 1 << 18 };
    dtype = dtype_arithmetic(dtype);
    int64_t count = term_count(&x->shape, axes);
    if (how->function != scalar_function_find("multiply") || !x->device->info.fp64)
        return dtype;
    return dtype == ASSAY_F32 && count > MAX_F32_FACTORS   ? ASSAY_F64
           : dtype == ASSAY_C64 && count > MAX_C64_FACTORS ? ASSAY_C128
                                                           : dtype;
}

static assay_array *combined(recipe *r, array_kind kind, assay_array *x, unsigned axes,
                             assay_dtype dtype, combiner how) {
    assay_array *terms = MAKE(r, cast_through, x, dtype, accumulator(x, axes, dtype, &how));
    if (!terms)
        return NULL;
    assay_array draft = {.device = r->device,
                         .dtype = terms->dtype,
                         .shape = terms->shape,
                         .kind = kind,
                         .argument_count = 1,
                         .arguments = {terms}};
    draft.reduction = how;
    if (how.start.dtype)
        draft.reduction.start.dtype = terms->dtype;
    draft.reduced_axes = axes;
    for (int d = 0; kind == ARRAY_REDUCE && d < draft.shape.rank; d++)
        draft.shape.extent[d] = axes >> d & 1 ? 1 : draft.shape.extent[d];
    return MAKE(r, node_create_as, &draft, dtype);
}

assay_array *reduced(recipe *r, const char *name, assay_array *x, unsigned axes,
                     assay_dtype dtype) {
    const reduction *kind = reduction_find(name);
    if (!kind)
        return RECIPE_FAIL(r, ASSAY_ERROR_VALUE, "'%s' is not a reduction", name);
    if (!x || !recipe_check(r, choose_dtype(kind, x->dtype, &dtype)) ||
        !recipe_check(r, device_check_dtype(r->device, dtype)))
        return NULL;
    if (kind->identity >= IDENTITY_LOWEST && term_count(&x->shape, axes) == 0)
        return RECIPE_FAIL(r, ASSAY_ERROR_VALUE,
                           "%s of no elements: a reduced axis of shape %s is empty", name,
                           shape_format(&x->shape).text);
    return combined(r, ARRAY_REDUCE, x, axes, dtype,
                    (combiner){scalar_function_find(kind->combine),
                               reduction_identity(kind, dtype_arithmetic(dtype)), false});
}

assay_array *reduced_from_zero(recipe *r, const char *function, assay_array *x, unsigned axes) {
    return x ? combined(r, ARRAY_REDUCE, x, axes, x->dtype,
                        (combiner){scalar_function_find(function), {.dtype = x->dtype}, false})
             : NULL;
}

static assay_array *reduced_by_name(recipe *r, const char *name, assay_array *x, unsigned axes,
                                    assay_dtype dtype) {
    if (dtype && !reduction_find(name))
        return RECIPE_FAIL(r, ASSAY_ERROR_VALUE, "%s takes no dtype", name);
    if (strcmp(name, "mean") == 0)
        return mean_of(r, x, axes);
    if (strcmp(name, "argmax") == 0 || strcmp(name, "argmin") == 0)
        return first_extreme(r, x, axes, strcmp(name, "argmax") == 0);
    if (strcmp(name, "count_nonzero") == 0)
        return reduced(r, "sum", cast(r, x, ASSAY_BOOL), axes, ASSAY_I64);
    return reduced(r, name, x, axes, dtype);
}

assay_status assay_reduce(const char *function, assay_array *array, int axis_count, const int *axes,
                          bool keepdims, assay_dtype dtype, assay_array **result) {
    if (!function || !array || !result)
        return fail_null(__func__);
    unsigned mask = 0;
    recipe r = recipe_begin(array->device);
    recipe_check(&r, axes_to_mask(function, array->shape.rank, axis_count, axes, &mask));
    return recipe_end(
        &r, finish_reduction(&r, reduced_by_name(&r, function, array, mask, dtype), mask, keepdims),
        result);
}

assay_status assay_nansum(assay_array *array, int axis_count, const int *axes, bool keepdims,
                          assay_dtype dtype, assay_array **result) {
    if (!array || !result)
        return fail_null(__func__);
    recipe r = recipe_begin(array->device);
    assay_array *terms = dtype_kind_of(array->dtype) >= KIND_REAL
                             ? choose(&r, apply1(&r, "isnan", array), integer(&r, 0), array)
                             : array;
    return recipe_end(&r, MAKE(&r, assay_reduce, "sum", terms, axis_count, axes, keepdims, dtype),
                      result);
}

static assay_array *after_identity(recipe *r, assay_array *totals, int axis,
                                   const reduction *kind) {
    if (!totals)
        return NULL;
    array_shape shape = totals->shape;
    shape.extent[axis] = 1;
    assay_array *pieces[] = {MAKE(r, assay_full, r->device, totals->dtype, shape.rank, shape.extent,
                                  reduction_identity(kind, totals->dtype)),
                             totals};
    return MAKE(r, assay_concat, 2, pieces, &axis);
}

assay_status assay_cumulative(const char *function, assay_array *array, const int *axis,
                              assay_dtype dtype, bool include_initial, assay_array **result) {
    if (!function || !array || !result)
        return fail_null(__func__);
    const reduction *kind = reduction_find(function);
    if (!kind || !kind->widens)
        return FAIL(ASSAY_ERROR_VALUE, "assay_cumulative takes \"sum\" or \"prod\", not '%s'",
                    function);
    if (!axis && array->shape.rank != 1)
        return FAIL(ASSAY_ERROR_VALUE, "cumulative_%s of shape %s needs an axis", function,
                    shape_format(&array->shape).text);
    recipe r = recipe_begin(array->device);
    int along = checked_axis(&r, "a cumulative function", axis ? *axis : 0, array->shape.rank);
    recipe_check(&r, choose_dtype(kind, array->dtype, &dtype));
    assay_array *totals =
        combined(&r, ARRAY_SCAN, array, 1U << along, dtype,
                 (combiner){.function = scalar_function_find(kind->combine), .ordered = true});
    return recipe_end(&r, include_initial ? after_identity(&r, totals, along, kind) : totals,
                      result);
}

static const scalar_function *associative_function(const char *name) {
    static const char *const names[] = {"add",         "multiply",   "maximum",     "minimum",
                                        "fmax",        "fmin",       "hypot",       "logaddexp",
                                        "bitwise_and", "bitwise_or", "bitwise_xor", "logical_and",
                                        "logical_or",  "logical_xor"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(names[i], name) == 0)
            return scalar_function_find(name);
    return NULL;
}

static combiner users_combiner(recipe *r, const char *operation, assay_dtype dtype,
                               const assay_scalar *initial) {
    combiner how = {.ordered = true};
    assay_dtype working = dtype_arithmetic(dtype);
    if (operation[identifier_length(operation)]) {
        recipe_check(r, custom_function_make("x, y", operation, working, 2,
                                             (assay_dtype[]){working, working}, &how.function));
    } else if (!(how.function = associative_function(operation))) {
        RECIPE_FAIL(r, ASSAY_ERROR_VALUE, "'%s' is neither an associative function nor a C body",
                    operation);
    } else if (!how.function->code[dtype_kind_of(dtype)]) {
        RECIPE_FAIL(r, ASSAY_ERROR_TYPE, "%s does not join two %s into one", operation,
                    assay_dtype_name(dtype));
    }
    if (initial && recipe_check(r, scalar_convert(*initial, dtype, &how.start)))
        how.start.dtype = working;
    return how;
}

assay_status assay_mapreduce(assay_array *array, const char *operation, const assay_scalar *initial,
                             int axis_count, const int *axes, bool keepdims, assay_array **result) {
    if (!array || !operation || !result)
        return fail_null(__func__);
    unsigned mask = 0;
    recipe r = recipe_begin(array->device);
    recipe_check(&r, axes_to_mask("mapreduce", array->shape.rank, axis_count, axes, &mask));
    combiner how = users_combiner(&r, operation, array->dtype, initial);
    if (!initial && term_count(&array->shape, mask) == 0)
        RECIPE_FAIL(&r, ASSAY_ERROR_VALUE, "mapreduce of no elements needs an initial value");
    return recipe_end(&r,
                      finish_reduction(&r,
                                       combined(&r, ARRAY_REDUCE, array, mask, array->dtype, how),
                                       mask, keepdims),
                      result);
}

assay_status assay_accumulate(assay_array *array, const char *operation,
                              const assay_scalar *initial, int axis, assay_array **result) {
    if (!array || !operation || !result)
        return fail_null(__func__);
    recipe r = recipe_begin(array->device);
    axis = checked_axis(&r, "accumulate", axis, array->shape.rank);
    combiner how = users_combiner(&r, operation, array->dtype, initial);
    return recipe_end(&r, combined(&r, ARRAY_SCAN, array, 1U << axis, array->dtype, how), result);
}

static assay_status combine_into(assay_array *target, const assay_array *node,
                                 const program *code) {
    const combiner *how = &node->reduction;
    job work;
    job_make(code, &node->arguments[0]->shape, node->reduced_axes, how->ordered, target, &work);
    return how->ordered ? scan_run(&work, how, node->kind == ARRAY_SCAN) : reduce_run(&work, how);
}

assay_status reduce_into(assay_array *target, assay_array *node) {
    assay_array *terms = node->arguments[0];
    const combiner *how = &node->reduction;
    if (!how->ordered && shape_equal(&terms->shape, &target->shape))
        return compute_into(target, terms);
    if (shape_size(&terms->shape) == 0) {
        assay_array *start = NULL;
        assay_status status = assay_full(node->device, node->dtype, 0, NULL, how->start, &start);
        if (status == ASSAY_OK)
            status = compute_into(target, start);
        assay_array_free(start);
        return status;
    }
    program code;
    assay_status status = program_lower(terms, &terms->shape, &code);
    return status != ASSAY_OK ? status : combine_into(target, node, &code);
}

assay_status reduce_and_finish(assay_array *target, assay_array *node, const assay_array *root,
                               bool *done) {
    assay_array *terms = node->arguments[0];
    program code;
    assay_status status = program_lower(terms, &terms->shape, &code);
    *done = status == ASSAY_OK && program_finish(&code, root, node, terms->shape.rank);
    return *done ? combine_into(target, node, &code) : status;
}
