#include "worker/worker.h"

#include "probes/probes.h"
#include "protocol/channel.h"
#include "worker/builtins/programs.h"
#include "worker/burn/burn.h"
#include "worker/ceilings/ceilings.h"
#include "worker/crash_handler.h"
#include "worker/hardware/launch.h"
#include "worker/health.h"
#include "worker/nvml.h"
#include "worker/pinned_copy.h"
#include "worker/pocl_host.h"
#include "worker/preamble.h"

#include <assay_recording.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

static cJSON *reply_with(const char *status) {
    cJSON *reply = cJSON_CreateObject();
    json_set_text(reply, "status", "%s", status);
    return reply;
}

void reply_set_missing(cJSON *reply, const char *name) {
    if (name)
        json_set_text(reply, "missing", "%s", name);
}

cJSON *failure_reply(assay_status status, const char *own_error) {
    static const char *const raised[] = {[ASSAY_ERROR_VALUE] = "value",
                                         [ASSAY_ERROR_SHAPE] = "shape",
                                         [ASSAY_ERROR_TYPE] = "type",
                                         [ASSAY_ERROR_INDEX] = "index"};
    bool is_raised = status < COUNT_OF(raised);
    const char *missing = !own_error                     ? assay_last_missing()
                          : status == ASSAY_ERROR_MEMORY ? ASSAY_HOST_MEMORY
                                                         : NULL;
    cJSON *reply = reply_with(is_raised                                      ? "raised"
                              : status == ASSAY_ERROR_UNSUPPORTED || missing ? "unsupported"
                                                                             : "error");
    json_set_text(reply, "message", "%s", own_error ? own_error : assay_last_error());
    reply_set_missing(reply, missing);
    if (is_raised)
        json_set_text(reply, "kind", "%s", raised[status]);
    /* After a driver's error the context may be lost, and the next case would get the blame. */
    if (status == ASSAY_ERROR_DRIVER || status == ASSAY_ERROR_MEMORY)
        cJSON_AddTrueToObject(reply, "restart");
    return reply;
}

static void report_compiling(void *link, bool compiling) {
    crash_handler_renew();
    cJSON *event = cJSON_CreateObject();
    cJSON_AddBoolToObject(event, "compiling", compiling);
    channel_send(link, event);
}

/* Otherwise NVRTC takes its memory from the system anew for each kernel. */
static void keep_freed_memory(void) {
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 128 << 20);
}

static cJSON *open_reply(channel *link, const cJSON *request, assay_device **device) {
    const char *id = json_text(request, "device");
    const cJSON *imitated = json_get(request, "imitate");
    assay_device_info info;
    if (json_get(request, "crash_record"))
        crash_handler_start((int)json_integer(json_get(request, "crash_record")));
    if (strstr(id, "opencl") && !imitated)
        opencl_caches_prepare((int)json_integer(json_get(request, "slot")));
    if (strstr(id, "cuda"))
        keep_freed_memory();
    assay_status status = imitated ? assay_recording_imitate(info_from_json(imitated, &info),
                                                             RECORDING_DESCRIPTOR, device)
                                   : assay_device_open(id, device);
    problem trouble;
    if (status == ASSAY_OK && !imitated && !pocl_check_host(*device, &trouble))
        return failure_reply(ASSAY_ERROR_UNSUPPORTED, trouble.message);
    if (status == ASSAY_OK && json_flag(request, "record") && !imitated)
        status = assay_recording_start(*device, RECORDING_DESCRIPTOR);
    if (status != ASSAY_OK)
        return failure_reply(status, NULL);
    assay_device_on_compile(*device, report_compiling, link);
    return reply_with("ok");
}

static cJSON *probe_reply(assay_device *device, const char *name) {
    static const char *const statuses[] = {"pass", "fail", "unsupported"};
    probe_function *found = probe_named(name);
    if (!found)
        return failure_reply(ASSAY_ERROR_UNSUPPORTED, "this worker has no such probe");
    assay_device_rehearse(device, false);
    preamble_forget(); /* some probes count the device's memory */
    probe_report report = {.message = ""};
    probe_verdict verdict = found(device, &report);
    cJSON *reply = reply_with(statuses[verdict]);
    json_set_text(reply, "message", "%s", report.message);
    reply_set_missing(reply, report.missing);
    cJSON_AddBoolToObject(reply, "restart", verdict == PROBE_FAIL);
    cJSON *measurements =
        report.measurements[0].name ? cJSON_AddObjectToObject(reply, "measurements") : NULL;
    for (int i = 0; i < MAX_MEASUREMENTS && report.measurements[i].name; i++)
        cJSON_AddNumberToObject(measurements, report.measurements[i].name,
                                report.measurements[i].value);
    return reply;
}

static cJSON *build_reply(assay_device *device) {
    assay_device_rehearse(device, false);
    builtins_build_precompiled(device);
    return reply_with("ok");
}

static cJSON *sensors_reply(const cJSON *request) {
    problem trouble;
    cJSON *found = NULL;
    if (json_is(request, "action", "open"))
        found = nvml_open(json_text(request, "uuid"), json_text(request, "pci"), &trouble);
    else if (json_is(request, "action", "identify"))
        found = nvml_identify(json_text(request, "uuid"), json_text(request, "pci"));
    else if (json_is(request, "action", "start"))
        nvml_start_watching();
    else if (json_is(request, "action", "count"))
        found = nvml_count();
    else
        found = nvml_stop_watching(json_number(request, "from_s"), json_number(request, "until_s"));
    if (!found && json_is(request, "action", "open"))
        return failure_reply(ASSAY_ERROR_UNSUPPORTED, trouble.message);
    cJSON *reply = reply_with("ok");
    if (found)
        json_set(reply, "sensors", found);
    return reply;
}

static cJSON *answer(channel *link, const cJSON *request, assay_device **device) {
    if (json_is(request, "request", "survey"))
        return survey_reply(json_text(request, "backend"));
    if (json_is(request, "request", "open") && !*device)
        return open_reply(link, request, device);
    assay_status status = *device ? opencl_caches_bind(*device) : ASSAY_OK;
    if (status != ASSAY_OK)
        return failure_reply(status, NULL);
    if ((json_is(request, "request", "run") || json_is(request, "request", "precompile")) &&
        *device)
        return run_reply(*device, request);
    if (json_is(request, "request", "build") && *device)
        return build_reply(*device);
    if (json_is(request, "request", "probe") && *device)
        return probe_reply(*device, json_text(request, "name"));
    if (json_is(request, "request", "unit") && *device)
        return unit_reply(*device, request);
    if (json_is(request, "request", "ceiling") && *device)
        return ceiling_reply(*device, request);
    if (json_is(request, "request", "burn") && *device)
        return burn_reply(*device, request);
    if (json_is(request, "request", "health"))
        return health_reply(request);
    if (json_is(request, "request", "sensors"))
        return sensors_reply(request);
    return failure_reply(ASSAY_ERROR_DRIVER, "the worker did not expect this request");
}

static double current_serial;

/* Replies before the worker exits, which would otherwise count as a crash of the device. Allocates
 * nothing. */
static void reply_out_of_memory(void) {
    char line[256];
    int length = snprintf(line, sizeof line,
                          "{\"serial\":%.0f,\"status\":\"unsupported\",\"restart\":true,"
                          "\"missing\":\"%s\",\"message\":\"out of host memory\"}\n",
                          current_serial, ASSAY_HOST_MEMORY);
    send(CHANNEL_DESCRIPTOR, line, (size_t)length, MSG_NOSIGNAL);
}

int worker_main(char **command) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* A compiler that held the channel open would hide this process's death. */
    for (int descriptor = CHANNEL_DESCRIPTOR; descriptor <= OUTPUTS_DESCRIPTOR; descriptor++) {
        if (fcntl(descriptor, F_SETFD, *command ? 0 : FD_CLOEXEC) != 0) {
            fputs("assay: 'worker' is started by assay itself\n", stderr);
            return EXIT_BAD_INPUT;
        }
    }
    if (*command) {
        execvp(*command, command);
        fprintf(stderr, "cannot run %s: %s\n", *command, strerror(errno));
        return EXIT_NOT_DONE;
    }
    channel link = {.descriptor = CHANNEL_DESCRIPTOR};
    assay_device *device = NULL;
    receive_outcome outcome;
    do {
        cJSON *request = NULL;
        outcome =
            channel_receive(&link, nvml_is_watching() ? NVML_READING_MILLISECONDS : -1, &request);
        if (outcome == RECEIVE_WAITING && nvml_is_watching())
            nvml_take_reading();
        if (outcome == RECEIVED) {
            current_serial = json_number(request, "serial");
            before_memory_stop = reply_out_of_memory;
            cJSON *reply = answer(&link, request, &device);
            cJSON_AddNumberToObject(reply, "serial", current_serial);
            channel_send(&link, reply);
            before_memory_stop = NULL;
        }
        cJSON_Delete(request);
    } while (outcome == RECEIVED || outcome == RECEIVE_WAITING);
    builtins_forget();
    burn_forget();
    preamble_forget();
    pinned_copy_forget();
    assay_device_close(device);
    text_free(&link.pending);
    return EXIT_OK;
}
