#include "commands/history/curve.h"

#include "base/statistics.h"

#include <math.h>
#include <stdlib.h>

static const double min_scatter = 0.001;

curve curve_of(const card_past *past, const series *s) {
    size_t room = (size_t)s->count;
    curve c = {.values = allocate_zeroed(room * sizeof *c.values),
               .sightings = allocate_zeroed(room * sizeof *c.sightings)};
    double *pooled = allocate_zeroed(room * sizeof *pooled);
    double *errors = allocate_zeroed(room * sizeof *errors);
    int last = s->count - 1, timed = 0, first_of_run = 0;
    while (last >= 0 && !s->points[last].time.count)
        last--;
    for (int i = 0; i <= last; i++) {
        const point *p = &s->points[i];
        if (!p->time.count || p->work != s->points[last].work)
            continue;
        const sighting *before = c.count ? past->sightings.items[c.sightings[c.count - 1]] : NULL;
        if (!before || before->run != past_sighting(past, p)->run) {
            first_of_run = timed;
            c.sightings[c.count++] = p->sighting;
        }
        errors[timed] =
            sqrt(p->time.variance / p->time.count + variance_between_runs(p->time.variance));
        pooled[timed++] = p->time.centre;
        c.values[c.count - 1] = timed - first_of_run == 1
                                    ? p->time.centre
                                    : spread_of(pooled + first_of_run, timed - first_of_run).median;
    }
    c.scatter = fmax(spread_of(errors, timed).median, min_scatter);
    if (timed) {
        const cJSON *ceilings = json_get(past_sighting(past, &s->points[last])->device, "ceilings");
        c.scatter = fmax(c.scatter, json_number(ceilings, "timer_step_s") / exp(pooled[0]) / 2);
    }
    free(errors);
    free(pooled);
    return c;
}

void curve_free(curve *c) {
    free(c->values);
    free(c->sightings);
}
