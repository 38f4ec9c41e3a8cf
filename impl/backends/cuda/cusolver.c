#include "backends/cuda/vendors.h"

#if __has_include(<cusolverDn.h>)
#define CUSOLVER_TABLE CUDA_VENDOR_TABLE(CUSOLVER_FUNCTIONS, CUSOLVER_LATE_FUNCTIONS)
#include "backends/calls/cusolver.h"
#define FUNCTIONS                                                                                  \
    NULL, symbols, optional, call_cusolver, CUSOLVER_STATUS_ALLOC_FAILED,                          \
        CUSOLVER_STATUS_NOT_SUPPORTED

static bool has_batched_eigh(assay_device *device) {
#if CUSOLVER_VERSION >= 11701
    call_context *context = &(call_context){.state = NULL};
    return cuda_vendor_enter(device, FAMILY_SOLVER, context) == ASSAY_OK &&
           HAS(cusolverDnXsyevBatched);
#else
    return false;
#endif
}

/* A batched call gives each matrix one group of threads, so it wins only if there are many for
 * their size. */
static void choose(assay_device *device, vendor_call *call) {
    enum { SIZE_FOR_EACH_MATRIX = 64 };
    bool is_many = call->batches > 1 && call->batches <= INT32_MAX &&
                   call->m <= call->batches * SIZE_FOR_EACH_MATRIX;
    bool is_tiny = call->m <= CUSOLVER_JACOBI_SIZE;
    switch (call->routine) {
    case CALL_LU:
        call->is_batched = is_many && call->m == call->n;
        call->has_wide_indices = !call->is_batched;
        break;
    case CALL_CHOLESKY:
    case CALL_TRIANGULAR_SOLVE:
        call->is_batched = is_many;
        break;
    case CALL_QR:
        call->is_batched =
            is_many && call->m <= 4 * call->batches && call->n <= (int64_t)2 * SIZE_FOR_EACH_MATRIX;
        break;
    case CALL_EIGH:
        call->is_batched = is_many && (is_tiny || (call->batches * call->m * call->m <= INT32_MAX &&
                                                   has_batched_eigh(device)));
        break;
    case CALL_SVD:
        call->is_batched = is_many && is_tiny;
        call->is_full |= call->is_batched;
        break;
    default:
        break;
    }
}

static void close_cusolver(assay_device *device, call_context *context) {
    cusolver_session *s = context->state->handle;
    if (!s || !cuda_vendor_drop_plans(device, FAMILY_SOLVER, context))
        return;
    if (s->parameters)
        API(cusolverDnDestroyParams)(s->parameters);
    if (s->eigen_jacobi)
        API(cusolverDnDestroySyevjInfo)(s->eigen_jacobi);
    if (s->svd_jacobi)
        API(cusolverDnDestroyGesvdjInfo)(s->svd_jacobi);
    if (s->blas)
        API(cublasDestroy_v2)(s->blas);
    if (s->handle)
        API(cusolverDnDestroy)(s->handle);
    free(s->host);
    free(s);
}

const vendor_library cusolver_library = {"cuSOLVER", "cusolver", cuda_vendor_call, choose,
                                         .close = close_cusolver};
#else
#define FUNCTIONS .header = "cusolverDn.h"
const vendor_library cusolver_library = {"cuSOLVER", "cusolver", .call = cuda_vendor_call};
#endif

const cuda_vendor cusolver_vendor = {
    "cuSOLVER",
    {"ASSAY_CUSOLVER", {"libcusolver.so.12", "libcusolver.so.11", "libcusolver.so.11"}, NULL},
    FUNCTIONS};
