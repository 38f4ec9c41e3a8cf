/* Very many products of small matrices, for which a GPU's BLAS leaves most of its tiles empty. */
#ifndef ASSAY_OPS_SMALL_PRODUCTS_H
#define ASSAY_OPS_SMALL_PRODUCTS_H

#include "ops/recipe.h"

/* target = left right. Returns false, and does nothing, if the arrays do not suit the kernel. */
bool multiply_small_matrices(recipe *r, assay_array *target, assay_array *left, assay_array *right);

#endif
