/* Shapes, and the index maps that views and broadcasting are made of. */
#ifndef ASSAY_CORE_SHAPE_H
#define ASSAY_CORE_SHAPE_H

#include <assay/assay.h>

typedef struct {
    int rank;
    int64_t extent[ASSAY_MAX_RANK];
} array_shape;

typedef struct {
    char text[ASSAY_MAX_RANK * 22 + 4];
} shape_text;

/* Checks rank and extents, and that the size in bytes cannot overflow for any dtype. */
assay_status shape_make(int rank, const int64_t *extents, array_shape *result);
int64_t shape_size(const array_shape *shape);
bool shape_equal(const array_shape *a, const array_shape *b);
/* As Python prints it: "(3,)", "(2, 4)". */
shape_text shape_format(const array_shape *shape);
assay_status shape_broadcast(const array_shape *a, const array_shape *b, array_shape *result);
void shape_dense_strides(const array_shape *shape, int64_t *strides);
assay_status axis_normalize(int axis, int rank, int *result);

/* One bit for each of `axes`, or for every axis if that is NULL. `name` starts an error message. */
assay_status axes_to_mask(const char *name, int rank, int count, const int *axes, unsigned *mask);

/* Takes an outer index `i` to an inner one: inner[d] = start[d] + step[d] * i[axis[d]].
 * A step of 0 ignores the axis. Entries past the inner rank are zero, so maps compare by bytes. */
typedef struct {
    int axis[ASSAY_MAX_RANK];
    int64_t start[ASSAY_MAX_RANK];
    int64_t step[ASSAY_MAX_RANK];
} index_map;

/* Aligns `inner` with the last axes of an outer shape, repeating its extents of 1. */
index_map index_map_broadcast(const array_shape *inner, int outer_rank);
/* First `outer`, then `inner`, whose results have `inner_rank` dimensions. */
index_map index_map_compose(const index_map *outer, const index_map *inner, int inner_rank);

/* Where the elements of an array are, counted in elements. Unused strides are zero. */
typedef struct {
    int64_t offset;
    int64_t stride[ASSAY_MAX_RANK];
} array_layout;

array_layout layout_through(const array_layout *inner, int inner_rank, const index_map *map);
bool layout_is_dense(const array_layout *layout, const array_shape *shape);

#endif
