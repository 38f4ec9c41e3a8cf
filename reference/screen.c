/* Accepts the plainly right results of one f32 function, at the cost of little more than the host's
 * own function in double. All that is special or close to the bound is left to the ranges. */
#include "graph.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

bool ref_can_screen(const ref_node *node) {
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
    return bits < 0 ? bits ^ INT32_MAX : bits;
}

/* 1 over ref_ulp. Taking one from the bits gives a power of two the spacing below it. */
static double per_ulp(double value) {
    double size = fabs(value);
    size = size < FLT_MIN * 2.0 ? FLT_MIN * 2.0 : size > FLT_MAX ? FLT_MAX : size;
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    bits = (2 * UINT64_C(1023) + (FLT_MANT_DIG - 1) - ((bits - 1) >> 52)) << 52;
    memcpy(&size, &bits, sizeof size);
    return size;
}

static bool accepts(const application *how, float x, double exact, float got, float *error) {
    const ref_bound *bound = &how->bound;
    float nearest = (float)exact;
    int64_t steps = llabs((int64_t)ordinal_of(got) - ordinal_of(nearest));
    *error = 0;
    if (isnan(exact) || isnan(got))
        return isnan(exact) && isnan(got);
    if (isinf(nearest) || isinf(got) || exact == 0)
        return steps == 0 && (fabs(exact) >= 0x1p128 || exact == 0);
    if (x == 0 || isinf(x) || !bound_holds_at(bound, x))
        return false;
    double scale = per_ulp(exact);
    double distance = fabs(got - exact) * scale;
    *error = (float)distance;
    if (bound->amount > 0.5 && !bound->in_steps)
        return distance <= bound->amount - host_error_ulps;
    /* A basic operation in double rounds again without harm. */
    bool nearest_is_sure = how->row->basic || fabs(nearest - exact) * scale < 0.5 - host_error_ulps;
    return steps <= (int64_t)bound->amount - !nearest_is_sure;
}

uint64_t ref_screen(const ref_node *node, int64_t first, int count, const float *got,
                    float *errors) {
    const function_row *row = node->how.row;
    const ref_node *input = node->arguments[0];
    const float *x = (const float *)input->elements + input->walk.first + first;
    double exact[REF_BLOCK];
    for (int i = 0; i < count; i++)
        exact[i] = row->basic ? row->basic((double[MAX_ARITY]){x[i]}, false) : row->host1(x[i]);
    uint64_t unsure = 0;
    for (int i = 0; i < count; i++)
        unsure |= (uint64_t)!accepts(&node->how, x[i], exact[i], got[i], &errors[i]) << i;
    return unsure;
}
