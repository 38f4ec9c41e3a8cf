#include "backends/cpu/cpu.h"
#include "backends/loader.h"
#include "core/error.h"

#include <cblas.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* clang-format off */
#define OF_TYPE(X, t) X(cblas_##t##gemm) X(cblas_##t##gemv) X(cblas_##t##omatcopy) X(cblas_##t##axpy) X(cblas_##t##scal) \
    X(cblas_##t##trsm) X(cblas_i##t##amax)
#define FUNCTIONS(X)                                                                               \
    X(openblas_get_config) X(openblas_get_num_threads)                                             \
    OF_TYPE(X, s) OF_TYPE(X, d) OF_TYPE(X, c) OF_TYPE(X, z)                                        \
    X(cblas_sdot) X(cblas_ddot) X(cblas_cdotu_sub) X(cblas_cdotc_sub) X(cblas_zdotu_sub)           \
    X(cblas_zdotc_sub) X(cblas_snrm2) X(cblas_dnrm2) X(cblas_scnrm2) X(cblas_dznrm2)           \
    X(cblas_sasum) X(cblas_dasum) X(cblas_scasum) X(cblas_dzasum)
/* clang-format on */

typedef struct {
    FUNCTIONS(LIBRARY_POINTER)
} function_table;

static function_table api;
static assay_library_info library;
static bool lacks_buffers;

/* What `ulimit -v` leaves, in MiB. */
static double free_address_space(void) {
    struct rlimit limit;
    blob pages = {0};
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return INFINITY;
    double used = blob_read_file(&pages, "/proc/self/statm") ? strtod(pages.bytes, NULL) : 0;
    blob_free(&pages);
    return ((double)limit.rlim_cur - used * (double)sysconf(_SC_PAGESIZE)) / (1 << 20);
}

library_recipe openblas_recipe(const library_symbol *symbols) {
    static const char *const files[] = {"libopenblas.so.0", "libopenblasp.so.0", NULL};
    return (library_recipe){.name = "OpenBLAS",
                            .variable = "ASSAY_OPENBLAS",
                            .files = files,
                            .advice = "install libopenblas0, or on RHEL openblas-threads",
                            .symbols = symbols};
}

static void load(void) {
    static const library_symbol symbols[] = {FUNCTIONS(LIBRARY_SYMBOL){NULL, 0}};
    const library_recipe recipe = openblas_recipe(symbols);
    double room = free_address_space();
    if (library_load(&recipe, &api, &library) != LIBRARY_LOADED)
        return;
    /* Each OpenBLAS thread allocates a buffer, and retries for ever if that fails. */
    enum { CODE_MIB = 32, THREAD_MIB = 136 };
    lacks_buffers = room < CODE_MIB + THREAD_MIB * api.openblas_get_num_threads();
    /* "OpenBLAS 0.3.21 DYNAMIC_ARCH ... Haswell MAX_THREADS=64" */
    const char *config = api.openblas_get_config();
    const char *version = config + strcspn(config, "0123456789");
    snprintf(library.version, sizeof library.version, "%.*s", (int)strcspn(version, " "), version);
}

const assay_library_info *openblas_describe(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return &library;
}

assay_status openblas_check(void) {
    if (openblas_describe()->problem[0])
        return library_fail(&library);
    if (lacks_buffers)
        return FAIL_MISSING(ASSAY_HOST_MEMORY, ASSAY_ERROR_MEMORY,
                            "OpenBLAS needs 128 MiB for each thread; raise `ulimit -v`, or set "
                            "OPENBLAS_NUM_THREADS lower");
    return ASSAY_OK;
}

static CBLAS_TRANSPOSE operation(const blas_operand *x) {
    return x->conjugated ? CblasConjTrans : x->transposed ? CblasTrans : CblasNoTrans;
}

typedef struct {
    CBLAS_ORDER order;
    CBLAS_TRANSPOSE ta, tb;
    int m, n, k, lda, ldb, ldc;
    void *a, *b, *c;
} arguments;

/* NOLINTBEGIN(clang-analyzer-core.NullDereference): every call has a result */
/* Real scalars go by value, and complex ones by address. */
/* clang-format off */
#define CALLS_OF(t, real, of_parts, alpha, beta) \
    static void call_##t(const blas_call *call, arguments x) { \
        bool turned = call->a.transposed; \
        if (call->routine == BLAS_GEMM) \
            api.cblas_##t##gemm(x.order, x.ta, x.tb, x.m, x.n, x.k, alpha, x.a, x.lda, x.b, x.ldb, beta, x.c, x.ldc); \
        else if (call->routine == BLAS_GEMV) \
            api.cblas_##t##gemv(x.order, x.ta, x.m, x.n, alpha, x.a, x.lda, x.b, x.ldb, beta, x.c, x.ldc); \
        else if (call->routine == BLAS_OMATCOPY) \
            api.cblas_##t##omatcopy(x.order, x.ta, turned ? x.n : x.m, turned ? x.m : x.n, alpha, x.a, x.lda, x.c, x.ldc); \
        else if (call->routine == BLAS_AXPY) \
            api.cblas_##t##axpy(x.n, alpha, x.a, x.lda, x.c, x.ldc); \
        else if (call->routine == BLAS_TRSM) \
            api.cblas_##t##trsm(x.order, CblasLeft, call->is_upper ? CblasUpper : CblasLower, x.ta, \
                                call->has_unit_diagonal ? CblasUnit : CblasNonUnit, x.m, x.n, alpha, x.a, x.lda, x.c, x.ldc); \
        else if (call->routine == BLAS_IAMAX) \
            *(int32_t *)x.c = (int32_t)api.cblas_i##t##amax(x.n, x.a, x.lda); \
        else if (blas_gives_magnitude(call)) \
            *(real *)x.c = (call->routine == BLAS_NRM2 ? api.cblas_##of_parts##nrm2 : api.cblas_##of_parts##asum)(x.n, x.a, x.lda); \
        else \
            api.cblas_##t##scal(x.n, alpha, x.c, x.ldc); \
    }
CALLS_OF(s, float, s, call->alpha.host.f32[0], call->beta.host.f32[0])
CALLS_OF(d, double, d, call->alpha.host.f64[0], call->beta.host.f64[0])
CALLS_OF(c, float, sc, call->alpha.host.f32, call->beta.host.f32)
CALLS_OF(z, double, dz, call->alpha.host.f64, call->beta.host.f64)
/* clang-format on */

static void call_dot(const blas_call *call, arguments x) {
    if (call->dtype == ASSAY_F32)
        *(float *)x.c = api.cblas_sdot(x.n, x.a, x.lda, x.b, x.ldb);
    else if (call->dtype == ASSAY_F64)
        *(double *)x.c = api.cblas_ddot(x.n, x.a, x.lda, x.b, x.ldb);
    else if (call->dtype == ASSAY_C64)
        (call->a.conjugated ? api.cblas_cdotc_sub : api.cblas_cdotu_sub)(x.n, x.a, x.lda, x.b,
                                                                         x.ldb, x.c);
    else
        (call->a.conjugated ? api.cblas_zdotc_sub : api.cblas_zdotu_sub)(x.n, x.a, x.lda, x.b,
                                                                         x.ldb, x.c);
}
/* NOLINTEND(clang-analyzer-core.NullDereference) */

/* OpenBLAS has no batched call, but a loop here is far quicker than one over arrays. */
static void call_each(void (*call_one)(const blas_call *, arguments), const blas_call *call,
                      arguments x) {
    size_t size = assay_dtype_size(call->dtype);
    for (int i = 0; i < call->batches; i++) {
        call_one(call, x);
        x.a = (char *)x.a + call->a.batch_stride * (ptrdiff_t)size;
        x.b = (char *)x.b + call->b.batch_stride * (ptrdiff_t)size;
        x.c = (char *)x.c + call->c.batch_stride * (ptrdiff_t)size;
    }
}

static assay_status openblas_call(assay_device *device, const blas_call *whole) {
    blas_call plain = *whole, *call = &plain;
    bool is_batch = whole->routine == BLAS_GEMM_BATCHED;
    plain.routine = is_batch ? BLAS_GEMM : whole->routine;
    plain.batches = is_batch ? whole->batches : 1;
    TRACE(PHASE_LIBRARY, "");
    trace_call("OpenBLAS", blas_call_name(call).text);
    static void (*const by_precision[])(const blas_call *, arguments) = {
        [BLAS_S] = call_s, [BLAS_D] = call_d, [BLAS_C] = call_c, [BLAS_Z] = call_z};
    assay_status status = openblas_check();
    if (status != ASSAY_OK)
        return status;
    arguments x = {call->column_major ? CblasColMajor : CblasRowMajor,
                   operation(&call->a),
                   operation(&call->b),
                   call->m,
                   call->n,
                   call->k,
                   call->a.leading,
                   call->b.leading,
                   call->c.leading,
                   blas_address(call->a.memory, call->a.offset, call->factor_dtype),
                   blas_address(call->b.memory, call->b.offset, call->factor_dtype),
                   blas_address(call->c.memory, call->c.offset, call->dtype)};
    if (call->routine == BLAS_DOT)
        call_dot(call, x);
    else
        call_each(by_precision[blas_precision_of(call)], call, x);
    blas_record_route("OpenBLAS %s", blas_call_name(call).text);
    return ASSAY_OK;
}

const blas_library openblas_library = {
    .call = openblas_call,
    /* Its bf16 gemm is a build option, which Debian and conda-forge leave off. */
    .has = {.iamax = true, .batches = true, .empty_products = true, .negative_increments = true},
    .spelling = SPELLED_CBLAS,
};
