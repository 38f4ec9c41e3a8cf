#include "commands/report/speed_ups.h"

#include "commands/compare/pairing.h"
#include "commands/compare/time_change.h"

#include <math.h>
#include <stdlib.h>

static bool has_timings(const run_device *device) {
    for (const result_row *row = device->rows; row < device->rows + device->row_count; row++)
        if (row->table == TABLE_BENCHMARKS && row_is_timed(row) && row->fastest > 0)
            return true;
    return false;
}

static const run_device *find_baseline(const pointer_list *devices, const char *wanted,
                                       problem *trouble) {
    const run_device *d;
    for (int by_id = 0; by_id <= 1; by_id++) {
        const run_device *found = NULL;
        size_t matches = 0;
        LIST_EACH (d, *devices)
            if (has_timings(d) &&
                (!wanted || same_string(by_id ? d->id : json_text(d->details, "label"), wanted)) &&
                matches++ == 0)
                found = d;
        if (matches == 1 || !wanted)
            return found;
    }
    text labels = {0};
    LIST_EACH (d, *devices)
        if (has_timings(d))
            text_add(&labels, "%s'%s'", labels.size ? ", " : "", json_text(d->details, "label"));
    problem_set(trouble, "--baseline '%s' must name one of the devices with timings, which are: %s",
                wanted, labels.size ? labels.bytes : "none");
    text_free(&labels);
    return NULL;
}

/* Gives each pair's new time over its old one. The caller frees the array. */
static time_ratio *time_ratios(const pointer_list *pairs, const run_device *device) {
    time_ratio *ratios = allocate_zeroed(pairs->count * sizeof *ratios);
    pointer_list tests = {0};
    case_pair *pair;
    LIST_EACH (pair, *pairs) {
        pair->baselines[0] = baseline_of(&pair->old->time, 1);
        pair->baseline_count = 1;
        ((time_test *)list_add_new(&tests, sizeof(time_test)))->pair = pair;
    }
    time_tests_estimate((time_test *const *)tests.items, tests.count, device->details);
    for (size_t i = 0; i < tests.count; i++)
        ratios[i] = time_test_ratio(tests.items[i], 0);
    time_tests_free(&tests);
    return ratios;
}

static void set_speed_up(cJSON *row, time_ratio forward, const time_ratio *backward) {
    cJSON *speed_up = cJSON_CreateObject();
    double ends[] = {1 / forward.high, 1 / forward.low};
    if (backward) {
        ends[0] = fmin(ends[0], backward->low);
        ends[1] = fmax(ends[1], backward->high);
    }
    json_set_number(speed_up, "ratio", 1 / forward.ratio);
    if (forward.has_interval)
        json_set(speed_up, "interval", cJSON_CreateDoubleArray(ends, 2));
    json_set(row, "speed_up", speed_up);
}

static void compare_with(const run_device *base, const run_device *device) {
    device_pairing pairing = pair_devices(base, device);
    pointer_list timed = {0}, rows = {0};
    for (size_t i = 0; i < device->row_count; i++) {
        case_pair *pair = pairing.pairs.items[i];
        if (pair->old && pair->old->time.count > 0 && pair->newer->time.count > 0) {
            list_add(&timed, pair);
            list_add(&rows, device->rows[i].details);
        }
    }
    time_ratio *forward = time_ratios(&timed, device), *backward = NULL;
    /* The method takes its noise from the baseline. A device of another kind may be far noisier,
     * so its interval also covers the comparison the other way round. */
    if (!same_string(base->backend, device->backend) || !same_string(base->name, device->name)) {
        case_pair *pair;
        LIST_EACH (pair, timed)
            *pair = (case_pair){.old = pair->newer, .newer = pair->old};
        backward = time_ratios(&timed, base);
    }
    double mean_log = 0;
    for (size_t i = 0; i < rows.count; i++) {
        set_speed_up(rows.items[i], forward[i], backward ? &backward[i] : NULL);
        mean_log -= log(forward[i].ratio) / (double)rows.count;
    }
    json_set_number(device->details, "mean_speed_up", rows.count ? exp(mean_log) : 0);
    free(backward);
    free(forward);
    free(rows.items);
    free(timed.items);
    pairing_free(&pairing);
}

bool add_speed_ups(const pointer_list *devices, const char *wanted, problem *trouble) {
    const run_device *base = find_baseline(devices, wanted, trouble), *d;
    LIST_EACH (d, *devices) {
        /* A file may hold fields of these names already. */
        json_set(d->details, "is_baseline", cJSON_CreateBool(d == base));
        json_set_number(d->details, "mean_speed_up", 0);
        for (size_t i = 0; i < d->row_count; i++)
            cJSON_DeleteItemFromObjectCaseSensitive(d->rows[i].details, "speed_up");
        if (base && d != base)
            compare_with(base, d);
    }
    return base || !wanted;
}
