/* Sparse matrices by cuSPARSE's generic API. Sums and transposes have only typed calls, which like
 * products of two sparse matrices take 32-bit indices. */
#define DISABLE_CUSPARSE_DEPRECATED /* its own header would warn */
#include <cuda.h>
#include <cusparse.h>

/* clang-format off */
#define CUSPARSE_FOUR(X, name) X(cusparseS##name) X(cusparseD##name) X(cusparseC##name) X(cusparseZ##name)
#define CUSPARSE_SOLVER(X, name) X(name##_createDescr) X(name##_destroyDescr) X(name##_bufferSize) X(name##_analysis) X(name##_solve)
#define CUSPARSE_FUNCTIONS(X) \
    X(cusparseGetProperty) X(cusparseCreate) X(cusparseDestroy) X(cusparseSetStream) X(cusparseCreateCsr) X(cusparseCreateCoo) \
    X(cusparseCooSetStridedBatch) X(cusparseDestroySpMat) X(cusparseSpMatSetAttribute) X(cusparseSpMatGetSize) X(cusparseCsrSetPointers) \
    X(cusparseCreateDnVec) X(cusparseDestroyDnVec) X(cusparseDnVecSetValues) X(cusparseCreateDnMat) X(cusparseDestroyDnMat) \
    X(cusparseDnMatSetValues) X(cusparseDnMatSetStridedBatch) X(cusparseSpMV_bufferSize) X(cusparseSpMV) X(cusparseSpMM_bufferSize) \
    X(cusparseSpMM) CUSPARSE_SOLVER(X, cusparseSpSV) CUSPARSE_SOLVER(X, cusparseSpSM) X(cusparseSpGEMM_createDescr) \
    X(cusparseSpGEMM_destroyDescr) X(cusparseSpGEMM_workEstimation) X(cusparseSpGEMM_compute) X(cusparseSpGEMM_copy) \
    X(cusparseCreateMatDescr) X(cusparseDestroyMatDescr) X(cusparseXcsrgeam2Nnz) CUSPARSE_FOUR(X, csrgeam2) \
    CUSPARSE_FOUR(X, csrgeam2_bufferSizeExt) X(cusparseCsr2cscEx2_bufferSize) X(cusparseCsr2cscEx2) \
    X(cusparseSparseToDense_bufferSize) X(cusparseSparseToDense) X(cusparseDenseToSparse_bufferSize) \
    X(cusparseDenseToSparse_analysis) X(cusparseDenseToSparse_convert)
/* It came with CUDA 12.4. */
#if CUSPARSE_VERSION >= 12300
#define CUSPARSE_LATE_FUNCTIONS(X) X(cusparseSpMV_preprocess)
#else
#define CUSPARSE_LATE_FUNCTIONS(X)
#endif
/* clang-format on */

#ifdef CUSPARSE_TABLE
CUSPARSE_TABLE
#else
#define API(name) name
#define DRIVER(name) name
#define HAS(name) true
#endif

typedef struct {
    cusparseSpMatDescr_t s, t, u;
    cusparseDnVecDescr_t x, y;
    cusparseDnMatDescr_t a, b;
    cusparseSpSVDescr_t vector_solver;
    cusparseSpSMDescr_t matrix_solver;
    cusparseSpGEMMDescr_t multiplier;
    cusparseMatDescr_t general;
    CUdeviceptr kept; /* the buffer, if the plan outlives the call */
    void *buffer;
} cusparse_plan;

static void cusparse_forget(call_plan *plan, const struct call_context *context) {
    cusparse_plan *p = plan->handle;
#define CUSPARSE_FORGET(destroy, descriptor) (void)(p->descriptor && API(destroy)(p->descriptor))
    CUSPARSE_FORGET(cusparseSpSV_destroyDescr, vector_solver);
    CUSPARSE_FORGET(cusparseSpSM_destroyDescr, matrix_solver);
    CUSPARSE_FORGET(cusparseSpGEMM_destroyDescr, multiplier);
    CUSPARSE_FORGET(cusparseDestroySpMat, s);
    CUSPARSE_FORGET(cusparseDestroySpMat, t);
    CUSPARSE_FORGET(cusparseDestroySpMat, u);
    CUSPARSE_FORGET(cusparseDestroyDnVec, x);
    CUSPARSE_FORGET(cusparseDestroyDnVec, y);
    CUSPARSE_FORGET(cusparseDestroyDnMat, a);
    CUSPARSE_FORGET(cusparseDestroyDnMat, b);
    CUSPARSE_FORGET(cusparseDestroyMatDescr, general);
    if (p->kept)
        DRIVER(cuMemFree)(p->kept);
    free(p);
}

typedef struct {
    call_context *context;
    const vendor_call *call;
    call_plan *plan;
    cusparse_plan *p;
    cusparseHandle_t handle;
    cudaDataType type;
    cusparseOperation_t op;
    const void *one, *zero;
} cusparse_job;

/* Every function below names these, for TRY. */
#define CUSPARSE_BEGIN                                                                             \
    call_context *context = job->context;                                                          \
    const vendor_call *call = job->call;                                                           \
    cusparse_plan *p = job->p;                                                                     \
    (void)p
#define CUSPARSE_ARRAYS(name)                                                                      \
    call_address(call->name##_rows, 0), call_address(call->name##_columns, 0),                     \
        call_address(call->name##_values, 0)

static int cusparse_describe(const cusparse_job *job, cusparseSpMatDescr_t *matrix, int64_t m,
                             int64_t n, int64_t count, void *rows, void *columns, void *values) {
    CUSPARSE_BEGIN;
    cusparseIndexType_t index = call->has_wide_indices ? CUSPARSE_INDEX_64I : CUSPARSE_INDEX_32I;
    if (call->is_coo)
        TRY(cusparseCreateCoo, matrix, m, n, count, rows, columns, values, index,
            CUSPARSE_INDEX_BASE_ZERO, job->type);
    else
        TRY(cusparseCreateCsr, matrix, m, n, count, rows, columns, values, index, index,
            CUSPARSE_INDEX_BASE_ZERO, job->type);
    if (call->batches > 1)
        TRY(cusparseCooSetStridedBatch, *matrix, (int)call->batches, count);
    return 0;
}

static int cusparse_describe_dense(const cusparse_job *job, cusparseDnMatDescr_t *matrix,
                                   int64_t rows, int64_t columns, call_array array) {
    CUSPARSE_BEGIN;
    TRY(cusparseCreateDnMat, matrix, rows, columns, call->by_columns ? rows : columns,
        call_address(array, 0), job->type,
        call->by_columns ? CUSPARSE_ORDER_COL : CUSPARSE_ORDER_ROW);
    if (call->batches > 1)
        TRY(cusparseDnMatSetStridedBatch, *matrix, (int)call->batches, rows * columns);
    return 0;
}

/* Describes the dense operands of a product or a solve, or points a plan at this call's. */
static int cusparse_set_dense(const cusparse_job *job, bool as_vectors) {
    CUSPARSE_BEGIN;
    int64_t from = call->is_transposed ? call->m : call->n,
            to = call->is_transposed ? call->n : call->m;
    if (as_vectors && !p->y) {
        TRY(cusparseCreateDnVec, &p->x, from, call_address(call->a, 0), job->type);
        TRY(cusparseCreateDnVec, &p->y, to, call_address(call->b, 0), job->type);
    } else if (as_vectors) {
        TRY(cusparseDnVecSetValues, p->x, call_address(call->a, 0));
        TRY(cusparseDnVecSetValues, p->y, call_address(call->b, 0));
    } else if (!p->b) {
        int code = cusparse_describe_dense(job, &p->a, from, call->k, call->a);
        return code != 0 ? code : cusparse_describe_dense(job, &p->b, to, call->k, call->b);
    } else {
        TRY(cusparseDnMatSetValues, p->a, call_address(call->a, 0));
        TRY(cusparseDnMatSetValues, p->b, call_address(call->b, 0));
    }
    return 0;
}

/* A buffer that lasts as long as the plan. */
static int cusparse_make_buffer(const cusparse_job *job, size_t bytes) {
    CUSPARSE_BEGIN;
    if (!call->identity) {
        TRY_WORKSPACE(p->buffer, bytes);
        return 0;
    }
    if (DRIVER(cuMemAlloc)(&p->kept, bytes + 1) != CUDA_SUCCESS ||
        DRIVER(cuMemsetD8Async)(p->kept, 0xff, bytes, context->queue) != CUDA_SUCCESS)
        return CALL_OUT_OF_MEMORY;
    memcpy(&p->buffer, &p->kept, sizeof p->buffer);
    return 0;
}

static int cusparse_multiply(const cusparse_job *job) {
    CUSPARSE_BEGIN;
    bool as_vectors = call->k == 1 && call->batches == 1;
    size_t bytes = 0;
    int code = cusparse_set_dense(job, as_vectors);
#define CUSPARSE_SPMV                                                                              \
    job->handle, job->op, job->one, p->s, p->x, job->zero, p->y, job->type,                        \
        CUSPARSE_SPMV_ALG_DEFAULT
#define CUSPARSE_SPMM                                                                              \
    job->handle, job->op, CUSPARSE_OPERATION_NON_TRANSPOSE, job->one, p->s, p->a, job->zero, p->b, \
        job->type, CUSPARSE_SPMM_ALG_DEFAULT
    if (code == 0 && !job->plan->is_ready) {
        if (as_vectors)
            TRY(cusparseSpMV_bufferSize, CUSPARSE_SPMV, &bytes);
        else
            TRY(cusparseSpMM_bufferSize, CUSPARSE_SPMM, &bytes);
        code = cusparse_make_buffer(job, bytes);
#if CUSPARSE_VERSION >= 12300
        if (code == 0 && as_vectors && call->identity && HAS(cusparseSpMV_preprocess))
            TRY(cusparseSpMV_preprocess, CUSPARSE_SPMV, p->buffer);
#endif
    }
    if (code == 0 && as_vectors)
        TRY(cusparseSpMV, CUSPARSE_SPMV, p->buffer);
    else if (code == 0)
        TRY(cusparseSpMM, CUSPARSE_SPMM, p->buffer);
    return code;
}

static int cusparse_solve(const cusparse_job *job) {
    CUSPARSE_BEGIN;
    bool as_vectors = call->k == 1;
    size_t bytes = 0;
    int code = cusparse_set_dense(job, as_vectors);
#define CUSPARSE_SPSV                                                                              \
    job->handle, job->op, job->one, p->s, p->x, p->y, job->type, CUSPARSE_SPSV_ALG_DEFAULT,        \
        p->vector_solver
#define CUSPARSE_SPSM                                                                              \
    job->handle, job->op, CUSPARSE_OPERATION_NON_TRANSPOSE, job->one, p->s, p->a, p->b, job->type, \
        CUSPARSE_SPSM_ALG_DEFAULT, p->matrix_solver
    if (code == 0 && !job->plan->is_ready) {
        cusparseFillMode_t fill =
            call->is_upper ? CUSPARSE_FILL_MODE_UPPER : CUSPARSE_FILL_MODE_LOWER;
        cusparseDiagType_t diagonal =
            call->has_unit_diagonal ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT;
        TRY(cusparseSpMatSetAttribute, p->s, CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof fill);
        TRY(cusparseSpMatSetAttribute, p->s, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof diagonal);
        if (as_vectors) {
            TRY(cusparseSpSV_createDescr, &p->vector_solver);
            TRY(cusparseSpSV_bufferSize, CUSPARSE_SPSV, &bytes);
        } else {
            TRY(cusparseSpSM_createDescr, &p->matrix_solver);
            TRY(cusparseSpSM_bufferSize, CUSPARSE_SPSM, &bytes);
        }
        code = cusparse_make_buffer(job, bytes);
        if (code == 0 && as_vectors)
            TRY(cusparseSpSV_analysis, CUSPARSE_SPSV, p->buffer);
        else if (code == 0)
            TRY(cusparseSpSM_analysis, CUSPARSE_SPSM, p->buffer);
    }
    if (code == 0 && as_vectors)
        TRY(cusparseSpSV_solve, CUSPARSE_SPSV);
    else if (code == 0)
        TRY(cusparseSpSM_solve, CUSPARSE_SPSM);
    return code;
}

/* Points the result at its arrays, unless cuSPARSE has counted more elements than can exist. */
static int cusparse_place_result(const cusparse_job *job) {
    CUSPARSE_BEGIN;
    int64_t rows, columns, count;
    TRY(cusparseSpMatGetSize, p->u, &rows, &columns, &count);
    if (count > call->u_count)
        return CUSPARSE_STATUS_INTERNAL_ERROR;
    TRY(cusparseCsrSetPointers, p->u, CUSPARSE_ARRAYS(u));
    return 0;
}

static int cusparse_multiply_sparse(const cusparse_job *job) {
    CUSPARSE_BEGIN;
    size_t bytes[2] = {0, 0};
    void *buffers[2];
    int code = cusparse_describe(job, &p->t, call->n, call->k, call->t_count, CUSPARSE_ARRAYS(t));
    if (code != 0 || (code = cusparse_describe(job, &p->u, call->m, call->k, 0,
                                               call_address(call->u_rows, 0), NULL, NULL)) != 0)
        return code;
    TRY(cusparseSpGEMM_createDescr, &p->multiplier);
#define CUSPARSE_SPGEMM                                                                            \
    job->handle, job->op, job->op, job->one, p->s, p->t, job->zero, p->u, job->type,               \
        CUSPARSE_SPGEMM_DEFAULT, p->multiplier
    TRY(cusparseSpGEMM_workEstimation, CUSPARSE_SPGEMM, &bytes[0], NULL);
    TRY_WORKSPACE(buffers[0], bytes[0]);
    TRY(cusparseSpGEMM_workEstimation, CUSPARSE_SPGEMM, &bytes[0], buffers[0]);
    TRY(cusparseSpGEMM_compute, CUSPARSE_SPGEMM, &bytes[1], NULL);
    TRY_WORKSPACE(buffers[1], bytes[1]);
    TRY(cusparseSpGEMM_compute, CUSPARSE_SPGEMM, &bytes[1], buffers[1]);
    context->route = context->function;
    if ((code = cusparse_place_result(job)) == 0)
        TRY(cusparseSpGEMM_copy, CUSPARSE_SPGEMM);
    return code;
}

static int cusparse_add(const cusparse_job *job) {
    CUSPARSE_BEGIN;
    int m = (int)call->m, n = (int)call->n, count = 0;
    size_t bytes = 0;
#define CUSPARSE_PATTERN(name)                                                                     \
    call_address(call->name##_rows, 0), call_address(call->name##_columns, 0)
#define CUSPARSE_TERM(name)                                                                        \
    job->one, p->general, (int)call->name##_count, call_address(call->name##_values, 0),           \
        CUSPARSE_PATTERN(name)
#define CUSPARSE_GEAM                                                                              \
    job->handle, m, n, CUSPARSE_TERM(s), CUSPARSE_TERM(t), p->general,                             \
        call_address(call->u_values, 0), CUSPARSE_PATTERN(u)
    TRY(cusparseCreateMatDescr, &p->general);
    TRY_TYPED(cusparseScsrgeam2_bufferSizeExt, cusparseDcsrgeam2_bufferSizeExt,
              cusparseCcsrgeam2_bufferSizeExt, cusparseZcsrgeam2_bufferSizeExt, CUSPARSE_GEAM,
              &bytes);
    TRY_WORKSPACE(p->buffer, bytes);
    TRY(cusparseXcsrgeam2Nnz, job->handle, m, n, p->general, (int)call->s_count,
        CUSPARSE_PATTERN(s), p->general, (int)call->t_count, CUSPARSE_PATTERN(t), p->general,
        call_address(call->u_rows, 0), &count, p->buffer);
    if (count > call->u_count)
        return CUSPARSE_STATUS_INTERNAL_ERROR;
    TRY_TYPED(cusparseScsrgeam2, cusparseDcsrgeam2, cusparseCcsrgeam2, cusparseZcsrgeam2,
              CUSPARSE_GEAM, p->buffer);
    return 0;
}

static int cusparse_transpose(const cusparse_job *job) {
    CUSPARSE_BEGIN;
    size_t bytes = 0;
#define CUSPARSE_CSR2CSC                                                                           \
    job->handle, (int)call->m, (int)call->n, (int)call->s_count, call_address(call->s_values, 0),  \
        CUSPARSE_PATTERN(s), call_address(call->u_values, 0), CUSPARSE_PATTERN(u), job->type,      \
        CUSPARSE_ACTION_NUMERIC, CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_CSR2CSC_ALG1
    TRY(cusparseCsr2cscEx2_bufferSize, CUSPARSE_CSR2CSC, &bytes);
    TRY_WORKSPACE(p->buffer, bytes);
    TRY(cusparseCsr2cscEx2, CUSPARSE_CSR2CSC, p->buffer);
    return 0;
}

static int cusparse_to_dense(const cusparse_job *job) {
    CUSPARSE_BEGIN;
    size_t bytes = 0;
    int code = cusparse_describe_dense(job, &p->b, call->m, call->n, call->b);
    if (code != 0)
        return code;
    TRY(cusparseSparseToDense_bufferSize, job->handle, p->s, p->b,
        CUSPARSE_SPARSETODENSE_ALG_DEFAULT, &bytes);
    TRY_WORKSPACE(p->buffer, bytes);
    TRY(cusparseSparseToDense, job->handle, p->s, p->b, CUSPARSE_SPARSETODENSE_ALG_DEFAULT,
        p->buffer);
    return 0;
}

static int cusparse_from_dense(const cusparse_job *job) {
    CUSPARSE_BEGIN;
    size_t bytes = 0;
    int code = cusparse_describe_dense(job, &p->a, call->m, call->n, call->a);
    if (code != 0 || (code = cusparse_describe(job, &p->u, call->m, call->n, 0,
                                               call_address(call->u_rows, 0), NULL, NULL)) != 0)
        return code;
    TRY(cusparseDenseToSparse_bufferSize, job->handle, p->a, p->u,
        CUSPARSE_DENSETOSPARSE_ALG_DEFAULT, &bytes);
    TRY_WORKSPACE(p->buffer, bytes);
    TRY(cusparseDenseToSparse_analysis, job->handle, p->a, p->u, CUSPARSE_DENSETOSPARSE_ALG_DEFAULT,
        p->buffer);
    if ((code = cusparse_place_result(job)) == 0)
        TRY(cusparseDenseToSparse_convert, job->handle, p->a, p->u,
            CUSPARSE_DENSETOSPARSE_ALG_DEFAULT, p->buffer);
    return code;
}

static int call_cusparse(call_context *context, const vendor_call *call) {
    static int (*const routines[])(const cusparse_job *) = {
        [CALL_SPARSE_PRODUCT] = cusparse_multiply,
        [CALL_SPARSE_SOLVE] = cusparse_solve,
        [CALL_SPARSE_SUM] = cusparse_add,
        [CALL_SPARSE_BY_SPARSE] = cusparse_multiply_sparse,
        [CALL_SPARSE_TRANSPOSE] = cusparse_transpose,
        [CALL_SPARSE_TO_DENSE] = cusparse_to_dense,
        [CALL_DENSE_TO_SPARSE] = cusparse_from_dense};
    static const cuComplex single = {1, 0};
    static const cuDoubleComplex wide = {1, 0}, zero = {0, 0};
    cusparseHandle_t handle = context->state->handle;
    if (!handle) {
        context->compiling(context, true);
        TRY(cusparseCreate, &handle);
        context->state->handle = handle;
        TRY(cusparseSetStream, handle, context->queue);
        context->compiling(context, false);
    }
    call_plan passing = {.is_ready = false},
              *plan = call->identity ? call_find_plan(context, call) : &passing;
    if (!plan->is_ready && !(plan->handle = calloc(1, sizeof(cusparse_plan))))
        return CALL_OUT_OF_MEMORY;
    plan->destroy = cusparse_forget;
    cusparse_job job = {context,
                        call,
                        plan,
                        plan->handle,
                        handle,
                        call->is_complex ? (call->is_double ? CUDA_C_64F : CUDA_C_32F)
                                         : (call->is_double ? CUDA_R_64F : CUDA_R_32F),
                        !call->is_transposed  ? CUSPARSE_OPERATION_NON_TRANSPOSE
                        : call->is_conjugated ? CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE
                                              : CUSPARSE_OPERATION_TRANSPOSE,
                        call->is_double ? (const void *)&wide : &single,
                        &zero};
    int code = plan->is_ready || !call->s_rows.memory
                   ? 0
                   : cusparse_describe(&job, &job.p->s, call->m, call->n, call->s_count,
                                       CUSPARSE_ARRAYS(s));
    code = code != 0 ? code : routines[call->routine](&job);
    plan->is_ready = code == 0;
    if (code != 0 || !call->identity)
        call_drop_plan(plan, context);
    return code;
}
