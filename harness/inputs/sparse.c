/* The three vectors of a sparse operand. Stored results depend on them: never change one. */
#include "case/sparse_operand.h"
#include "inputs/values.h"

#include <math.h>

enum { PARALLEL_LINES = 1 << 12 };

/* The index of element `k` of a line that has `length`. The line is cut into that many parts, and
 * each has one element. In the part that holds the diagonal, that is the one. */
static int64_t generated_index(const sparse_matrix *m, uint64_t key, int64_t line, int64_t k,
                               int64_t length) {
    int64_t width = sparse_line_width(m), first = line - length / 2;
    if (m->structure == STRUCTURE_BANDED)
        return k + (first < 0 ? 0 : first > width - length ? width - length : first);
    if (m->structure == STRUCTURE_ARROW && length < width)
        return k == 0 ? 0 : 1 + (line + width - 2) % (width - 1);
    int64_t from = k * width / length, to = (k + 1) * width / length;
    uint64_t bits = absorb(absorb(key, (uint64_t)line), (uint64_t)k);
    return line >= from && line < to ? line : from + (int64_t)(bits % (uint64_t)(to - from));
}

typedef struct {
    const operand *source;
    const placement *place;
    void *block;
} vector;

static void store(const vector *v, int64_t at, double value) {
    ref_store(v->source->dtype, v->block, v->place->offset + at * v->place->strides[0],
              (ref_number){ref_types[v->source->dtype].kind, (int64_t)value, value, 0});
}

static bool holds_lines(const operand *o) {
    return o->matrix->format == REF_COO && o->vector == VECTOR_FIRST;
}

static bool holds_pointers(const operand *o) {
    return o->matrix->format != REF_COO && o->vector == VECTOR_SECOND;
}

static void fill_from_file(const vector *v) {
    const sparse_matrix *m = v->source->matrix;
    bool by_columns = m->format == REF_CSC;
    int64_t line = 0;
    for (int64_t i = 0; i < m->file->count; i++) {
        const matrix_entry *e = &m->file->entries[i];
        if (!holds_pointers(v->source))
            store(v, i, holds_lines(v->source) || by_columns ? e->row : e->column);
        while (holds_pointers(v->source) && line <= (by_columns ? e->column : e->row))
            store(v, line++, (double)i);
    }
    while (holds_pointers(v->source) && line <= sparse_line_count(m))
        store(v, line++, (double)m->file->count);
}

static void fill_line(const vector *v, uint64_t key, int64_t line) {
    const operand *o = v->source;
    const sparse_matrix *m = o->matrix;
    int64_t start = sparse_line_start(m, line), length = sparse_line_start(m, line + 1) - start;
    for (int64_t k = 0; k < length; k++) {
        int64_t index = generated_index(m, key, line, k, length), at = start + k;
        if (m->is_unsorted)
            at = m->format == REF_COO ? o->shape.extent[0] - 1 - at : start + length - 1 - k;
        if (o->vector != VECTOR_VALUES)
            store(v, at, (double)(holds_lines(o) ? line : index));
        else if (index == line && o->values == VALUES_DOMINANT)
            store(v, at, with_sign(1.5 * (double)length, absorb(key, (uint64_t)line)));
        else if (index != line && m->has_stored_zeros && at % 3 == 1)
            store(v, at, 0);
    }
}

void sparse_vector_fill(const operand *o, uint64_t seed, const placement *place, void *block) {
    const sparse_matrix *m = o->matrix;
    const vector v = {o, place, block};
    uint64_t key = absorb(absorb(0, seed), (uint64_t)m->letter);
    int64_t lines = sparse_line_count(m) + holds_pointers(o);
    if (o->vector == VECTOR_VALUES && o->values != VALUES_DOMINANT && !m->has_stored_zeros)
        return;
    if (m->file) {
        fill_from_file(&v);
        return;
    }
#pragma omp parallel for schedule(dynamic, 256) if (lines >= PARALLEL_LINES)
    for (int64_t line = 0; line < lines; line++) {
        if (holds_pointers(o))
            store(&v, line, (double)sparse_line_start(m, line));
        else
            fill_line(&v, key, line);
    }
}
