/* Progress on standard error: one changing line on a terminal, else a line now and then. */
#ifndef HARNESS_SUPERVISE_PROGRESS_H
#define HARNESS_SUPERVISE_PROGRESS_H

#include <stddef.h>

/* Not thread-safe. Work is in any unit that time is roughly proportional to. */
typedef struct {
    const char *activity;
    size_t total, done, findings;
    double total_work, done_work;
    double started, last_shown;
} progress;

void progress_start(progress *p, const char *activity, size_t total, double total_work);
void progress_show(progress *p);
void progress_end(progress *p);

#endif
