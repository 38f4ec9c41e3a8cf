/* The oracle. For each element of an expression it gives the right value and the range of values
 * that a correct device may return. It shares no code or table with libassay. */
#ifndef REFERENCE_REFERENCE_H
#define REFERENCE_REFERENCE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* ---- Types and shapes ---- */

typedef enum {
    REF_BOOL,
    REF_I8,
    REF_I16,
    REF_I32,
    REF_I64,
    REF_U8,
    REF_U16,
    REF_U32,
    REF_U64,
    REF_F16,
    REF_BF16,
    REF_F32,
    REF_F64,
    REF_C64,
    REF_C128,
    REF_E4M3,
    REF_E5M2,
    REF_NO_DTYPE
} ref_dtype;
typedef enum { REF_KIND_BOOL, REF_KIND_INTEGER, REF_KIND_REAL, REF_KIND_COMPLEX } ref_kind;

/* Nothing depends on the order of the dtypes, so add a new one as the last row of the table. */
typedef struct {
    const char *name, *numpy_name;
    const char *npy_code; /* in a .npy file's header */
    int size;
    ref_kind kind;
    bool is_unsigned;
    ref_dtype part;                      /* a complex type's real type; otherwise the type itself */
    ref_dtype arithmetic;                /* the type that it is computed in */
    int digits;                          /* bits of the mantissa, or of an integer's magnitude */
    const char *opencl_name, *cuda_name; /* NULL if built-ins do not take it */
    double largest, smallest_normal, smallest; /* floats only */
    bool overflows_to_nan;                     /* it has no infinity */
} ref_type;

extern const ref_type ref_types[REF_NO_DTYPE];

/* Takes assay's name or NumPy's. REF_NO_DTYPE if there is no such dtype. */
ref_dtype ref_dtype_named(const char *name);
/* REF_NO_DTYPE if no integer has that size. */
ref_dtype ref_integer_dtype(int size, bool is_unsigned);

/* Whether it is a float that is only stored, and is computed in a wider one. */
static inline bool ref_is_narrow_float(ref_dtype dtype) {
    return ref_types[dtype].arithmetic != dtype;
}

static inline bool ref_is_fp8(ref_dtype dtype) {
    return ref_is_narrow_float(dtype) && ref_types[dtype].size == 1;
}

/* Holds every integer dtype. */
typedef __int128_t ref_int;

/* Reduces `value` modulo the range of an integer dtype. */
ref_int ref_wrap(ref_dtype dtype, ref_int value);
/* Rounds to the nearest value of a real floating dtype. */
double ref_round(ref_dtype dtype, long double value);

/* `integer` holds a bool or an integer exactly; `re` and `im` are always set. */
typedef struct {
    ref_kind kind;
    ref_int integer;
    double re, im;
} ref_number;

ref_number ref_load(ref_dtype dtype, const void *elements, int64_t index);
/* Rounds floats, and wraps integers. */
void ref_store(ref_dtype dtype, void *elements, int64_t index, ref_number value);
/* Whether the dtype can hold the number, after rounding or truncating it. */
bool ref_number_fits(ref_number value, ref_dtype dtype);

/* Moves `steps` representable values from `value` in a real floating dtype, stopping at the
 * infinities. -0 is below +0. */
double ref_step(ref_dtype dtype, double value, int64_t steps);
/* The unit in the last place at `value`, as the OpenCL specification defines it. */
double ref_ulp(ref_dtype dtype, long double value);

enum { REF_MAX_RANK = 8, REF_SHAPE_TEXT = 200 };

typedef struct {
    int rank;
    int64_t extent[REF_MAX_RANK];
} ref_shape;

/* -1 for a negative extent, or a size beyond any memory. */
int64_t ref_shape_size(const ref_shape *shape);
bool ref_shape_equal(const ref_shape *a, const ref_shape *b);
/* As Python prints it. Returns `text`. */
const char *ref_shape_text(const ref_shape *shape, char text[REF_SHAPE_TEXT]);

/* ---- What a device is allowed ---- */

typedef struct {
    double amount; /* 0.5 means correctly rounded; infinite where no bound is given */
    bool in_steps; /* counted from the correctly rounded value, not in ULP from the exact one */
    const char *source;
    /* If from < to, `amount` holds only when the first argument is in [from, to], or if `outside`
     * only when it is not. */
    double from, to;
    bool outside;
    double absolute;    /* the bound where `amount` does not hold; 0 if there is none */
    double per_element; /* added to `amount` for each element of a vector */
    bool is_rough;      /* a part of a complex result need not be exactly zero on an axis */
} ref_bound;

/* Whose elementwise functions are judged: libassay's, or a driver's own built-ins. */
typedef enum { REF_LIBRARY, REF_OPENCL_BUILTINS, REF_CUDA_BUILTINS } ref_dialect;

typedef struct {
    bool flushes_f32; /* may treat f32 subnormals as zero */
    /* False if there is no bound. Complex bounds are in epsilons of the result's modulus. */
    bool (*find_bound)(const void *context, const char *function, ref_dtype dtype,
                       ref_bound *bound);
    const void *context;
    ref_dialect dialect;
    bool flushes_f16; /* only in built-ins, since nothing else computes in f16 */
    bool flushes_f64;
    /* On top of its own bound, an inexact sum may be off by this share of its terms' magnitudes,
     * and a product or a variance by this share of itself. The ceiling of 1/16 still applies. */
    double extra_sum_error;
    double product_roundoff; /* of each step of a product that is kept in a narrower float, or 0 */
    bool rounds_whole_sums;  /* it sums in a narrower float, where whole numbers are not exact */
    bool flushes_stored_f16; /* in casts to and from f32, as OpenCL's embedded profile allows */
} ref_profile;

/* ---- Expressions ----
 *
 * A graph owns its nodes. A constructor that fails returns NULL and records why; given a NULL node
 * it returns NULL too, so that one check at the end is enough. */

typedef enum {
    REF_NO_ERROR,
    REF_ERROR_SHAPE,
    REF_ERROR_TYPE,
    REF_ERROR_VALUE,
    REF_ERROR_INDEX,
    REF_ERROR_INTERNAL,  /* no memory, or no bound */
    REF_ERROR_UNDECIDED, /* the right answer depends on values known only within a range */
} ref_error_kind;

typedef struct {
    ref_error_kind kind;
    char message[512];
    int shape_count; /* shapes that any good message about this error shows */
    ref_shape shapes[2];
} ref_error;

typedef struct ref_graph ref_graph;
typedef struct ref_node ref_node;

/* Without a profile the graph gives only types, shapes and errors. */
ref_graph *ref_graph_new(const ref_profile *profile);
void ref_graph_free(ref_graph *graph);
/* Records an error, unless one is already recorded, and returns NULL. */
ref_node *ref_fail(ref_graph *graph, ref_error_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
const ref_error *ref_graph_error(const ref_graph *graph);
/* Whether a graph without a profile has had to guess a shape that depends on values. */
bool ref_graph_guessed(const ref_graph *graph);
/* Each bound that the graph uses, with its source; NULL past the last. */
const char *ref_graph_rule(const ref_graph *graph, int index);
/* The operation count: 1 for each element of a function and each term of a reduction, 2mnk for a
 * real matrix product, and 8mnk for a complex one. */
double ref_graph_operations(const ref_graph *graph);
/* Above 0 if a sum or a product evaluated so far needs an exact twin. If rounding could hide the
 * whole of such a total, the value is the largest such error. */
double ref_graph_hidden_error(const ref_graph *graph);
/* Once the flag is set, evaluation ends early and its values mean nothing. */
void ref_graph_stop_when(ref_graph *graph, const atomic_bool *flag);
bool ref_graph_stopped(const ref_graph *graph);

ref_dtype ref_node_dtype(const ref_node *node);
const ref_shape *ref_node_shape(const ref_node *node);
/* Whether it is made from an `empty` array, so that only its shape and dtype mean anything. */
bool ref_node_is_undefined(const ref_node *node);

/* ---- Values ---- */

typedef struct {
    double right;     /* with each step correctly rounded */
    double low, high; /* -0 is below +0 */
    /* The last step's exact value minus `right`, in ULP. NaN where no bound in ULP applies. */
    float excess;
    bool numbers_allowed, nan_allowed;
} ref_range;

typedef struct {
    ref_int right, low, high;
} ref_integer_range;

typedef union {
    ref_integer_range whole; /* bool and integers */
    ref_range part[2];       /* real, then imaginary */
} ref_value;

typedef enum {
    /* Host arithmetic, with ranges narrowed by its own error. It can accept a value, but not reject
     * one. */
    REF_FAST,
    /* MPFR and MPC. One thread at a time, if the graph has a reduction. */
    REF_FINAL,
} ref_precision;

enum { REF_BLOCK = 64 };

/* Computes reductions and products in advance, on all cores. False if memory ran out. */
bool ref_prepare(ref_graph *graph);
/* Evaluates up to REF_BLOCK elements, given by row-major index. */
void ref_evaluate(ref_node *node, ref_precision precision, const int64_t *indices, int count,
                  ref_value *values);
/* Traces one element of `node` back to the input that has these `elements`, and gives the input
 * value that it is computed from. False if there is none, or if the path goes through a reduction.
 * For a geometric function's first vector, it gives the largest element. */
bool ref_trace(const ref_node *node, int64_t index, const void *elements, ref_number *value);
bool ref_accepts(ref_dtype dtype, const ref_value *allowed, ref_number got);
ref_number ref_right_value(ref_dtype dtype, const ref_value *value);
/* How far `got` is from the exact value, in ULP of a real floating dtype. 0 where that has no
 * meaning: either is not finite, or no bound in ULP applies. */
double ref_error_in_ulps(ref_dtype dtype, const ref_range *allowed, double got);
/* The bound of the function that gives the node's values, in the node's own ULP: a 16-bit result
 * has its f32 form's error, and one rounding. False if there is none. */
bool ref_node_bound(const ref_node *node, ref_bound *bound);

/* Whether ref_fast_accept_f32 applies: the node is one rounding function of a dense f32 input. That
 * is far quicker than REF_FAST. */
bool ref_can_fast_accept_f32(const ref_node *node);
/* Takes up to REF_BLOCK results, from index `first` on. Returns a bit for each that it cannot
 * accept, and sets the errors of the others. */
uint64_t ref_fast_accept_f32(const ref_node *node, int64_t first, int count, const float *got,
                             float *errors);

/* True if every element of `got`, the node's result in row-major order, is plainly right. False
 * means undecided. It is many times quicker than REF_FAST, needs no ref_prepare, and also updates
 * ref_graph_hidden_error. */
bool ref_fast_accept(const ref_node *node, const void *got);

/* ---- Whole results ----
 *
 * A transform is judged by the norm of its error as well as by its elements. A factorisation or a
 * solution is judged only by its residuals, with all the arrays of its tuple together. */

typedef enum { REF_BY_ELEMENT, REF_BY_ELEMENT_AND_NORM, REF_BY_RESIDUAL } ref_judge_kind;

ref_judge_kind ref_node_judge(const ref_node *node);
/* Whether ref_evaluate takes the node. It takes one that is judged by residuals only if its values
 * are unique and quick to find. */
bool ref_node_has_values(const ref_node *node);
/* Whether its elements have one right value each, so that other nodes can be built on it. */
bool ref_node_is_unique(const ref_node *node);

/* An element of one of the result's arrays, or if `member` is -1 a number. */
typedef struct {
    int member;
    int64_t index;
    bool is_conjugated;
    long double re, im;
} ref_factor;

typedef struct {
    ref_factor factors[3];
    bool ends_sum;
} ref_term;

typedef struct {
    enum { REF_RIGHT, REF_WRONG, REF_NOT_JUDGED } outcome;
    double share;      /* the largest part of any limit that the result used */
    char finding[512]; /* why it is not right */
    /* Shows a wrong result without the oracle: sums of products, whose Euclidean norm should be at
     * most `limit`. It may be empty. The graph owns it. */
    const ref_term *terms;
    int64_t term_count;
    double limit;
} ref_judgement;

/* `arrays` has the row-major elements of the node, or of each member of the node's tuple. Call
 * ref_prepare first. `widening` multiplies the limits that are relative to a matrix's norm, and is
 * 1 except for a known defect. */
ref_judgement ref_judge_whole(ref_node *node, const void *const *arrays, double widening);
/* If a correct library may refuse the graph's inputs with a value error, says why: "singular", for
 * example. Otherwise NULL. It can take cubic time. */
const char *ref_reason_to_refuse(ref_graph *graph);

/* Frees MPFR's constants for this thread, which would otherwise outlive it. */
void ref_release_thread(void);
const char *ref_mpfr_version(void);
const char *ref_mpc_version(void);

#endif
