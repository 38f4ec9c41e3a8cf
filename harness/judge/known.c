#include "judge/known.h"

#include "base/files.h"
#include "case/case.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char digits[] = "0123456789";

/* Compares as many numbers as the limit has, so "3.1" stands for every 3.1.x. */
static int compare_to_limit(const char *version, const char *limit) {
    while (isdigit((unsigned char)*limit)) {
        long have = isdigit((unsigned char)*version) ? strtol(version, NULL, 10) : 0;
        long want = strtol(limit, NULL, 10);
        if (have != want)
            return have < want ? -1 : 1;
        version += strspn(version, digits);
        version += *version == '.';
        limit += strspn(limit, digits);
        limit += *limit == '.';
    }
    return 0;
}

static bool check_versions(const cJSON *range, bool is_library, problem *trouble) {
    static const char *const keys[] = {"name", "from", "to", NULL};
    if (!json_check_keys(range, keys + !is_library, trouble) ||
        (is_library && !json_require_text(range, "name", trouble)))
        return false;
    for (const char *const *key = keys + 1; *key; key++) {
        const char *version = json_text(range, *key);
        if (!isdigit((unsigned char)*version) || version[strspn(version, "0123456789.")])
            return REJECT(trouble, "\"%s\" must be a version in a string, such as \"3.1\"", *key);
    }
    return compare_to_limit(json_text(range, "from"), json_text(range, "to")) <= 0 ||
           REJECT(trouble, "\"from\" is later than \"to\"");
}

static bool check_device(const cJSON *device, problem *trouble) {
    static const char *const keys[] = {"backend", "platform", "name", NULL};
    static const char *const backends[] = {"cpu", "cuda", "opencl"};
    if (!json_check_keys(device, keys, trouble))
        return false;
    for (const cJSON *member = device->child; member; member = member->next)
        if (!json_require_text(device, member->string, trouble))
            return false;
    return find_name(json_text(device, "backend"), backends, COUNT_OF(backends)) >= 0 ||
           REJECT(trouble, "\"backend\" must be cpu, cuda or opencl");
}

static bool canonicalize_cases(cJSON *defect, problem *trouble) {
    const cJSON *given = json_get(defect, "cases");
    if (!cJSON_IsArray(given) || !given->child)
        return REJECT(trouble, "\"cases\" must be a list of case ids, and not empty");
    cJSON *ids = cJSON_CreateArray();
    for (const cJSON *each = given->child; each; each = each->next) {
        test_case *c = cJSON_IsString(each) ? case_parse(each->valuestring, trouble) : NULL;
        if (!c) {
            problem_set(trouble, "cases[%d]: %s", cJSON_GetArraySize(ids),
                        cJSON_IsString(each) ? trouble->message : "must be a string");
            cJSON_Delete(ids);
            return false;
        }
        json_add_text(ids, "%s", c->id);
        case_free(c);
    }
    json_set(defect, "cases", ids);
    return true;
}

static bool check_defect(cJSON *defect, problem *trouble) {
    static const char *const keys[] = {"name",    "reason", "proof", "device", "driver",
                                       "library", "status", "cases", NULL};
    static const char *const statuses[] = {"fail", "crash", "timeout", "error"};
    if (!json_check_keys(defect, keys, trouble) || !json_require_text(defect, "name", trouble) ||
        !json_require_text(defect, "reason", trouble))
        return false;
    if (!check_device(json_get(defect, "device"), trouble))
        return REJECT(trouble, "device: %s", trouble->message);
    const cJSON *driver = json_get(defect, "driver");
    const cJSON *library = json_get(defect, "library");
    if (!driver && !library)
        return REJECT(trouble,
                      "an entry needs a \"driver\" or a \"library\" with its range of versions");
    if (driver && !check_versions(driver, false, trouble))
        return REJECT(trouble, "driver: %s", trouble->message);
    if (library && !check_versions(library, true, trouble))
        return REJECT(trouble, "library: %s", trouble->message);
    if (!json_get(defect, "status"))
        json_set_text(defect, "status", "fail");
    if (find_name(json_text(defect, "status"), statuses, COUNT_OF(statuses)) < 0)
        return REJECT(trouble, "\"status\" must be fail, crash, timeout or error");
    return canonicalize_cases(defect, trouble);
}

static bool read_file(const char *path, cJSON *defects, problem *trouble) {
    static const char *const keys[] = {"format", "version", "defects", NULL};
    cJSON *document = json_read_document(path, "assay-known-defects", trouble);
    if (!document)
        return false;
    cJSON *listed = json_get(document, "defects");
    bool valid = json_check_keys(document, keys, trouble) &&
                 (cJSON_IsArray(listed) || REJECT(trouble, "\"defects\" must be a list"));
    for (int number = 0; valid && listed->child; number++) {
        valid = check_defect(listed->child, trouble) ||
                REJECT(trouble, "defects[%d]: %s", number, trouble->message);
        cJSON_AddItemToArray(defects, cJSON_DetachItemFromArray(listed, 0));
    }
    cJSON_Delete(document);
    return valid || REJECT(trouble, "%s: %s", path, trouble->message);
}

cJSON *known_read(const pointer_list *user_files, problem *trouble) {
    cJSON *defects = cJSON_CreateArray();
    char *shipped = shipped_path("suites/rules/known-defects.json");
    bool valid = read_file(shipped, defects, trouble);
    free(shipped);
    for (size_t i = 0; i < user_files->count && valid; i++)
        valid = read_file(user_files->items[i], defects, trouble);
    if (valid)
        return defects;
    cJSON_Delete(defects);
    return NULL;
}

/* The first dotted number, as in "x86_64-gcc-12 (Debian 12.2.0-14)"; else the first number. */
static const char *version_in(const char *described) {
    for (const char *at = strpbrk(described, digits); at;
         at = strpbrk(at + strspn(at, digits), digits)) {
        const char *after = at + strspn(at, digits);
        if (after[0] == '.' && isdigit((unsigned char)after[1]))
            return at;
    }
    return strpbrk(described, digits);
}

static bool within(const char *described, const cJSON *range) {
    const char *version = version_in(described);
    return version && compare_to_limit(version, json_text(range, "from")) >= 0 &&
           compare_to_limit(version, json_text(range, "to")) <= 0;
}

static bool covers_device(const cJSON *defect, const cJSON *device) {
    const cJSON *each;
    cJSON_ArrayForEach(each, json_get(defect, "device")) {
        if (!strcasestr(json_text(device, each->string), each->valuestring))
            return false;
    }
    const cJSON *driver = json_get(defect, "driver");
    const cJSON *library = json_get(defect, "library");
    if (driver && !within(json_text(device, "driver"), driver))
        return false;
    cJSON_ArrayForEach(each, json_get(device, "libraries")) {
        if (library && json_is(each, "name", json_text(library, "name")) &&
            within(json_text(each, "version"), library))
            return true;
    }
    return !library;
}

void known_mark(const cJSON *defects, const cJSON *device, cJSON *row) {
    const cJSON *defect;
    cJSON_ArrayForEach(defect, defects) {
        if (!json_is(row, "status", json_text(defect, "status")) || !covers_device(defect, device))
            continue;
        const cJSON *id;
        cJSON_ArrayForEach(id, json_get(defect, "cases")) {
            if (json_is(row, "id", id->valuestring) || json_is(row, "varies", id->valuestring)) {
                cJSON *known = json_set(row, "known", cJSON_CreateObject());
                json_set_text(known, "name", "%s", json_text(defect, "name"));
                json_set_text(known, "reason", "%s", json_text(defect, "reason"));
                return;
            }
        }
    }
}
