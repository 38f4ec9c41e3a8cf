#include "suite/covering/patterns.h"

#include "suite/covering/factors.h"

#include <string.h>

#define PRODUCTS "matmul linalg.matmul gemm"
#define TENSORDOTS "tensordot linalg.tensordot"
#define SQUARE                                                                                     \
    "linalg.solve linalg.solve_triangular linalg.inv linalg.det linalg.slogdet linalg.lu "         \
    "linalg.eig linalg.eigvals linalg.matrix_power"
#define ON_VECTORS                                                                                 \
    "arange linspace meshgrid searchsorted convolve axpy scal dot nrm2 asum iamax fft.fftfreq "    \
    "fft.rfftfreq linalg.outer"
#define SPARSE(shape, words)                                                                       \
    "<" shape ":csr" words ">|<" shape ":csc" words ">|<" shape ":coo" words ">"
#define INDICES(shape)                                                                             \
    "<i32 " shape "> % $i|<i64 " shape ":indices>|<i8 " shape ":indices>|<u16 " shape ":indices>"
#define SLICES                                                                                     \
    "($:slice(None, None, -1),)|($:slice(1, None, 2),)|($:slice(0, 0),)|($:-1,)|(..., None)"
#define AXIS_TUPLES "($a,)|(0, -1)|()"

/* The first row that matches is taken. A row without operations is for all of them. */
static const struct {
    const char *operations, *parameters, *patterns;
} rows[] = {
    /* clang-format off */
    {"arange", "start", "0|-3"},
    {"arange", "stop", "$k|0"},
    {"arange", "step", "|3|-1|0.25"},
    {"linspace", "start", "0|-2.5"},
    {"linspace", "stop", "1|-7"},
    {"linspace fft.fftfreq fft.rfftfreq", "num n", "$k"},
    {"eye", "n_rows", "$m"},
    {"eye", "n_cols", "$k|"},
    {"integers", "low", "0|-100"},
    {"integers", "high", "100|2"},
    {"integers", "step", "|3"},
    {"meshgrid", "arrays", "<k>, <n>|<k>"},
    {"broadcast_arrays", "arrays", "<*>, <l>|<1*>, <>"},
    {"broadcast_to", "shape", "(2, $S)|($S)"},
    {"reshape", "shape", "(-1,)|($R)|(1, $S)"},
    {"permute_dims", "axes", "($P)|($Q)"},
    {"transpose", "axes", "|($Q)"},
    {"moveaxis", "source", "$a|$A|($a,)"},
    {"moveaxis", "destination", "-1|0"},
    {"squeeze", "x", "<1*1>"},
    {"squeeze", "axis", "0|-1|(0, -1)"},
    {"expand_dims", "axis", "$a|-1|(0, -1)"},
    {"unstack", "x", "<3*>|<*3>"},
    {"concat stack", "arrays", "(<*>, <*>)|(<*>,)|(<*>, <bool *>, <*>)"},
    {"concat", "axis", "$a|$A|None"},
    {"roll", "shift", "3|-1|0|$k|-70001"},
    {"tile", "repetitions", "(2,)|(3, 1)|(0,)"},
    {"pad", "pad_width", "1|(0, 2)|0"},
    {"repeat", "repeats", "2|0|<u8 k:integers>|<i64 1:positive>"},
    {"take", "indices", INDICES("k") "|<i64 0>|<i32 23> % $i - $i"},
    {"take_along_axis", "indices", INDICES("*") "|<i64 *:zeros>"},
    {"assign", "value", "<*>[$2]|<>|1"},
    {"searchsorted", "x2", "<k>|<n3>|<0>|1"},
    {"searchsorted", "sorter", "argsort($1)"},
    {"isin", "x2", "<l>|<23>|<0>|1"},
    {"diff", "n", "|2|0"},
    {"diff", "prepend append", "|<*>"},
    {"mapreduce accumulate", "operator", "\"add\"|\"maximum\"|\"bitwise_xor\""},
    {"custom", "body", "\"return a > b ? b : a;\""},
    {"custom", "equals", "where(<*> > <*>, b, a)"},
    {"ldexp", "x2", "<i32 *:integers>|<i32 *:edges>|<i8 l>|3"},
    {"where", "x1", "<bool *>|<bool l>|<bool >|<bool *:bytes>"},
    {"astype", "dtype", "f64|f32|f16|bf16|e4m3|e5m2|c64|c128|bool|i8|i16|i32|i64|u8|u16|u32|u64"},
    {"convolve", "v", "<n>|<1>"},

    {PRODUCTS, "x2 b", "<bkn>|<kn>"},
    {"gemm", "c", "<bmn>|<bmn:nan_middle>"},
    {"gemm gemv", "a", "<*>|<*:nan_middle>"},
    {"trsm", "a", "<kk:dominant>"},
    {"trsm", "b", "<kn>"},
    {"gemv", "x", "<k>"},
    {"gemv", "y", "<m>|<m:nan_middle>"},
    {TENSORDOTS, "x2", "<kn>"},
    {TENSORDOTS, "axes", "1|((-1,), (0,))"},
    {"vecdot linalg.vecdot", "axis", "$A"},
    {"linalg.outer", "x2", "<n>"},
    {"linalg.cross", "x1 x2", "<*3>"},
    {"linalg.cross", "axis", ""},
    {"linalg.matrix_power", "n", "2|0|1|3"},
    {"linalg.vector_norm", "ord", "|1|0|inf|-inf|3"},
    {"linalg.matrix_norm", "ord", "|1|-1|inf|2|\"nuc\""},
    {"linalg.cholesky", "x", "<bkk:positive_definite>"},
    {"linalg.eigh linalg.eigvalsh", "x", "<bkk:hermitian>"},
    {SQUARE, "x x1 a", "<bkk:dominant>"},
    {"linalg.solve linalg.solve_triangular", "x2 b", "<bkn>|<k>"},
    {"linalg.pinv linalg.matrix_rank linalg.lstsq", "x a", "<*:dominant>"},
    {"linalg.lstsq", "b", "<bmn>|<m>"},
    {"fft.irfft fft.hfft", "axis", "|-1"},
    {"fft.irfft fft.hfft fft.irfftn", "n s axes", ""},
    {"fft.irfft fft.hfft fft.irfftn", "x", "<*:half_spectrum>"},

    {"sparse.matmul", "t", SPARSE("kn", "")},
    {"sparse.dense_times", "s", SPARSE("kn", "")},
    {"sparse.dense_times", "x", "<*>|<k>"},
    {"sparse.times_dense sparse.solve_triangular", "x b", "<kn>|<k>"},
    {"sparse.solve_triangular", "a", SPARSE("kk", ":dominant")},
    {"sparse.add sparse.subtract", "t", SPARSE("*", ":power_law")},

    {NULL, "shape", "($S)"},
    {NULL, "key", SLICES "|<bool *>|($:<bool k>,)|($:<i32 7> % $i,)|($:<i8 23:indices>,)|($:<i64 0>,)"},
    {NULL, "fill_value", "1|-2.5|nan|True"},
    {NULL, "k offset", "|2|-1|70001"},
    {NULL, "alpha", "2|0|1|-0.5|<>"},
    {NULL, "beta", "-3|0|1|<>"},
    {NULL, "n", "|8|61"},
    {NULL, "d", "|0.25"},
    {NULL, "correction initial stream", "|1"},
    {NULL, "min", "<*>||<l>|0"},
    {NULL, "max", "|<*>|<>|1"},
    {NULL, "constant_values", "|<>|1|<2>"},
    {NULL, "stable", ""},
    /* clang-format on */
};

static const char *listed_patterns(const operation *op, const parameter *p) {
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (find_word(p->name, rows[i].parameters) >= 0 &&
            (!rows[i].operations || find_word(op->name, rows[i].operations) >= 0))
            return rows[i].patterns;
    return NULL;
}

static bool has_parameter(const operation *op, const char *name) {
    for (int i = 0; i < operation_parameter_count(op); i++)
        if (same_string(op->parameters[i].name, name))
            return true;
    return false;
}

static const char *array_patterns(const operation *op, const parameter *p) {
    return p->roles & IS_SPARSE ? SPARSE("*", "") "|<*:csr:empty_runs:unsorted:i64>"
           : p->roles & MAY_BE_NUMBER && op->traits & ELEMENTWISE ? "<*>|<l>|<>|2|0.1"
                                                                  : "<*>";
}

static const char *patterns_by_type(const operation *op, const parameter *p) {
    bool is_axis = same_string(p->name, "axis") || same_string(p->name, "axes");
    if (p->type == TAKES_ARRAY)
        return array_patterns(op, p);
    if (p->type == TAKES_BOOL)
        return same_string(p->fallback, "True") ? "|False" : "|True";
    if (p->type == TAKES_DTYPE)
        return op->parameters->type == TAKES_ARRAY ? "|$t|f64" : "$t";
    if (is_axis && same_string(op->name, "unstack"))
        return "|-1";
    if (is_axis && p->type == TAKES_AXES)
        return p->name[2] == 'i' ? "$a|$A||" AXIS_TUPLES : "($a,)|($A,)||(0, -1)";
    return is_axis ? "$a|$A|" : "";
}

char *patterns_for(const operation *op, const parameter *p) {
    const char *listed = listed_patterns(op, p);
    text patterns = {0};
    text_add(&patterns, "%s", listed ? listed : patterns_by_type(op, p));
    for (size_t at = 0, length; p->other && p->other[at]; at += length + !!p->other[at + length]) {
        length = strcspn(p->other + at, " ");
        text_add(&patterns, "|\"%.*s\"", (int)length, p->other + at);
    }
    return text_take(&patterns);
}

static bool is_in(const operation *op, const char *space) {
    return strncmp(op->name, space, strlen(space)) == 0;
}

/* Libraries promise nothing of what a transform, a solver or iamax makes of special values. The
 * routines with an alpha get their NaNs from their patterns, where BLAS does promise something. */
const char *patterns_value_sets(const operation *op) {
    return op->traits & HAS_PLAN || op->parameters->roles & COEFFICIENT || op->id == OP_iamax
               ? "uniform|integers"
               : "uniform|integers|edges|nans|tenths|bytes";
}

unsigned patterns_size_kinds(const operation *op) {
    if (find_word(op->name, ON_VECTORS) >= 0)
        return FOR_VECTORS;
    if (find_word(op->name, PRODUCTS) >= 0)
        return FOR_MATRICES | FOR_PRODUCTS | FOR_STACKS | FOR_LONG_STACKS;
    /* No library has a batched call for these, and cuSOLVER takes a minute for a long batch. */
    if (find_word(op->name, "linalg.eig linalg.eigvals") >= 0)
        return FOR_MATRICES | FOR_STACKS;
    if (find_word(op->name, "gemv geam " TENSORDOTS) >= 0)
        return FOR_MATRICES | FOR_PRODUCTS;
    if (op->id == OP_eye || op->id == OP_trsm || is_in(op, "sparse."))
        return FOR_MATRICES;
    if (has_parameter(op, "axis") || has_parameter(op, "axes") || has_parameter(op, "key"))
        return FOR_ARRAYS | FOR_AXES;
    return is_in(op, "linalg.") || has_parameter(op, "k")
               ? FOR_MATRICES | FOR_STACKS | FOR_LONG_STACKS
               : FOR_ARRAYS;
}
