/* Running totals of ranges, with the error that any order of operations can reach. */
#ifndef REFERENCE_EVALUATE_TOTALS_H
#define REFERENCE_EVALUATE_TOTALS_H

#include "graph/graph.h"

enum special_terms {
    HAS_NAN = 1,
    HAS_PLUS_INFINITY = 2,
    HAS_MINUS_INFINITY = 4,
    HAS_UNKNOWN = 8,
    HAS_FRACTION = 16
};

/* One real sum. Zero terms are left out, since they add no error. */
typedef struct {
    long double centre, magnitude, radius;
    long double slight;  /* the part of `radius` that counts as rounding, under the ceiling */
    long double squares; /* the sum of the terms' squares; under REF_FAST it may be too small */
    /* Each part of a complex product is several real sums, which a library may keep apart until the
     * end. `apart` is the second of two such sums. After scaling, `cancelled` is all that has
     * cancelled between them. */
    long double apart, cancelled;
    double largest_factor;
    int64_t count;
    unsigned specials;
} real_sum;

typedef struct {
    wide_complex centre;
    long double upper; /* the product of the terms' largest magnitudes */
    long double large,
        small; /* the products of the terms above 1 and below 1, which bound any partial product */
    unsigned specials;
} running_product;

/* Values are mapped so that the extreme is the largest, and NaN larger than any number. */
typedef struct {
    int64_t index;
    long double best, best_low, best_high, others_high;
    bool inexact;
} running_extreme;

typedef struct total {
    int64_t count;
    ref_value folded;
    running_extreme extreme;
    real_sum sums[2];
    running_product product;
    mpc_ptr final; /* the centre in high precision under REF_FINAL; else NULL */
} total;

/* Long double has 11 bits more than f64, so its own error is under 2^-10 of any bound here. */
static const long double host_share = 0x1p-9L;

/* No order of operations excuses an error beyond this share of a total. Where a bound reaches it,
 * the exact twin must run too. */
static const double ceiling_share = 1.0 / 16;

/* How far partial sums of random terms may stray from their share of the whole, in units of the
 * terms' Euclidean norm. Complex products, which are up to four real sums, get twice as many. */
enum { RANDOM_DEVIATIONS = 8 };

/* fp8 matrix units add blocks of at least FP8_BLOCK products. A library must move their total to an
 * f32 sum at least every FP8_RUN terms. */
enum { FP8_BLOCK = 16, FP8_RUN = 128 };

void total_begin(total *running, mpc_ptr final);
/* `factor` is NULL unless the node is a matrix product. */
void total_add(const ref_node *node, total *running, const ref_value *term,
               const ref_value *factor);
/* Only under REF_FAST. */
void total_merge(const ref_node *node, total *running, const total *later);
/* Replaces a sum with alpha * sum + beta * addend. `beta` and `addend` may be NULL. */
void total_scale(const ref_node *node, total *running, const ref_value *alpha,
                 const ref_value *beta, const ref_value *addend);
void total_finish(const ref_node *node, const total *running, ref_value *result);

void extreme_add(const ref_node *node, total *running, const ref_value *term);
void extreme_merge(total *running, const total *later);
ref_integer_range extreme_finish(const total *running);

long double radius_of(const ref_range *range);
/* (1 + step)^count - 1 */
long double compounded(int64_t count, long double step);
/* Notes that a total needs an exact twin. `radius` is the largest error if that can reach the size
 * of the whole total, and otherwise 0. */
void note_needs_twin(const ref_node *node, long double radius);

enum { OUTPUTS_TOGETHER = 16 };

/* A total of PARALLEL_TERMS or more is split among the cores, in chunks. */
enum { CHUNK_TERMS = 1 << 16, PARALLEL_TERMS = 1 << 18 };

/* Adds terms `begin` to `end` to the totals of up to OUTPUTS_TOGETHER outputs. */
void accumulate(const ref_node *node, ref_precision precision, const int64_t *outputs, int count,
                int64_t begin, int64_t end, total *totals);
/* total_finish, after any scaling by alpha and beta. */
void output_finish(const ref_node *node, ref_precision precision, int64_t output, total *running,
                   ref_value *value);
/* Reads up to REF_BLOCK terms of one output, from `first` on. Returns their number. */
int read_terms(const ref_node *node, ref_precision precision, int64_t output, int64_t first,
               int64_t end, ref_value *terms);

/* These evaluate variances, standard deviations or norms, up to OUTPUTS_TOGETHER at once. */
void spread_fast(const ref_node *node, const int64_t *outputs, int count, ref_value *values);
void spread_final(const ref_node *node, int64_t output, ref_value *value);
bool scan_prepare(ref_node *node);
/* Under REF_FAST, for a scan too large to cache. */
void scan_evaluate(const ref_node *node, const int64_t *indices, int count, ref_value *values);

#endif
