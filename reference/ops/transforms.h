/* What Fourier transforms and convolutions share. */
#ifndef REFERENCE_OPS_TRANSFORMS_H
#define REFERENCE_OPS_TRANSFORMS_H

#include "evaluate/fourier.h"
#include "residuals/residual.h"

/* The limit on the Euclidean norm of a transform's error, relative to that of its result. */
long double transform_limit(ref_dtype dtype, const ref_shape *lengths);

#endif
