#include "expr/program.h"

#include "core/error.h"
#include "expr/functions.h"

#include <stdlib.h>
#include <string.h>

/* What the launch structs in kernels/ add to their operands and axes, at most. */
enum { PLAN_WORDS = 16, EXTRA_AXES = 2, NO_VALUE = -1 };

typedef struct {
    program *code;
    assay_array *barrier; /* a reduction or product that must be evaluated first */
    assay_status status;
    /* What each instruction was made from, so that a shared subtree is computed once. */
    const assay_array *sources[MAX_INSTRUCTIONS];
    index_map maps[MAX_INSTRUCTIONS];
} lowering;

static int add_input(program *code, program_input input) {
    for (int i = 0; i < code->input_count; i++)
        if (code->inputs[i].storage == input.storage && code->inputs[i].whole == input.whole &&
            memcmp(&code->inputs[i].layout, &input.layout, sizeof input.layout) == 0)
            return i;
    if (code->input_count == MAX_INPUTS)
        return NO_VALUE;
    code->inputs[code->input_count] = input;
    return code->input_count++;
}

static int add_scalar(program *code, assay_scalar value) {
    if (code->scalar_count == MAX_SCALARS)
        return NO_VALUE;
    code->scalars[code->scalar_count] = value;
    return code->scalar_count++;
}

static int lower(lowering *state, assay_array *array, const index_map *map);

static int lower_pointer(lowering *state, const assay_array *table) {
    program *code = state->code;
    int which = add_input(
        code,
        (program_input){table->storage, table->dtype, {.offset = table->layout.offset}, true});
    if (which == NO_VALUE || code->instruction_count == MAX_INSTRUCTIONS)
        return NO_VALUE;
    state->sources[code->instruction_count] = NULL;
    code->instructions[code->instruction_count] = (instruction){
        .kind = READ_POINTER, .dtype = (uint8_t)table->dtype, .which = (uint16_t)which};
    return code->instruction_count++;
}

static bool needs_broadcast(const array_shape *shape, int rank) {
    for (int d = 0; d < shape->rank; d++)
        if (shape->extent[d] == 1)
            return true;
    return shape->rank != rank;
}

static int lower_broadcast(lowering *state, assay_array *argument, int rank, const index_map *map) {
    if (!needs_broadcast(&argument->shape, rank))
        return lower(state, argument, map);
    index_map broadcast = index_map_broadcast(&argument->shape, rank);
    index_map inner = index_map_compose(map, &broadcast, argument->shape.rank);
    return lower(state, argument, &inner);
}

static bool lower_arguments(lowering *state, const assay_array *array, const index_map *map,
                            instruction *step) {
    for (int i = 0; i < array->argument_count; i++) {
        int value = argument_is_table(array, i)
                        ? lower_pointer(state, array->arguments[i])
                        : lower_broadcast(state, array->arguments[i], array->shape.rank, map);
        if (value == NO_VALUE)
            return false;
        step->arguments[i] = (uint16_t)value;
    }
    return true;
}

/* Gives the instruction that holds the array's value, or NO_VALUE. */
static int lower(lowering *state, assay_array *array, const index_map *map) {
    program *code = state->code;
    for (int i = 0; i < code->instruction_count; i++)
        if (state->sources[i] == array &&
            (array->kind == ARRAY_SCALAR || memcmp(&state->maps[i], map, sizeof *map) == 0))
            return i;
    state->status = array_check_fresh(array);
    if (state->status != ASSAY_OK)
        return NO_VALUE;

    instruction step = {.dtype = (uint8_t)array->dtype};
    int which = 0;
    switch (array->kind) {
    case ARRAY_VIEW: {
        index_map inner = index_map_compose(map, &array->view, array->arguments[0]->shape.rank);
        return lower(state, array->arguments[0], &inner);
    }
    case ARRAY_REDUCE:
    case ARRAY_SCAN:
    case ARRAY_MATMUL:
    case ARRAY_SORT:
    case ARRAY_ROUTINE:
        state->barrier = array;
        return NO_VALUE;
    case ARRAY_STORED:
    case ARRAY_POSITION:
        step.kind = READ_INPUT;
        which = add_input(
            code, (program_input){array->storage, array->dtype,
                                  layout_through(&array->layout, array->shape.rank, map), false});
        break;
    case ARRAY_SCALAR:
        step.kind = READ_SCALAR;
        which = add_scalar(code, array->value);
        break;
    case ARRAY_MAP:
        step.kind = APPLY_FUNCTION;
        which = scalar_function_number(array->function);
        break;
    case ARRAY_CAST:
        step.kind = APPLY_CAST;
        break;
    }
    if (which == NO_VALUE || !lower_arguments(state, array, map, &step) ||
        code->instruction_count == MAX_INSTRUCTIONS)
        return NO_VALUE;
    step.which = (uint16_t)which;
    state->sources[code->instruction_count] = array;
    state->maps[code->instruction_count] = *map;
    code->instructions[code->instruction_count] = step;
    return code->instruction_count++;
}

static bool parameters_fit(const assay_device *device, const program *code, int rank) {
    int operands = code->input_count + 1;
    int words = 3 * operands + 2 * (code->scalar_count + 1) + PLAN_WORDS +
                (rank + EXTRA_AXES) * (2 + operands);
    return words * device_word_bytes(device) <= device->max_parameter_bytes;
}

/* The deepest lazy argument, to evaluate first when a tree is too large. A function of leaves
 * always fits in a kernel, so repeating this must come to an end. */
static assay_array *deepest_part(assay_array *array) {
    while (array->kind == ARRAY_VIEW)
        array = array->arguments[0];
    assay_array *deepest = NULL;
    for (int i = 0; i < array->argument_count; i++)
        if (array->arguments[i]->depth > (deepest ? deepest->depth : 0))
            deepest = array->arguments[i];
    return deepest;
}

assay_status program_lower(assay_array *array, const array_shape *shape, program *result) {
    lowering *state = malloc(sizeof *state);
    if (!state)
        return fail_host_memory();
    index_map map = index_map_broadcast(&array->shape, shape->rank);
    assay_status status = ASSAY_OK;
    while (status == ASSAY_OK) {
        result->instruction_count = result->finishing = result->input_count = result->scalar_count =
            0;
        state->code = result;
        state->barrier = NULL;
        state->status = ASSAY_OK;
        if (lower(state, array, &map) != NO_VALUE &&
            parameters_fit(array->device, result, shape->rank))
            break;
        assay_array *part = state->barrier ? state->barrier : deepest_part(array);
        if (state->status != ASSAY_OK)
            status = state->status;
        else if (part)
            status = assay_evaluate(part);
        else
            status = FAIL(ASSAY_ERROR_UNSUPPORTED, "%s allows only %d bytes of kernel arguments",
                          array->device->info.id, array->device->max_parameter_bytes);
    }
    free(state);
    return status;
}

bool program_reads(const program *code, const storage *memory) {
    for (int i = 0; i < code->input_count; i++)
        if (code->inputs[i].storage && storage_overlaps(code->inputs[i].storage, memory))
            return true;
    return false;
}

bool argument_is_table(const assay_array *array, int index) {
    return array->kind == ARRAY_MAP && array->function->typing == TYPING_LOOKUP &&
           index == array->argument_count - 1;
}

void program_of_input(storage *memory, assay_dtype dtype, program *result) {
    result->instruction_count = result->input_count = 1;
    result->scalar_count = result->finishing = 0;
    result->instructions[0] = (instruction){.kind = READ_INPUT, .dtype = (uint8_t)dtype};
    result->inputs[0] = (program_input){.storage = memory, .dtype = dtype};
}

static int lower_finishing(program *code, const assay_array *node, const assay_array *total) {
    if (node == total)
        return code->instruction_count - code->finishing - 1;
    if (node->kind == ARRAY_VIEW)
        return lower_finishing(code, node->arguments[0], total);
    instruction step = {.kind = node->kind == ARRAY_SCALAR ? READ_SCALAR
                                : node->kind == ARRAY_MAP  ? APPLY_FUNCTION
                                                           : APPLY_CAST,
                        .dtype = (uint8_t)node->dtype};
    int value = node->kind == ARRAY_SCALAR ? add_scalar(code, node->value)
                : node->kind == ARRAY_MAP  ? scalar_function_number(node->function)
                                           : 0;
    step.which = (uint16_t)value;
    for (int i = 0; i < node->argument_count && value != NO_VALUE; i++) {
        value = lower_finishing(code, node->arguments[i], total);
        step.arguments[i] = (uint16_t)value;
    }
    if (value == NO_VALUE || code->instruction_count == MAX_INSTRUCTIONS)
        return NO_VALUE;
    code->finishing++;
    code->instructions[code->instruction_count] = step;
    return code->instruction_count++;
}

bool program_finish(program *code, const assay_array *root, const assay_array *total, int rank) {
    int scalar_count = code->scalar_count;
    if (lower_finishing(code, root, total) != NO_VALUE && parameters_fit(root->device, code, rank))
        return true;
    code->instruction_count -= code->finishing;
    code->finishing = 0;
    code->scalar_count = scalar_count;
    return false;
}

void program_copy_finishing(program *code, const program *from) {
    int shift = from->instruction_count - from->finishing - code->instruction_count;
    for (int i = from->instruction_count - from->finishing; i < from->instruction_count; i++) {
        instruction step = from->instructions[i];
        for (int k = 0; k < MAX_ARGUMENTS; k++)
            step.arguments[k] = step.arguments[k] ? (uint16_t)(step.arguments[k] - shift) : 0;
        code->instructions[code->instruction_count++] = step;
    }
    code->finishing = from->finishing;
    code->scalar_count = from->finishing ? from->scalar_count : 0;
    memcpy(code->scalars, from->scalars, (size_t)code->scalar_count * sizeof *code->scalars);
}

assay_dtype program_dtype(const program *code) {
    return code->instructions[code->instruction_count - code->finishing - 1].dtype;
}
