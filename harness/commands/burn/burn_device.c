#include "commands/burn/burn_device.h"

#include "protocol/burn.h"

#include <math.h>
#include <stdlib.h>

static const double filling_seconds = 1;

load *burn_device_walk(burn_device *s) {
    return &s->loads[s->load_count - 1];
}

cJSON *burn_request(const burn_device *s, const load *l, const char *action) {
    cJSON *request = new_request("burn");
    json_set_text(request, "action", "%s", action);
    if (l)
        json_set_number(request, "load", (double)(l - s->loads));
    return request;
}

void burn_device_lose(burn_device *s, const load *l, const char *reason) {
    s->is_lost = true;
    for (load *other = s->loads; other < s->loads + s->load_count; other++)
        if (other != l && !stop_requested && other->row->draft.status == STATUS_NOT_RUN)
            row_explain(&other->row->draft, "the worker was lost in %s: %s", l->row->draft.id,
                        reason);
}

cJSON *burn_device_ask(burn_device *s, load *l, cJSON *request) {
    row_draft outcome = row_scratch(l->row->draft.id);
    cJSON *reply = slot_ask(&s->slot, request, REPLY_OK, &outcome).details;
    l->is_ready &= reply != NULL;
    /* Keep an earlier failure: wrong bits say more than the crash that follows them. */
    if (!reply && !status_is_failure(l->row->draft.status))
        row_conclude(&l->row->draft, outcome.status, "%s", outcome.message);
    else if (status_is_failure(outcome.status))
        json_set_text(l->row->draft.json, "note", "later: %s", outcome.message);
    json_set_optional(l->row->draft.json, "without", json_text(outcome.json, "without"));
    if (!reply && !s->slot.worker.pid)
        burn_device_lose(s, l, outcome.message);
    row_free(&outcome);
    return reply;
}

static void explain_shortage(load *walk, double wanted_bytes, const char *shortage) {
    char *words = string_format("the walk got %.2f of the %.2f GiB that it asked for: %s",
                                ldexp((double)walk->words * WORD_BYTES, -30),
                                ldexp(wanted_bytes, -30), shortage);
    if (walk->is_ready)
        json_set_text(walk->row->draft.json, "note", "%s", words);
    else
        row_explain(&walk->row->draft, "%s", words);
    free(words);
}

void burn_device_fill(burn_device *s) {
    load *walk = burn_device_walk(s);
    for (bool is_done = s->is_lost || s->walk_bytes == 0; !is_done;) {
        cJSON *request = burn_request(s, NULL, "fill");
        json_set_number(request, "bytes", s->walk_bytes);
        json_set_number(request, "spared_bytes", s->spared_bytes);
        json_set_number(request, "seed", (double)s->slot.settings->seed);
        json_set_number(request, "seconds", filling_seconds);
        cJSON *reply = burn_device_ask(s, walk, request);
        is_done = !reply || json_flag(reply, "is_done");
        walk->words = (int64_t)json_number(reply, "bytes") / WORD_BYTES;
        /* A walk through less than half of the requested memory would pass memory that it never
         * tested. */
        walk->is_ready = walk->words > 0 && json_number(reply, "bytes") >= s->walk_bytes / 2;
        json_set_number(walk->row->figures, "bytes", json_number(reply, "bytes"));
        if (json_get(reply, "shortage"))
            explain_shortage(walk, s->walk_bytes, json_text(reply, "shortage"));
        cJSON_Delete(reply);
    }
}

static void count_ecc_errors(burn_device *s, cJSON *sample) {
    static const char *const keys[] = {"ecc_corrected", "ecc_uncorrected"};
    if (!s->ecc_row)
        return;
    cJSON *counts = sensors_count(&s->sensors), *figures = s->ecc_row->figures;
    for (size_t i = 0; i < COUNT_OF(keys) && counts; i++) {
        if (!json_get(counts, keys[i])) {
            s->ecc_was_unreadable |= json_get(s->first_counts, keys[i]) != NULL;
            continue;
        }
        double more = fmax(json_number(counts, keys[i]) - json_number(s->first_counts, keys[i]), 0);
        json_set_number(figures, keys[i], fmax(more, json_number(figures, keys[i])));
        if (sample)
            json_set_number(sample, keys[i], more);
    }
    if (json_number(figures, "ecc_uncorrected") > 0)
        row_conclude(&s->ecc_row->draft, STATUS_FAIL,
                     "ECC could not correct %.0f errors during the burn",
                     json_number(figures, "ecc_uncorrected"));
    cJSON_Delete(counts);
}

/* False if the worker gave no report. */
static bool run_turn(burn_device *s, load *l, double seconds, double started, burn_report *report) {
    if (l->plan.kind == LOAD_UNITS) {
        *report = units_take_turn(s, l, seconds);
        return true;
    }
    cJSON *request = burn_request(s, l, l->plan.kind == LOAD_WALK ? "walk" : "repeat");
    json_set_number(request, "seconds", seconds);
    json_set_number(request, "burned_s", clock_seconds() - started);
    json_set_number(request, "earlier_passes", l->row->total.passes);
    cJSON *reply = burn_device_ask(s, l, request);
    bool has_reply = reply;
    *report = burn_report_read(reply);
    cJSON_Delete(reply);
    return has_reply;
}

void burn_device_take_turn(burn_device *s, load *l, double seconds, double started) {
    bool is_walk = l->plan.kind == LOAD_WALK;
    burn_report report;
    sensors_start(&s->sensors);
    bool has_report = run_turn(s, l, seconds, started, &report);
    cJSON *sensors = sensors_stop(&s->sensors, NULL);
    if (!has_report) {
        cJSON_Delete(sensors);
        return;
    }
    burn_row_add_report(l->row, &report, l->plan.work_a_unit,
                        is_walk ? "the walked memory" : "the result");
    cJSON *sample = sensors ? sensors : cJSON_CreateObject();
    cJSON_AddItemToArray(json_get(s->device, "burn"), sample);
    json_set_number(sample, "at_s", round(1e3 * (clock_seconds() - started)) / 1e3);
    json_set_text(sample, "id", "%s", l->row->draft.id);
    if (report.seconds > 0 && report.units > 0)
        json_set_number(sample, "per_s",
                        round(l->plan.work_a_unit * report.units / report.seconds));
    json_set_number(sample, "wrong_bits", report.wrong_bits);
    count_ecc_errors(s, sample);
}

bool load_has_run_enough(const burn_device *s, const load *l) {
    return l->row->total.passes >= (l->plan.kind == LOAD_UNITS  ? s->schedule.count
                                    : l->plan.kind == LOAD_WALK ? 2
                                                                : 1);
}

/* The comparison runs on the device under test, so flip some bits on purpose and check that it
 * finds them. */
static void test_comparison(burn_device *s, load *l) {
    bool is_walk = l == burn_device_walk(s);
    int64_t last = l->words - 1;
    int64_t first = is_walk ? last - last % (WALK_BLOCK_BYTES / WORD_BYTES) : 0;
    int count = first < last ? 2 : 1;
    cJSON *request = burn_request(s, l, is_walk ? "walk" : "repeat");
    json_set(request, "planted", json_from_integers((int64_t[]){first, last}, count));
    cJSON *reply = burn_device_ask(s, l, request);
    burn_report report = burn_report_read(reply);
    if (reply && report.wrong_bits == count && report.word == (double)first)
        l->row->draft.status = STATUS_PASS;
    else if (reply && report.wrong_bits > count)
        burn_row_add_unplanted(l->row, report, count, l->plan.work_a_unit);
    else if (reply)
        row_conclude(&l->row->draft, STATUS_FAIL,
                     "%d bits were flipped to test the comparison, and it found %.0f wrong", count,
                     report.wrong_bits);
    cJSON_Delete(reply);
}

static void conclude_ecc(burn_device *s, bool is_whole) {
    count_ecc_errors(s, NULL);
    double corrected = json_number(s->ecc_row->figures, "ecc_corrected");
    if (corrected > 0)
        json_set_text(s->ecc_row->draft.json, "note", "ECC corrected %.0f errors during the burn",
                      corrected);
    if (status_is_failure(s->ecc_row->draft.status) || !is_whole)
        return;
    if (!s->sensors.worker.pid)
        row_explain(&s->ecc_row->draft, "%s", json_text(json_get(s->device, "nvml"), "problem"));
    else if (s->ecc_was_unreadable)
        row_explain(&s->ecc_row->draft, "NVML stopped giving the ECC counts during the burn");
    else
        s->ecc_row->draft.status = STATUS_PASS;
}

void burn_device_conclude(burn_device *s) {
    for (load *l = s->loads; l < s->loads + s->load_count; l++) {
        if (!l->is_ready || s->is_lost || stop_requested || l->row->draft.status != STATUS_NOT_RUN)
            continue;
        if (l->plan.kind == LOAD_UNITS)
            units_conclude(s, l);
        else
            test_comparison(s, l);
    }
    if (s->ecc_row)
        conclude_ecc(s, !s->is_lost && !stop_requested);
}
