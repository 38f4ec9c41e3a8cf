/* Functions of ordinary f32 ranges under REF_FAST. Large results spend most of their time here, so
 * this does in double what real.c does in long double, and looks only at the ends of ranges. A
 * correct device may give the value at any end, so the result is never too wide. */
#include "functions/functions.h"

#include <float.h>

/* Between these sizes, no bound that is taken here reaches a subnormal or infinity. */
static const double least_size = 4 * (double)FLT_MIN, greatest_size = FLT_MAX / 4;
static const double widest_bound = 0x1p16;

static bool is_ordinary(double value) {
    return fabs(value) >= least_size && fabs(value) <= greatest_size;
}

static bool has_one_sign(const ref_range *x) {
    return x->numbers_allowed && !x->nan_allowed && is_ordinary(x->low) && is_ordinary(x->high) &&
           (x->low > 0) == (x->high > 0);
}

/* The f32 that is `steps` further from zero. */
static double outward(float value, int32_t steps) {
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits += steps;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void include(ref_range *range, double value) {
    range->low = value < range->low ? value : range->low;
    range->high = value > range->high ? value : range->high;
}

/* Adds what the bound allows around `exact`, less the host's own error. */
static void include_bound(ref_range *range, const ref_bound *bound, double exact) {
    double size = fabs(exact), ulp = 1 / f32_per_ulp(size), inner, outer;
    if (bound->in_steps) {
        inner = outward((float)(size + host_error_ulps * ulp), -(int32_t)bound->amount);
        outer = outward((float)(size - host_error_ulps * ulp), (int32_t)bound->amount);
    } else {
        double radius = (bound->amount - host_error_ulps) * ulp;
        float below = (float)(size - radius), above = (float)(size + radius);
        inner = outward(below, size - below > radius);
        outer = outward(above, -(above - size > radius));
    }
    include(range, copysign(inner, exact));
    include(range, copysign(outer, exact));
}

bool single_applies(const application *how) {
    const function_row *row = how->row;
    if (how->dtype != REF_F32 || row->special || row->piece || row->extra_size || row->arity > 2 ||
        row->flags & (GIVES_BOOL | SELECTS | ROUGH_HOST | WHOLE_RESULT | SAWTOOTH | SCALES | STEPS))
        return false;
    if (row->basic)
        return !function_rounds(row) || how->bound.amount <= 0.5;
    return row->host1 && how->bound.amount >= 1 && how->bound.amount <= widest_bound;
}

static double exact_at(const function_row *row, double x, double y) {
    return row->basic ? row->basic((double[MAX_ARITY]){x, y}, true) : row->host1(x);
}

static bool include_point(const application *how, double x, double exact, ref_range *range) {
    if (!is_ordinary(exact) || (!how->row->basic && !bound_holds_at(&how->bound, x)))
        return false;
    include(range, (float)exact);
    if (!how->row->basic)
        include_bound(range, &how->bound, exact);
    return true;
}

bool apply_single(const application *how, const ref_range *x, const ref_range *y,
                  ref_range *result) {
    bool x_varies = x->low != x->high, y_varies = y != x && y->low != y->high;
    if (!has_one_sign(x) || !has_one_sign(y) || (x_varies && how->row->flags & PERIODIC))
        return false;
    double exact = exact_at(how->row, x->right, y->right), right = (float)exact;
    ref_range range = {right, right, right, (float)((exact - right) * f32_per_ulp(exact)),
                       true,  false};
    if (!include_point(how, x->right, exact, &range))
        return false;
    for (int i = 0; (x_varies || y_varies) && i <= x_varies; i++) {
        for (int j = 0; j <= y_varies; j++) {
            double first = i ? x->high : x->low, second = j ? y->high : y->low;
            if (!include_point(how, first, exact_at(how->row, first, second), &range))
                return false;
        }
    }
    if (how->flushes && (x_varies || y_varies))
        range.excess = NAN;
    *result = range;
    return true;
}
