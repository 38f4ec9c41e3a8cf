#include "history/baselines.h"

#include "compare/selection.h"

#include <math.h>
#include <stdlib.h>

enum { BASELINE_RUNS = 20 };

/* In standard errors. It only keeps a run out of the normal, and raises no alarm. */
static const double plainly_slower = 3;

/* Since the last acceptance, and before tonight. A run that is itself accepted is its own normal.
 */
static stretch stretch_of(const card_past *past, const series *s, int64_t tonight) {
    stretch all = {past, s->points, s->points ? s->points + s->count : NULL};
    while (all.first != all.end && all.first->sighting < s->normal_from)
        all.first++;
    while (s->accepted_run != tonight && all.first != all.end &&
           past_sighting(past, all.end - 1)->run == tonight)
        all.end--;
    return all;
}

/* The last outcome that was no finding, such as a known defect. */
static const point *last_tolerated(stretch all) {
    for (const point *p = all.end; p != all.first; p--)
        if (!outcome_is_finding(&(outcome){.status = p[-1].status, .excuse = p[-1].excuse}, false))
            return p - 1;
    return NULL;
}

typedef struct {
    log_sample *samples;
    int count, runs;
    int64_t first_run, last_run;
} gathering;

static bool has_room(const gathering *g, int64_t run) {
    return g->runs < BASELINE_RUNS || run == g->last_run;
}

static void gather(gathering *g, const log_sample *time, int64_t run) {
    g->first_run = g->count ? g->first_run : run;
    g->runs += run != g->last_run;
    g->last_run = run;
    g->samples[g->count++] = *time;
}

static void add_baseline(tracked_pair *tracked, const gathering *g) {
    int which = tracked->pair.baseline_count++;
    long long one = g->first_run, other = g->last_run;
    snprintf(tracked->names[which], sizeof tracked->names[which],
             one == other ? "run %lld" : "runs %lld to %lld", one, other);
    tracked->pair.baselines[which] = baseline_of(g->samples, g->count);
    tracked->pair.baseline_names[which] = tracked->names[which];
}

static bool is_timed_alike(const point *p, const outcome *newer) {
    return p->time.count > 0 && p->work == newer->work;
}

/* The first runs, without those that were already slower. It stays put, so that a regression never
 * becomes the normal by lasting, and so that drift adds up. */
static void gather_normal(stretch all, const outcome *newer, double threshold, gathering *g) {
    baseline so_far = {0};
    for (const point *p = all.first; p != all.end; p++) {
        int64_t run = past_sighting(all.past, p)->run;
        if (!is_timed_alike(p, newer) || !has_room(g, run))
            continue;
        estimate e = g->count && run != g->first_run
                         ? estimate_change(&p->time, &so_far, (typical_noise){0}, 0)
                         : (estimate){0};
        if (e.freedom > 0 && e.difference > fmax(log1p(threshold), plainly_slower * e.error))
            continue;
        gather(g, &p->time, run);
        so_far = baseline_of(g->samples, g->count);
    }
}

/* The last runs, so that the loss of a speed-up shows too. */
static void gather_recent(stretch all, const outcome *newer, gathering *g) {
    for (const point *p = all.end; p != all.first; p--)
        if (is_timed_alike(p - 1, newer) && has_room(g, past_sighting(all.past, p - 1)->run))
            gather(g, &p[-1].time, past_sighting(all.past, p - 1)->run);
    int64_t latest = g->first_run;
    g->first_run = g->last_run;
    g->last_run = latest;
}

static void add_baselines(stretch all, const outcome *newer, double threshold,
                          tracked_pair *tracked) {
    log_sample *room = allocate_zeroed((size_t)(all.end - all.first) * sizeof *room);
    gathering normal = {.samples = room}, recent = {.samples = room};
    gather_normal(all, newer, threshold, &normal);
    if (normal.count)
        add_baseline(tracked, &normal);
    gather_recent(all, newer, &recent);
    if (recent.count != normal.count || recent.last_run != normal.last_run)
        add_baseline(tracked, &recent);
    free(room);
    double best = INFINITY;
    for (int i = 0; i < tracked->pair.baseline_count; i++)
        best = fmin(best, tracked->pair.baselines[i].centre);
    for (const point *p = all.first; p != all.end; p++)
        if (is_timed_alike(p, newer) && p->time.mean <= best + log1p(threshold))
            tracked->good_sighting = p->sighting;
}

bool pair_with_past(const card_past *past, size_t name, table_kind table, const night *tonight,
                    const outcome *newer, double threshold, tracked_pair *tracked) {
    *tracked = (tracked_pair){.pair = {.newer = newer}, .good_sighting = -1};
    stretch all = stretch_of(past, past_series(past, name, table), tonight->run);
    if (all.first == all.end)
        return newer;
    /* What is wrong tonight is held against the last pass, however long ago. */
    const point *passed = past_last_pass(all, !newer);
    const point *old = passed && (!newer || newer->status != STATUS_PASS) ? passed : all.end - 1;
    if (!passed && newer && outcome_is_finding(newer, false) && last_tolerated(all))
        old = last_tolerated(all);
    tracked->old = past_outcome(past, name, table, old);
    tracked->pair.old = &tracked->old;
    tracked->pair.old_run = past_sighting(past, old)->about;
    tracked->good_sighting = old->sighting;
    if (newer && newer->time.count > 0)
        add_baselines(all, newer, threshold, tracked);
    tracked->pair.is_selected =
        !newer && passed &&
        selects_case(json_get(tonight->results, "run"), tracked->pair.old_run, &tracked->old);
    return newer || tracked->pair.is_selected;
}
