/* The functions of linear algebra that are built from other nodes. */
#include "residuals/matrix.h"

#include <reference/extensions.h>
#include <string.h>

static bool is_matrices(const char *name, const ref_node *a) {
    char shape[REF_SHAPE_TEXT];
    return a->shape.rank >= 2 ||
           ref_fail(a->graph, REF_ERROR_SHAPE, "%s takes matrices, and not shape %s", name,
                    ref_shape_text(&a->shape, shape));
}

ref_node *ref_diagonal(ref_node *a, int64_t offset) {
    if (!is_matrices("diagonal", a))
        return NULL;
    walk path = walk_dense(&a->shape);
    int last = --path.shape.rank - 1;
    int64_t rows = a->shape.extent[last], columns = a->shape.extent[last + 1];
    int64_t length = offset < 0 ? (rows + offset < columns ? rows + offset : columns)
                                : (columns - offset < rows ? columns - offset : rows);
    path.shape.extent[last] = length > 0 ? length : 0;
    path.first = length <= 0 ? 0 : offset < 0 ? -offset * columns : offset;
    path.stride[last] = columns + 1;
    walk_finish(&path);
    ref_node *view = node_new(a->graph, NODE_VIEW, a->dtype, &path.shape);
    if (view) {
        node_add_argument(view, a);
        view->walk = path;
    }
    return view;
}

ref_node *ref_outer(ref_node *x, ref_node *y) {
    if (x->shape.rank != 1 || y->shape.rank != 1)
        return graph_fail_shapes(x->graph, "outer", &x->shape, "is not a pair of vectors with",
                                 &y->shape);
    return map2("multiply", ref_expand_dims(x, &(ref_shape){1, {1}}), y);
}

/* Each element is a sum of two products, which may be fused. */
ref_node *ref_cross(ref_node *x, ref_node *y, int64_t axis) {
    ref_shape shape;
    if (checked_axis(x, axis) < 0 || checked_axis(y, axis) < 0)
        return NULL;
    ref_dtype dtype = promote_types(x->dtype, y->dtype);
    ref_node *a = ref_cast(move_axis(x, axis, -1), dtype),
             *b = ref_cast(move_axis(y, axis, -1), dtype);
    if (!a || !b)
        return NULL;
    if (a->shape.extent[a->shape.rank - 1] != 3 || b->shape.extent[b->shape.rank - 1] != 3 ||
        !broadcast_shapes(&a->shape, &b->shape, &shape))
        return graph_fail_shapes(x->graph, "cross", &x->shape, "has no cross product with",
                                 &y->shape);
    const ref_shape last = {1, {-1}}, next = {1, {-1}}, previous = {1, {1}};
    ref_node *left[] = {ref_roll(a, &next, &last), map1("negative", ref_roll(a, &previous, &last))};
    ref_node *right[] = {ref_roll(b, &previous, &last), ref_roll(b, &next, &last)};
    if (!left[0] || !left[1] || !right[0] || !right[1])
        return NULL;
    a = ref_stack(2, left, -1);
    a = a && is_complex_type(dtype) ? map1("conj", a) : a; /* vecdot undoes this */
    return move_axis(ref_vecdot(a, ref_stack(2, right, -1), -1), -1, axis);
}

ref_node *ref_matrix_power(ref_node *a, int64_t power) {
    char shape[REF_SHAPE_TEXT];
    int rank = a->shape.rank;
    if (rank < 2 || a->shape.extent[rank - 1] != a->shape.extent[rank - 2])
        return ref_fail(a->graph, REF_ERROR_SHAPE,
                        "matrix_power takes square matrices, and not shape %s",
                        ref_shape_text(&a->shape, shape));
    int64_t n = a->shape.extent[rank - 1];
    if (power == 0)
        return ref_broadcast(ref_eye(a->graph, a->dtype, n, n, 0), &a->shape);
    ref_node *square = power < 0 ? ref_inv(a) : a, *product = NULL;
    for (uint64_t left = power < 0 ? -(uint64_t)power : (uint64_t)power; left && square;
         left >>= 1) {
        if (left & 1 && !(product = product ? ref_matmul(product, square) : square))
            return NULL;
        square = left > 1 ? ref_matmul(square, square) : square;
    }
    return square ? ref_by_element(product) : NULL;
}

static ref_node *reduce(const char *function, ref_node *x, const ref_shape *axes, bool keepdims) {
    return x ? ref_reduce(function, x, axes, keepdims, REF_NO_DTYPE) : NULL;
}

static ref_node *to_power(ref_node *x, double power) {
    return with_number("pow", x, (ref_number){REF_KIND_REAL, 0, power, 0});
}

ref_node *ref_vector_norm(ref_node *x, const ref_shape *axes, bool keepdims, double order) {
    bool reduced[REF_MAX_RANK];
    if (!(x = ref_cast(x, floating_dtype(x->dtype))) || !mark_axes(x, axes, reduced))
        return NULL;
    if (isnan(order))
        return ref_fail(x->graph, REF_ERROR_VALUE, "a norm's order is not NaN");
    ref_dtype real = ref_types[x->dtype].part;
    if (order == 2)
        return euclidean_norm(x, reduced, keepdims);
    if (order == 0)
        return ref_cast(reduce("count_nonzero", x, axes, keepdims), real);
    if (order == 1 || isinf(order))
        return reduce(order == 1  ? "sum"
                      : order > 0 ? "max"
                                  : "min",
                      map1("abs", x), axes, keepdims);
    return to_power(reduce("sum", to_power(map1("abs", x), order), axes, keepdims), 1 / order);
}

ref_node *ref_matrix_norm(ref_node *a, bool keepdims, const char *name, double order) {
    const ref_shape both = {2, {-2, -1}}, last = {1, {-1}};
    if (!is_matrices("matrix_norm", a))
        return NULL;
    if (strcmp(name, "fro") == 0)
        return ref_vector_norm(a, &both, keepdims, 2);
    bool is_nuclear = strcmp(name, "nuc") == 0;
    if (!is_nuclear && (*name || !(fabs(order) == 1 || fabs(order) == 2 || isinf(order))))
        return ref_fail(a->graph, REF_ERROR_VALUE,
                        "a matrix norm's order is \"fro\", \"nuc\", or plus or minus 1, 2 or inf");
    ref_node *sizes = is_nuclear || fabs(order) == 2
                          ? ref_svdvals(a)
                          : ref_vector_norm(a, &(ref_shape){1, {isinf(order) ? -1 : -2}}, false, 1);
    ref_node *norm = reduce(is_nuclear ? "sum" : order > 0 ? "max" : "min", sizes, &last, false);
    return keepdims ? ref_expand_dims(norm, &both) : norm;
}
