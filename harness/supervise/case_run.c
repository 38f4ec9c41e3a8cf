#include "supervise/case_run.h"

#include "judge/embedded.h"
#include "judge/known.h"
#include "protocol/devices.h"
#include "results/costs.h"
#include "results/results.h"
#include "results/timing.h"
#include "supervise/attempt.h"
#include "supervise/repeats.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LOSSES_BEFORE_DOUBT = 3 };

static const char simplest_case[] = "a + a; a=f32[4]";

static void run_probe(worker_slot *slot, const char *name, cJSON *row) {
    if (!slot_has_worker(slot, row))
        return;
    cJSON *request = new_request("probe");
    json_set_text(request, "name", "%s", name);
    cJSON *reply = slot_ask(slot, request, "pass", "fail", row);
    if (reply)
        row_conclude(row, json_text(reply, "status"), "%s", json_text(reply, "message"));
    if (json_is(reply, "status", "fail"))
        row_set_symptom(row, SYMPTOM_PROBE);
    if (json_get(reply, "measurements"))
        json_set(row, "measurements", cJSON_DetachItemFromObject(reply, "measurements"));
    if (json_flag(reply, "restart"))
        worker_stop(&slot->worker);
    cJSON_Delete(reply);
}

/* Returns the twin's hidden error. Its terms are integers, so a hidden error below 1 means that any
 * lost term would show. */
static double run_twin(worker_slot *slot, const test_case *c, bool sparse, cJSON *row) {
    problem trouble;
    char *id = case_twin_id(c, sparse);
    test_case *twin = id ? case_parse(id, &trouble) : NULL;
    attempt outcome = {.is_twin = true, .hidden_error = twin ? 0 : INFINITY};
    free(id);
    if (twin) {
        json_set_text(row, "twin", "%s", twin->id);
        attempt_run(slot, twin, row, &outcome);
    }
    if (!json_is(row, "status", "pass")) {
        json_set(row, "in_twin", cJSON_CreateTrue());
        json_set_text(row, "message", "in its exact twin, %s", json_text(row, "message"));
    }
    attempt_free(&outcome);
    case_free(twin);
    return outcome.hidden_error;
}

static void require_exact_twin(worker_slot *slot, const test_case *c, cJSON *row) {
    for (int sparse = 0; sparse <= 1; sparse++)
        if (run_twin(slot, c, sparse, row) < 1 || !json_is(row, "status", "pass"))
            return;
    row_conclude(
        row, "not_run",
        "its bound could hide lost terms and no twin of it is exact, so a pass would prove little");
}

/* An excuse may cover a rough sum, but not a lost term. */
static void run_twin_of_excused(worker_slot *slot, const test_case *c, cJSON *row) {
    cJSON *twin = cJSON_Duplicate(row, true);
    row_forget_verdict(twin);
    json_set_text(twin, "status", "pass");
    require_exact_twin(slot, c, twin);
    if (row_is_finding(twin) || row_is_waiting(twin))
        json_swap_members(row, twin);
    cJSON_Delete(twin);
}

static void add_file_hashes(const test_case *c, cJSON *row) {
    for (const operand *o = c->operands; o < c->operands + c->operand_count; o++) {
        if (!o->path)
            continue;
        json_set_text(json_object_in(row, "sha256"), (const char[]){o->letter, '\0'}, "%s",
                      o->sha256);
    }
}

static void add_repeat_command(const worker_slot *slot, const test_case *c, cJSON *row) {
    text command = {0};
    text_add(&command, "assay eval -d ");
    if (json_is(slot->device, "backend", "exec"))
        text_add_quoted(&command, json_text(slot->device, "id"));
    else
        text_add(&command, "%s", json_text(slot->device, "id"));
    text_add(&command, " ");
    if (!slot->settings->known)
        text_add(&command, "--strict ");
    if (slot->settings->seed != DEFAULT_SEED)
        text_add(&command, "--seed %" PRIu64 " ", slot->settings->seed);
    text_add(&command, "%s", c->id[0] == '-' ? "-- " : "");
    text_add_quoted(&command, c->id);
    json_set_text(row, "repeat", "%s", text_view(&command));
    text_free(&command);
}

/* After several crashes, errors or timeouts in a row, checks that the device still runs a trivial
 * case. A dead device would otherwise cost a timeout for each remaining case. */
static void after_loss(worker_slot *slot, cJSON *row) {
    problem trouble;
    if (++slot->losses < LOSSES_BEFORE_DOUBT)
        return;
    test_case *c = or_stop(case_parse(simplest_case, &trouble));
    cJSON *trivial = cJSON_CreateObject();
    attempt outcome = {.is_twin = true};
    attempt_run(slot, c, trivial, &outcome);
    attempt_free(&outcome);
    problem_set(&trouble, "the device no longer runs even '%s': %s", c->id,
                json_text(trivial, "message"));
    if (row_is_failure(trivial) && !json_is(trivial, "status", "fail"))
        slot_give_up(slot, trouble.message);
    slot->losses = 0;
    cJSON_Delete(trivial);
    case_free(c);
}

static void add_timing(const worker_slot *slot, const test_case *c, const cJSON *earlier,
                       attempt *outcome, cJSON *row) {
    problem trouble;
    cJSON *process = NULL;
    json_set_text(row, "cache", "%s", c->hot_cache ? "hot" : "cold");
    costs_add(row, c, json_get(outcome->reply, "samples_s") ? &outcome->result_bytes : NULL);
    if (json_is(row, "status", "pass") && json_is(outcome->reply, "status", "raised"))
        row_conclude(row, "unsupported", "its right answer is an error, so it cannot be timed");
    if (json_is(row, "status", "pass") &&
        !(process = timing_read_process(outcome->reply, slot->device, outcome->elapsed, &trouble)))
        row_conclude(row, "error", "%s", trouble.message);
    if (process && outcome->sensors)
        json_set(process, "sensors", cJSON_Duplicate(outcome->sensors, true));
    repeats_join(slot, c, earlier, process, row);
}

static bool has_undefined_array(const test_case *c) {
    bool found = false;
    for (int i = 0; i < c->result_count; i++)
        found |= c->results[i].undefined;
    return found;
}

void case_run(worker_slot *slot, const test_case *c, const cJSON *earlier, cJSON *row) {
    attempt outcome = {0};
    if (device_is_adapted(slot->device) && (c->probe || c->width || c->index_bits))
        row_conclude(row, "unsupported",
                     "probes, and the options index and width, are only for libassay");
    else if (c->probe)
        run_probe(slot, c->probe, row);
    else if (slot->settings->sampling_seconds > 0 && has_undefined_array(c))
        row_conclude(row, "unsupported", "it has no values to verify, so it cannot be timed");
    else
        attempt_run(slot, c, row, &outcome);
    if (json_is(row, "status", "fail"))
        known_mark(slot->settings->known, slot->device, row);
    /* An earlier process on this device passed the twin, and the oracle has already accepted these
     * bits, so the twin need not run again. */
    bool is_settled = earlier && outcome.is_familiar;
    if (outcome.hidden_error > 0 && !is_settled && !slot->settings->recording &&
        json_is(row, "status", "pass"))
        require_exact_twin(slot, c, row);
    else if (outcome.hidden_error > 0 && json_is(row, "status", "fail") && !row_is_finding(row))
        run_twin_of_excused(slot, c, row);
    embedded_withhold_verdict(slot->device, c, row);
    if (slot->settings->sampling_seconds > 0)
        add_timing(slot, c, earlier, &outcome, row);
    attempt_free(&outcome);
    add_file_hashes(c, row);
    if (row_is_failure(row) && !json_is(row, "status", "fail"))
        after_loss(slot, row);
    else
        slot->losses = 0;
    if (row_is_failure(row))
        add_repeat_command(slot, c, row);
    known_mark(slot->settings->known, slot->device, row);
}

cJSON *new_row_for(const cJSON *device, const char *id) {
    cJSON *row = cJSON_CreateObject();
    json_set_text(row, "device", "%s", json_text(device, "id"));
    json_set_text(row, "id", "%s", id);
    return row;
}

cJSON *case_run_alone(const cJSON *device, const run_settings *settings, const test_case *c) {
    worker_slot slot;
    cJSON *row = new_row_for(device, c->id);
    slot_open(&slot, device, settings);
    case_run(&slot, c, NULL, row);
    slot_close(&slot);
    return row;
}
