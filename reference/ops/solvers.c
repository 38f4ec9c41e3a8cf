/* Builds the nodes of factorisations, solutions and spectra. */
#include "residuals/linalg.h"

#include <reference/extensions.h>

enum { SHOWN_ELEMENTS = 1024 };

static const char by_elements[] =
    "2 (k + 4) u times the magnitudes of an element's k terms, and twice that if complex (after "
    "Higham, Accuracy and Stability of Numerical Algorithms, chapters 8 to 10)";
static const char by_norms[] =
    "a backward error of (16 sqrt(n) + 32) u, relative to a norm of the matrix, and 2 n u more "
    "for an eigenvector's squared length (assay's own, docs/linear-algebra.md)";
static const char by_rotations[] =
    "a backward error of (16 sqrt(n) + 8 min(n, 256) + 64) u, relative to a norm of the matrix, "
    "and 16 n u more for a vector's squared length (assay's own, docs/linear-algebra.md)";

/* ---- The methods ---- */

static bool read_inputs(ref_node *node) {
    bool has_memory = true;
    for (int i = 0; i < node->argument_count && has_memory; i++)
        has_memory = known_array_fill(node->arguments[i], &linalg_of(node)->inputs[i]);
    return has_memory;
}

static bool prepare(ref_node *node) {
    linalg_state *s = linalg_of(node);
    bool has_memory =
        read_inputs(node) &&
        (s->estimates = graph_allocate(node->graph, s->batches * s->width, sizeof(estimate)));
    int64_t batches = has_memory ? s->batches : 0;
#pragma omp parallel for schedule(guided) reduction(& : has_memory) if (batches >= 8)
    for (int64_t batch = 0; batch < batches; batch++)
        if (!ref_graph_stopped(node->graph))
            has_memory &= s->estimator(node, batch, s->estimates + batch * s->width);
    return has_memory;
}

static void evaluate(const ref_node *node, ref_precision precision, int64_t index,
                     ref_value *value) {
    estimate found = linalg_of(node)->estimates[index];
    long double centre = creall(found.centre);
    if (ref_types[node->dtype].kind == REF_KIND_INTEGER) {
        value->whole = (ref_integer_range){(int64_t)centre, (int64_t)(centre - found.radius),
                                           (int64_t)(centre + found.radius)};
        return;
    }
    value_around(node->dtype, precision, found.centre, found.radius < 0 ? 0 : found.radius, value);
    if (found.radius < 0)
        range_include(&value->part[0], -INFINITY);
}

static void judge(ref_node *node, const void *const *arrays, ref_judgement *result) {
    if (read_inputs(node))
        inspect_each_matrix(node, arrays, linalg_of(node)->batches, linalg_of(node)->inspector,
                            result);
}

static const char *may_refuse(ref_node *node) {
    const linalg_state *s = linalg_of(node);
    bool solves = s->inspector == inspect_solve || s->inspector == inspect_triangular_solve;
    for (int64_t batch = 0; batch < s->batches && read_inputs(node); batch++) {
        matrix a = linalg_matrix(s, batch);
        if (!matrix_measure(&a).is_finite)
            return "a matrix that is not finite";
        if (solves && is_nearly_singular(s, batch))
            return "a matrix that is singular, or nearly so";
        if (s->inspector == inspect_cholesky && is_nearly_indefinite(s, batch))
            return "a matrix that is not positive definite, or barely so";
    }
    return NULL;
}

static const node_method estimated = {REF_BY_ELEMENT, prepare, evaluate, NULL, may_refuse};
static const node_method unique_by_residual = {REF_BY_RESIDUAL, prepare, evaluate, judge,
                                               may_refuse};
static const node_method only_by_residual = {REF_BY_RESIDUAL, NULL, NULL, judge, may_refuse};

/* ---- Building ---- */

typedef struct {
    ref_node *a, *b;
    ref_shape batch;
    linalg_state state;
} draft;

/* False, with the error recorded, unless `a` is a stack of matrices. */
static bool begin(draft *d, const char *name, ref_node *a, bool is_square) {
    char shape[REF_SHAPE_TEXT];
    if (!a)
        return false;
    int rank = a->shape.rank;
    if (rank < 2 || (is_square && a->shape.extent[rank - 1] != a->shape.extent[rank - 2])) {
        ref_fail(a->graph, REF_ERROR_SHAPE, "%s takes %smatrices, and not shape %s", name,
                 is_square ? "square " : "", ref_shape_text(&a->shape, shape));
        return false;
    }
    *d = (draft){ref_cast(a, floating_dtype(a->dtype)),
                 NULL,
                 a->shape,
                 {.m = a->shape.extent[rank - 2],
                  .n = a->shape.extent[rank - 1],
                  .k = a->shape.extent[rank - 2],
                  .dtype = floating_dtype(a->dtype)}};
    d->batch.rank -= 2;
    return d->a;
}

static ref_shape with_extents(ref_shape shape, int64_t first, int64_t second) {
    if (first >= 0)
        shape.extent[shape.rank++] = first;
    if (second >= 0)
        shape.extent[shape.rank++] = second;
    return shape;
}

/* Broadcasts the batches. A right side of one dimension is a vector. */
static bool add_right_side(draft *d, const char *name, ref_node *b) {
    linalg_state *s = &d->state;
    ref_shape batch = b->shape;
    batch.rank = b->shape.rank > 2 ? b->shape.rank - 2 : 0;
    if (b->shape.rank == 0 || b->shape.extent[batch.rank] != s->m ||
        !broadcast_shapes(&d->batch, &batch, &batch))
        return graph_fail_shapes(b->graph, name, &d->a->shape, "cannot be solved for", &b->shape);
    d->batch = batch;
    s->k = b->shape.rank == 1 ? 1 : b->shape.extent[b->shape.rank - 1];
    s->dtype = promote_types(s->dtype, floating_dtype(b->dtype));
    ref_shape left = with_extents(batch, s->m, s->n);
    ref_shape right = with_extents(batch, s->m, b->shape.rank == 1 ? -1 : s->k);
    d->a = ref_cast(d->a, s->dtype);
    d->b = ref_cast(b, s->dtype);
    d->a = d->a && !ref_shape_equal(&d->a->shape, &left) ? ref_broadcast(d->a, &left) : d->a;
    d->b = d->b && !ref_shape_equal(&d->b->shape, &right) ? ref_broadcast(d->b, &right) : d->b;
    return d->a && d->b;
}

/* The result has the batch's extents, and those of `rows` and `columns` that are not -1.
 * `operations` is the usual count for one real matrix. */
static ref_node *finish(draft *d, ref_dtype dtype, int64_t rows, int64_t columns,
                        double operations) {
    linalg_state *s = &d->state;
    ref_graph *graph = d->a->graph;
    ref_shape shape = with_extents(d->batch, rows, columns);
    s->batches = ref_shape_size(&d->batch);
    s->may_rotate = s->inspector == inspect_eigh || s->inspector == inspect_svd ||
                    s->estimator == estimate_spectrum || s->estimator == estimate_rank ||
                    s->estimator == estimate_least_squares;
    s->width = (rows < 0 ? 1 : rows) * (columns < 0 ? 1 : columns);
    ref_node *node = method_node_new(graph,
                                     !s->inspector  ? &estimated
                                     : s->estimator ? &unique_by_residual
                                                    : &only_by_residual,
                                     dtype, &shape, sizeof *s);
    if (!node)
        return NULL;
    node_add_argument(node, d->a);
    if (d->b)
        node_add_argument(node, d->b);
    *linalg_of(node) = *s;
    node->is_needed =
        ref_shape_size(&d->a->shape) <= SHOWN_ELEMENTS && ref_shape_size(&shape) <= SHOWN_ELEMENTS;
    if (s->member == 0)
        graph->operations += (is_complex_type(s->dtype) ? 4 : 1) * operations * (double)s->batches;
    bool is_elimination = s->inspector == inspect_lu || s->inspector == inspect_cholesky ||
                          s->inspector == inspect_triangular_solve;
    graph_add_rule(graph, "%s",
                   is_elimination  ? by_elements
                   : s->may_rotate ? by_rotations
                                   : by_norms);
    return node;
}

static ref_dtype real_dtype(const draft *d) {
    return ref_types[d->state.dtype].part;
}

/* The product of the larger extent and the square of the smaller one. */
static double volume(const draft *d) {
    return (double)d->state.m * (double)d->state.n * (double)lesser_extent(&d->state);
}

static double cube(const draft *d) {
    return pow((double)lesser_extent(&d->state), 3);
}

static double substitution(const draft *d) {
    return (double)d->state.m * (double)d->state.n * (double)d->state.k;
}

/* ---- Factorisations ---- */

ref_node *ref_lu(ref_node *a, int member) {
    draft d;
    if (!begin(&d, "lu", a, false))
        return NULL;
    linalg_state *s = &d.state;
    s->inspector = inspect_lu;
    s->member = member;
    return finish(&d, member == 0 ? real_dtype(&d) : s->dtype,
                  member == 2 ? lesser_extent(s) : s->m,
                  member == 0   ? s->m
                  : member == 1 ? lesser_extent(s)
                                : s->n,
                  volume(&d) - cube(&d) / 3);
}

ref_node *ref_cholesky(ref_node *a, bool is_upper) {
    draft d;
    if (!begin(&d, "cholesky", a, true))
        return NULL;
    d.state.inspector = inspect_cholesky;
    d.state.part = PART_MIRRORED;
    d.state.is_upper = is_upper;
    return finish(&d, d.state.dtype, d.state.n, d.state.n, cube(&d) / 3);
}

ref_node *ref_qr(ref_node *a, bool is_complete, int member) {
    draft d;
    if (!begin(&d, "qr", a, false))
        return NULL;
    linalg_state *s = &d.state;
    s->inspector = inspect_qr;
    s->is_full = is_complete;
    s->member = member;
    int64_t inner = is_complete ? s->m : lesser_extent(s);
    return finish(&d, s->dtype, member ? inner : s->m, member ? s->n : inner,
                  4 * (volume(&d) - cube(&d) / 3));
}

static ref_node *hermitian_spectrum(const char *name, ref_node *a, void (*inspector)(inspection *),
                                    int member, double cubes) {
    draft d;
    if (!begin(&d, name, a, true))
        return NULL;
    d.state.inspector = inspector;
    d.state.estimator = member ? NULL : estimate_spectrum;
    d.state.part = PART_MIRRORED;
    d.state.member = member;
    return finish(&d, member ? d.state.dtype : real_dtype(&d), d.state.n, member ? d.state.n : -1,
                  cubes * cube(&d));
}

ref_node *ref_eigh(ref_node *a, int member) {
    return hermitian_spectrum("eigh", a, inspect_eigh, member, 9);
}

ref_node *ref_eigvalsh(ref_node *a) {
    return hermitian_spectrum("eigvalsh", a, inspect_eigvalsh, 0, 4.0 / 3);
}

static ref_node *general_spectrum(const char *name, ref_node *a, void (*inspector)(inspection *),
                                  int member, double cubes) {
    draft d;
    if (!begin(&d, name, a, true))
        return NULL;
    d.state.inspector = inspector;
    d.state.member = member;
    return finish(&d, complex_dtype(d.state.dtype), d.state.n, member ? d.state.n : -1,
                  cubes * cube(&d));
}

ref_node *ref_eig(ref_node *a, int member) {
    return general_spectrum("eig", a, inspect_eig, member, 25);
}

ref_node *ref_eigvals(ref_node *a) {
    return general_spectrum("eigvals", a, inspect_eigvals, 0, 10);
}

ref_node *ref_svd(ref_node *a, bool is_full, int member) {
    draft d;
    if (!begin(&d, "svd", a, false))
        return NULL;
    linalg_state *s = &d.state;
    int64_t count = lesser_extent(s);
    s->inspector = inspect_svd;
    s->estimator = member == 1 ? estimate_spectrum : NULL;
    s->is_full = is_full;
    s->member = member;
    return member == 0
               ? finish(&d, s->dtype, s->m, is_full ? s->m : count, 14 * volume(&d) + 8 * cube(&d))
           : member == 1 ? finish(&d, real_dtype(&d), count, -1, 0)
                         : finish(&d, s->dtype, is_full ? s->n : count, s->n, 0);
}

ref_node *ref_svdvals(ref_node *a) {
    draft d;
    if (!begin(&d, "svdvals", a, false))
        return NULL;
    d.state.estimator = estimate_spectrum;
    return finish(&d, real_dtype(&d), lesser_extent(&d.state), -1, 4 * (volume(&d) - cube(&d) / 3));
}

/* ---- Solutions ---- */

ref_node *ref_solve(ref_node *a, ref_node *b) {
    draft d;
    if (!begin(&d, "solve", a, true) || !add_right_side(&d, "solve", b))
        return NULL;
    d.state.inspector = inspect_solve;
    d.state.estimator = estimate_solution;
    return finish(&d, d.state.dtype, d.state.n, b->shape.rank == 1 ? -1 : d.state.k,
                  2 * cube(&d) / 3 + 2 * substitution(&d));
}

ref_node *ref_solve_triangular(ref_node *a, ref_node *b, bool is_lower, bool has_unit_diagonal) {
    draft d;
    if (!begin(&d, "solve_triangular", a, true) || !add_right_side(&d, "solve_triangular", b))
        return NULL;
    d.state.inspector = inspect_triangular_solve;
    d.state.estimator = estimate_solution;
    d.state.part = is_lower ? PART_LOWER : PART_UPPER;
    d.state.has_unit_diagonal = has_unit_diagonal;
    return finish(&d, d.state.dtype, d.state.n, b->shape.rank == 1 ? -1 : d.state.k,
                  substitution(&d));
}

ref_node *ref_inv(ref_node *a) {
    draft d;
    if (!begin(&d, "inv", a, true))
        return NULL;
    d.state.inspector = inspect_solve;
    d.state.estimator = estimate_solution;
    return finish(&d, d.state.dtype, d.state.n, d.state.n, 2 * cube(&d));
}

ref_node *ref_det(ref_node *a) {
    draft d;
    if (!begin(&d, "det", a, true))
        return NULL;
    d.state.estimator = estimate_determinant;
    return finish(&d, d.state.dtype, -1, -1, 2 * cube(&d) / 3);
}

ref_node *ref_slogdet(ref_node *a, int member) {
    draft d;
    if (!begin(&d, "slogdet", a, true))
        return NULL;
    d.state.estimator = estimate_log_determinant;
    d.state.member = member;
    return finish(&d, member ? real_dtype(&d) : d.state.dtype, -1, -1, 2 * cube(&d) / 3);
}

static bool set_cutoff(draft *d, const double *cutoff) {
    linalg_state *s = &d->state;
    s->cutoff = cutoff ? *cutoff : (double)(s->m > s->n ? s->m : s->n) * 2 * roundoff_of(s->dtype);
    return s->cutoff >= 0 || ref_fail(d->a->graph, REF_ERROR_VALUE, "a tolerance is 0 or more");
}

ref_node *ref_matrix_rank(ref_node *a, const double *cutoff) {
    draft d;
    if (!begin(&d, "matrix_rank", a, false) || !set_cutoff(&d, cutoff))
        return NULL;
    d.state.estimator = estimate_rank;
    return finish(&d, REF_I64, -1, -1, 4 * (volume(&d) - cube(&d) / 3));
}

ref_node *ref_pinv(ref_node *a, const double *cutoff) {
    draft d;
    if (!begin(&d, "pinv", a, false) || !set_cutoff(&d, cutoff))
        return NULL;
    d.state.estimator = estimate_least_squares;
    return finish(&d, d.state.dtype, d.state.n, d.state.m, 16 * volume(&d) + 8 * cube(&d));
}

/* The solution, the squared norms of its residuals, the rank and the singular values. */
ref_node *ref_lstsq(ref_node *a, ref_node *b, const double *cutoff, int member) {
    draft d;
    if (!begin(&d, "lstsq", a, false) || !add_right_side(&d, "lstsq", b) || !set_cutoff(&d, cutoff))
        return NULL;
    linalg_state *s = &d.state;
    s->member = member;
    s->estimator = member == 3   ? estimate_spectrum
                   : member == 2 ? estimate_rank
                                 : estimate_least_squares;
    if (member == 0)
        return finish(&d, s->dtype, s->n, b->shape.rank == 1 ? -1 : s->k,
                      4 * volume(&d) + 8 * cube(&d) + 2 * substitution(&d));
    return member == 2 ? finish(&d, REF_I64, -1, -1, 0)
                       : finish(&d, real_dtype(&d), member == 1 ? s->k : lesser_extent(s), -1, 0);
}
