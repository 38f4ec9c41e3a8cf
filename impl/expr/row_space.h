/* Finds the rows of an expression such as a softmax. Its reductions all run along them, so one
 * kernel can compute the whole expression, a row at a time. */
#ifndef ASSAY_EXPR_ROW_SPACE_H
#define ASSAY_EXPR_ROW_SPACE_H

#include "core/array.h"

typedef struct {
    array_shape shape; /* the result's axes; then those of a row, if the result lacks them */
    unsigned axes;     /* those that run along a row */
    int64_t rows, length;
} row_space;

/* Takes the rows from the first suitable reduction in `array`. False if there is none. */
bool row_space_find(const assay_array *array, row_space *space);
/* Whether the reduction `total`, seen through `map`, has one value for each row and one term for
 * each point of a row. If so, `terms` leads from the space to those terms. */
bool row_space_fits(const row_space *space, const assay_array *total, const index_map *map,
                    index_map *terms);

#endif
