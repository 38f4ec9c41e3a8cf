/* The call tables of the vendors' FFT, solver and sparse libraries. Each loads when first called.
 */
#ifndef ASSAY_BACKENDS_VENDOR_H
#define ASSAY_BACKENDS_VENDOR_H

#include "backends/calls/call.h"

#include <assay/assay.h>

typedef enum { FAMILY_FFT, FAMILY_SOLVER, FAMILY_SPARSE, FAMILY_COUNT } vendor_family;

typedef struct {
    const char *name;
    const char *calls; /* its file in backends/calls, without the ".h" */
    /* Completes the context, and makes the call. */
    assay_status (*call)(assay_device *device, vendor_family family, const vendor_call *call,
                         call_context *context);
    /* Sets the call's is_batched, has_wide_indices and is_full, which decide what arrays it needs.
     * May be NULL. */
    void (*choose)(assay_device *device, vendor_call *call);
    /* Frees the plans, with vendor_drop_plans, and the handle. May be NULL. */
    void (*close)(assay_device *device, call_context *context);
    /* What only some FFT libraries do. */
    bool has_real_transforms, works_in_place, has_inner_batches;
} vendor_library;

/* Records the route. `gives_v` may be NULL. */
assay_status vendor_call_make(assay_device *device, vendor_family family, const vendor_call *call,
                              bool *gives_v);
/* The status for what a library's calls returned. `is_memory` says that the code means no memory.
 */
assay_status vendor_status(const call_context *context, const char *library, int code,
                           bool is_memory);
void vendor_drop_plans(call_context *context);
void vendor_close_all(assay_device *device);

#endif
