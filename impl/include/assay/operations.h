/* Functions of arrays.
 *
 * Where `axis` or `axes` is a pointer, NULL is the standard's None. Indices that these functions
 * give are i64. Those marked "waits" read a count or a check back from the device. */
#ifndef ASSAY_OPERATIONS_H
#define ASSAY_OPERATIONS_H

#include <assay/array.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Elementwise ---- */

/* An elementwise function by its array API name: "add", "sin", "where", ... */
assay_status assay_map(const char *function, int count, assay_array *const *arguments,
                       assay_array **result);
/* Floats convert to integers toward zero and saturate; NaN gives 0. If `array` already has that
 * dtype, the result is `array` itself, not a copy. */
assay_status assay_astype(assay_array *array, assay_dtype dtype, assay_array **result);

/* Either limit may be NULL. */
assay_status assay_clip(assay_array *array, assay_array *min, assay_array *max,
                        assay_array **result);
/* |a - b| <= atol + rtol |b| for a finite b, or a == b. */
assay_status assay_isclose(assay_array *a, assay_array *b, double rtol, double atol, bool equal_nan,
                           assay_array **result);
assay_status assay_tril(assay_array *array, int64_t diagonal, assay_array **result);
assay_status assay_triu(assay_array *array, int64_t diagonal, assay_array **result);

/* ---- Reductions and scans ----
 *
 * The same call on the same device gives the same bits every time. */

/* `function` is "sum", "prod", "min", "max", "any", "all", "mean", "count_nonzero", "argmin" or
 * "argmax". Only "sum" and "prod" take a dtype. "argmin" and "argmax" give a row-major index over
 * the reduced axes. */
assay_status assay_reduce(const char *function, assay_array *array, int axis_count, const int *axes,
                          bool keepdims, assay_dtype dtype, assay_array **result);
/* A sum in which NaN counts as 0. */
assay_status assay_nansum(assay_array *array, int axis_count, const int *axes, bool keepdims,
                          assay_dtype dtype, assay_array **result);
/* These two wait if the array is large and f64. */
assay_status assay_var(assay_array *array, int axis_count, const int *axes, double correction,
                       bool keepdims, assay_array **result);
assay_status assay_std(assay_array *array, int axis_count, const int *axes, double correction,
                       bool keepdims, assay_array **result);
/* `function` is "sum" or "prod". `axis` may be NULL only for an array of one dimension. */
assay_status assay_cumulative(const char *function, assay_array *array, const int *axis,
                              assay_dtype dtype, bool include_initial, assay_array **result);
/* `prepend` and `append` may be NULL. */
assay_status assay_diff(assay_array *array, int axis, int64_t order, assay_array *prepend,
                        assay_array *append, assay_array **result);

/* In these two, `operation` is the name of an associative function, such as "add" or "maximum", or
 * the body of a C function of x and y. It must be associative, and need not commute: terms keep
 * their row-major order. Pass the map step as a lazy `array`, and it fuses into the kernel.
 * `initial`, unless it is NULL, is used once, as the first term. */
assay_status assay_mapreduce(assay_array *array, const char *operation, const assay_scalar *initial,
                             int axis_count, const int *axes, bool keepdims, assay_array **result);
assay_status assay_accumulate(assay_array *array, const char *operation,
                              const assay_scalar *initial, int axis, assay_array **result);

/* ---- Rearranging ---- */

assay_status assay_concat(int count, assay_array *const *arrays, const int *axis,
                          assay_array **result);
assay_status assay_stack(int count, assay_array *const *arrays, int axis, assay_array **result);
/* Takes one shift for each axis. If `axes` is NULL, takes one shift of the flattened array. */
assay_status assay_roll(assay_array *array, int count, const int64_t *shifts, const int *axes,
                        assay_array **result);
assay_status assay_tile(assay_array *array, int count, const int64_t *repetitions,
                        assay_array **result);
/* NumPy's constant mode. `widths` is a row-major matrix that broadcasts to one row for each axis,
 * with the widths before and after it. `values` broadcasts likewise, and NULL means 0. */
assay_status assay_pad(assay_array *array, int rows, int columns, const int64_t *widths,
                       assay_array *values, assay_array **result);
/* `repeats` has one count, or one for each index of the axis. Waits, unless `repeats` is a
 * constant. */
assay_status assay_repeat(assay_array *array, assay_array *repeats, const int *axis,
                          assay_array **result);

/* ---- Indexing by arrays ----
 *
 * These may wait. A negative index counts from the end, and one out of range is an error. */

assay_status assay_take(assay_array *array, assay_array *indices, const int *axis,
                        assay_array **result);
assay_status assay_take_along_axis(assay_array *array, assay_array *indices, int axis,
                                   assay_array **result);
/* array[keys], where the keys are one bool mask, or integer arrays for the leading axes. */
assay_status assay_gather(assay_array *array, int count, assay_array *const *keys,
                          assay_array **result);
/* target[keys] = source, under the rules of assay_assign. If an index repeats, the last value
 * wins. */
assay_status assay_scatter(assay_array *target, int count, assay_array *const *keys,
                           assay_array *source);

/* ---- Sorting, searching and sets ----
 *
 * NaN is the largest value, the two zeros are equal, and equal elements keep their order. */

assay_status assay_sort(assay_array *array, int axis, bool descending, assay_array **result);
assay_status assay_argsort(assay_array *array, int axis, bool descending, assay_array **result);
/* `sorter` may be NULL. */
assay_status assay_searchsorted(assay_array *sorted, assay_array *values, bool right,
                                assay_array *sorter, assay_array **result);
/* Gives one array of indices for each dimension. Waits. */
assay_status assay_nonzero(assay_array *array, assay_array **results);
assay_status assay_isin(assay_array *values, assay_array *set, bool invert, assay_array **result);
/* The standard's unique_all, in ascending order. Any of the four may be NULL. Waits. */
assay_status assay_unique(assay_array *array, assay_array **values, assay_array **indices,
                          assay_array **inverse_indices, assay_array **counts);

/* ---- Products ---- */

assay_status assay_matmul(assay_array *left, assay_array *right, assay_array **result);
/* NULL axes mean the last `count` of `left` and the first `count` of `right`. */
assay_status assay_tensordot(assay_array *left, assay_array *right, int count, const int *left_axes,
                             const int *right_axes, assay_array **result);
assay_status assay_vecdot(assay_array *left, assay_array *right, int axis, assay_array **result);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
