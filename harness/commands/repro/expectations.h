/* The statements with which a program checks its result. */
#ifndef HARNESS_COMMANDS_REPRO_EXPECTATIONS_H
#define HARNESS_COMMANDS_REPRO_EXPECTATIONS_H

#include "judge/judge.h"

/* Checks the selected array's elements. `failure` is the row that the program is to show. */
void add_element_expectations(text *out, const evidence *e, const cJSON *failure);
/* Checks the sums of products by which a whole result was found wrong. */
void add_residual_expectation(text *out, const evidence *e);

#endif
