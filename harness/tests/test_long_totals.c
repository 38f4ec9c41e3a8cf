/* The bounds of long totals, without a device: a result that is a third short is refused, and what
 * honest orders of addition give is not. */
#include "case/operands.h"
#include "inputs/inputs.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* MPFR is too slow for more terms than this. */
enum { MAX_FINAL_TERMS = 5000, SAMPLES = 3 };

typedef struct {
    const char *text; /* T, N and V stand for the dtype, the length and the values */
    enum { SUM, MEAN, SPREAD, PRODUCT } kind;
    enum { ANY_FLOAT, REAL_ONLY, BLAS_ONLY } dtypes;
} operation;

static const operation operations[] = {
    {"sum(a); a=T[N]:V", SUM, ANY_FLOAT},
    {"sum(a * 0.75, axis=0); a=T[N,2]:V", SUM, ANY_FLOAT},
    {"cumulative_sum(a); a=T[N]:V", SUM, ANY_FLOAT},
    {"mapreduce(a, \"add\", initial=0.5); a=T[N]:V", SUM, ANY_FLOAT},
    {"accumulate(a, \"add\"); a=T[N]:V", SUM, ANY_FLOAT},
    {"dot(a, b); a=T[N]:V; b=T[N]:V", SUM, BLAS_ONLY},
    {"vecdot(a, b); a=T[2,N]:V; b=T[N]:V", SUM, ANY_FLOAT},
    {"a @ b; a=T[2,N]:V; b=T[N,1]:V", SUM, ANY_FLOAT},
    {"tensordot(a, b, axes=1); a=T[N]:V; b=T[N]:V", SUM, ANY_FLOAT},
    {"gemv(-1, a, x, 0.5, y); a=T[1,N]:V; x=T[N]:V; y=T[1]", SUM, BLAS_ONLY},
    {"gemm(0.75, a, b, 0.5, c); a=T[1,N]:V; b=T[N,1]:V; c=T[1,1]", SUM, ANY_FLOAT},
    {"mean(a); a=T[N]:V", MEAN, ANY_FLOAT},
    {"var(a); a=T[N]:V", SPREAD, REAL_ONLY},
    {"std(a, correction=1); a=T[N]:V", SPREAD, REAL_ONLY},
    {"nrm2(a); a=T[N]:V", SPREAD, BLAS_ONLY},
    {"prod(a); a=T[N]:V", PRODUCT, ANY_FLOAT},
    {"cumulative_prod(a); a=T[N]:V", PRODUCT, ANY_FLOAT},
    {"mapreduce(a, \"multiply\"); a=T[N]:V", PRODUCT, ANY_FLOAT},
};

static bool find_bound(const void *context, const char *function, ref_dtype dtype,
                       ref_bound *bound) {
    *bound = (ref_bound){.amount = ref_types[dtype].kind == REF_KIND_REAL ? 0.5 : 2, .source = ""};
    if (strcmp(function, "sin") == 0)
        bound->amount = 1 << 15;
    return true;
}

static int64_t next_random(void) {
    static uint64_t state = 17;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(state >> 32);
}

typedef struct {
    test_case *source;
    ref_profile profile;
    void *storage[MAX_OPERANDS];
    ref_graph *graph;
    ref_node *result;
} oracle;

static void oracle_open(oracle *o, const char *id, double extra_sum_error) {
    problem trouble;
    *o = (oracle){case_parse(id, &trouble),
                  .profile = {.find_bound = find_bound, .extra_sum_error = extra_sum_error}};
    if (!o->source) {
        fail_msg("%s: %s", id, trouble.message);
        abort();
    }
    uint64_t seed = (uint64_t)next_random();
    for (int i = 0; i < o->source->operand_count; i++) {
        const operand *each = &o->source->operands[i];
        placement place = place_array(each->dtype, &each->shape, each->layouts);
        o->storage[i] = or_stop(malloc(placement_bytes(&place)));
        operand_fill(each, seed, &place, o->storage[i]);
    }
    o->graph = ref_graph_new(&o->profile);
    o->result =
        case_bind(o->source, o->source->root, &(binding){o->graph, o->storage, .seed = seed});
    assert_non_null(o->result);
}

static void oracle_close(oracle *o) {
    ref_graph_free(o->graph);
    for (int i = 0; i < o->source->operand_count; i++)
        free(o->storage[i]);
    case_free(o->source);
}

static bool accepts(const oracle *o, ref_precision precision, int64_t index, ref_number got) {
    ref_value allowed;
    ref_evaluate(o->result, precision, &index, 1, &allowed);
    return ref_accepts(ref_node_dtype(o->result), &allowed, got);
}

static ref_number right_value(const oracle *o, int64_t index) {
    ref_value allowed;
    ref_evaluate(o->result, REF_FAST, &index, 1, &allowed);
    return ref_right_value(ref_node_dtype(o->result), &allowed);
}

static ref_number times(const oracle *o, ref_number x, double factor) {
    ref_dtype part = ref_types[ref_node_dtype(o->result)].part;
    return (ref_number){x.kind, 0, ref_round(part, x.re * factor), ref_round(part, x.im * factor)};
}

static bool accepts_fast(const oracle *o, double factor) {
    int64_t size = ref_shape_size(ref_node_shape(o->result));
    ref_dtype dtype = ref_node_dtype(o->result);
    void *got = or_stop(malloc((size_t)size * (size_t)ref_types[dtype].size));
    for (int64_t first = 0; first < size; first += REF_BLOCK) {
        int count = size - first < REF_BLOCK ? (int)(size - first) : REF_BLOCK;
        int64_t indices[REF_BLOCK];
        ref_value allowed[REF_BLOCK];
        for (int i = 0; i < count; i++)
            indices[i] = first + i;
        ref_evaluate(o->result, REF_FAST, indices, count, allowed);
        for (int i = 0; i < count; i++)
            ref_store(
                dtype, got, first + i,
                times(o, ref_right_value(dtype, &allowed[i]), first + i == size - 1 ? factor : 1));
    }
    bool accepts = ref_fast_accept(o->result, got);
    free(got);
    return accepts;
}

/* Returns how many elements it could try. */
static int refuse_short_results(const operation *op, ref_dtype dtype, int64_t length,
                                const char *values, double extra_sum_error) {
    text id = {0};
    for (const char *c = op->text; *c; c++) {
        if (*c == 'N')
            text_add(&id, "%ld", (long)length);
        else if (*c == 'T' || *c == 'V')
            text_add(&id, "%s", *c == 'T' ? ref_types[dtype].name : values);
        else
            text_add(&id, "%c", *c);
    }
    oracle o;
    oracle_open(&o, text_view(&id), extra_sum_error);
    assert_true(ref_prepare(o.graph));
    /* These have terms of about 1 or less, and of either sign. */
    bool cancels = op->kind <= MEAN && (!strcmp(values, "uniform") || !strcmp(values, "normal"));
    double lost_below =
        !cancels ? 0 : sqrt((double)length) * (ref_types[dtype].kind == REF_KIND_COMPLEX ? 2 : 0.5);
    lost_below /= op->kind == MEAN ? (double)length : 1;
    int64_t size = ref_shape_size(ref_node_shape(o.result));
    int tried = 0;
    for (int64_t index = size - 1; index >= 0 && index >= size - SAMPLES; index--) {
        ref_number right = right_value(&o, index);
        double modulus = hypot(right.re, right.im);
        if (!isfinite(modulus) || modulus <= fmax(lost_below, ref_types[dtype].smallest_normal))
            continue;
        tried++;
        assert_true(accepts(&o, REF_FAST, index, right));
        /* The fast range is narrower than MPFR's by under 1%, so it is held to a smaller loss. */
        if (accepts(&o, REF_FAST, index, times(&o, right, 0.7)) ||
            (length <= MAX_FINAL_TERMS &&
             accepts(&o, REF_FINAL, index, times(&o, right, 2.0 / 3))) ||
            (index == size - 1 && size <= 1 << 20 && accepts_fast(&o, 2.0 / 3)))
            fail_msg("%s: element %ld may be a third short", text_view(&id), (long)index);
    }
    oracle_close(&o);
    text_free(&id);
    return tried;
}

static const char *random_values(const operation *op) {
    static const char *const sets[] = {"uniform",  "normal",   "positive",
                                       "negative", "near_one", "ones"};
    return op->kind == PRODUCT ? "near_one" : sets[(size_t)next_random() % COUNT_OF(sets)];
}

static void a_third_short_is_refused_in_every_dtype(void **state) {
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        const operation *op = &operations[i];
        int tried = 0;
        for (ref_dtype dtype = op->dtypes == BLAS_ONLY ? REF_F32 : REF_F16;
             dtype <= (op->dtypes == REAL_ONLY ? REF_F64 : REF_C128); dtype++) {
            for (int bits = 3; bits <= 15; bits += 4)
                tried += refuse_short_results(op, dtype, (1 << bits) + next_random() % (1 << bits),
                                              random_values(op), next_random() % 2 ? 0 : 0x1p-8);
        }
        assert_true(tried >= 8);
    }
}

/* From here on, some order of additions really can lose a third of terms of one sign. */
static void a_third_short_is_refused_among_millions_of_terms(void **state) {
    static const operation one_of_each_bound[] = {
        {"sum(a); a=T[N]:V", SUM, ANY_FLOAT},
        {"cumulative_sum(a); a=T[N]:V", SUM, ANY_FLOAT},
        {"a @ b; a=bf16[1,N]:V; b=bf16[N,1]:V", SUM, ANY_FLOAT},
        {"gemv(-1, a, x, 0.5, y); a=T[1,N]:V; x=T[N]:V; y=T[1]", SUM, BLAS_ONLY},
        {"mean(a); a=bf16[N]:V", MEAN, ANY_FLOAT},
        {"var(a); a=T[N]:V", SPREAD, REAL_ONLY},
        {"nrm2(a); a=T[N]:V", SPREAD, BLAS_ONLY},
        {"prod(a); a=T[N]:near_one", PRODUCT, ANY_FLOAT},
    };
    for (size_t i = 0; i < COUNT_OF(one_of_each_bound); i++)
        assert_true(refuse_short_results(&one_of_each_bound[i], REF_F32,
                                         5000000 + next_random() % 1000, "positive", 0) > 0);
}

static void a_sum_that_stalls_is_not_accepted(void **state) {
    oracle o;
    oracle_open(&o, "sum(ones((25000000,), dtype=f32))", 0);
    assert_false(ref_fast_accept(o.result, &(float){0x1p24F}));
    assert_true(ref_fast_accept(o.result, &(float){25e6F}));
    assert_true(ref_graph_hidden_error(o.graph) > 0);
    oracle_close(&o);
}

/* Each term may be off by 2^-9, and all of that together is over a third of the sum. */
static void rough_terms_stay_under_the_ceiling(void **state) {
    oracle o;
    oracle_open(&o, "sum(sin(a) + 0.001); a=f32[1000000]", 0);
    ref_number right = right_value(&o, 0);
    assert_true(accepts(&o, REF_FAST, 0, times(&o, right, 0.99)));
    assert_false(accepts(&o, REF_FAST, 0, times(&o, right, 0.85)));
    oracle_close(&o);
}

/* Where the ceiling is all that bounds a sum, it can hide lost terms. */
static void a_sum_at_the_ceiling_needs_its_twin(void **state) {
    static const struct {
        const char *id;
        bool needs_twin;
    } cases[] = {{"sum(a); a=f32[1100000]:positive", true},
                 {"sum(a); a=f32[100000]:positive", false}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        oracle o;
        oracle_open(&o, cases[i / 2].id, 0);
        if (i % 2)
            ref_fast_accept(o.result, &(float){0});
        else
            assert_true(ref_prepare(o.graph));
        assert_int_equal(ref_graph_hidden_error(o.graph) > 0, cases[i / 2].needs_twin);
        oracle_close(&o);
    }
}

/* Its twin has few terms that are not zero, so it shows a loss that the ceiling hides. */
static void a_variance_at_the_ceiling_has_a_sharp_twin(void **state) {
    static const struct {
        const char *id;
        bool is_sharp;
    } cases[] = {{"var(a); a=f32[1100000]", false},
                 {"var(a); a=f32[1100000]:integers", false},
                 {"var(a); a=f32[1100000]:sparse", true},
                 {"var(a, axis=0); a=f32[1100000,3]:sparse", true}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        oracle o;
        oracle_open(&o, cases[i].id, 0);
        assert_true(ref_prepare(o.graph));
        ref_number right = right_value(&o, 0);
        assert_int_equal(ref_graph_hidden_error(o.graph) == 0, cases[i].is_sharp);
        assert_int_equal(!accepts(&o, REF_FAST, 0, times(&o, right, 0.998)), cases[i].is_sharp);
        assert_true(accepts(&o, REF_FAST, 0, times(&o, right, 0.9999)));
        assert_false(accepts(&o, REF_FAST, 0, times(&o, right, 1.07)));
        oracle_close(&o);
    }
}

/* Adds each of `lanes` strides one by one, and then the lanes. */
static float added_in_lanes(const oracle *terms, int lanes, bool truncates) {
    float totals[64] = {0}, total = 0;
    for (int64_t i = 0, size = ref_shape_size(ref_node_shape(terms->result)); i < size; i++) {
        double exact = totals[i % lanes] + right_value(terms, i).re;
        float rounded = (float)exact;
        totals[i % lanes] =
            truncates && fabsf(rounded) > fabs(exact) ? nextafterf(rounded, 0) : rounded;
    }
    for (int lane = 0; lane < lanes; lane++)
        total += totals[lane];
    return total;
}

/* Few distinct values repeat their rounding errors. Smooth or periodic ones also have partial sums
 * far beyond their total. */
static void honest_orders_are_accepted(void **state) {
    static const char *const cases[][2] = {
        {"a * 0.1", "; a=f32[1048576]:ones"},
        {"astype(a > 0.4, f32) - 0.3", "; a=f32[1048576]"},
        {"linspace(-1, 1, 1048576, dtype=f32)", ""},
        {"a * 0.0001 + b", "; a=f32[262144,4]; b=f32(0.1, 0.2, 0.4, -0.7)"},
        {"broadcast_to(a - 0.5, (16384, 64))", "; a=f32[64]:positive"},
        {"sort(a)", "; a=f32[262144]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        oracle sum;
        char *id = string_format("sum(%s)%s", cases[i][0], cases[i][1]);
        oracle_open(&sum, id, 0);
        assert_true(ref_prepare(sum.graph));
        oracle terms = sum;
        terms.result = case_bind(sum.source, sum.source->root->first,
                                 &(binding){sum.graph, .storage = sum.storage});
        for (int lanes = 1; lanes <= 64; lanes *= 8)
            if (!accepts(&sum, REF_FAST, 0,
                         (ref_number){.re = added_in_lanes(&terms, lanes, false)}))
                fail_msg("%s is refused in %d lanes", id, lanes);
        oracle_close(&sum);
        free(id);
    }
}

static void matrix_units_may_truncate(void **state) {
    static const char *const sets[] = {"uniform", "positive"};
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        oracle product;
        char *id = string_format(
            "gemm(1, a, b, 0, c); a=bf16[1,524288]:%s; b=bf16[524288,1]:ones; c=f32[1,1]", sets[i]);
        oracle_open(&product, id, 0);
        oracle terms = product;
        terms.result = case_bind(product.source, product.source->root->first->next,
                                 &(binding){product.graph, .storage = product.storage});
        assert_true(
            accepts(&product, REF_FAST, 0, (ref_number){.re = added_in_lanes(&terms, 1, true)}));
        oracle_close(&product);
        free(id);
    }
}

static bool has_random_terms(const char *id) {
    oracle o;
    oracle_open(&o, id, 0);
    bool found = false;
    for (int i = 0; ref_graph_rule(o.graph, i); i++)
        found |= strstr(ref_graph_rule(o.graph, i), "random terms") != NULL;
    oracle_close(&o);
    return found;
}

static void only_independent_terms_count_as_random(void **state) {
    assert_true(has_random_terms("sum(a * b, axis=0); a=f32[99,5]; b=f32(1, 2, 3, 4, 5)"));
    assert_true(has_random_terms("sum(a - max(a)); a=f32[99]:reversed"));
    assert_true(has_random_terms("a.T @ b; a=f32[99,5]; b=f32[3,99,2]"));
    assert_true(has_random_terms("sum(random((99,), dtype=f32) - 0.5)"));
    assert_false(has_random_terms("sum(a + b); a=f32[99,5]; b=f32[5]"));
    assert_false(has_random_terms("sum(reshape(a + b, (-1,))); a=f32[99,5]; b=f32[5]"));
    assert_false(has_random_terms("sum((a + b).T, axis=1); a=f32[99,5]; b=f32[99,1]:spike"));
    assert_false(has_random_terms("sum(a * arange(99)); a=f32[99]"));
    assert_false(has_random_terms("sum(cumulative_sum(a[:9], axis=0)); a=f32[9,50]"));
    assert_false(has_random_terms("sum(a * 0.1); a=f32[99]:ones"));
    assert_false(has_random_terms("sum(sort(a)); a=f32[99]"));
    assert_false(has_random_terms("sum(a); a=f32[99]:edges"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_third_short_is_refused_in_every_dtype),
        cmocka_unit_test(a_third_short_is_refused_among_millions_of_terms),
        cmocka_unit_test(a_sum_that_stalls_is_not_accepted),
        cmocka_unit_test(a_sum_at_the_ceiling_needs_its_twin),
        cmocka_unit_test(a_variance_at_the_ceiling_has_a_sharp_twin),
        cmocka_unit_test(rough_terms_stay_under_the_ceiling),
        cmocka_unit_test(honest_orders_are_accepted),
        cmocka_unit_test(matrix_units_may_truncate),
        cmocka_unit_test(only_independent_terms_count_as_random),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
