/* Places a case's arrays, checks that they fit, and makes large cases take turns. */
#ifndef HARNESS_SUPERVISE_MEMORY_H
#define HARNESS_SUPERVISE_MEMORY_H

#include "case/operands.h"
#include "judge/row_draft.h"
#include "protocol/devices.h"

typedef struct {
    placement operands[MAX_OPERANDS];
    size_t at[MAX_OPERANDS];
    size_t input_bytes, output_bytes, largest;
    double share; /* the fraction of the usable memory that it needs; 0 for a small case */
} memory_plan;

/* Concludes the row if the device or the host is too small. */
bool memory_plan_make(const test_case *c, const device_facts *device, memory_plan *plan,
                      row_draft *row);
/* Large cases run side by side only while they fit together. */
void memory_wait_for_turn(const memory_plan *plan);
void memory_end_turn(const memory_plan *plan);

#endif
