#include "judge/excuses.h"

#include "case/expr.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const aspect_names[ASPECT_COUNT] = {"first", "second", "third",
                                                "got",   "right",  "beside"};

static bool take(const char **at, const char *word) {
    *at += strspn(*at, " ");
    bool found = strncmp(*at, word, strlen(word)) == 0;
    *at += found ? strlen(word) : 0;
    return found;
}

/* An integer keeps all 64 bits, and any other number is the f64 that it names. */
static bool take_number(const char **at, long double *value) {
    char *end;
    *value = strtold(*at, &end);
    size_t length = (size_t)(end - *at);
    if (strcspn(*at, ".eEpP") < length)
        *value = strtod(*at, NULL);
    *at = end;
    return length > 0 && !isnan(*value);
}

static bool in_order(long double a, long double b) {
    return a < b || (a == b && (signbit(a) || !signbit(b)));
}

static bool parse_condition(const char *at, value_condition *result) {
    do {
        if (take(&at, "nan")) {
            result->nan = true;
            continue;
        }
        bool either_sign = take(&at, "+-");
        long double low, high;
        if (result->count == MAX_SPANS || !take_number(&at, &low))
            return false;
        high = low;
        if ((take(&at, "to") && !take_number(&at, &high)) || !in_order(low, high))
            return false;
        result->spans[result->count].low = low;
        result->spans[result->count].high = high;
        result->spans[result->count++].either_sign = either_sign;
    } while (take(&at, ","));
    return !*at;
}

static bool parse_limit(const cJSON *rule, const char *key, double *limit, problem *trouble) {
    const cJSON *given = json_get(rule, key);
    *limit = given ? given->valuedouble : INFINITY;
    return !given || (cJSON_IsNumber(given) && *limit >= 0) ||
           REJECT(trouble, "\"%s\" must be a number, 0 or more", key);
}

bool excuse_parse(const cJSON *rule, excuse *result, problem *trouble) {
    static const char *const keys[] = {"first",  "second",    "third",     "got", "right",
                                       "beside", "max_error", "max_wrong", NULL};
    *result = (excuse){0};
    if (!json_check_keys(rule, keys, trouble))
        return false;
    if (!rule->child)
        return REJECT(trouble, "an empty rule would cover every error");
    for (int i = 0; i < ASPECT_COUNT; i++)
        if (json_get(rule, aspect_names[i]) &&
            !parse_condition(json_text(rule, aspect_names[i]), &result->conditions[i]))
            return REJECT(trouble,
                          "\"%s\" must be a string of at most %d values and ranges, such as \"nan, "
                          "-0, +-1e-3 to 2\"",
                          aspect_names[i], MAX_SPANS);
    return parse_limit(rule, "max_error", &result->max_error, trouble) &&
           parse_limit(rule, "max_wrong", &result->max_wrong, trouble);
}

static bool is_asked(const value_condition *condition) {
    return condition->nan || condition->count > 0;
}

static bool holds_for_part(const value_condition *condition, long double value) {
    for (int i = 0; i < condition->count; i++) {
        long double seen = condition->spans[i].either_sign ? fabsl(value) : value;
        if (in_order(condition->spans[i].low, seen) && in_order(seen, condition->spans[i].high))
            return true;
    }
    return condition->nan && isnan(value);
}

static long double first_part(ref_number number) {
    return number.kind <= REF_KIND_INTEGER ? (long double)number.integer : number.re;
}

bool condition_holds(const value_condition *condition, ref_number number) {
    return holds_for_part(condition, first_part(number)) ||
           (number.kind == REF_KIND_COMPLEX && holds_for_part(condition, number.im));
}

bool excuse_covers(const excuse *rule, const wrong_element *element) {
    for (int i = 0; i < BESIDE; i++)
        if (is_asked(&rule->conditions[i]) &&
            !(element->has[i] && condition_holds(&rule->conditions[i], element->values[i])))
            return false;
    bool has_neighbour = !is_asked(&rule->conditions[BESIDE]);
    for (int lane = 0; lane < element->lanes; lane++)
        has_neighbour |= condition_holds(&rule->conditions[BESIDE], element->beside[lane]);
    return has_neighbour && (element->error <= rule->max_error ||
                             (isinf(element->error) && is_asked(&rule->conditions[GOT])));
}

/* Each sign's finite values make one span, and each infinity another. */
static void widen_condition(value_condition *condition, long double value) {
    int i = 0;
    while (i < condition->count && (!signbit(condition->spans[i].low) != !signbit(value) ||
                                    !isinf(condition->spans[i].low) != !isinf(value)))
        i++;
    if (isnan(value)) {
        condition->nan = true;
    } else if (i == condition->count) {
        condition->spans[condition->count++].low = value;
        condition->spans[i].high = value;
    } else {
        condition->spans[i].low = fminl(condition->spans[i].low, value);
        condition->spans[i].high = fmaxl(condition->spans[i].high, value);
    }
}

void excuse_widen(excuse *rule, const wrong_element *element) {
    for (int i = 0; i < BESIDE; i++)
        if (element->has[i])
            widen_condition(&rule->conditions[i], first_part(element->values[i]));
    rule->max_error =
        isinf(element->error) ? rule->max_error : fmax(rule->max_error, element->error);
    rule->max_wrong++;
}

static void print_value(text *out, long double value, ref_dtype dtype) {
    if (ref_types[dtype].kind <= REF_KIND_INTEGER)
        text_add(out, "%.0Lf", value);
    else
        number_print(out, (ref_number){REF_KIND_REAL, 0, (double)value, 0}, REF_F64);
}

cJSON *excuse_to_json(const excuse *rule, const ref_dtype *dtypes) {
    cJSON *json = cJSON_CreateObject();
    for (int i = 0; i < BESIDE; i++) {
        const value_condition *condition = &rule->conditions[i];
        text spans = {0};
        text_add(&spans, "%s", condition->nan ? "nan" : "");
        for (int k = 0; k < condition->count; k++) {
            text_add(&spans, "%s", spans.size ? ", " : "");
            print_value(&spans, condition->spans[k].low, dtypes[i]);
            if (condition->spans[k].high == condition->spans[k].low)
                continue;
            text_add(&spans, " to ");
            print_value(&spans, condition->spans[k].high, dtypes[i]);
        }
        if (spans.size)
            json_set_text(json, aspect_names[i], "%s", spans.bytes);
        text_free(&spans);
    }
    /* Rounded up, so that it survives being printed. */
    cJSON_AddNumberToObject(json, "max_error", ceil(rule->max_error * 100.00001) / 100);
    cJSON_AddNumberToObject(json, "max_wrong", rule->max_wrong);
    return json;
}
