/* Turns lazy arrays into stored ones. */
#include "core/error.h"
#include "expr/launch.h"
#include "ops/ops.h"

enum { MAX_DEPTH = 128, MAX_FINISHING = 16 };

assay_status node_create(const assay_array *draft, assay_array **result) {
    for (int i = 0; i < draft->argument_count; i++) {
        assay_array *argument = draft->arguments[i];
        assay_status status = argument->depth < MAX_DEPTH ? ASSAY_OK : assay_evaluate(argument);
        if (status != ASSAY_OK)
            return status;
    }
    return array_create(draft, result);
}

/* Sees through views that only drop or add extents of 1, so that a reduction or a product can
 * write straight into the target. */
static assay_array *without_squeezes(assay_array *array) {
    while (array->kind == ARRAY_VIEW &&
           shape_size(&array->shape) == shape_size(&array->arguments[0]->shape)) {
        const array_shape *inner = &array->arguments[0]->shape;
        int previous = -1;
        for (int d = 0; d < inner->rank; d++) {
            if (inner->extent[d] == 1)
                continue;
            if (array->view.step[d] != 1 || array->view.axis[d] <= previous ||
                array->shape.extent[array->view.axis[d]] != inner->extent[d])
                return array;
            previous = array->view.axis[d];
        }
        array = array->arguments[0];
    }
    return array;
}

static bool tree_reads(const assay_array *array, const storage *memory, int *budget) {
    if (array->kind == ARRAY_STORED)
        return storage_overlaps(array->storage, memory);
    for (int i = 0; i < array->argument_count; i++)
        if (--*budget < 0 || tree_reads(array->arguments[i], memory, budget))
            return true;
    return false;
}

/* Shared subtrees can make the walk exponential, so a long walk gives up and returns true. */
bool may_read(const assay_array *array, const storage *memory) {
    int budget = 4096;
    return tree_reads(array, memory, &budget);
}

static assay_status run_barrier(assay_array *target, assay_array *node) {
    assay_array *reshaped = NULL;
    assay_status status = array_check_fresh(node);
    if (status == ASSAY_OK)
        status = assay_reshape(target, node->shape.rank, node->shape.extent, &reshaped);
    if (status == ASSAY_OK)
        status = (node->kind == ARRAY_MATMUL    ? matmul_into
                  : node->kind == ARRAY_SORT    ? sort_into
                  : node->kind == ARRAY_ROUTINE ? node->routine.write_into
                                                : reduce_into)(reshaped, node);
    assay_array_free(reshaped);
    return status;
}

/* Whether `array` is an elementwise function of scalars and one reduction or scan, which goes in
 * `total`. */
static bool finishes(assay_array *array, int64_t size, assay_array **total, int *budget) {
    array = without_squeezes(array);
    if (array->kind == ARRAY_SCALAR)
        return true;
    if (--*budget < 0 || shape_size(&array->shape) != size)
        return false;
    if ((array->kind == ARRAY_REDUCE || array->kind == ARRAY_SCAN) && !*total) {
        *total = array;
        return true;
    }
    /* A node that others refer to is worth storing, so it is not fused. */
    for (int i = 0; i < array->argument_count; i++)
        if ((array->arguments[i]->kind != ARRAY_SCALAR && array->arguments[i]->references > 1) ||
            argument_is_table(array, i) || !finishes(array->arguments[i], size, total, budget))
            return false;
    return array->kind == ARRAY_MAP || array->kind == ARRAY_CAST;
}

/* Fuses a cast or other function into the reduction or scan before it. On a GPU this saves a launch
 * and an array of totals. */
static assay_status try_finishing(assay_array *target, assay_array *source, bool *done) {
    assay_array *total = NULL, *reshaped = NULL;
    *done = false;
    if (target->device->backend->serial_groups ||
        !finishes(source, shape_size(&target->shape), &total, &(int){MAX_FINISHING}) || !total ||
        (total->kind == ARRAY_REDUCE &&
         shape_size(&total->arguments[0]->shape) <= shape_size(&total->shape)))
        return ASSAY_OK;
    assay_status status = array_check_fresh(total);
    if (status == ASSAY_OK)
        status = assay_reshape(target, total->shape.rank, total->shape.extent, &reshaped);
    if (status == ASSAY_OK)
        status = reduce_and_finish(reshaped, total, source, done);
    assay_array_free(reshaped);
    return status;
}

/* Fuses reductions with the maps that use them. One reduction that nothing broadcasts is better
 * served by the kernels for reductions. */
static assay_status try_rows(assay_array *target, assay_array *source, bool *done) {
    row_space space;
    if (!row_space_find(source, &space))
        return ASSAY_OK;
    int min_stages = space.shape.rank > source->shape.rank ? 2 : 1;
    if (source->reductions < min_stages)
        return ASSAY_OK;
    program code;
    assay_status status = program_lower_rows(source, &space, &code);
    if (status != ASSAY_OK || program_stages(&code) < min_stages)
        return status;
    assay_array output = *target;
    while (output.shape.rank < space.shape.rank)
        output.shape.extent[output.shape.rank++] = 1;
    job work;
    job_make(&code, &space.shape, space.axes, false, &output, &work);
    *done = rows_run(&work, &status);
    return status;
}

static assay_status run_fused(assay_array *target, const program *code) {
    assay_device *device = target->device;
    const program_input *only = &code->inputs[0];
    if (code->instruction_count == 1 && code->input_count == 1 && only->storage &&
        layout_is_dense(&only->layout, &target->shape) &&
        layout_is_dense(&target->layout, &target->shape)) {
        size_t size = assay_dtype_size(target->dtype);
        return device->precompiling
                   ? ASSAY_OK
                   : device->backend->copy(
                         device, target->storage->memory, (size_t)target->layout.offset * size,
                         only->storage->memory, (size_t)only->layout.offset * size,
                         (size_t)shape_size(&target->shape) * size);
    }
    job work;
    job_make(code, &target->shape, 0, false, target, &work);
    return map_run(&work);
}

typedef struct {
    assay_array *target, *source;
    bool is_fresh; /* nothing reads the target */
} computation;

static assay_status try_computing(void *context) {
    const computation *c = context;
    assay_array *target = c->target, *source = c->source;
    if (shape_size(&target->shape) == 0)
        return ASSAY_OK;
    assay_array *core = without_squeezes(source);
    bool is_direct = core->depth > 0 && shape_equal(&source->shape, &target->shape) &&
                     (c->is_fresh || !may_read(core, target->storage));
    bool done = false;
    assay_status status = is_direct ? try_rows(target, source, &done) : ASSAY_OK;
    if (done || status != ASSAY_OK)
        return status;
    core = without_squeezes(source); /* parts of the tree may have been evaluated */
    if (is_direct && is_barrier(core))
        return run_barrier(target, core);
    status = is_direct ? try_finishing(target, core, &done) : ASSAY_OK;
    if (done)
        return status;

    program code;
    if (status == ASSAY_OK)
        status = program_lower(source, &target->shape, &code);
    if (status != ASSAY_OK)
        return status;
    if (!program_reads(&code, target->storage))
        return run_fused(target, &code);
    assay_array *copy = NULL;
    status = array_copy(source, &target->shape, &copy);
    if (status == ASSAY_OK)
        status = compute_into(target, copy);
    assay_array_free(copy);
    return status;
}

/* No kernel reads its own target, so starting again is safe. Each computation starts from the full
 * budget, so that the order of its operations does not depend on what ran before. */
assay_status run_within_limits(assay_device *device, assay_status (*run)(void *), void *context) {
    launch_budget outer = device->budget;
    assay_status status;
    device->budget = launch_full_budget(device);
    do {
        device->budget.was_lowered = false;
        status = run(context);
    } while (status != ASSAY_OK && device->budget.was_lowered);
    device->budget = outer;
    return status;
}

static assay_status compute(assay_array *target, assay_array *source, bool fresh) {
    return run_within_limits(target->device, try_computing, &(computation){target, source, fresh});
}

assay_status compute_into(assay_array *target, assay_array *source) {
    return compute(target, source, false);
}

assay_status array_copy(assay_array *source, const array_shape *shape, assay_array **result) {
    assay_array *copy = NULL;
    assay_status status = array_allocate(source->device, source->dtype, shape, &copy);
    if (status == ASSAY_OK)
        status = compute(copy, source, true);
    if (status == ASSAY_OK)
        *result = copy;
    else
        assay_array_free(copy);
    return status;
}

assay_status assay_evaluate(assay_array *array) {
    if (!array)
        return fail_null(__func__);
    HOLD(array->device);
    if (array->kind == ARRAY_STORED)
        return ASSAY_OK;
    assay_array *stored;
    assay_status status = array_copy(array, &array->shape, &stored);
    if (status == ASSAY_OK) {
        array_adopt(array, stored);
        assay_array_free(stored);
    }
    return status;
}

assay_status array_make_dense(assay_array *array, assay_array **result) {
    HOLD(array->device);
    /* A constant stays lazy, so that reading it does not change how it promotes. */
    assay_status status = array->weak ? ASSAY_OK : assay_evaluate(array);
    if (status != ASSAY_OK)
        return status;
    if (array->weak || !layout_is_dense(&array->layout, &array->shape))
        return array_copy(array, &array->shape, result);
    *result = array_retain(array);
    return ASSAY_OK;
}

assay_status check_writable(const char *name, const assay_array *target) {
    if (target->kind != ARRAY_STORED)
        return FAIL(ASSAY_ERROR_VALUE, "%s: the target is a constant", name);
    for (int d = 0; d < target->shape.rank && shape_size(&target->shape) > 0; d++)
        if (target->shape.extent[d] > 1 && target->layout.stride[d] == 0)
            return FAIL(ASSAY_ERROR_VALUE, "%s: the target is broadcast on axis %d", name, d);
    return ASSAY_OK;
}

assay_status assay_assign(assay_array *target, assay_array *source) {
    if (!target || !source)
        return fail_null(__func__);
    HOLD(target->device);
    assay_status status = array_check_same_device(target, source);
    if (status == ASSAY_OK)
        status = assay_evaluate(target);
    if (status == ASSAY_OK)
        status = check_writable("assay_assign", target);
    if (status != ASSAY_OK)
        return status;
    assay_array *converted = NULL;
    if (source->weak || source->dtype != target->dtype)
        status = assay_astype(source, target->dtype, &converted);
    if (status == ASSAY_OK)
        status = check_broadcasts_to(&source->shape, &target->shape);
    if (status == ASSAY_OK)
        status = compute_into(target, converted ? converted : source);
    if (status == ASSAY_OK)
        target->storage->written_at = ++target->device->writes;
    assay_array_free(converted);
    return status;
}
