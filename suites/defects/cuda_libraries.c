/* Shows three defects of cuSOLVER and cuSPARSE, without assay. Exits 1 if any is there.
 *     nvcc cuda_libraries.c -lcusolver -lcusparse && ./a.out */
#define DISABLE_CUSPARSE_DEPRECATED /* its own header would warn */
#include <cuda_runtime.h>
#include <cusolverDn.h>
#include <cusparse.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check((int)(call), #call)

static void check(int code, const char *call) {
    if (code != 0) {
        printf("error %d from %s\n", code, call);
        exit(2);
    }
}

/* `host` may be NULL. */
static void *on_device(const void *host, size_t bytes) {
    void *memory;
    CHECK(cudaMalloc(&memory, bytes + 1));
    CHECK(host ? cudaMemcpy(memory, host, bytes, cudaMemcpyHostToDevice)
               : cudaMemset(memory, 0, bytes));
    return memory;
}

static int report(const char *what, double got, double right, double allowed) {
    int is_wrong = !(fabs(got - right) <= allowed);
    printf("%s: got %g, right %g: %s\n", what, got, right, is_wrong ? "WRONG" : "ok");
    return is_wrong;
}

static int factor_subnormal_pivot(cusolverDnHandle_t solver) {
    float a[] = {1e-40F, 0, 0, 1};
    float *matrix = on_device(a, sizeof a);
    int size;
    CHECK(cusolverDnSgetrf_bufferSize(solver, 2, 2, matrix, 2, &size));
    CHECK(cusolverDnSgetrf(solver, 2, 2, matrix, 2, on_device(NULL, (size_t)size * sizeof *a),
                           on_device(NULL, 2 * sizeof(int)), on_device(NULL, sizeof(int))));
    CHECK(cudaMemcpy(a, matrix, sizeof a, cudaMemcpyDeviceToHost));
    return report("L[1, 0] in the LU of diag(1e-40, 1)", a[1], 0, 0);
}

static int diagonalise_ones(cusolverDnHandle_t solver) {
    enum { N = 40 };
    static double a[N][N];
    for (int i = 0; i < N * N; i++)
        a[i / N][i % N] = 1;
    double *matrix = on_device(a, sizeof a), *values = on_device(NULL, sizeof a[0]), worst = 0;
    int size, status, *device_status = on_device(NULL, sizeof status);
    CHECK(cusolverDnDsyevd_bufferSize(solver, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, N,
                                      matrix, N, values, &size));
    CHECK(cusolverDnDsyevd(solver, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, N, matrix, N,
                           values, on_device(NULL, (size_t)size * sizeof(double)), size,
                           device_status));
    CHECK(cudaMemcpy(&status, device_status, sizeof status, cudaMemcpyDeviceToHost));
    CHECK(status);
    CHECK(cudaMemcpy(a, matrix, sizeof a, cudaMemcpyDeviceToHost));
    for (int j = 0; j < N; j++) {
        double squares = 0;
        for (int i = 0; i < N; i++)
            squares += a[j][i] * a[j][i];
        worst = fmax(worst, fabs(squares - 1));
    }
    return report("the worst |v' v - 1| of the f64 eigenvectors of 40 by 40 ones", worst, 0, 1e-12);
}

static int multiply_many_columns(cusparseHandle_t sparse, int columns) {
    const float one = 1, zero = 0, two = 2;
    float *ones = malloc((size_t)columns * sizeof *ones), first;
    for (int i = 0; ones && i < columns; i++)
        ones[i] = 1;
    float *result = on_device(NULL, (size_t)columns * sizeof *result);
    cusparseSpMatDescr_t s;
    cusparseDnMatDescr_t x, y;
    size_t bytes;
    CHECK(cusparseCreateCsr(&s, 1, 1, 1, on_device((int[]){0, 1}, 2 * sizeof(int)),
                            on_device(NULL, sizeof(int)), on_device(&two, sizeof two),
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                            CUDA_R_32F));
    CHECK(cusparseCreateDnMat(&x, 1, columns, 1, on_device(ones, (size_t)columns * sizeof *ones),
                              CUDA_R_32F, CUSPARSE_ORDER_COL));
    free(ones);
    CHECK(cusparseCreateDnMat(&y, 1, columns, 1, result, CUDA_R_32F, CUSPARSE_ORDER_COL));
#define PRODUCT                                                                                    \
    sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, s, x, &zero, \
        y, CUDA_R_32F, CUSPARSE_SPMM_ALG_DEFAULT
    CHECK(cusparseSpMM_bufferSize(PRODUCT, &bytes));
    CHECK(cusparseSpMM(PRODUCT, on_device(NULL, bytes)));
    CHECK(cudaMemcpy(&first, result, sizeof first, cudaMemcpyDeviceToHost));
    printf("with %d columns, ", columns);
    return report("the first element of [[2]] times ones", first, 2, 0);
}

int main(void) {
    cusolverDnHandle_t solver;
    cusparseHandle_t sparse;
    CHECK(cusolverDnCreate(&solver));
    CHECK(cusparseCreate(&sparse));
    int wrong = factor_subnormal_pivot(solver);
    wrong += diagonalise_ones(solver);
    wrong += multiply_many_columns(sparse, 1048560);
    wrong += multiply_many_columns(sparse, 1048561);
    return wrong > 0;
}
