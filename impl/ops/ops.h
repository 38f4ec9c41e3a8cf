/* What the families of operations offer each other. */
#ifndef ASSAY_OPS_OPS_H
#define ASSAY_OPS_OPS_H

#include "schedule/schedule.h"

/* array_create for a lazy node. It keeps trees shallow enough to recurse over. */
assay_status node_create(const assay_array *draft, assay_array **result);
/* node_create and then a cast, for a node that computes in f32 and gives a narrower float. */
assay_status node_create_as(const assay_array *draft, assay_dtype dtype, assay_array **result);
/* Applies a function to arguments that need no cast. Checks their devices and shapes. */
assay_status map_node_create(const scalar_function *function, assay_dtype dtype, int count,
                             assay_array *const *arguments, assay_array **result);
/* Two casts in a row. */
assay_status cast_through(assay_array *array, assay_dtype first, assay_dtype then,
                          assay_array **result);
/* `array` seen through `map`, with the given shape. */
assay_status view_create(assay_array *array, const array_shape *shape, const index_map *map,
                         assay_array **result);
/* Fails unless `from` broadcasts to exactly `to`. */
assay_status check_broadcasts_to(const array_shape *from, const array_shape *to);
/* A stored, dense, row-major array with the same values; `array` itself if it is one. */
assay_status array_make_dense(assay_array *array, assay_array **result);
/* A fresh dense copy of `source` broadcast to `shape`. */
assay_status array_copy(assay_array *source, const array_shape *shape, assay_array **result);

/* Fails unless `target` is stored, and is not broadcast. */
assay_status check_writable(const char *name, const assay_array *target);
bool may_read(const assay_array *array, const storage *memory);
/* Calls `run`, and again with smaller groups if a kernel does not fit the driver's limits. */
assay_status run_within_limits(assay_device *device, assay_status (*run)(void *), void *context);
/* Queues the work that writes `source`, of the same dtype, into the stored `target`. */
assay_status compute_into(assay_array *target, assay_array *source);
static inline bool is_barrier(const assay_array *array) {
    return array->kind >= ARRAY_REDUCE;
}

/* Each takes a node of its own kind, and a target of the node's shape that the node does not
 * read. */
assay_status reduce_into(assay_array *target, assay_array *node); /* scans too */
/* Writes `root`, a function of the reduction or scan `node` and of scalars, unless it is too long
 * to fuse. */
assay_status reduce_and_finish(assay_array *target, assay_array *node, const assay_array *root,
                               bool *done);
assay_status matmul_into(assay_array *target, assay_array *node);
assay_status sort_into(assay_array *target, assay_array *node);

#endif
