/* Probes: checks that no expression can state. Each runs in a worker, on libassay's public API. */
#ifndef SUITES_PROBES_H
#define SUITES_PROBES_H

struct assay_device;

typedef enum { PROBE_PASS, PROBE_FAIL, PROBE_UNSUPPORTED } probe_verdict;

enum { MAX_MEASUREMENTS = 4 };

typedef struct {
    char message[2048];
    const char *missing; /* what the host lacked, if the probe is unsupported for that reason */
    struct {
        const char *name; /* NULL if unused */
        double value;
    } measurements[MAX_MEASUREMENTS];
} probe_report;

typedef probe_verdict probe_function(struct assay_device *device, probe_report *report);

#define PROBE(name, function, measures_time) probe_function function;
#include "probes/table.h"
#undef PROBE

/* NULL for an unknown name. */
probe_function *probe_named(const char *name);
/* Sets the message, and returns `verdict`. */
probe_verdict probe_conclude(probe_report *report, probe_verdict verdict, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
