#include "base/json.h"

#include "base/files.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT_VERSION = 1, MAX_DOCUMENT_BYTES = 1 << 30 };

static void *allocate(size_t size) {
    return or_stop(malloc(size ? size : 1));
}

void json_start(void) {
    cJSON_InitHooks(&(cJSON_Hooks){allocate, free});
}

static bool is_left_open(const char *json) {
    long depth = 0;
    bool in_string = false;
    for (const char *at = json; *at; at++) {
        if (in_string && *at == '\\' && at[1])
            at++;
        else if (*at == '"')
            in_string = !in_string;
        else if (!in_string)
            depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
    }
    return depth > 0;
}

/* In a truncated file cJSON reports the error at the token that was cut, which is on the last
 * line. */
static bool is_cut_short(const text *content, const char *error) {
    const char *line_end = strchr(error, '\n');
    return error >= content->bytes + content->size ||
           ((!line_end || !line_end[strspn(line_end, " \t\r\n")]) && is_left_open(content->bytes));
}

static cJSON *parse(const char *path, const text *content, problem *trouble) {
    const char *end = content->bytes;
    cJSON *document = cJSON_ParseWithOpts(content->bytes, &end, true);
    /* cJSON would cut a string short at an escaped NUL. */
    const char *nul = strstr(content->bytes, "\\u0000");
    if (document && nul && nul[-1] != '\\')
        end = nul;
    if (document && end == content->bytes + content->size)
        return document;
    cJSON_Delete(document);
    int line = 1;
    const char *line_start = content->bytes;
    for (const char *at = content->bytes; at < end; at++) {
        if (*at == '\n') {
            line++;
            line_start = at + 1;
        }
    }
    const char *cause = memchr(content->bytes, 0, content->size)
                            ? "not JSON in UTF-8: it has NUL bytes"
                        : is_cut_short(content, end)
                            ? "the JSON ends too early, so the file is cut short"
                            : "not valid JSON here; JSON has no comments, trailing commas or NaN";
    problem_set(trouble, "%s:%d:%d: %s", path, line, (int)(end - line_start) + 1, cause);
    return NULL;
}

cJSON *json_read_document(const char *path, const char *format, problem *trouble) {
    text content = {0};
    if (!file_read(path, MAX_DOCUMENT_BYTES, &content, trouble))
        return NULL;
    cJSON *document = parse(path, &content, trouble);
    text_free(&content);
    if (!document)
        return NULL;
    if (!json_is(document, "format", format))
        problem_set(trouble, "%s: \"format\" must be \"%s\"; this file is %s", path, format,
                    strncmp(json_text(document, "format"), "assay-", strlen("assay-")) == 0
                        ? "another of assay's"
                        : "from another tool, or lacks it");
    else if (json_number(document, "version") > FORMAT_VERSION)
        problem_set(trouble,
                    "%s: a newer assay wrote it: its \"version\" is %g, and assay %s reads %d",
                    path, json_number(document, "version"), ASSAY_VERSION, FORMAT_VERSION);
    else if (json_number(document, "version") != FORMAT_VERSION)
        problem_set(trouble, "%s: \"version\" must be %d, the only one that assay %s reads", path,
                    FORMAT_VERSION, ASSAY_VERSION);
    else
        return document;
    cJSON_Delete(document);
    return NULL;
}

bool json_write(const char *path, const cJSON *document, const char *keep_as, problem *trouble) {
    char *content = or_stop(cJSON_Print(document));
    bool written = file_replace(path, (file_piece[]){{content, strlen(content)}, {"\n", 1}}, 2,
                                keep_as, trouble);
    free(content);
    return written;
}

void json_print(FILE *stream, const cJSON *document) {
    char *content = or_stop(cJSON_Print(document));
    fprintf(stream, "%s\n", content);
    free(content);
}

bool json_check_keys(const cJSON *object, const char *const *allowed, problem *trouble) {
    if (!cJSON_IsObject(object))
        return REJECT(trouble, "must be an object");
    size_t count = 0;
    while (allowed[count])
        count++;
    for (const cJSON *member = object->child; member; member = member->next) {
        if (json_get(object, member->string) != member)
            return REJECT(trouble, "\"%s\" is given twice", member->string);
        if (find_name(member->string, allowed, count) < 0) {
            text names = {0};
            text_add_names(&names, allowed, count);
            problem_set(trouble, "unknown key \"%s\"; the keys are %s", member->string,
                        text_view(&names));
            text_free(&names);
            return false;
        }
    }
    return true;
}

bool json_require_text(const cJSON *object, const char *key, problem *trouble) {
    return *json_text(object, key) ||
           REJECT(trouble, "\"%s\" must be a string, and not empty", key);
}

cJSON *json_get(const cJSON *object, const char *key) {
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const char *json_text(const cJSON *object, const char *key) {
    const char *value = cJSON_GetStringValue(json_get(object, key));
    return value ? value : "";
}

double json_number(const cJSON *object, const char *key) {
    const cJSON *item = json_get(object, key);
    return item && cJSON_IsNumber(item) ? item->valuedouble : 0;
}

int64_t json_integer(const cJSON *item) {
    return item && cJSON_IsNumber(item) && fabs(item->valuedouble) < 0x1p62
               ? (int64_t)item->valuedouble
               : 0;
}

bool json_flag(const cJSON *object, const char *key) {
    return cJSON_IsTrue(json_get(object, key));
}

bool json_is(const cJSON *object, const char *key, const char *value) {
    return same_string(json_text(object, key), value);
}

bool json_lists(const cJSON *object, const char *key, const char *value) {
    const cJSON *each;
    cJSON_ArrayForEach(each, json_get(object, key)) {
        if (same_string(each->valuestring, value))
            return true;
    }
    return false;
}

void json_read_strings(const cJSON *object, const char *key, pointer_list *strings) {
    const cJSON *each;
    cJSON_ArrayForEach(each, json_get(object, key)) {
        if (cJSON_IsString(each))
            list_add(strings, string_format("%s", each->valuestring));
    }
}

cJSON *json_new_document(const char *format) {
    cJSON *document = cJSON_CreateObject();
    json_set_text(document, "format", "%s", format);
    json_set_number(document, "version", FORMAT_VERSION);
    return document;
}

cJSON *json_set(cJSON *object, const char *key, cJSON *value) {
    if (json_get(object, key))
        cJSON_ReplaceItemInObjectCaseSensitive(object, key, value);
    else
        cJSON_AddItemToObject(object, key, value);
    return value;
}

void json_set_number(cJSON *object, const char *key, double value) {
    json_set(object, key, cJSON_CreateNumber(value));
}

cJSON *json_object_in(cJSON *owner, const char *key) {
    cJSON *member = json_get(owner, key);
    return member ? member : cJSON_AddObjectToObject(owner, key);
}

cJSON *json_add_object(cJSON *array) {
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

static cJSON *formatted_string(const char *format, va_list arguments) {
    char *string = NULL;
    string = or_stop(vasprintf(&string, format, arguments) < 0 ? NULL : string);
    repair_utf8(string);
    cJSON *item = cJSON_CreateString(string);
    free(string);
    return item;
}

void json_set_text(cJSON *object, const char *key, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    json_set(object, key, formatted_string(format, arguments));
    va_end(arguments);
}

void json_set_optional(cJSON *object, const char *key, const char *value) {
    if (value && *value)
        json_set_text(object, key, "%s", value);
}

void json_add_text(cJSON *array, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    cJSON_AddItemToArray(array, formatted_string(format, arguments));
    va_end(arguments);
}

cJSON *json_from_strings(const pointer_list *strings) {
    cJSON *array = cJSON_CreateArray();
    for (size_t i = 0; i < strings->count; i++)
        cJSON_AddItemToArray(array, cJSON_CreateString(strings->items[i]));
    return array;
}

cJSON *json_from_integers(const int64_t *values, int count) {
    cJSON *array = cJSON_CreateArray();
    for (int i = 0; i < count; i++)
        cJSON_AddItemToArray(array, cJSON_CreateNumber((double)values[i]));
    return array;
}

int json_to_integers(const cJSON *array, int64_t *values, int capacity) {
    if (!cJSON_IsArray(array))
        return -1;
    int count = 0;
    for (const cJSON *item = array->child; item; item = item->next) {
        if (count == capacity || !cJSON_IsNumber(item) ||
            item->valuedouble != floor(item->valuedouble))
            return -1;
        values[count++] = json_integer(item);
    }
    return count;
}

void json_swap_members(cJSON *a, cJSON *b) {
    cJSON *members = a->child;
    a->child = b->child;
    b->child = members;
}
