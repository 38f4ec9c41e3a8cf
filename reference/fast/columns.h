/* Computes only the right values, many at a time, for nodes that have one right answer. This is far
 * quicker than ranges, but can only accept a result, never reject one. */
#ifndef REFERENCE_FAST_COLUMNS_H
#define REFERENCE_FAST_COLUMNS_H

#include "graph/graph.h"

enum { COLUMN = 1024 };

/* A u64 keeps its bits in `whole`. */
typedef union {
    double real[COLUMN];
    int64_t whole[COLUMN];
} column;

/* From worst to best. A rough node contains an f32 function from the host's math library, so a
 * correct device may give other values. */
typedef enum { COLUMN_UNFIT, COLUMN_ROUGH, COLUMN_EXACT } column_fitness;

column_fitness column_fitness_of(const ref_node *node);
/* Whether it is a cast that column_cast can do. */
bool column_can_cast(const ref_node *node);

/* These give false where a value is not finite, or a cast is open to doubt. */
bool column_evaluate(const ref_node *node, const int64_t *indices, int count, column *values);
/* A reduction's `terms` terms from `begin` on, for each of `count` outputs in turn. `bases` are the
 * outputs' places. */
bool column_of_terms(const ref_node *node, const int64_t *bases, int count, int64_t begin,
                     int terms, column *values);
bool column_load(ref_dtype dtype, const void *elements, const int64_t *places, int count,
                 column *values);
bool column_cast(ref_dtype from, ref_dtype to, int count, column *values);

static inline bool is_whole_type(ref_dtype dtype) {
    return ref_types[dtype].kind <= REF_KIND_INTEGER;
}

static inline ref_int widened(ref_dtype dtype, int64_t bits) {
    return dtype == REF_U64 ? (ref_int)(uint64_t)bits : bits;
}

static inline int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline void count_from(int64_t first, int count, int64_t *indices) {
    for (int i = 0; i < count; i++)
        indices[i] = first + i;
}

static inline void walk_run(const walk *path, int64_t first, int count, int64_t *places) {
    int64_t indices[COLUMN];
    indices[0] = first;
    count_from(first + 1, count - 1, indices + 1);
    walk_places(path, indices, count, places);
}

/* ---- For ref_fast_accept ---- */

typedef struct {
    const ref_node *root;
    const ref_node *core; /* `root` without its outer casts */
    const void *got;
} claim;

/* Compares elements from `first` on with the core's `values`, which it overwrites. `radii` is NULL,
 * or for a sum how far off each element may be. */
bool claim_holds(const claim *c, int64_t first, int count, column *values, const double *radii);
bool claim_of_totals_holds(const claim *c);

#endif
