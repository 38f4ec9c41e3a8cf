#include "judge/excuses.h"

#include "case/expr.h"

#include <float.h>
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
    static const char *const keys[] = {
        "first",  "second",    "third",     "got",   "right",
        "beside", "max_error", "max_wrong", "gives", "max_relative_error",
        NULL};
    static const char *const mistakes[MISTAKE_COUNT] = {"", "negated", "unchanged", "wrapped",
                                                        "misscaled"};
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
    int gives = find_name(json_text(rule, "gives"), mistakes, MISTAKE_COUNT);
    if (json_get(rule, "gives") && gives <= ANY_VALUE)
        return REJECT(trouble, "\"gives\" must be negated, unchanged, wrapped or misscaled");
    result->gives = (mistake)gives;
    return parse_limit(rule, "max_error", &result->max_error, trouble) &&
           parse_limit(rule, "max_relative_error", &result->max_relative_error, trouble) &&
           parse_limit(rule, "max_wrong", &result->max_wrong, trouble);
}

bool excuses_parse(const cJSON *list, pointer_list *rules, problem *trouble) {
    if (list && (!cJSON_IsArray(list) || !list->child || cJSON_GetArraySize(list) > MAX_EXCUSES))
        return REJECT(trouble, "\"elements\" must be a list of 1 to %d rules", MAX_EXCUSES);
    for (const cJSON *rule = list ? list->child : NULL; rule; rule = rule->next)
        if (!excuse_parse(rule, list_add_new(rules, sizeof(excuse)), trouble))
            return REJECT(trouble, "elements[%zu]: %s", rules->count - 1, trouble->message);
    return true;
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

static bool is_power(long double got, long double log_of_base, long double power) {
    /* Round to double as the result was, which may overflow, or lose digits to a subnormal. */
    double size = (double)exp2l(log_of_base * power);
    return got == size || fabsl(got - size) <= fminl(got, size) * 1e-12L + 16 * DBL_TRUE_MIN;
}

/* frexp scales a subnormal by 2^63, and then subtracts 63 from the exponent or clears it. PoCL
 * applies that to the wrong vector lane, and to either half of that lane's 64-bit exponent. */
static bool is_misscaled(const wrong_element *element) {
    enum { SCALING = 63 };
    const ref_number *x = element->values;
    if (!element->has[SECOND] || !signbit(x[GOT].re) != !signbit(x[RIGHT].re))
        return false;
    int exponent;
    long double got = fabsl(first_part(x[GOT])), power = first_part(x[SECOND]);
    long double fraction = log2l(fabsl(frexpl(first_part(x[FIRST]), &exponent)));
    const int lower_halves[] = {0, exponent, exponent - SCALING, exponent + SCALING};
    for (size_t i = 0; i < COUNT_OF(lower_halves); i++) {
        for (int upper_half = -SCALING - 1; upper_half <= 1; upper_half++) {
            long double log_of_base = fraction + lower_halves[i] + ldexpl(upper_half, 32);
            if (is_power(got, log_of_base, power) || is_power(got, log_of_base, 1 / power))
                return true;
        }
    }
    return false;
}

static bool is_mistake(mistake kind, const wrong_element *element) {
    const ref_number *x = element->values;
    if (kind == UNCHANGED)
        return element->is_unchanged;
    if (kind == MISSCALED)
        return is_misscaled(element);
    if (kind == NEGATED)
        return first_part(x[GOT]) == -first_part(x[RIGHT]) && x[GOT].im == -x[RIGHT].im;
    __uint128_t sum = (__uint128_t)x[FIRST].integer * (__uint128_t)x[SECOND].integer +
                      (__uint128_t)x[THIRD].integer;
    return element->has[THIRD] && x[GOT].kind == REF_KIND_INTEGER &&
           x[GOT].integer == ref_wrap(element->dtypes[GOT], (ref_int)(uint64_t)sum);
}

static long double relative_error(const wrong_element *element) {
    ref_number got = element->values[GOT], right = element->values[RIGHT];
    return hypotl(first_part(got) - first_part(right), (long double)got.im - right.im) /
           hypotl(first_part(right), right.im);
}

bool excuse_covers(const excuse *rule, const wrong_element *element) {
    if (element->is_unwritten || (rule->gives != ANY_VALUE && !is_mistake(rule->gives, element)))
        return false;
    if (isfinite(rule->max_relative_error) &&
        !(relative_error(element) <= rule->max_relative_error))
        return false;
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

bool element_is_far_off(const wrong_element *element) {
    const ref_type *type = &ref_types[ref_types[element->dtypes[GOT]].part];
    /* In a 16-bit float two decimal digits are only a few ULP, which bounds allow; hence the 16. */
    return type->kind <= REF_KIND_INTEGER ||
           element->error > fmax(16, ldexp(1, type->digits - 1 - 8));
}

/* Whether the number is not finite, is an integer's limit, or has a square that the dtype cannot
 * hold. */
static bool is_at_edge(ref_number number, ref_dtype dtype) {
    const ref_type *type = &ref_types[ref_types[dtype].part];
    if (type->kind <= REF_KIND_INTEGER)
        return type->kind == REF_KIND_INTEGER && number.integer != 0 &&
               (ref_wrap(dtype, number.integer + 1) < number.integer ||
                ref_wrap(dtype, number.integer - 1) > number.integer);
    double size = hypot(number.re, number.im);
    return !(size <= sqrt(type->largest)) || (size > 0 && size < sqrt(type->smallest_normal));
}

static bool is_edge_argument(ref_number number, ref_dtype dtype) {
    return (number.re == 0 && number.im == 0) || is_at_edge(number, dtype);
}

static bool is_one_value(const value_condition *condition) {
    return condition->count == 1 && !condition->nan &&
           condition->spans[0].low == condition->spans[0].high;
}

bool excuse_explains(const excuse *rule, const wrong_element *element) {
    bool at_edge = (!rule || is_asked(&rule->conditions[RIGHT])) &&
                   is_at_edge(element->values[RIGHT], element->dtypes[RIGHT]);
    for (int n = FIRST; n <= THIRD; n++)
        at_edge |= element->has[n] && (!rule || is_asked(&rule->conditions[n])) &&
                   is_edge_argument(element->values[n], element->dtypes[n]);
    for (int lane = 0; rule && lane < element->lanes; lane++)
        at_edge |= condition_holds(&rule->conditions[BESIDE], element->beside[lane]) &&
                   is_edge_argument(element->beside[lane], element->dtypes[FIRST]);
    at_edge |= element->meets_nan && isnan(element->values[GOT].re) &&
               (!rule || rule->conditions[GOT].nan);
    return at_edge || (rule && rule->is_for_functions && is_one_value(&rule->conditions[GOT]) &&
                       is_one_value(&rule->conditions[RIGHT]));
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
    /* Rounded up, so that the rule still covers the error after it is printed and read back. */
    cJSON_AddNumberToObject(json, "max_error", ceil(rule->max_error * 100.00001) / 100);
    cJSON_AddNumberToObject(json, "max_wrong", rule->max_wrong);
    return json;
}
