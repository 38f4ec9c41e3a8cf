#include "backends/loader.h"
#include "backends/opencl/opencl_backend.h"
#include "core/error.h"

#include <pthread.h>

#if __has_include(<clblast_c.h>)
#include <clblast_c.h>

#define FUNCTIONS(X)                                                                               \
    X(CLBlastClearCache) X(CLBlastSgemm) X(CLBlastDgemm) X(CLBlastCgemm) X(CLBlastZgemm)

typedef struct {
    FUNCTIONS(LIBRARY_POINTER)
} function_table;

static function_table api;
static assay_library_info library;

static void load(void) {
    static const library_symbol symbols[] = {FUNCTIONS(LIBRARY_SYMBOL){NULL, 0}};
    const library_recipe recipe = {.name = "CLBlast",
                                   .variable = "ASSAY_CLBLAST",
                                   .files = (const char *[]){"libclblast.so.1", NULL},
                                   .advice = "install libclblast1",
                                   .symbols = symbols};
    /* CLBlast has no call that tells its version. */
    if (library_load(&recipe, &api, &library))
        library_file_version((void (*)(void))api.CLBlastSgemm, library.version,
                             sizeof library.version);
}

const assay_library_info *clblast_describe(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return &library;
}

/* Its cache is keyed by the context's address, which a later context could have too. */
void clblast_close(const opencl_state *state) {
    if (state->gemms_built)
        api.CLBlastClearCache();
}

static CLBlastStatusCode call_gemm(cl_command_queue queue, const gemm_call *call) {
    const CLBlastLayout rows = CLBlastLayoutRowMajor;
    CLBlastTranspose ta = call->a.transposed ? CLBlastTransposeYes : CLBlastTransposeNo;
    CLBlastTranspose tb = call->b.transposed ? CLBlastTransposeYes : CLBlastTransposeNo;
    size_t m = (size_t)call->m, n = (size_t)call->n, k = (size_t)call->k;
    cl_mem a = call->a.memory, b = call->b.memory, c = call->c.memory;
    size_t a_at = (size_t)call->a.offset, lda = (size_t)call->a.leading;
    size_t b_at = (size_t)call->b.offset, ldb = (size_t)call->b.leading;
    size_t c_at = (size_t)call->c.offset, ldc = (size_t)call->c.leading;
    if (call->dtype == ASSAY_F32)
        return api.CLBlastSgemm(rows, ta, tb, m, n, k, 1, a, a_at, lda, b, b_at, ldb, 0, c, c_at,
                                ldc, &queue, NULL);
    if (call->dtype == ASSAY_F64)
        return api.CLBlastDgemm(rows, ta, tb, m, n, k, 1, a, a_at, lda, b, b_at, ldb, 0, c, c_at,
                                ldc, &queue, NULL);
    if (call->dtype == ASSAY_C64)
        return api.CLBlastCgemm(rows, ta, tb, m, n, k, (cl_float2){{1, 0}}, a, a_at, lda, b, b_at,
                                ldb, (cl_float2){{0, 0}}, c, c_at, ldc, &queue, NULL);
    return api.CLBlastZgemm(rows, ta, tb, m, n, k, (cl_double2){{1, 0}}, a, a_at, lda, b, b_at, ldb,
                            (cl_double2){{0, 0}}, c, c_at, ldc, &queue, NULL);
}

assay_status clblast_gemm(assay_device *device, const gemm_call *call) {
    if (clblast_describe()->problem[0])
        return FAIL(ASSAY_ERROR_UNSUPPORTED, "%s", library.problem);
    opencl_state *state = device->state;
    uint64_t kind = UINT64_C(1) << (4 * call->dtype + 2 * call->a.transposed + call->b.transposed);
    bool first = !(state->gemms_built & kind);
    state->gemms_built |= kind;
    if (first)
        device_report_compiling(device, true);
    CLBlastStatusCode code = call_gemm(state->queue, call);
    assay_status status = ASSAY_OK;
    if (code != CLBlastSuccess)
        status = FAIL(ASSAY_ERROR_DRIVER, "CLBlast: gemm of %s failed with status %d",
                      assay_dtype_name(call->dtype), (int)code);
    else if (first) /* some drivers finish compiling only when a kernel first runs */
        status = opencl_check(clFinish(state->queue), "clFinish");
    if (first)
        device_report_compiling(device, false);
    return status;
}

#else

const assay_library_info *clblast_describe(void) {
    static const assay_library_info library = {
        .name = "CLBlast",
        .problem = "this build has no CLBlast; install libclblast-dev and build again"};
    return &library;
}

void clblast_close(const opencl_state *state) {
}

assay_status clblast_gemm(assay_device *device, const gemm_call *call) {
    return FAIL(ASSAY_ERROR_UNSUPPORTED, "%s", clblast_describe()->problem);
}

#endif
