#include "ops/recipe.h"

recipe recipe_begin(assay_device *device) {
    return (recipe){.device = device_hold(device)};
}

/* Freezes the message, since steps already under way will fail too, and must not replace it. */
bool recipe_check(recipe *r, assay_status status) {
    if (r->status == ASSAY_OK && status != ASSAY_OK) {
        r->status = status;
        error_freeze(true);
    }
    return r->status == ASSAY_OK;
}

assay_array *recipe_keep(recipe *r, assay_status status) {
    if (status == ASSAY_OK)
        blob_append(&r->made, &r->latest, sizeof(assay_array *));
    if (status == ASSAY_OK && r->made.failed) {
        assay_array_free(r->latest);
        status = fail_host_memory();
    }
    return recipe_check(r, status) ? r->latest : NULL;
}

assay_status recipe_end_all(recipe *r, int count, assay_array *const *values,
                            assay_array **const *results) {
    for (int i = 0; i < count && r->status == ASSAY_OK; i++)
        if (results[i])
            *results[i] = array_retain(values[i]);
    for (size_t i = 0; i < r->made.size / sizeof(assay_array *); i++)
        assay_array_free(((assay_array **)r->made.bytes)[i]);
    blob_free(&r->made);
    if (r->status != ASSAY_OK)
        error_freeze(false);
    device_let_go(&r->device);
    return r->status;
}

assay_status recipe_end(recipe *r, assay_array *value, assay_array **result) {
    return recipe_end_all(r, 1, &value, &result);
}

assay_array *apply1(recipe *r, const char *function, assay_array *x) {
    return MAKE(r, assay_map, function, 1, &x);
}

assay_array *apply2(recipe *r, const char *function, assay_array *x, assay_array *y) {
    assay_array *arguments[] = {x, y};
    return MAKE(r, assay_map, function, 2, arguments);
}

assay_array *choose(recipe *r, assay_array *condition, assay_array *x, assay_array *y) {
    assay_array *arguments[] = {condition, x, y};
    return MAKE(r, assay_map, "where", 3, arguments);
}

assay_array *apply_raw(recipe *r, const char *function, assay_dtype dtype, int count,
                       assay_array *const *arguments) {
    return MAKE(r, map_node_create, scalar_function_find(function), dtype, count, arguments);
}

assay_array *cast(recipe *r, assay_array *x, assay_dtype dtype) {
    return MAKE(r, assay_astype, x, dtype);
}

assay_array *apart_from(recipe *r, assay_array *x, const assay_array *input) {
    bool shares = x && (x == input || (x->kind == ARRAY_STORED && may_read(input, x->storage)));
    return shares ? apply_raw(r, "_same", x->dtype, 1, &x) : x;
}

assay_array *integer(recipe *r, int64_t value) {
    return MAKE(r, assay_constant, r->device, assay_scalar_int(value));
}

assay_array *typed(recipe *r, assay_dtype dtype, assay_scalar value) {
    return MAKE(r, assay_full, r->device, dtype, 0, NULL, value);
}

assay_array *positions(recipe *r, const array_shape *shape, array_layout layout) {
    assay_array draft = {.device = r->device, .dtype = ASSAY_I64, .kind = ARRAY_POSITION};
    draft.layout = layout;
    recipe_check(r, shape_make(shape->rank, shape->extent, &draft.shape));
    return MAKE(r, array_create, &draft);
}

assay_array *counting(recipe *r, int rank, int axis, int64_t first, int64_t count) {
    array_shape shape = {.rank = rank};
    array_layout layout = {.offset = first};
    for (int d = 0; d < rank; d++)
        shape.extent[d] = d == axis ? count : 1;
    layout.stride[axis] = 1;
    return positions(r, &shape, layout);
}

assay_array *reshaped(recipe *r, assay_array *x, const array_shape *shape) {
    return MAKE(r, assay_reshape, x, shape->rank, shape->extent);
}

assay_array *flattened(recipe *r, assay_array *x) {
    return x ? reshaped(r, x, &(array_shape){1, {shape_size(&x->shape)}}) : NULL;
}

assay_array *sliced(recipe *r, assay_array *x, int axis, int64_t start, int64_t stop) {
    return MAKE(r, assay_slice, x, axis, start, stop, 1);
}

assay_array *moved(recipe *r, assay_array *x, int from, int to) {
    return MAKE(r, assay_moveaxis, x, 1, &from, &to);
}

assay_array *allocated(recipe *r, assay_dtype dtype, const array_shape *shape) {
    return MAKE(r, assay_empty, r->device, dtype, shape->rank, shape->extent);
}

assay_array *evaluated(recipe *r, assay_array *x) {
    /* Evaluate a copy of a constant, so that the caller's still promotes like a Python number. */
    x = x && x->weak ? cast(r, x, x->dtype) : x;
    return r->status == ASSAY_OK && recipe_check(r, assay_evaluate(x)) ? x : NULL;
}

assay_array *densely(recipe *r, assay_array *x) {
    return x ? MAKE(r, array_make_dense, x) : NULL;
}

void assign(recipe *r, assay_array *target, assay_array *source) {
    if (r->status == ASSAY_OK)
        recipe_check(r, assay_assign(target, source));
}

int64_t read_integer(recipe *r, assay_array *x) {
    int64_t value = 0;
    /* A cast could take a launch of its own. */
    unsigned char truth = 0;
    if (x && x->dtype == ASSAY_BOOL)
        return recipe_check(r, assay_download(x, &truth, sizeof truth)) && truth;
    x = cast(r, x, ASSAY_I64);
    return x && recipe_check(r, assay_download(x, &value, sizeof value)) ? value : 0;
}

int checked_axis(recipe *r, const char *name, int axis, int rank) {
    if (axis_normalize(axis, rank, &axis) != ASSAY_OK)
        RECIPE_FAIL(r, ASSAY_ERROR_INDEX, "%s: %s", name, assay_last_error());
    return r->status == ASSAY_OK ? axis : 0;
}

int axis_or_flatten(recipe *r, const char *name, assay_array **x, const int *axis) {
    if (axis && *x)
        return checked_axis(r, name, *axis, (*x)->shape.rank);
    *x = flattened(r, *x);
    return 0;
}

bool check_arrays(recipe *r, const char *name, int count, assay_array *const *arrays) {
    for (int i = 0; i < count && r->status == ASSAY_OK; i++) {
        if (!arrays[i])
            recipe_check(r, fail_null(name));
        else if (arrays[i]->device != r->device)
            RECIPE_FAIL(r, ASSAY_ERROR_VALUE,
                        "%s: the arrays belong to different devices, %s and %s", name,
                        r->device->info.id, arrays[i]->device->info.id);
    }
    return r->status == ASSAY_OK;
}
