/* Declarations that the files of the CUDA backend share. */
#ifndef ASSAY_BACKENDS_CUDA_H
#define ASSAY_BACKENDS_CUDA_H

#include "core/device.h"

#include <cuda.h>

typedef struct {
    CUdevice handle;
    CUcontext context;
    CUstream stream;
    CUevent started, stopped;
    int architecture; /* 90 for compute capability 9.0 */
    void *cublas;     /* made on first use */
    void *word;       /* pinned host memory for one number; likewise */
} cuda_state;

/* Makes the device's context this thread's current one. */
assay_status cuda_enter(const assay_device *device);

/* Each architecture gets the NVRTC and the cuBLAS that serve it best. */
const assay_library_info *nvrtc_describe(int architecture);
/* The chosen NVRTC's folder, if the first NVRTC that was found did not suit the card; or NULL. */
const char *nvrtc_other_toolkit(int architecture);
/* Adds the compile options, less the architecture, to a build key. */
void nvrtc_add_options(const assay_device *device, blob *options);
/* Appends NVRTC's files, and its current output for a small kernel. */
assay_status nvrtc_identify(int architecture, blob *identity);
/* Gives a cubin, or PTX where this NVRTC does not know the architecture. */
/* If `cpp_name` is not NULL, `symbol` gets its mangled form. */
assay_status nvrtc_compile(const char *source, const char *cpp_name, int architecture, blob *binary,
                           blob *symbol);

const assay_library_info *cublas_describe(int architecture);
void cublas_close(cuda_state *state);

extern const vendor_library cufft_library, cusolver_library, cusparse_library;
void cuda_describe_vendors(int architecture, assay_device_info *info);

#endif
