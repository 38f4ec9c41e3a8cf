/* Trees, and the form in which workers receive them. */
#include "case/expr.h"

#include <stdlib.h>

const operator_row operators[] = {
    {"**", "pow", BINDS_POWER},
    {"//", "floor_divide", BINDS_PRODUCT},
    {"<<", "bitwise_left_shift", BINDS_SHIFT},
    {">>", "bitwise_right_shift", BINDS_SHIFT},
    {"==", "equal", BINDS_COMPARISON},
    {"!=", "not_equal", BINDS_COMPARISON},
    {"<=", "less_equal", BINDS_COMPARISON},
    {">=", "greater_equal", BINDS_COMPARISON},
    {"<", "less", BINDS_COMPARISON},
    {">", "greater", BINDS_COMPARISON},
    {"|", "bitwise_or", BINDS_OR},
    {"^", "bitwise_xor", BINDS_XOR},
    {"&", "bitwise_and", BINDS_AND},
    {"+", "add", BINDS_SUM},
    {"-", "subtract", BINDS_SUM},
    {"*", "multiply", BINDS_PRODUCT},
    {"/", "divide", BINDS_PRODUCT},
    {"%", "remainder", BINDS_PRODUCT},
    {"@", "matmul", BINDS_PRODUCT},
    {"-", "negative", BINDS_UNARY},
    {"+", "positive", BINDS_UNARY},
    {"~", "bitwise_invert", BINDS_UNARY},
    {".T", "transpose", BINDS_ATOM},
    {".mT", "matrix_transpose", BINDS_ATOM},
    {NULL, NULL, BINDS_ATOM},
};

static const char *const kind_names[] = {"number", "none", "ellipsis", "string", "dtype", "operand",
                                         "tuple",  "list", "slice",    "index",  "call"};
static const char *const number_names[] = {"bool", "int", "float", "complex"};

expr *expr_new(pointer_list *owner, expr_kind kind, size_t position) {
    expr *e = list_add(owner, allocate_zeroed(sizeof *e));
    e->kind = kind;
    e->position = position;
    return e;
}

void expr_append(expr *parent, expr *item) {
    *(parent->last ? &parent->last->next : &parent->first) = item;
    parent->last = item;
    item->next = NULL;
    if (item->depth >= parent->depth)
        parent->depth = item->depth + 1;
}

int expr_count(const expr *parent) {
    int count = 0;
    for (const expr *item = parent->first; item; item = item->next)
        count++;
    return count;
}

bool expr_is_integer(const expr *e) {
    return e->kind == EXPR_NUMBER && e->number.kind == REF_KIND_INTEGER &&
           e->number.integer <= INT64_MAX;
}

int64_t expr_integer(const expr *e) {
    return (int64_t)e->number.integer;
}

static void mark_letters(const expr *e, bool *used) {
    if (e->kind == EXPR_OPERAND)
        used[e->name[0] & 0x7f] = true;
    for (const expr *item = e->first; item; item = item->next)
        if (!is_operator_meaning(item))
            mark_letters(item, used);
}

bool is_operator_meaning(const expr *item) {
    return same_string(item->keyword, "equals");
}

int expr_letters(const expr *e, char letters[MAX_LETTERS]) {
    bool used[128] = {false};
    int count = 0;
    mark_letters(e, used);
    for (char letter = 'A'; letter <= 'z' && count + 1 < MAX_LETTERS; letter++)
        if (used[(int)letter])
            letters[count++] = letter;
    letters[count] = '\0';
    return count;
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
    if (e->kind >= EXPR_TUPLE) {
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
    return e;
}
