/* Builds CSR from lists of elements, and turns it. */
#include "ops/compact.h"
#include "ops/lookup.h"
#include "ops/own_kernels.h"
#include "ops/sparse/sparse.h"

enum { TEAM = 256, RUNS_A_THREAD = 1024 };

assay_dtype index_dtype_for(const csr_matrix *x, int64_t count, bool is_wide) {
    return is_wide || count >= INT32_MAX || x->batches * x->rows >= INT32_MAX ||
                   x->batches * x->columns >= INT32_MAX
               ? ASSAY_I64
               : ASSAY_I32;
}

assay_array *rows_of_elements(recipe *r, const csr_matrix *x) {
    assay_array *places = counting(r, 1, 0, 0, csr_count(x));
    return count_below(r, cast(r, sliced(r, x->starts, 0, 1, INT64_MAX), ASSAY_I64), places, true);
}

/* Sorts the elements by their keys, and sums those with equal keys. */
static void coalesce(recipe *r, assay_array **keys, assay_array **values) {
    int64_t count = extent_from_end(*keys, 1);
    assay_array *order = evaluated(r, MAKE(r, assay_argsort, *keys, 0, false));
    assay_array *sorted = densely(r, lookup(r, *keys, 0, order));
    *values = densely(r, lookup(r, *values, 0, order));
    /* With -1 at both ends, each run's start is a change, and so is the end of the last. */
    assay_array *edged = MAKE(r, assay_pad, sorted, 1, 1, &(int64_t){1}, integer(r, -1));
    assay_array *starts = true_places(
        r, apply2(r, "not_equal", sliced(r, edged, 0, 1, count + 2), sliced(r, edged, 0, 0, -1)));
    int64_t runs = extent_from_end(starts, 1) - 1;
    *keys = runs == count ? sorted : densely(r, lookup(r, sorted, 0, sliced(r, starts, 0, 0, -1)));
    if (runs == count || !*keys)
        return;
    bool is_gpu = r->device->info.is_gpu;
    assay_array *sums = allocated(r, (*values)->dtype, &(array_shape){1, {runs}});
    own_kernel_run(r,
                   &(own_launch){"sum_runs.h",
                                 .defines = is_gpu ? "#define SPAN 1\n" : "#define SPAN 1024\n",
                                 .dtype = (*values)->dtype, .has_wide_indices = true, .team = TEAM,
                                 .items = is_gpu ? runs : divide_up(runs, RUNS_A_THREAD),
                                 .arrays = {starts, *values, sums}, OWN_WORDS(runs)});
    *values = sums;
}

void csr_fill(recipe *r, csr_matrix *x, assay_array *rows, assay_array *columns,
              assay_array *values, bool is_wide, bool is_in_order) {
    int64_t all_rows = x->batches * x->rows, all_columns = x->batches * x->columns, places;
    if (__builtin_mul_overflow(all_rows, all_columns, &places))
        RECIPE_FAIL(r, ASSAY_ERROR_SHAPE, "a sparse array has fewer than 2^63 places");
    rows = cast(r, rows, ASSAY_I64);
    if (!is_in_order && extent_from_end(values, 1) > 1) {
        assay_array *width = integer(r, all_columns);
        assay_array *keys =
            densely(r, apply2(r, "add", apply2(r, "multiply", rows, width), columns));
        coalesce(r, &keys, &values);
        rows = apply2(r, "floor_divide", keys, width);
        columns = apply2(r, "remainder", keys, width);
    }
    x->values = densely(r, values);
    assay_dtype index = index_dtype_for(x, csr_count(x), is_wide);
    x->indices = densely(r, cast(r, columns, index));
    x->starts =
        densely(r, cast(r, count_below(r, rows, counting(r, 1, 0, 0, all_rows + 1), false), index));
}

vendor_call sparse_call(call_routine routine, const csr_matrix *x) {
    vendor_call call = call_of(routine, x->values ? x->values->dtype : ASSAY_F32);
    call.m = x->batches * x->rows;
    call.n = x->batches * x->columns;
    call.has_wide_indices = csr_is_wide(x);
    call.s_count = csr_count(x);
    call.s_rows = call_array_of(x->starts);
    call.s_columns = call_array_of(x->indices);
    call.s_values = call_array_of(x->values);
    return call;
}

void csr_allocate(recipe *r, csr_matrix *u, assay_dtype dtype, assay_dtype index, int64_t count,
                  vendor_call *call) {
    u->starts = allocated(r, index, &(array_shape){1, {u->batches * u->rows + 1}});
    u->indices = allocated(r, index, &(array_shape){1, {count}});
    u->values = allocated(r, dtype, &(array_shape){1, {count}});
    call->u_count = count;
    call->u_rows = call_array_of(u->starts);
    call->u_columns = call_array_of(u->indices);
    call->u_values = call_array_of(u->values);
}

csr_matrix csr_transposed(recipe *r, const csr_matrix *x) {
    csr_matrix u = {x->batches, x->columns, .columns = x->rows};
    if (r->status != ASSAY_OK)
        return u;
    /* cuSPARSE's conversion has only 32-bit indices. */
    if (vendor_of(r, FAMILY_SPARSE) && !csr_is_wide(x) && csr_count(x) > 0) {
        vendor_call call = sparse_call(CALL_SPARSE_TRANSPOSE, x);
        csr_allocate(r, &u, x->values->dtype, ASSAY_I32, csr_count(x), &call);
        call_vendor(r, FAMILY_SPARSE, &call);
        return u;
    }
    /* The sort is stable, so each new row is in order. */
    assay_array *order = evaluated(r, MAKE(r, assay_argsort, x->indices, 0, false));
    csr_fill(r, &u, lookup(r, x->indices, 0, order),
             lookup(r, evaluated(r, rows_of_elements(r, x)), 0, order),
             lookup(r, x->values, 0, order), csr_is_wide(x), true);
    return u;
}

csr_matrix csr_of(recipe *r, const assay_sparse *s, bool by_columns, assay_dtype dtype) {
    csr_matrix x = store_matrix(r, s->store);
    x.values = densely(r, cast(r, s->is_conjugated ? conjugated(r, x.values) : x.values, dtype));
    return s->is_transposed == by_columns ? x : csr_transposed(r, &x);
}
