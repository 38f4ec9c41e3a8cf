#include "supervise/progress.h"

#include "base/text.h"

#include <unistd.h>

static const double terminal_interval = 0.2;
static const double log_interval = 10;

static void print_duration(double seconds) {
    long whole = (long)(seconds + 0.5);
    if (whole >= 60)
        fprintf(stderr, "%ld min ", whole / 60);
    fprintf(stderr, "%ld s", whole % 60);
}

static void print_counts(const progress *p) {
    fprintf(stderr, "%s%s: %zu of %zu", isatty(STDERR_FILENO) ? "\r\033[K" : "", p->activity,
            p->done, p->total);
    if (p->findings)
        fprintf(stderr, ", %zu failed", p->findings);
}

void progress_start(progress *p, const char *activity, size_t total, double total_work) {
    double now = clock_seconds();
    *p = (progress){activity, total, .total_work = total_work, .started = now, .last_shown = now};
}

void progress_show(progress *p) {
    bool terminal = isatty(STDERR_FILENO);
    double now = clock_seconds();
    if (now - p->last_shown < (terminal ? terminal_interval : log_interval))
        return;
    p->last_shown = now;
    print_counts(p);
    if (p->done_work > 0 && now - p->started > 1) {
        fputs(", about ", stderr);
        print_duration((now - p->started) * (p->total_work - p->done_work) / p->done_work);
        fputs(" left", stderr);
    }
    fputs(terminal ? "" : "\n", stderr);
}

void progress_end(progress *p) {
    print_counts(p);
    fputs(" in ", stderr);
    print_duration(clock_seconds() - p->started);
    fputs("\n", stderr);
}
