/* Compares what a device returned with what the oracle allows. */
#ifndef HARNESS_JUDGE_JUDGE_H
#define HARNESS_JUDGE_JUDGE_H

#include "case/operands.h"
#include "judge/row_draft.h"
#include "protocol/answer.h"

typedef struct {
    const test_case *source;
    void *const *storage;  /* each operand's block */
    ref_error_kind raises; /* as the case says, or as its values turn out */
    struct tally *counts;
    bool measured; /* the case is one function of its operands, so errors in ULP are meaningful */

    /* The whole result. */
    ref_graph *graph;
    int members; /* -1 unless it is a tuple */
    ref_node *nodes[MAX_MEMBERS];
    result_layout layout;
    const char *memory;
    const answer *given;
    ref_judgement whole; /* once judge_whole has run */

    /* One of its arrays, as evidence_select sets it. */
    int member;
    ref_node *result; /* NULL if the oracle raised an error */
    placement output;
    const void *block;
} evidence;

void evidence_select(evidence *e, int member);
/* The elements of one array of the result, in row-major order. */
const void *evidence_array(const evidence *e, int member);
/* Whether the worker gave arrays of the right dtypes and shapes, and overwrote nothing. */
bool evidence_is_well_formed(const evidence *e);

/* Judges the selected array. Sets the row's status, and for anything but a pass its message. A
 * failure gets a symptom, and a wrong value a description too. */
void judge_member(const evidence *e, row_draft *row);

ref_number evidence_element(const evidence *e, int64_t index);

/* What a person needs to know about one element. `allowed` may be NULL. The caller frees it. */
cJSON *describe_element(const evidence *e, int64_t index, const ref_value *allowed);
/* Like describe_element, plus the inputs that gave the element, and the bounds. */
cJSON *describe_failure(const evidence *e, int64_t index, const ref_value *allowed);
/* The error: in ULP for a real, in epsilons of the modulus for a complex number, and the absolute
 * difference for an integer. */
double element_error(ref_dtype dtype, ref_number got, const ref_value *allowed);
/* Finds the operand's element from which the result's element `index` is computed. False if there
 * is no single such element. */
bool evidence_input(const evidence *e, int operand_number, int64_t index, ref_number *value);

#endif
