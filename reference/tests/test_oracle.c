/* The oracle accepts what is right, rejects what is wrong, and its fast path never accepts more
 * than MPFR does. */
#include <reference/operations.h>

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static ref_bound library_bound;
static ref_graph *graph;

static bool find_bound(const void *context, const char *function, ref_dtype dtype,
                       ref_bound *bound) {
    static const char *const rounded[] = {"add",    "subtract", "multiply",
                                          "divide", "square",   "reciprocal",
                                          "sqrt",   "fma",      "remainder"};
    *bound = library_bound;
    for (size_t i = 0; i < sizeof rounded / sizeof *rounded; i++)
        if (strcmp(function, rounded[i]) == 0 && ref_types[dtype].kind == REF_KIND_REAL)
            *bound = (ref_bound){.amount = 0.5, .source = "IEEE 754"};
    return true;
}

static ref_profile profile = {.find_bound = find_bound};

static int start(void **state) {
    library_bound = (ref_bound){.amount = 4, .source = "the test"};
    profile.flushes_f32 = false;
    graph = ref_graph_new(&profile);
    return 0;
}

static int finish(void **state) {
    ref_graph_free(graph);
    return 0;
}

static ref_node *vector(ref_dtype dtype, const void *elements, int64_t count) {
    return ref_input(graph, dtype, &(ref_shape){1, {count}}, elements, (int64_t[]){1});
}

static ref_node *f32(double value) {
    return ref_full(graph, REF_F32, &(ref_shape){0}, (ref_number){REF_KIND_REAL, 0, value, 0});
}

static ref_node *c64(double re, double im) {
    return ref_full(graph, REF_C64, &(ref_shape){0}, (ref_number){REF_KIND_COMPLEX, 0, re, im});
}

static ref_node *of(const char *function, ref_node *a, ref_node *b) {
    return ref_map(function, (ref_node *[]){a, b, NULL});
}

static ref_node *total(const char *function, ref_node *terms) {
    return ref_reduce(function, terms, NULL, false, REF_NO_DTYPE);
}

static ref_value first_value(ref_node *node, ref_precision precision) {
    ref_value value;
    assert_non_null(node);
    assert_true(ref_prepare(graph));
    ref_evaluate(node, precision, (int64_t[]){0}, 1, &value);
    return value;
}

static bool accepts_pair(ref_node *node, double re, double im) {
    ref_value allowed = first_value(node, REF_FINAL);
    return ref_accepts(
        ref_node_dtype(node), &allowed,
        (ref_number){REF_KIND_COMPLEX, isfinite(re) ? (int64_t)fmod(re, 1e9) : 0, re, im});
}

static bool accepts(ref_node *node, double value) {
    return accepts_pair(node, value, 0);
}

static void accepts_only(ref_node *node, double value) {
    assert_true(accepts(node, value));
    assert_false(accepts(node, ref_step(REF_F32, value, value == INFINITY ? -1 : 1)));
    assert_false(accepts(node, ref_step(REF_F32, value, value == -INFINITY ? 1 : -1)));
    assert_false(accepts(node, NAN));
}

static void rounded_operations_are_judged_by_bits(void **state) {
    accepts_only(of("add", f32(1), f32(0x1p-24)), 1); /* a tie goes to even */
    accepts_only(of("add", f32(0x1.000002p0), f32(0x1p-24)), 0x1.000004p0);
    accepts_only(of("divide", f32(FLT_MIN), f32(2)), 0x1p-127);
    accepts_only(of("multiply", f32(-1), f32(0)), -0.0);
    accepts_only(of("multiply", f32(FLT_MAX), f32(2)), INFINITY);
    accepts_only(of("floor_divide", f32(7), f32(7)), 1);
    accepts_only(of("floor_divide", f32(1), f32(0.1)), 9);
    accepts_only(ref_map("fma", (ref_node *[]){f32(0x1.001p0), f32(0x1.001p0), f32(0x1p-149)}),
                 0x1.002002p0);
}

static void a_bound_in_ulp_counts_from_the_exact_value(void **state) {
    ref_node *sine = of("sin", f32(1e10), NULL);
    double nearest = -0x1.f334c8p-2; /* sin(1e10) is -0.4875060250875107, a little above it */
    assert_true(first_value(sine, REF_FINAL).part[0].right == nearest);
    assert_true(accepts(sine, ref_step(REF_F32, nearest, 4)));
    assert_false(accepts(sine, ref_step(REF_F32, nearest, 5)));
    assert_true(accepts(sine, ref_step(REF_F32, nearest, -3)));
    assert_false(accepts(sine, ref_step(REF_F32, nearest, -4)));

    library_bound.in_steps = true;
    sine = of("sin", f32(1e10), NULL);
    assert_true(accepts(sine, ref_step(REF_F32, nearest, -4)));
    assert_false(accepts(sine, ref_step(REF_F32, nearest, -5)));
}

static void prescribed_values_get_no_slack(void **state) {
    accepts_only(of("sin", f32(-0.0), NULL), -0.0);
    accepts_only(of("exp", f32(0), NULL), 1);
    accepts_only(of("log", f32(1), NULL), 0);
    accepts_only(of("log", f32(0), NULL), -INFINITY);
    accepts_only(of("pow", f32(1), f32(NAN)), 1);
    accepts_only(of("pow", f32(-INFINITY), f32(INFINITY)), INFINITY);
    accepts_only(of("hypot", f32(-3), f32(0)), 3);
    accepts_only(of("exp", f32(100), NULL), INFINITY);
    accepts_only(of("abs", c64(NAN, INFINITY), NULL), INFINITY);
    assert_false(accepts(of("exp", f32(88.72), NULL), INFINITY));
    assert_false(accepts(of("sign", f32(NAN), NULL), 0));
    assert_false(accepts(of("maximum", f32(1), f32(NAN)), 1));
}

static void branch_cuts_follow_the_sign_of_zero(void **state) {
    ref_node *root = of("sqrt", c64(-4, -0.0), NULL);
    assert_true(accepts_pair(root, 0, -2));
    assert_false(accepts_pair(root, 0, 2));
    assert_false(accepts_pair(root, -0.0, -2));
    assert_false(accepts_pair(of("log", c64(1, 1e-5), NULL), 0, 1e-5F));
    assert_false(accepts_pair(of("divide", c64(0, 0), c64(1e-36, 0)), NAN, NAN));
    assert_false(accepts_pair(of("multiply", c64(2, 3), c64(1, -1)), 0x1.400002p2, 1));
    /* The standard leaves the first sign open, and not the second. */
    assert_true(accepts_pair(of("sqrt", c64(-INFINITY, NAN), NULL), NAN, -INFINITY));
    assert_false(accepts_pair(of("sqrt", c64(INFINITY, NAN), NULL), -INFINITY, NAN));
    assert_true(accepts_pair(of("tanh", c64(0, INFINITY), NULL), 0, NAN));
    assert_false(accepts_pair(of("tanh", c64(0, INFINITY), NULL), NAN, NAN));
}

static void uncertainty_carries_through_jumps(void **state) {
    ref_node *about_three = of("log2", f32(8), NULL);
    assert_true(accepts(of("floor", about_three, NULL), 2));
    assert_true(accepts(of("floor", about_three, NULL), 3));
    assert_false(accepts(of("floor", about_three, NULL), 4));
    assert_true(accepts(of("less", about_three, f32(3)), 1));
    assert_false(accepts(of("less", about_three, f32(2.9)), 1));
    assert_true(accepts(of("subtract", about_three, f32(3)), 0x1p-20));
    assert_false(accepts(of("subtract", about_three, f32(3)), 0x1p-19));
}

/* The exact value lies within exp's own error of 464, the tie between 448 and overflow. */
static void e4m3_may_overflow_only_where_its_source_may(void **state) {
    ref_node *uncertain = ref_cast(of("exp", f32(log(464)), NULL), REF_E4M3);
    assert_true(accepts(uncertain, 448) && accepts(uncertain, NAN));
    assert_false(accepts(uncertain, 416));
    ref_node *below = ref_cast(of("exp", f32(log(463)), NULL), REF_E4M3);
    assert_true(accepts(below, 448) && !accepts(below, NAN));
    ref_node *above = ref_cast(of("exp", f32(log(465)), NULL), REF_E4M3);
    assert_true(accepts(above, NAN) && !accepts(above, 448));
}

static void subnormals_are_judged_by_the_claim(void **state) {
    assert_false(accepts(of("multiply", f32(1e-40), f32(1)), 0));
    profile.flushes_f32 = true;
    assert_true(accepts(of("multiply", f32(1e-40), f32(1)), 0));
    assert_true(accepts(of("multiply", f32(1e-40), f32(1e30)), 0));
    assert_false(accepts(of("multiply", f32(FLT_MIN), f32(1)), 0));
}

static void sums_allow_every_order_and_no_lost_term(void **state) {
    ref_node *cancelling = total("sum", vector(REF_F32, (float[]){1e8F, 1.5F, -1e8F}, 3));
    assert_true(accepts(cancelling, 0));
    assert_true(accepts(cancelling, 1.5));
    assert_false(accepts(cancelling, 32));
    assert_true(ref_graph_hidden_error(graph) > 1.5);
    accepts_only(total("prod", vector(REF_F32, (float[]){1e30F, 1e30F, -1}, 3)), -INFINITY);
    assert_false(accepts(total("prod", vector(REF_F32, (float[]){0, INFINITY}, 2)), 0));
    accepts_only(total("sum", vector(REF_F32, (float[]){8e6F, 1, -8e6F}, 3)), 1);
    accepts_only(total("prod", vector(REF_F32, (float[]){2, -3, 7}, 3)), -42);
    accepts_only(total("sum", vector(REF_F32, (float[]){1, INFINITY}, 2)), INFINITY);
    assert_false(accepts(total("max", vector(REF_F32, (float[]){1, NAN, 2}, 3)), 2));
    assert_false(accepts(total("prod", vector(REF_F32, (float[]){1.1F, 1.2F, 1.3F}, 3)), 1.71601));
}

static void a_product_with_the_identity_keeps_every_bit(void **state) {
    ref_node *matrix = ref_full(graph, REF_F32, &(ref_shape){2, {128, 128}},
                                (ref_number){REF_KIND_REAL, 0, 0x1.234566p0, 0});
    ref_node *product = ref_matmul(matrix, ref_eye(graph, REF_F32, 128, 128, 0));
    accepts_only(product, 0x1.234566p0);
    assert_true(first_value(product, REF_FAST).part[0].high == 0x1.234566p0);
}

static ref_node *times_three(const float *parts) {
    static const float three[] = {3, 0};
    return ref_matmul(vector(REF_C64, parts, 1), vector(REF_C64, three, 1));
}

static void a_complex_product_may_be_nan_only_beside_a_part_that_overflows(void **state) {
    static const float one_huge[] = {-3e38F, 1}, both_huge[] = {3e38F, 3e38F}, large[] = {1e38F, 1};
    ref_node *product = times_three(one_huge);
    assert_true(accepts_pair(product, -INFINITY, 3));
    assert_true(accepts_pair(product, -INFINITY, NAN));
    assert_false(accepts_pair(product, -INFINITY, 4));
    assert_false(accepts_pair(product, NAN, 3));
    assert_true(accepts_pair(times_three(both_huge), NAN, NAN));
    assert_true(accepts_pair(times_three(large), 3 * 1e38F, 3));
    assert_false(accepts_pair(times_three(large), 3 * 1e38F, NAN));
}

static void statistics_allow_no_overflow_and_no_cancellation(void **state) {
    static const float huge[] = {3e38F, 3e38F}, offset[] = {10001, 10002, 10003},
                       sides[] = {3e20F, 4e20F};
    assert_true(accepts(total("mean", vector(REF_F32, huge, 2)), 3e38F));
    assert_false(accepts(total("mean", vector(REF_F32, huge, 2)), INFINITY));
    ref_node *variance = ref_spread(vector(REF_F32, offset, 3), NULL, 1, false, false);
    assert_true(accepts(variance, 1));
    assert_false(accepts(variance, 1.00001));
    assert_false(accepts(variance, 0));
    assert_true(accepts(ref_nrm2(vector(REF_F32, sides, 2)), 5e20F));
    assert_false(accepts(ref_nrm2(vector(REF_F32, sides, 2)), INFINITY));
}

static void an_inexact_alpha_still_bounds_its_product(void **state) {
    static const float two[] = {2};
    ref_node *scaled = ref_scal(of("sin", f32(1), NULL), vector(REF_F32, two, 1));
    assert_true(accepts(scaled, 2 * sinf(1)));
    assert_false(accepts(scaled, 2.00001 * sinf(1)));
}

static void magnitudes_have_one_sum_and_one_first_largest(void **state) {
    static const float tied[] = {1, -5, 5}, open[] = {1, NAN};
    assert_true(accepts(ref_asum(vector(REF_F32, tied, 3)), 11));
    assert_false(accepts(ref_asum(vector(REF_F32, tied, 3)), 1));
    assert_true(accepts(ref_iamax(vector(REF_F32, tied, 3)), 1));
    assert_false(accepts(ref_iamax(vector(REF_F32, tied, 3)), 2));
    assert_null(ref_iamax(vector(REF_F32, open, 2)));
    assert_int_equal(ref_graph_error(graph)->kind, REF_ERROR_UNDECIDED);
}

static void an_order_is_judged_only_as_far_as_it_is_known(void **state) {
    static const float apart[] = {0.5F, 1, 0.25F}, close[] = {1, 0x1.000002p0F};
    assert_false(accepts(total("argmax", of("sin", vector(REF_F32, apart, 3), NULL)), 0));
    assert_true(accepts(total("argmax", of("sin", vector(REF_F32, close, 2), NULL)), 0));
    assert_false(accepts(total("argmax", vector(REF_F32, close, 2)), 0));
    assert_null(ref_argsort(of("sin", vector(REF_F32, close, 2), NULL), 0, false));
    assert_int_equal(ref_graph_error(graph)->kind, REF_ERROR_UNDECIDED);
}

/* Past 2^22 elements a scan keeps only checkpoints. */
static void a_long_scan_has_the_serial_values(void **state) {
    const int64_t length = (1 << 22) + 77;
    ref_node *range = ref_arange(graph, REF_I64, (ref_number){REF_KIND_INTEGER, 0, 0, 0},
                                 (ref_number){REF_KIND_INTEGER, length, (double)length, 0},
                                 (ref_number){REF_KIND_INTEGER, 1, 1, 0});
    ref_node *sums = ref_cumulative("sum", range, NULL, REF_NO_DTYPE, false);
    const int64_t indices[] = {0, 1, 67, 68, 69, 135, 136, 1000003, length - 2, length - 1};
    ref_value values[10];
    assert_true(ref_prepare(graph));
    ref_evaluate(sums, REF_FAST, indices, 10, values);
    for (int i = 0; i < 10; i++)
        assert_true(values[i].whole.low == indices[i] * (indices[i] + 1) / 2 &&
                    values[i].whole.high == values[i].whole.low);
}

static uint64_t next_random(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> 11;
}

static double random_real(ref_dtype dtype) {
    static const double specials[] = {0, 1, 2, 0.5, INFINITY, NAN};
    double sign = next_random() >> 20 & 1 ? -1 : 1;
    int spread = next_random() >> 20 & 1 ? 6 : ref_types[dtype].part == REF_F32 ? 150 : 1075;
    if ((next_random() >> 20) % 8 == 0)
        return sign * specials[(next_random() >> 20) % 6];
    return sign * ldexp(1 + 0x1p-53 * (double)next_random(),
                        (int)((next_random() >> 20) % (uint64_t)(2 * spread)) - spread);
}

static ref_node *random_array(ref_dtype dtype, const ref_shape *shape, void *elements, bool tame) {
    for (int64_t i = 0; i < ref_shape_size(shape); i++) {
        double re = tame ? 0x1p-52 * (double)next_random() - 1 : random_real(dtype);
        double im = tame ? 0x1p-52 * (double)next_random() - 1 : random_real(dtype);
        ref_store(dtype, elements, i, (ref_number){REF_KIND_COMPLEX, 0, re, im});
    }
    return ref_input(graph, dtype, shape, elements, (int64_t[]){shape->extent[1], 1});
}

/* Returns how many elements the fast path was sure of the right value for. */
static int64_t compare_precisions(const char *name, ref_node *node, int64_t step) {
    ref_dtype dtype = ref_node_dtype(node);
    int64_t agreed = 0;
    assert_true(ref_prepare(graph));
    for (int64_t i = 0; i < ref_shape_size(ref_node_shape(node)); i += step) {
        ref_value fast, final;
        ref_evaluate(node, REF_FAST, &i, 1, &fast);
        ref_evaluate(node, REF_FINAL, &i, 1, &final);
        agreed += ref_accepts(dtype, &fast, ref_right_value(dtype, &final));
        for (int p = 0; dtype >= REF_F16 && p <= (ref_types[dtype].kind == REF_KIND_COMPLEX); p++) {
            const ref_range *a = &fast.part[p];
            ref_value part = {.part = {final.part[p]}};
            bool inside =
                !a->numbers_allowed || (ref_accepts(REF_F64, &part, (ref_number){.re = a->low}) &&
                                        ref_accepts(REF_F64, &part, (ref_number){.re = a->high}));
            if (!inside || a->nan_allowed > final.part[p].nan_allowed)
                fail_msg("%s %s, element %d: the fast path allows %a to %a, and MPFR %a to %a",
                         name, ref_types[dtype].name, (int)i, a->low, a->high, final.part[p].low,
                         final.part[p].high);
        }
    }
    return agreed;
}

static void the_fast_path_stays_inside_mpfr(void **state) {
    enum { SAMPLES = 1500 };
    static double elements[3][2 * SAMPLES];
    int compared = 0;
    for (int f = 0; ref_function_name(f); f++) {
        for (ref_dtype dtype = REF_F32; dtype <= REF_C128; dtype++) {
            ref_shape shape = {
                2, {1, ref_types[dtype].kind == REF_KIND_COMPLEX ? SAMPLES / 5 : SAMPLES}};
            ref_graph_free(graph);
            graph = ref_graph_new(&profile);
            library_bound =
                (ref_bound){f % 2 ? 2 : 8, dtype == REF_F64 && f % 3 == 0, .source = "the test"};
            ref_node *arguments[3];
            for (int n = 0; n < 3; n++)
                arguments[n] = random_array(dtype, &shape, elements[n], false);
            if (strstr("ldexp pown rootn", ref_function_name(f)) &&
                ref_function_arity(ref_function_name(f)) == 2 &&
                strcmp(ref_function_name(f), "pow") != 0)
                arguments[1] = ref_integers(graph, (ref_stream){0}, REF_I32, &shape, -300, 300, 1);
            ref_node *node = ref_map(ref_function_name(f), arguments);
            if (node)
                assert_true(compare_precisions(ref_function_name(f), node, 1) >
                            shape.extent[1] * 9 / 10);
            compared += node != NULL;
        }
    }
    assert_true(compared > 190);
}

/* Results up to 4 steps from the right one, under each kind of bound. */
static void the_fast_path_accepts_nothing_that_mpfr_rejects(void **state) {
    static const ref_bound bounds[] = {{2, false, .source = "ULP"},
                                       {2, true, .source = "steps"},
                                       {0.5, false, .source = "rounded"}};
    int accepted = 0, right = 0;
    for (int trial = 0; ref_function_name(trial / 24); trial++) {
        float x[REF_BLOCK], got[REF_BLOCK], errors[REF_BLOCK];
        ref_value final[REF_BLOCK];
        ref_graph_free(graph);
        graph = ref_graph_new(&profile);
        library_bound = bounds[trial % 3];
        ref_node *input = random_array(REF_F32, &(ref_shape){2, {1, REF_BLOCK}}, x, trial % 2);
        ref_node *node = ref_function_arity(ref_function_name(trial / 24)) == 1
                             ? of(ref_function_name(trial / 24), input, NULL)
                             : NULL;
        if (!node || !ref_can_fast_accept_f32(node))
            continue;
        for (int64_t i = 0; i < REF_BLOCK; i++) {
            ref_evaluate(node, REF_FINAL, &i, 1, &final[i]);
            got[i] = (float)ref_step(REF_F32, final[i].part[0].right, i % 9 - 4);
        }
        uint64_t unsure = ref_fast_accept_f32(node, 0, REF_BLOCK, got, errors);
        for (int i = 0; i < REF_BLOCK; i++) {
            bool allowed = ref_accepts(REF_F32, &final[i], (ref_number){.re = got[i]});
            double error = ref_error_in_ulps(REF_F32, &final[i].part[0], got[i]);
            right += allowed;
            accepted += !(unsure >> i & 1);
            /* A whole number may be in the unit from the wrong side of a power of two. */
            if (!(unsure >> i & 1) && (!allowed || (error > 0 && errors[i] != floorf(errors[i]) &&
                                                    fabs(error - errors[i]) > 0.01)))
                fail_msg("%s(%a): the screen takes %a as %g ULP off", ref_function_name(trial / 24),
                         x[i], got[i], errors[i]);
        }
    }
    assert_true(accepted > right * 8 / 10 && right > 10000);
}

static void built_ins_have_their_specifications_values(void **state) {
    accepts_only(of("atan2pi", f32(INFINITY), f32(-INFINITY)), 0.75);
    accepts_only(of("tanpi", f32(1), NULL), -0.0);
    accepts_only(of("tanpi", f32(1.5), NULL), -INFINITY);
    accepts_only(of("fract_fraction", f32(-0x1p-40), NULL), 0x1.fffffep-1);
    assert_true(accepts(of("powr", f32(-2), f32(3)), NAN));
    accepts_only(ref_convert(f32(-0x1p-149), REF_F32, "rtz", false), -0x1p-149);
    /* These are from tables of the functions. */
    assert_true(accepts(of("erfinv", f32(0.5), NULL), 0.4769362762F));
    assert_true(accepts(of("normcdfinv", f32(0.975), NULL), 1.959964F + 4e-7F));
    assert_true(accepts(of("erfcx", f32(1), NULL), 0.4275835762F));
    assert_true(accepts(of("cyl_bessel_i1", f32(2), NULL), 1.590636855F));
}

static void fast_totals_stay_inside_mpfr(void **state) {
    enum { SIDE = 110, STEP = 97 };
    static double elements[2][2 * SIDE * SIDE];
    for (ref_dtype dtype = REF_F32; dtype <= REF_C128; dtype++) {
        ref_node *a = random_array(dtype, &(ref_shape){2, {SIDE, SIDE}}, elements[0], true);
        ref_node *b = random_array(dtype, &(ref_shape){2, {SIDE, SIDE}}, elements[1], true);
        ref_node *number = ref_constant(graph, (ref_number){REF_KIND_REAL, 0, -0.3, 0});
        const ref_shape columns = {1, {0}};
        assert_int_equal(compare_precisions("gemm", ref_gemm(number, a, b, number, a), STEP),
                         SIDE * SIDE / STEP + 1);
        assert_int_equal(
            compare_precisions("scan", ref_cumulative("sum", a, &(int64_t){1}, dtype, false), STEP),
            SIDE * SIDE / STEP + 1);
        assert_int_equal(
            compare_precisions("mean", ref_reduce("mean", a, &columns, false, REF_NO_DTYPE), 1),
            SIDE);
        assert_int_equal(compare_precisions("nrm2", ref_nrm2(ref_select(a, 0, 3)), 1), 1);
        for (int root = 0; root < 2; root++)
            assert_int_equal(
                compare_precisions("spread",
                                   ref_spread(of("real", a, NULL), &columns, 1, false, root), 1),
                SIDE);
        assert_int_equal(compare_precisions("matmul", ref_matmul(a, b), STEP),
                         SIDE * SIDE / STEP + 1);
        assert_int_equal(compare_precisions("sum",
                                            ref_reduce("sum", of("sin", a, NULL),
                                                       &(ref_shape){1, {0}}, false, dtype),
                                            1),
                         SIDE);
        assert_int_equal(compare_precisions(
                             "prod", ref_reduce("prod", a, &(ref_shape){1, {1}}, false, dtype), 1),
                         SIDE);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, finish)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(rounded_operations_are_judged_by_bits),
        TEST(a_bound_in_ulp_counts_from_the_exact_value),
        TEST(prescribed_values_get_no_slack),
        TEST(branch_cuts_follow_the_sign_of_zero),
        TEST(uncertainty_carries_through_jumps),
        TEST(e4m3_may_overflow_only_where_its_source_may),
        TEST(subnormals_are_judged_by_the_claim),
        TEST(sums_allow_every_order_and_no_lost_term),
        TEST(a_product_with_the_identity_keeps_every_bit),
        TEST(a_complex_product_may_be_nan_only_beside_a_part_that_overflows),
        TEST(statistics_allow_no_overflow_and_no_cancellation),
        TEST(magnitudes_have_one_sum_and_one_first_largest),
        TEST(an_order_is_judged_only_as_far_as_it_is_known),
        TEST(an_inexact_alpha_still_bounds_its_product),
        TEST(a_long_scan_has_the_serial_values),
        TEST(the_fast_path_stays_inside_mpfr),
        TEST(fast_totals_stay_inside_mpfr),
        TEST(the_fast_path_accepts_nothing_that_mpfr_rejects),
        TEST(built_ins_have_their_specifications_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
