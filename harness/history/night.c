#include "history/night.h"

#include "compare/environment.h"

#include <math.h>
#include <sha2.h>
#include <stdlib.h>
#include <string.h>

/* Never the driver or the device's number: under a new one, a series must go on. */
static char *identity_of(const night *n, const cJSON *device) {
    const cJSON *run = json_get(n->results, "run");
    char *model = device_model(run, device);
    text identity = {0};
    text_add(&identity, "%s", json_is(device, "backend", "exec") ? json_text(device, "id") : "");
    if (*n->testbed)
        text_add(&identity, " %s in the testbed %s", model, n->testbed);
    else if (*json_text(device, "uuid"))
        text_add(&identity, " %s", json_text(device, "uuid"));
    else
        text_add(&identity, " %s at %s%s%s", model, json_text(run, "host"),
                 *json_text(device, "pci") ? " " : "", json_text(device, "pci"));
    char *trimmed = string_format("%s", identity.bytes + (identity.bytes[0] == ' '));
    text_free(&identity);
    free(model);
    return trimmed;
}

static int64_t find_card(history *h, const night *n, const cJSON *device, bool may_add) {
    char *identity = identity_of(n, device);
    const char *backend = json_text(device, "backend");
    if (may_add)
        history_value(h, history_query(h, "INSERT OR IGNORE INTO cards VALUES (NULL, ?, ?)", "ss",
                                       backend, identity));
    int64_t card =
        history_value(h, history_query(h, "SELECT id FROM cards WHERE backend = ? AND identity = ?",
                                       "ss", backend, identity));
    free(identity);
    return card;
}

/* Of what was measured, and not of the file, so that a copy in another layout is the same run. */
static void digest_night(const night *n, char digest[SHA256_DIGEST_STRING_LENGTH]) {
    const cJSON *run = json_get(n->results, "run");
    text all = {0};
    text_add(&all, "%s\n%s\n%s\n", json_text(run, "started"), json_text(run, "host"),
             json_text(run, "assay_version"));
    for (size_t d = 0; d < n->devices.count; d++) {
        const night_device *device = n->devices.items[d];
        text_add(&all, "%s\n%s\n%s\n", json_text(device->description, "id"),
                 json_text(device->description, "uuid"), json_text(device->description, "driver"));
        for (size_t i = 0; i < device->outcomes.count; i++) {
            const outcome *o = device->outcomes.items[i];
            text_add(&all, "%s\n%d %d %.6g %.9g\n", o->id, o->table, o->status,
                     isnan(o->worst_ulp) ? -1 : o->worst_ulp, exp(o->time.mean));
        }
    }
    SHA256Data((const uint8_t *)all.bytes, all.size, digest);
    text_free(&all);
}

static night_device *add_device(night *n, const cJSON *description) {
    night_device *device = list_add(&n->devices, allocate_zeroed(sizeof *device));
    device->description = description;
    return device;
}

void night_from_results(history *h, cJSON *results, const char *testbed, night *n) {
    *n = (night){.results = results, .testbed = testbed};
    const cJSON *description;
    cJSON_ArrayForEach(description, json_get(results, "devices")) {
        night_device *device = add_device(n, description);
        device->card = find_card(h, n, description, false);
        outcomes_of_device(results, description, &device->outcomes);
    }
    char digest[SHA256_DIGEST_STRING_LENGTH];
    digest_night(n, digest);
    n->run =
        history_value(h, history_query(h, "SELECT id FROM runs WHERE digest = ?", "s", digest));
}

static int64_t name_number(history *h, const char *name) {
    int64_t id =
        history_value(h, history_query(h, "SELECT id FROM names WHERE name = ?", "s", name));
    if (id)
        return id;
    history_value(h, history_query(h, "INSERT INTO names VALUES (NULL, ?)", "s", name));
    return sqlite3_last_insert_rowid(h->database);
}

static void store_outcome(history *h, int64_t device, const outcome *o) {
    bool is_timed = o->time.count > 0;
    /* Excused failures come by the hundred every night, and their details would fill the file. */
    bool has_details = o->excuse == UNEXCUSED;
    history_value(
        h, history_query(h,
                         "INSERT INTO outcomes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
                         "nullif(?, 0), nullif(?, 0), nullif(?, 0), ?, ?, ?)",
                         "iiiiiiidddidiinnn", device, (int64_t)o->table, name_number(h, o->id),
                         name_number(h, o->suite), (int64_t)o->status, (int64_t)o->excuse, o->work,
                         o->worst_ulp, is_timed ? exp(o->time.mean) : NAN,
                         is_timed ? o->time.variance : NAN, (int64_t)o->time.count, o->sm_clock_hz,
                         *o->cause ? name_number(h, o->cause) : 0,
                         *o->via ? name_number(h, o->via) : 0, has_details ? o->message : "",
                         has_details ? o->repeat : "", o->throttled));
}

static void store_device(history *h, const night *n, night_device *device) {
    char *description = or_stop(cJSON_PrintUnformatted(device->description));
    device->card = find_card(h, n, device->description, true);
    history_value(h, history_query(h, "INSERT INTO devices VALUES (NULL, ?, ?, ?)", "iis", n->run,
                                   device->card, description));
    int64_t id = sqlite3_last_insert_rowid(h->database);
    for (size_t i = 0; i < device->outcomes.count; i++)
        store_outcome(h, id, device->outcomes.items[i]);
    free(description);
}

static char *header_of(const cJSON *results) {
    static const char *const keys[] = {"run", "absences", "problems"};
    cJSON *header = cJSON_CreateObject();
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (json_get(results, keys[i]))
            json_set(header, keys[i], cJSON_Duplicate(json_get(results, keys[i]), true));
    char *json = or_stop(cJSON_PrintUnformatted(header));
    cJSON_Delete(header);
    return json;
}

static void store_run(history *h, night *n) {
    const cJSON *run = json_get(n->results, "run");
    int64_t cases = 0, findings = 0;
    for (size_t d = 0; d < n->devices.count; d++) {
        const pointer_list *outcomes = &((night_device *)n->devices.items[d])->outcomes;
        for (size_t i = 0; i < outcomes->count; i++, cases++)
            findings += outcome_is_finding(outcomes->items[i], false);
    }
    char digest[SHA256_DIGEST_STRING_LENGTH], *header = header_of(n->results);
    digest_night(n, digest);
    history_value(h, history_query(h, "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, 0, ?, ?, ?)",
                                   "sssniis", digest, json_text(run, "started"),
                                   json_text(run, "host"), n->testbed, cases, findings, header));
    n->run = sqlite3_last_insert_rowid(h->database);
    free(header);
}

void night_store(history *h, night *n, const pointer_list *labels) {
    if (n->run)
        return;
    store_run(h, n);
    for (size_t i = 0; i < labels->count; i++) {
        const char *label = labels->items[i];
        char *name = string_format("%.*s", (int)strcspn(label, "="), label);
        history_value(h, history_query(h, "INSERT INTO labels VALUES (?, ?, ?)", "iss", n->run,
                                       name, label + strlen(name) + 1));
        free(name);
    }
    for (size_t d = 0; d < n->devices.count; d++)
        store_device(h, n, n->devices.items[d]);
}

void history_add_labels(history *h, int64_t run, cJSON *object) {
    cJSON *labels = cJSON_CreateObject();
    sqlite3_stmt *query =
        history_query(h, "SELECT name, value FROM labels WHERE run = ?", "i", run);
    while (history_next(h, query))
        json_set_text(labels, column_text(query, 0), "%s", column_text(query, 1));
    if (cJSON_IsObject(object))
        json_set(object, "labels", labels);
    else
        cJSON_Delete(labels);
}

static const char *keep(night *n, sqlite3_stmt *query, int column) {
    const char *value = column_text(query, column);
    return *value ? list_add(&n->strings, string_format("%s", value)) : "";
}

static void load_outcomes(history *h, night *n, int64_t device, pointer_list *outcomes) {
    sqlite3_stmt *query = history_query(h,
                                        "SELECT " STORED_FIGURES ", message, repeat, throttled,"
                                        " (SELECT name FROM names WHERE id = o.name),"
                                        " (SELECT name FROM names WHERE id = o.suite),"
                                        " (SELECT name FROM names WHERE id = o.cause),"
                                        " (SELECT name FROM names WHERE id = o.via)"
                                        " FROM outcomes o WHERE device = ?",
                                        "i", device);
    while (history_next(h, query)) {
        outcome *o = list_add(outcomes, allocate_zeroed(sizeof *o));
        *o = read_stored_figures(h, query);
        const char **strings[] = {&o->message, &o->repeat, &o->throttled, &o->id,
                                  &o->suite,   &o->cause,  &o->via};
        for (size_t i = 0; i < COUNT_OF(strings); i++)
            *strings[i] = keep(n, query, STORED_FIGURE_COUNT + (int)i);
    }
}

outcome read_stored_figures(history *h, sqlite3_stmt *query) {
    int table = sqlite3_column_int(query, 0), status = sqlite3_column_int(query, 1);
    int excuse = sqlite3_column_int(query, 2), processes = sqlite3_column_int(query, 4);
    log_sample time = {0};
    if (processes > 0)
        time = (log_sample){log(sqlite3_column_double(query, 5)), sqlite3_column_double(query, 6),
                            processes};
    if (table < 0 || table >= TABLE_COUNT || status < 0 || status >= STATUS_COUNT || excuse < 0 ||
        excuse > EXCUSED_AS_ADVISORY || !isfinite(time.mean + sqrt(time.variance))) {
        history_reject(h, "the history is damaged: an outcome is out of range");
        return (outcome){0};
    }
    bool has_error = sqlite3_column_type(query, 7) != SQLITE_NULL;
    return (outcome){.table = (table_kind)table,
                     .status = (row_status)status,
                     .excuse = (failure_excuse)excuse,
                     .work = sqlite3_column_int64(query, 3),
                     .time = time,
                     .worst_ulp = has_error ? sqlite3_column_double(query, 7) : NAN,
                     .sm_clock_hz = sqlite3_column_double(query, 8)};
}

void night_load(history *h, int64_t run, night *n) {
    sqlite3_stmt *query =
        history_query(h, "SELECT header, testbed FROM runs WHERE id = ?", "i", run);
    *n = (night){.run = run, .testbed = ""};
    if (!history_next(h, query))
        return;
    n->results = column_object(h, query, 0);
    n->testbed = keep(n, query, 1);
    history_add_labels(h, run, json_get(n->results, "run"));
    cJSON *descriptions = json_set(n->results, "devices", cJSON_CreateArray());
    query = history_query(h, "SELECT id, card, description FROM devices WHERE run = ? ORDER BY id",
                          "i", run);
    while (history_next(h, query)) {
        cJSON *description = column_object(h, query, 2);
        cJSON_AddItemToArray(descriptions, description);
        night_device *device = add_device(n, description);
        device->card = sqlite3_column_int64(query, 1);
        load_outcomes(h, n, sqlite3_column_int64(query, 0), &device->outcomes);
    }
}

moment night_moment(const night *n) {
    return (moment){json_text(json_get(n->results, "run"), "started"), n->run ? n->run : INT64_MAX};
}

bool night_has_card(const night *n, int64_t card) {
    for (size_t d = 0; d < n->devices.count; d++)
        if (((const night_device *)n->devices.items[d])->card == card)
            return true;
    return false;
}

void night_free(night *n) {
    for (size_t d = 0; d < n->devices.count; d++)
        list_free(&((night_device *)n->devices.items[d])->outcomes);
    list_free(&n->devices);
    list_free(&n->strings);
    cJSON_Delete(n->results);
}
