#include "supervise/worker_slot.h"

#include "supervise/crash_record.h"
#include "supervise/devices.h"
#include "supervise/without.h"

#include <assay/base.h>

#include <math.h>

enum { MAX_FAILED_STARTS = 3, MAX_SHORTAGES = 3, COMPILE_TIMEOUTS = 3 };

void slot_open(worker_slot *slot, const cJSON *device, const run_settings *settings) {
    *slot = (worker_slot){device, device_read(device), .settings = settings};
}

void slot_close(worker_slot *slot) {
    worker_stop(&slot->worker);
}

cJSON *new_request(const char *kind) {
    cJSON *request = cJSON_CreateObject();
    json_set_text(request, "request", "%s", kind);
    return request;
}

static bool start_on_device(worker_slot *slot) {
    const recording_options *recording = slot->settings->recording;
    if (!worker_start(&slot->worker, slot->device, recording ? recording->descriptor : -1,
                      slot->settings->spare, &slot->start_trouble))
        return false;
    slot->starts++;
    cJSON *request = new_request("open");
    cJSON *reply = NULL;
    json_set_text(request, "device", "%s", slot->facts.id);
    cJSON_AddNumberToObject(request, "protocol", PROTOCOL_VERSION);
    if (!slot->facts.is_adapted) {
        cJSON_AddNumberToObject(request, "slot", slot->number);
        cJSON_AddBoolToObject(request, "record", recording != NULL);
    }
    if (slot->worker.crash_record >= 0)
        cJSON_AddNumberToObject(request, "crash_record", CRASH_RECORD_DESCRIPTOR);
    if (recording && recording->imitates)
        json_set(request, "imitate", cJSON_Duplicate(slot->device, true));
    worker_exchange(&slot->worker, request, START_SECONDS, &reply, &slot->start_trouble);
    bool opened = json_is(reply, "status", "ok");
    if (reply && !opened) {
        problem_set(&slot->start_trouble, "%s", json_text(reply, "message"));
        worker_stop(&slot->worker);
    }
    cJSON_Delete(reply);
    return opened;
}

bool slot_has_worker(worker_slot *slot, row_draft *row) {
    while (!slot->worker.pid && slot->failed_starts < MAX_FAILED_STARTS && !slot->is_crowded_out &&
           !stop_requested) {
        slot->failed_starts = start_on_device(slot) ? 0 : slot->failed_starts + 1;
        slot->is_crowded_out = slot->has_company && slot->failed_starts > 0;
        if (slot->failed_starts == MAX_FAILED_STARTS)
            problem_set(&slot->start_trouble, "the device did not start in %d tries: %s",
                        MAX_FAILED_STARTS, slot->start_trouble.message);
    }
    if (!slot->worker.pid && stop_requested)
        row_conclude(row, STATUS_NOT_RUN, "the run was stopped");
    else if (!slot->worker.pid)
        row_conclude(row, STATUS_NOT_RUN, "%s", slot->start_trouble.message);
    return slot->worker.pid;
}

bool slot_is_fresh(const worker_slot *slot) {
    return slot->worker.serial == 1;
}

/* Concludes the row from a reply that does not answer its request. */
static void conclude_unanswered(worker_slot *slot, const worker_reply *reply, bool lacks,
                                row_draft *row) {
    bool is_valid = lacks || reply->status & (REPLY_UNSUPPORTED | REPLY_ERROR);
    slot->is_crowded_out |=
        slot->has_company && (same_string(reply->missing, ASSAY_DEVICE_MEMORY) ||
                              same_string(reply->missing, ASSAY_HOST_MEMORY));
    if (lacks)
        row_conclude_missing(row, reply->missing, reply->message);
    else if (is_valid)
        row_conclude(row, reply->status == REPLY_ERROR ? STATUS_ERROR : STATUS_UNSUPPORTED, "%s",
                     *reply->message ? reply->message : "the worker gave no reason");
    else
        row_conclude(row, STATUS_ERROR,
                     "the worker's reply has the status '%.40s', which is not one for this request",
                     json_text(reply->details, "status"));
    if (reply->wants_restart || !is_valid)
        worker_stop(&slot->worker);
}

worker_reply slot_ask(worker_slot *slot, cJSON *request, unsigned answers, row_draft *row) {
    static const struct {
        row_status status;
        symptom seen;
    } losses[] = {[CRASHED] = {STATUS_CRASH, SYMPTOM_NONE},
                  [DIED_OF_SIGNAL] = {STATUS_CRASH, SYMPTOM_SIGNAL},
                  [TIMED_OUT] = {STATUS_TIMEOUT, SYMPTOM_HANG},
                  [COMPILER_TIMED_OUT] = {STATUS_TIMEOUT, SYMPTOM_COMPILER_HANG},
                  [STARVED] = {STATUS_NOT_RUN, SYMPTOM_NONE},
                  [STOPPED] = {STATUS_NOT_RUN, SYMPTOM_NONE}};
    problem trouble;
    cJSON *details = NULL, *crash = NULL;
    double listed = known_timeout(slot->settings->known, &slot->facts, row);
    double timeout = fmin(listed, slot->settings->timeout);
    /* Statements that hang a kernel can hang its compiler too. */
    slot->worker.compile_seconds = row->statements ? COMPILE_TIMEOUTS * listed : 0;
    exchange_outcome outcome = worker_exchange_traced(
        &slot->worker, request, timeout + 2 * slot->settings->sampling_seconds, &details, &crash,
        &trouble);
    if (outcome != ANSWERED) {
        row_conclude(row, losses[outcome].status, "%s", trouble.message);
        row->symptom = losses[outcome].seen;
        row_set_crash(row, crash);
        slot->is_crowded_out |= slot->has_company && outcome == STARVED;
        /* A shortage with no other worker running already leaves the job undone. Give up after a
         * few, since each may take a whole timeout. */
        if (outcome == STARVED && !slot->has_company && ++slot->shortages >= MAX_SHORTAGES)
            slot_give_up(slot, trouble.message);
        return reply_read(NULL);
    }
    worker_reply reply = reply_read(details);
    /* An answer computed without the "missing" library or resource is not the one that was asked
     * for. */
    bool lacks = *reply.missing && reply.status & (REPLY_OK | REPLY_UNSUPPORTED);
    if (reply.status & answers && !lacks)
        return reply;
    conclude_unanswered(slot, &reply, lacks, row);
    cJSON_Delete(details);
    return reply_read(NULL);
}

worker_reply slot_ask_for_verdict(worker_slot *slot, cJSON *request, row_draft *row) {
    worker_reply reply = slot_ask(slot, request, REPLY_PASS | REPLY_FAIL, row);
    if (reply.details)
        row_conclude(row, reply.status == REPLY_PASS ? STATUS_PASS : STATUS_FAIL, "%s",
                     reply.message);
    return reply;
}

void slot_give_up(worker_slot *slot, const char *reason) {
    worker_stop(&slot->worker);
    slot->failed_starts = MAX_FAILED_STARTS;
    problem_set(&slot->start_trouble, "%s", reason);
}
