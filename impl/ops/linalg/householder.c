/* QR by libassay's kernels, one reflector at a time. */
#include "ops/linalg/solver.h"
#include "ops/own_kernels.h"

enum { SMALL_TEAM = 32, TEAM = 256 };

void reflect_with_kernels(recipe *r, solver_task *task) {
    const vendor_call *call = &task->call;
    bool expands = call->routine == CALL_QR_EXPAND;
    int64_t steps = extent_from_end(task->c, 1);
    assay_dtype dtype = task->a->dtype;
    int team = call->m <= TEAM ? SMALL_TEAM : TEAM;
    assay_array *reflectors = task->a;
    if (expands)
        task->a = copied(r, identities(r, task, dtype, call->n, call->m));
    for (int64_t i = 0; i < steps; i++) {
        int64_t step = expands ? steps - 1 - i : i, from = expands ? step : step + 1;
        if (!expands)
            own_kernel_run(r, &(own_launch){"make_reflector.h", .dtype = dtype, .team = team,
                                            .teams = call->batches, .arrays = {task->a, task->c},
                                            OWN_WORDS(call->m, call->n, step)});
        if (from < call->n)
            own_kernel_run(r,
                           &(own_launch){"reflect.h", .dtype = dtype, .team = team,
                                         .teams = call->batches * (call->n - from),
                                         .arrays = {reflectors, task->c, task->a},
                                         OWN_WORDS(call->m, call->n, steps, step, from, !expands)});
    }
}
