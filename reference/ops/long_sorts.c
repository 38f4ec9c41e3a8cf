/* Orders many finite, exactly known values on all cores, by a merge sort of whole keys. */
#include "fast/columns.h"

#include <stdlib.h>

/* Smaller arrays are left to the plain comparisons of sorting.c. */
enum { MANY_ELEMENTS = 1 << 19, MERGED_PIECE = 1 << 15 };

typedef struct {
    uint64_t key;
    int64_t column;
} keyed;

/* Keys sort in the same order as the values. The two zeros get the same key. */
static uint64_t key_of(ref_dtype dtype, const column *values, int i) {
    const uint64_t top = UINT64_C(1) << 63;
    uint64_t bits = (uint64_t)values->whole[i];
    if (is_whole_type(dtype))
        return dtype == REF_U64 ? bits : bits ^ top;
    return values->real[i] == 0 ? top : bits & top ? ~bits : bits | top;
}

static bool make_keys(const ref_node *rows, int64_t length, bool descending, keyed *keys) {
    int64_t size = ref_shape_size(&rows->shape);
    bool finite = true;
#pragma omp parallel for reduction(&& : finite)
    for (int64_t first = 0; first < size; first += COLUMN) {
        int count = size - first < COLUMN ? (int)(size - first) : COLUMN;
        int64_t indices[COLUMN];
        column values;
        count_from(first, count, indices);
        finite = finite && column_evaluate(rows, indices, count, &values);
        for (int i = 0; i < count && finite; i++) {
            uint64_t key = key_of(rows->dtype, &values, i);
            keys[first + i] = (keyed){descending ? ~key : key, (first + i) % length};
        }
    }
    return finite;
}

/* How many of the first `count` merged keys come from the left run, which ends at `middle`. */
static int64_t taken_from_left(const keyed *from, int64_t middle, int64_t end, int64_t count) {
    int64_t low = count - smaller(count, end - middle), high = smaller(count, middle);
    while (low < high) {
        int64_t left = (low + high) / 2;
        if (from[middle + count - left - 1].key < from[left].key)
            high = left;
        else
            low = left + 1;
    }
    return low;
}

/* Writes the merged keys from `out` to `last`. If two keys are equal, the left one goes first. */
static void merge_runs(const keyed *from, int64_t middle, int64_t end, int64_t out, int64_t last,
                       keyed *to) {
    int64_t left = taken_from_left(from, middle, end, out), right = middle + out - left;
    while (left < middle && right < end && out < last) {
        bool takes_right = from[right].key < from[left].key;
        to[out++] = from[takes_right ? right : left];
        right += takes_right;
        left += !takes_right;
    }
    for (int64_t rest = left < middle ? left : right; out < last;)
        to[out++] = from[rest++];
}

/* The last passes have few pairs of runs, so the cores share each merge in pieces. */
static void merge_pass(const keyed *from, int64_t size, int64_t length, int64_t width, keyed *to) {
    int64_t piece = smaller(2 * width, MERGED_PIECE);
#pragma omp parallel for collapse(2)
    for (int64_t row = 0; row < size; row += length) {
        for (int64_t first = 0; first < length; first += piece) {
            int64_t start = first & -(2 * width), end = smaller(length - start, 2 * width);
            merge_runs(from + row + start, smaller(end, width), end, first - start,
                       smaller(first - start + piece, end), to + row + start);
        }
    }
}

bool order_long_rows(const ref_node *rows, bool descending, int64_t *columns) {
    int64_t size = ref_shape_size(&rows->shape), length = rows->shape.extent[rows->shape.rank - 1];
    if (size < MANY_ELEMENTS || column_fitness_of(rows) != COLUMN_EXACT)
        return false;
    keyed *room = malloc(2 * (size_t)size * sizeof *room), *from = room;
    bool sorted = room && make_keys(rows, length, descending, from);
    for (int64_t width = 1; width < length && sorted; width *= 2) {
        keyed *to = from == room ? room + size : room;
        merge_pass(from, size, length, width, to);
        from = to;
        sorted = !ref_graph_stopped(rows->graph);
    }
#pragma omp parallel for
    for (int64_t i = 0; i < (sorted ? size : 0); i++)
        columns[i] = from[i].column;
    free(room);
    return sorted;
}
