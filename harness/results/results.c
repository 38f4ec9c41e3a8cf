#include "results/results.h"

#include "base/files.h"
#include "measure/cliffs.h"

#include <omp.h>
#include <reference/reference.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

bool row_is_failure(const cJSON *row) {
    static const char *const failures[] = {"fail", "crash", "timeout", "error"};
    return find_name(json_text(row, "status"), failures, COUNT_OF(failures)) >= 0;
}

bool row_is_finding(const cJSON *row) {
    return row_is_failure(row) && !json_get(row, "known") && !json_flag(row, "advisory");
}

bool row_is_waiting(const cJSON *row) {
    return json_is(row, "status", "not_run") || json_get(row, "unfinished");
}

static void add_strings(cJSON *object, const char *key, const pointer_list *strings) {
    cJSON *array = cJSON_AddArrayToObject(object, key);
    for (size_t i = 0; i < strings->count; i++)
        json_add_text(array, "%s", (const char *)strings->items[i]);
}

/* Sets the rest of the first line in a system file that has `label`, from the first `opener` on. */
static void set_from_file(cJSON *object, const char *key, const char *path, const char *label,
                          const char *opener) {
    text content = {0};
    problem ignored;
    const char *line =
        file_read(path, 16 << 20, &content, &ignored) ? strstr(content.bytes, label) : NULL;
    const char *value = line ? strstr(line, opener) : NULL;
    value = value ? value + strlen(opener) : "unknown";
    json_set_text(object, key, "%.*s", (int)strcspn(value, "\"\n"), value);
    text_free(&content);
}

static cJSON *describe_machine(const struct utsname *system) {
    cJSON *machine = cJSON_CreateObject();
    set_from_file(machine, "os", "/etc/os-release", "PRETTY_NAME", "=\"");
    json_set_text(machine, "kernel", "%s %s", system->sysname, system->release);
    json_set_text(machine, "architecture", "%s", system->machine);
    set_from_file(machine, "processor", "/proc/cpuinfo", "model name", ": ");
    cJSON_AddNumberToObject(machine, "cores", omp_get_num_procs());
    cJSON_AddNumberToObject(machine, "memory_bytes",
                            (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE));
    if (getenv("CUDA_VISIBLE_DEVICES"))
        json_set_text(machine, "cuda_visible_devices", "%s", getenv("CUDA_VISIBLE_DEVICES"));
    return machine;
}

cJSON *results_header(const char *command, const selection *chosen, const cJSON *found,
                      bool strict) {
    char started[32];
    struct tm now;
    struct utsname system = {0};
    strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&(time_t){time(NULL)}, &now));
    uname(&system);

    cJSON *results = cJSON_CreateObject();
    json_set_text(results, "format", "assay-results");
    cJSON_AddNumberToObject(results, "version", 1);
    cJSON *run = cJSON_AddObjectToObject(results, "run");
    json_set_text(run, "started", "%s", started);
    json_set_text(run, "host", "%s", system.nodename);
    cJSON_AddNumberToObject(run, "seed", (double)chosen->seed);
    json_set_text(run, "level", "%s", level_names[chosen->level]);
    json_set_text(run, "assay_version", "%s", ASSAY_VERSION);
    json_set_text(run, "command", "%s", command);
    cJSON_AddBoolToObject(run, "strict", strict);
    cJSON *asked = cJSON_AddObjectToObject(run, "selection");
    add_strings(asked, "devices", &chosen->devices);
    add_strings(asked, "suites", &chosen->suites);
    add_strings(asked, "suite_files", &chosen->suite_files);
    add_strings(asked, "patterns", &chosen->patterns);
    add_strings(asked, "cases", &chosen->cases);
    cJSON_AddFalseToObject(run, "complete");
    json_set(run, "machine", describe_machine(&system));
    cJSON *oracle = cJSON_AddObjectToObject(run, "oracle");
    json_set_text(oracle, "MPFR", "%s", ref_mpfr_version());
    json_set_text(oracle, "MPC", "%s", ref_mpc_version());
    for (const cJSON *member = found->child; member; member = member->next)
        json_set(results, member->string, cJSON_Duplicate(member, true));
    for (int table = 0; table < TABLE_COUNT; table++)
        cJSON_AddArrayToObject(results, table_names[table]);
    return results;
}

bool results_are_sound(const cJSON *results) {
    static const char *const lists[] = {"checks", "benchmarks", "devices", "problems"};
    bool sound =
        json_is(results, "format", "assay-results") && cJSON_IsObject(json_get(results, "run"));
    for (size_t i = 0; i < COUNT_OF(lists) && sound; i++) {
        const cJSON *list = json_get(results, lists[i]);
        sound = cJSON_IsArray(list);
        for (const cJSON *each = sound ? list->child : NULL; each; each = each->next)
            sound &= same_string(lists[i], "problems") ? cJSON_IsString(each)
                                                       : *json_text(each, "id") != 0;
    }
    return sound;
}

void results_list_rows(const cJSON *results, pointer_list *rows) {
    rows->count = 0;
    for (int table = 0; table < TABLE_COUNT; table++) {
        cJSON *row;
        cJSON_ArrayForEach(row, json_get(results, table_names[table])) {
            list_add(rows, row);
        }
    }
}

static void conclude_ceilings(cJSON *results, cJSON *device) {
    const cJSON *ceilings = json_get(device, "ceilings"), *failure;
    if (json_get(ceilings, "copy_bytes_per_s"))
        json_set(device, "copy_bytes_per_s",
                 cJSON_CreateNumber(json_number(ceilings, "copy_bytes_per_s")));
    /* Another library does not answer for libassay's kernels. */
    if (json_get(ceilings, "measured_on"))
        return;
    cJSON_ArrayForEach(failure, json_get(ceilings, "failed")) {
        if (failure->string && cJSON_IsString(failure))
            json_add_text(json_get(results, "problems"), "%s: measuring %s failed: %s",
                          json_text(device, "id"), failure->string, failure->valuestring);
    }
}

/* Says whether every one of its rows ran. */
static bool conclude_device(cJSON *results, const cJSON *device) {
    const char *id = json_text(device, "id");
    const cJSON *first_not_run = NULL, *first_unfinished = NULL;
    int ran = 0, not_run = 0, unfinished = 0;
    for (int table = 0; table < TABLE_COUNT; table++) {
        const cJSON *row;
        cJSON_ArrayForEach(row, json_get(results, table_names[table])) {
            if (!json_is(row, "device", id))
                continue;
            ran += json_is(row, "status", "pass") || row_is_failure(row);
            if (json_is(row, "status", "not_run") && not_run++ == 0)
                first_not_run = row;
            if (json_get(row, "unfinished") && unfinished++ == 0)
                first_unfinished = row;
        }
    }
    if (not_run)
        json_add_text(json_get(results, "problems"), "%s: %d not run: %s", id, not_run,
                      json_text(first_not_run, "message"));
    else if (unfinished)
        json_add_text(json_get(results, "problems"), "%s: %d timed in too few processes: %s", id,
                      unfinished, json_text(first_unfinished, "unfinished"));
    else if (!ran && !json_get(json_get(results, "run"), "shard"))
        json_add_text(json_get(results, "problems"), "%s ran no case", id);
    return !not_run && !unfinished;
}

void results_conclude(cJSON *results) {
    bool complete = true;
    cJSON *device;
    cJSON_ArrayForEach(device, json_get(results, "devices")) {
        complete &= conclude_device(results, device);
        conclude_ceilings(results, device);
        results_find_causes(results, device);
        cliffs_mark(json_get(results, "benchmarks"), device);
    }
    if (json_get(results, "run"))
        json_set(json_get(results, "run"), "complete", cJSON_CreateBool(complete));
}

enum exit_status results_exit_status(const cJSON *results) {
    for (int table = 0; table < TABLE_COUNT; table++) {
        const cJSON *row;
        cJSON_ArrayForEach(row, json_get(results, table_names[table])) {
            if (row_is_finding(row))
                return EXIT_FINDINGS;
        }
    }
    return cJSON_GetArraySize(json_get(results, "problems")) ? EXIT_NOT_DONE : EXIT_WELL;
}
