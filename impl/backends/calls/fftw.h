/* Transforms by FFTW. Its planner is not thread-safe, so calls must take turns. */
#include <fftw3.h>
#include <omp.h>

/* clang-format off */
#define FFTW_OF(X, p) X(p##_init_threads) X(p##_plan_with_nthreads) X(p##_plan_guru64_dft) X(p##_plan_guru64_dft_r2c) \
    X(p##_plan_guru64_dft_c2r) X(p##_execute_dft) X(p##_execute_dft_r2c) X(p##_execute_dft_c2r) X(p##_destroy_plan)
/* clang-format on */

#ifdef FFTW_TABLE
FFTW_TABLE
#else
#define API(name) name
#endif

enum { FFTW_THREADED_POINTS = 1 << 15 };

typedef struct {
    fftw_iodim64 axes[3], loops[2];
    int threads;
    unsigned flags;
} fftw_layout;

static fftw_layout fftw_layout_of(const vendor_call *call, int threads) {
    const int64_t lengths[] = {call->lengths0, call->lengths1, call->lengths2};
    fftw_layout layout = {.flags = FFTW_ESTIMATE | (call->is_unaligned ? FFTW_UNALIGNED : 0)};
    int64_t from = call->inner, to = call->inner;
    for (int64_t d = call->rank - 1; d >= 0; d--) {
        int64_t half = d == call->rank - 1 ? lengths[d] / 2 + 1 : lengths[d];
        layout.axes[d] = (fftw_iodim64){lengths[d], from, to};
        from *= call->routine == CALL_FFT_TO_REAL ? half : lengths[d];
        to *= call->routine == CALL_FFT_OF_REAL ? half : lengths[d];
    }
    layout.loops[0] = (fftw_iodim64){call->batches, from, to};
    layout.loops[1] = (fftw_iodim64){call->inner, 1, 1};
    layout.threads = call->batches * from >= FFTW_THREADED_POINTS ? threads : 1;
    return layout;
}

/* clang-format off */
#define FFTW_CALLS(p) \
    static void p##_forget(call_plan *plan, const struct call_context *context) { \
        API(p##_destroy_plan)(plan->handle); \
    } \
    static int p##_run(call_context *context, const vendor_call *call, int threads) { \
        void *a = call_address(call->a, 0), *b = call_address(call->b, 0); \
        call_plan *plan = call_find_plan(context, call); \
        context->function = context->route = call->routine == CALL_FFT_OF_REAL ? #p "_plan_guru64_dft_r2c" \
            : call->routine == CALL_FFT_TO_REAL ? #p "_plan_guru64_dft_c2r" : #p "_plan_guru64_dft"; \
        if (!plan->is_ready) { \
            fftw_layout l = fftw_layout_of(call, threads); \
            int rank = (int)call->rank; \
            if (API(p##_init_threads)()) \
                API(p##_plan_with_nthreads)(l.threads); \
            plan->handle = call->routine == CALL_FFT_OF_REAL ? API(p##_plan_guru64_dft_r2c)(rank, l.axes, 2, l.loops, a, b, l.flags) \
                : call->routine == CALL_FFT_TO_REAL ? API(p##_plan_guru64_dft_c2r)(rank, l.axes, 2, l.loops, a, b, l.flags) \
                : API(p##_plan_guru64_dft)(rank, l.axes, 2, l.loops, a, b, call->is_inverse ? FFTW_BACKWARD : FFTW_FORWARD, l.flags); \
            if (!plan->handle) \
                return 1; \
            plan->destroy = p##_forget; \
            plan->is_ready = true; \
        } \
        if (call->routine == CALL_FFT_OF_REAL) \
            API(p##_execute_dft_r2c)(plan->handle, a, b); \
        else if (call->routine == CALL_FFT_TO_REAL) \
            API(p##_execute_dft_c2r)(plan->handle, a, b); \
        else \
            API(p##_execute_dft)(plan->handle, a, b); \
        return 0; \
    }
FFTW_CALLS(fftw)
FFTW_CALLS(fftwf)
/* clang-format on */

static int call_fftw(call_context *context, const vendor_call *call) {
    return (call->is_double ? fftw_run : fftwf_run)(context, call, omp_get_max_threads());
}
