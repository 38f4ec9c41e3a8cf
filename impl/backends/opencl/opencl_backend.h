/* Declarations that the files of the OpenCL backend share. */
#ifndef ASSAY_BACKENDS_OPENCL_H
#define ASSAY_BACKENDS_OPENCL_H

#include "backends/cards.h"
#include "core/device.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

enum { REMEMBERED_SHAPES = 1021 };

typedef struct {
    cl_kernel kernel;
    size_t local[3];
    bool is_small;
} launch_shape;

typedef struct {
    cl_device_id handle;
    cl_context context;
    cl_command_queue queue;
    enum { TIMER_UNTRIED, TIMER_OF_DEVICE, TIMER_OF_HOST } timer;
    cl_event started;
    double started_by_wall;
    launch_shape launched[REMEMBERED_SHAPES];
    bool uses_blas;
    /* by routine and precision, a bit for each layout and pair of transposes */
    uint32_t blas_built[BLAS_ROUTINES][BLAS_PRECISIONS];
} opencl_state;

assay_status opencl_check(cl_int code, const char *call);

/* `binary` may be NULL. */
assay_status opencl_compile(assay_device *device, const char *source, const char *name,
                            void **kernel, blob *binary);
assay_status opencl_identify_compiler(assay_device *device, blob *identity);

assay_status opencl_launch(assay_device *device, void *kernel, const kernel_launch *call);
assay_status opencl_kernel_limits(assay_device *device, void *kernel, kernel_limits *limits);
/* The largest group size that the driver allows a kernel that needs many registers. It is an
 * estimate for a BLAS library's kernels, which cannot be queried. */
int opencl_heavy_kernel_limit(assay_device *device);
void opencl_forget_launches(opencl_state *state, cl_kernel kernel);

assay_status opencl_timer_start(assay_device *device);
assay_status opencl_timer_stop(assay_device *device, double *seconds);
assay_status opencl_timer_is_wall(assay_device *device, bool *is_wall);

/* Rewrites the locations in a compiler's message to follow the #line directives of `source`. */
void opencl_restore_places(const char *message, const char *source, blob *restored);

/* Devices are numbered by platform name, and then in PCI order. */
assay_status opencl_find_device(int index, cl_device_id *handle, assay_device_info *info);
void opencl_survey(assay_survey *survey);
/* Reports a driver that started but has fewer devices than it should, or none. `driver` is its
 * platform's name or its file's name, and `symptom` says what it did. */
void opencl_explain_missing_devices(assay_survey *survey, const char *driver,
                                    const card_listing *listing, const char *symptom);
/* Reports drivers that are installed but that the loader does not offer. */
void opencl_explain_missing_drivers(assay_survey *survey, const char *platform_names);

extern const vendor_library vkfft_library;
const assay_library_info *clblast_describe(void), *vkfft_describe(void);
void clblast_close(const opencl_state *state);

#endif
