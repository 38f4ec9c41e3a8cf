#ifndef REFERENCE_GRAPH_H
#define REFERENCE_GRAPH_H

#include "functions.h"

typedef enum {
    NODE_INPUT,
    NODE_CONSTANT,
    NODE_INDEX, /* each element is the place that `walk` gives it */
    NODE_VIEW,
    NODE_CAST,
    NODE_MAP,
    NODE_REDUCE,
} node_kind;

/* Turns a row-major index into a place: `first`, plus each coordinate times its stride. */
typedef struct {
    ref_shape shape;
    int64_t first;
    int64_t stride[REF_MAX_RANK];
    bool linear; /* the place is `first` plus the index */
} walk;

typedef enum { TOTAL_FOLD, TOTAL_SUM, TOTAL_PRODUCT } total_kind;

/* A reduction, or with two arguments a sum of products. A term's index in argument n is the sum of
 * its output's place and its own. */
typedef struct {
    total_kind kind;
    int64_t terms;
    walk outputs[2], own[2];
    ref_value identity;   /* for no terms */
    application multiply; /* for integer products */
    ref_value *cached[2]; /* by precision */
    bool *final_is_cached;
} reduction;

struct ref_node {
    ref_graph *graph;
    ref_node *newer;
    node_kind kind;
    ref_dtype dtype;
    ref_shape shape;
    bool weak, undefined;
    int argument_count;
    ref_node *arguments[MAX_ARITY];
    const void *elements;
    ref_number number; /* a weak constant's */
    ref_value constant;
    walk walk;
    application how;
    reduction reduction;
};

enum { MAX_RULES = 16, RULE_BYTES = 320 };

struct ref_graph {
    const ref_profile *profile;
    ref_node *oldest, *newest;
    ref_error error;
    double operations;
    _Atomic double blindness;
    const atomic_bool *stop;
    int rule_count;
    char rules[MAX_RULES][RULE_BYTES];
};

ref_dtype promote_types(ref_dtype a, ref_dtype b);
ref_dtype default_dtype(ref_number value);
/* The 16-bit floats compute and accumulate in f32. */
ref_dtype working_dtype(ref_dtype dtype);

ref_node *node_new(ref_graph *graph, node_kind kind, ref_dtype dtype, const ref_shape *shape);
void node_add_argument(ref_node *node, ref_node *argument);
/* ref_fail, for "<function>: shape <a> <relation> <b>". */
ref_node *graph_fail_shapes(ref_graph *graph, const char *function, const ref_shape *a,
                            const char *relation, const ref_shape *b);
void graph_add_rule(ref_graph *graph, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
bool graph_flushes(const ref_graph *graph, ref_dtype dtype);

/* With the strides of a dense array of `shape`. */
walk walk_dense(const ref_shape *shape);
/* To be called once the walk's other fields are set. */
void walk_finish(walk *path);
void walk_places(const walk *path, const int64_t *indices, int count, int64_t *places);
/* False where they do not broadcast. */
bool broadcast_shapes(const ref_shape *a, const ref_shape *b, ref_shape *result);
/* -1, with the error recorded, for an axis out of range. */
int checked_axis(const ref_node *node, int64_t axis);

void value_from_number(ref_number number, ref_dtype dtype, ref_value *value);

/* Fills the node's cache for REF_FAST, if it is small enough to have one. False without memory. */
bool reduction_prepare(ref_node *node);
void reduction_evaluate(ref_node *node, ref_precision precision, const int64_t *indices, int count,
                        ref_value *values);
/* The same for a product of finite, exactly known factors, but much faster. False if it declines.
 */
bool dense_product_prepare(ref_node *node);

#endif
