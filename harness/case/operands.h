/* Operands: their spelling, their place in memory and their values. */
#ifndef HARNESS_CASE_OPERANDS_H
#define HARNESS_CASE_OPERANDS_H

#include "case/case.h"
#include "case/parser.h"

/* What follows "a=". */
bool operand_parse(parser *p, operand *o);
void operand_print(text *out, const operand *o);

/* Wide enough for any vector store, and keeps the array aligned for wide loads. */
enum { GUARD_BYTES = 256 };

/* An array inside a larger block, with a guard band at each end. All counts are in elements. */
typedef struct {
    ref_dtype dtype;
    ref_shape shape;
    int64_t strides[REF_MAX_RANK];
    int64_t offset;   /* of index 0 */
    int64_t elements; /* in the block */
} placement;

placement place_array(ref_dtype dtype, const ref_shape *shape, unsigned layouts);
size_t placement_bytes(const placement *place);
/* Where in the block the element with this row-major index is. */
int64_t placement_locate(const placement *place, int64_t index);

/* They differ, or a kernel that ran past the end would copy the one onto the other unseen. */
enum { INPUT_POISON = 0x7ffc7fc3, OUTPUT_POISON = 0x7ff57fa5 };

/* Fills memory with a pattern that is NaN in every float type, and no bool. */
void poison_output(void *block, size_t bytes);
/* `at` is a byte offset into the block. */
bool is_poisoned(const void *block, size_t at, size_t bytes);

/* Fills a block: the operand's values in their places, and poison everywhere else. */
void operand_fill(const operand *o, uint64_t seed, const placement *place, void *block);

/* Generated values. They depend on the seed and the operand, but not on its layout. */
typedef struct {
    const operand *source;
    uint64_t seed, key;
    int64_t count;
} generator;

generator generator_for(const operand *o, uint64_t seed);
/* For any set but `every`, which is bits and not numbers. */
ref_number generate(const generator *g, int64_t index);
/* Stores `count` values from index `first` on, `stride` elements apart. They are those of
 * `generate`, and for the common sets come several times faster. */
void generate_run(const generator *g, int64_t first, int64_t count, void *to, int64_t stride);
bool values_suit(value_set values, ref_dtype dtype);

#endif
