/* The entries of advisories.json. docs/libraries.md explains their keys. */
#ifndef HARNESS_JUDGE_ADVISORY_RULES_H
#define HARNESS_JUDGE_ADVISORY_RULES_H

#include "judge/excuses.h"

/* The members of "allows" that are a number, or `true` for 1. */
typedef enum {
    ALLOWS_FLUSHING,
    ALLOWS_FLUSHED_INPUTS,
    ALLOWS_TIES,
    ALLOWS_NAN_AND_ZEROS,
    ALLOWS_WRITES,
    ALLOWS_VENDOR_BOUNDS,
    ALLOWS_COMPLEX_TIMES,
    ALLOWS_ARITHMETIC_ULP,
    ALLOWS_HALF_ARITHMETIC_ULP,
    ALLOWS_HALF_FUNCTIONS,
    ALLOWS_SUM_SHARE,
    ALLOWS_ABSOLUTE_EPSILONS,
    ALLOWS_ROUNDED_MEAN,
    ALLOWS_SPECIAL_ARGUMENTS,
    LENIENCY_COUNT
} leniency;

/* The lists hold names, and an empty one puts no condition. */
typedef struct {
    const char *reason;

    /* Where it applies. */
    pointer_list backends, calls, dtypes, with, results, casts_to;
    enum { FOR_ANY_DEVICE, FOR_GPUS, FOR_CPUS } devices;
    bool needs_flushing, needs_fusing;
    double min_number; /* the case has a literal of this magnitude; or -INFINITY */

    /* What it excuses. */
    const char *refusal;   /* part of a library's error message, or NULL */
    pointer_list unraised; /* kinds of error */
    bool allows_values;
    double allows[LENIENCY_COUNT];
    enum { LARGER_PART, REAL_PART, IMAGINARY_PART } part; /* of a complex argument */
    pointer_list elements;                                /* of excuse */
} advisory_entry;

typedef struct {
    pointer_list entries;
    cJSON *document; /* owns the entries' reasons */
} advisory_rules;

/* NULL if the shipped file is damaged. */
advisory_rules *advisories_read(problem *trouble);
void advisories_free(advisory_rules *rules);

#endif
