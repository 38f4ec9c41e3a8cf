#include "backends/cuda/cuda_backend.h"
#include "backends/loader.h"
#include "core/error.h"

#include <cublas_v2.h>
#include <pthread.h>
#include <stdio.h>

/* clang-format off */
#define FUNCTIONS(X)                                                                               \
    X(cublasGetProperty) X(cublasCreate) X(cublasDestroy) X(cublasSetStream) X(cublasSetMathMode)  \
    X(cublasSgemm) X(cublasDgemm) X(cublasCgemm) X(cublasZgemm)
/* clang-format on */

typedef struct {
    FUNCTIONS(LIBRARY_POINTER)
} function_table;

static function_table api;
static assay_library_info library;

static void load(void) {
    static const library_symbol symbols[] = {FUNCTIONS(LIBRARY_SYMBOL){NULL, 0}};
    const library_recipe recipe = {
        .name = "cuBLAS",
        .variable = "ASSAY_CUBLAS",
        .files = cuda_newest_usable(
            (const char *const[]){"libcublas.so.13", "libcublas.so.12", "libcublas.so.11", NULL}),
        .directory = ASSAY_CUDA_LIBRARY_DIR,
        .advice = "install a CUDA toolkit no newer than the driver, or set ASSAY_CUBLAS",
        .symbols = symbols};
    if (!library_load(&recipe, &api, &library))
        return;
    int major = 0, minor = 0, patch = 0;
    api.cublasGetProperty(MAJOR_VERSION, &major);
    api.cublasGetProperty(MINOR_VERSION, &minor);
    api.cublasGetProperty(PATCH_LEVEL, &patch);
    snprintf(library.version, sizeof library.version, "%d.%d.%d", major, minor, patch);
}

const assay_library_info *cublas_describe(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return &library;
}

static assay_status check(cublasStatus_t result, const char *call) {
    if (result == CUBLAS_STATUS_SUCCESS)
        return ASSAY_OK;
    return FAIL(result == CUBLAS_STATUS_ALLOC_FAILED ? ASSAY_ERROR_MEMORY : ASSAY_ERROR_DRIVER,
                "cuBLAS: %s failed with status %d", call, (int)result);
}

static assay_status create_handle(cuda_state *state) {
    if (cublas_describe()->problem[0])
        return FAIL(ASSAY_ERROR_UNSUPPORTED, "%s", library.problem);
    cublasHandle_t handle;
    assay_status status = check(api.cublasCreate(&handle), "cublasCreate");
    if (status != ASSAY_OK)
        return status;
    status = check(api.cublasSetStream(handle, state->stream), "cublasSetStream");
    /* This mode keeps at least the precision of the operands: no TF32. */
    if (status == ASSAY_OK)
        status = check(api.cublasSetMathMode(handle, CUBLAS_DEFAULT_MATH), "cublasSetMathMode");
    if (status == ASSAY_OK)
        state->cublas = handle;
    else
        api.cublasDestroy(handle);
    return status;
}

void cublas_close(cuda_state *state) {
    if (state->cublas)
        api.cublasDestroy(state->cublas);
}

/* cuBLAS is column-major, so this computes the transpose: c' = b' a'. */
static assay_status call_gemm(cublasHandle_t handle, const gemm_call *call) {
    cublasOperation_t ta = call->a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    cublasOperation_t tb = call->b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    int m = (int)call->m, n = (int)call->n, k = (int)call->k;
    int lda = (int)call->a.leading, ldb = (int)call->b.leading, ldc = (int)call->c.leading;
    void *a = blas_address(&call->a, call->dtype);
    void *b = blas_address(&call->b, call->dtype);
    void *c = blas_address(&call->c, call->dtype);
    if (call->dtype == ASSAY_F32)
        return check(api.cublasSgemm(handle, tb, ta, n, m, k, &(float){1}, b, ldb, a, lda,
                                     &(float){0}, c, ldc),
                     "cublasSgemm");
    if (call->dtype == ASSAY_F64)
        return check(api.cublasDgemm(handle, tb, ta, n, m, k, &(double){1}, b, ldb, a, lda,
                                     &(double){0}, c, ldc),
                     "cublasDgemm");
    if (call->dtype == ASSAY_C64)
        return check(api.cublasCgemm(handle, tb, ta, n, m, k, &(cuComplex){1, 0}, b, ldb, a, lda,
                                     &(cuComplex){0, 0}, c, ldc),
                     "cublasCgemm");
    return check(api.cublasZgemm(handle, tb, ta, n, m, k, &(cuDoubleComplex){1, 0}, b, ldb, a, lda,
                                 &(cuDoubleComplex){0, 0}, c, ldc),
                 "cublasZgemm");
}

assay_status cublas_gemm(assay_device *device, const gemm_call *call) {
    cuda_state *state = device->state;
    assay_status status = cuda_enter(device);
    if (status == ASSAY_OK && !state->cublas) {
        device_report_compiling(device, true);
        status = create_handle(state);
        device_report_compiling(device, false);
    }
    return status != ASSAY_OK ? status : call_gemm(state->cublas, call);
}
