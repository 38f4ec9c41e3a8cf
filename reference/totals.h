/* Running totals of ranges, with the error that any order of operations can reach. */
#ifndef REFERENCE_TOTALS_H
#define REFERENCE_TOTALS_H

#include "graph.h"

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
    int64_t count;
    unsigned specials;
} real_sum;

typedef struct {
    wide_complex centre;
    long double upper; /* the product of the terms' largest magnitudes */
    long double large,
        small; /* those of only the terms above 1, and below: the extremes on the way */
    unsigned specials;
} running_product;

typedef struct {
    int64_t count;
    ref_value folded;
    real_sum sums[2];
    running_product product;
    mpc_ptr final; /* follows the centres under REF_FINAL, else NULL */
} total;

void total_begin(total *running, mpc_ptr final);
/* `factor` is NULL unless the node is a matrix product. */
void total_add(const ref_node *node, total *running, const ref_value *term,
               const ref_value *factor);
/* Only under REF_FAST. */
void total_merge(const ref_node *node, total *running, const total *later);
void total_finish(const ref_node *node, const total *running, ref_value *result);

#endif
