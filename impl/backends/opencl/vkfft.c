/* VkFFT is a header, so it is compiled in. */
#include "backends/loader.h"
#include "backends/opencl/opencl_backend.h"
#include "core/compiler_check.h"
#include "core/error.h"

#include <inttypes.h>
#include <stdio.h>

static assay_library_info library = {.name = "VkFFT"};

#if __has_include(<vkFFT.h>)
#include "backends/calls/vkfft.h"

static void describe(void) {
    const char *left_out = getenv("ASSAY_VKFFT");
    int version = VkFFTGetVersion();
    if (left_out && *left_out)
        snprintf(library.problem, sizeof library.problem, "VkFFT is turned off by ASSAY_VKFFT");
    else
        snprintf(library.version, sizeof library.version, "%d.%d.%d", version / 10000,
                 version / 100 % 100, version % 100);
}

static assay_status run(assay_device *device, const vendor_call *call, call_context *context) {
    const opencl_state *state = device->state;
    char options[64];
    assay_status status =
        device->info.lacks_int64 ? device_refuse_int64(device) : compiler_check(device);
    if (status != ASSAY_OK)
        return status;
    snprintf(options, sizeof options, "-DASSAY_COMPILER_ID=0x%" PRIx64, device->compiler_id);
    context->build_options = options;
    context->queue = state->queue;
    context->device = state->handle;
    context->owner = state->context;
    int code = call_vkfft(context, call);
    context->build_options = NULL;
    if (code == VKFFT_ERROR_UNSUPPORTED_RADIX || code == VKFFT_ERROR_UNSUPPORTED_FFT_LENGTH)
        return FAIL(ASSAY_ERROR_UNSUPPORTED,
                    "VkFFT has no transform of these lengths for this device");
    return code == VKFFT_ERROR_MALLOC_FAILED
               ? fail_host_memory()
               : vendor_status(context, library.name, code, code == VKFFT_ERROR_FAILED_TO_ALLOCATE);
}

#else

static void describe(void) {
    snprintf(library.problem, sizeof library.problem,
             "this build has no VkFFT; install libvkfft-dev and build again");
}

static assay_status run(assay_device *device, const vendor_call *call, call_context *context) {
    return library_fail(&library);
}

#endif

const assay_library_info *vkfft_describe(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, describe);
    return &library;
}

static assay_status make_call(assay_device *device, vendor_family family, const vendor_call *call,
                              call_context *context) {
    return vkfft_describe()->problem[0] ? library_fail(&library) : run(device, call, context);
}

static void close_vkfft(assay_device *device, call_context *context) {
    device->backend->finish(device);
    vendor_drop_plans(context);
}

const vendor_library vkfft_library = {"VkFFT", "vkfft",     make_call,
                                      NULL,    close_vkfft, .works_in_place = true};
