/* libassay: arrays on CUDA, OpenCL and the CPU.
 *
 * Names, broadcasting and type promotion follow the Python array API standard, and NumPy 2 where
 * that is silent. A call that fails returns a status, sets assay_last_error() and leaves its
 * output argument alone. A device and its arrays serve one thread at a time. */
#ifndef ASSAY_ASSAY_H
#define ASSAY_ASSAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Errors ---- */

typedef enum assay_status {
    ASSAY_OK = 0,
    ASSAY_ERROR_VALUE = 1,       /* an argument makes no sense */
    ASSAY_ERROR_SHAPE = 2,       /* shapes do not fit together */
    ASSAY_ERROR_TYPE = 3,        /* the function is not defined for that dtype */
    ASSAY_ERROR_INDEX = 4,       /* an axis or index is out of range */
    ASSAY_ERROR_MEMORY = 5,      /* host or device memory ran out */
    ASSAY_ERROR_UNSUPPORTED = 6, /* the device lacks a capability, or a BLAS library is missing */
    ASSAY_ERROR_NO_DEVICE = 7,   /* no such device here */
    ASSAY_ERROR_COMPILE = 8,     /* a kernel did not build; the message holds the log */
    ASSAY_ERROR_DRIVER = 9,      /* a driver or vendor library call failed */
} assay_status;

/* The message of this thread's latest failure. Valid until its next failure. */
const char *assay_last_error(void);
const char *assay_version(void);

/* ---- Element types ---- */

typedef enum assay_dtype {
    ASSAY_DTYPE_DEFAULT = 0, /* as an argument: let the function choose */
    ASSAY_BOOL = 1,          /* one byte, 0 or 1 */
    ASSAY_I8 = 2,
    ASSAY_I16 = 3,
    ASSAY_I32 = 4,
    ASSAY_I64 = 5,
    ASSAY_U8 = 6,
    ASSAY_U16 = 7,
    ASSAY_U32 = 8,
    ASSAY_U64 = 9,
    ASSAY_F16 = 10, /* these two compute and accumulate in f32, and round each result */
    ASSAY_BF16 = 11,
    ASSAY_F32 = 12,
    ASSAY_F64 = 13,
    ASSAY_C64 = 14, /* two f32 */
    ASSAY_C128 = 15,
} assay_dtype;

/* NULL and 0 for anything that is not a dtype. */
const char *assay_dtype_name(assay_dtype dtype);
size_t assay_dtype_size(assay_dtype dtype);

/* A host number, as Python has them. Make one with the functions below. */
typedef struct assay_scalar {
    assay_dtype dtype;
    int64_t integer;
    double real, imag;
} assay_scalar;

assay_scalar assay_scalar_bool(bool value);
assay_scalar assay_scalar_int(int64_t value);
assay_scalar assay_scalar_uint(uint64_t value);
assay_scalar assay_scalar_real(double value);
assay_scalar assay_scalar_complex(double real, double imag);

/* ---- Devices ---- */

/* A compiler or BLAS library that a device relies on. */
typedef struct assay_library_info {
    char name[32];
    char version[96];  /* empty if missing */
    char problem[512]; /* why it is missing, else empty */
} assay_library_info;

/* Always owned by the library, and may grow at its end. Unknown texts are empty. */
typedef struct assay_device_info {
    char id[24]; /* "cpu", "cuda:0", "opencl:1" */
    char backend[16];
    char name[256];
    char platform[256];
    char driver[128];   /* the driver's version */
    char standard[128]; /* the CUDA or OpenCL version that it offers */
    char uuid[48];
    char pci[24];
    bool is_gpu;
    bool embedded_profile;    /* OpenCL's profile with looser bounds */
    bool fp64;                /* as claimed */
    bool fp64_claim_coherent; /* the driver's several statements about fp64 agree */
    bool f32_subnormals;
    bool f32_rounded_divide_sqrt;
    int compute_units;
    int max_group_size;
    int64_t local_memory_bytes;
    int64_t cache_bytes; /* last level */
    int64_t memory_bytes;
    int64_t max_allocation_bytes;
    assay_library_info compiler, blas;
} assay_device_info;

/* Why a device that one might expect is absent. */
typedef struct assay_absence {
    char reason[1024];
    bool broken; /* a driver is installed but cannot be used */
} assay_absence;

typedef struct assay_survey assay_survey;

/* Looks for the devices of a backend: "cpu", "cuda" or "opencl". Finding none is no error. */
assay_status assay_survey_take(const char *backend_name, assay_survey **survey);
/* These two return NULL past the last entry. */
const assay_device_info *assay_survey_device(const assay_survey *survey, int index);
const assay_absence *assay_survey_absence(const assay_survey *survey, int index);
void assay_survey_free(assay_survey *survey);

typedef struct assay_device assay_device;

assay_status assay_device_open(const char *id, assay_device **device);
/* The device lives on until its last array is freed. NULL is ignored. */
void assay_device_close(assay_device *device);
/* The BLAS library loads on first use, so only a survey reports on it. */
const assay_device_info *assay_device_describe(const assay_device *device);
/* Waits for all queued work. */
assay_status assay_device_finish(assay_device *device);

/* Steers the choice of kernel. 0 gives the choice back to the library.
 *   "index"  64 uses 64-bit indices even where 32 bits would do
 *   "width"  1, 2, 4, 8 or 16 elements a load on CUDA and OpenCL, where the layout allows it */
assay_status assay_device_set_option(assay_device *device, const char *name, int value);

/* `hook` is called before (true) and after (false) work that may be slow only the first time:
 * compiling a kernel, or starting a BLAS library. */
typedef void assay_compile_hook(void *context, bool compiling);
void assay_device_on_compile(assay_device *device, assay_compile_hook *hook, void *context);

/* Times the work queued between the two calls by the device's own clock. Stopping waits for it. */
assay_status assay_timer_start(assay_device *device);
assay_status assay_timer_stop(assay_device *device, double *seconds);

/* ---- Arrays ----
 *
 * Every function that gives an array gives a handle for the caller to free; arguments may be
 * freed at once. Results are lazy: nothing runs until assay_evaluate, assay_assign or
 * assay_download needs the values, and then a whole expression runs as one kernel. */

enum { ASSAY_MAX_RANK = 8 };

typedef struct assay_array assay_array;

void assay_array_free(assay_array *array); /* NULL is ignored */
assay_dtype assay_array_dtype(const assay_array *array);
int assay_array_rank(const assay_array *array);
const int64_t *assay_array_shape(const assay_array *array);
int64_t assay_array_size(const assay_array *array); /* in elements */

assay_status assay_empty(assay_device *device, assay_dtype dtype, int rank, const int64_t *shape,
                         assay_array **result);
assay_status assay_zeros(assay_device *device, assay_dtype dtype, int rank, const int64_t *shape,
                         assay_array **result);
assay_status assay_ones(assay_device *device, assay_dtype dtype, int rank, const int64_t *shape,
                        assay_array **result);
assay_status assay_full(assay_device *device, assay_dtype dtype, int rank, const int64_t *shape,
                        assay_scalar value, assay_array **result);
/* Element i is start + i * step, computed in `dtype`; from three integers it is rounded only once.
 */
assay_status assay_arange(assay_device *device, assay_dtype dtype, assay_scalar start,
                          assay_scalar stop, assay_scalar step, assay_array **result);
assay_status assay_eye(assay_device *device, assay_dtype dtype, int64_t rows, int64_t columns,
                       int64_t diagonal, assay_array **result);
/* A 0-d operand that promotes like a Python number: an f32 array times 0.5 stays f32. */
assay_status assay_constant(assay_device *device, assay_scalar value, assay_array **result);

/* Host data is dense and row-major. Both calls have finished with it when they return. */
assay_status assay_upload(assay_device *device, assay_dtype dtype, int rank, const int64_t *shape,
                          const void *host, assay_array **result);
/* `bytes` must be the array's size in bytes. */
assay_status assay_download(assay_array *array, void *host, size_t bytes);

/* Gives a lazy array memory of its own, and queues the work that fills it. */
assay_status assay_evaluate(assay_array *array);
/* Writes `source`, broadcast and cast, into `target`. They may overlap. Lazy arrays that were made
 * from the target's memory before this call can no longer be evaluated (ASSAY_ERROR_VALUE), so
 * evaluate first those that you still need. */
assay_status assay_assign(assay_array *target, assay_array *source);

/* ---- Views ----
 *
 * A view of an evaluated array shares its memory. A view of a lazy one fuses into the expression.
 * Negative axes and indices count from the end. */

/* `axes` has one entry a dimension; NULL reverses them all. */
assay_status assay_permute_dims(assay_array *array, const int *axes, assay_array **result);
/* Python's start:stop:step on one axis. INT64_MIN and INT64_MAX stand for the two ends. */
assay_status assay_slice(assay_array *array, int axis, int64_t start, int64_t stop, int64_t step,
                         assay_array **result);
/* Picks one index and drops the axis. */
assay_status assay_select(assay_array *array, int axis, int64_t index, assay_array **result);
assay_status assay_broadcast_to(assay_array *array, int rank, const int64_t *shape,
                                assay_array **result);
/* One extent may be -1. Copies where the elements are not dense and row-major. */
assay_status assay_reshape(assay_array *array, int rank, const int64_t *shape,
                           assay_array **result);
/* Any view that stays inside the dense `array`. Offset and strides count elements. */
assay_status assay_as_strided(assay_array *array, int rank, const int64_t *shape,
                              const int64_t *strides, int64_t offset, assay_array **result);

/* ---- Operations ---- */

/* An elementwise function by its array API name: "add", "sin", "where", ... */
assay_status assay_map(const char *function, int count, assay_array *const *arguments,
                       assay_array **result);
/* Floats convert to integers toward zero and saturate; NaN gives 0. */
assay_status assay_astype(assay_array *array, assay_dtype dtype, assay_array **result);
/* "sum", "prod", "min", "max", "any" or "all". NULL `axes` means every axis. Only "sum" and "prod"
 * take a dtype. The same call on the same device gives the same bits every time. */
assay_status assay_reduce(const char *function, assay_array *array, int axis_count, const int *axes,
                          bool keepdims, assay_dtype dtype, assay_array **result);
/* Floating-point products go to the device's BLAS library; f16 and bf16 ones as f32. */
assay_status assay_matmul(assay_array *left, assay_array *right, assay_array **result);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
