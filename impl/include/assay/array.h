/* Arrays: making them, moving them, and views of them. */
#ifndef ASSAY_ARRAY_H
#define ASSAY_ARRAY_H

#include <assay/device.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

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
/* Element i is start + i * step, computed in `dtype`. If start, stop and step are all integers, it
 * is rounded only once. */
assay_status assay_arange(assay_device *device, assay_dtype dtype, assay_scalar start,
                          assay_scalar stop, assay_scalar step, assay_array **result);
/* Element i is start + i * step, computed in `dtype`; with `endpoint` the last is `stop` itself. */
assay_status assay_linspace(assay_device *device, assay_dtype dtype, assay_scalar start,
                            assay_scalar stop, int64_t count, bool endpoint, assay_array **result);
assay_status assay_eye(assay_device *device, assay_dtype dtype, int64_t rows, int64_t columns,
                       int64_t diagonal, assay_array **result);
/* A 0-d operand that promotes like a Python number: an f32 array times 0.5 stays f32. */
assay_status assay_constant(assay_device *device, assay_scalar value, assay_array **result);

/* Host data is dense and row-major. Both calls have finished with it when they return. */
assay_status assay_upload(assay_device *device, assay_dtype dtype, int rank, const int64_t *shape,
                          const void *host, assay_array **result);
/* `bytes` must be the array's size in bytes. */
assay_status assay_download(assay_array *array, void *host, size_t bytes);
/* Makes a dense copy on `device`, which is complete when this returns. Between CUDA devices it uses
 * the driver's peer copy; otherwise the data goes through the host. assay_take_route says which. */
assay_status assay_to_device(assay_array *array, assay_device *device, assay_array **result);

/* Whether the array is evaluated and dense, in memory that no other array shares. */
bool assay_array_owns_memory(const assay_array *array);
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

/* `axes` has one entry for each dimension. NULL reverses the dimensions. */
assay_status assay_permute_dims(assay_array *array, const int *axes, assay_array **result);
/* Python's start:stop:step on one axis. INT64_MIN and INT64_MAX stand for the two ends. */
assay_status assay_slice(assay_array *array, int axis, int64_t start, int64_t stop, int64_t step,
                         assay_array **result);
/* Picks one index and drops the axis. */
assay_status assay_select(assay_array *array, int axis, int64_t index, assay_array **result);
assay_status assay_broadcast_to(assay_array *array, int rank, const int64_t *shape,
                                assay_array **result);
/* One extent may be -1. Copies an `array` that is not dense and row-major, unless the two shapes
 * differ only in extents of 1. */
assay_status assay_reshape(assay_array *array, int rank, const int64_t *shape,
                           assay_array **result);
/* Any view that stays inside the dense `array`. Offset and strides count elements. */
assay_status assay_as_strided(assay_array *array, int rank, const int64_t *shape,
                              const int64_t *strides, int64_t offset, assay_array **result);

/* The shape that two shapes broadcast to. `shape` has room for ASSAY_MAX_RANK extents. */
assay_status assay_broadcast_shapes(int first_rank, const int64_t *first, int second_rank,
                                    const int64_t *second, int *rank, int64_t *shape);
/* `axes` are the positions of the new axes in the result. */
assay_status assay_expand_dims(assay_array *array, int count, const int *axes,
                               assay_array **result);
assay_status assay_squeeze(assay_array *array, int count, const int *axes, assay_array **result);
assay_status assay_moveaxis(assay_array *array, int count, const int *sources,
                            const int *destinations, assay_array **result);
/* NULL `axes` means every axis. */
assay_status assay_flip(assay_array *array, int count, const int *axes, assay_array **result);
/* Gives `count` arrays. `cartesian` selects the standard's "xy" indexing, which swaps the first two
 * axes. */
assay_status assay_meshgrid(int count, assay_array *const *vectors, bool cartesian,
                            assay_array **results);

/* ---- DLPack, for cpu and CUDA arrays ----
 *
 * Both calls share memory. Neither side sees the other's queue, so finish the writer's work before
 * the reader starts. A write through one side does not make the other's lazy arrays stale, so
 * evaluate those first. */

struct DLManagedTensor;

/* Evaluates the array and waits for it. The tensor keeps the memory until its deleter is called. */
assay_status assay_to_dlpack(assay_array *array, struct DLManagedTensor **tensor);
/* On success the library owns the tensor, and calls its deleter once no array needs it. */
assay_status assay_from_dlpack(assay_device *device, struct DLManagedTensor *tensor,
                               assay_array **result);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
