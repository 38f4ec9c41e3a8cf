/* Dense solvers by LAPACK's Fortran functions, which take every argument by address, and then the
 * length of each string. */

/* clang-format off */
#define BY_1 const void *
#define BY_2 BY_1, BY_1
#define BY_4 BY_2, BY_2
#define BY_8 BY_4, BY_4
#define LAPACK_FOUR(X, s, d, c, z, ...) X(s, __VA_ARGS__) X(d, __VA_ARGS__) X(c, __VA_ARGS__) X(z, __VA_ARGS__)
#define LAPACK_ALL(X, name, ...) LAPACK_FOUR(X, s##name, d##name, c##name, z##name, __VA_ARGS__)
#define LAPACK_FUNCTIONS(X) \
    LAPACK_ALL(X, getrf_, BY_4, BY_1, int *) \
    LAPACK_ALL(X, getrs_, BY_8, int *, size_t) \
    LAPACK_ALL(X, potrf_, BY_4, int *, size_t) \
    LAPACK_ALL(X, trsm_, BY_8, BY_2, BY_1, size_t, size_t, size_t, size_t) \
    LAPACK_ALL(X, geqrf_, BY_4, BY_1, void *, BY_1, int *) \
    LAPACK_FOUR(X, sorgqr_, dorgqr_, cungqr_, zungqr_, BY_4, BY_2, void *, BY_1, int *) \
    X(ssyevd_, BY_4, BY_2, void *, BY_1, int *, BY_1, int *, size_t, size_t) \
    X(dsyevd_, BY_4, BY_2, void *, BY_1, int *, BY_1, int *, size_t, size_t) \
    X(cheevd_, BY_4, BY_2, void *, BY_1, void *, BY_1, int *, BY_1, int *, size_t, size_t) \
    X(zheevd_, BY_4, BY_2, void *, BY_1, void *, BY_1, int *, BY_1, int *, size_t, size_t) \
    X(sgesdd_, BY_8, BY_2, void *, BY_1, int *, int *, size_t) \
    X(dgesdd_, BY_8, BY_2, void *, BY_1, int *, int *, size_t) \
    X(cgesdd_, BY_8, BY_2, void *, BY_1, void *, int *, int *, size_t) \
    X(zgesdd_, BY_8, BY_2, void *, BY_1, void *, int *, int *, size_t) \
    X(sgeev_, BY_8, BY_2, BY_1, void *, BY_1, int *, size_t, size_t) \
    X(dgeev_, BY_8, BY_2, BY_1, void *, BY_1, int *, size_t, size_t) \
    X(cgeev_, BY_8, BY_2, void *, BY_1, void *, int *, size_t, size_t) \
    X(zgeev_, BY_8, BY_2, void *, BY_1, void *, int *, size_t, size_t)
#define LAPACK_DECLARE(name, ...) void name(__VA_ARGS__);
LAPACK_FUNCTIONS(LAPACK_DECLARE)

#ifdef LAPACK_TABLE
LAPACK_TABLE
#else
#define API(name) name
#endif

#define CALL_EITHER(s, d, ...) \
    (context->route = call->is_double ? #d : #s, (call->is_double ? API(d) : API(s))(__VA_ARGS__))
#define CALL_TYPED(s, d, c, z, ...) \
    (call->is_complex ? CALL_EITHER(c, z, __VA_ARGS__) : CALL_EITHER(s, d, __VA_ARGS__))
#define CALL_ANY(name, ...) CALL_TYPED(s##name, d##name, c##name, z##name, __VA_ARGS__)
/* clang-format on */

/* The sizes are -1 while LAPACK is asked for them. */
typedef struct {
    void *work, *reals;
    int *integers;
    int size, real_count, integer_count;
} lapack_space;

static void lapack_run_one(call_context *context, const vendor_call *call, int64_t i,
                           lapack_space *w) {
    int m = (int)call->m, n = (int)call->n, k = (int)call->k, least = m < n ? m : n, one = 1;
    int64_t size = (int64_t)call_element_size(call), real = (int64_t)call_real_size(call);
    void *a = call_address(call->a, i * m * n * size), *b = call_address(call->b, i * m * k * size);
    int *status = call_address(call->status, i * 4);
    const char *job = call->has_vectors ? "V" : "N";
    const double unit[2] = {1, 0};
    const float single_unit[2] = {1, 0};
    switch (call->routine) {
    case CALL_LU:
        CALL_ANY(getrf_, &m, &n, a, &m, call_address(call->c, i * least * 4), status);
        break;
    case CALL_LU_SOLVE:
        CALL_ANY(getrs_, "N", &n, &k, a, &n, call_address(call->c, i * n * 4), b, &n, status, 1);
        break;
    case CALL_CHOLESKY:
        CALL_ANY(potrf_, "L", &n, a, &n, status, 1);
        break;
    case CALL_TRIANGULAR_SOLVE:
        CALL_ANY(trsm_, "L", call->is_upper ? "U" : "L", call->is_transposed ? "T" : "N",
                 call->has_unit_diagonal ? "U" : "N", &n, &k,
                 call->is_double ? (const void *)unit : single_unit, a, &n, b, &n, 1, 1, 1, 1);
        break;
    case CALL_QR:
        CALL_ANY(geqrf_, &m, &n, a, &m, call_address(call->c, i * least * size), w->work, &w->size,
                 status);
        break;
    case CALL_QR_EXPAND:
        CALL_TYPED(sorgqr_, dorgqr_, cungqr_, zungqr_, &m, &n, &k, a, &m,
                   call_address(call->c, i * k * size), w->work, &w->size, status);
        break;
    case CALL_EIGH:
        if (call->is_complex)
            CALL_EITHER(cheevd_, zheevd_, job, "L", &n, a, &n, call_address(call->c, i * n * real),
                        w->work, &w->size, w->reals, &w->real_count, w->integers, &w->integer_count,
                        status, 1, 1);
        else
            CALL_EITHER(ssyevd_, dsyevd_, job, "L", &n, a, &n, call_address(call->c, i * n * real),
                        w->work, &w->size, w->integers, &w->integer_count, status, 1, 1);
        break;
    case CALL_SVD:
        job = !call->has_vectors ? "N" : call->is_full ? "A" : "S";
        b = call_address(call->b, i * m * (call->is_full ? m : n) * size);
        if (call->is_complex)
            CALL_EITHER(cgesdd_, zgesdd_, job, &m, &n, a, &m, call_address(call->c, i * n * real),
                        b, &m, call_address(call->d, i * n * n * size), &n, w->work, &w->size,
                        w->reals, w->integers, status, 1);
        else
            CALL_EITHER(sgesdd_, dgesdd_, job, &m, &n, a, &m, call_address(call->c, i * n * real),
                        b, &m, call_address(call->d, i * n * n * size), &n, w->work, &w->size,
                        w->integers, status, 1);
        break;
    default:
        b = call_address(call->b, i * n * n * size);
        if (call->is_complex)
            CALL_EITHER(cgeev_, zgeev_, "N", job, &n, a, &n,
                        call_address(call->c, 2 * i * n * real), NULL, &one, b, &n, w->work,
                        &w->size, w->reals, status, 1, 1);
        else
            CALL_EITHER(sgeev_, dgeev_, "N", job, &n, a, &n,
                        call_address(call->c, 2 * i * n * real),
                        call_address(call->c, (2 * i + 1) * n * real), NULL, &one, b, &n, w->work,
                        &w->size, status, 1, 1);
    }
}

/* LAPACK gives a size as a float, which may have been rounded down. */
static double lapack_size(const vendor_call *call, const double *answer) {
    float single;
    memcpy(&single, answer, sizeof single);
    return (call->is_double ? *answer : single * (1 + 0x1p-22)) + 1;
}

static int call_lapack(call_context *context, const vendor_call *call) {
    double work[2] = {0}, reals[2] = {0}, m = (double)call->m, n = (double)call->n;
    int integers = 0;
    lapack_space w = {work, reals, &integers, -1, -1, -1};
    if (call->routine >= CALL_QR) {
        lapack_run_one(context, call, 0, &w);
        double size = lapack_size(call, work);
        double real_count = !call->is_complex ? 1
                            : call->routine == CALL_SVD && call->has_vectors
                                ? 5 * n * n + 2 * m * n + 7 * n
                                : lapack_size(call, reals) + 7 * n;
        if (size > INT32_MAX || real_count > INT32_MAX)
            return CALL_OUT_OF_MEMORY;
        w = (lapack_space){.size = (int)size,
                           .real_count = (int)real_count,
                           .integer_count = integers + 8 * (int)n};
        TRY_WORKSPACE(w.work, (size_t)w.size * call_element_size(call));
        TRY_WORKSPACE(w.reals, (size_t)w.real_count * call_real_size(call));
        TRY_WORKSPACE(w.integers, (size_t)w.integer_count * sizeof(int));
    }
    for (int64_t i = 0; i < call->batches; i++)
        lapack_run_one(context, call, i, &w);
    return 0;
}
