/* Discrete Fourier transforms, with at least 11 more bits than the dtype that they judge. */
#ifndef REFERENCE_EVALUATE_FOURIER_H
#define REFERENCE_EVALUATE_FOURIER_H

#include "graph/graph.h"

/* Row-major complex numbers: double to judge single precision, and otherwise long double. */
typedef struct {
    bool is_wide;
    void *values;
} spectrum;

static inline wide_complex spectrum_get(const spectrum *s, int64_t index) {
    return s->is_wide ? ((wide_complex *)s->values)[index] : ((double _Complex *)s->values)[index];
}

static inline void spectrum_set(const spectrum *s, int64_t index, wide_complex value) {
    if (s->is_wide)
        ((wide_complex *)s->values)[index] = value;
    else
        ((double _Complex *)s->values)[index] = (double _Complex)value;
}

/* Zeroed, and owned by the graph. False without memory. */
bool spectrum_allocate(ref_graph *graph, ref_dtype judged, int64_t count, spectrum *s);
/* Transforms each of `batches` arrays of that shape in place, and does not scale them. False
 * without memory. */
bool spectrum_transform(const spectrum *s, int64_t batches, const ref_shape *shape,
                        bool is_inverse);

#endif
