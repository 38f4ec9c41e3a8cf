#include "protocol/expr_json.h"

#include "case/calls.h"

#include <stdlib.h>

static const char *const kind_names[] = {"number", "none", "ellipsis", "string", "dtype", "operand",
                                         "tuple",  "list", "slice",    "index",  "call"};
static const char *const number_names[] = {"bool", "int", "float", "complex"};

static bool has_items(const expr *e) {
    return e->kind == EXPR_TUPLE || e->kind == EXPR_LIST || e->kind == EXPR_SLICE ||
           e->kind == EXPR_INDEX || e->kind == EXPR_CALL;
}

/* What a worker for another library needs in order to find the function there. */
static void add_operation(cJSON *json, const operation *op) {
    if (op->standard)
        cJSON_AddTrueToObject(json, "standard");
    if (op->peer_names)
        json_set_text(json, "peer_names", "%s", op->peer_names);
    if (op->overloads)
        json_set_text(json, "overload", "%s", op->name);
    if (op->traits & TAKES_DEVICE)
        cJSON_AddTrueToObject(json, "takes_device");
    if (op->traits & IS_RANDOM)
        cJSON_AddTrueToObject(json, "random");
}

cJSON *expr_to_json(const expr *e) {
    cJSON *json = cJSON_CreateObject();
    json_set_text(json, "kind", "%s",
                  e->kind == EXPR_NUMBER ? number_names[e->number.kind] : kind_names[e->kind]);
    if (e->keyword)
        json_set_text(json, "keyword", "%s", e->keyword);
    if (e->name)
        json_set_text(json, "name", "%s", e->name);
    if (e->kind == EXPR_NUMBER && e->number.kind <= REF_KIND_INTEGER)
        json_set_text(json, "value", "%.0Lf", (long double)e->number.integer);
    else if (e->kind == EXPR_NUMBER)
        json_set_text(json, "value", "%.17g", e->number.re);
    if (e->kind == EXPR_NUMBER && e->number.kind == REF_KIND_COMPLEX)
        json_set_text(json, "imag", "%.17g", e->number.im);
    if (e->call)
        add_operation(json, e->call->op);
    if (wraps_operands(e))
        cJSON_AddTrueToObject(json, "is_operand");
    if (has_items(e)) {
        cJSON *items = cJSON_AddArrayToObject(json, "items");
        for (const expr *item = e->first; item; item = item->next)
            cJSON_AddItemToArray(items, expr_to_json(item));
    }
    return json;
}

expr *expr_from_json(pointer_list *owner, const cJSON *json) {
    int number_kind = find_name(json_text(json, "kind"), number_names, COUNT_OF(number_names));
    int kind = number_kind >= 0
                   ? EXPR_NUMBER
                   : find_name(json_text(json, "kind"), kind_names, COUNT_OF(kind_names));
    if (kind < 0)
        return NULL;
    expr *e = expr_new(owner, (expr_kind)kind, 0);
    e->name = list_add(owner, string_format("%s", json_text(json, "name")));
    if (json_get(json, "keyword"))
        e->keyword = list_add(owner, string_format("%s", json_text(json, "keyword")));
    if (number_kind >= 0)
        e->number = (ref_number){
            (ref_kind)number_kind,
            number_kind <= REF_KIND_INTEGER ? (ref_int)strtold(json_text(json, "value"), NULL) : 0,
            strtod(json_text(json, "value"), NULL), strtod(json_text(json, "imag"), NULL)};
    const cJSON *each;
    cJSON_ArrayForEach(each, json_get(json, "items")) {
        expr *item = expr_from_json(owner, each);
        if (!item)
            return NULL;
        expr_append(e, item);
    }
    return e->kind != EXPR_CALL || call_resolve(owner, e) ? e : NULL;
}
