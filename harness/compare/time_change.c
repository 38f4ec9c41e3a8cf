#include "compare/time_change.h"

#include "measure/statistics.h"

#include <math.h>
#include <stdlib.h>

enum direction { FASTER, SLOWER };

static const double notable_clock_change = 0.02;

static typical_noise typical_of(time_test *const *tests, size_t count) {
    double *news = allocate_zeroed(count * sizeof *news),
           *olds = allocate_zeroed(count * sizeof *olds);
    int cases = 0;
    for (size_t i = 0; i < count; i++) {
        const case_pair *pair = tests[i]->pair;
        const baseline *before = &pair->baselines[pair->baseline_count - 1];
        news[cases] = pair->newer->time.variance;
        olds[cases] = before->within;
        cases += has_repeats(&pair->newer->time, before);
    }
    double variance = fmax(spread_of(news, cases).median, spread_of(olds, cases).median);
    free(news);
    free(olds);
    return (typical_noise){variance, cases};
}

/* These excuse nothing: under a new driver, a lower clock is the finding. */
static char *circumstances_of(const outcome *old, const outcome *newer) {
    text all = {0};
    if (old->sm_clock_hz > 0 && newer->sm_clock_hz > 0 &&
        fabs(newer->sm_clock_hz / old->sm_clock_hz - 1) > notable_clock_change)
        text_add(&all, "; the SM clock went from %.0f to %.0f MHz", old->sm_clock_hz / 1e6,
                 newer->sm_clock_hz / 1e6);
    if (*newer->throttled)
        text_add(&all, "; throttled: %s", newer->throttled);
    if (*old->via && !same_string(old->via, newer->via))
        text_add(&all, "; it went through %s, and now through %s", old->via,
                 *newer->via ? newer->via : "no library");
    return text_take(&all);
}

void time_tests_estimate(time_test *const *tests, size_t count, const cJSON *device) {
    typical_noise typical = typical_of(tests, count);
    double timer_step = json_number(json_get(device, "ceilings"), "timer_step_s");
    for (size_t i = 0; i < count; i++) {
        time_test *test = tests[i];
        const case_pair *pair = test->pair;
        for (; test->count < pair->baseline_count; test->count++) {
            const baseline *before = &pair->baselines[test->count];
            const char *name = pair->baseline_names[test->count];
            test->estimates[test->count] =
                estimate_change(&pair->newer->time, before, typical, timer_step);
            test->centres[test->count] = before->centre;
            test->names[test->count] = name ? string_format("%s", name) : NULL;
        }
        test->circumstances = circumstances_of(pair->old, pair->newer);
        test->pair = NULL;
    }
}

static double change_towards(enum direction way, const estimate *e) {
    return way == SLOWER ? e->difference : -e->difference;
}

/* A slowdown has a chance against each baseline, and pays for that. */
static double p_value(const time_test *test, int which, enum direction way) {
    const estimate *e = &test->estimates[which];
    if (e->freedom <= 0)
        return 1;
    double p = student_tail(change_towards(way, e) / e->error, e->freedom);
    return way == SLOWER ? p * test->count : p;
}

/* Each way has its own limit, so that speed-ups do not lower the bar for slowdowns. */
static double limit_for(const pointer_list *tests, enum direction way) {
    double *p_values = allocate_zeroed(tests->count * sizeof *p_values);
    size_t count = 0;
    for (size_t i = 0; i < tests->count; i++) {
        const time_test *test = tests->items[i];
        double p = p_value(test, test->count - 1, way);
        for (int which = 0; which < test->count - 1 && way == SLOWER; which++)
            p = fmin(p, p_value(test, which, way));
        if (test->estimates[test->count - 1].freedom > 0 || p < 1)
            p_values[count++] = p;
    }
    double limit = discovery_limit(p_values, count);
    free(p_values);
    return limit;
}

static bool is_large(const time_test *test, int which, enum direction way) {
    return change_towards(way, &test->estimates[which]) > log1p(test->threshold);
}

static bool has_changed(const time_test *test, int which, enum direction way, double limit) {
    return is_large(test, which, way) && p_value(test, which, way) <= limit;
}

static int telling_baseline(const time_test *test, double slower_limit) {
    for (int which = 0; which < test->count; which++)
        if (has_changed(test, which, SLOWER, slower_limit))
            return which;
    int which = 0;
    while (which < test->count - 1 && !is_large(test, which, SLOWER))
        which++;
    return which;
}

static void add_figures(const time_test *test, int which, double margin) {
    const estimate *e = &test->estimates[which];
    json_set_number(test->change, "old_s", exp(test->centres[which]));
    json_set_number(test->change, "new_s", exp(test->centres[which] + e->difference));
    json_set_number(test->change, "ratio", exp(e->difference));
    if (e->freedom > 0)
        json_set(test->change, "interval",
                 cJSON_CreateDoubleArray((double[]){exp(e->difference - margin),
                                                    exp(fmin(e->difference + margin, 700))},
                                         2));
    if (test->names[which])
        json_set_text(test->change, "baseline", "%s", test->names[which]);
}

static void add_repeat(cJSON *change) {
    text command = {0};
    text_add(&command, "assay bench -d ");
    text_add_quoted(&command, json_text(change, "device"));
    text_add(&command, " --case ");
    text_add_quoted(&command, json_text(change, "id"));
    json_set_text(change, "repeat", "%s", command.bytes);
    text_free(&command);
}

static void decide(const time_test *test, double slower_limit, double faster_limit) {
    int which = telling_baseline(test, slower_limit);
    const estimate *e = &test->estimates[which];
    const char *circumstances = *test->circumstances ? test->circumstances + 2 : "";
    double margin = estimate_margin(e);
    add_figures(test, which, margin);
    if (e->freedom <= 0) {
        change_conclude(test->change, "inconclusive", false, "too few processes");
    } else if (has_changed(test, which, SLOWER, slower_limit)) {
        change_conclude(test->change, "slower", true, circumstances);
        add_repeat(test->change);
    } else if (has_changed(test, which, FASTER, faster_limit)) {
        change_conclude(test->change, "faster", false, circumstances);
    } else {
        bool is_same = fabs(e->difference) + margin <= log1p(test->threshold);
        change_conclude(test->change, is_same ? "same" : "inconclusive", false, "");
    }
}

void time_tests_decide(pointer_list *tests) {
    double slower_limit = limit_for(tests, SLOWER), faster_limit = limit_for(tests, FASTER);
    for (size_t i = 0; i < tests->count; i++) {
        time_test *test = tests->items[i];
        decide(test, slower_limit, faster_limit);
        for (int which = 0; which < test->count; which++)
            free(test->names[which]);
        free(test->circumstances);
    }
    list_free(tests);
}
