/* Arrays and matrices in the host's memory, for the methods that need all of one at once. */
#ifndef REFERENCE_RESIDUALS_MATRIX_H
#define REFERENCE_RESIDUALS_MATRIX_H

#include "graph/graph.h"

/* A node's right values, in row-major order. */
typedef struct {
    ref_dtype dtype;
    const void *elements;
    double radius; /* how far the modulus of a correct device's value may be from any of them */
} known_array;

/* Does nothing if `known` is already filled. Call ref_prepare first. False without memory. */
bool known_array_fill(ref_node *node, known_array *known);

/* For f32, f64, c64 and c128. */
static inline double _Complex load_float(ref_dtype dtype, const void *elements, int64_t index) {
    return dtype == REF_F32   ? ((const float *)elements)[index]
           : dtype == REF_F64 ? ((const double *)elements)[index]
           : dtype == REF_C64 ? ((const float _Complex *)elements)[index]
                              : ((const double _Complex *)elements)[index];
}

static inline bool is_finite_complex(wide_complex z) {
    return isfinite(creall(z)) && isfinite(cimagl(z));
}

static inline long double squared(wide_complex z) {
    return creall(z) * creall(z) + cimagl(z) * cimagl(z);
}

static inline long double modulus(wide_complex z) {
    return cimagl(z) == 0 ? fabsl(creall(z)) : sqrtl(squared(z));
}

static inline bool is_complex_type(ref_dtype dtype) {
    return ref_types[dtype].kind == REF_KIND_COMPLEX;
}

static inline double roundoff_of(ref_dtype dtype) {
    return epsilon_of(ref_types[dtype].part) / 2;
}

/* What one operation can lose to underflow on this graph's device. */
double underflow_of(const ref_graph *graph, ref_dtype dtype);
/* The dtype in which a transform or a solver computes: f64 for integers, and f32 for narrower
 * floats. */
ref_dtype floating_dtype(ref_dtype dtype);
ref_dtype complex_dtype(ref_dtype dtype);

/* Every value within `radius` of `centre`, in each part. An infinite radius allows anything. Under
 * REF_FAST the range is narrowed by the host's own error, and otherwise widened by it. */
void value_around(ref_dtype dtype, ref_precision precision, wide_complex centre, long double radius,
                  ref_value *value);

typedef enum { PART_ALL, PART_LOWER, PART_UPPER, PART_MIRRORED } matrix_part;

typedef struct {
    ref_dtype dtype;
    const void *elements; /* NULL for the identity */
    int member;           /* of the result, or -1 for an input */
    int64_t first, rows, columns, row_step, column_step;
    bool is_conjugated;
    matrix_part part; /* PART_MIRRORED is the Hermitian matrix with this lower triangle */
    bool has_unit_diagonal;
    const int64_t *row_order; /* or NULL */
    double radius;
} matrix;

/* Matrix number `batch` of an array. */
matrix matrix_of_input(const known_array *known, int64_t batch, int64_t rows, int64_t columns);
matrix matrix_of_result(const void *const *arrays, int member, ref_dtype dtype, int64_t batch,
                        int64_t rows, int64_t columns);
matrix matrix_identity(int64_t size);
matrix matrix_transposed(matrix a);
matrix matrix_adjoint(matrix a);

/* An element, and where in the result it lies. */
ref_factor matrix_factor(const matrix *a, int64_t row, int64_t column);
wide_complex matrix_at(const matrix *a, int64_t row, int64_t column);
void matrix_load_row(const matrix *a, int64_t row, double _Complex *values);
/* A row-major copy, which the caller frees. NULL without memory. */
wide_complex *matrix_copy(const matrix *a);

typedef struct {
    long double largest_element, largest_row, frobenius; /* the rows by their Euclidean norms */
    bool is_finite;
} matrix_size;

matrix_size matrix_measure(const matrix *a);

#endif
