#ifndef ASSAY_CORE_DEVICE_H
#define ASSAY_CORE_DEVICE_H

#include "backends/backend.h"
#include "core/kernel_cache.h"
#include "core/pool.h"

struct assay_device {
    const backend *backend;
    void *state; /* the backend's own */
    assay_device_info info;
    blob build_key; /* all that a binary depends on besides its source and `info` */
    int references;
    uint64_t writes;         /* a clock that each assignment advances */
    int max_parameter_bytes; /* of one kernel, buffers included */
    int forced_index_bits, forced_width;
    assay_compile_hook *compile_hook;
    void *compile_context;
    memory_pool pool;
    kernel_cache kernels;
};

/* Fails with ASSAY_ERROR_VALUE for an unknown name. */
assay_status backend_find(const char *name, size_t length, const backend **result);
void device_report_compiling(assay_device *device, bool compiling);
/* Fails for anything that is not a dtype, or that the device does not claim. */
assay_status device_check_dtype(const assay_device *device, assay_dtype dtype);

#endif
