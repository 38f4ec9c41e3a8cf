/* LU, Cholesky and QR, and the determinant. */
#include "ops/linalg/solver.h"
#include "ops/own_kernels.h"

enum { TEAM = 128 };

static int64_t lesser_extent(const solver_task *task) {
    return task->call.m < task->call.n ? task->call.m : task->call.n;
}

solver_task factor_lu(recipe *r, assay_array *a) {
    solver_task task = solver_begin(r, CALL_LU, a);
    task.a = column_major_copy(r, a);
    task.c = solver_array(r, &task, task.call.has_wide_indices ? ASSAY_I64 : ASSAY_I32,
                          lesser_extent(&task), -1);
    solver_run(r, &task);
    return task;
}

static assay_array *permutation_of(recipe *r, const solver_task *lu) {
    const vendor_call *call = &lu->call;
    assay_array *places = lu->c ? solver_array(r, lu, lu->c->dtype, call->m, 1) : NULL;
    if (places && call->batches * call->m > 0)
        own_kernel_run(r, &(own_launch){"follow_pivots.h", .dtype = ASSAY_F32,
                                        .has_wide_indices = call->has_wide_indices, .team = TEAM,
                                        .items = call->batches * call->m, .arrays = {lu->c, places},
                                        OWN_WORDS(call->batches, call->m, lesser_extent(lu))});
    return cast(r, apply2(r, "equal", places, counting(r, 1, 0, 0, call->m)),
                call->is_double ? ASSAY_F64 : ASSAY_F32);
}

assay_status assay_lu(assay_array *a, assay_array **p, assay_array **l, assay_array **u) {
    if (!a || !p || !l || !u)
        return fail_null(__func__);
    recipe r = recipe_begin(a->device);
    solver_task lu = factor_lu(&r, as_matrices(&r, "lu", a, false));
    int64_t inner = lesser_extent(&lu);
    assay_array *both = transposed(&r, lu.a);
    assay_array *lower =
        choose(&r, MAKE(&r, assay_eye, r.device, ASSAY_BOOL, lu.call.m, inner, 0), integer(&r, 1),
               MAKE(&r, assay_tril, sliced(&r, both, -1, 0, inner), 0));
    assay_array *factors[] = {permutation_of(&r, &lu), lower,
                              MAKE(&r, assay_triu, sliced(&r, both, -2, 0, inner), 0)};
    return recipe_end_all(&r, 3, factors, (assay_array * *[]){p, l, u});
}

assay_status assay_cholesky(assay_array *a, bool upper, assay_array **result) {
    if (!a || !result)
        return fail_null(__func__);
    recipe r = recipe_begin(a->device);
    a = as_matrices(&r, "cholesky", a, true);
    /* If a = u' u, then its transpose is l l', where l is the transpose of u. */
    solver_task task = solver_begin(&r, CALL_CHOLESKY, a);
    task.a = upper ? copied(&r, a) : column_major_copy(&r, a);
    solver_run(&r, &task);
    solver_check(&r, &task, "cholesky", "is not positive definite");
    assay_array *factor = MAKE(&r, assay_triu, task.a, 0);
    return recipe_end(&r, upper ? factor : transposed(&r, factor), result);
}

void factor_qr(recipe *r, assay_array *a, bool complete, assay_array **factors) {
    factors[0] = factors[1] = NULL;
    if (!a)
        return;
    solver_task qr = solver_begin(r, CALL_QR, a);
    int64_t steps = lesser_extent(&qr), inner = complete ? qr.call.m : steps;
    qr.a = column_major_copy(r, a);
    qr.c = solver_array(r, &qr, a->dtype, steps, -1);
    solver_run(r, &qr);
    factors[1] = MAKE(r, assay_triu, sliced(r, transposed(r, qr.a), -2, 0, inner), 0);

    assay_array *q = identities(r, &qr, a->dtype, qr.call.m, inner);
    solver_task expand = solver_begin(r, CALL_QR_EXPAND, q);
    expand.call.k = steps;
    expand.c = qr.c;
    expand.a = inner > steps ? column_major_copy(r, q) : copied(r, sliced(r, qr.a, -2, 0, steps));
    if (inner > steps)
        assign(r, sliced(r, expand.a, -2, 0, steps), qr.a);
    /* cuBLAS factors a batch in one call, but no call of NVIDIA's expands one. */
    if (steps > 0 && qr.call.is_batched && r->status == ASSAY_OK)
        reflect_with_kernels(r, &expand);
    else if (steps > 0)
        solver_run(r, &expand);
    factors[0] = transposed(r, expand.a);
}

assay_status assay_qr(assay_array *a, bool complete, assay_array **q, assay_array **upper) {
    if (!a || !q || !upper)
        return fail_null(__func__);
    recipe r = recipe_begin(a->device);
    assay_array *factors[2];
    factor_qr(&r, as_matrices(&r, "qr", a, false), complete, factors);
    return recipe_end_all(&r, 2, factors, (assay_array * *[]){q, upper});
}

/* ---- Determinants ---- */

/* The diagonal of U, where each element changes its sign if its row was swapped. */
static assay_array *signed_pivots(recipe *r, const char *name, assay_array *a) {
    solver_task lu = factor_lu(r, as_matrices(r, name, a, true));
    assay_array *pivots = MAKE(r, assay_diagonal, lu.a, 0);
    return choose(r, apply2(r, "equal", lu.c, counting(r, 1, 0, 1, lu.call.n)), pivots,
                  apply1(r, "negative", pivots));
}

static assay_array *along_last(recipe *r, const char *name, assay_array *x) {
    return MAKE(r, assay_reduce, name, x, 1, &(int){-1}, false, ASSAY_DTYPE_DEFAULT);
}

assay_status assay_det(assay_array *a, assay_array **result) {
    if (!a || !result)
        return fail_null(__func__);
    recipe r = recipe_begin(a->device);
    return recipe_end(&r, along_last(&r, "prod", signed_pivots(&r, "det", a)), result);
}

assay_status assay_slogdet(assay_array *a, assay_array **sign, assay_array **logabsdet) {
    if (!a || !sign || !logabsdet)
        return fail_null(__func__);
    recipe r = recipe_begin(a->device);
    assay_array *pivots = evaluated(&r, signed_pivots(&r, "slogdet", a));
    assay_array *parts[] = {apply1(&r, "sign", along_last(&r, "prod", apply1(&r, "sign", pivots))),
                            along_last(&r, "sum", apply1(&r, "log", apply1(&r, "abs", pivots)))};
    return recipe_end_all(&r, 2, parts, (assay_array * *[]){sign, logabsdet});
}
