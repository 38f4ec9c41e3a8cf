#include "protocol/sampling.h"

#include "base/statistics.h"

#include <math.h>

enum { WARM_UP_CALLS = 3, MAX_WALL_SAMPLES = 15, BATCHES = 7, MAX_BATCH = 1000, PHASES = 4 };

/* The share of the requested seconds that each of the two wall times gets. */
static const double wall_share = 0.25;
/* The delay is capped: work that synchronizes with the device would make it grow without end. */
static const double min_delay = 50e-6, max_delay = 1e-3;

typedef struct {
    const timing_plan *plan;
    const sampled_call *call;
    one_sample last;
    int samples_begun;
} sampler;

/* A delay kernel keeps the device busy while the host queues the rest, so the timed span includes
 * none of the host's time.
 *
 * With a cold cache, one launch in every 4 takes up to 1 us longer on an H100. If a sample has a
 * multiple of 4 launches, that would hit all samples of a process or none. Adding 0, 1, 2 and 3
 * empty launches in turn makes any 8 samples meet each phase twice, however many launches the work
 * has. */
static int take_sample(sampler *s) {
    double delay = fmin(min_delay + 2 * s->last.queueing, max_delay);
    return s->call->take_sample(s->call->context, s->samples_begun++ % PHASES, delay, &s->last);
}

/* The last call is a whole sample, which builds the kernels that come before the work, and measures
 * the host's time to queue. */
static int warm_up(sampler *s) {
    double end = clock_seconds() + s->plan->warm_up_seconds, ignored;
    int error = 0;
    for (int calls = 1; !error && (calls < WARM_UP_CALLS || clock_seconds() < end); calls++)
        error = s->call->time_calls(s->call->context, false, 1, &ignored);
    return error ? error : take_sample(s);
}

static const char *reason_to_stop(const timing_plan *plan, const sampling *taken, double elapsed) {
    spread so_far = spread_of(taken->samples, taken->count);
    const char *settled = spread_is_settled(&so_far, plan->precision);
    if (settled && taken->count >= plan->certain_samples)
        return settled;
    if (taken->count >= plan->max_samples || taken->count == MAX_SAMPLES)
        return "max_samples";
    return taken->count >= plan->min_samples && elapsed >= plan->seconds ? "time" : NULL;
}

static int take_samples(sampler *s, sampling *taken) {
    double on_host[MAX_SAMPLES], started = clock_seconds();
    int error = 0;
    while (!error && !taken->stopped) {
        error = take_sample(s);
        on_host[taken->count] = s->last.on_host;
        taken->samples[taken->count++] = s->last.on_device;
        taken->stopped = reason_to_stop(s->plan, taken, clock_seconds() - started);
    }
    if (!s->call->has_queue)
        taken->wall_seconds = spread_of(on_host, taken->count).median;
    return error;
}

/* The median of up to `most` batches. */
static int time_batches(const sampler *s, int most, int calls, double *seconds_each) {
    double times[MAX_WALL_SAMPLES] = {0};
    double end = clock_seconds() + wall_share * s->plan->seconds;
    int count = 0, error;
    do
        error = s->call->time_calls(s->call->context, true, calls, &times[count++]);
    while (!error && count < most && clock_seconds() < end);
    *seconds_each = spread_of(times, count).median;
    return error;
}

int sampling_run(const timing_plan *plan, const sampled_call *call, sampling *taken) {
    *taken = (sampling){0};
    sampler s = {plan, .call = call};
    int error = warm_up(&s);
    taken->began = clock_seconds();
    if (!error)
        error = take_samples(&s, taken);
    if (!error && call->has_queue)
        error = time_batches(&s, MAX_WALL_SAMPLES, 1, &taken->wall_seconds);
    if (!error && !plan->is_cold) {
        double calls = wall_share * plan->seconds / taken->wall_seconds;
        error =
            time_batches(&s, BATCHES, (int)fmin(fmax(calls, 2), MAX_BATCH), &taken->call_seconds);
    }
    taken->ended = clock_seconds();
    return error;
}
