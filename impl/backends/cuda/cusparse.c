#include "backends/cuda/vendors.h"

#if __has_include(<cusparse.h>)
#define CUSPARSE_TABLE CUDA_VENDOR_TABLE(CUSPARSE_FUNCTIONS, CUSPARSE_LATE_FUNCTIONS)
#include "backends/calls/cusparse.h"
#define FUNCTIONS                                                                                  \
    NULL, symbols, optional, call_cusparse, CUSPARSE_STATUS_ALLOC_FAILED,                          \
        CUSPARSE_STATUS_NOT_SUPPORTED

static void close_cusparse(assay_device *device, call_context *context) {
    if (context->state->handle && cuda_vendor_drop_plans(device, FAMILY_SPARSE, context))
        API(cusparseDestroy)(context->state->handle);
}

const vendor_library cusparse_library = {"cuSPARSE", "cusparse", cuda_vendor_call,
                                         .close = close_cusparse};
#else
#define FUNCTIONS .header = "cusparse.h"
const vendor_library cusparse_library = {"cuSPARSE", "cusparse", .call = cuda_vendor_call};
#endif

const cuda_vendor cusparse_vendor = {
    "cuSPARSE",
    {"ASSAY_CUSPARSE", {"libcusparse.so.12", "libcusparse.so.12", "libcusparse.so.11"}, NULL},
    FUNCTIONS};
