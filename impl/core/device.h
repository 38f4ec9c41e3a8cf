/* The state of an open device, and the lock that guards it. */
#ifndef ASSAY_CORE_DEVICE_H
#define ASSAY_CORE_DEVICE_H

#include "backends/backend.h"
#include "core/kernel_cache.h"
#include "core/pool.h"

#include <pthread.h>

/* What the kernels of one computation may use. */
typedef struct {
    int group_size;
    int64_t local_bytes;
    bool was_lowered; /* a kernel did not fit, so the computation must start again */
} launch_budget;

struct assay_device {
    const backend *backend;
    void *state; /* the backend's own */
    assay_device_info info;
    blob build_key; /* what a binary depends on besides its source, `info` and `compiler_id` */
    uint64_t compiler_id; /* 0 until compiler_check */
    _Atomic int references;
    pthread_mutex_t lock;    /* recursive; guards the device and all its arrays */
    int holds;               /* the lock's recursion depth */
    uint64_t writes;         /* a clock that each assignment advances */
    int max_parameter_bytes; /* of one kernel, buffers included */
    launch_budget budget;
    bool miscopies_structs; /* the compiler copies structs wrongly, so kernels avoid that */
    int forced_index_bits, forced_width;
    int dlpack_type, dlpack_number; /* the type is 0 if the device's memory has no address */
    assay_compile_hook *compile_hook;
    void *compile_context;
    memory_pool pool;
    kernel_cache kernels;
    call_state *vendor_states[FAMILY_COUNT]; /* each made on first use */
    assay_dtype uploading; /* lets a recording print uploaded values in their own type */
    bool precompiling;
    blob wanted_kernels; /* an array of kernel_request */
};

/* Fails with ASSAY_ERROR_VALUE for an unknown name. */
assay_status backend_find(const char *name, size_t length, const backend **result);
/* Allocates a device that is not yet open. NULL if memory ran out. */
assay_device *device_new(const backend *kind);
/* Locks the device, and keeps it alive until device_let_go. */
assay_device *device_hold(assay_device *device);
void device_let_go(assay_device **device);
/* Holds the device to the end of the block. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it is a declaration */
#define HOLD(device)                                                                               \
    assay_device *held __attribute__((cleanup(device_let_go), unused)) = device_hold(device)
/* NOLINTEND(bugprone-macro-parentheses) */

void device_report_compiling(assay_device *device, bool compiling);
/* Fails for anything that is not a dtype, or that the device does not claim. */
assay_status device_check_dtype(const assay_device *device, assay_dtype dtype);
/* Returns the error for work that needs 64-bit integers on a device without them. */
assay_status device_refuse_int64(const assay_device *device);

/* The size of a word in a kernel's launch_t. */
static inline int device_word_bytes(const assay_device *device) {
    return device->info.lacks_int64 ? 4 : 8;
}

/* The dtype of the library's internal indices. It matches the kernels' i64. */
static inline assay_dtype device_index_dtype(const assay_device *device) {
    return device->info.lacks_int64 ? ASSAY_I32 : ASSAY_I64;
}

static inline bool device_groups_cooperate(const assay_device *device) {
    return device->backend->groups_cooperate && device->backend->groups_cooperate(&device->info);
}

#endif
