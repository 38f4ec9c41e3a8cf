/* The device interface. A backend moves bytes, builds and launches kernels, and calls its vendors'
 * libraries. It knows no operation's name. Work runs in the order in which it was queued. */
#ifndef ASSAY_BACKENDS_BACKEND_H
#define ASSAY_BACKENDS_BACKEND_H

#include "backends/blas.h"
#include "backends/trace.h"
#include "backends/vendor.h"
#include "core/blob.h"

#include <assay/assay.h>

/* The library's kernels take their buffers, then one struct of 64-bit words. On a device without
 * 64-bit integers, each word holds two 32-bit values. A user's kernel takes no words, and a slot of
 * its `buffers` may hold a scalar's bytes in place of memory. */
typedef struct {
    int64_t groups;
    int group_size;
    int buffer_count;
    void *const *buffers;      /* entries may be NULL */
    const size_t *value_sizes; /* for each slot, 0 if it is memory; NULL if all are */
    int word_count;
    const int64_t *words;
    int further_groups[2], further_group_sizes[2]; /* 0 stands for 1 */
    /* For each slot of a user's kernel: the byte at which its array starts, or the size of OpenCL's
     * local memory that takes its place. Either may be NULL. */
    const size_t *offsets;
    const int *local_bytes;
    int shared_bytes; /* CUDA only; see assay_launch_options */
} kernel_launch;

static inline size_t launch_groups(const kernel_launch *call, int dimension) {
    return dimension == 0                        ? (size_t)call->groups
           : call->further_groups[dimension - 1] ? (size_t)call->further_groups[dimension - 1]
                                                 : 1;
}

static inline size_t launch_items(const kernel_launch *call, int dimension) {
    return dimension == 0 ? (size_t)call->group_size
           : call->further_group_sizes[dimension - 1]
               ? (size_t)call->further_group_sizes[dimension - 1]
               : 1;
}

/* For a backend whose memory is an address. */
static inline void launch_addresses(const kernel_launch *call, void **addresses) {
    for (int i = 0; i < call->buffer_count; i++)
        addresses[i] = call->offsets && call->offsets[i]
                           ? (char *)call->buffers[i] + call->offsets[i]
                           : call->buffers[i];
}

/* What a driver says of a kernel that it has built. */
typedef struct {
    int items, items_along[3]; /* the most work items in a group */
    int64_t local_bytes;       /* local memory that the kernel uses */
} kernel_limits;

/* A source that has this line goes to CUDA's driver as PTX. */
#define PTX_MARK "/* as PTX */\n"
/* In a source that has these lines, NVRTC may contract, and the kernel's name may be C++. */
#define FUSING_MARK "/* may fuse */\n"
#define CPP_NAME_MARK "/* C++ name */\n"

/* A user's code follows one of these lines. */
#define USER_KERNEL_MARK "#line 1 \"source\"\n"
#define USER_BODY_MARK "#line 1 \"body\"\n"

enum { MAX_KERNEL_BUFFERS = 18 };

typedef struct {
    const char *name;
    const char *dialect; /* the file in kernels/ that starts every source */
    bool fits_any_group; /* the compiler makes a kernel fit the size of its groups */
    bool async_copies;   /* loads go straight to local memory, on all but old cards */
    bool serial_groups;  /* a group is one thread's loop, not a team of work items */
    /* Whether groups can wait for each other: a group that has started makes progress, and other
     * groups see its volatile 64-bit stores. May be NULL. */
    bool (*groups_cooperate)(const assay_device_info *info);

    /* Reports through survey_add_device and survey_add_absence. */
    void (*survey)(assay_survey *survey);
    /* Fills the device's info (except its id), state, build key and max_parameter_bytes. After a
     * failure `close` is called if there is a state. */
    assay_status (*open)(assay_device *device, int index);
    void (*close)(assay_device *device);

    /* Memory is aligned to at least 128 bytes. Offsets here count bytes. */
    assay_status (*allocate)(assay_device *device, size_t bytes, void **memory);
    void (*release)(assay_device *device, void *memory);
    assay_status (*upload)(assay_device *device, void *memory, const void *host, size_t bytes);
    assay_status (*download)(assay_device *device, void *memory, size_t offset, void *host,
                             size_t bytes);
    assay_status (*copy)(assay_device *device, void *to, size_t to_offset, void *from,
                         size_t from_offset, size_t bytes);
    /* Copies from an idle device of the same backend, waits, and records the route. May be NULL. */
    assay_status (*copy_from_peer)(assay_device *device, void *to, const assay_device *peer,
                                   void *from, size_t from_offset, size_t bytes);
    assay_status (*fill)(assay_device *device, void *memory, unsigned char byte, size_t bytes);
    /* Gives pinned host memory, and a handle for `unpin`. NULL if the backend has no such
     * memory. */
    assay_status (*pin)(assay_device *device, size_t bytes, void **host, void **handle);
    void (*unpin)(assay_device *device, void *host, void *handle);

    /* Appends the compiler's options, each after a space. They follow from the device's info,
     * and from what `identify_compiler` found. */
    void (*add_options)(const assay_device *device, blob *options);
    /* Appends the compiler's files and settings, and its current output for a small kernel. That
     * kernel must not come from any cache. `compile` must stop the driver's own cache from
     * returning code that was built under another `compiler_id`. */
    assay_status (*identify_compiler)(assay_device *device, blob *identity);
    /* Also fills `binary` with what `load` needs to make the same kernel again, or leaves it
     * empty. */
    assay_status (*compile)(assay_device *device, const char *source, const char *name,
                            void **kernel, blob *binary);
    assay_status (*load)(assay_device *device, const blob *binary, const char *name, void **kernel);
    /* Another kernel of the same program. NULL where sharing a program saves no time. */
    assay_status (*sibling)(assay_device *device, void *kernel, const char *name, void **other);
    /* NULL if every kernel that builds can run with the group size that it was built for. */
    assay_status (*limits)(assay_device *device, void *kernel, kernel_limits *limits);
    void (*unload)(assay_device *device, void *kernel);
    assay_status (*launch)(assay_device *device, void *kernel, const kernel_launch *launch);
    assay_status (*finish)(assay_device *device);

    assay_status (*timer_start)(assay_device *device);
    assay_status (*timer_stop)(assay_device *device, double *seconds);
    /* NULL where the timer never has to fall back on the host's clock. */
    assay_status (*timer_is_wall)(assay_device *device, bool *is_wall);

    const blas_library *blas;
    const vendor_library *vendors[FAMILY_COUNT]; /* NULL where libassay uses its own kernels */
} backend;

extern const backend cpu_backend, cuda_backend, opencl_backend;

void device_info_set_uuid(assay_device_info *info, const unsigned char bytes[16]);
void device_info_set_pci(assay_device_info *info, unsigned domain, unsigned bus, unsigned slot,
                         unsigned function);

/* Numbers the devices in the order in which they are added. */
void survey_add_device(assay_survey *survey, const assay_device_info *info);
void survey_add_absence(assay_survey *survey, bool broken, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Says which platform the latest absence concerns. */
void survey_set_platform(assay_survey *survey, const char *platform);

#endif
