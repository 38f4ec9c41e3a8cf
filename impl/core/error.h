#ifndef ASSAY_CORE_ERROR_H
#define ASSAY_CORE_ERROR_H

#include <assay/assay.h>

/* Sets this thread's message. Arguments may point into the previous one. */
void error_set(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* While more calls have frozen it than thawed it, the message stays as it is. */
void error_freeze(bool frozen);

/* Sets the message and yields `status`. A macro, so that static analysis sees the status. */
#define FAIL(status, ...) (error_set(__VA_ARGS__), (assay_status)(status))

static inline assay_status fail_host_memory(void) {
    return FAIL(ASSAY_ERROR_MEMORY, "out of host memory");
}

static inline assay_status fail_null(const char *function) {
    return FAIL(ASSAY_ERROR_VALUE, "%s: an argument is NULL", function);
}

#endif
