/* The results document; results.schema.json describes it. */
#ifndef HARNESS_RESULTS_RESULTS_H
#define HARNESS_RESULTS_RESULTS_H

#include "case/suite.h"

/* A document with no rows yet. `found` is what devices_find gave. */
cJSON *results_header(const char *command, const selection *chosen, const cJSON *found,
                      bool strict);
/* Once the rows are in: sets "complete", adds the problems that they show, and the ceilings. */
void results_conclude(cJSON *results);
enum exit_status results_exit_status(const cJSON *results);

/* A wrong result, error, crash or timeout. */
bool row_is_failure(const cJSON *row);
/* A failure that is not a known defect. */
bool row_is_finding(const cJSON *row);

/* All that is known of one failure, or one line for any other row. */
void print_row(FILE *stream, const cJSON *row);
/* The findings, a table of devices, and the verdict. */
void print_summary(FILE *stream, const cJSON *results);

#endif
