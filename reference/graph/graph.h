/* The oracle's nodes and graph, and the functions that its files share. */
#ifndef REFERENCE_GRAPH_GRAPH_H
#define REFERENCE_GRAPH_GRAPH_H

#include "functions/functions.h"

typedef enum {
    NODE_INPUT,
    NODE_CONSTANT,
    NODE_INDEX, /* each element is the place that `walk` gives it */
    NODE_VIEW,
    NODE_CAST,
    NODE_CONVERSION,
    NODE_MAP,
    NODE_REDUCE,
    NODE_PICK,  /* each element is an element of an argument */
    NODE_TABLE, /* `elements` are ref_values */
    NODE_PAIR,  /* a complex number of two real ones */
    NODE_DRAW,
    NODE_PARAMETER,
    NODE_METHOD, /* its `method` computes it as a whole */
} node_kind;

/* Turns a row-major index into a place: `first`, plus each coordinate times its stride. */
typedef struct {
    ref_shape shape;
    int64_t first;
    int64_t stride[REF_MAX_RANK];
    bool linear; /* the place is `first` plus the index */
} walk;

typedef enum {
    TOTAL_FOLD,
    TOTAL_SUM,
    TOTAL_PRODUCT,
    TOTAL_MEAN,
    TOTAL_ARGMIN,
    TOTAL_ARGMAX,
    TOTAL_VARIANCE,
    TOTAL_DEVIATION,
    TOTAL_NORM
} total_kind;

/* A reduction, or with two arguments a sum of products. A term's index in argument n is the sum of
 * its output's place and its own. */
typedef struct {
    total_kind kind;
    int64_t terms;
    walk outputs[2], own[2];
    ref_value identity;   /* the result if there are no terms */
    application multiply; /* for integer products */
    ref_node *operation;  /* a user's operator, or NULL */
    bool seeded;          /* `identity` is a first term */
    bool of_products;     /* the terms are products, so even a single term has been rounded */
    bool skips_if_alpha_is_zero; /* so a NaN among the terms is not read */
    bool of_matrices; /* the last two axes are the left factor's rows and the right one's columns */
    bool on_matrix_units; /* matrix units may truncate as they add */
    double fp8_loss; /* what a term can lose on fp8 matrix units, as a share of the largest; or 0 */
    bool of_random_terms;            /* independent draws from one distribution */
    ref_node *alpha, *beta, *addend; /* the result is alpha total + beta addend; any may be NULL */
    double correction;
    int64_t scan_stride; /* in a scan, the distance between consecutive outputs of a line; else 0 */
    int64_t spacing;     /* of a long scan's checkpoints, in terms */
    struct total *checkpoints;
    ref_value *cached[2]; /* by precision */
    bool *final_is_cached;
} reduction;

/* Treats the result and its first argument as three axes: all those before the picked axis, that
 * axis, and all those after it. */
typedef struct {
    enum {
        PICK_ROLLED,
        PICK_TILED,
        PICK_REPEATED,
        PICK_JOINED,
        PICK_LISTED,
        PICK_EACH_LISTED,
        PICK_OVERWRITTEN
    } rule;
    int64_t length, source_length, inner;
    int64_t amount;
    const int64_t *table;
} picking;

typedef struct {
    ref_stream stream;
    int share, which; /* an element takes `share` draws, of which this node is number `which` */
    int bits;         /* how many top bits to keep; or 0 to draw a whole number up to `steps` */
    ref_int low;
    uint64_t step, steps;
} drawing;

typedef struct {
    enum { TO_NEAREST, TOWARD_ZERO, UPWARD, DOWNWARD } rounding;
    bool saturates;
} converting;

/* How a transform, a solver or a sparse operation is evaluated and judged. */
typedef struct {
    ref_judge_kind judged;
    /* Computes what `evaluate` needs, and may be NULL. False if memory ran out. */
    bool (*prepare)(ref_node *node);
    /* NULL if the values are not unique. */
    void (*evaluate)(const ref_node *node, ref_precision precision, int64_t index,
                     ref_value *value);
    /* NULL if it is judged by element. */
    void (*judge)(ref_node *node, const void *const *arrays, ref_judgement *result);
    /* See ref_reason_to_refuse. May be NULL. */
    const char *(*may_refuse)(ref_node *node);
} node_method;

struct ref_node {
    ref_graph *graph;
    ref_node *newer;
    node_kind kind;
    ref_dtype dtype;
    ref_shape shape;
    bool weak, undefined;
    ref_pattern pattern; /* only for an input */
    int argument_count;
    ref_node *arguments[MAX_ARITY];
    const void *elements;
    ref_number number; /* only for a weak constant */
    ref_value constant;
    walk walk;
    application how;
    reduction reduction;
    picking picking;
    converting converting;
    drawing drawing;
    int side; /* only for a parameter */
    const node_method *method;
    void *state;      /* the method's, from graph_allocate */
    bool is_prepared; /* by the method */
    bool is_needed;   /* its values are, by another node or for display */
    void *owned;
};

enum { MAX_RULES = 16, RULE_BYTES = 320 };

struct ref_graph {
    const ref_profile *profile;
    ref_node *oldest, *newest;
    ref_error error;
    double widening; /* see ref_judge_whole */
    double operations;
    bool guessed;
    _Atomic double hidden_error;
    const atomic_bool *stop;
    int rule_count;
    char rules[MAX_RULES][RULE_BYTES];
};

ref_dtype promote_types(ref_dtype a, ref_dtype b);
ref_dtype default_dtype(ref_number value);
/* The 8-bit and 16-bit floats compute and accumulate in f32. */
ref_dtype working_dtype(ref_dtype dtype);

ref_node *node_new(ref_graph *graph, node_kind kind, ref_dtype dtype, const ref_shape *shape);
void node_add_argument(ref_node *node, ref_node *argument);
/* ref_fail, for "<function>: shape <a> <relation> <b>". */
ref_node *graph_fail_shapes(ref_graph *graph, const char *function, const ref_shape *a,
                            const char *relation, const ref_shape *b);
void graph_add_rule(ref_graph *graph, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
bool graph_flushes(const ref_graph *graph, ref_dtype dtype);
bool graph_casts_flush(const ref_graph *graph, ref_dtype dtype);
double graph_extra_sum_error(const ref_graph *graph);
bool graph_rounds_whole_sums(const ref_graph *graph);
double graph_product_roundoff(const ref_graph *graph);
/* For a built-in that has one right answer. */
void graph_add_builtin_rule(ref_graph *graph, const char *name, ref_dtype dtype);
/* False, with the error recorded, if the function has no bound. */
bool graph_find_bound(ref_graph *graph, const char *name, ref_dtype dtype, ref_bound *bound);
static inline ref_dialect graph_dialect(const ref_graph *graph) {
    return graph->profile ? graph->profile->dialect : REF_LIBRARY;
}

/* With the strides of a dense array of `shape`. */
walk walk_dense(const ref_shape *shape);
/* To be called once the walk's other fields are set. */
void walk_finish(walk *path);
void walk_append(walk *path, int64_t extent, int64_t stride);
void walk_places(const walk *path, const int64_t *indices, int count, int64_t *places);
/* False where they do not broadcast. */
bool broadcast_shapes(const ref_shape *a, const ref_shape *b, ref_shape *result);
/* -1, with the error recorded, for an axis out of range. */
int checked_axis(const ref_node *node, int64_t axis);

bool mark_axes(const ref_node *node, const ref_shape *axes, bool *marked);
/* Constructors for use inside the oracle. Each returns NULL if given NULL. */
ref_node *map1(const char *function, ref_node *x);
ref_node *map2(const char *function, ref_node *x, ref_node *y);
ref_node *with_number(const char *function, ref_node *node, ref_number number);
ref_node *flatten(ref_node *node);
ref_node *move_axis(ref_node *node, int64_t from, int64_t to);
ref_node *index_leaf(ref_graph *graph, const ref_shape *shape, const int64_t *strides);
static inline ref_number whole_number(int64_t value) {
    return (ref_number){REF_KIND_INTEGER, value, (double)value, 0};
}
/* The dtype in which a function of `a` and `b` would compute. */
ref_dtype common_type(ref_node *a, ref_node *b);

/* Elements are picked along `axis`, whose extent becomes `length`. */
ref_node *pick_along(ref_node *node, int axis, int64_t length, picking how);

/* Memory that lasts as long as the graph. NULL, with the error recorded, if there is none. */
void *graph_allocate(ref_graph *graph, int64_t count, size_t size);
/* A dense input whose elements the caller fills in, unless the graph has no values. */
ref_node *dense_leaf(ref_graph *graph, ref_dtype dtype, const ref_shape *shape, void **elements);
static inline bool graph_has_values(const ref_graph *graph) {
    return graph->profile;
}
/* Every element's range. NULL after an error. */
ref_value *all_values(ref_node *node);
bool value_is_point(ref_dtype dtype, const ref_value *value);
/* Every element's value, for a `function` that needs to know them. Fails unless each has only one
 * allowed value. */
ref_number *exact_elements(ref_node *node, const char *function);

void value_from_number(ref_number number, ref_dtype dtype, ref_value *value);

void convert_value(const ref_node *node, const ref_value *value, ref_value *result);
void pick_evaluate(const ref_node *node, ref_precision precision, const int64_t *indices, int count,
                   ref_value *values);
/* The argument that each element comes from, and its index there. */
void pick_sources(const ref_node *node, const int64_t *indices, int count, int64_t *sources,
                  uint8_t *arguments);
ref_int drawn_value(const drawing *how, int64_t index);
/* Evaluates a user's operator for one pair of terms. */
void operator_evaluate(const ref_node *node, const ref_value *const terms[2], ref_value *result);

/* Gives each row's stable sort order, as column indices. False unless the array is large, and its
 * values are finite and exactly known. */
bool order_long_rows(const ref_node *rows, bool descending, int64_t *columns);

/* A node that joins `terms` over the marked axes; the caller sets how. */
ref_node *reduction_new(ref_node *terms, ref_dtype dtype, const bool *reduced, bool keepdims);
void reduction_set_method(ref_node *node, const char *function);
/* The pattern of the elements that `terms` walks over, from any start. NULL means all elements. */
ref_pattern pattern_of(const ref_node *node, const walk *terms);
static inline ref_pattern weaker_pattern(ref_pattern a, ref_pattern b) {
    return a < b ? a : b;
}
/* The sums that `plan` walks over, of the products of two nodes' elements. */
ref_node *product_sums_new(ref_node *left, ref_node *right, ref_dtype dtype, reduction plan);
/* Over the marked axes, with no early overflow or underflow. */
ref_node *euclidean_norm(ref_node *x, const bool *reduced, bool keepdims);
/* A matrix product in `dtype`, a result of working_dtype, before any rounding to 16 bits. */
ref_node *product_new(ref_node *left, ref_node *right, ref_dtype dtype);

/* A node with `state_size` bytes of zeroed state. */
ref_node *method_node_new(ref_graph *graph, const node_method *method, ref_dtype dtype,
                          const ref_shape *shape, size_t state_size);
/* The same elements, without the node's method. */
ref_node *dense_view(ref_node *node);
bool method_prepare(ref_node *node);

/* Fills the node's cache for REF_FAST, if it is small enough to have one. False without memory. */
bool reduction_prepare(ref_node *node);
void reduction_evaluate(ref_node *node, ref_precision precision, const int64_t *indices, int count,
                        ref_value *values);
/* A much faster reduction_prepare, for a product of finite, exactly known factors. False if it does
 * not apply. */
bool dense_product_prepare(ref_node *node);

#endif
