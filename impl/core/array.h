/* An array is either stored, or a node of a lazy tree that evaluation turns into a stored one. */
#ifndef ASSAY_CORE_ARRAY_H
#define ASSAY_CORE_ARRAY_H

#include "core/device.h"
#include "core/dtype.h"
#include "core/shape.h"

typedef enum {
    ARRAY_STORED,   /* `storage` and `layout` */
    ARRAY_SCALAR,   /* `value` everywhere */
    ARRAY_POSITION, /* i64: each element is the offset that `layout` gives it */
    ARRAY_MAP,      /* `function` of the broadcast arguments */
    ARRAY_CAST,
    ARRAY_VIEW,    /* the argument through `view` */
    ARRAY_REDUCE,  /* `reduction` of the argument's `reduced_axes`, which stay as extents of 1 */
    ARRAY_SCAN,    /* the running `reduction` along the one axis in `reduced_axes` */
    ARRAY_MATMUL,  /* of two arguments of the array's own rank and batch extents */
    ARRAY_SORT,    /* the argument in the order that `sorting` says */
    ARRAY_ROUTINE, /* what `routine` computes from the whole arguments */
} array_kind;

enum { MAX_ARGUMENTS = 8 };

/* How a reduction or a scan joins its terms. */
typedef struct {
    const struct scalar_function *function;
    assay_scalar start; /* the identity; or if `ordered`, the first term (none if its dtype is 0) */
    bool ordered;
} combiner;

typedef struct {
    int axis;
    bool descending;
    bool gives_places; /* gives indices instead of values, as argsort does */
} sort_order;

/* A transform or a sparse product, which can write straight into a target. */
typedef struct {
    assay_status (*write_into)(assay_array *target, assay_array *node);
    int64_t numbers[12]; /* its own */
} deferred_routine;

struct assay_array {
    assay_device *device;
    _Atomic int references;
    assay_dtype dtype;
    array_shape shape;
    array_kind kind;
    bool weak; /* promotes like a Python number */
    int depth;
    int reductions;      /* in the part of the tree that can fuse; counted up to 2 */
    uint64_t created_at; /* on the device's write clock */
    int argument_count;
    assay_array *arguments[MAX_ARGUMENTS];
    union {
        struct {
            storage *storage;
            array_layout layout;
        };
        assay_scalar value;
        const struct scalar_function *function;
        index_map view;
        sort_order sorting;
        deferred_routine routine;
        struct {
            combiner reduction;
            unsigned reduced_axes;
        };
    };
};

/* Copies `draft` to the heap, taking a reference to its device, storage and arguments. */
assay_status array_create(const assay_array *draft, assay_array **result);
/* Dense, and not initialised. */
assay_status array_allocate(assay_device *device, assay_dtype dtype, const array_shape *shape,
                            assay_array **result);
assay_array *array_retain(assay_array *array);
/* Makes the lazy `array` a stored one that shares the memory of `stored`. */
void array_adopt(assay_array *array, const assay_array *stored);
/* Fails if an argument's memory was assigned to after `array` was made. */
assay_status array_check_fresh(const assay_array *array);
assay_status array_check_same_device(const assay_array *a, const assay_array *b);

#endif
