/* Norms of vectors and matrices. */
#include "ops/linalg/solver.h"
#include "ops/reduce.h"

#include <math.h>

/* The terms are scaled so that the largest is about 1, and then no square overflows. */
static assay_array *euclidean_norm(recipe *r, assay_array *sizes, unsigned axes) {
    assay_array *largest = reduced_from_zero(r, "maximum", sizes, axes);
    assay_array *scale =
        largest ? evaluated(r, apply_raw(r, "_unit_scale", largest->dtype, 1, &largest)) : NULL;
    assay_array *squares = apply1(r, "square", apply2(r, "multiply", sizes, scale));
    return apply2(r, "divide",
                  apply1(r, "sqrt", reduced(r, "sum", squares, axes, ASSAY_DTYPE_DEFAULT)), scale);
}

/* Keeps the axes, as extents of 1. */
static assay_array *norm_of(recipe *r, assay_array *x, unsigned axes, double order) {
    assay_array *sizes = apply1(r, "abs", x);
    if (!sizes || order == 2)
        return euclidean_norm(r, sizes, axes);
    if (order == 0)
        return cast(r, reduced(r, "sum", cast(r, x, ASSAY_BOOL), axes, ASSAY_I64), sizes->dtype);
    if (order == 1 || isinf(order))
        return reduced(r,
                       order == 1  ? "sum"
                       : order > 0 ? "max"
                                   : "min",
                       sizes, axes, ASSAY_DTYPE_DEFAULT);
    assay_array *powers = apply2(r, "pow", sizes, real_number(r, order));
    return apply2(r, "pow", reduced(r, "sum", powers, axes, ASSAY_DTYPE_DEFAULT),
                  real_number(r, 1 / order));
}

assay_status assay_vector_norm(assay_array *x, int axis_count, const int *axes, bool keepdims,
                               double order, assay_array **result) {
    if (!x || !result)
        return fail_null(__func__);
    if (isnan(order))
        return FAIL(ASSAY_ERROR_VALUE, "a norm's order is not NaN");
    recipe r = recipe_begin(x->device);
    unsigned mask = 0;
    recipe_check(&r, axes_to_mask("vector_norm", x->shape.rank, axis_count, axes, &mask));
    assay_array *norm = norm_of(&r, cast(&r, x, floating_dtype(x->dtype)), mask, order);
    return recipe_end(&r, finish_reduction(&r, norm, mask, keepdims), result);
}

assay_status assay_matrix_norm(assay_array *a, bool keepdims, const char *name, double order,
                               assay_array **result) {
    if (!a || !result)
        return fail_null(__func__);
    bool is_frobenius = name && strcmp(name, "fro") == 0,
         is_nuclear = name && strcmp(name, "nuc") == 0;
    if (name ? !is_frobenius && !is_nuclear : fabs(order) != 1 && fabs(order) != 2 && !isinf(order))
        return FAIL(ASSAY_ERROR_VALUE,
                    "a matrix norm's order is \"fro\", \"nuc\", or plus or minus 1, 2 or inf");
    recipe r = recipe_begin(a->device);
    if (!(a = as_matrices(&r, "matrix_norm", a, false)))
        return recipe_end(&r, NULL, NULL);
    unsigned down = 1U << (a->shape.rank - 2), across = down << 1;
    assay_array *svd[3];
    if (is_nuclear || (!name && fabs(order) == 2)) {
        factor_svd(&r, a, false, false, svd);
        a = MAKE(&r, assay_expand_dims, svd[1], 1, &(int){-1});
    } else if (!name) {
        a = norm_of(&r, a, isinf(order) ? across : down, 1);
    }
    assay_array *norm = norm_of(&r, a, down | across,
                                is_frobenius ? 2
                                : is_nuclear ? 1
                                             : copysign(INFINITY, order));
    return recipe_end(&r, finish_reduction(&r, norm, down | across, keepdims), result);
}
