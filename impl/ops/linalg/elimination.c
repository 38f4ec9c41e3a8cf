/* LU, Cholesky and substitution by libassay's kernels. They work in narrow blocks inside wide ones,
 * and the products between wide blocks, which are most of the work, go to BLAS. CLBlast's trsm is
 * not used, because it inverts diagonal blocks and so is not backward stable. */
#include "ops/linalg/solver.h"
#include "ops/own_kernels.h"

/* The kernels' PANEL, BLOCK and STRIP. */
#define SIZES "#define PANEL 16\n#define BLOCK 32\n#define STRIP 4\n"
enum { PANEL = 16, BLOCK = 32, STRIP = 4, WIDE_BLOCK = 256 };
enum { SMALL_TEAM = 64, TEAM = 256, LARGE_TEAM = 1024 };

/* Part of each matrix of a stack. The steps count elements. */
typedef struct {
    assay_array *of;
    assay_dtype dtype;
    int64_t batches, rows, columns;
    int64_t at, batch, down, across;
    bool is_conjugated;
} block;

#define PLACE(x) (x).at, (x).batch, (x).down, (x).across

static block whole(const solver_task *task, assay_array *stored) {
    assay_dtype dtype = task->a->dtype;
    int64_t m = extent_from_end(stored, 1), n = extent_from_end(stored, 2);
    return (block){stored, dtype, task->call.batches, m, n, 0, m * n, 1, m, false};
}

/* Rows `top` to `bottom` and columns `left` to `right`, without the last of each. */
static block part(block x, int64_t top, int64_t bottom, int64_t left, int64_t right) {
    x.at += top * x.down + left * x.across;
    x.rows = bottom - top;
    x.columns = right - left;
    return x;
}

static block turned(block x) {
    return (block){x.of, x.dtype, x.batches, x.columns, x.rows,
                   x.at, x.batch, x.across,  x.down,    x.is_conjugated};
}

static block with_conjugate(block x) {
    x.is_conjugated = dtype_is_complex(x.dtype);
    return x;
}

static block upside_down(block x) {
    x.at += (x.rows - 1) * x.down;
    x.down = -x.down;
    return x;
}

static blas_operand for_blas(block x) {
    bool is_turned = x.down != 1;
    return (blas_operand){x.of->storage->memory,
                          x.of->layout.offset + x.at,
                          (int)(is_turned ? x.down : x.across),
                          x.batch,
                          is_turned,
                          x.is_conjugated};
}

/* c -= a b. Only `b` may be conjugated, and then it is turned too. */
static void subtract_product(recipe *r, block c, block a, block b) {
    assay_dtype dtype = c.dtype;
    if (c.rows == 0 || c.columns == 0 || a.columns == 0 || r->status != ASSAY_OK)
        return;
    if (a.columns <= BLOCK || c.batches > 1 || c.columns <= STRIP) {
        own_kernel_run(r, &(own_launch){"subtract_product.h", .defines = SIZES, .dtype = dtype,
                                        .team = TEAM,
                                        .items = c.batches * c.rows * divide_up(c.columns, STRIP),
                                        .arrays = {a.of, b.of, c.of},
                                        OWN_WORDS(c.batches, c.rows, c.columns, a.columns,
                                                  b.is_conjugated, PLACE(a), PLACE(b), PLACE(c))});
        return;
    }
    blas_call call = {BLAS_GEMM,       dtype,          dtype, true,        (int)c.rows,
                      (int)c.columns,  (int)a.columns, 1,     for_blas(a), .b = for_blas(b),
                      .c = for_blas(c)};
    if (dtype_describe(dtype)->part == ASSAY_F64)
        call.alpha.host.f64[0] = -(call.beta.host.f64[0] = 1);
    else
        call.alpha.host.f32[0] = -(call.beta.host.f32[0] = 1);
    if (!r->device->precompiling)
        recipe_check(r, r->device->backend->blas->call(r->device, &call));
}

static void solve_block(recipe *r, block a, block b, bool has_unit_diagonal) {
    if (b.columns > 0)
        own_kernel_run(r,
                       &(own_launch){"solve_block.h", .defines = SIZES, .dtype = a.dtype,
                                     .team = b.columns > TEAM ? 2 * SMALL_TEAM : SMALL_TEAM,
                                     .items = b.columns, .teams = b.batches, .arrays = {a.of, b.of},
                                     OWN_WORDS(a.rows, b.columns, has_unit_diagonal,
                                               a.is_conjugated, PLACE(a), PLACE(b))});
}

/* b = inverse(a) b, for a triangle of `a`. */
static void substitute(recipe *r, block a, block b, bool is_upper, bool has_unit_diagonal) {
    int64_t n = a.rows, step = n > WIDE_BLOCK ? WIDE_BLOCK : BLOCK;
    if (n <= BLOCK) {
        solve_block(r, is_upper ? turned(upside_down(turned(upside_down(a)))) : a,
                    is_upper ? upside_down(b) : b, has_unit_diagonal);
        return;
    }
    for (int64_t done = 0; done < n; done += step) {
        int64_t size = clamp(n - done, 0, step), top = is_upper ? n - done - size : done;
        int64_t bottom = top + size, from = is_upper ? 0 : bottom, to = is_upper ? top : n;
        block solved = part(b, top, bottom, 0, b.columns);
        substitute(r, part(a, top, bottom, top, bottom), solved, is_upper, has_unit_diagonal);
        subtract_product(r, part(b, from, to, 0, b.columns), part(a, from, to, top, bottom),
                         solved);
    }
}

/* ---- LU ---- */

/* Makes the swaps `first` to `end` in the columns `from` to `to`, outside `skip` to `resume`. */
static void swap_rows(recipe *r, const solver_task *task, block x, int64_t first, int64_t end,
                      const int64_t *columns) {
    int64_t from = columns[0], skip = columns[1], resume = columns[2], to = columns[3];
    if (to - from > resume - skip)
        own_kernel_run(
            r, &(own_launch){"swap_rows.h", .dtype = x.dtype, .team = SMALL_TEAM,
                             .items = x.batches * (to - from), .arrays = {x.of, task->c},
                             OWN_WORDS(x.batches, x.rows, x.columns, extent_from_end(task->c, 1),
                                       first, end - first, from, to, skip, resume)});
}

/* Factors the columns `first` to `end`, and brings those up to `limit` along. */
static void eliminate(recipe *r, const solver_task *task, int64_t first, int64_t end,
                      int64_t limit) {
    block a = whole(task, task->a);
    int64_t step = end - first > WIDE_BLOCK ? WIDE_BLOCK : PANEL;
    for (int64_t left = first; left < end; left += step) {
        int64_t right = clamp(left + step, 0, end);
        if (step == PANEL)
            own_kernel_run(r, &(own_launch){"lu_panel.h", .defines = SIZES, .dtype = a.dtype,
                                            .team = a.rows <= TEAM ? SMALL_TEAM : LARGE_TEAM,
                                            .teams = a.batches,
                                            .arrays = {task->a, task->c, task->status},
                                            OWN_WORDS(a.rows, a.columns, left, right - left)});
        else
            eliminate(r, task, left, right, right);
        swap_rows(r, task, a, left, right, (int64_t[]){first, left, right, limit});
        block upper = part(a, left, right, right, limit);
        substitute(r, part(a, left, right, left, right), upper, false, true);
        subtract_product(r, part(a, right, a.rows, right, limit),
                         part(a, right, a.rows, left, right), upper);
    }
}

/* ---- Cholesky ---- */

static void factor_cholesky(recipe *r, const solver_task *task) {
    block a = whole(task, task->a);
    int64_t n = a.rows;
    for (int64_t first = 0; first < n; first += WIDE_BLOCK) {
        int64_t end = clamp(first + WIDE_BLOCK, 0, n);
        for (int64_t left = first; left < end; left += BLOCK) {
            int64_t right = clamp(left + BLOCK, 0, n);
            own_kernel_run(r, &(own_launch){"cholesky_block.h", .defines = SIZES, .dtype = a.dtype,
                                            .team = a.batches > 1 ? TEAM : LARGE_TEAM,
                                            .teams = a.batches, .arrays = {task->a, task->status},
                                            OWN_WORDS(n, left, right - left)});
            block below = part(a, right, n, left, right);
            solve_block(r, with_conjugate(part(a, left, right, left, right)), turned(below), false);
            subtract_product(r, part(a, right, n, right, end), below,
                             with_conjugate(turned(part(a, right, end, left, right))));
        }
        /* Only the lower triangle is needed, so a large update goes in two strips. */
        int64_t strip = (n - end) / WIDE_BLOCK < 4
                            ? n
                            : divide_up(n - end, INT64_C(2) * WIDE_BLOCK) * WIDE_BLOCK;
        for (int64_t left = end; left < n; left += strip) {
            int64_t right = clamp(left + strip, 0, n);
            subtract_product(r, part(a, left, n, left, right), part(a, left, n, first, end),
                             with_conjugate(turned(part(a, left, right, first, end))));
        }
    }
}

void eliminate_with_kernels(recipe *r, solver_task *task) {
    const vendor_call *call = &task->call;
    block a = whole(task, task->a), b = whole(task, task->b);
    if (call->routine == CALL_LU) {
        eliminate(r, task, 0, extent_from_end(task->c, 1), call->n);
    } else if (call->routine == CALL_CHOLESKY) {
        factor_cholesky(r, task);
    } else if (call->routine == CALL_LU_SOLVE) {
        swap_rows(r, task, b, 0, call->n, (int64_t[]){0, 0, 0, call->k});
        substitute(r, a, b, false, true);
        substitute(r, a, b, true, false);
    } else {
        substitute(r, call->is_transposed ? turned(a) : a, b, call->is_upper != call->is_transposed,
                   call->has_unit_diagonal);
    }
}
