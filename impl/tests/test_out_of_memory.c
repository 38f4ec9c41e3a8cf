/* Fails the Nth allocation, for every N, from opening a device to a download. Each failure must be
 * a plain error, after which all works and nothing is held. The program stands in for the
 * allocators: the host's, and OpenCL's. The mock CUDA driver asks it through `refuses_memory`. */
#include <assay/assay.h>

#include <dlfcn.h>
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { LENGTH = 3000, OPENCL_NO_MEMORY = -4, OPENCL_NO_HOST_MEMORY = -6 };

static const char *device_id;
static _Thread_local int countdown; /* the allocation that takes it to 0 fails */

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name) */
bool refuses_memory(void);
void *__libc_malloc(size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void *clCreateBuffer(void *context, uint64_t flags, size_t size, void *host, int *code);
void *clCreateContext(void *properties, unsigned count, void *devices, void *notify, void *data,
                      int *code);

bool refuses_memory(void) {
    return countdown > 0 && --countdown == 0;
}

/* Other libraries may abort when they get no memory. */
static bool refuses(void *caller) {
    Dl_info owner;
    return countdown > 0 && dladdr(caller, &owner) && strstr(owner.dli_fname, "libassay") &&
           refuses_memory();
}

void *malloc(size_t size) {
    return refuses(__builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

int posix_memalign(void **memory, size_t alignment, size_t size) {
    return refuses(__builtin_return_address(0)) || !(*memory = __libc_memalign(alignment, size))
               ? ENOMEM
               : 0;
}

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

void *clCreateBuffer(void *context, uint64_t flags, size_t size, void *host, int *code) {
    *code = OPENCL_NO_MEMORY;
    return refuses_memory() ? NULL : REAL(clCreateBuffer)(context, flags, size, host, code);
}

void *clCreateContext(void *properties, unsigned count, void *devices, void *notify, void *data,
                      int *code) {
    *code = OPENCL_NO_HOST_MEMORY;
    return refuses_memory() ? NULL
                            : REAL(clCreateContext)(properties, count, devices, notify, data, code);
}
/* NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name) */

/* The sum of the running sums of LENGTH sorted numbers. */
static assay_status compute(assay_device *device, int64_t *total) {
    int32_t values[LENGTH];
    assay_array *made[4] = {NULL};
    for (int i = 0; i < LENGTH; i++)
        values[i] = LENGTH - i;
    assay_status status = assay_upload(device, ASSAY_I32, 1, &(int64_t){LENGTH}, values, &made[0]);
    if (status == ASSAY_OK)
        status = assay_sort(made[0], 0, false, &made[1]);
    if (status == ASSAY_OK)
        status = assay_cumulative("sum", made[1], NULL, ASSAY_I64, true, &made[2]);
    if (status == ASSAY_OK)
        status = assay_reduce("sum", made[2], 0, NULL, false, ASSAY_I64, &made[3]);
    if (status == ASSAY_OK)
        status = assay_download(made[3], total, sizeof *total);
    for (int i = 0; i < 4; i++)
        assay_array_free(made[i]);
    assert_int_equal(assay_device_memory(device).used_bytes, 0);
    return status;
}

static void computes(assay_device *device) {
    int64_t total = 0;
    assert_int_equal(compute(device, &total), ASSAY_OK);
    /* The mock driver's kernels do nothing. */
    if (!strstr(device_id, "cuda"))
        assert_int_equal(total, (int64_t)LENGTH * (LENGTH + 1) * (LENGTH + 2) / 6);
}

static void while_opening(void **state) {
    int failures = 0;
    for (int n = 1;; n++) {
        assay_device *device = NULL;
        countdown = n;
        assay_status status = assay_device_open(device_id, &device);
        bool reached = countdown == 0;
        countdown = 0;
        if (status != ASSAY_OK) {
            failures++;
            assert_int_equal(status, ASSAY_ERROR_MEMORY);
            assert_int_equal(assay_device_open(device_id, &device), ASSAY_OK);
        }
        computes(device);
        assay_device_close(device);
        if (!reached)
            break;
    }
    assert_true(failures > 0 || strcmp(device_id, "cpu") == 0);
}

static void while_computing(void **state) {
    assay_device *device = NULL;
    int failures = 0;
    assert_int_equal(assay_device_open(device_id, &device), ASSAY_OK);
    computes(device);
    for (int n = 1;; n++) {
        assay_device_trim(device);
        countdown = n;
        assay_status status = compute(device, &(int64_t){0});
        bool reached = countdown == 0;
        countdown = 0;
        failures += status != ASSAY_OK;
        assert_true(status == ASSAY_OK || (status == ASSAY_ERROR_MEMORY && *assay_last_error()));
        computes(device);
        if (!reached)
            break;
    }
    assert_true(failures > 20);
    /* Where the pool held idle memory, the driver's refusal was not the end. */
    assert_true(assay_device_memory(device).retries > 0);
    assay_device_close(device);
}

/* The singular values of the solution of a x = a a a, where a is twice the identity. */
static assay_status solve(assay_device *device, double values[2]) {
    assay_array *made[4] = {NULL};
    assay_sparse *sparse[2] = {NULL};
    assay_status status =
        assay_upload(device, ASSAY_F64, 2, (int64_t[]){2, 2}, (double[]){2, 0, 0, 2}, &made[0]);
    if (status == ASSAY_OK)
        status = assay_sparse_from_dense(made[0], ASSAY_SPARSE_CSC, &sparse[0]);
    if (status == ASSAY_OK)
        status = assay_sparse_matmul(sparse[0], sparse[0], &sparse[1]);
    if (status == ASSAY_OK)
        status = assay_dense_times_sparse(made[0], sparse[1], &made[1]);
    if (status == ASSAY_OK)
        status = assay_solve(made[0], made[1], &made[2]);
    if (status == ASSAY_OK)
        status = assay_svd(made[2], false, NULL, &made[3], NULL);
    if (status == ASSAY_OK)
        status = assay_download(made[3], values, 2 * sizeof *values);
    for (int i = 0; i < 4; i++)
        assay_array_free(made[i]);
    assay_sparse_free(sparse[0]);
    assay_sparse_free(sparse[1]);
    assert_int_equal(assay_device_memory(device).used_bytes, 0);
    return status;
}

static void while_solving(void **state) {
    assay_device *device = NULL;
    double values[2] = {0};
    if (strstr(device_id, "cuda")) /* cuSOLVER cannot run on the mock driver */
        skip();
    assert_int_equal(assay_device_open(device_id, &device), ASSAY_OK);
    assert_int_equal(solve(device, values), ASSAY_OK);
    int failures = 0;
    for (int n = 1, reached = true; reached; n++) {
        countdown = n;
        assay_status status = solve(device, values);
        reached = countdown == 0;
        countdown = 0;
        failures += status != ASSAY_OK;
        assert_true(status == ASSAY_OK ? values[0] == 4 && values[1] == 4
                                       : status == ASSAY_ERROR_MEMORY);
    }
    assert_true(failures > 100);
    assay_device_close(device);
}

int main(int count, char **words) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(while_computing),
                                       cmocka_unit_test(while_solving),
                                       cmocka_unit_test(while_opening)};
    device_id = count > 1 ? words[1] : "cpu";
    return cmocka_run_group_tests(tests, NULL, NULL);
}
