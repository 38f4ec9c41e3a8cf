#include "supervise/case_run.h"

#include "judge/embedded.h"
#include "results/costs.h"
#include "results/results.h"
#include "results/timing.h"
#include "supervise/attempt.h"
#include "supervise/kernel_excuse.h"
#include "supervise/repeats.h"
#include "supervise/unit_check.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LOSSES_BEFORE_DEVICE_CHECK = 3 };

static const char simplest_case[] = "a + a; a=f32[4]";

static void run_probe(worker_slot *slot, const char *name, row_draft *row) {
    if (!slot_has_worker(slot, row))
        return;
    cJSON *request = new_request("probe");
    json_set_text(request, "name", "%s", name);
    worker_reply reply = slot_ask_for_verdict(slot, request, row);
    if (reply.status == REPLY_FAIL)
        row->symptom = SYMPTOM_PROBE;
    if (json_get(reply.details, "measurements"))
        json_set(row->json, "measurements",
                 cJSON_DetachItemFromObject(reply.details, "measurements"));
    if (reply.wants_restart)
        worker_stop(&slot->worker);
    cJSON_Delete(reply.details);
}

/* Returns the twin's hidden error. Its terms are integers, so a hidden error below 1 means that any
 * lost term would show. */
static double run_twin(worker_slot *slot, const test_case *c, bool sparse, row_draft *row) {
    problem trouble;
    char *id = case_twin_id(c, sparse);
    test_case *twin = id ? case_parse(id, &trouble) : NULL;
    attempt outcome = {.is_twin = true, .hidden_error = twin ? 0 : INFINITY};
    free(id);
    if (twin) {
        json_set_text(row->json, "twin", "%s", twin->id);
        attempt_run(slot, twin, row, &outcome);
    }
    if (row->status != STATUS_PASS) {
        row->in_twin = true;
        row_explain(row, "in its exact twin, %s", row->message);
    }
    attempt_free(&outcome);
    case_free(twin);
    return outcome.hidden_error;
}

static void require_exact_twin(worker_slot *slot, const test_case *c, row_draft *row) {
    for (int sparse = 0; sparse <= 1; sparse++)
        if (run_twin(slot, c, sparse, row) < 1 || row->status != STATUS_PASS)
            return;
    row_leave_undecided(
        row,
        "its bound could hide lost terms and no twin of it is exact, so a pass would "
        "prove little%s",
        c->kernel ? "; give it a tolerance with atol or rtol" : "");
}

/* An excuse may cover a rough sum, but not a lost term. */
static void run_twin_of_excused(worker_slot *slot, const test_case *c, row_draft *row) {
    row_draft twin = row_copy(row);
    twin.json = cJSON_Duplicate(row->json, true);
    twin.owns_json = true;
    row_forget_verdict(&twin);
    twin.status = STATUS_PASS;
    require_exact_twin(slot, c, &twin);
    if (draft_standing(&twin) == ROW_FINDING || draft_standing(&twin) == ROW_NOT_SHOWN) {
        row_adopt(row, &twin);
        json_set_optional(row->json, "twin", json_text(twin.json, "twin"));
        json_set_optional(row->json, "note", json_text(twin.json, "note"));
    }
    row_free(&twin);
}

static void add_file_hashes(const test_case *c, row_draft *row) {
    for (const operand *o = c->operands; o < c->operands + c->operand_count; o++) {
        if (!o->path)
            continue;
        json_set_text(json_object_in(row->json, "sha256"), (const char[]){o->letter, '\0'}, "%s",
                      o->sha256);
    }
    for (int i = 0; c->kernel && i < c->kernel->file_count; i++) {
        char *path = string_format("%s", c->kernel->files[i]->path);
        repair_utf8(path);
        json_set_text(json_object_in(row->json, "sources"), path, "%s",
                      c->kernel->files[i]->sha256);
        free(path);
    }
}

static void add_repeat_command(const worker_slot *slot, const test_case *c, row_draft *row) {
    text command = {0};
    text_add(&command, "assay eval -d ");
    if (program_named(slot->facts.id))
        text_add_quoted(&command, slot->facts.id);
    else
        text_add(&command, "%s", slot->facts.id);
    text_add(&command, " ");
    if (!slot->settings->known)
        text_add(&command, "--strict ");
    if (slot->settings->seed != DEFAULT_SEED)
        text_add(&command, "--seed %" PRIu64 " ", slot->settings->seed);
    text_add(&command, "%s", c->id[0] == '-' ? "-- " : "");
    text_add_quoted(&command, c->id);
    json_set_text(row->json, "repeat", "%s", text_view(&command));
    text_free(&command);
}

/* After several crashes, errors or timeouts in a row, checks that the device still runs a trivial
 * case. A dead device would otherwise cost a timeout for each remaining case. */
static void after_loss(worker_slot *slot) {
    problem trouble;
    if (++slot->losses < LOSSES_BEFORE_DEVICE_CHECK)
        return;
    test_case *c = or_stop(case_parse(simplest_case, &trouble));
    row_draft trivial = row_scratch("");
    attempt outcome = {.is_twin = true};
    attempt_run(slot, c, &trivial, &outcome);
    attempt_free(&outcome);
    problem_set(&trouble, "the device no longer runs even '%s': %s", c->id, trivial.message);
    if (status_is_failure(trivial.status) && trivial.status != STATUS_FAIL)
        slot_give_up(slot, trouble.message);
    slot->losses = 0;
    row_free(&trivial);
    case_free(c);
}

/* The process's entry for the row. NULL, with the row concluded, unless the case passed and its
 * times can be true. */
static cJSON *read_timing(const worker_slot *slot, const attempt *outcome, row_draft *row) {
    problem trouble;
    if (row->status == STATUS_PASS && outcome->reply.status == REPLY_RAISED)
        row_conclude(row, STATUS_UNSUPPORTED,
                     "its right answer is an error, so it cannot be timed");
    if (row->status != STATUS_PASS)
        return NULL;
    cJSON *process =
        timing_read_process(outcome->reply.details, slot->device, outcome->elapsed, &trouble);
    if (!process)
        row_conclude(row, STATUS_ERROR, "%s", trouble.message);
    else if (outcome->sensors)
        json_set(process, "sensors", cJSON_Duplicate(outcome->sensors, true));
    return process;
}

static bool has_undefined_array(const test_case *c) {
    bool found = false;
    for (int i = 0; i < c->result_count; i++)
        found |= c->results[i].undefined;
    return found;
}

static void run_with_twins(worker_slot *slot, const test_case *c, bool has_passed_before,
                           attempt *outcome, row_draft *row) {
    const char *lacking =
        case_generated(c)
            ? generated_lacks(case_generated(c), json_get(slot->device, "capabilities"))
            : NULL;
    if (slot->facts.is_adapted && (c->probe || c->kernel || c->width || c->index_bits))
        row_conclude(row, STATUS_UNSUPPORTED,
                     "probes, kernels, and the options index and width, are only for libassay");
    else if (lacking)
        row_conclude(row, STATUS_UNSUPPORTED, "%s has no %s", slot->facts.id, lacking);
    else if (slot->facts.is_adapted && case_has_loose_bools(c))
        row_conclude(row, STATUS_UNSUPPORTED,
                     "the array API leaves open what a bool's byte other than 0 or 1 means");
    else if (c->unit)
        unit_check(slot, c->unit, c->operations, slot->settings->seed, row);
    else if (c->probe)
        run_probe(slot, c->probe, row);
    else if (slot->settings->sampling_seconds > 0 && has_undefined_array(c))
        row_conclude(row, STATUS_UNSUPPORTED, "it has no values to verify, so it cannot be timed");
    else
        attempt_run(slot, c, row, outcome);
    if (row->status == STATUS_FAIL)
        known_mark(slot->settings->known, &slot->facts, row);
    if (case_generated(c))
        kernel_excuse(slot, case_generated(c), row);
    /* An earlier process on this device passed the twin, and the oracle has already accepted these
     * bits, so the twin need not run again. */
    bool is_settled = has_passed_before && outcome->was_verified;
    /* The user's tolerance has replaced the bounds that could hide a term. */
    if (c->tolerance.given)
        outcome->hidden_error = 0;
    if (outcome->hidden_error > 0 && !is_settled && !slot->settings->recording &&
        row->status == STATUS_PASS)
        require_exact_twin(slot, c, row);
    else if (outcome->hidden_error > 0 && row->status == STATUS_FAIL &&
             draft_standing(row) == ROW_EXCUSED)
        run_twin_of_excused(slot, c, row);
    embedded_withhold_verdict(&slot->facts, c, row);
}

void case_run(worker_slot *slot, const test_case *c, const cJSON *earlier, cJSON *json) {
    row_draft row = row_begin(json);
    attempt outcome = {0};
    bool is_timed = slot->settings->sampling_seconds > 0;
    run_with_twins(slot, c, earlier, &outcome, &row);
    cJSON *process = is_timed ? read_timing(slot, &outcome, &row) : NULL;
    if (status_is_failure(row.status) && row.status != STATUS_FAIL)
        after_loss(slot);
    else
        slot->losses = 0;
    if (status_is_failure(row.status))
        add_repeat_command(slot, c, &row);
    known_mark(slot->settings->known, &slot->facts, &row);
    add_file_hashes(c, &row);
    json_set_optional(json, "name", c->name);
    row_write(&row);
    row_free(&row);
    if (is_timed) {
        bool has_samples = json_get(outcome.reply.details, "samples_s");
        json_set_text(json, "cache", "%s", c->hot_cache ? "hot" : "cold");
        char *work = c->kernel ? case_work_id(c) : NULL;
        json_set_optional(json, "variant_of", work);
        free(work);
        costs_add(json, c, has_samples ? &outcome.result_bytes : NULL);
        repeats_join(slot, c, earlier, process, json);
    }
    attempt_free(&outcome);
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
