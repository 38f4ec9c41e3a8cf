/* The worker's calls of libassay, without a supervisor. */
#include "case/case.h"
#include "worker/binder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/* The elements of an i64 result of `a`, which is 3, 1, 3. */
static assay_status compute(const char *source, int64_t *result, size_t count) {
    test_case *c = or_stop(case_parse(source, &(problem){0}));
    library_binder b = {0};
    assay_array *array = NULL;
    assert_int_equal(assay_device_open("cpu", &b.device), ASSAY_OK);
    assert_int_equal(
        assay_upload(b.device, ASSAY_I64, 1, &(int64_t){3}, (int64_t[]){3, 1, 3}, &b.operands['a']),
        ASSAY_OK);
    assay_status status = bind_library(&b, c->root, &array);
    if (status == ASSAY_OK)
        status = assay_download(array, result, count * sizeof *result);
    assay_array_free(array);
    assay_array_free(b.operands['a']);
    assay_device_close(b.device);
    case_free(c);
    return status;
}

static void every_dtype_of_the_oracle_is_one_of_libassay(void **state) {
    for (ref_dtype dtype = REF_BOOL; dtype < REF_NO_DTYPE; dtype++)
        assert_int_equal(assay_dtype_size(library_dtype(dtype)), ref_types[dtype].size);
}

static void a_write_inside_an_expression_leaves_the_operand_alone(void **state) {
    int64_t result[3] = {0};
    assert_int_equal(compute("assign(a, 0, 7) + a; a=i64[3]", result, 3), ASSAY_OK);
    assert_memory_equal(result, ((int64_t[]){10, 2, 6}), sizeof result);
}

static void a_tuples_members_count_from_either_end(void **state) {
    int64_t counts[2] = {0};
    assert_int_equal(compute("unique_counts(a)[-1]; a=i64[3]", counts, 2), ASSAY_OK);
    assert_true(counts[0] == 1 && counts[1] == 2);
    assert_int_equal(compute("unique_counts(a)[2]; a=i64[3]; raises=index", counts, 2),
                     ASSAY_ERROR_INDEX);
}

static void a_long_tuple_gives_any_one_member(void **state) {
    int64_t element = 0;
    assert_int_equal(compute("unstack(tile(a, 100))[-2]; a=i64[3]", &element, 1), ASSAY_OK);
    assert_int_equal(element, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_dtype_of_the_oracle_is_one_of_libassay),
        cmocka_unit_test(a_write_inside_an_expression_leaves_the_operand_alone),
        cmocka_unit_test(a_tuples_members_count_from_either_end),
        cmocka_unit_test(a_long_tuple_gives_any_one_member),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
