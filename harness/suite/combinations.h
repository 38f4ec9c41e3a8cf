/* Expands a suite's group: each "{name}" in its texts takes each value of that name's list. */
#ifndef HARNESS_SUITE_COMBINATIONS_H
#define HARNESS_SUITE_COMBINATIONS_H

#include "base/json.h"

enum { MAX_VARIABLES = 16, MAX_SUITE_CASES = 1000000 };

typedef struct {
    int count;
    const char *names[MAX_VARIABLES];
    const cJSON *lists[MAX_VARIABLES];
    const cJSON *current[MAX_VARIABLES];
    double total;
} combinations;

/* `variables` may be NULL. One whose value is a string takes the list of that name in `lists`. */
bool combinations_start(combinations *c, const cJSON *variables, const cJSON *lists,
                        problem *trouble);
/* False after the last combination. The last variable changes fastest. */
bool combinations_next(combinations *c);
/* Whether each variable named in `subset` currently has one of the values listed there. */
bool combinations_is_within(const combinations *c, const cJSON *subset);
/* Rejects a subset that names a variable or a value that the group does not have. */
bool combinations_check_subset(const combinations *c, const cJSON *subset, problem *trouble);
bool combinations_fill(const combinations *c, const char *pattern, text *out, problem *trouble);

#endif
