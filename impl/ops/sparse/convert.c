/* Sparse arrays from vectors and dense arrays, and back. */
#include "ops/compact.h"
#include "ops/lookup.h"
#include "ops/sparse/sparse.h"

#include <inttypes.h>

static bool check_kind(recipe *r, assay_sparse_format format, assay_dtype dtype) {
    if ((unsigned)format > ASSAY_SPARSE_COO)
        RECIPE_FAIL(r, ASSAY_ERROR_VALUE, "%d is not a sparse format", (int)format);
    else if (floating_dtype(dtype) != dtype)
        RECIPE_FAIL(r, ASSAY_ERROR_TYPE, "a sparse matrix has f32, f64, c64 or c128, and not %s",
                    assay_dtype_name(dtype));
    return r->status == ASSAY_OK;
}

/* Waits. */
static bool all_hold(recipe *r, const char *comparison, assay_array *x, assay_array *y) {
    return read_integer(r, MAKE(r, assay_reduce, "all", apply2(r, comparison, x, y), 0, NULL, false,
                                ASSAY_DTYPE_DEFAULT));
}

static bool rises(recipe *r, const char *comparison, assay_array *x) {
    return all_hold(r, comparison, sliced(r, x, 0, 0, -1), sliced(r, x, 0, 1, INT64_MAX));
}

/* `indices` as i64. Fails unless all are from 0 to `most`. */
static assay_array *within(recipe *r, assay_array *indices, int64_t most) {
    indices = cast(r, indices, ASSAY_I64);
    assay_array *clipped = MAKE(r, assay_clip, indices, integer(r, 0), integer(r, most));
    if (!all_hold(r, "equal", indices, most < 0 ? integer(r, -1) : clipped) &&
        r->status == ASSAY_OK)
        return RECIPE_FAIL(r, ASSAY_ERROR_INDEX,
                           "a sparse matrix has an index that is not from 0 to %" PRId64, most);
    return indices;
}

static assay_array *rows_from_pointers(recipe *r, csr_matrix *x, assay_array *pointers) {
    x->starts = cast(r, pointers, ASSAY_I64);
    if ((!rises(r, "less_equal", x->starts) ||
         read_integer(r, MAKE(r, assay_select, x->starts, 0, 0)) != 0 ||
         read_integer(r, MAKE(r, assay_select, x->starts, 0, -1)) != csr_count(x)) &&
        r->status == ASSAY_OK)
        return RECIPE_FAIL(r, ASSAY_ERROR_VALUE,
                           "indptr must rise from 0 to the number of entries");
    return evaluated(r, rows_of_elements(r, x));
}

assay_status assay_sparse_create(assay_sparse_format format, int64_t rows, int64_t columns,
                                 assay_array *data, assay_array *first, assay_array *second,
                                 assay_sparse **result) {
    if (!data || !first || !second || !result)
        return fail_null(__func__);
    recipe r = recipe_begin(data->device);
    bool is_coo = format == ASSAY_SPARSE_COO, by_columns = format == ASSAY_SPARSE_CSC;
    csr_matrix x = {1, by_columns ? columns : rows, by_columns ? rows : columns, .values = data};
    check_arrays(&r, __func__, 2, (assay_array *[]){first, second});
    if (dtype_kind_of(first->dtype) != KIND_INTEGER || dtype_kind_of(second->dtype) != KIND_INTEGER)
        RECIPE_FAIL(&r, ASSAY_ERROR_TYPE, "a sparse matrix's indices are integers");
    if (rows < 0 || columns < 0 || data->shape.rank != 1 ||
        !shape_equal(&first->shape, &data->shape) || second->shape.rank != 1 ||
        second->shape.extent[0] - !is_coo != (is_coo ? csr_count(&x) : x.rows))
        RECIPE_FAIL(&r, ASSAY_ERROR_SHAPE,
                    "the three arrays do not describe one sparse matrix of that shape");
    if (!check_kind(&r, format, data->dtype))
        return sparse_end(&r, NULL, result);

    assay_array *indices = is_coo ? second : first;
    assay_array *lines =
        is_coo ? within(&r, first, x.rows - 1) : rows_from_pointers(&r, &x, second);
    assay_array *keys = apply2(&r, "add", apply2(&r, "multiply", lines, integer(&r, x.columns)),
                               within(&r, indices, x.columns - 1));
    bool is_in_order = rises(&r, "less", keys), is_wide = assay_dtype_size(indices->dtype) == 8;
    indices = cast(&r, indices, index_dtype_for(&x, csr_count(&x), is_wide));
    csr_fill(&r, &x, lines, indices, data, is_wide, is_in_order);
    assay_sparse *s = sparse_create(&r, &x, 2, format);
    /* Libraries take rows that are out of order, so they get to show that. */
    if (s && !is_coo && !is_in_order && csr_count(&x) == extent_from_end(data, 1)) {
        store_keep(s->store, GIVEN_INDICES, densely(&r, indices));
        store_keep(s->store, GIVEN_VALUES, densely(&r, data));
    }
    return sparse_end(&r, s, result);
}

assay_status assay_sparse_arrays(assay_sparse *s, assay_array **data, assay_array **first,
                                 assay_array **second) {
    if (!s || !data || !first || !second)
        return fail_null(__func__);
    if (s->shape.rank != 2)
        return FAIL(ASSAY_ERROR_SHAPE, "assay_sparse_arrays takes one matrix, and not a batch");
    recipe r = recipe_begin(s->device);
    csr_matrix x = csr_of(&r, s, s->is_transposed && !s->is_coo, assay_sparse_dtype(s));
    assay_array *arrays[] = {x.values, x.indices, x.starts};
    if (s->is_coo && r.status == ASSAY_OK) {
        arrays[1] = cast(&r, rows_of_elements(&r, &x), x.indices->dtype);
        arrays[2] = x.indices;
    }
    return recipe_end_all(&r, 3, arrays, (assay_array * *[]){data, first, second});
}

assay_status assay_sparse_convert(assay_sparse *s, assay_sparse_format format,
                                  assay_sparse **result) {
    if (!s || !result)
        return fail_null(__func__);
    recipe r = recipe_begin(s->device);
    check_kind(&r, format, assay_sparse_dtype(s));
    csr_matrix x = csr_of(&r, s, format == ASSAY_SPARSE_CSC, assay_sparse_dtype(s));
    return sparse_end(&r, sparse_create(&r, &x, s->shape.rank, format), result);
}

/* ---- Dense arrays ---- */

static void gather_nonzeros(recipe *r, csr_matrix *x, assay_array *dense) {
    assay_array *is_stored = apply2(r, "not_equal", dense, integer(r, 0));
    if (dense && vendor_of(r, FAMILY_SPARSE) && x->batches == 1 && shape_size(&dense->shape) > 0) {
        int64_t count = read_integer(r, MAKE(r, assay_reduce, "count_nonzero", is_stored, 0, NULL,
                                             false, ASSAY_DTYPE_DEFAULT));
        vendor_call call = call_of(CALL_DENSE_TO_SPARSE, dense->dtype);
        csr_allocate(r, x, dense->dtype, index_dtype_for(x, count, false), count, &call);
        call.m = x->rows;
        call.n = x->columns;
        call.has_wide_indices = csr_is_wide(x);
        call.a = call_array_of(dense);
        call_vendor(r, FAMILY_SPARSE, &call);
        return;
    }
    assay_array *places = true_places(r, is_stored), *width = integer(r, x->columns);
    assay_array *rows = apply2(r, "floor_divide", places, width);
    assay_array *first_columns =
        apply2(r, "multiply", apply2(r, "floor_divide", rows, integer(r, x->rows)), width);
    csr_fill(r, x, rows, apply2(r, "add", first_columns, apply2(r, "remainder", places, width)),
             lookup(r, flattened(r, dense), 0, places), false, true);
}

assay_status assay_sparse_from_dense(assay_array *array, assay_sparse_format format,
                                     assay_sparse **result) {
    if (!array || !result)
        return fail_null(__func__);
    int rank = array->shape.rank;
    if (rank != 2 && rank != 3)
        return FAIL(ASSAY_ERROR_SHAPE,
                    "a sparse array is a matrix or a batch of them, and not of shape %s",
                    shape_format(&array->shape).text);
    recipe r = recipe_begin(array->device);
    check_kind(&r, format, array->dtype);
    assay_array *dense = densely(&r, format == ASSAY_SPARSE_CSC ? transposed(&r, array) : array);
    csr_matrix x = {rank == 3 ? array->shape.extent[0] : 1, extent_from_end(dense, 2),
                    .columns = extent_from_end(dense, 1)};
    gather_nonzeros(&r, &x, dense);
    return sparse_end(&r, sparse_create(&r, &x, rank, format), result);
}

assay_status assay_sparse_to_dense(assay_sparse *s, assay_array **result) {
    if (!s || !result)
        return fail_null(__func__);
    recipe r = recipe_begin(s->device);
    assay_dtype dtype = assay_sparse_dtype(s);
    csr_matrix x = csr_of(&r, s, s->is_transposed, dtype);
    array_shape shape = {s->shape.rank, {x.batches}};
    shape.extent[shape.rank - 2] = x.rows;
    shape.extent[shape.rank - 1] = x.columns;
    assay_array *dense = allocated(&r, dtype, &shape);
    if (vendor_of(&r, FAMILY_SPARSE) && x.batches == 1 && csr_count(&x) > 0) {
        vendor_call call = sparse_call(CALL_SPARSE_TO_DENSE, &x);
        call.b = call_array_of(dense);
        call_vendor(&r, FAMILY_SPARSE, &call);
    } else {
        assay_array *width = integer(&r, x.columns);
        assay_array *places =
            apply2(&r, "add", apply2(&r, "multiply", rows_of_elements(&r, &x), width),
                   apply2(&r, "remainder", x.indices, width));
        assay_array *flat = flattened(&r, dense);
        assign(&r, dense, integer(&r, 0));
        if (r.status == ASSAY_OK)
            recipe_check(&r, assay_scatter(flat, 1, &places, x.values));
    }
    return recipe_end(&r, s->is_transposed ? transposed(&r, dense) : dense, result);
}
