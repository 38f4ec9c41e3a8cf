/* What cuFFT, cuSOLVER and cuSPARSE share: how each is found for a card, and how it is called. */
#ifndef ASSAY_BACKENDS_CUDA_VENDORS_H
#define ASSAY_BACKENDS_CUDA_VENDORS_H

#include "backends/cuda/cuda_backend.h"
#include "backends/cuda/driver.h"
#include "backends/cuda/toolkit.h"

#include <library_types.h>

typedef struct {
    const char *name;
    toolkit_library files;
    const char *header;                       /* set if this build lacks it */
    const library_symbol *symbols, *optional; /* the first gives the version */
    int (*run)(call_context *context, const vendor_call *call);
    int out_of_memory, not_supported; /* its statuses */
} cuda_vendor;

extern const cuda_vendor cufft_vendor, cusolver_vendor, cusparse_vendor;

/* For the files of calls. A table is a struct of function pointers. */
#define API(name) ((const function_table *)context->api)->name
#define HAS(name) (API(name) != NULL)
#define DRIVER(name) cuda.name
#define CUDA_VENDOR_TABLE(FUNCTIONS, LATE_FUNCTIONS)                                               \
    typedef struct {                                                                               \
        FUNCTIONS(LIBRARY_POINTER) LATE_FUNCTIONS(LIBRARY_POINTER)                                 \
    } function_table;                                                                              \
    _Static_assert(sizeof(function_table) <= sizeof(void *[MAX_VENDOR_FUNCTIONS]), "it fits");     \
    static const library_symbol symbols[] = {FUNCTIONS(LIBRARY_SYMBOL){NULL, 0}};                  \
    static const library_symbol optional[] = {LATE_FUNCTIONS(LIBRARY_SYMBOL){NULL, 0}};

enum { MAX_VENDOR_FUNCTIONS = 128 };

/* Sets the context's functions and stream, or fails if the library is missing. */
assay_status cuda_vendor_enter(assay_device *device, vendor_family family, call_context *context);
assay_status cuda_vendor_call(assay_device *device, vendor_family family, const vendor_call *call,
                              call_context *context);
/* For closing. False if the library never loaded. */
bool cuda_vendor_drop_plans(assay_device *device, vendor_family family, call_context *context);

#endif
