#include "probes/probes.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    probe_function *run;
} probes[] = {
#define PROBE(name, function, measures_time) {name, function},
#include "probes/table.h"
#undef PROBE
};

probe_function *probe_named(const char *name) {
    for (size_t i = 0; i < sizeof probes / sizeof *probes; i++)
        if (strcmp(probes[i].name, name) == 0)
            return probes[i].run;
    return NULL;
}

probe_verdict probe_conclude(probe_report *report, probe_verdict verdict, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(report->message, sizeof report->message, format, arguments);
    va_end(arguments);
    return verdict;
}
