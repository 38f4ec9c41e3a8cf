/* What the public API promises and no case can say. Values are the suites' job. */
#include <assay/assay.h>

#include <float.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

enum { MAX_HANDLES = 1024 };

static const char *device_id;
static assay_device *device;
static assay_array *handles[MAX_HANDLES];
static int handle_count;
static assay_array *fresh;

static void succeeds(assay_status status) {
    if (status != ASSAY_OK)
        fail_msg("%s", assay_last_error());
}

/* The array that a call just put in `fresh`. The test's end frees it. */
static assay_array *made(assay_status status) {
    succeeds(status);
    assert_true(handle_count < MAX_HANDLES);
    return handles[handle_count++] = fresh;
}

static void fails(assay_status status, assay_status expected, const char *words) {
    assert_int_equal(status, expected);
    if (!strstr(assay_last_error(), words))
        fail_msg("'%s' does not say '%s'", assay_last_error(), words);
}

static int open_device(void **state) {
    succeeds(assay_device_open(device_id, &device));
    return 0;
}

static int close_device(void **state) {
    while (handle_count > 0)
        assay_array_free(handles[--handle_count]);
    assay_device_close(device);
    return 0;
}

static assay_array *counting(int64_t count) {
    assay_array *range = made(assay_arange(device, ASSAY_I32, assay_scalar_int(0),
                                           assay_scalar_int(count), assay_scalar_int(1), &fresh));
    succeeds(assay_evaluate(range));
    return range;
}

static assay_array *both(const char *function, assay_array *a, assay_array *b) {
    return made(assay_map(function, 2, (assay_array *[]){a, b}, &fresh));
}

static void holds(assay_array *array, const int32_t *expected) {
    size_t bytes = (size_t)assay_array_size(array) * sizeof *expected;
    void *got = test_malloc(bytes);
    succeeds(assay_download(array, got, bytes));
    assert_memory_equal(got, expected, bytes);
    test_free(got);
}

static void views_share_memory(void **state) {
    assay_array *matrix = made(assay_reshape(counting(6), 2, (int64_t[]){2, -1}, &fresh));
    assay_array *turned = made(assay_permute_dims(matrix, NULL, &fresh));
    holds(turned, (int32_t[]){0, 3, 1, 4, 2, 5});
    assay_array *column = made(assay_select(turned, 0, -2, &fresh));
    succeeds(assay_assign(column, made(assay_constant(device, assay_scalar_int(9), &fresh))));
    holds(matrix, (int32_t[]){0, 9, 2, 3, 9, 5});
}

static void an_array_owns_its_memory_only_while_nothing_shares_it(void **state) {
    assay_array *range = counting(6), *view = NULL;
    assert_true(assay_array_owns_memory(range));
    succeeds(assay_reshape(range, 2, (int64_t[]){2, 3}, &view));
    assert_false(assay_array_owns_memory(range) || assay_array_owns_memory(view));
    assay_array_free(view);
    assert_true(assay_array_owns_memory(range));
    assay_array *lazy = both("add", range, range);
    assert_false(assay_array_owns_memory(lazy) || assay_array_owns_memory(range));
}

static void assignment_may_overlap(void **state) {
    assay_array *a = counting(6);
    assay_array *front = made(assay_slice(a, 0, 0, 4, 1, &fresh));
    assay_array *back = made(assay_slice(a, 0, 2, INT64_MAX, 1, &fresh));
    succeeds(assay_assign(back, front));
    holds(a, (int32_t[]){0, 1, 0, 1, 2, 3});
    succeeds(
        assay_assign(a, both("add", a, made(assay_slice(a, 0, INT64_MAX, INT64_MIN, -1, &fresh)))));
    holds(a, (int32_t[]){3, 3, 1, 1, 3, 3});
    assay_array *square = made(assay_reshape(front, 2, (int64_t[]){2, 2}, &fresh));
    succeeds(assay_assign(square, made(assay_matmul(square, square, &fresh))));
    holds(a, (int32_t[]){12, 12, 4, 4, 3, 3});
}

static void a_reduction_writes_into_a_strided_target(void **state) {
    enum { ROWS = 40000 };
    assay_array *ones = made(assay_ones(device, ASSAY_I32, 2, (int64_t[]){ROWS, 3}, &fresh));
    succeeds(assay_evaluate(ones));
    assay_array *a = counting(6);
    assay_array *sums = made(assay_reduce("sum", both("multiply", ones, counting(3)), 1, (int[]){0},
                                          false, ASSAY_I32, &fresh));
    succeeds(assay_assign(made(assay_slice(a, 0, -1, INT64_MIN, -2, &fresh)), sums));
    holds(a, (int32_t[]){0, 2 * ROWS, 2, ROWS, 4, 0});
}

static assay_array *total_of(assay_array *terms) {
    return made(assay_reduce("sum", terms, 0, NULL, false, ASSAY_I32, &fresh));
}

/* The second sum's first pass has the same instructions as the first sum, plus an unused scalar.
 * The two must not share a kernel. */
static void a_fused_total_and_a_plain_one_keep_their_kernels_apart(void **state) {
    assay_array *terms = counting(60000);
    holds(total_of(terms), (int32_t[]){1799970000});
    assay_array *inner = NULL;
    succeeds(assay_reduce("sum", terms, 0, NULL, false, ASSAY_I32, &inner));
    assay_array *less =
        both("subtract", inner, made(assay_constant(device, assay_scalar_int(7), &fresh)));
    assay_array_free(inner);
    holds(less, (int32_t[]){1799969993});
}

static void a_sort_may_overwrite_its_input(void **state) {
    enum { COUNT = 9001 };
    static int32_t falling[COUNT], rising[COUNT];
    for (int i = 0; i < COUNT; i++)
        rising[i] = falling[COUNT - 1 - i] = i;
    assay_array *a = counting(COUNT);
    succeeds(assay_assign(a, made(assay_sort(a, 0, true, &fresh))));
    holds(a, falling);
    assay_array *backwards = made(assay_flip(counting(COUNT), 0, NULL, &fresh));
    succeeds(assay_assign(backwards, made(assay_sort(a, 0, false, &fresh))));
    holds(backwards, rising);
}

static void a_lazy_array_never_sees_later_writes(void **state) {
    assay_array *a = counting(3);
    assay_array *kept = both("add", a, a);
    assay_array *stale = both("add", a, a);
    succeeds(assay_evaluate(kept));
    succeeds(assay_assign(a, kept));
    succeeds(assay_device_finish(device));
    holds(kept, (int32_t[]){0, 2, 4});
    fails(assay_evaluate(stale), ASSAY_ERROR_VALUE, "overwritten");
}

static void count_compile(void *count, bool compiling) {
    *(int *)count += compiling;
}

/* On an OpenCL CPU, the hook also hears of each shape of launch. */
static int launch_compiles(int shapes) {
    const assay_device_info *info = assay_device_describe(device);
    return strcmp(info->backend, "opencl") == 0 && !info->is_gpu ? shapes : 0;
}

static void an_expression_is_one_kernel_for_every_size(void **state) {
    int kernels = 0;
    assay_array *inputs[] = {counting(8), counting(1001)};
    assay_device_on_compile(device, count_compile, &kernels);
    for (int i = 0; i < 2; i++) {
        assay_array *factor = made(assay_constant(device, assay_scalar_int(3 + i), &fresh));
        assay_array *terms = both("maximum", both("multiply", inputs[i], factor), inputs[i]);
        assay_array *total = made(assay_reduce("sum", terms, 0, NULL, false, ASSAY_I32, &fresh));
        holds(total, (int32_t[]){i ? 4 * 500500 : 3 * 28});
    }
    assert_int_equal(kernels, 1 + launch_compiles(1));
}

static void a_precompile_builds_its_kernels_together(void **state) {
    int compiles = 0;
    assay_array *x = counting(3);
    assay_device_on_compile(device, count_compile, &compiles);
    for (int precompiling = 1; precompiling >= 0; precompiling--) {
        assay_device_rehearse(device, precompiling);
        assay_array *turned = made(assay_permute_dims(
            made(assay_broadcast_to(x, 2, (int64_t[]){40, 3}, &fresh)), NULL, &fresh));
        assay_array *sums = made(assay_reduce("sum", both("multiply", turned, turned), 1, &(int){1},
                                              false, ASSAY_I32, &fresh));
        assay_array *result = made(assay_sort(
            made(assay_cumulative("sum", sums, NULL, ASSAY_I32, false, &fresh)), 0, true, &fresh));
        if (precompiling)
            fails(assay_download(result, (int32_t[3]){0}, 3 * sizeof(int32_t)), ASSAY_ERROR_VALUE,
                  "rehearsing");
        else
            holds(result, (int32_t[]){200, 40, 0});
    }
    if (strcmp(device_id, "cpu") == 0)
        assert_true(compiles > 1);
    else
        assert_int_equal(compiles, 1 + launch_compiles(5));
}

static void expressions_of_any_depth_evaluate(void **state) {
    assay_array *step = counting(3);
    assay_array *total = step;
    for (int i = 1; i < 700; i++)
        total = both("add", total, step);
    holds(total, (int32_t[]){0, 700, 1400});
    /* As a tree this has 2^30 leaves. */
    for (int i = 0; i < 30; i++)
        step = both("add", step, step);
    holds(step, (int32_t[]){0, 1 << 30, INT32_MIN});
}

static void rolls_flips_and_permutations_fuse(void **state) {
    int compiles = 0;
    assay_array *matrix = made(assay_reshape(counting(6), 2, (int64_t[]){2, 3}, &fresh));
    int64_t allocations = assay_device_memory(device).driver_allocations;
    assay_device_on_compile(device, count_compile, &compiles);
    assay_array *turned = made(assay_permute_dims(both("add", matrix, matrix), NULL, &fresh));
    assay_array *rolled = made(assay_roll(turned, 1, &(int64_t){1}, &(int){0}, &fresh));
    holds(both("add", made(assay_flip(rolled, 1, &(int){1}, &fresh)), turned),
          (int32_t[]){10, 10, 8, 8, 12, 12});
    assert_int_equal(compiles, 1 + launch_compiles(1));
    assert_int_equal(assay_device_memory(device).driver_allocations, allocations + 1);
}

/* The suite `large` does this with stored bytes. */
static void an_index_can_pass_32_bits(void **state) {
    const int64_t last = (INT64_C(1) << 32) + 4;
    int64_t found = 0;
    if (strcmp(device_id, "cpu") != 0 || getenv("ASAN_OPTIONS"))
        skip();
    assay_array *range =
        made(assay_arange(device, ASSAY_I64, assay_scalar_int(0), assay_scalar_int(last + 1),
                          assay_scalar_int(1), &fresh));
    assay_array *marked =
        both("equal", range, made(assay_constant(device, assay_scalar_int(last), &fresh)));
    succeeds(assay_download(
        made(assay_reduce("argmax", marked, 0, NULL, false, ASSAY_DTYPE_DEFAULT, &fresh)), &found,
        sizeof found));
    assert_int_equal(found, last);
}

static void a_result_never_shares_its_inputs_memory(void **state) {
    assay_array *stored = counting(3);
    assay_array *lazy = both("add", stored, stored);
    assay_array *row = made(assay_expand_dims(lazy, 1, &(int){0}, &fresh));
    assay_array *results[4];
    results[0] = made(assay_clip(stored, NULL, NULL, &fresh));
    results[1] = made(assay_tile(lazy, 1, &(int64_t){1}, &fresh));
    results[2] = made(assay_diff(stored, 0, 0, NULL, NULL, &fresh));
    succeeds(assay_evaluate(lazy));
    results[3] = made(assay_repeat(row, made(assay_constant(device, assay_scalar_int(2), &fresh)),
                                   &(int){0}, &fresh));
    for (int i = 0; i < 4; i++)
        succeeds(
            assay_assign(results[i], made(assay_constant(device, assay_scalar_int(9), &fresh))));
    holds(stored, (int32_t[]){0, 1, 2});
    holds(lazy, (int32_t[]){0, 2, 4});
}

static void *pass_tensors(void *devices) {
    assay_device **pair = devices;
    for (int round = 0; round < 20000; round++) {
        assay_array *own = NULL, *borrowed = NULL;
        struct DLManagedTensor *tensor = NULL;
        if (assay_empty(pair[0], ASSAY_I32, 0, NULL, &own) != ASSAY_OK ||
            assay_to_dlpack(own, &tensor) != ASSAY_OK ||
            assay_from_dlpack(pair[1], tensor, &borrowed) != ASSAY_OK)
            return NULL;
        assay_array_free(own);
        assay_array_free(borrowed);
    }
    return devices;
}

/* A deleter that ran under one device's lock would deadlock here. */
static void tensors_cross_between_threads(void **state) {
    assay_device *ring[3] = {device, NULL, device};
    pthread_t other;
    void *finished = NULL;
    if (strcmp(device_id, "cpu") != 0)
        skip();
    succeeds(assay_device_open(device_id, &ring[1]));
    alarm(120);
    assert_int_equal(pthread_create(&other, NULL, pass_tensors, ring + 1), 0);
    assert_non_null(pass_tensors(ring));
    pthread_join(other, &finished);
    alarm(0);
    assert_non_null(finished);
    assay_device_close(ring[1]);
}

static void a_chosen_algorithm_needs_matrices_and_cuda(void **state) {
    assay_array *a = made(assay_empty(device, ASSAY_F32, 2, (int64_t[]){2, 3}, &fresh));
    assay_array *c = made(assay_empty(device, ASSAY_F32, 2, (int64_t[]){2, 2}, &fresh));
    assay_array *b = made(assay_permute_dims(a, NULL, &fresh));
    assay_array *bytes = made(assay_astype(b, ASSAY_U8, &fresh));
    assay_algorithm algorithm = {0}, *list = NULL;
    int64_t count = 0;
    fails(assay_gemm_by(&algorithm, 1, a, a, 0, c), ASSAY_ERROR_SHAPE, "(2, 3), (2, 3), (2, 2)");
    fails(assay_gemm_by(&algorithm, 1, a, bytes, 0, c), ASSAY_ERROR_TYPE, "u8");
    fails(assay_gemm_algorithms((assay_math)7, a, b, c, &list, &count), ASSAY_ERROR_VALUE, "7");
    if (strcmp(assay_device_describe(device)->backend, "cuda") != 0)
        fails(assay_gemm_by(&algorithm, 1, a, b, 0, c), ASSAY_ERROR_UNSUPPORTED, "cuBLASLt");
}

static void dtypes_tell_their_limits(void **state) {
    assay_limits limits;
    succeeds(assay_dtype_limits(ASSAY_F16, &limits));
    assert_true(limits.max.real == 65504 && limits.eps == 0x1p-10 &&
                limits.smallest_normal == 0x1p-14);
    succeeds(assay_dtype_limits(ASSAY_E4M3, &limits));
    assert_true(limits.max.real == 448 && limits.eps == 0.125 && limits.smallest_normal == 0x1p-6);
    succeeds(assay_dtype_limits(ASSAY_E5M2, &limits));
    assert_true(limits.max.real == 57344 && limits.eps == 0.25 &&
                limits.smallest_normal == 0x1p-14);
    succeeds(assay_dtype_limits(ASSAY_C128, &limits));
    assert_true(limits.min.real == -DBL_MAX && limits.eps == DBL_EPSILON);
    succeeds(assay_dtype_limits(ASSAY_I8, &limits));
    assert_true(limits.min.integer == -128 && limits.max.integer == 127);
    fails(assay_dtype_limits(ASSAY_DTYPE_DEFAULT, &limits), ASSAY_ERROR_TYPE, "not a dtype");
    assert_int_equal(assay_result_type(ASSAY_U8, ASSAY_I8), ASSAY_I16);
}

static void a_generator_moves_on_only_when_it_draws(void **state) {
    assay_generator generator = {7, 0};
    fails(assay_random(device, &generator, ASSAY_I32, 0, NULL, &fresh), ASSAY_ERROR_TYPE,
          "integers");
    assert_int_equal(generator.stream, 0);
    made(assay_random(device, &generator, ASSAY_F32, 0, NULL, &fresh));
    assert_int_equal(generator.stream, 1);
}

static void a_bad_launch_is_an_error(void **state) {
    assay_kernel kernel = {
        .source = "KERNEL void fill(GLOBAL i32 *x, i32 value) { x[ITEM_INDEX] = value; }",
        .name = "fill",
        .groups = 1,
        .group_size = 2};
    assay_argument arguments[] = {{.array = counting(3), .written = true},
                                  {.dtype = ASSAY_I32, .value = assay_scalar_int(9)}};
    succeeds(assay_launch(device, &kernel, 2, arguments));
    holds(arguments[0].array, (int32_t[]){9, 9, 2});
    assert_int_not_equal(assay_launch(device, &kernel, 1, arguments), ASSAY_OK);
    const assay_argument twice[] = {
        arguments[0],
        {.array = made(assay_slice(arguments[0].array, 0, 1, 3, 1, &fresh)), .written = true}};
    fails(assay_launch(device, &kernel, 2, twice), ASSAY_ERROR_VALUE, "views of one array");
    assert_int_not_equal(
        assay_launch(device, &kernel, 2, (assay_argument[]){arguments[1], arguments[1]}), ASSAY_OK);
    arguments[1].value = assay_scalar_int(INT64_MAX);
    fails(assay_launch(device, &kernel, 2, arguments), ASSAY_ERROR_VALUE, "out of range");
    kernel.group_size = 1 << 20;
    fails(assay_launch(device, &kernel, 2, arguments), ASSAY_ERROR_UNSUPPORTED, "allows groups");
    kernel.name = "other";
    fails(assay_launch(device, &kernel, 2, arguments), ASSAY_ERROR_VALUE, "no kernel 'other'");
    fails(assay_map_custom("x y", "return x;", ASSAY_I32, 1, &arguments[0].array, &fresh),
          ASSAY_ERROR_VALUE, "parameter names");
}

static void a_view_crosses_to_another_device(void **state) {
    assay_device *other;
    succeeds(assay_device_open("cpu", &other));
    assay_array *a = counting(5);
    assay_array *odd = made(assay_slice(a, 0, 1, 5, 2, &fresh));
    assay_array *there = made(assay_to_device(odd, other, &fresh));
    assay_device_close(other);
    succeeds(assay_assign(a, both("add", a, a)));
    holds(there, (int32_t[]){1, 3});
    holds(made(assay_to_device(there, device, &fresh)), (int32_t[]){1, 3});
    holds(made(assay_to_device(made(assay_slice(a, 0, 3, 5, 1, &fresh)), device, &fresh)),
          (int32_t[]){6, 8});
    fails(assay_to_device(a, NULL, &fresh), ASSAY_ERROR_VALUE, "NULL");
}

static void errors_say_what_is_wrong(void **state) {
    assay_array *a = counting(3);
    assay_array *b = counting(4);
    assay_array *result = NULL;
    fails(assay_map("add", 2, (assay_array *[]){a, b}, &result), ASSAY_ERROR_SHAPE,
          "(3,) and (4,)");
    fails(assay_map("add", 1, &a, &result), ASSAY_ERROR_VALUE, "takes 2 arguments");
    fails(assay_map("sine", 1, &a, &result), ASSAY_ERROR_VALUE, "'sine'");
    fails(assay_map("add", 2, (assay_array *[]){a, NULL}, &result), ASSAY_ERROR_VALUE, "NULL");
    fails(assay_as_strided(a, 1, (int64_t[]){2}, (int64_t[]){3}, 0, &result), ASSAY_ERROR_INDEX,
          "leaves");
    fails(assay_zeros(device, ASSAY_F32, 9, (int64_t[9]){0}, &result), ASSAY_ERROR_SHAPE, "rank 9");
    fails(assay_zeros(device, ASSAY_F32, 2, (int64_t[]){INT64_MAX, 2}, &result), ASSAY_ERROR_SHAPE,
          "too large");
    fails(assay_zeros(device, (assay_dtype)99, 0, NULL, &result), ASSAY_ERROR_TYPE, "99");
    fails(assay_empty(device, ASSAY_F32, 1, (int64_t[]){INT64_C(1) << 50}, &result),
          ASSAY_ERROR_MEMORY, "bytes");
    fails(assay_download(a, (char[4]){0}, 4), ASSAY_ERROR_VALUE, "12 bytes");
    fails(assay_assign(made(assay_broadcast_to(a, 2, (int64_t[]){2, 3}, &fresh)), a),
          ASSAY_ERROR_VALUE, "broadcast");
    fails(assay_device_set_option(device, "width", 3), ASSAY_ERROR_VALUE, "width=3");
    assert_null(result);
    holds(a, (int32_t[]){0, 1, 2});
}

static assay_array *vector_of(assay_dtype dtype, int64_t count, const void *values) {
    return made(assay_upload(device, dtype, 1, &count, values, &fresh));
}

static void a_sparse_matrix_gives_its_arrays_in_order(void **state) {
    assay_sparse *coo, *csc;
    assay_array *arrays[3];
    succeeds(assay_sparse_create(ASSAY_SPARSE_COO, 2, 3,
                                 vector_of(ASSAY_F32, 4, (float[]){1, 2, 3, 4}),
                                 vector_of(ASSAY_I32, 4, (int32_t[]){1, 0, 1, 1}),
                                 vector_of(ASSAY_I32, 4, (int32_t[]){2, 2, 0, 2}), &coo));
    assert_int_equal(assay_sparse_count(coo), 3);
    succeeds(assay_sparse_convert(coo, ASSAY_SPARSE_CSC, &csc));
    assert_int_equal(assay_sparse_format_of(csc), ASSAY_SPARSE_CSC);
    const int32_t *expected[][3] = {
        {(int32_t[]){2, 3, 5}, (int32_t[]){0, 1, 1}, (int32_t[]){2, 0, 2}},
        {(int32_t[]){3, 2, 5}, (int32_t[]){1, 0, 1}, (int32_t[]){0, 1, 1, 3}}};
    for (int k = 0; k < 2; k++) {
        succeeds(assay_sparse_arrays(k ? csc : coo, &arrays[0], &arrays[1], &arrays[2]));
        assay_sparse_free(k ? csc : coo);
        for (int i = 0; i < 3; i++) {
            holds(made(assay_astype(arrays[i], ASSAY_I32, &fresh)), expected[k][i]);
            assay_array_free(arrays[i]);
        }
    }
}

static void a_sparse_matrix_never_sees_later_writes(void **state) {
    assay_array *data = vector_of(ASSAY_F32, 1, (float[]){3}),
                *x = vector_of(ASSAY_F32, 1, (float[]){2});
    assay_sparse *s;
    succeeds(assay_sparse_create(ASSAY_SPARSE_CSR, 1, 1, data,
                                 vector_of(ASSAY_I32, 1, (int32_t[]){0}),
                                 vector_of(ASSAY_I32, 2, (int32_t[]){0, 1}), &s));
    holds(made(assay_astype(made(assay_sparse_times_dense(s, x, &fresh)), ASSAY_I32, &fresh)),
          (int32_t[]){6});
    succeeds(assay_assign(data, x));
    fails(assay_sparse_times_dense(s, x, &fresh), ASSAY_ERROR_VALUE, "assigned to");
    assay_sparse_free(s);
}

static void a_solver_names_the_matrix_that_it_refuses(void **state) {
    assay_array *stack =
        made(assay_reshape(vector_of(ASSAY_F32, 8, (float[]){1, 0, 0, 1, 1, 1, 1, 1}), 3,
                           (int64_t[]){2, 2, 2}, &fresh));
    fails(assay_inv(stack, &fresh), ASSAY_ERROR_VALUE, "inv: matrix 1 is singular (status 2)");
    fails(assay_cholesky(stack, false, &fresh), ASSAY_ERROR_VALUE,
          "matrix 1 is not positive definite (status 2)");
    fails(assay_det(counting(3), &fresh), ASSAY_ERROR_SHAPE, "(3,)");
}

static void a_transform_may_overwrite_its_input(void **state) {
    assay_array *z = vector_of(ASSAY_C64, 2, (float[]){3, 0, 1, 0});
    succeeds(
        assay_assign(z, made(assay_fft(ASSAY_FFT, z, 1, NULL, NULL, ASSAY_NORM_BACKWARD, &fresh))));
    holds(made(assay_astype(made(assay_map("real", 1, &z, &fresh)), ASSAY_I32, &fresh)),
          (int32_t[]){4, 2});
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_device, close_device)

int main(int count, char **words) {
    const struct CMUnitTest tests[] = {
        TEST(views_share_memory),
        TEST(an_array_owns_its_memory_only_while_nothing_shares_it),
        TEST(assignment_may_overlap),
        TEST(a_reduction_writes_into_a_strided_target),
        TEST(a_fused_total_and_a_plain_one_keep_their_kernels_apart),
        TEST(a_sort_may_overwrite_its_input),
        TEST(a_lazy_array_never_sees_later_writes),
        TEST(an_expression_is_one_kernel_for_every_size),
        TEST(a_precompile_builds_its_kernels_together),
        TEST(expressions_of_any_depth_evaluate),
        TEST(rolls_flips_and_permutations_fuse),
        TEST(an_index_can_pass_32_bits),
        TEST(a_result_never_shares_its_inputs_memory),
        TEST(tensors_cross_between_threads),
        TEST(dtypes_tell_their_limits),
        TEST(a_chosen_algorithm_needs_matrices_and_cuda),
        TEST(a_generator_moves_on_only_when_it_draws),
        TEST(a_bad_launch_is_an_error),
        TEST(a_view_crosses_to_another_device),
        TEST(errors_say_what_is_wrong),
        TEST(a_sparse_matrix_gives_its_arrays_in_order),
        TEST(a_sparse_matrix_never_sees_later_writes),
        TEST(a_solver_names_the_matrix_that_it_refuses),
        TEST(a_transform_may_overwrite_its_input),
    };
    device_id = count > 1 ? words[1] : "cpu";
    return cmocka_run_group_tests(tests, NULL, NULL);
}
