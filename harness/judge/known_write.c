/* Turns a run's findings into known defects. */
#include "base/files.h"
#include "judge/known.h"
#include "results/results.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static cJSON *read_or_start(const char *path, problem *trouble) {
    if (access(path, F_OK) != 0)
        return or_stop(
            cJSON_Parse("{\"format\": \"assay-known-defects\", \"version\": 1, \"defects\": []}"));
    cJSON *document = json_read_document(path, "assay-known-defects", trouble);
    if (!document || cJSON_IsArray(json_get(document, "defects")))
        return document;
    problem_set(trouble, "%s: \"defects\" must be a list", path);
    cJSON_Delete(document);
    return NULL;
}

bool known_may_write(const char *path, problem *trouble) {
    cJSON *document = read_or_start(path, trouble);
    bool allowed =
        document ||
        REJECT(trouble, "%s\nIt is left alone; give --write-known another file", trouble->message);
    cJSON_Delete(document);
    return allowed && file_may_create(path, trouble);
}

/* The range has no upper end, since nobody knows yet which version will fix the defect. */
static cJSON *from_version(const char *described) {
    const char *version = version_in(described);
    cJSON *range = cJSON_CreateObject();
    if (version)
        json_set_text(range, "from", "%.*s", (int)strspn(version, "0123456789."), version);
    return range;
}

/* Records the driver and one library: the BLAS if the case used it, and otherwise the compiler. */
static void add_software(cJSON *defect, const cJSON *device, const cJSON *row) {
    const cJSON *library = NULL, *each;
    cJSON_ArrayForEach(each, json_get(device, "libraries")) {
        bool compiles = !each->prev->next && !json_is(device, "backend", "opencl");
        if (compiles || strstr(json_text(row, "via"), json_text(each, "name")))
            library = each;
    }
    json_set(defect, "driver", from_version(json_text(device, "driver")));
    if (library)
        json_set_text(json_set(defect, "library", from_version(json_text(library, "version"))),
                      "name", "%s", json_text(library, "name"));
}

static cJSON *entry_for(const cJSON *results, const cJSON *device, const cJSON *row) {
    const cJSON *elements = json_get(json_get(row, "failure"), "elements");
    const char *message = json_text(row, "message");
    cJSON *defect = cJSON_CreateObject();
    json_set_text(defect, "name", "%s", json_text(row, "cause"));
    json_set_text(defect, "reason", "%s, as seen on %.10s", json_text(row, "cause"),
                  json_text(json_get(results, "run"), "started"));
    cJSON *which = cJSON_AddObjectToObject(defect, "device");
    json_set_text(which, "backend", "%s", json_text(device, "backend"));
    if (*json_text(device, "name"))
        json_set_text(which, "name", "%s", json_text(device, "name"));
    add_software(defect, device, row);
    json_set_text(defect, "status", "%s", json_text(row, "status"));
    json_add_text(cJSON_AddArrayToObject(defect, "cases"), "%s", json_text(row, "id"));
    if (elements) {
        cJSON_AddItemToArray(cJSON_AddArrayToObject(defect, "elements"),
                             cJSON_Duplicate(elements, true));
        return defect;
    }
    symptom seen = row_symptom(row);
    row_set_symptom(defect, seen);
    bool symptom_says_all =
        seen == SYMPTOM_MISSING_ERROR || seen == SYMPTOM_HANG || seen == SYMPTOM_COMPILER_HANG;
    if (!symptom_says_all && strcspn(message, ";\n") > 0)
        json_set_text(defect, "message", "%.*s", (int)strcspn(message, ";\n"), message);
    return defect;
}

/* Why the finding gets no entry, or NULL. */
static const char *refusal_of(const cJSON *row) {
    if (json_flag(json_get(row, "failure"), "count_cut_short"))
        return "too many elements are wrong to count";
    if (!json_is(row, "status", "fail") || row_symptom(row) == SYMPTOM_WRONG_VALUES)
        return NULL;
    return known_refusal(row_symptom(row), json_flag(row, "values_right"));
}

static bool has_entry(const cJSON *defects, const cJSON *entry) {
    for (const cJSON *each = defects->child; each; each = each->next)
        if (cJSON_Compare(json_get(each, "cases"), json_get(entry, "cases"), true) &&
            cJSON_Compare(each, entry, true))
            return true;
    return false;
}

bool known_write(const char *path, const cJSON *results, int *count, problem *trouble) {
    cJSON *document = read_or_start(path, trouble);
    const cJSON *device, *row;
    *count = 0;
    if (!document)
        return false;
    cJSON_ArrayForEach(device, json_get(results, "devices")) {
        cJSON_ArrayForEach(row, json_get(results, "checks")) {
            if (!json_is(row, "device", json_text(device, "id")) || !row_is_finding(row) ||
                json_flag(row, "flaky"))
                continue;
            if (refusal_of(row)) {
                print_linef(stderr, "assay: ", "no entry for '%s' on %s: %s", json_text(row, "id"),
                            json_text(row, "device"), refusal_of(row));
                continue;
            }
            cJSON *entry = entry_for(results, device, row);
            if (has_entry(json_get(document, "defects"), entry))
                cJSON_Delete(entry);
            else
                *count += cJSON_AddItemToArray(json_get(document, "defects"), entry);
        }
    }
    bool written = json_write(path, document, NULL, trouble);
    cJSON_Delete(document);
    return written;
}
