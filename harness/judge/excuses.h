/* Which wrong elements a known defect accounts for. docs/known-defects.md has the rules' form. */
#ifndef HARNESS_JUDGE_EXCUSES_H
#define HARNESS_JUDGE_EXCUSES_H

#include "base/json.h"

#include <reference/reference.h>

/* The values of an element that a rule can put a condition on. */
typedef enum { FIRST, SECOND, THIRD, GOT, RIGHT, BESIDE, ASPECT_COUNT } aspect;
extern const char *const aspect_names[ASPECT_COUNT];

enum { MAX_SPANS = 8, MAX_WIDTH = 16, MAX_EXCUSES = 32 };

/* A condition with no spans and no NaN is unset. */
typedef struct {
    bool nan;
    int count;
    struct {
        long double low, high;
        bool either_sign;
    } spans[MAX_SPANS];
} value_condition;

/* How a rule says the wrong value arises. NEGATED: the right value negated. UNCHANGED: the argument
 * itself. WRAPPED: first * second + third modulo the dtype's range. MISSCALED: a power or root of
 * first, after frexp has given it a wrong exponent. */
typedef enum { ANY_VALUE, NEGATED, UNCHANGED, WRAPPED, MISSCALED, MISTAKE_COUNT } mistake;

typedef struct {
    const struct defect_label *defect; /* NULL for a rule of an advisory */
    bool is_for_functions;             /* its entry names functions, and not only cases */
    mistake gives;
    value_condition conditions[ASPECT_COUNT];
    double max_error, max_relative_error, max_wrong; /* infinite if not given */
} excuse;

typedef struct {
    int count;
    excuse at[MAX_EXCUSES];
} excuse_list;

typedef struct {
    bool has[BESIDE];
    ref_dtype dtypes[BESIDE];
    ref_number values[BESIDE];
    int lanes; /* how many other lanes of the first operand's vector are in `beside` */
    ref_number beside[MAX_WIDTH];
    double error; /* infinite unless both values are finite */
    bool is_unwritten;
    bool meets_nan;    /* it is from a BLAS call in which one planted NaN can reach every element */
    bool is_unchanged; /* the result equals the first operand's element at that index */
} wrong_element;

bool excuse_parse(const cJSON *rule, excuse *result, problem *trouble);
/* Adds an excuse to `rules` for each item of an "elements" list, which may be NULL. */
bool excuses_parse(const cJSON *list, pointer_list *rules, problem *trouble);
bool condition_holds(const value_condition *condition, ref_number number);
bool excuse_covers(const excuse *rule, const wrong_element *element);

/* Whether the element has fewer than two correct digits, or is a wrong integer or special value. */
bool element_is_far_off(const wrong_element *element);
/* Whether a rule that covers the element also explains why it is far off. It does if it has a
 * condition on a value that lies at an edge of its dtype, if it names a function, one right value
 * and one wrong value, or if it names a NaN that the element meets. NULL stands for the rule that
 * excuse_widen makes. */
bool excuse_explains(const excuse *rule, const wrong_element *element);

/* Widens the rule just enough to cover the element. Start from a zeroed rule, which covers
 * nothing. */
void excuse_widen(excuse *rule, const wrong_element *element);
/* `dtypes` are those of the aspects before BESIDE. */
cJSON *excuse_to_json(const excuse *rule, const ref_dtype *dtypes);

#endif
