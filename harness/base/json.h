/* Conveniences over cJSON. The getters take NULL, and give a neutral value for what is missing. */
#ifndef HARNESS_BASE_JSON_H
#define HARNESS_BASE_JSON_H

#include "base/text.h"

#include <cjson/cJSON.h>
#include <stdint.h>

/* Makes cJSON's allocations stop the program when they fail, as ours do. */
void json_start(void);

/* Reads a file whose "format" is `format` and whose "version" this release knows. A BOM is fine.
 * Syntax errors name the line and column. */
cJSON *json_read_document(const char *path, const char *format, problem *trouble);
/* Replaces the file atomically, as file_replace does. */
bool json_write(const char *path, const cJSON *document, const char *keep_as, problem *trouble);
void json_print(FILE *stream, const cJSON *document);
/* Rejects anything but an object, a repeated key, and any key not in the NULL-ended list. */
bool json_check_keys(const cJSON *object, const char *const *allowed, problem *trouble);
/* Rejects a missing, empty or non-string member. */
bool json_require_text(const cJSON *object, const char *key, problem *trouble);

cJSON *json_get(const cJSON *object, const char *key);
const char *json_text(const cJSON *object, const char *key);
double json_number(const cJSON *object, const char *key);
int64_t json_integer(const cJSON *item);
bool json_flag(const cJSON *object, const char *key);
bool json_is(const cJSON *object, const char *key, const char *value);
/* Whether the member is a list with that string in it. */
bool json_lists(const cJSON *object, const char *key, const char *value);
/* Adds a copy of each string in the member, which is a list. */
void json_read_strings(const cJSON *object, const char *key, pointer_list *strings);

/* An object with "format" and this release's "version". */
cJSON *json_new_document(const char *format);
/* Adds the member, or replaces it. */
cJSON *json_set(cJSON *object, const char *key, cJSON *value);
/* Swaps the contents of two objects. Each keeps its place in its parent. */
void json_swap_members(cJSON *a, cJSON *b);
/* Bytes that are not UTF-8, as a driver's log may have, become '?'. */
void json_set_text(cJSON *object, const char *key, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Does nothing if `value` is NULL or empty. */
void json_set_optional(cJSON *object, const char *key, const char *value);
void json_set_number(cJSON *object, const char *key, double value);
/* The member, which is added as an empty object if it is missing. */
cJSON *json_object_in(cJSON *owner, const char *key);
/* Appends a new object to the array, and returns it. */
cJSON *json_add_object(cJSON *array);
void json_add_text(cJSON *array, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Copies the strings as they are, without repairing invalid UTF-8. */
cJSON *json_from_strings(const pointer_list *strings);
cJSON *json_from_integers(const int64_t *values, int count);
/* Returns the count, or -1 unless it is an array of at most `capacity` whole numbers. */
int json_to_integers(const cJSON *array, int64_t *values, int capacity);

#endif
