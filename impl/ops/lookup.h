/* Lazy reads at computed indices, which the reads do not check, and keys for ordering values. */
#ifndef ASSAY_OPS_LOOKUP_H
#define ASSAY_OPS_LOOKUP_H

#include "ops/recipe.h"

/* result[..., i, ...] = x[..., indices[..., i, ...], ...]. `indices` is i64 and has the rank of
 * `x`; their other axes broadcast. */
assay_array *lookup_along(recipe *r, assay_array *x, int axis, assay_array *indices);
/* The axes of `indices` take the place of `axis`. */
assay_array *lookup(recipe *r, assay_array *x, int axis, assay_array *indices);

/* `indices` as stored, non-negative i64. Fails if any is outside `extent`. May wait. */
assay_array *checked_indices(recipe *r, const char *name, assay_array *indices, int64_t extent);
/* The running sums of a vector, as stored i64, and the last of them. Waits. */
assay_array *running_counts(recipe *r, assay_array *counts, int64_t *total);

/* u32 or u64 keys whose order is the sort order of `x`. */
assay_array *sort_keys(recipe *r, const char *name, assay_array *x);
/* The key of a float that is narrower than f32 has low bits that do not affect the order. */
int unused_key_bits(assay_dtype dtype);
/* For each value, the number of elements of the vector `sorted` below it, or if `inclusive` not
 * above it. Both have one integer dtype. */
assay_array *count_below(recipe *r, assay_array *sorted, assay_array *values, bool inclusive);

#endif
