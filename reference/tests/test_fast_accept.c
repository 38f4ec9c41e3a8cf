/* The oracle's ways with large arrays. ref_fast_accept accepts right results, and nothing that MPFR
 * rejects. */
#include <reference/extensions.h>
#include <reference/operations.h>

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { MOST_ELEMENTS = 1 << 20 };

static bool find_bound(const void *context, const char *function, ref_dtype dtype,
                       ref_bound *bound) {
    bool rounded = strstr("add subtract multiply divide square sqrt fma", function);
    *bound = (ref_bound){.amount = rounded ? 0.5 : 4, .source = "the test"};
    return true;
}

static const ref_profile profile = {.find_bound = find_bound};
static ref_graph *graph;
static int64_t storage[3][MOST_ELEMENTS], result[MOST_ELEMENTS];

static uint64_t next_random(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state ^ state >> 32;
}

/* Stored by columns. Floats are below 1 and of many sizes, unless they are `whole`. */
static ref_node *matrix(int number, ref_dtype dtype, int64_t rows, int64_t columns, bool whole) {
    for (int64_t i = 0; i < rows * columns; i++) {
        int64_t bits = (int64_t)next_random();
        double real = whole ? (double)(bits % 3) : ldexp((double)bits, -63 - (int)(bits & 7));
        ref_store(dtype, storage[number], i,
                  dtype == REF_BOOL  ? (ref_number){REF_KIND_BOOL, bits & 1, (double)(bits & 1), 0}
                  : dtype <= REF_U64 ? (ref_number){REF_KIND_INTEGER, bits >> (bits & 63), 0, 0}
                                     : (ref_number){REF_KIND_REAL, 0, real, 0});
    }
    return ref_input(graph, dtype, &(ref_shape){2, {rows, columns}}, storage[number],
                     (int64_t[]){1, rows});
}

static void start_graph(void) {
    if (graph)
        ref_graph_free(graph);
    graph = ref_graph_new(&profile);
}

static ref_number moved(ref_dtype dtype, ref_number x, int64_t steps) {
    if (dtype > REF_U64)
        return (ref_number){x.kind, 0, ref_step(dtype, x.re, steps), 0};
    return (ref_number){x.kind, x.integer + steps, x.re == 0, 0};
}

/* Says whether it vouches for the right values. Then it moves some of them, one at a time. */
static bool try_node(const char *name, ref_node *node, int moves) {
    static const int64_t distances[] = {1, -1, 2, -3, 5, 17, -300, 4000};
    if (!node)
        return false;
    ref_dtype dtype = ref_node_dtype(node);
    int64_t size = ref_shape_size(ref_node_shape(node));
    ref_value allowed;
    assert_true(ref_prepare(graph));
    for (int64_t i = 0; i < size; i++) {
        ref_evaluate(node, REF_FAST, &i, 1, &allowed);
        ref_store(dtype, result, i, ref_right_value(dtype, &allowed));
    }
    if (!ref_fast_accept(node, result))
        return false;
    for (int move = 0; move < moves; move++) {
        int64_t i = move == 0 ? size - 1 : (int64_t)(next_random() % (uint64_t)size);
        ref_number right = ref_load(dtype, result, i);
        ref_store(dtype, result, i, moved(dtype, right, distances[move % 8]));
        if (ref_fast_accept(node, result)) {
            ref_evaluate(node, REF_FINAL, &i, 1, &allowed);
            if (!ref_accepts(dtype, &allowed, ref_load(dtype, result, i)))
                fail_msg("%s of %s: element %ld is wrong", name, ref_types[dtype].name, (long)i);
        }
        ref_store(dtype, result, i, right);
    }
    return true;
}

static void functions_and_casts(void **state) {
    static const char *const always[] = {"add", "multiply", "maximum", "less"};
    int accepted_count = 0;
    for (ref_dtype dtype = REF_BOOL; dtype <= REF_F64; dtype++) {
        for (int f = 0; ref_function_name(f); f++) {
            const char *name = ref_function_name(f);
            start_graph();
            ref_node *x[] = {matrix(0, dtype, 5, 9, false), matrix(1, dtype, 1, 9, false),
                             matrix(2, dtype, 5, 1, false)};
            bool accepted = !ref_function_is_builtin(name) && try_node(name, ref_map(name, x), 16);
            for (size_t i = 0; i < sizeof always / sizeof *always; i++)
                assert_true(accepted || strcmp(name, always[i]) != 0);
            accepted_count += accepted;
        }
        for (ref_dtype other = REF_BOOL; other <= REF_F64; other++) {
            start_graph();
            ref_node *x[] = {matrix(0, dtype, 40, 41, false), matrix(1, other, 40, 41, false),
                             NULL};
            accepted_count += try_node("a cast", ref_cast(x[0], other), 16);
            accepted_count += try_node("a comparison", ref_map("less", x), 16);
        }
    }
    assert_true(accepted_count > 600);
}

static void reductions_and_scans(void **state) {
    static const char *const names[] = {"sum", "max", "min", "argmax", "argmin", "any"};
    static const int64_t shapes[][2] = {{2, 700}, {3, 50}, {33, 70}};
    for (ref_dtype dtype = REF_BOOL; dtype <= REF_F64; dtype++) {
        for (int trial = 0; trial < 3 * 2 * 2; trial++) {
            bool whole = trial % 2, may_round = dtype <= REF_U64 || dtype == REF_F32;
            const int64_t *shape = shapes[trial / 4], axis = trial / 2 % 2;
            for (size_t n = 0; n < sizeof names / sizeof *names; n++) {
                start_graph();
                ref_node *total = ref_reduce(names[n], matrix(0, dtype, shape[0], shape[1], whole),
                                             &(ref_shape){1, {axis}}, false, REF_NO_DTYPE);
                assert_true(try_node(names[n], total, 16) || (n == 0 && !whole && !may_round));
            }
            start_graph();
            ref_node *scan = ref_cumulative("sum", matrix(0, dtype, shape[0], shape[1], whole),
                                            &axis, REF_NO_DTYPE, false);
            assert_true(try_node("a scan", scan, 16) || (!whole && !may_round));
        }
    }
}

/* A column of elements at a time must give what one element at a time does. */
static void joins_rolls_and_gathers(void **state) {
    for (ref_dtype dtype = REF_BOOL; dtype <= REF_F64; dtype++) {
        for (int64_t axis = 0; axis < 2; axis++) {
            start_graph();
            ref_node *x[] = {matrix(0, dtype, 37, 31, false), matrix(1, dtype, 37, 31, false),
                             NULL};
            ref_node *three = ref_constant(graph, (ref_number){REF_KIND_INTEGER, 3, 3, 0});
            ref_node *order = ref_argsort(x[1], axis, false);
            ref_node *nodes[] = {ref_concat(3, (ref_node *[]){x[0], x[1], x[0]}, &axis),
                                 ref_stack(2, x, 2 * axis),
                                 ref_roll(x[0], &(ref_shape){1, {5}}, &(ref_shape){1, {axis}}),
                                 ref_tile(x[0], &(ref_shape){2, {2 - axis, 1 + axis}}),
                                 ref_repeat(x[0], three, &axis),
                                 ref_take_along_axis(x[0], order, axis),
                                 ref_assign(x[0], ref_slice(ref_places(x[0]), (int)axis, 1, 30, 2),
                                            ref_slice(x[1], (int)axis, 0, 15, 1))};
            for (size_t n = 0; n < sizeof nodes / sizeof(ref_node *); n++)
                assert_true(try_node("a pick", nodes[n], 16));
        }
    }
}

/* Many outputs advance together. An infinity sends only some of the terms by way of ranges. */
static void quick_spreads_lie_just_inside_the_final_ones(void **state) {
    static const int64_t shapes[][3] = {{37, 300, 0}, {37, 300, 1}, {3, 270001, 1}};
    for (int trial = 0; trial < 3 * 2 * 2; trial++) {
        ref_dtype dtype = trial % 2 ? REF_F64 : REF_F32;
        const int64_t *shape = shapes[trial / 4];
        start_graph();
        ref_node *x = matrix(0, dtype, shape[0], shape[1], false);
        ref_store(dtype, storage[0], 5000, (ref_number){REF_KIND_REAL, 0, INFINITY, 0});
        const ref_shape axes = {1, {shape[2]}};
        ref_node *node = trial / 2 % 2 ? ref_vector_norm(x, &axes, false, 2)
                                       : ref_spread(x, &axes, 1, false, false);
        assert_true(ref_prepare(graph));
        int special = 0;
        for (int64_t i = 0; i < ref_shape_size(ref_node_shape(node)); i++) {
            ref_value quick, final;
            ref_evaluate(node, REF_FAST, &i, 1, &quick);
            ref_evaluate(node, REF_FINAL, &i, 1, &final);
            const ref_range *inner = quick.part, *outer = final.part;
            assert_int_equal(isfinite(inner->right), isfinite(outer->right));
            special += !isfinite(inner->right);
            assert_true(!isfinite(inner->right) ||
                        (inner->low >= outer->low && inner->high <= outer->high &&
                         inner->high - inner->low >= 0.9 * (outer->high - outer->low)));
        }
        assert_int_equal(special, 1);
    }
}

/* These are shared out among threads in chunks. */
static void long_totals(void **state) {
    static const ref_dtype dtypes[] = {REF_I8, REF_F32};
    for (int trial = 0; trial < 2; trial++) {
        start_graph();
        ref_node *line = matrix(0, dtypes[trial], 1, 600011, true);
        assert_true(try_node("sum", ref_reduce("sum", line, NULL, false, REF_NO_DTYPE), 2));
        assert_true(try_node("argmax", ref_reduce("argmax", line, NULL, false, REF_NO_DTYPE), 2));
        ref_node *lines = matrix(1, dtypes[trial], 3, 50021, true);
        assert_true(try_node("a scan",
                             ref_cumulative("sum", lines, &(int64_t){1}, REF_NO_DTYPE, false), 8));
    }
}

/* Both zeros are among the values, and most values come many times. */
static void long_sorts_are_ordered_and_stable(void **state) {
    static const ref_dtype dtypes[] = {REF_F32, REF_I8, REF_U64, REF_F16};
    for (int trial = 0; trial < 4; trial++) {
        const int64_t length = trial % 2 ? 77 : 200003, rows = 600009 / length;
        const int direction = trial / 2 ? -1 : 1;
        start_graph();
        ref_node *x = matrix(0, dtypes[trial], rows, length, true);
        x = trial == 0
                ? ref_map("multiply", (ref_node *[]){x, matrix(1, REF_F32, 1, length, true), NULL})
                : x;
        ref_node *order = ref_argsort(x, 1, direction < 0), *sorted = ref_sort(x, 1, direction < 0);
        long double before = 0;
        for (int64_t i = 0, earlier = 0; i < rows * length; i++) {
            ref_value place, value, picked;
            ref_evaluate(order, REF_FAST, &i, 1, &place);
            int64_t from = i - i % length + (int64_t)place.whole.right;
            ref_evaluate(x, REF_FAST, &from, 1, &picked);
            ref_evaluate(sorted, REF_FAST, &i, 1, &value);
            ref_number number = ref_right_value(dtypes[trial], &picked);
            long double now =
                direction *
                (number.kind == REF_KIND_REAL ? number.re : (long double)number.integer);
            assert_true(place.whole.right >= 0 && place.whole.right < length);
            assert_true(ref_accepts(dtypes[trial], &value, number));
            assert_true(i % length == 0 || now > before || (now == before && from > earlier));
            before = now;
            earlier = from;
        }
    }
}

static void unique_counts_of_a_long_array(void **state) {
    enum { SIZE = 600011 };
    static const ref_dtype dtypes[] = {REF_I8, REF_F32};
    for (int trial = 0; trial < 2; trial++) {
        int64_t counts[256] = {0}, distinct = 0;
        start_graph();
        ref_node *node = ref_unique(matrix(0, dtypes[trial], 1, SIZE, true), REF_COUNTS);
        for (int64_t i = 0; i < SIZE; i++)
            counts[128 + (int)ref_load(dtypes[trial], storage[0], i).re]++;
        for (int value = 0; value < 256; value++)
            if (counts[value] > 0)
                counts[distinct++] = counts[value];
        assert_int_equal(ref_shape_size(ref_node_shape(node)), distinct);
        assert_true(ref_fast_accept(node, counts));
    }
}

static double hidden_error_of(int64_t terms, bool whole, bool rough) {
    start_graph();
    ref_node *line = matrix(0, REF_F32, 1, terms, whole);
    line = rough ? ref_map("sin", (ref_node *[]){line, NULL, NULL}) : line;
    ref_node *sum = ref_reduce("sum", line, NULL, false, REF_NO_DTYPE);
    float total = 0;
    for (int64_t i = 0; i < terms; i++)
        total += (float)(rough ? sin(ref_load(REF_F32, storage[0], i).re)
                               : ref_load(REF_F32, storage[0], i).re);
    assert_true(ref_fast_accept(sum, &total));
    double noted = ref_graph_hidden_error(graph);
    assert_true(ref_prepare(graph));
    assert_true(ref_graph_hidden_error(graph) <= 1.01 * noted);
    return noted;
}

/* Or else a long sum would pass without its exact twin. */
static void a_bound_that_accepts_zero_is_noted(void **state) {
    assert_true(hidden_error_of(500000, false, false) > 1);
    assert_true(hidden_error_of(500000, false, true) > 1);
    assert_true(hidden_error_of(500000, true, false) == 0);
    assert_true(hidden_error_of(9, false, false) == 0);
}

static void what_is_not_finite_is_left_to_the_ranges(void **state) {
    start_graph();
    ref_node *copy = matrix(0, REF_F16, 1, 1, false);
    memcpy(storage[0], &(uint16_t){0x7c00}, sizeof(uint16_t));
    assert_false(ref_fast_accept(copy, storage[0]));
    assert_false(ref_fast_accept(ref_empty(graph, REF_F32, &(ref_shape){0}), &(float){0}));
}

static bool bound_is_in_steps;

static bool find_either_bound(const void *context, const char *function, ref_dtype dtype,
                              ref_bound *bound) {
    find_bound(context, function, dtype, bound);
    bound->in_steps = bound_is_in_steps;
    return true;
}

/* How many steps an end of the quick range falls short of MPFR's, up to `most`. */
static int steps_short(double quick, double final, int direction, int most) {
    int steps = 0;
    for (; steps < most && quick != final; steps++)
        quick = ref_step(REF_F32, quick, direction);
    return steps;
}

/* The argument is a point, a range that is broadcast, or a wide range, which may hold zero. */
static void quick_f32_ranges_lie_just_inside_the_final_ones(void **state) {
    static const ref_profile either = {.find_bound = find_either_bound};
    int compared = 0, close = 0;
    for (int trial = 0; trial < 6; trial++) {
        bound_is_in_steps = trial % 2;
        for (int f = 0; ref_function_name(f); f++) {
            const char *name = ref_function_name(f);
            ref_graph_free(graph);
            graph = ref_graph_new(&either);
            ref_node *x = matrix(0, REF_F32, 4, trial / 2 == 1 ? 1 : 16, false);
            ref_node *y = matrix(1, REF_F32, 4, 16, false);
            x = trial < 2 ? x : ref_map("sinh", (ref_node *[]){x, NULL, NULL});
            y = trial < 4 ? y : ref_map("sin", (ref_node *[]){y, NULL, NULL});
            x = trial < 4 ? x : ref_map("subtract", (ref_node *[]){x, y, NULL});
            ref_node *node =
                ref_function_is_builtin(name) ? NULL : ref_map(name, (ref_node *[]){x, y, y});
            if (!node || ref_node_dtype(node) != REF_F32)
                continue;
            int64_t indices[REF_BLOCK];
            ref_value quick[REF_BLOCK], final;
            int count = (int)ref_shape_size(ref_node_shape(node));
            for (int i = 0; i < count; i++)
                indices[i] = i;
            ref_evaluate(node, REF_FAST, indices, count, quick);
            for (int i = 0; i < count; i++) {
                ref_evaluate(node, REF_FINAL, &indices[i], 1, &final);
                const ref_range *inner = quick[i].part, *outer = final.part;
                if (!inner->numbers_allowed)
                    continue;
                /* The host's fma gives no exact value. */
                float drift = strcmp(name, "fma") == 0 ? 0 : inner->excess - outer->excess;
                if (inner->low < outer->low || inner->high > outer->high ||
                    inner->right != outer->right || fabsf(drift) > 0.01F)
                    fail_msg("%s, in trial %d, differs at element %d", name, trial, i);
                compared++;
                close += steps_short(inner->low, outer->low, -1, 2) < 2 &&
                         steps_short(inner->high, outer->high, 1, 2) < 2;
            }
        }
    }
    assert_true(compared > 10000 && close > 0.98 * compared);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_and_casts),
        cmocka_unit_test(reductions_and_scans),
        cmocka_unit_test(joins_rolls_and_gathers),
        cmocka_unit_test(quick_spreads_lie_just_inside_the_final_ones),
        cmocka_unit_test(long_totals),
        cmocka_unit_test(quick_f32_ranges_lie_just_inside_the_final_ones),
        cmocka_unit_test(long_sorts_are_ordered_and_stable),
        cmocka_unit_test(unique_counts_of_a_long_array),
        cmocka_unit_test(a_bound_that_accepts_zero_is_noted),
        cmocka_unit_test(what_is_not_finite_is_left_to_the_ranges),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    ref_graph_free(graph);
    return failures;
}
