/* Suites, and the cases that a selection takes from them. */
#ifndef HARNESS_CASE_SUITE_H
#define HARNESS_CASE_SUITE_H

#include "base/json.h"

typedef enum { LEVEL_SMOKE, LEVEL_QUICK, LEVEL_FULL, LEVEL_COUNT } run_level;
typedef enum { TABLE_CHECKS, TABLE_BENCHMARKS, TABLE_COUNT } table_kind;

extern const char *const level_names[LEVEL_COUNT];
extern const char *const table_names[TABLE_COUNT];

/* The lists hold strings. */
typedef struct {
    pointer_list devices, suites, suite_files, patterns, cases;
    run_level level;
    uint64_t seed;
} selection;

typedef struct {
    const char *id, *suite;
    const char *source; /* of the suite's rules, or NULL */
    const char *sweep;  /* the curve that a benchmark belongs to, or NULL */
    const char *varies; /* the id of which this case is an automatic variant, or NULL */
    uint32_t kinship;
    bool gpu_only;
    bool alone; /* it times something */
} planned_case;

typedef struct {
    pointer_list tables[TABLE_COUNT]; /* of planned_case, without repeats */
    pointer_list strings;
} case_plan;

/* Reads every suite, and parses the cases that are selected. */
bool plan_make(const selection *chosen, case_plan *plan, problem *trouble);
void plan_free(case_plan *plan);

#endif
