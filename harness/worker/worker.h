/* The worker: the only process that opens a device. It computes, and never judges. */
#ifndef HARNESS_WORKER_WORKER_H
#define HARNESS_WORKER_WORKER_H

#include "case/expr.h"

#include <assay/assay.h>

/* Serves requests until the supervisor hangs up. */
int worker_main(void);

/* Gives PoCL a kernel cache that no other worker is using. Call it before OpenCL starts. */
void claim_pocl_cache(int first_slot);

cJSON *survey_reply(const char *backend);
cJSON *run_reply(assay_device *device, const cJSON *request);
/* The reply for a libassay call that just failed. */
cJSON *failure_reply(assay_status status, const char *message);

typedef struct {
    assay_device *device;
    assay_array *operands[128]; /* by letter */
    const char *complaint;      /* for an error that did not come from libassay */
} library_binder;

/* Builds the lazy array for an expression. */
assay_status bind_library(library_binder *b, const expr *e, assay_array **result);
/* ASSAY_DTYPE_DEFAULT for REF_NO_DTYPE. */
assay_dtype library_dtype(ref_dtype dtype);
ref_shape library_shape(const assay_array *array);

#endif
