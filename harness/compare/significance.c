#include "compare/significance.h"

#include "base/text.h"
#include "measure/statistics.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_FREEDOM = 200, BISECTIONS = 50, CLIPPED_DEVIATIONS = 4 };

static const double false_discovery_rate = 0.01, interval_tail = 0.025, largest_quantile = 64;
/* Of a normal distribution. */
static const double median_deviation = 0.6745;
/* The variance between runs, as a share of that between processes. Processes that scatter widely
 * betray other work on the machine, which comes and goes by the hour and moves whole runs. */
static const double quiet_run_share = 0.25, busy_run_share = 1, busy_scatter = 0.1;
static const double least_error = 0.001;

log_sample log_sample_of(const double *seconds, int count) {
    log_sample s = {.count = count};
    for (int i = 0; i < count; i++)
        s.mean += log(seconds[i]) / count;
    for (int i = 0; i < count && count > 1; i++)
        s.variance += pow(log(seconds[i]) - s.mean, 2) / (count - 1);
    return s;
}

double scatter_of(const double *values, int count) {
    if (count < 2)
        return 0;
    double *gaps = allocate_zeroed((size_t)count * sizeof *gaps);
    for (int i = 1; i < count; i++)
        gaps[i - 1] = fabs(values[i] - values[i - 1]);
    /* Steps and outliers are clipped. The median alone would miss a rare second mode. */
    double limit = CLIPPED_DEVIATIONS * spread_of(gaps, count - 1).median / median_deviation;
    double squares = 0;
    for (int i = 0; i < count - 1; i++)
        squares += pow(fmin(gaps[i], limit), 2);
    free(gaps);
    return sqrt(squares / (count - 1) / 2);
}

baseline baseline_of(const log_sample *runs, int count) {
    baseline b = {.runs = count};
    double *means = allocate_zeroed((size_t)count * sizeof *means);
    for (int i = 0; i < count; i++) {
        means[i] = runs[i].mean;
        b.processes += runs[i].count;
        b.within += runs[i].variance * (runs[i].count - 1);
    }
    b.within /= fmax(b.processes - count, 1);
    b.centre = spread_of(means, count).median;
    b.between = count >= RUNS_FOR_SCATTER ? pow(scatter_of(means, count), 2) : 0;
    free(means);
    return b;
}

bool has_repeats(const log_sample *now, const baseline *before) {
    return now->count > 1 && before->processes > before->runs;
}

double variance_between_runs(double between_processes) {
    double share = between_processes / (busy_scatter * busy_scatter);
    return between_processes * fmin(fmax(share, quiet_run_share), busy_run_share);
}

static void estimate_from_processes(const log_sample *now, const baseline *before,
                                    typical_noise typical, estimate *e) {
    double own = fmax(now->variance / now->count + before->within / before->processes,
                      typical.variance / now->count + typical.variance / before->processes);
    double shared = variance_between_runs(typical.variance) * (1 + 1.0 / before->runs);
    double freedom = 2 * (fmin(now->count, before->processes) - 1);
    e->error = sqrt(own + shared);
    /* Welch and Satterthwaite's. The typical variance rests on all the cases. */
    e->freedom = own > 0 ? freedom * pow(own + shared, 2) /
                               (own * own + shared * shared / fmax(typical.cases, 1))
                         : freedom;
    e->freedom = fmin(e->freedom, freedom * fmax(typical.cases, 1));
}

estimate estimate_change(const log_sample *now, const baseline *before, typical_noise typical,
                         double timer_step) {
    estimate e = {.difference = now->mean - before->centre};
    if (has_repeats(now, before))
        estimate_from_processes(now, before, typical, &e);
    /* The centre is a median, which varies pi/2 times as much as a mean. */
    double from_runs = sqrt(before->between * (1 + M_PI_2 / before->runs));
    if (before->runs >= RUNS_FOR_SCATTER && from_runs >= e.error) {
        e.error = from_runs;
        e.freedom = (before->runs - 1) / 2.0;
    }
    e.error = fmax(e.error, fmax(least_error, timer_step / exp(before->centre)));
    return e;
}

/* The finite series for whole degrees of freedom: Abramowitz and Stegun, 26.7.3 and 26.7.4. */
double student_tail(double t, double freedom) {
    int whole = (int)fmax(1, fmin(freedom + 1e-9, MOST_FREEDOM));
    double angle = atan(t / sqrt(whole)), cosine = cos(angle);
    bool odd = whole % 2;
    double term = odd ? cosine : 1, sum = 0;
    for (int power = odd; power <= whole - 2; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    double within = odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
    return fmax(0, (1 - within) / 2);
}

double estimate_margin(const estimate *e) {
    double low = 0, high = largest_quantile;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        *(student_tail(middle, e->freedom) > interval_tail ? &low : &high) = middle;
    }
    return high * e->error;
}

double discovery_limit(double *p_values, size_t count) {
    sort_doubles(p_values, count);
    for (size_t rank = count; rank > 0; rank--)
        if (p_values[rank - 1] <= false_discovery_rate * (double)rank / (double)count)
            return p_values[rank - 1];
    return 0;
}
