#include "judge/row_draft.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

row_draft row_begin(cJSON *json) {
    return (row_draft){.id = json_text(json, "id"),
                       .varies = json_text(json, "varies"),
                       .status = STATUS_NOT_RUN,
                       .member = -1,
                       .bound_used = NAN,
                       .json = json};
}

row_draft row_scratch(const char *id) {
    row_draft row = row_begin(cJSON_CreateObject());
    row.id = id;
    row.owns_json = true;
    return row;
}

row_draft row_copy(const row_draft *row) {
    row_draft copy = *row;
    copy.failure = cJSON_Duplicate(row->failure, true);
    copy.crash = cJSON_Duplicate(row->crash, true);
    copy.owns_json = false;
    return copy;
}

void row_adopt(row_draft *row, const row_draft *other) {
    row_draft adopted = row_copy(other);
    adopted.json = row->json;
    adopted.owns_json = row->owns_json;
    cJSON_Delete(row->failure);
    cJSON_Delete(row->crash);
    *row = adopted;
}

void row_free(row_draft *row) {
    row_set_failure(row, NULL);
    row_set_crash(row, NULL);
    if (row->owns_json)
        cJSON_Delete(row->json);
    row->json = NULL;
}

static cJSON *label_to_json(const defect_label *defect) {
    cJSON *json = cJSON_CreateObject();
    json_set_text(json, "name", "%s", defect->name);
    json_set_text(json, "reason", "%s", defect->reason);
    return json;
}

static cJSON *known_to_json(const row_draft *row) {
    cJSON *known = label_to_json(row->known[0]);
    cJSON *others = row->known_count > 1 ? cJSON_AddArrayToObject(known, "others") : NULL;
    for (int i = 1; i < row->known_count; i++)
        cJSON_AddItemToArray(others, label_to_json(row->known[i]));
    return known;
}

void row_write(const row_draft *row) {
    const struct {
        const char *key;
        cJSON *value; /* NULL removes the member */
    } members[] = {
        {"status", cJSON_CreateString(status_names[row->status])},
        {"message", *row->message ? cJSON_CreateString(row->message) : NULL},
        {"symptom", row->symptom ? cJSON_CreateString(symptom_names[row->symptom]) : NULL},
        {"failure", cJSON_Duplicate(row->failure, true)},
        {"crash", row->status == STATUS_CRASH ? cJSON_Duplicate(row->crash, true) : NULL},
        {"known", row->known_count ? known_to_json(row) : NULL},
        {"advisory", row->advisory ? cJSON_CreateTrue() : NULL},
        {"reason", row->advisory ? cJSON_CreateString(row->advisory) : NULL},
        {"member", row->member >= 0 ? cJSON_CreateNumber(row->member) : NULL},
        {"in_twin", row->in_twin ? cJSON_CreateTrue() : NULL},
        {"values_right", row->values_right ? cJSON_CreateTrue() : NULL},
        {"bound_used", isnan(row->bound_used) ? NULL : cJSON_CreateNumber(row->bound_used)},
        {"healed", row->healed ? label_to_json(row->healed) : NULL},
    };
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        if (members[i].value)
            json_set(row->json, members[i].key, members[i].value);
        else
            cJSON_DeleteItemFromObjectCaseSensitive(row->json, members[i].key);
    }
}

static void set_message(row_draft *row, const char *format, va_list arguments) {
    char message[sizeof row->message];
    vsnprintf(message, sizeof message, format, arguments);
    repair_utf8(message);
    if (*message)
        memcpy(row->message, message, strlen(message) + 1);
}

void row_conclude(row_draft *row, row_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_message(row, format, arguments);
    va_end(arguments);
    row->status = status;
    row->symptom = SYMPTOM_NONE;
}

void row_fail(row_draft *row, symptom seen, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_message(row, format, arguments);
    va_end(arguments);
    row->status = STATUS_FAIL;
    row->symptom = seen;
}

void row_leave_undecided(row_draft *row, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_message(row, format, arguments);
    va_end(arguments);
    row->status = STATUS_NOT_RUN;
    row->symptom = SYMPTOM_NONE;
    json_set(row->json, "undecidable", cJSON_CreateTrue());
}

void row_explain(row_draft *row, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_message(row, format, arguments);
    va_end(arguments);
}

void row_set_failure(row_draft *row, cJSON *failure) {
    cJSON_Delete(row->failure);
    row->failure = failure;
}

void row_set_crash(row_draft *row, cJSON *crash) {
    cJSON_Delete(row->crash);
    row->crash = crash;
}

void row_add_known(row_draft *row, const defect_label *defect) {
    for (int i = 0; i < row->known_count; i++)
        if (same_string(row->known[i]->name, defect->name))
            return;
    if (row->known_count < MAX_ROW_DEFECTS)
        row->known[row->known_count++] = defect;
}

void row_forget_verdict(row_draft *row) {
    row_set_failure(row, NULL);
    row_set_crash(row, NULL);
    row->symptom = SYMPTOM_NONE;
    row->known_count = 0;
    row->advisory = NULL;
    row->member = -1;
    row->in_twin = row->values_right = false;
    row->bound_used = NAN;
}

row_standing draft_standing(const row_draft *row) {
    return standing_of(row->status, row->known_count ? EXCUSED_AS_KNOWN
                                    : row->advisory  ? EXCUSED_AS_ADVISORY
                                                     : UNEXCUSED);
}
