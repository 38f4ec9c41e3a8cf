#include "core/array.h"

#include "core/error.h"

#include <stdatomic.h>
#include <stdlib.h>

assay_status array_create(const assay_array *draft, assay_array **result) {
    assay_status status = draft->weak ? ASSAY_OK : device_check_dtype(draft->device, draft->dtype);
    if (status != ASSAY_OK)
        return status;
    HOLD(draft->device);
    assay_array *array = malloc(sizeof *array);
    if (!array)
        return fail_host_memory();
    *array = *draft;
    atomic_init(&array->references, 1);
    array->device->references++;
    array->created_at = array->device->writes;
    array->depth = 0;
    array->reductions = array->kind == ARRAY_REDUCE;
    if (array->kind == ARRAY_STORED)
        array->storage->references++;
    for (int i = 0; i < array->argument_count; i++) {
        assay_array *argument = array_retain(array->arguments[i]);
        if (argument->depth >= array->depth)
            array->depth = argument->depth + 1;
        array->reductions += array->kind <= ARRAY_REDUCE ? argument->reductions : 0;
    }
    array->reductions = array->reductions > 2 ? 2 : array->reductions;
    *result = array;
    return ASSAY_OK;
}

assay_status array_allocate(assay_device *device, assay_dtype dtype, const array_shape *shape,
                            assay_array **result) {
    HOLD(device);
    assay_array draft = {.device = device, .dtype = dtype, .shape = *shape, .kind = ARRAY_STORED};
    shape_dense_strides(shape, draft.layout.stride);
    assay_status status = device_check_dtype(device, dtype);
    if (status == ASSAY_OK)
        status = pool_allocate(device, (size_t)shape_size(shape) * assay_dtype_size(dtype),
                               &draft.storage);
    if (status == ASSAY_OK)
        status = array_create(&draft, result);
    pool_release(device, draft.storage);
    return status;
}

assay_array *array_retain(assay_array *array) {
    array->references++;
    return array;
}

static void drop_arguments(assay_array *array) {
    for (int i = 0; i < array->argument_count; i++)
        assay_array_free(array->arguments[i]);
    array->argument_count = 0;
}

void array_adopt(assay_array *array, const assay_array *stored) {
    array->kind = ARRAY_STORED;
    array->weak = false;
    array->depth = array->reductions = 0;
    array->storage = stored->storage;
    array->storage->references++;
    array->layout = stored->layout;
    drop_arguments(array);
}

void assay_array_free(assay_array *array) {
    if (!array || --array->references > 0)
        return;
    HOLD(array->device);
    drop_arguments(array);
    if (array->kind == ARRAY_STORED)
        pool_release(array->device, array->storage);
    assay_device_close(array->device);
    free(array);
}

assay_status array_check_fresh(const assay_array *array) {
    for (int i = 0; i < array->argument_count; i++) {
        const assay_array *argument = array->arguments[i];
        if (argument->kind == ARRAY_STORED && argument->storage->written_at > array->created_at)
            return FAIL(ASSAY_ERROR_VALUE, "an input of this lazy array has been overwritten; call "
                                           "assay_evaluate before assay_assign");
    }
    return ASSAY_OK;
}

assay_status array_check_same_device(const assay_array *a, const assay_array *b) {
    if (a->device != b->device)
        return FAIL(ASSAY_ERROR_VALUE, "the arrays belong to different devices, %s and %s",
                    a->device->info.id, b->device->info.id);
    return ASSAY_OK;
}

assay_dtype assay_array_dtype(const assay_array *array) {
    return array->dtype;
}

int assay_array_rank(const assay_array *array) {
    return array->shape.rank;
}

const int64_t *assay_array_shape(const assay_array *array) {
    return array->shape.extent;
}

int64_t assay_array_size(const assay_array *array) {
    return shape_size(&array->shape);
}

bool assay_array_owns_memory(const assay_array *array) {
    HOLD(array->device);
    return array->kind == ARRAY_STORED && array->references == 1 &&
           array->storage->references == 1 && !array->storage->give_back &&
           layout_is_dense(&array->layout, &array->shape);
}
