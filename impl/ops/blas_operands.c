#include "ops/blas_operands.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

int64_t blas_most_terms(assay_dtype factors) {
    /* A complex term takes two additions, and matrix units may truncate. */
    return factors == ASSAY_F32                                           ? 1 << 20
           : factors == ASSAY_C64 || dtype_arithmetic(factors) != factors ? 1 << 19
                                                                          : INT64_MAX;
}

int blas_extent(recipe *r, int64_t extent) {
    if (extent > INT_MAX)
        RECIPE_FAIL(r, ASSAY_ERROR_UNSUPPORTED, "BLAS takes extents below 2^31");
    return r->status == ASSAY_OK ? (int)extent : 0;
}

bool blas_check_fit(recipe *r, const char *name, bool fit, const assay_array *a,
                    const assay_array *b, const assay_array *c) {
    if (!fit)
        RECIPE_FAIL(r, ASSAY_ERROR_SHAPE, "%s: shapes %s, %s%s%s do not fit", name,
                    shape_format(&a->shape).text, shape_format(&b->shape).text, c ? ", " : "",
                    c ? shape_format(&c->shape).text : "");
    return r->status == ASSAY_OK;
}

bool is_lazy_conjugate(const assay_array *x) {
    while (x->kind == ARRAY_VIEW)
        x = x->arguments[0];
    return x->kind == ARRAY_MAP && strcmp(x->function->name, "conj") == 0 &&
           dtype_kind_of(x->dtype) == KIND_COMPLEX;
}

static assay_array *without_conjugate(recipe *r, assay_array *x) {
    if (!recipe_check(r, array_check_fresh(x)))
        return NULL;
    if (x->kind != ARRAY_VIEW)
        return evaluated(r, x->arguments[0]);
    assay_array *inner = without_conjugate(r, x->arguments[0]);
    return inner ? MAKE(r, view_create, inner, &x->shape, &x->view) : NULL;
}

/* Describes `x` as a matrix with dense rows, or if `by_columns` dense columns. False if it is not
 * one. */
static bool describe_matrix(const assay_array *x, bool by_columns, blas_operand *operand) {
    int fast = x->shape.rank - 1 - by_columns;
    int slow = x->shape.rank - 2 + by_columns;
    const int64_t *extent = x->shape.extent;
    const int64_t *stride = x->layout.stride;
    bool empty = shape_size(&x->shape) == 0;
    int64_t leading = extent[slow] == 1 || empty ? extent[fast] + !extent[fast] : stride[slow];
    *operand = (blas_operand){x->storage->memory, empty ? 0 : x->layout.offset, (int)leading,
                              .batch_stride = x->shape.rank == 3 && extent[0] > 1 ? stride[0] : 0};
    return empty || ((extent[fast] == 1 || stride[fast] == 1) && leading >= extent[fast] &&
                     leading <= INT_MAX && operand->batch_stride >= 0);
}

static bool describe_vector(const assay_array *x, blas_operand *operand) {
    int64_t length = shape_size(&x->shape);
    int64_t step = length > 1 ? x->layout.stride[0] : 1;
    *operand =
        (blas_operand){x->storage->memory, x->layout.offset + (step < 0 ? step * (length - 1) : 0),
                       .leading = (int)step};
    return step != 0 && llabs(step) <= INT_MAX &&
           (step > 0 || x->device->backend->blas->has.negative_increments);
}

static assay_array *copied(recipe *r, assay_array *x) {
    return x ? MAKE(r, array_copy, x, &x->shape) : NULL;
}

static blas_job begin_job(recipe *r, blas_routine routine, assay_array *target, assay_dtype dtype) {
    target = evaluated(r, target);
    return (blas_job){r,
                      {.routine = routine, .dtype = dtype, .factor_dtype = dtype},
                      target,
                      .written = evaluated(r, cast(r, target, dtype))};
}

blas_job blas_write_matrix(recipe *r, blas_routine routine, assay_array *target,
                           assay_dtype dtype) {
    blas_job work = begin_job(r, routine, target, dtype);
    blas_call *call = &work.call;
    if (!work.written)
        return work;
    const array_shape *shape = &work.written->shape;
    call->m = blas_extent(r, shape->extent[shape->rank - 2]);
    call->n = blas_extent(r, shape->extent[shape->rank - 1]);
    call->batches = shape->rank == 3 ? blas_extent(r, shape->extent[0]) : 1;
    bool by_rows = describe_matrix(work.written, false, &call->c);
    call->column_major = !by_rows && describe_matrix(work.written, true, &call->c);
    /* cuBLAS and CLBlast require that the matrices of a batch do not interleave. */
    bool apart = call->batches == 1 ||
                 call->c.batch_stride >= (int64_t)call->c.leading * (by_rows ? call->m : call->n);
    if (!(by_rows || call->column_major) || !apart) {
        call->column_major = false;
        if ((work.written = copied(r, work.written)))
            describe_matrix(work.written, false, &call->c);
    }
    return work;
}

blas_job blas_write_vector(recipe *r, blas_routine routine, assay_array *target) {
    blas_job work = begin_job(r, routine, target, target ? target->dtype : ASSAY_F32);
    if (work.written && !describe_vector(work.written, &work.call.c) &&
        (work.written = copied(r, work.written)))
        describe_vector(work.written, &work.call.c);
    return work;
}

/* Gives `x` as a stored array that does not overlap what the call writes. */
static assay_array *readable(blas_job *work, assay_array *x) {
    x = evaluated(work->r, x);
    return x && work->written && storage_overlaps(x->storage, work->written->storage)
               ? copied(work->r, x)
               : x;
}

blas_operand blas_read_matrix(blas_job *work, assay_array *x) {
    recipe *r = work->r;
    bool order = work->call.column_major;
    blas_operand operand = {0};
    x = cast(r, x, work->call.factor_dtype);
    assay_array *plain = x && is_lazy_conjugate(x) ? readable(work, without_conjugate(r, x)) : NULL;
    if (plain && describe_matrix(plain, !order, &operand)) {
        operand.transposed = operand.conjugated = true;
        return operand;
    }
    x = readable(work, x);
    for (int attempt = 0; x && attempt < 2; attempt++, x = copied(r, x)) {
        if (describe_matrix(x, order, &operand))
            break;
        if (describe_matrix(x, !order, &operand)) {
            operand.transposed = true;
            break;
        }
        if (attempt > 0)
            RECIPE_FAIL(r, ASSAY_ERROR_UNSUPPORTED, "BLAS takes extents below 2^31");
    }
    return operand;
}

blas_operand blas_read_vector(blas_job *work, assay_array *x, bool may_conjugate) {
    recipe *r = work->r;
    blas_operand operand = {0};
    x = cast(r, x, work->call.factor_dtype);
    bool conjugated = x && may_conjugate && is_lazy_conjugate(x);
    x = readable(work, conjugated ? without_conjugate(r, x) : x);
    if (x && !describe_vector(x, &operand) && (x = copied(r, x)))
        describe_vector(x, &operand);
    operand.conjugated = conjugated;
    return operand;
}

assay_array *blas_forward_vector(recipe *r, const char *name, assay_array *x) {
    if (x && x->shape.rank != 1)
        return RECIPE_FAIL(r, ASSAY_ERROR_SHAPE, "%s: shape %s is no vector", name,
                           shape_format(&x->shape).text);
    x = evaluated(r, x);
    return x && x->layout.stride[0] < 0 ? MAKE(r, assay_flip, x, 0, NULL) : x;
}

blas_job blas_begin_lt(recipe *r, assay_array *target, assay_array *left, assay_array *right) {
    if (!target || !left || !right)
        return (blas_job){.r = r};
    blas_job work = blas_write_matrix(r, target->shape.rank == 3 ? BLAS_GEMM_BATCHED : BLAS_GEMM,
                                      target, target->dtype);
    blas_call *call = &work.call;
    call->k = blas_extent(r, left->shape.extent[left->shape.rank - 1]);
    call->factor_dtype = call->b_dtype = right->dtype;
    call->b = blas_read_matrix(&work, right);
    call->factor_dtype = call->a_dtype = left->dtype;
    call->a = blas_read_matrix(&work, left);
    assay_array *workspace = allocated(r, ASSAY_U8, &(array_shape){1, {BLAS_WORKSPACE_BYTES}});
    call->workspace = workspace ? workspace->storage->memory : NULL;
    return work;
}

static blas_scalar read_scalar(blas_job *work, assay_array *x, bool on_device) {
    recipe *r = work->r;
    blas_scalar scalar = {0};
    x = cast(r, x, dtype_arithmetic(work->call.dtype));
    if (x && on_device) {
        if ((x = readable(work, x)))
            scalar = (blas_scalar){.memory = x->storage->memory, .offset = x->layout.offset};
    } else if (x && x->kind == ARRAY_SCALAR) {
        int64_t words[2];
        size_t size = assay_dtype_size(dtype_describe(x->dtype)->part);
        scalar_to_words(x->value, words);
        memcpy(&scalar.host, &words[0], size);
        memcpy((char *)&scalar.host + size, &words[1], size);
    } else if (x) {
        recipe_check(r, assay_download(x, &scalar.host, assay_dtype_size(x->dtype)));
    }
    return scalar;
}

void blas_read_scalars(blas_job *work, assay_array *alpha, assay_array *beta) {
    recipe *r = work->r;
    alpha = alpha ? alpha : integer(r, 1);
    beta = beta ? beta : integer(r, 0);
    bool on_device = r->device->backend->blas->has.device_scalars && !work->call.workspace &&
                     alpha && beta && (alpha->kind != ARRAY_SCALAR || beta->kind != ARRAY_SCALAR);
    work->call.alpha = read_scalar(work, alpha, on_device);
    work->call.beta = read_scalar(work, beta, on_device);
}

assay_status blas_run(blas_job *work) {
    recipe *r = work->r;
    if (r->status != ASSAY_OK)
        return r->status;
    assay_status status =
        r->device->precompiling ? ASSAY_OK : r->device->backend->blas->call(r->device, &work->call);
    bool is_optional = work->is_optional || work->call.factor_dtype != work->call.dtype;
    if (status == ASSAY_ERROR_UNSUPPORTED && is_optional)
        return status;
    assay_array *moved_result = recipe_check(r, status) && work->written != work->target
                                    ? cast(r, work->written, work->target->dtype)
                                    : NULL;
    if (moved_result)
        recipe_check(r, compute_into(work->target, moved_result));
    return status;
}
