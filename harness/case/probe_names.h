/* What is known of the probes without their code, which only the worker links. */
#ifndef HARNESS_CASE_PROBE_NAMES_H
#define HARNESS_CASE_PROBE_NAMES_H

#include <stdbool.h>

typedef struct {
    const char *name;
    bool measures_time;
} probe_facts;

/* NULL for an unknown name. */
const probe_facts *probe_facts_named(const char *name);

#endif
