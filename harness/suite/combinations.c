#include "suite/combinations.h"

#include <math.h>
#include <string.h>

bool combinations_start(combinations *c, const cJSON *variables, const cJSON *lists,
                        problem *trouble) {
    *c = (combinations){.total = 1};
    if (variables && (!cJSON_IsObject(variables) || cJSON_GetArraySize(variables) > MAX_VARIABLES))
        return REJECT(trouble, "\"for\" must be an object of at most %d lists", MAX_VARIABLES);
    const cJSON *variable;
    cJSON_ArrayForEach(variable, variables) {
        const cJSON *list =
            cJSON_IsString(variable) ? json_get(lists, variable->valuestring) : variable;
        if (!list)
            return REJECT(trouble, "for.%s: \"lists\" has no \"%s\"", variable->string,
                          variable->valuestring);
        bool valid = cJSON_IsArray(list) && list->child;
        for (const cJSON *value = list->child; value && valid; value = value->next)
            valid = cJSON_IsString(value) ||
                    (cJSON_IsNumber(value) && (double)json_integer(value) == value->valuedouble &&
                     fabs(value->valuedouble) < 0x1p53);
        if (!valid)
            return REJECT(
                trouble,
                "for.%s: must be a list of strings, or of whole numbers below 2^53, and not empty",
                variable->string);
        c->names[c->count] = variable->string;
        c->lists[c->count] = list;
        c->current[c->count++] = list->child;
        c->total *= cJSON_GetArraySize(list);
    }
    return true;
}

bool combinations_next(combinations *c) {
    for (int i = c->count - 1; i >= 0; i--) {
        c->current[i] = c->current[i]->next;
        if (c->current[i])
            return true;
        c->current[i] = c->lists[i]->child;
    }
    return false;
}

static bool is_among(const cJSON *value, const cJSON *list) {
    const cJSON *each;
    cJSON_ArrayForEach(each, list) {
        if (cJSON_Compare(each, value, true))
            return true;
    }
    return false;
}

bool combinations_is_within(const combinations *c, const cJSON *subset) {
    for (int i = 0; i < c->count; i++)
        if (json_get(subset, c->names[i]) &&
            !is_among(c->current[i], json_get(subset, c->names[i])))
            return false;
    return true;
}

bool combinations_check_subset(const combinations *c, const cJSON *subset, problem *trouble) {
    if (subset && !cJSON_IsObject(subset))
        return REJECT(trouble, "must be an object of lists");
    const cJSON *list;
    cJSON_ArrayForEach(list, subset) {
        int i = find_name(list->string, c->names, (size_t)c->count);
        bool valid = i >= 0 && cJSON_IsArray(list);
        for (const cJSON *value = list->child; value && valid; value = value->next)
            valid = is_among(value, c->lists[i]);
        if (!valid)
            return REJECT(trouble, "\"%s\" must list some of the values that \"for\" gives it",
                          list->string);
    }
    return true;
}

bool combinations_fill(const combinations *c, const char *pattern, text *out, problem *trouble) {
    for (const char *open; (open = strchr(pattern, '{'));) {
        text_add_bytes(out, pattern, (size_t)(open - pattern));
        size_t length = strcspn(open + 1, "}");
        int i = 0;
        while (i < c->count &&
               (strlen(c->names[i]) != length || strncmp(c->names[i], open + 1, length) != 0))
            i++;
        if (!open[1 + length])
            return REJECT(trouble, "'%s' has no closing '}'", open);
        if (i == c->count)
            return REJECT(trouble, "\"for\" gives no values for {%.*s}", (int)length, open + 1);
        if (cJSON_IsString(c->current[i]))
            text_add(out, "%s", c->current[i]->valuestring);
        else
            text_add(out, "%.0f", c->current[i]->valuedouble);
        pattern = open + length + 2;
    }
    text_add(out, "%s", pattern);
    return true;
}
