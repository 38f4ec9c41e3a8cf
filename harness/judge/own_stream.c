/* Each test takes n numbers that should be independent and uniform in [0, 1). By the inequality of
 * Dvoretzky, Kiefer and Wolfowitz, their distribution function is further than d from the right one
 * with a chance of at most 2 exp(-2 n d^2), for every n. */
#include "judge/own_stream.h"

#include "case/calls.h"

#include <inttypes.h>
#include <math.h>

enum { STEPS = 4096, MIN_DRAWS = 1024, MAX_PAIRS = 1 << 20 };

/* The chance that one test fails a sound generator. There are fewer than 100 tests. */
static const double false_alarm = 1e-11;
/* Rounding to f32 moves a distribution function by less than this. */
static const double rounding = 0x1p-20;

typedef struct {
    const evidence *e;
    bool is_normal;
} draws;

bool is_own_stream(const evidence *e) {
    return e->given->own_stream && (is_call_of(e->source->root, OP_random) ||
                                    is_call_of(e->source->root, OP_standard_normal));
}

/* Maps a draw to a uniform value. NaN if the draw is out of range, as an unwritten one is. */
static double as_uniform(const draws *d, int64_t index) {
    double x = evidence_element(d->e, index).re;
    if (d->is_normal)
        return isfinite(x) ? erfc(-x * M_SQRT1_2) / 2 : NAN;
    return x >= 0 && x < 1 ? x : NAN;
}

static int64_t first_out_of_range(const draws *d, int64_t count) {
    int64_t first = count;
#pragma omp parallel for reduction(min : first)
    for (int64_t i = 0; i < count; i++)
        first = i < first && isnan(as_uniform(d, i)) ? i : first;
    return first;
}

/* With a lag, tests the differences of draws that far apart, modulo 1. They are independent and
 * uniform too, unless the stream repeats or drifts. */
static bool is_uniform(const draws *d, int64_t count, int64_t lag, row_draft *row) {
    int64_t n = lag == 0 ? count : count - lag < MAX_PAIRS ? count - lag : MAX_PAIRS;
    int64_t tallies[STEPS + 1] = {0};
#pragma omp parallel for reduction(+ : tallies)
    for (int64_t i = 0; i < n; i++) {
        double u = as_uniform(d, i + lag) - (lag ? as_uniform(d, i) : 0);
        tallies[(int)((u < 0 ? u + 1 : u) * STEPS)]++;
    }
    double distance = 0, below = 0;
    for (int step = 0; step < STEPS; step++) {
        below += (double)tallies[step];
        distance = fmax(distance, fabs(below / (double)n - (step + 1.0) / STEPS));
    }
    double allowed = sqrt(log(2 / false_alarm) / (2 * (double)n)) + rounding;
    if (distance > allowed && lag == 0)
        row_fail(row, SYMPTOM_BAD_DRAWS,
                 "the draws' distribution is off by %.3g, and chance explains %.3g", distance,
                 allowed);
    else if (distance > allowed)
        row_fail(row, SYMPTOM_BAD_DRAWS,
                 "draws %" PRId64 " apart are not independent: the distribution of their "
                 "differences is off by %.3g, and chance explains %.3g",
                 lag, distance, allowed);
    return distance <= allowed;
}

void judge_own_stream(const evidence *e, row_draft *row) {
    const draws d = {e, is_call_of(e->source->root, OP_standard_normal)};
    int64_t count = ref_shape_size(&e->output.shape);
    if (count < MIN_DRAWS || (e->output.dtype != REF_F32 && e->output.dtype != REF_F64)) {
        row_conclude(row, STATUS_UNSUPPORTED,
                     "a library's own stream is judged by statistics, which take at least %d "
                     "draws of f32 or f64",
                     MIN_DRAWS);
        return;
    }
    int64_t stray = first_out_of_range(&d, count);
    if (stray < count) {
        row_fail(row, SYMPTOM_BAD_DRAWS, "draw %" PRId64 " is %g, which is out of range", stray,
                 evidence_element(e, stray).re);
        return;
    }
    bool passes = is_uniform(&d, count, 0, row) && is_uniform(&d, count, count / 2, row);
    for (int64_t lag = 1; passes && lag < count / 2; lag = lag < 4 ? lag + 1 : 2 * lag)
        passes = is_uniform(&d, count, lag, row);
    if (passes)
        row_conclude(row, STATUS_PASS, "its own stream, judged by range and statistics");
}
