/* Real functions of ranges. */
#include "functions/functions.h"

wide_real wide_from_mpfr(mpfr_srcptr value) {
    wide_real wide = {mpfr_get_ld(value, MPFR_RNDN), 0};
    if (isfinite(wide.head) && wide.head != 0) {
        MPFR_DECL_INIT(rest, FINAL_BITS);
        mpfr_set_ld(rest, wide.head, MPFR_RNDN);
        mpfr_sub(rest, value, rest, MPFR_RNDN);
        wide.tail = mpfr_get_ld(rest, MPFR_RNDN);
    }
    return wide;
}

static wide_real final_value(const function_row *row, const double *x) {
    MPFR_DECL_INIT(result, FINAL_BITS);
    MPFR_DECL_INIT(a, 53);
    MPFR_DECL_INIT(b, 53);
    MPFR_DECL_INIT(c, 53);
    mpfr_set_d(a, x[0], MPFR_RNDN);
    mpfr_set_d(b, x[1], MPFR_RNDN);
    mpfr_set_d(c, x[2], MPFR_RNDN);
    int direction = row->final1   ? row->final1(result, a, MPFR_RNDN)
                    : row->final2 ? row->final2(result, a, b, MPFR_RNDN)
                                  : row->final3(result, a, b, c, MPFR_RNDN);
    wide_real value = wide_from_mpfr(result);
    /* Even 128 bits can round an fma onto a tie; MPFR says from which side it came. */
    if (row->final3 && direction != 0 && value.tail == 0)
        value.tail = fabsl(value.head) * (direction > 0 ? -0x1p-200L : 0x1p-200L);
    return value;
}

static long double host_value(const function_row *row, bool single, const double *x) {
    if (row->basic)
        return row->basic(x, false);
    if (row->host1)
        return single ? row->host1(x[0]) : row->wide1(x[0]);
    return single ? row->host2(x[0], x[1]) : row->wide2(x[0], x[1]);
}

static bool is_zero_or_infinite(long double value) {
    return value == 0 || isinf(value);
}

/* The values that C's Annex F, OpenCL and the array API all prescribe get no slack. */
static bool is_prescribed(const function_row *row, const double *x, wide_real exact) {
    if (exact.tail != 0)
        return false;
    bool binary = row->arity == 2;
    long double size = fabsl(exact.head);
    if (row->flags & ORDINARY_AT_ZERO)
        return isinf(x[0]);
    if (row->flags & EXACT_ZEROS && size == 0)
        return true;
    if (row->flags & EXACT_AT_LIMITS &&
        (is_zero_or_infinite(x[0]) || (binary && is_zero_or_infinite(x[1]))))
        return true;
    if (is_zero_or_infinite(x[0]) || (binary && is_zero_or_infinite(x[1])))
        return is_zero_or_infinite(size) || size == 1 ||
               (binary && x[0] * x[1] == 0 && size == fabs(x[0] + x[1]));
    return fabs(x[0]) == 1 && ((!binary && size == 0) || (row->flags & ONE_IS_FIXED && x[0] == 1));
}

static ref_range under_absolute_bound(ref_dtype dtype, wide_real exact, double bound) {
    ref_range range = range_around(dtype, exact, bound);
    range = bound > 0 || isnan(exact.head) ? range : range_anything(range.right);
    range.excess = NAN;
    return range;
}

static ref_range at_point(const application *how, ref_precision precision, const double *x) {
    const function_row *row = how->on_parts;
    const ref_bound *bound = &how->bound;
    ref_dtype dtype = ref_types[how->dtype].part;
    bool single = dtype != REF_F64;
    bool must_round_correctly = bound->amount <= 0.5;
    ref_range range;
    if (row->special && row->special(how, x, &range))
        return range;
    if (row->basic && (!function_rounds(row) || (precision == REF_FAST && must_round_correctly))) {
        double value = row->basic(x, dtype == REF_F32);
        range = range_exactly(single ? ref_round(dtype, value) : value);
        range.excess = single && isfinite(range.right)
                           ? (float)((value - range.right) / ref_ulp(dtype, value))
                           : 0;
        if (row->flags & ANY_ZERO && value == 0 && x[0] == 0 && x[1] == 0)
            range_include(&range, -value);
        return range;
    }
    wide_real exact = {precision == REF_FINAL ? 0 : host_value(row, single, x), 0};
    if (row->flags & ROUGH_HOST && bound_holds_at(bound, x[0]) &&
        (!single || fabsl(exact.head) < rough_host_floor))
        precision = REF_FINAL;
    if (precision == REF_FINAL)
        exact = final_value(row, x);
    double uncertainty =
        precision == REF_FINAL ? 0 : host_error_ulps + (row->basic && !single ? 0.5 : 0);
    bool has_extra = row->extra_size && how->dialect == REF_LIBRARY;
    long double size = fabsl(exact.head) + (has_extra ? row->extra_size(x) : 0);
    long double radius = (bound->amount - uncertainty) * (long double)ref_ulp(dtype, size);
    if (must_round_correctly || is_prescribed(row, x, exact) ||
        (row->flags & WHOLE_RESULT && radius < 0.25))
        return range_around(dtype, exact, 0);
    if (!bound_holds_at(bound, x[0]))
        return under_absolute_bound(dtype, exact, bound->absolute * (1 - uncertainty));
    if (bound->in_steps)
        return range_in_steps(dtype, exact, (int)bound->amount, uncertainty);
    return range_around(dtype, exact, radius);
}

/* Adds what the samples of a range can miss: turning points, poles and jumps. */
static void cover_gaps(const application *how, const ref_range *const *arguments,
                       ref_range *result) {
    const function_row *row = how->on_parts;
    const ref_range *x = arguments[0];
    if (row->flags & PERIODIC && !range_is_point(x) && x->numbers_allowed) {
        bool narrow = x->high - x->low < 1;
        bool crosses_pole = (cos(x->low) < 0) != (cos(x->high) < 0);
        bool crosses_axis = (sin(x->low) < 0) != (sin(x->high) < 0);
        double top = 1 + (how->bound.amount + 1) * epsilon_of(ref_types[how->dtype].part);
        if (row->flags & HAS_POLES && (!narrow || crosses_pole)) {
            range_include(result, -INFINITY);
            range_include(result, INFINITY);
        } else if (!(row->flags & HAS_POLES)) {
            bool turns = (crosses_pole || crosses_axis) && fabs(result->right) > 0.5;
            double peak = ref_round(ref_types[how->dtype].part, copysign(top, result->right));
            if (!narrow || turns)
                range_include(result, peak);
            if (!narrow)
                range_include(result, -peak);
        }
    }
    if (row->arity != 2)
        return;
    const ref_range *y = arguments[1];
    if (row->flags & SAWTOOTH && x->numbers_allowed && y->numbers_allowed) {
        double quotient = floor(x->low / y->low);
        if (floor(x->high / y->low) != quotient || floor(x->low / y->high) != quotient ||
            floor(x->high / y->high) != quotient || fabs(quotient) > 0x1p50) {
            const double ends[] = {-0.0, 0.0, y->low, y->high};
            for (int i = 0; i < 4; i++)
                range_include(result, ends[i]);
        }
    }
    /* A negative base has a value only where the exponent happens to be whole. */
    if (row->flags & ONE_IS_FIXED && x->low < 0 && !range_is_point(y) && floor(y->high) >= y->low)
        *result = range_anything(result->right);
}

static void merge_samples(const application *how, ref_precision precision,
                          const ref_range *const *arguments, ref_range *result) {
    int arity = how->on_parts->arity;
    double samples[MAX_ARITY][MAX_SAMPLES] = {{0}};
    int counts[MAX_ARITY] = {1, 1, 1};
    for (int n = 0; n < arity && n < MAX_ARITY; n++)
        counts[n] = range_samples(arguments[n], arity == 2 ? arguments[1 - n] : NULL, samples[n]);
    double piece = NAN;
    for (int i = 0; i < counts[0] * counts[1] * counts[2]; i++) {
        const double x[MAX_ARITY] = {samples[0][i % counts[0]],
                                     samples[1][i / counts[0] % counts[1]],
                                     samples[2][i / counts[0] / counts[1]]};
        ref_range part = at_point(how, precision, x);
        range_merge(result, &part);
        double own = how->on_parts->piece ? how->on_parts->piece(x) : NAN;
        if (own < piece || own > piece)
            *result = range_anything(result->right);
        piece = isnan(own) ? piece : own;
    }
}

ref_range apply_real(const application *how, ref_precision precision,
                     const ref_range *const *arguments) {
    const function_row *row = how->on_parts;
    ref_range flushed[MAX_ARITY];
    const ref_range *given[MAX_ARITY] = {arguments[0], arguments[0], arguments[0]};
    double x[MAX_ARITY] = {0, 0, 0};
    double normal = ref_types[how->dtype].smallest_normal;
    bool points = true;
    bool signs_known = true;
    for (int n = 0; n < row->arity && n < MAX_ARITY; n++) {
        given[n] = arguments[n];
        if (how->flushes) {
            flushed[n] = *arguments[n];
            range_allow_flush_below(&flushed[n], normal);
            given[n] = &flushed[n];
        }
        x[n] = given[n]->right;
        points &= range_is_point(given[n]);
        signs_known &= !(given[n]->nan_allowed && row->flags & READS_NAN_SIGN);
    }
    ref_range result = at_point(how, precision, x);
    if (!points || !signs_known)
        merge_samples(how, precision, given, &result);
    if (!points)
        cover_gaps(how, given, &result);
    if (how->flushes && !(row->flags & GIVES_BOOL))
        range_allow_flush_below(&result, normal);
    if (how->flushes && !points)
        result.excess = NAN;
    return result;
}
