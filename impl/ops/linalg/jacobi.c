/* Hermitian eigenvalues and singular values by Jacobi's methods. A sweep rotates every pair of
 * columns once, in rounds of pairs that do not overlap. */
#include "ops/linalg/solver.h"
#include "ops/lookup.h"
#include "ops/own_kernels.h"
#include "ops/reduce.h"

enum { MAX_SWEEPS = 120, MAX_UNCONDITIONED = 32, SMALL_TEAM = 32, TEAM = 256 };

typedef struct {
    solver_task *task;
    int64_t pairs;
    assay_array *scale;   /* what each matrix was multiplied by */
    assay_array *vectors; /* the product of the rotations, or NULL */
    assay_array *angles;  /* for eigenvalues */
    assay_array *rotated; /* whether each place of a round needed a rotation in this sweep */
} iteration;

/* Makes the task's matrices from `a`, scaled so that the largest element of each is about 1. */
static iteration begin(recipe *r, solver_task *task, assay_array *a) {
    int64_t n = task->call.n;
    iteration it = {task, .pairs = (n + 1) / 2};
    assay_array *largest =
        reduced(r, "max", apply1(r, "abs", a), 3U << task->batch.rank, ASSAY_DTYPE_DEFAULT);
    it.scale = evaluated(r, apply_raw(r, "_unit_scale", task->c->dtype, 1, &largest));
    it.vectors =
        task->call.has_vectors ? copied(r, identities(r, task, task->a->dtype, n, n)) : NULL;
    it.rotated = solver_array(r, task, ASSAY_I32, it.pairs, -1);
    task->a = copied(r, apply2(r, "multiply", a, it.scale));
    return it;
}

static void sweep_until_settled(recipe *r, iteration *it,
                                void (*run_round)(recipe *, const iteration *, int64_t turn)) {
    bool is_settled = false;
    for (int sweep = 0; sweep < MAX_SWEEPS && !is_settled && r->status == ASSAY_OK; sweep++) {
        assign(r, it->rotated, integer(r, 0));
        for (int64_t turn = 0; turn < 2 * it->pairs - 1; turn++)
            run_round(r, it, turn);
        assign(
            r, it->task->status,
            MAKE(r, assay_reduce, "max", it->rotated, 1, &(int){-1}, false, ASSAY_DTYPE_DEFAULT));
        is_settled = r->device->precompiling ||
                     !read_integer(r, MAKE(r, assay_reduce, "max", it->task->status, 0, NULL, false,
                                           ASSAY_DTYPE_DEFAULT));
    }
}

/* Sets the task's values, and returns their former places as a column. */
static assay_array *sort_values(recipe *r, const iteration *it, assay_array *values,
                                bool descending) {
    solver_task *task = it->task;
    values = evaluated(r, values);
    assay_array *order = evaluated(r, MAKE(r, assay_argsort, values, -1, descending));
    task->c = apply2(r, "divide", lookup_along(r, values, task->batch.rank, order),
                     MAKE(r, assay_select, it->scale, -1, 0));
    task->c = evaluated(r, task->c);
    return MAKE(r, assay_expand_dims, order, 1, &(int){-1});
}

static void eigen_round(recipe *r, const iteration *it, int64_t turn) {
    const solver_task *task = it->task;
    int64_t batches = task->call.batches, n = task->call.n;
    assay_dtype dtype = task->a->dtype;
    own_kernel_run(r, &(own_launch){"eigen_angles.h", "jacobi.h", .dtype = dtype, .team = TEAM,
                                    .items = batches * it->pairs,
                                    .arrays = {task->a, it->angles, it->rotated},
                                    OWN_WORDS(batches, n, turn)});
    own_kernel_run(r, &(own_launch){"eigen_rotate.h", "jacobi.h", .dtype = dtype, .team = TEAM,
                                    .items = batches * it->pairs * it->pairs,
                                    .arrays = {task->a, it->angles, it->vectors},
                                    OWN_WORDS(batches, n, turn, task->call.has_vectors)});
}

void eigh_by_jacobi(recipe *r, solver_task *task) {
    int64_t n = task->call.n;
    assay_array *gap = apply2(r, "subtract", counting(r, 1, 0, 0, n), counting(r, 2, 0, 0, n));
    assay_array *mirror = conjugated(r, transposed(r, task->a)), *zero = integer(r, 0);
    assay_array *whole = choose(r, apply2(r, "equal", gap, zero), apply1(r, "real", task->a),
                                choose(r, apply2(r, "greater", gap, zero), task->a, mirror));
    iteration it = begin(r, task, whole);
    it.angles = task->a ? solver_array(r, task, task->a->dtype, it.pairs, 2) : NULL;
    sweep_until_settled(r, &it, eigen_round);
    assay_array *order =
        sort_values(r, &it, apply1(r, "real", MAKE(r, assay_diagonal, task->a, 0)), false);
    if (it.vectors)
        task->a = lookup_along(r, it.vectors, task->batch.rank, order);
}

static void singular_round(recipe *r, const iteration *it, int64_t turn) {
    const vendor_call *call = &it->task->call;
    own_kernel_run(r, &(own_launch){"orthogonalise.h", "jacobi.h", .dtype = it->task->a->dtype,
                                    .team = call->m <= TEAM ? SMALL_TEAM : TEAM,
                                    .teams = call->batches * it->pairs,
                                    .arrays = {it->task->a, it->vectors, it->rotated},
                                    OWN_WORDS(call->m, call->n, turn, call->has_vectors)});
}

/* The number of sweeps grows with the range of the singular values, unless the columns already
 * descend as those do. Two QR factorisations give A Q2 = Q1 R2*, whose columns do (Drmac and
 * Veselic, LAPACK Working Note 169). */
static void precondition(recipe *r, iteration *it) {
    assay_array *first[2], *second[2];
    factor_qr(r, transposed(r, it->task->a), false, first);
    factor_qr(r, conjugated(r, transposed(r, first[1])), false, second);
    it->task->a = column_major_copy(
        r, MAKE(r, assay_matmul, first[0], conjugated(r, transposed(r, second[1]))));
    if (it->vectors)
        it->vectors = column_major_copy(r, second[0]);
}

void svd_by_jacobi(recipe *r, solver_task *task) {
    iteration it = begin(r, task, task->a);
    if (task->call.n > MAX_UNCONDITIONED)
        precondition(r, &it);
    sweep_until_settled(r, &it, singular_round);
    assay_array *order =
        sort_values(r, &it, MAKE(r, assay_vector_norm, task->a, 1, &(int){-1}, false, 2), true);
    if (!it.vectors)
        return;
    /* The columns are now U S. Their QR gives an orthonormal U even where S is 0, and an R that is
     * diagonal and real, but for rounding. */
    assay_array *qr[2];
    factor_qr(r, transposed(r, lookup_along(r, task->a, task->batch.rank, order)),
              task->call.is_full, qr);
    assay_array *is_flipped =
        apply2(r, "less", apply1(r, "real", MAKE(r, assay_diagonal, qr[1], 0)), integer(r, 0));
    assay_array *v = lookup_along(r, it.vectors, task->batch.rank, order);
    task->b = transposed(r, qr[0]);
    task->d = choose(r, MAKE(r, assay_expand_dims, is_flipped, 1, &(int){-1}),
                     apply1(r, "negative", v), v);
    task->gives_v = true;
}
