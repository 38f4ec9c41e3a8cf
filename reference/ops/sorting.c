/* Sorts, searches and sets, by the C library's qsort and plain comparisons. */
#include "fast/columns.h"

#include <stdlib.h>

/* A long double holds every real dtype exactly. */
typedef struct {
    long double re, im;
    int64_t index;
} entry;

/* NaN is the largest value, and equal to itself. */
static int compare_reals(long double a, long double b) {
    return isunordered(a, b) ? !!isnan(a) - !!isnan(b) : (a > b) - (a < b);
}

static int compare_values(const entry *a, const entry *b) {
    int order = compare_reals(a->re, b->re);
    return order ? order : compare_reals(a->im, b->im);
}

static int compare_stably(const void *left, const void *right, void *descending) {
    const entry *a = left, *b = right;
    int order = *(bool *)descending ? compare_values(b, a) : compare_values(a, b);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

static void sort_rows(entry *entries, int64_t size, int64_t length, bool descending) {
    for (int64_t first = 0; first < size; first += length)
        qsort_r(entries + first, (size_t)length, sizeof *entries, compare_stably, &descending);
}

static bool has_nan(const entry *e) {
    return isnan(e->re) || isnan(e->im);
}

/* NULL after an error. */
static entry *entries_of(ref_node *node, const char *function) {
    int64_t size = ref_shape_size(&node->shape);
    const ref_number *numbers = exact_elements(node, function);
    entry *entries = numbers ? graph_allocate(node->graph, size, sizeof *entries) : NULL;
    for (int64_t i = 0; entries && i < size; i++)
        entries[i] = (entry){numbers[i].kind <= REF_KIND_INTEGER ? (long double)numbers[i].integer
                                                                 : numbers[i].re,
                             numbers[i].im, i};
    return entries;
}

static ref_node *real_only(ref_node *node, const char *function) {
    return node && ref_types[node->dtype].kind == REF_KIND_COMPLEX
               ? ref_fail(node->graph, REF_ERROR_TYPE, "%s does not take %s", function,
                          ref_types[node->dtype].name)
               : node;
}

ref_node *ref_argsort(ref_node *node, int64_t axis, bool descending) {
    ref_node *rows = real_only(move_axis(node, axis, -1), "sorting");
    int64_t *columns = NULL;
    ref_node *order =
        rows ? dense_leaf(rows->graph, REF_I64, &rows->shape, (void **)&columns) : NULL;
    if (order && columns && !order_long_rows(rows, descending, columns)) {
        int64_t size = ref_shape_size(&rows->shape),
                length = rows->shape.extent[rows->shape.rank - 1];
        entry *entries = entries_of(rows, "argsort");
        if (!entries)
            return NULL;
        sort_rows(entries, size, length, descending);
        for (int64_t i = 0; i < size; i++)
            columns[i] = entries[i].index % length;
    }
    return move_axis(order, -1, axis);
}

/* For any allowed values, the kth smallest lies between the kth smallest `low` and the kth smallest
 * `high`. */
static ref_node *sort_ranges(ref_node *rows, ref_value *values, bool descending) {
    int64_t size = ref_shape_size(&rows->shape);
    bool whole = ref_types[rows->dtype].kind <= REF_KIND_INTEGER;
    entry *ends = graph_allocate(rows->graph, 3 * size, sizeof *ends);
    ref_node *sorted = ends ? node_new(rows->graph, NODE_TABLE, rows->dtype, &rows->shape) : NULL;
    if (!sorted)
        return NULL;
    for (int64_t i = 0; i < size; i++) {
        const ref_integer_range *n = &values[i].whole;
        const ref_range *x = &values[i].part[0];
        ends[i] = (entry){whole ? (long double)n->right : x->right, 0, i};
        ends[size + i] = (entry){whole                ? (long double)n->low
                                 : x->numbers_allowed ? x->low
                                                      : NAN,
                                 0, i};
        ends[2 * size + i] = (entry){whole            ? (long double)n->high
                                     : x->nan_allowed ? NAN
                                                      : x->high,
                                     0, i};
    }
    sort_rows(ends, 3 * size, rows->shape.extent[rows->shape.rank - 1], descending);
    for (int64_t i = 0; i < size; i++) {
        long double right = ends[i].re, low = ends[size + i].re, high = ends[2 * size + i].re;
        if (whole)
            values[i].whole = (ref_integer_range){(ref_int)right, (ref_int)low, (ref_int)high};
        else
            values[i].part[0] = (ref_range){(double)right,
                                            low == 0 ? -0.0 : (double)low,
                                            isnan(high) ? INFINITY
                                            : high == 0 ? 0.0
                                                        : (double)high,
                                            0,
                                            !isnan(low),
                                            isnan(high)};
    }
    sorted->elements = values;
    return sorted;
}

ref_node *ref_sort(ref_node *node, int64_t axis, bool descending) {
    ref_node *rows = real_only(move_axis(node, axis, -1), "sorting");
    if (!rows || !graph_has_values(rows->graph) || rows->undefined)
        return move_axis(rows, -1, axis);
    int last = rows->shape.rank - 1;
    int64_t *columns = graph_allocate(rows->graph, ref_shape_size(&rows->shape), sizeof *columns);
    if (columns && order_long_rows(rows, descending, columns))
        return move_axis(pick_along(rows, last, rows->shape.extent[last],
                                    (picking){PICK_EACH_LISTED, .table = columns}),
                         -1, axis);
    ref_value *values = all_values(rows);
    bool exact = true;
    for (int64_t i = 0, size = ref_shape_size(&rows->shape); values && i < size; i++)
        exact &= value_is_point(rows->dtype, &values[i]);
    if (!values)
        return NULL;
    return exact ? ref_take_along_axis(node, ref_argsort(node, axis, descending), axis)
                 : move_axis(sort_ranges(rows, values, descending), -1, axis);
}

/* How many of the sorted entries come before `wanted`, and if `right` also those equal to it. */
static int64_t rank_among(const entry *sorted, int64_t count, const entry *wanted, bool right) {
    if (count == 0)
        return 0;
    int64_t half = count / 2;
    return compare_values(&sorted[half], wanted) < right
               ? half + 1 + rank_among(sorted + half + 1, count - half - 1, wanted, right)
               : rank_among(sorted, half, wanted, right);
}

ref_node *ref_searchsorted(ref_node *sorted, ref_node *values, bool right) {
    if (!sorted || !values)
        return NULL;
    ref_graph *graph = sorted->graph;
    if (sorted->shape.rank != 1)
        return ref_fail(graph, REF_ERROR_SHAPE, "searchsorted searches a vector");
    ref_dtype dtype = common_type(sorted, values);
    sorted = real_only(ref_cast(sorted, dtype), "searchsorted");
    values = ref_cast(values, dtype);
    int64_t *ranks = NULL;
    ref_node *result =
        sorted && values ? dense_leaf(graph, REF_I64, &values->shape, (void **)&ranks) : NULL;
    if (!result || !ranks)
        return result;
    const entry *table = entries_of(sorted, "searchsorted");
    const entry *wanted = table ? entries_of(values, "searchsorted") : NULL;
    int64_t count = sorted->shape.extent[0];
    for (int64_t i = 1; wanted && i < count; i++)
        if (compare_values(&table[i - 1], &table[i]) > 0)
            return ref_fail(graph, REF_ERROR_UNDECIDED,
                            "searchsorted has no answer for an array that is not sorted");
    for (int64_t i = 0, size = ref_shape_size(&values->shape); wanted && i < size; i++)
        ranks[i] = rank_among(table, count, &wanted[i], right);
    return wanted ? result : NULL;
}

ref_node *ref_isin(ref_node *values, ref_node *set, bool invert) {
    if (!values || !set)
        return NULL;
    ref_dtype dtype = common_type(values, set);
    bool by_value = !values->weak && !set->weak &&
                    ref_types[values->dtype].kind <= REF_KIND_INTEGER &&
                    ref_types[set->dtype].kind <= REF_KIND_INTEGER;
    set = by_value ? set : ref_cast(set, dtype);
    values = by_value ? values : ref_cast(values, dtype);
    uint8_t *found = NULL;
    ref_node *result =
        values && set ? dense_leaf(values->graph, REF_BOOL, &values->shape, (void **)&found) : NULL;
    if (!result || !found)
        return result;
    entry *table = entries_of(set, "isin");
    const entry *wanted = table ? entries_of(values, "isin") : NULL;
    if (!wanted)
        return NULL;
    int64_t count = ref_shape_size(&set->shape);
    sort_rows(table, count, count, false);
    for (int64_t i = 0, size = ref_shape_size(&values->shape); i < size; i++) {
        int64_t at = rank_among(table, count, &wanted[i], false);
        found[i] = invert != (at < count && !has_nan(&wanted[i]) &&
                              compare_values(&table[at], &wanted[i]) == 0);
    }
    return result;
}

/* Marks each element of a large array that differs from the one before it in `order`. */
static void mark_plain_changes(const ref_node *flat, const int64_t *order, bool *is_new) {
    int64_t size = ref_shape_size(&flat->shape);
    bool is_whole = is_whole_type(flat->dtype);
    is_new[0] = true;
#pragma omp parallel for
    for (int64_t first = 0; first < size - 1; first += COLUMN - 1) {
        int count = size - first < COLUMN ? (int)(size - first) : COLUMN;
        column x;
        column_evaluate(flat, order + first, count, &x);
        for (int i = 1; i < count; i++)
            is_new[first + i] =
                is_whole ? x.whole[i] != x.whole[i - 1] : x.real[i] != x.real[i - 1];
    }
}

/* Gives the elements' stable order, and marks the first of each run of equal values in it. False
 * after an error. */
static bool find_runs(ref_node *node, int64_t *order, bool *is_new) {
    int64_t size = ref_shape_size(&node->shape);
    ref_node *flat = flatten(node);
    if (flat && order_long_rows(flat, false, order)) {
        mark_plain_changes(flat, order, is_new);
        return true;
    }
    entry *entries = flat ? entries_of(node, "unique") : NULL;
    if (!entries)
        return false;
    sort_rows(entries, size, size, false);
    for (int64_t i = 0; i < size; i++) {
        order[i] = entries[i].index;
        is_new[i] =
            i == 0 || has_nan(&entries[i]) || compare_values(&entries[i - 1], &entries[i]) != 0;
    }
    return true;
}

ref_node *ref_unique(ref_node *node, ref_unique_part part) {
    if (!node)
        return NULL;
    ref_graph *graph = node->graph;
    int64_t size = ref_shape_size(&node->shape);
    int64_t *lists = NULL; /* the first indices, the inverse indices and the counts */
    int64_t count = graph_has_values(graph) ? 0 : size;
    graph->guessed |= !graph_has_values(graph) && part != REF_INVERSE_INDICES;
    if (graph_has_values(graph)) {
        int64_t *order = graph_allocate(graph, size, sizeof *order);
        bool *is_new = graph_allocate(graph, size, sizeof *is_new);
        lists = graph_allocate(graph, 3 * size, sizeof *lists);
        if (!order || !is_new || !lists || !find_runs(node, order, is_new))
            return NULL;
        for (int64_t i = 0; i < size; i++) {
            if (is_new[i])
                lists[count++] = order[i];
            if (part == REF_INVERSE_INDICES)
                lists[size + order[i]] = count - 1;
            lists[2 * size + count - 1]++;
        }
    }
    const ref_shape shape = part == REF_INVERSE_INDICES ? node->shape : (ref_shape){1, {count}};
    ref_node *list =
        ref_input(graph, REF_I64, &shape,
                  lists && part > REF_INDICES ? lists + (part - REF_INDICES) * size : lists,
                  walk_dense(&shape).stride);
    return part == REF_VALUES ? ref_take(node, list, NULL) : list;
}
