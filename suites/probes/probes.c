#include "probes/probes.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const probe *probe_named(const char *name) {
    static const probe *const families[] = {fp16_probes,      fp64_probes,      group_probes,
                                            kernel_probes,    lifecycle_probes, random_probes,
                                            reduction_probes, transfer_probes,  NULL};
    for (const probe *const *family = families; *family; family++)
        for (const probe *each = *family; each->name; each++)
            if (strcmp(each->name, name) == 0)
                return each;
    return NULL;
}

probe_verdict probe_conclude(probe_report *report, probe_verdict verdict, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(report->message, sizeof report->message, format, arguments);
    va_end(arguments);
    return verdict;
}
