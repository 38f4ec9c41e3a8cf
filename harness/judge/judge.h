/* Compares what a device returned with what the oracle allows. */
#ifndef HARNESS_JUDGE_JUDGE_H
#define HARNESS_JUDGE_JUDGE_H

#include "case/operands.h"

typedef struct {
    const test_case *source;
    ref_graph *graph;
    ref_node *result;      /* NULL if the oracle raised an error */
    ref_error_kind raises; /* as the case says, or as its values turn out */
    int member, members;   /* of a tuple; else 0 and -1 */
    void *const *storage;  /* each operand's block */
    placement output;
    const void *block; /* the output's */
} evidence;

/* Judges a worker's reply of status "ok" or "raised". Sets the row's "status", and for anything
 * but a pass its "message"; a wrong value also gets a "failure". */
void judge_reply(const evidence *e, const cJSON *reply, cJSON *row);
void row_conclude(cJSON *row, const char *status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

ref_number evidence_element(const evidence *e, int64_t index);

/* What a person needs to know about one element. The caller frees it. */
cJSON *describe_element(const evidence *e, int64_t index, const ref_value *allowed);
/* Adds the inputs behind an element to its description. */
void describe_inputs(const evidence *e, int64_t index, cJSON *description);

#endif
