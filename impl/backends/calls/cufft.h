/* Transforms by cuFFT. */
#include <cufftXt.h>

/* clang-format off */
#define CUFFT_FUNCTIONS(X) X(cufftGetProperty) X(cufftCreate) X(cufftDestroy) X(cufftSetAutoAllocation) \
    X(cufftMakePlanMany64) X(cufftSetStream) X(cufftSetWorkArea) X(cufftXtExec)
/* clang-format on */

#ifdef CUFFT_TABLE
CUFFT_TABLE
#else
#define API(name) name
#endif

static void cufft_forget(call_plan *plan, const struct call_context *context) {
    cufftHandle handle;
    memcpy(&handle, &plan->handle, sizeof handle);
    API(cufftDestroy)(handle);
}

static int cufft_plan(call_context *context, const vendor_call *call, call_plan *plan) {
    static const cufftType types[][2] = {[CALL_FFT_COMPLEX] = {CUFFT_C2C, CUFFT_Z2Z},
                                         [CALL_FFT_OF_REAL] = {CUFFT_R2C, CUFFT_D2Z},
                                         [CALL_FFT_TO_REAL] = {CUFFT_C2R, CUFFT_Z2D}};
    long long lengths[] = {call->lengths0, call->lengths1, call->lengths2};
    /* Without a layout the data is dense, and its batches follow one another. */
    long long *layout = call->inner > 1 ? lengths : NULL;
    cufftHandle handle;
    context->compiling(context, true);
    TRY(cufftCreate, &handle);
    memcpy(&plan->handle, &handle, sizeof handle);
    plan->destroy = cufft_forget;
    TRY(cufftSetAutoAllocation, handle, 0);
    TRY(cufftMakePlanMany64, handle, (int)call->rank, lengths, layout, call->inner, 1, layout,
        call->inner, 1, types[call->routine][call->is_double], call->batches * call->inner,
        &plan->bytes);
    TRY(cufftSetStream, handle, context->queue);
    plan->is_ready = true;
    return 0;
}

static int call_cufft(call_context *context, const vendor_call *call) {
    call_plan *plan = call_find_plan(context, call);
    int code = plan->is_ready ? 0 : cufft_plan(context, call, plan);
    if (code != 0)
        return code;
    cufftHandle handle;
    void *work;
    memcpy(&handle, &plan->handle, sizeof handle);
    TRY_WORKSPACE(work, plan->bytes);
    TRY(cufftSetWorkArea, handle, work);
    TRY(cufftXtExec, handle, call_address(call->a, 0), call_address(call->b, 0),
        call->is_inverse ? CUFFT_INVERSE : CUFFT_FORWARD);
    return 0;
}
