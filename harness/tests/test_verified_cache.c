/* Bits that passed under one device's bounds must be judged again under another's. */
#include "supervise/verified_cache.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <string.h>

typedef struct {
    ref_bound sin, others;
} bound_table;

static const bound_table first_bounds = {.sin = {.amount = 4}, .others = {.amount = 3}};
static const digest accepted_bits = {0};

static bool find_bound(const void *context, const char *function, ref_dtype dtype,
                       ref_bound *bound) {
    const bound_table *table = context;
    *bound = strcmp(function, "sin") == 0 ? table->sin : table->others;
    return true;
}

static test_case *parsed(const char *source) {
    problem trouble;
    test_case *c = case_parse(source, &trouble);
    assert_non_null(c);
    return c;
}

/* Whether `source` under `rules` takes over the verdict on a sine under `first_bounds`. */
static bool shares_verdict(const char *source, ref_profile rules, bound_table bounds) {
    verified_cache *cache = verified_cache_new();
    assert_non_null(cache);
    test_case *first = parsed("sin(a); a=f32[8]"), *second = parsed(source);
    ref_profile first_rules = {.find_bound = find_bound, .context = &first_bounds};
    pointer_list questions = {0};
    bound_witness witness;
    ref_bound bound;
    witness_start(&witness, &first_rules, &questions);
    assert_true(witness.profile.find_bound(witness.profile.context, "sin", REF_F32, &bound));
    verified_cache_accept(verified_cache_add(cache, first, &witness, &(result_layout){0}),
                          &accepted_bits, 0);

    rules.find_bound = find_bound;
    rules.context = &bounds;
    const verified_entry *entry = verified_cache_find(cache, second, &rules);
    bool shares = entry && verified_cache_has_accepted(entry, &accepted_bits);
    digest other_bits;
    memset(&other_bits, 1, sizeof other_bits);
    assert_false(entry && verified_cache_has_accepted(entry, &other_bits));
    case_free(first);
    case_free(second);
    verified_cache_free(cache);
    return shares;
}

static void only_the_bounds_that_the_case_uses_count(void **state) {
    bound_table bounds = {first_bounds.sin, {.amount = 1}};
    assert_true(shares_verdict("sin(a); a=f32[8]", (ref_profile){0}, bounds));
}

static void another_case_is_judged_anew(void **state) {
    assert_false(shares_verdict("sin(a); a=f32[8]:normal", (ref_profile){0}, first_bounds));
}

static void any_difference_in_a_bound_is_judged_anew(void **state) {
    const ref_bound bounds[] = {{.amount = 2},
                                {.amount = 4, .in_steps = true},
                                {.amount = 4, .from = -1},
                                {.amount = 4, .to = 1},
                                {.amount = 4, .outside = true},
                                {.amount = 4, .absolute = 1e-7},
                                {.amount = 4, .per_element = 0.5},
                                {.amount = 4, .is_rough = true}};
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        assert_false(shares_verdict("sin(a); a=f32[8]", (ref_profile){0},
                                    (bound_table){bounds[i], first_bounds.others}));
}

static void any_difference_in_the_device_is_judged_anew(void **state) {
    const ref_profile devices[] = {{.flushes_f32 = true},          {.flushes_f64 = true},
                                   {.dialect = REF_CUDA_BUILTINS}, {.extra_sum_error = 1e-3},
                                   {.product_roundoff = 1e-3},     {.rounds_whole_sums = true}};
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        assert_false(shares_verdict("sin(a); a=f32[8]", devices[i], first_bounds));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_bounds_that_the_case_uses_count),
        cmocka_unit_test(another_case_is_judged_anew),
        cmocka_unit_test(any_difference_in_a_bound_is_judged_anew),
        cmocka_unit_test(any_difference_in_the_device_is_judged_anew),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
