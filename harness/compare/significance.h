/* Whether a time has changed. All of it works on logarithms of process medians, so a difference is
 * a ratio. docs/comparing.md gives the reasons. */
#ifndef HARNESS_COMPARE_SIGNIFICANCE_H
#define HARNESS_COMPARE_SIGNIFICANCE_H

#include <stdbool.h>
#include <stddef.h>

/* From this many runs on, a baseline's own scatter counts. */
enum { RUNS_FOR_SCATTER = 5 };

/* One case's processes in one run. */
typedef struct {
    double mean, variance;
    int count;
} log_sample;

/* The same in one or more earlier runs. */
typedef struct {
    double centre;
    double within;  /* the variance between a run's processes */
    double between; /* that between runs, or 0 if they are too few */
    int runs, processes;
} baseline;

/* What a device's cases have in common. */
typedef struct {
    double variance; /* between processes: their median, on the noisier side */
    int cases;
} typical_noise;

typedef struct {
    double difference, error, freedom; /* no freedom means that there is no evidence */
} estimate;

log_sample log_sample_of(const double *seconds, int count);
/* `runs` are in order of time. */
baseline baseline_of(const log_sample *runs, int count);
/* The standard deviation about a level that may have steps, from successive differences. */
double scatter_of(const double *values, int count);

/* Whether both sides have several processes a run. */
bool has_repeats(const log_sample *now, const baseline *before);
/* What to allow for the state that a run's processes share, and so cannot show. */
double variance_between_runs(double between_processes);
estimate estimate_change(const log_sample *now, const baseline *before, typical_noise typical,
                         double timer_step);

/* The chance that Student's t is above `t`. */
double student_tail(double t, double freedom);
/* Half the width of the 95% interval. */
double estimate_margin(const estimate *e);
/* The largest p-value that Benjamini and Hochberg's rule accepts at 1%; or 0. It reorders them. */
double discovery_limit(double *p_values, size_t count);

#endif
