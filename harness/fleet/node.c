#include "fleet/node.h"

#include "results/journal.h"
#include "results/reading.h"
#include "results/results.h"

#include <ctype.h>
#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SUMMARY_FORMAT "assay-node"
#define SUMMARY_FILE "summary.json"

char *node_directory(const char *fleet_directory, const char *name) {
    return string_format("%s/nodes/%s", fleet_directory, name);
}

bool is_node_name(const char *name) {
    bool is_plain = isalnum((unsigned char)*name) && strcasecmp(name, "all") != 0;
    for (; *name; name++)
        is_plain &= isalnum((unsigned char)*name) || strchr("._-", *name);
    return is_plain;
}

cJSON *node_summary_new(void) {
    cJSON *summary = cJSON_CreateObject();
    json_set_text(summary, "format", SUMMARY_FORMAT);
    json_set_number(summary, "version", 1);
    cJSON_AddFalseToObject(summary, "finished");
    cJSON_AddArrayToObject(summary, "problems");
    cJSON_AddArrayToObject(summary, "devices");
    return summary;
}

static void add_facts(cJSON *facts, const cJSON *run, const cJSON *device) {
    const cJSON *can = json_get(device, "capabilities"), *nvml = json_get(device, "nvml");
    json_set_text(facts, "driver", "%s", json_text(device, "driver"));
    json_set_text(facts, "assay", "%s", json_text(run, "assay_version"));
    json_set_text(facts, "compute units", "%.0f", json_number(can, "compute_units"));
    json_set_text(facts, "memory", "%.0f GiB", ldexp(json_number(can, "memory_bytes"), -30));
    if (json_get(nvml, "vbios"))
        json_set_text(facts, "VBIOS", "%s", json_text(nvml, "vbios"));
    if (json_get(nvml, "ecc"))
        json_set_text(facts, "ECC", "%s", json_flag(nvml, "ecc") ? "on" : "off");
    if (json_get(nvml, "power_limit_w"))
        json_set_text(facts, "power limit", "%.0f W", json_number(nvml, "power_limit_w"));
}

static cJSON *entry_for(cJSON *summary, const cJSON *device) {
    static const char *const keys[] = {"id", "backend", "name", "uuid", "pci"};
    cJSON *entry = (cJSON *)results_device(summary, json_text(device, "id"));
    /* A card that left between the run and the burn has given its number to another. */
    while (entry && !(json_is(entry, "id", json_text(device, "id")) &&
                      same_string(json_text(entry, "uuid"), json_text(device, "uuid"))))
        entry = entry->next;
    if (entry)
        return entry;
    entry = json_add_object(json_get(summary, "devices"));
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (*json_text(device, keys[i]))
            json_set_text(entry, keys[i], "%s", json_text(device, keys[i]));
    cJSON_AddBoolToObject(entry, "gpu", json_flag(json_get(device, "capabilities"), "gpu"));
    cJSON_AddTrueToObject(entry, "judged");
    cJSON_AddObjectToObject(entry, "facts");
    cJSON_AddArrayToObject(entry, "findings");
    cJSON_AddObjectToObject(entry, "seconds");
    cJSON_AddObjectToObject(entry, "rates");
    return entry;
}

static void add_finding(cJSON *findings, const cJSON *row) {
    const char *cause = json_text(row, json_get(row, "cause") ? "cause" : "id");
    cJSON *finding = findings->child;
    while (finding && !json_is(finding, "cause", cause))
        finding = finding->next;
    if (!finding) {
        finding = json_add_object(findings);
        json_set_text(finding, "cause", "%s", cause);
        json_set_text(finding, "id", "%s", json_text(row, "id"));
        json_set_text(finding, "message", "%s", json_text(row, "message"));
        json_set_text(finding, "repeat", "%s", json_text(row, "repeat"));
    }
    json_set_number(finding, "cases", json_number(finding, "cases") + 1);
}

/* A slow card is slow in every process, and bad luck is not. */
static double fastest_process(const cJSON *row) {
    double least = json_number(row, "median_s");
    const cJSON *process;
    cJSON_ArrayForEach(process, json_get(row, "processes")) {
        least = fmin(least, json_number(process, "median_s"));
    }
    return least;
}

static void add_row(cJSON *entry, const cJSON *row) {
    const cJSON *burn = json_get(row, "burn");
    if (row_is_finding(row))
        add_finding(json_get(entry, "findings"), row);
    if (row_is_waiting(row))
        json_set(entry, "judged", cJSON_CreateFalse());
    if (!json_is(row, "status", "pass"))
        return;
    if (fastest_process(row) > 0)
        json_set_number(json_get(entry, "seconds"), json_text(row, "id"), fastest_process(row));
    /* Copies between cards go by how each pair is wired. */
    if (json_number(burn, "per_s") > 0 && !json_get(burn, "from"))
        json_set_number(json_get(entry, "rates"), json_text(row, "id"), json_number(burn, "per_s"));
}

/* The others measure the host more than the card. */
static void add_ceilings(cJSON *rates, const cJSON *device) {
    const cJSON *each;
    cJSON_ArrayForEach(each, json_get(device, "ceilings")) {
        if (each->string && strstr(each->string, "_per_s") && !strstr(each->string, "pageable") &&
            cJSON_IsNumber(each))
            json_set_number(rates, each->string, each->valuedouble);
    }
}

static bool has_device(const cJSON *results, const cJSON *entry) {
    const cJSON *device = results_device(results, json_text(entry, "id"));
    return device && same_string(json_text(device, "uuid"), json_text(entry, "uuid"));
}

void node_summary_add(cJSON *summary, const cJSON *results) {
    const cJSON *run = json_get(results, "run"), *each;
    pointer_list rows = {0};
    results_list_rows(results, &rows);
    if (!json_get(summary, "started"))
        json_set_text(summary, "started", "%s", json_text(run, "started"));
    cJSON_ArrayForEach(each, json_get(results, "problems")) {
        if (cJSON_IsString(each) && !json_lists(summary, "problems", each->valuestring))
            json_add_text(json_get(summary, "problems"), "%s", each->valuestring);
    }
    cJSON_ArrayForEach(each, json_get(summary, "devices")) {
        if (!has_device(results, each))
            json_add_text(json_get(summary, "problems"), "%s %s was gone when the burn began",
                          json_text(each, "id"), json_text(each, "uuid"));
    }
    cJSON_ArrayForEach(each, json_get(results, "devices")) {
        cJSON *entry = entry_for(summary, each);
        bool ran = false;
        add_facts(json_get(entry, "facts"), run, each);
        add_ceilings(json_get(entry, "rates"), each);
        for (size_t i = 0; i < rows.count; i++) {
            if (!json_is(rows.items[i], "device", json_text(each, "id")))
                continue;
            add_row(entry, rows.items[i]);
            ran |= !json_is(rows.items[i], "status", "unsupported");
        }
        if (!ran)
            json_set(entry, "judged", cJSON_CreateFalse());
    }
    free(rows.items);
}

bool node_summary_write(const char *directory, const cJSON *summary, problem *trouble) {
    char *path = string_format("%s/" SUMMARY_FILE, directory);
    bool written = json_write(path, summary, NULL, trouble);
    free(path);
    return written;
}

/* A journal is newer than the results beside it. Says whether either is there. */
static bool add_what_is_left(cJSON *summary, const char *directory, const char *folder) {
    problem trouble;
    char *path = string_format("%s/%s/results.json", directory, folder);
    char *journal_path = string_format("%s.journal", path);
    FILE *file = fopen(journal_path, "re");
    bool is_there = file || access(path, F_OK) == 0;
    cJSON *results = file ? journal_replay(file) : is_there ? results_read(path, &trouble) : NULL;
    if (file || (is_there && !results))
        json_set(summary, "finished", cJSON_CreateFalse());
    if (file && results)
        results_conclude(results);
    if (results)
        node_summary_add(summary, results);
    else if (is_there && !file)
        json_add_text(json_get(summary, "problems"), "%s", trouble.message);
    if (file)
        fclose(file);
    cJSON_Delete(results);
    free(journal_path);
    free(path);
    return is_there;
}

cJSON *node_summary_read(const char *directory) {
    problem trouble;
    /* Opening it makes NFS forget that a file was absent. */
    DIR *listing = opendir(directory);
    if (listing)
        closedir(listing);
    char *path = string_format("%s/" SUMMARY_FILE, directory);
    bool has_begun = access(path, F_OK) == 0;
    cJSON *own = has_begun ? json_read_document(path, SUMMARY_FORMAT, &trouble) : NULL;
    free(path);
    if (json_flag(own, "finished") && cJSON_IsArray(json_get(own, "problems")) &&
        cJSON_IsArray(json_get(own, "devices")))
        return own;
    cJSON *summary = node_summary_new();
    json_set(summary, "finished", cJSON_CreateBool(!has_begun));
    if (has_begun && !own)
        json_add_text(json_get(summary, "problems"), "%s", trouble.message);
    cJSON_Delete(own);
    has_begun |= add_what_is_left(summary, directory, ".");
    has_begun |= add_what_is_left(summary, directory, NODE_BURN_FOLDER);
    if (has_begun)
        return summary;
    cJSON_Delete(summary);
    return NULL;
}
