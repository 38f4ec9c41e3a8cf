/* A lazy tree, flattened into the straight-line code of one kernel and the operands it reads. */
#ifndef ASSAY_EXPR_PROGRAM_H
#define ASSAY_EXPR_PROGRAM_H

#include "expr/row_space.h"

enum { MAX_INSTRUCTIONS = 384, MAX_INPUTS = 15, MAX_SCALARS = 16, MAX_STAGES = 8 };

typedef enum {
    READ_INPUT,
    READ_POINTER,
    READ_SCALAR,
    APPLY_FUNCTION,
    APPLY_CAST,
    /* A stage: the total of its first argument along a row. Its second is the identity. */
    APPLY_REDUCTION,
} instruction_kind;

/* Has no padding, since its bytes are part of a kernel's key. */
typedef struct {
    uint8_t kind, dtype;
    uint16_t which;                    /* the input, scalar or function */
    uint16_t arguments[MAX_ARGUMENTS]; /* earlier instructions */
} instruction;

typedef struct {
    storage *storage; /* NULL for a position */
    assay_dtype dtype;
    array_layout layout;
    bool whole; /* the kernel gets a pointer to its first element */
} program_input;

/* The last instruction is the result. In a reduction or a scan, the last `finishing` instructions
 * are finishing steps, such as a cast: the instruction before them gives the terms, and they apply
 * to each total. */
typedef struct {
    int instruction_count, finishing, input_count, scalar_count;
    instruction instructions[MAX_INSTRUCTIONS];
    program_input inputs[MAX_INPUTS];
    assay_scalar scalars[MAX_SCALARS];
} program;

/* Flattens `array`, broadcast to `shape`. Parts that cannot fuse, or that do not fit in one kernel,
 * are evaluated first. The program borrows its inputs from the array. */
assay_status program_lower(assay_array *array, const array_shape *shape, program *result);
/* Likewise over `space`, with each reduction along its rows as a stage. If the whole does not fit
 * in one kernel, the program has no stages and cannot be used. */
assay_status program_lower_rows(assay_array *array, const row_space *space, program *result);
int program_stages(const program *code);
/* The program that only reads its one input. */
void program_of_input(storage *memory, assay_dtype dtype, program *result);
/* Appends the steps from the reduction `total` to `root` as finishing steps. `root` may read only
 * `total` and scalars. Returns false, and changes nothing, if the steps do not fit. */
bool program_finish(program *code, const assay_array *root, const assay_array *total, int rank);
void program_drop_finishing(program *code);
/* Appends the finishing steps of another program. */
void program_copy_finishing(program *code, const program *from);
/* The result's dtype before any finishing steps. */
assay_dtype program_dtype(const program *code);
/* Whether the node indexes that argument as a table, instead of reading it element by element. */
bool argument_is_table(const assay_array *array, int index);
bool program_reads(const program *code, const storage *memory);

#endif
