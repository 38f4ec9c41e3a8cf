#include "expr/program.h"

#include "core/error.h"
#include "expr/functions.h"

#include <stdlib.h>
#include <string.h>

/* What the launch structs in kernels/ add to their operands and axes, at most. */
enum { PLAN_WORDS = 16, EXTRA_AXES = 2, NO_VALUE = -1 };

typedef struct {
    program *code;
    const row_space *rows; /* or NULL, for a program without stages */
    assay_array *barrier;  /* a part that must be evaluated first */
    assay_status status;
    /* The nodes that have been lowered, so that a shared subtree is visited once. */
    int visit_count;
    struct {
        const assay_array *node;
        index_map map;
        int value;
    } visits[MAX_INSTRUCTIONS];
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

/* With stages, equal scalars share a slot, so that a reduction that is written twice runs once.
 * Elsewhere they do not, so that a kernel does not depend on their values. */
static int scalar_slot(lowering *state, assay_scalar value) {
    int64_t words[2], other[2];
    scalar_to_words(value, words);
    for (int i = 0; state->rows && i < state->code->scalar_count; i++) {
        scalar_to_words(state->code->scalars[i], other);
        if (memcmp(words, other, sizeof words) == 0)
            return i;
    }
    return add_scalar(state->code, value);
}

/* Equal instructions are kept once. */
static int add_instruction(program *code, instruction step, int which) {
    if (which == NO_VALUE)
        return NO_VALUE;
    step.which = (uint16_t)which;
    for (int i = 0; i < code->instruction_count; i++)
        if (memcmp(&code->instructions[i], &step, sizeof step) == 0)
            return i;
    if (code->instruction_count == MAX_INSTRUCTIONS)
        return NO_VALUE;
    code->instructions[code->instruction_count] = step;
    return code->instruction_count++;
}

static int lower(lowering *state, assay_array *array, const index_map *map);

static int lower_pointer(lowering *state, const assay_array *table) {
    program *code = state->code;
    int which = add_input(
        code,
        (program_input){table->storage, table->dtype, {.offset = table->layout.offset}, true});
    return add_instruction(code, (instruction){READ_POINTER, .dtype = (uint8_t)table->dtype},
                           which);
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
        /* The steps between a barrier and its broadcast are done once, and not for every copy. */
        int64_t size = shape_size(&array->arguments[i]->shape);
        if (state->barrier && !state->rows && size < shape_size(&array->shape) &&
            size <= shape_size(&state->barrier->shape))
            state->barrier = array->arguments[i];
        if (value == NO_VALUE)
            return false;
        step->arguments[i] = (uint16_t)value;
    }
    return true;
}

static int lower_stage(lowering *state, const assay_array *total, const index_map *to_terms) {
    uint8_t dtype = (uint8_t)total->dtype;
    int terms = lower(state, total->arguments[0], to_terms);
    int identity = add_instruction(state->code, (instruction){READ_SCALAR, .dtype = dtype},
                                   scalar_slot(state, total->reduction.start));
    if (terms == NO_VALUE || identity == NO_VALUE)
        return NO_VALUE;
    return add_instruction(
        state->code,
        (instruction){APPLY_REDUCTION, dtype, .arguments = {(uint16_t)terms, (uint16_t)identity}},
        scalar_function_number(total->reduction.function));
}

static int lower_node(lowering *state, assay_array *array, const index_map *map) {
    program *code = state->code;
    index_map to_terms;
    if (array->kind == ARRAY_REDUCE && state->rows &&
        row_space_fits(state->rows, array, map, &to_terms))
        return lower_stage(state, array, &to_terms);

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
        which = scalar_slot(state, array->value);
        break;
    case ARRAY_MAP:
        step.kind = APPLY_FUNCTION;
        which = scalar_function_number(array->function);
        break;
    case ARRAY_CAST:
        step.kind = APPLY_CAST;
        break;
    }
    return lower_arguments(state, array, map, &step) ? add_instruction(code, step, which)
                                                     : NO_VALUE;
}

/* Gives the instruction that holds the array's value, or NO_VALUE. */
static int lower(lowering *state, assay_array *array, const index_map *map) {
    for (int i = 0; i < state->visit_count; i++)
        if (state->visits[i].node == array &&
            (array->kind == ARRAY_SCALAR || memcmp(&state->visits[i].map, map, sizeof *map) == 0))
            return state->visits[i].value;
    state->status = array_check_fresh(array);
    int value = state->status == ASSAY_OK ? lower_node(state, array, map) : NO_VALUE;
    if (value == NO_VALUE || array->kind == ARRAY_VIEW)
        return value;
    if (state->visit_count == MAX_INSTRUCTIONS)
        return NO_VALUE;
    state->visits[state->visit_count].node = array;
    state->visits[state->visit_count].map = *map;
    return state->visits[state->visit_count++].value = value;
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

static assay_status lower_tree(assay_array *array, int rank, const row_space *rows,
                               program *result) {
    lowering *state = malloc(sizeof *state);
    if (!state)
        return fail_host_memory();
    index_map map = index_map_broadcast(&array->shape, rank);
    assay_status status = ASSAY_OK;
    while (status == ASSAY_OK) {
        result->instruction_count = result->finishing = result->input_count = result->scalar_count =
            0;
        state->code = result;
        state->rows = rows;
        state->barrier = NULL;
        state->visit_count = 0;
        state->status = ASSAY_OK;
        if (lower(state, array, &map) != NO_VALUE &&
            parameters_fit(array->device, result, rows ? rows->shape.rank : rank) &&
            program_stages(result) <= MAX_STAGES)
            break;
        if (rows && !state->barrier && state->status == ASSAY_OK) {
            result->instruction_count = 0;
            break;
        }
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

assay_status program_lower(assay_array *array, const array_shape *shape, program *result) {
    return lower_tree(array, shape->rank, NULL, result);
}

assay_status program_lower_rows(assay_array *array, const row_space *space, program *result) {
    return lower_tree(array, array->shape.rank, space, result);
}

int program_stages(const program *code) {
    int count = 0;
    for (int i = 0; i < code->instruction_count; i++)
        count += code->instructions[i].kind == APPLY_REDUCTION;
    return count;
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

void program_drop_finishing(program *code) {
    code->instruction_count -= code->finishing;
    code->finishing = 0;
}

bool program_finish(program *code, const assay_array *root, const assay_array *total, int rank) {
    int scalar_count = code->scalar_count;
    if (lower_finishing(code, root, total) != NO_VALUE && parameters_fit(root->device, code, rank))
        return true;
    program_drop_finishing(code);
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
