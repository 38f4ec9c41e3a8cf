/* The sets of values that give the last two axes a property. Like the others, they use exact
 * arithmetic only, and must never change. */
#include "inputs/values.h"

#include <math.h>

enum { LOW_RANK = 5 };

typedef struct {
    int64_t rows, columns, least;
} matrix_size;

static matrix_size size_of(const operand *o) {
    int64_t columns = o->shape.extent[o->shape.rank - 1];
    int64_t rows = o->shape.rank > 1 ? o->shape.extent[o->shape.rank - 2] : 1;
    return (matrix_size){rows, columns, rows < columns ? rows : columns};
}

static double uniform_at(const generator *g, int64_t index, int part) {
    uint64_t bits = absorb(g->key, 2 * (uint64_t)index + (uint64_t)part);
    return with_sign(fraction(bits), bits);
}

/* ---- Matrices with given singular values ---- */

static double singular_value(const operand *o, int64_t i) {
    int64_t count = size_of(o).least, digits = ref_types[o->dtype].digits;
    if (i >= count)
        return 0;
    if (o->values == VALUES_CLUSTERED)
        return (i % 2 ? 0.5 : 1) + ldexp((double)(i % 16), (int)(1 - digits));
    int64_t halvings = o->values == VALUES_GEOMETRIC ? digits - 4 : digits / 2 - 2;
    return ldexp(1, -(int)(count > 1 ? i * halvings / (count - 1) : 0));
}

double singular_total(const operand *o) {
    double total = 0;
    for (int64_t i = 0; o->values >= VALUES_ILL_CONDITIONED && o->values <= VALUES_CLUSTERED &&
                        ref_shape_size(&o->shape) > 0 && i < size_of(o).least;
         i++)
        total += singular_value(o, i);
    return total;
}

/* P H D H P', where H reflects the vector of ones, and P is a diagonal of random units. A square
 * one is Hermitian, and D has its eigenvalues. */
static double with_singular_values(const generator *g, uint64_t key, int64_t i, int64_t j,
                                   int part) {
    const operand *o = g->source;
    double m = (double)size_of(o).rows, n = (double)size_of(o).columns;
    double value = (i == j ? singular_value(o, i) : 0) -
                   (2 * singular_value(o, j) / m + 2 * singular_value(o, i) / n) +
                   4 * g->singular_total / (m * n);
    uint64_t turns = absorb(key, (uint64_t)i) - absorb(key, (uint64_t)j);
    if (ref_types[o->dtype].kind != REF_KIND_COMPLEX)
        return with_sign(value, turns);
    return (int)(turns & 1) == part ? with_sign(value, turns >> 1) : 0;
}

/* A sum of a few outer products of small integers, so its rank is exact. */
static double of_low_rank(const generator *g, uint64_t key, int64_t i, int64_t j, int part) {
    int64_t half = size_of(g->source).least / 2;
    double sum = 0;
    for (uint64_t k = 0; k < LOW_RANK && (int64_t)k < half; k++)
        sum += ((double)(absorb(absorb(key, 3 * k + (uint64_t)part), (uint64_t)i) % 7) - 3) *
               ((double)(absorb(absorb(key, 3 * k + 2), (uint64_t)j) % 7) - 3);
    return sum;
}

double matrix_value(const generator *g, int64_t index, int part) {
    const operand *o = g->source;
    matrix_size size = size_of(o);
    int64_t j = index % size.columns, i = index / size.columns % size.rows;
    uint64_t key = absorb(~g->key, (uint64_t)(index / size.columns / size.rows));
    /* This is above the norm of the rest of the matrix, for all but a vanishing share of seeds. */
    double large = 3 * sqrt((double)(size.rows + size.columns - size.least)) + 3;
    switch (o->values) {
    case VALUES_DOMINANT:
        return uniform_at(g, index, part) + (i == j && part == 0 && !o->matrix ? large : 0);
    case VALUES_HERMITIAN:
    case VALUES_POSITIVE_DEFINITE:
        if (i == j)
            return part ? 0 : uniform_at(g, index, 0) + (o->values == VALUES_HERMITIAN ? 0 : large);
        return i > j || j >= size.rows
                   ? uniform_at(g, index, part)
                   : with_sign(uniform_at(g, index + (j - i) * (size.columns - 1), part),
                               (uint64_t)part);
    case VALUES_GROWTH:
        return part ? 0 : i == j || j == size.columns - 1 ? 1 : i > j ? -1 : 0;
    case VALUES_LOW_RANK:
        return of_low_rank(g, key, i, j, part);
    case VALUES_IMPULSE:
        return part == 0 && j == (size.columns > 1);
    case VALUES_HALF_SPECTRUM:
        return j == 0 || j == size.columns - 1 ? (part == 0) * uniform_at(g, j, 0)
                                               : uniform_at(g, index, part);
    default:
        return with_singular_values(g, key, i, j, part);
    }
}
