/* Shows four defects of cuSOLVER and cuSPARSE, without assay. Exits 1 if any is there.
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

/* y = s x, where s is n by n and has a 2 in each row, and x and y are column-major. */
static void multiply(cusparseHandle_t sparse, int n, const int *indices, int columns,
                     float *x_then_y) {
    const float one = 1, zero = 0, twos[] = {2, 2, 2};
    size_t size = (size_t)n * (size_t)columns * sizeof(float), bytes;
    float *result = on_device(NULL, size);
    cusparseSpMatDescr_t s;
    cusparseDnMatDescr_t x, y;
    CHECK(cusparseCreateCsr(&s, n, n, n, on_device((int[]){0, 1, 2, 3}, 4 * sizeof(int)),
                            on_device(indices, (size_t)n * sizeof(int)),
                            on_device(twos, sizeof twos), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    CHECK(cusparseCreateDnMat(&x, n, columns, n, on_device(x_then_y, size), CUDA_R_32F,
                              CUSPARSE_ORDER_COL));
    CHECK(cusparseCreateDnMat(&y, n, columns, n, result, CUDA_R_32F, CUSPARSE_ORDER_COL));
#define PRODUCT                                                                                    \
    sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, s, x, &zero, \
        y, CUDA_R_32F, CUSPARSE_SPMM_ALG_DEFAULT
    CHECK(cusparseSpMM_bufferSize(PRODUCT, &bytes));
    CHECK(cusparseSpMM(PRODUCT, on_device(NULL, bytes)));
    CHECK(cudaMemcpy(x_then_y, result, size, cudaMemcpyDeviceToHost));
}

static int multiply_many_columns(cusparseHandle_t sparse, int columns) {
    static float x[1 << 21];
    for (int i = 0; i < columns; i++)
        x[i] = 1;
    multiply(sparse, 1, (int[]){0}, columns, x);
    printf("with %d columns, ", columns);
    return report("the first element of [[2]] times ones", x[0], 2, 0);
}

static int multiply_past_nan(cusparseHandle_t sparse) {
    float x[] = {NAN, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    multiply(sparse, 3, (int[]){1, 1, 2}, 5, x);
    return report("the sum of a column, when no row stores the index of the NaN",
                  x[0] + x[1] + x[2], 6, 0);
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
    wrong += multiply_past_nan(sparse);
    return wrong > 0;
}
