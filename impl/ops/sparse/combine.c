/* Sums and products of two sparse arrays. */
#include "ops/lookup.h"
#include "ops/own_kernels.h"
#include "ops/sparse/sparse.h"

enum { TEAM = 64, ROWS_A_THREAD = 256 };

static void widen(recipe *r, csr_matrix *x) {
    x->starts = densely(r, cast(r, x->starts, ASSAY_I64));
    x->indices = densely(r, cast(r, x->indices, ASSAY_I64));
}

/* The most elements that the result can store. */
static int64_t room_for(recipe *r, call_routine routine, const csr_matrix *s, const csr_matrix *t) {
    if (routine == CALL_SPARSE_SUM)
        return csr_count(s) + csr_count(t);
    assay_array *lengths = MAKE(r, assay_diff, t->starts, 0, 1, NULL, NULL);
    int64_t products = read_integer(r, MAKE(r, assay_reduce, "sum",
                                            lookup(r, lengths, 0, cast(r, s->indices, ASSAY_I64)),
                                            0, NULL, false, ASSAY_I64));
    double places = (double)s->batches * (double)s->rows * (double)t->columns;
    return places < (double)products ? (int64_t)places : products;
}

static void with_vendor(recipe *r, call_routine routine, const csr_matrix *s, const csr_matrix *t,
                        int64_t room, csr_matrix *u) {
    vendor_call call = sparse_call(routine, s);
    call.k = t->batches * t->columns;
    call.t_count = csr_count(t);
    call.t_rows = call_array_of(t->starts);
    call.t_columns = call_array_of(t->indices);
    call.t_values = call_array_of(t->values);
    csr_allocate(r, u, s->values->dtype, ASSAY_I32, room, &call);
    call_vendor(r, FAMILY_SPARSE, &call);
    int64_t count = read_integer(r, MAKE(r, assay_select, u->starts, 0, -1));
    u->indices = sliced(r, u->indices, 0, 0, count);
    u->values = sliced(r, u->values, 0, 0, count);
}

static void with_kernels(recipe *r, call_routine routine, const csr_matrix *s, const csr_matrix *t,
                         int64_t room, csr_matrix *u) {
    bool is_sum = routine == CALL_SPARSE_SUM, is_gpu = r->device->info.is_gpu;
    assay_dtype index = s->indices->dtype;
    int64_t rows = s->batches * s->rows;
    assay_array *lengths = allocated(r, index, &(array_shape){1, {rows}});
    assay_array *heaps = is_sum ? NULL : allocated(r, index, &(array_shape){2, {csr_count(s), 3}});
    own_launch launch = {is_sum ? "sparse_sum.h" : "sparse_times_sparse.h",
                         "merge_rows.h",
                         is_gpu ? "#define SPAN 1\n" : "#define SPAN 256\n",
                         s->values->dtype,
                         csr_is_wide(s),
                         TEAM,
                         is_gpu ? rows : divide_up(rows, ROWS_A_THREAD),
                         .arrays = {s->starts, s->indices, s->values, t->starts, t->indices,
                                    t->values, lengths, NULL, NULL, heaps},
                         OWN_WORDS(rows, false)};
    own_kernel_run(r, &launch);
    u->starts = densely(r, MAKE(r, assay_cumulative, "sum", lengths, NULL, index, true));
    int64_t count = read_integer(r, MAKE(r, assay_select, u->starts, 0, -1));
    if (count < 0 || count > room)
        RECIPE_FAIL(r, ASSAY_ERROR_DRIVER, "%s counted more elements than the result can have",
                    r->device->info.id);
    launch.arrays[6] = u->starts;
    launch.arrays[7] = u->indices = allocated(r, index, &(array_shape){1, {count}});
    launch.arrays[8] = u->values = allocated(r, s->values->dtype, &(array_shape){1, {count}});
    launch.words[1] = true;
    own_kernel_run(r, &launch);
    blas_record_route("libassay kernel");
}

/* cuSPARSE multiplies by a complex 1, so a part that is not finite makes the other part NaN. */
static bool may_have_spread_nan(recipe *r, assay_array *values) {
    return values && dtype_is_complex(values->dtype) &&
           read_integer(r, MAKE(r, assay_reduce, "any", apply1(r, "isnan", values), 0, NULL, false,
                                ASSAY_DTYPE_DEFAULT));
}

static bool shapes_fit(call_routine routine, const array_shape *s, const array_shape *t) {
    return routine == CALL_SPARSE_SUM
               ? shape_equal(s, t)
               : s->rank == t->rank && s->extent[s->rank - 1] == t->extent[t->rank - 2] &&
                     (s->rank == 2 || s->extent[0] == t->extent[0]);
}

static assay_status combine(const char *name, call_routine routine, bool negates,
                            assay_sparse *left, assay_sparse *right, assay_sparse **result) {
    if (!left || !right || !result)
        return fail_null(name);
    if (!shapes_fit(routine, &left->shape, &right->shape))
        return FAIL(ASSAY_ERROR_SHAPE, "%s: shapes %s and %s do not fit", name,
                    shape_format(&left->shape).text, shape_format(&right->shape).text);
    recipe r = recipe_begin(left->device);
    if (!check_arrays(&r, name, 1, &right->store->arrays[VALUES]))
        return sparse_end(&r, NULL, result);
    assay_dtype dtype = dtype_promote(assay_sparse_dtype(left), assay_sparse_dtype(right));
    csr_matrix s = csr_of(&r, left, false, dtype), t = csr_of(&r, right, false, dtype);
    csr_matrix u = {s.batches, s.rows, .columns = t.columns};
    t.values = negates ? densely(&r, apply1(&r, "negative", t.values)) : t.values;
    int64_t room = room_for(&r, routine, &s, &t);
    bool is_wide = index_dtype_for(&u, room, csr_is_wide(&s) || csr_is_wide(&t)) == ASSAY_I64;
    if (is_wide) {
        widen(&r, &s);
        widen(&r, &t);
    }
    /* Not every version of cuSPARSE has these two with 64-bit indices. */
    bool by_vendor = r.status == ASSAY_OK && vendor_of(&r, FAMILY_SPARSE) && !is_wide && room > 0;
    if (by_vendor)
        with_vendor(&r, routine, &s, &t, room, &u);
    if (r.status == ASSAY_OK && (!by_vendor || may_have_spread_nan(&r, u.values)))
        with_kernels(&r, routine, &s, &t, room, &u);
    return sparse_end(&r, sparse_create(&r, &u, left->shape.rank, ASSAY_SPARSE_CSR), result);
}

assay_status assay_sparse_add(assay_sparse *s, assay_sparse *t, assay_sparse **result) {
    return combine(__func__, CALL_SPARSE_SUM, false, s, t, result);
}

assay_status assay_sparse_subtract(assay_sparse *s, assay_sparse *t, assay_sparse **result) {
    return combine(__func__, CALL_SPARSE_SUM, true, s, t, result);
}

assay_status assay_sparse_matmul(assay_sparse *s, assay_sparse *t, assay_sparse **result) {
    return combine(__func__, CALL_SPARSE_BY_SPARSE, false, s, t, result);
}
