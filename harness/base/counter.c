#include "base/counter.h"

#include <string.h>

static named_number *find(const counter *c, const char *name) {
    named_number *each;
    LIST_EACH (each, *c)
        if (strcmp(each->name, name) == 0)
            return each;
    return NULL;
}

static named_number *append(counter *c, const char *name) {
    size_t size = strlen(name) + 1;
    named_number *added = list_add_new(c, sizeof *added + size);
    memcpy(added->name, name, size);
    return added;
}

double *counter_at(counter *c, const char *name) {
    named_number *found = find(c, name);
    return &(found ? found : append(c, name))->value;
}

double counter_get(const counter *c, const char *name) {
    const named_number *found = find(c, name);
    return found ? found->value : 0;
}

void counter_read(counter *c, const cJSON *object) {
    const cJSON *each;
    cJSON_ArrayForEach(each, object) {
        if (each->string && cJSON_IsNumber(each))
            append(c, each->string)->value = each->valuedouble;
    }
}

cJSON *counter_to_json(const counter *c) {
    cJSON *object = cJSON_CreateObject();
    const named_number *each;
    LIST_EACH (each, *c)
        cJSON_AddNumberToObject(object, each->name, each->value);
    return object;
}
