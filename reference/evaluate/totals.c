/* docs/bounds.md derives the bounds used here. */
#include "evaluate/totals.h"

#include <float.h>

enum { MEAN_ULPS = 4 };

/* A term whose relative uncertainty exceeds this, such as a `floor` that may go either way, widens
 * the ceiling. */
static const double slight_share = 1.0 / 64;

void total_begin(total *running, mpc_ptr final) {
    *running = (total){.product = {1, 1, 1, 1, 0}, .final = final};
}

long double radius_of(const ref_range *range) {
    long double above = (long double)range->high - range->right;
    long double below = (long double)range->right - range->low;
    return above > below ? above : below;
}

static bool is_whole(const ref_range *range) {
    double value = range->right;
    return range->low == range->high && fabs(value) < 0x1p62 && value == (double)(int64_t)value;
}

static unsigned classify_special(double value) {
    return isnan(value) ? HAS_NAN : value > 0 ? HAS_PLUS_INFINITY : HAS_MINUS_INFINITY;
}

/* Adds sign * a * b, or `a` alone if `b` is NULL. */
static void sum_add(real_sum *sum, mpfr_ptr final, const ref_range *a, const ref_range *b,
                    double sign) {
    double factor = b ? sign * b->right : 1;
    if (!range_is_bounded(a) || (b && !range_is_bounded(b))) {
        bool known = range_is_point(a) && (!b || range_is_point(b));
        sum->specials |= known ? classify_special(a->right * factor) : HAS_UNKNOWN;
        return;
    }
    long double term = (long double)a->right * factor;
    long double radius = 0;
    if (a->low != a->high || (b && b->low != b->high)) {
        long double b_radius = b ? radius_of(b) : 0;
        radius = radius_of(a) * (fabs(factor) + b_radius) + fabs(a->right) * b_radius;
        sum->radius += radius;
        sum->slight += radius <= slight_share * fabsl(term) ? radius : 0;
    }
    if (term == 0 && radius == 0)
        return;
    if (b) {
        double larger = fabs(a->right) > fabs(factor) ? fabs(a->right) : fabs(factor);
        sum->largest_factor = larger > sum->largest_factor ? larger : sum->largest_factor;
    }
    sum->centre += term;
    sum->magnitude += fabsl(term) + radius;
    sum->squares += term * term;
    sum->count++;
    if (!is_whole(a) || (b && !is_whole(b)))
        sum->specials |= HAS_FRACTION;
    if (final) {
        MPFR_DECL_INIT(product, FINAL_BITS);
        mpfr_set_d(product, a->right, MPFR_RNDN);
        mpfr_mul_d(product, product, factor, MPFR_RNDN);
        mpfr_add(final, final, product, MPFR_RNDN);
    }
}

static void sums_add(total *running, bool is_complex, const ref_value *term,
                     const ref_value *factor) {
    mpfr_ptr re = running->final ? mpc_realref(running->final) : NULL;
    mpfr_ptr im = running->final ? mpc_imagref(running->final) : NULL;
    sum_add(&running->sums[0], re, &term->part[0], factor ? &factor->part[0] : NULL, 1);
    if (is_complex)
        sum_add(&running->sums[1], im, &term->part[1], factor ? &factor->part[0] : NULL, 1);
    if (is_complex && factor) {
        sum_add(&running->sums[0], re, &term->part[1], &factor->part[1], -1);
        sum_add(&running->sums[1], im, &term->part[0], &factor->part[1], 1);
        running->sums[0].apart -= (long double)term->part[1].right * factor->part[1].right;
        running->sums[1].apart += (long double)term->part[0].right * factor->part[1].right;
    }
}

static void product_add(total *running, bool is_complex, const ref_value *term) {
    running_product *product = &running->product;
    ref_range re = term->part[0];
    ref_range im = is_complex ? term->part[1] : range_exactly(0);
    if (!range_is_bounded(&re) || !range_is_bounded(&im)) {
        bool known = !is_complex && range_is_point(&re);
        product->specials |= known ? classify_special(fabs(re.right)) : HAS_UNKNOWN;
        product->centre *= copysign(1, re.right);
        return;
    }
    long double size = is_complex ? hypotl(re.right, im.right) : fabs(re.right);
    long double radius = radius_of(&re) + radius_of(&im);
    product->centre *= wide_complex_of(re.right, im.right);
    product->upper *= size + radius;
    product->large *= fmaxl(1, size + radius);
    product->small *= fminl(1, fmaxl(0, size - radius));
    if (!is_whole(&re) || !is_whole(&im))
        product->specials |= HAS_FRACTION;
    if (running->final) {
        mpc_t factor;
        mpc_init2(factor, 53);
        mpc_set_d_d(factor, re.right, im.right, MPC_RNDNN);
        if (running->count == 0)
            mpc_set_ui(running->final, 1, MPC_RNDNN);
        mpc_mul(running->final, running->final, factor, MPC_RNDNN);
        mpc_clear(factor);
    }
}

static void fold(const ref_node *node, total *running, const ref_value *term) {
    ref_value folded = *term;
    if (running->count > 0 && node->reduction.operation)
        operator_evaluate(node->reduction.operation, (const ref_value *[]){&running->folded, term},
                          &folded);
    else if (running->count > 0 &&
             !(single_applies(&node->how) &&
               apply_single(&node->how, running->folded.part, term->part, folded.part)))
        apply(&node->how, REF_FAST, (const ref_value *[]){&running->folded, term}, &folded);
    running->folded = folded;
}

void total_add(const ref_node *node, total *running, const ref_value *term,
               const ref_value *factor) {
    bool is_complex = ref_types[node->dtype].kind == REF_KIND_COMPLEX;
    if (node->reduction.kind >= TOTAL_ARGMIN) {
        extreme_add(node, running, term);
    } else if (node->reduction.kind == TOTAL_SUM || node->reduction.kind == TOTAL_MEAN) {
        sums_add(running, is_complex, term, factor);
    } else if (node->reduction.kind == TOTAL_PRODUCT) {
        product_add(running, is_complex, term);
    } else if (factor) {
        ref_value product;
        apply(&node->reduction.multiply, REF_FAST, (const ref_value *[]){term, factor}, &product);
        fold(node, running, &product);
    } else {
        fold(node, running, term);
    }
    running->count++;
}

/* The size that partial sums reach if each has its even share of the terms. */
static long double drift_of(const real_sum *sum) {
    return fabsl(sum->centre - sum->apart) + fabsl(sum->apart) + sum->cancelled;
}

/* The sum, with what fp8 matrix units can lose as part of its rounding. */
static real_sum with_fp8_loss(const ref_node *node, real_sum sum) {
    double loss = node->reduction.fp8_loss;
    long double run = fminl(sum.magnitude, FP8_RUN * sum.largest_factor * sum.largest_factor);
    if (loss == 0 || sum.count < 2 || (!(sum.specials & HAS_FRACTION) && run * loss < 2))
        return sum;
    long double cuts = 3 * (long double)sum.count;
    long double cuts_in_run = fminl(cuts, FP8_RUN * (1 + 2.0 / FP8_BLOCK));
    /* A subnormal factor is aligned as if it were the least normal number. */
    long double of_subnormals = cuts * ref_types[REF_E4M3].smallest_normal * sum.largest_factor;
    long double error = loss * (cuts_in_run * sum.magnitude + of_subnormals);
    note_needs_twin(node, error);
    sum.radius += error;
    sum.slight += error;
    sum.specials |= HAS_FRACTION;
    return sum;
}

/* Adds `factor` times a whole sum. */
static void sum_add_scaled(const ref_node *node, real_sum *into, const real_sum *sum,
                           const ref_range *factor, double sign) {
    const ref_type *type = &ref_types[node->dtype];
    if (!factor->numbers_allowed) {
        into->specials |= HAS_NAN;
        return;
    }
    long double uncertainty = radius_of(factor);
    long double size = fabs(factor->right) + uncertainty;
    unsigned infinities = sum->specials & (HAS_PLUS_INFINITY | HAS_MINUS_INFINITY);
    /* A library may skip what it multiplies by zero, and may scale a factor, a product or the sum.
     */
    bool may_overflow =
        sum->magnitude > type->largest || size * sum->largest_factor > type->largest;
    if (!range_is_bounded(factor) || may_overflow ||
        (fabs(factor->right) <= uncertainty && sum->specials & ~(unsigned)HAS_FRACTION)) {
        into->specials |= HAS_UNKNOWN;
        note_needs_twin(node, INFINITY);
        return;
    }
    if (size == 0)
        return;
    bool may_underflow = sum->specials & HAS_FRACTION || !is_whole(factor);
    bool turns = sign * factor->right < 0 && infinities &&
                 infinities != (HAS_PLUS_INFINITY | HAS_MINUS_INFINITY);
    into->specials |= (sum->specials ^ (turns ? HAS_PLUS_INFINITY | HAS_MINUS_INFINITY : 0)) |
                      (is_whole(factor) ? 0 : HAS_FRACTION);
    long double drift = drift_of(into) + size * drift_of(sum);
    into->centre += sign * factor->right * sum->centre;
    into->cancelled = drift - fabsl(into->centre);
    into->slight += size * sum->slight;
    into->squares += size * size * sum->squares;
    into->magnitude += size * sum->magnitude;
    into->radius += size * sum->radius + uncertainty * sum->magnitude;
    if (may_underflow)
        into->radius += (size + sum->largest_factor) * (long double)sum->count * type->smallest;
    into->count += sum->count + (sum->count > 0);
}

static bool is_surely_zero(const ref_range *x) {
    return range_is_bounded(x) && x->low == 0 && x->high == 0;
}

void total_scale(const ref_node *node, total *running, const ref_value *alpha,
                 const ref_value *beta, const ref_value *addend) {
    int parts = ref_types[node->dtype].kind == REF_KIND_COMPLEX ? 2 : 1;
    const real_sum sums[2] = {with_fp8_loss(node, running->sums[0]), running->sums[1]};
    running->sums[0] = running->sums[1] = (real_sum){0};
    if (node->reduction.skips_if_alpha_is_zero && is_surely_zero(&alpha->part[0]) &&
        (parts == 1 || is_surely_zero(&alpha->part[1]))) {
        running->count = 0;
        if (running->final)
            mpc_set_ui(running->final, 0, MPC_RNDNN);
    }
    for (int p = 0; p < parts && running->count > 0; p++)
        for (int q = 0; q < parts; q++)
            sum_add_scaled(node, &running->sums[p ^ q], &sums[p], &alpha->part[q], p && q ? -1 : 1);
    if (running->final && running->count > 0) {
        mpc_t factor;
        mpc_init2(factor, 53);
        mpc_set_d_d(factor, alpha->part[0].right, parts == 2 ? alpha->part[1].right : 0, MPC_RNDNN);
        mpc_mul(running->final, running->final, factor, MPC_RNDNN);
        mpc_clear(factor);
    }
    /* If beta is 0, BLAS must not read the addend. */
    if (beta && (beta->part[0].right != 0 || (parts == 2 && beta->part[1].right != 0)))
        sums_add(running, parts == 2, addend, beta);
    running->count++;
}

void total_merge(const ref_node *node, total *running, const total *later) {
    if (node->reduction.kind == TOTAL_FOLD && later->count > 0)
        fold(node, running, &later->folded);
    if (node->reduction.kind >= TOTAL_ARGMIN)
        extreme_merge(running, later);
    running->count += later->count;
    for (int p = 0; p < 2; p++) {
        running->sums[p].centre += later->sums[p].centre;
        running->sums[p].magnitude += later->sums[p].magnitude;
        running->sums[p].radius += later->sums[p].radius;
        running->sums[p].slight += later->sums[p].slight;
        running->sums[p].squares += later->sums[p].squares;
        running->sums[p].apart += later->sums[p].apart;
        running->sums[p].count += later->sums[p].count;
        running->sums[p].largest_factor =
            fmax(running->sums[p].largest_factor, later->sums[p].largest_factor);
        running->sums[p].specials |= later->sums[p].specials;
    }
    running->product.centre *= later->product.centre;
    running->product.upper *= later->product.upper;
    running->product.large *= later->product.large;
    running->product.small *= later->product.small;
    running->product.specials |= later->product.specials;
}

void note_needs_twin(const ref_node *node, long double radius) {
    double width = fmax((double)radius, DBL_MIN);
    double widest = node->graph->hidden_error;
    while (width > widest &&
           !atomic_compare_exchange_weak(&node->graph->hidden_error, &widest, width)) {
    }
}

long double compounded(int64_t count, long double step) {
    long double linear = (long double)count * step;
    return linear < 0x1p-12L ? linear * (1 + linear / 2)
                             : expm1l((long double)count * log1pl(step));
}

/* What an operation can lose to underflow. */
static long double underflow_step(const ref_node *node) {
    const ref_type *type = &ref_types[node->dtype];
    return node->how.flushes ? type->smallest_normal : type->smallest;
}

static ref_range around_centre(const ref_node *node, const total *running, int part,
                               long double centre, long double radius) {
    wide_real exact = {centre, 0};
    if (running->final)
        exact = wide_from_mpfr(part ? mpc_imagref(running->final) : mpc_realref(running->final));
    radius *= running->final ? 1 + host_share : 1 - host_share;
    ref_range range = range_around(ref_types[node->dtype].part, exact, radius);
    /* The sign of a zero depends on the order and on the starting value. */
    if (range.low <= 0 && range.high >= 0) {
        range_include(&range, -0.0);
        range_include(&range, 0.0);
    }
    return range;
}

/* A mean of finite terms is finite. */
static ref_range mean_range(const ref_node *node, const total *running, int part,
                            long double sum_radius) {
    const ref_type *type = &ref_types[node->dtype];
    long double count = (long double)running->count;
    long double centre = running->sums[part].centre / count;
    long double radius = sum_radius / count;
    if (centre != 0 || radius > 0)
        radius += MEAN_ULPS * ref_ulp(type->part, fabsl(centre) + radius) +
                  (node->how.flushes ? type->smallest_normal : 0);
    if (running->final) {
        mpfr_ptr sum = part ? mpc_imagref(running->final) : mpc_realref(running->final);
        mpfr_div_si(sum, sum, running->count, MPFR_RNDN);
    }
    ref_range range = around_centre(node, running, part, centre, radius);
    range.low = fmax(range.low, -type->largest);
    range.high = fmin(range.high, type->largest);
    return range;
}

static long double lesser(long double a, long double b) {
    return a < b ? a : b;
}

/* The error that rounding may add to a sum, including the rounding of its terms. Each rounding is
 * within `step`, and together they compound to `growth`. */
static long double allowed_error(const ref_node *node, const real_sum *sum, long double growth,
                                 long double step) {
    const reduction *plan = &node->reduction;
    long double rounding = growth * sum->magnitude;
    long double scale = (sum->magnitude + fabsl(sum->centre)) / 2;
    if (plan->of_random_terms) {
        bool has_parts = plan->of_products && ref_types[node->dtype].kind == REF_KIND_COMPLEX;
        long double norm = sqrtl(sum->squares), drift = drift_of(sum);
        long double reach = drift + sum->radius + (has_parts ? 2 : 1) * RANDOM_DEVIATIONS * norm;
        long double of_terms = plan->of_products ? 3 * step * (1 + growth) * sum->magnitude : 0;
        rounding = lesser(rounding, growth * reach + of_terms);
        scale = lesser(scale, drift + norm);
    }
    return lesser(rounding + sum->slight + graph_extra_sum_error(node->graph) * sum->magnitude,
                  ceiling_share * scale);
}

static ref_range sum_finish(const ref_node *node, const total *running, int part) {
    real_sum lossy;
    const real_sum *sum = &running->sums[part];
    /* total_scale has already counted the loss of a sum that it scaled. */
    if (node->reduction.fp8_loss > 0 && !node->reduction.alpha) {
        lossy = with_fp8_loss(node, *sum);
        sum = &lossy;
    }
    const ref_type *type = &ref_types[node->dtype];
    bool of_products = node->reduction.of_products;
    unsigned infinities = sum->specials & (HAS_PLUS_INFINITY | HAS_MINUS_INFINITY);
    bool is_nan = sum->specials & HAS_NAN || infinities == (HAS_PLUS_INFINITY | HAS_MINUS_INFINITY);
    double special = is_nan ? NAN : infinities == HAS_PLUS_INFINITY ? INFINITY : -INFINITY;
    /* BLAS multiplies by an alpha of 1 + 0i, which can turn any complex infinity into NaN. */
    bool is_invalid =
        of_products && type->kind == REF_KIND_COMPLEX &&
        (running->sums[0].specials | running->sums[1].specials) & ~(unsigned)HAS_FRACTION;
    if (is_nan)
        return range_exactly(NAN);
    if (sum->specials & HAS_UNKNOWN || is_invalid)
        return range_anything(infinities ? special : ref_round(type->part, sum->centre));

    bool exact = !(sum->specials & HAS_FRACTION) && !graph_rounds_whole_sums(node->graph) &&
                 sum->magnitude <= (long double)(INT64_C(1) << type->digits);
    int64_t roundings = sum->count == 0 || exact ? 0 : sum->count - !of_products;
    long double step = epsilon_of(type->part) / (node->reduction.on_matrix_units ? 1 : 2);
    long double growth = compounded(roundings, step);
    long double radius = sum->radius;
    if (of_products || node->how.flushes)
        radius += (long double)(roundings + node->how.flushes * sum->count) * underflow_step(node);
    long double any_order =
        radius +
        (roundings > 0 ? (growth + graph_extra_sum_error(node->graph)) * sum->magnitude : 0);
    radius += roundings > 0 ? allowed_error(node, sum, growth, step) - sum->slight : 0;
    long double size = fabsl(sum->centre);
    if (!infinities && any_order > 0 &&
        (any_order >= size || radius * (1 + host_share) >= ceiling_share * size))
        note_needs_twin(node, any_order >= size ? any_order : 0);
    if (node->reduction.kind == TOTAL_MEAN)
        return infinities ? range_exactly(special) : mean_range(node, running, part, radius);
    ref_range range = infinities ? range_exactly(special)
                                 : around_centre(node, running, part, sum->centre, radius);

    /* No partial sum exceeds twice the terms of its sign, however wide the bound above is. */
    long double slack = fminl(any_order, sum->magnitude);
    bool may_rise = (sum->magnitude + sum->centre) / 2 + slack > type->largest && roundings > 0;
    bool may_fall = (sum->magnitude - sum->centre) / 2 + slack > type->largest && roundings > 0;
    if (!infinities && may_rise)
        range_include(&range, INFINITY);
    if (!infinities && may_fall)
        range_include(&range, -INFINITY);
    range.nan_allowed = (may_rise || infinities == HAS_PLUS_INFINITY) &&
                        (may_fall || infinities == HAS_MINUS_INFINITY);
    return range;
}

static void product_finish(const ref_node *node, const total *running, ref_value *result) {
    const running_product *product = &running->product;
    const ref_type *type = &ref_types[node->dtype];
    bool exact = !(product->specials & HAS_FRACTION) &&
                 product->large < (long double)(INT64_C(1) << (type->digits - 1));
    long double step = fmaxl(epsilon_of(type->part) * (type->kind == REF_KIND_COMPLEX ? 1.5 : 0.5),
                             graph_product_roundoff(node->graph));
    long double growth =
        exact ? 0
              : lesser(compounded(running->count - 1, step) + graph_extra_sum_error(node->graph),
                       ceiling_share);
    long double size = cabsl(product->centre);
    bool may_underflow = product->small < type->smallest_normal * (1 + growth);
    bool may_overflow = !(product->large * (1 + growth) <= type->largest);
    long double radius = exact ? 0 : product->upper * growth + fmaxl(0, product->upper - size);
    if (may_underflow && !exact && product->upper != 0)
        radius +=
            2 * (long double)running->count * underflow_step(node) * product->large * (1 + growth);
    result->part[0] = around_centre(node, running, 0, creall(product->centre), radius);
    result->part[1] = around_centre(node, running, 1, cimagl(product->centre), radius);

    bool is_infinite = product->specials & HAS_PLUS_INFINITY;
    bool known = !(product->specials & HAS_UNKNOWN);
    double infinity = copysign(INFINITY, (double)creall(product->centre));
    if (product->specials & HAS_NAN || (is_infinite && known && product->upper == 0)) {
        result->part[0] = range_exactly(NAN);
    } else if (is_infinite && known && product->small > 0) {
        result->part[0] = range_exactly(infinity);
        result->part[0].nan_allowed = may_underflow;
    } else if (may_overflow && known && !may_underflow && type->kind == REF_KIND_REAL &&
               radius < size) {
        range_include(&result->part[0], infinity);
    } else if (is_infinite || !known || may_overflow) {
        result->part[0] = range_anything(is_infinite ? infinity : result->part[0].right);
        result->part[1] = range_anything(result->part[1].right);
        note_needs_twin(node, INFINITY);
    }
    if (radius > 0 && radius >= ceiling_share * size)
        note_needs_twin(node, radius);
}

/* BLAS multiplies each part by the 0 of its alpha, 1 + 0i, and adds that to the other part. */
static void allow_nan_beside_overflow(ref_range parts[2]) {
    for (int p = 0; p < 2; p++)
        if (parts[p].numbers_allowed && (isinf(parts[p].low) || isinf(parts[p].high)))
            parts[!p].nan_allowed = true;
}

void total_finish(const ref_node *node, const total *running, ref_value *result) {
    if (running->count == 0) {
        *result = node->reduction.identity;
    } else if (node->reduction.kind >= TOTAL_ARGMIN) {
        result->whole = extreme_finish(running);
    } else if (node->reduction.kind == TOTAL_FOLD) {
        *result = running->folded;
    } else if (node->reduction.kind == TOTAL_PRODUCT) {
        product_finish(node, running, result);
    } else {
        result->part[0] = sum_finish(node, running, 0);
        if (ref_types[node->dtype].kind != REF_KIND_COMPLEX)
            return;
        result->part[1] = sum_finish(node, running, 1);
        if (node->reduction.of_products)
            allow_nan_beside_overflow(result->part);
    }
}
