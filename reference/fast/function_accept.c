/* Accepts the plainly right results of one f32 function, at little more than the cost of the host's
 * own function in double. Special values, and results close to the bound, are left to evaluation
 * with ranges. */
#include "graph/graph.h"

#include <float.h>

#include <string.h>

bool ref_can_fast_accept_f32(const ref_node *node) {
    if (node->kind != NODE_MAP || node->dtype != REF_F32 || node->how.dtype != REF_F32)
        return false;
    const function_row *row = node->how.row;
    const ref_node *input = node->arguments[0];
    return row->final1 && !(row->flags & ROUGH_HOST) && !row->special &&
           input->kind == NODE_INPUT && input->walk.linear;
}

static int32_t ordinal_of(float value) {
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ (int32_t)((uint32_t)(bits >> 31) >> 1);
}

/* Branch-free, so that it vectorises. `max_steps` is negative unless the bound is in steps. */
#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
static void
compare(const float *restrict x, const double *restrict exact, const float *restrict got, int count,
        double max_error, int32_t max_steps, double sure_error, float *restrict errors,
        int32_t *restrict accepted) {
    for (int i = 0; i < count; i++) {
        float nearest = (float)exact[i];
        uint32_t apart = (uint32_t)ordinal_of(got[i]) - (uint32_t)ordinal_of(nearest);
        double scale = f32_per_ulp(exact[i]);
        float error = (float)(fabs(got[i] - exact[i]) * scale);
        int32_t allowed = max_steps - !(fabs(nearest - exact[i]) * scale < sure_error);
        int32_t finite = (fabsf(nearest) <= FLT_MAX) & (fabsf(got[i]) <= FLT_MAX) & (exact[i] != 0);
        int32_t ordinary = finite & (x[i] != 0) & (fabsf(x[i]) <= FLT_MAX);
        int32_t within = (error <= max_error) |
                         ((allowed >= 0) & (apart + (uint32_t)allowed <= 2 * (uint32_t)allowed));
        int32_t same_limit = (apart == 0) & ((fabs(exact[i]) >= 0x1p128) | (exact[i] == 0));
        accepted[i] =
            (ordinary & within) | same_limit | ((nearest != nearest) & (got[i] != got[i]));
        errors[i] = ordinary ? error : 0;
    }
}

uint64_t ref_fast_accept_f32(const ref_node *node, int64_t first, int count, const float *got,
                             float *errors) {
    const function_row *row = node->how.row;
    const ref_bound *bound = &node->how.bound;
    const ref_node *input = node->arguments[0];
    const float *x = (const float *)input->elements + input->walk.first + first;
    double exact[REF_BLOCK];
    int32_t accepted[REF_BLOCK];
    for (int i = 0; i < count; i++)
        exact[i] = row->basic ? row->basic((double[MAX_ARITY]){x[i]}, false) : row->host1(x[i]);
    bool in_steps = bound->in_steps || bound->amount <= 0.5;
    /* Rounding a basic operation to double and then to f32 is harmless, so its nearest value is
     * always certain. */
    compare(x, exact, got, count, in_steps ? -1 : bound->amount - host_error_ulps,
            in_steps ? (int32_t)bound->amount : -1, row->basic ? 1 : 0.5 - host_error_ulps, errors,
            accepted);
    uint64_t unsure = 0;
    int32_t all = 1;
    for (int i = 0; i < count; i++)
        all &= accepted[i];
    for (int i = 0; i < count && (!all || bound->from < bound->to); i++)
        unsure |= (uint64_t)(!accepted[i] || (errors[i] > 0 && !bound_holds_at(bound, x[i]))) << i;
    return unsure;
}
