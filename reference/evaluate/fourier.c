#include "evaluate/fourier.h"

#include <stdlib.h>

enum { PARALLEL_ELEMENTS = 1 << 14 };

/* The roots of unity of one order, each as a product of two entries. */
typedef struct {
    int64_t width;
    wide_complex *fine, *coarse;
} root_table;

/* The angle is reduced exactly to an eighth of a turn, where sine and cosine are accurate. */
static wide_complex root_of_unity(int64_t k, int64_t order) {
    int64_t quarters = (4 * k + order / 2) / order;
    long double angle = M_PI_2l * (long double)(4 * k - quarters * order) / (long double)order;
    wide_complex root = wide_complex_of(cosl(angle), -sinl(angle));
    for (; quarters > 0; quarters--)
        root = wide_complex_of(cimagl(root), -creall(root));
    return root;
}

static bool root_table_make(root_table *table, int64_t order) {
    int64_t width = (int64_t)sqrt((double)order) + 1;
    wide_complex *memory = malloc(sizeof *memory * (size_t)(2 * width));
    *table = (root_table){width, memory, memory ? memory + width : NULL};
    for (int64_t k = 0; memory && k < width; k++) {
        table->fine[k] = root_of_unity(k, order);
        table->coarse[k] = root_of_unity(k * width % order, order);
    }
    return memory;
}

static wide_complex root_at(const root_table *table, int64_t k) {
    return table->fine[k % table->width] * table->coarse[k / table->width];
}

typedef double _Complex narrow_complex;

#define NUMBER narrow_complex
#define OF_TYPE(name) name##_narrow
#include "evaluate/fourier_of_type.h"

#define NUMBER wide_complex
#define OF_TYPE(name) name##_wide
#include "evaluate/fourier_of_type.h"

bool spectrum_allocate(ref_graph *graph, ref_dtype judged, int64_t count, spectrum *s) {
    s->is_wide = ref_types[judged].part == REF_F64;
    s->values =
        graph_allocate(graph, count, s->is_wide ? sizeof(wide_complex) : sizeof(narrow_complex));
    return s->values;
}

bool spectrum_transform(const spectrum *s, int64_t batches, const ref_shape *shape,
                        bool is_inverse) {
    int64_t outer = batches, inner = ref_shape_size(shape);
    bool has_memory = true;
    for (int d = 0; d < shape->rank && has_memory; outer *= shape->extent[d++]) {
        inner /= shape->extent[d];
        has_memory =
            s->is_wide
                ? transform_axis_wide(s->values, outer, shape->extent[d], inner, is_inverse)
                : transform_axis_narrow(s->values, outer, shape->extent[d], inner, is_inverse);
    }
    return has_memory;
}
