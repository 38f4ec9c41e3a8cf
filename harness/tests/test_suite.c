/* How a suite's groups expand into cases, and which cases stay together. */
#include "case/case.h"
#include "suite/combinations.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

static void the_last_variable_changes_fastest(void **state) {
    cJSON *variables = cJSON_Parse("{\"f\":[\"sin\",\"cos\"],\"n\":\"lengths\"}");
    cJSON *lists = cJSON_Parse("{\"lengths\":[3,77]}");
    problem trouble;
    combinations c;
    text all = {0};
    assert_true(combinations_start(&c, variables, lists, &trouble));
    do {
        text one = {0};
        assert_true(combinations_fill(&c, "{f}[{n}] ", &one, &trouble));
        text_add(&all, "%s", text_view(&one));
        text_free(&one);
    } while (combinations_next(&c));
    assert_string_equal(text_view(&all), "sin[3] sin[77] cos[3] cos[77] ");
    text_free(&all);
    cJSON_Delete(variables);
    cJSON_Delete(lists);
}

static void an_unknown_list_is_named(void **state) {
    cJSON *variables = cJSON_Parse("{\"n\":\"lenghts\"}");
    problem trouble;
    assert_false(combinations_start(&(combinations){0}, variables, NULL, &trouble));
    assert_non_null(strstr(trouble.message, "lenghts"));
    cJSON_Delete(variables);
}

static uint32_t group_of(const char *id) {
    problem trouble;
    test_case *c = case_parse(id, &trouble);
    assert_non_null(c);
    uint32_t group = case_kernel_group(c);
    case_free(c);
    return group;
}

static void cases_that_need_one_gemm_program_stay_together(void **state) {
    uint32_t group = group_of("a @ a; a=f64[9,9]");
    assert_int_equal(group_of("a @ b; a=f32[9,9]; b=f64[9,9]"), group);
    assert_int_equal(group_of("linalg.inv(a); a=f64[9,9]:dominant"), group);
    assert_int_equal(group_of("linalg.svd(a); a=f64[9,9]"), group);
    assert_int_not_equal(group_of("a @ a; a=f32[9,9]"), group);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_variable_changes_fastest),
        cmocka_unit_test(an_unknown_list_is_named),
        cmocka_unit_test(cases_that_need_one_gemm_program_stay_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
