#include "backends/cuda/vendors.h"

#if __has_include(<cufftXt.h>)
#define NO_FUNCTIONS(X)
#define CUFFT_TABLE CUDA_VENDOR_TABLE(CUFFT_FUNCTIONS, NO_FUNCTIONS)
#include "backends/calls/cufft.h"
#define FUNCTIONS NULL, symbols, optional, call_cufft, CUFFT_ALLOC_FAILED, CUFFT_NOT_SUPPORTED
#else
#define FUNCTIONS .header = "cufftXt.h"
#endif

const cuda_vendor cufft_vendor = {
    "cuFFT",
    {"ASSAY_CUFFT", {"libcufft.so.12", "libcufft.so.11", "libcufft.so.10"}, NULL},
    FUNCTIONS};

static void close_cufft(assay_device *device, call_context *context) {
    cuda_vendor_drop_plans(device, FAMILY_FFT, context);
}

const vendor_library cufft_library = {"cuFFT",
                                      "cufft",
                                      cuda_vendor_call,
                                      NULL,
                                      close_cufft,
                                      .has_real_transforms = true,
                                      .has_inner_batches = true};
