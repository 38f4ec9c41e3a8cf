#include "backends/cpu/cpu.h"
#include "backends/loader.h"
#include "core/error.h"

#include <cblas.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define FUNCTIONS(X)                                                                               \
    X(openblas_get_config) X(cblas_sgemm) X(cblas_dgemm) X(cblas_cgemm) X(cblas_zgemm)

typedef struct {
    FUNCTIONS(LIBRARY_POINTER)
} function_table;

static function_table api;
static assay_library_info library;

static void load(void) {
    static const library_symbol symbols[] = {FUNCTIONS(LIBRARY_SYMBOL){NULL, 0}};
    const library_recipe recipe = {.name = "OpenBLAS",
                                   .variable = "ASSAY_OPENBLAS",
                                   .files = (const char *[]){"libopenblas.so.0", NULL},
                                   .advice = "install libopenblas0",
                                   .symbols = symbols};
    if (!library_load(&recipe, &api, &library))
        return;
    /* "OpenBLAS 0.3.21 DYNAMIC_ARCH ... Haswell MAX_THREADS=64" */
    const char *config = api.openblas_get_config();
    const char *version = config + strcspn(config, "0123456789");
    snprintf(library.version, sizeof library.version, "%.*s", (int)strcspn(version, " "), version);
}

const assay_library_info *openblas_describe(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return &library;
}

assay_status openblas_gemm(assay_device *device, const gemm_call *call) {
    if (openblas_describe()->problem[0])
        return FAIL(ASSAY_ERROR_UNSUPPORTED, "%s", library.problem);
    CBLAS_TRANSPOSE ta = call->a.transposed ? CblasTrans : CblasNoTrans;
    CBLAS_TRANSPOSE tb = call->b.transposed ? CblasTrans : CblasNoTrans;
    int m = (int)call->m, n = (int)call->n, k = (int)call->k;
    int lda = (int)call->a.leading, ldb = (int)call->b.leading, ldc = (int)call->c.leading;
    void *a = blas_address(&call->a, call->dtype);
    void *b = blas_address(&call->b, call->dtype);
    void *c = blas_address(&call->c, call->dtype);
    if (call->dtype == ASSAY_F32)
        api.cblas_sgemm(CblasRowMajor, ta, tb, m, n, k, 1, a, lda, b, ldb, 0, c, ldc);
    else if (call->dtype == ASSAY_F64)
        api.cblas_dgemm(CblasRowMajor, ta, tb, m, n, k, 1, a, lda, b, ldb, 0, c, ldc);
    else if (call->dtype == ASSAY_C64)
        api.cblas_cgemm(CblasRowMajor, ta, tb, m, n, k, (float[]){1, 0}, a, lda, b, ldb,
                        (float[]){0, 0}, c, ldc);
    else
        api.cblas_zgemm(CblasRowMajor, ta, tb, m, n, k, (double[]){1, 0}, a, lda, b, ldb,
                        (double[]){0, 0}, c, ldc);
    return ASSAY_OK;
}
