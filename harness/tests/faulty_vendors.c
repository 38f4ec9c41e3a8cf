/* Stands in for FFTW and OpenBLAS, and gives them the one fault that FAULT names. It links the real
 * libraries, so every other function is theirs. A fault that has had an effect creates the file
 * "fault-struck" in the current directory. */
#include <dlfcn.h>
#include <fcntl.h>
#include <fftw3.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_PLANS = 64, LARGE_ORDER = 2000, LONG_TRANSFORM = 65536 };

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

/* Whether the fault is the chosen one, and `applies` to this call. */
static bool strikes(const char *name, bool applies) {
    const char *chosen = getenv("FAULT");
    if (!applies || !chosen || strcmp(chosen, name) != 0)
        return false;
    close(open("fault-struck", O_CREAT | O_WRONLY, 0600));
    return true;
}

static float with_bits(float x, int bits) {
    int exponent;
    float fraction = frexpf(x, &exponent);
    return ldexpf(roundf(ldexpf(fraction, bits)), exponent - bits);
}

/* ---- FFTW ---- */

typedef struct {
    const void *handle;
    int rank, uses;
    ptrdiff_t first, last; /* the lengths of those axes */
} plan_facts;

static plan_facts plans[MAX_PLANS];

static plan_facts *facts_of(const void *handle) {
    plan_facts *found = plans;
    while (found < plans + MAX_PLANS - 1 && found->handle != handle)
        found++;
    return found;
}

static void *noted(void *handle, int rank, const fftw_iodim64 *axes) {
    static int count;
    *facts_of(handle) = (plan_facts){0};
    plans[count++ % (MAX_PLANS - 1)] = (plan_facts){handle, rank, 0, axes[0].n, axes[rank - 1].n};
    return handle;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
fftwf_plan fftwf_plan_guru64_dft(int rank, const fftw_iodim64 *axes, int loop_count,
                                 const fftw_iodim64 *loops, fftwf_complex *in, fftwf_complex *out,
                                 int sign, unsigned flags) {
    return noted(REAL(fftwf_plan_guru64_dft)(rank, axes, loop_count, loops, in, out, sign, flags),
                 rank, axes);
}

fftw_plan fftw_plan_guru64_dft(int rank, const fftw_iodim64 *axes, int loop_count,
                               const fftw_iodim64 *loops, fftw_complex *in, fftw_complex *out,
                               int sign, unsigned flags) {
    return noted(REAL(fftw_plan_guru64_dft)(rank, axes, loop_count, loops, in, out, sign, flags),
                 rank, axes);
}

fftwf_plan fftwf_plan_guru64_dft_r2c(int rank, const fftw_iodim64 *axes, int loop_count,
                                     const fftw_iodim64 *loops, float *in, fftwf_complex *out,
                                     unsigned flags) {
    return noted(REAL(fftwf_plan_guru64_dft_r2c)(rank, axes, loop_count, loops, in, out, flags),
                 rank, axes);
}

void fftwf_execute_dft(fftwf_plan handle, fftwf_complex *in, fftwf_complex *out) {
    plan_facts *plan = facts_of(handle);
    if (strikes("plan-works-once", plan->uses++ > 0 && plan->rank == 2 && plan->last > 4096))
        return;
    REAL(fftwf_execute_dft)(handle, in, out);
    if (strikes("input-destroyed", plan->rank == 2))
        in[0][0] = out[0][0];
    if (strikes("unit-axis", plan->rank == 2 && plan->first == 1 && plan->last > 1))
        out[1][1] = -out[1][1];
    if (strikes("one-element-off", plan->last >= LONG_TRANSFORM))
        out[plan->last / 3][0] += 1e-4F * sqrtf((float)plan->last);
    if (strikes("twiddles-of-15-bits", plan->rank == 1 && plan->last >= 1024))
        for (ptrdiff_t i = 0; i < plan->last; i++)
            out[i][0] = with_bits(out[i][0], 15);
}

void fftw_execute_dft(fftw_plan handle, fftw_complex *in, fftw_complex *out) {
    const plan_facts *plan = facts_of(handle);
    REAL(fftw_execute_dft)(handle, in, out);
    if (strikes("radices-11-and-13", plan->last > 3000 && plan->last % 143 == 0))
        for (ptrdiff_t i = 0; i < plan->last; i += 143)
            out[i][1] *= 1.07;
}

void fftwf_execute_dft_r2c(fftwf_plan handle, float *in, fftwf_complex *out) {
    const plan_facts *plan = facts_of(handle);
    REAL(fftwf_execute_dft_r2c)(handle, in, out);
    if (strikes("last-bin-not-real", plan->rank == 1 && plan->last % 2 == 0))
        out[plan->last / 2][1] = in[plan->last - 1];
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* ---- LAPACK ---- */

void sgetrf_(const int *m, const int *n, float *a, const int *lda, int *pivots, int *status);
void spotrf_(const char *side, const int *n, float *a, const int *lda, int *status, size_t length);
void ssyevd_(const char *job, const char *side, const int *n, float *a, const int *lda,
             float *values, float *work, const int *size, int *integers, const int *integer_count,
             int *status, size_t job_length, size_t side_length);
void dgesdd_(const char *job, const int *m, const int *n, double *a, const int *lda, double *values,
             double *u, const int *ldu, double *vt, const int *ldvt, double *work, const int *size,
             int *integers, int *status, size_t length);

static void round_to_tf32(float *a, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        a[i] = with_bits(a[i], 11);
}

void sgetrf_(const int *m, const int *n, float *a, const int *lda, int *pivots, int *status) {
    if (strikes("lu-in-tf32", *n >= LARGE_ORDER))
        round_to_tf32(a, (int64_t)*m * *n);
    bool is_tiny = a[0] != 0 && fabsf(a[0]) < 0x1p-126F;
    REAL(sgetrf_)(m, n, a, lda, pivots, status);
    if (strikes("subnormal-pivot-becomes-1", is_tiny && *m == 2 && *n == 2))
        memcpy(a, (float[]){1, 0, 0, 1}, 4 * sizeof *a);
    if (strikes("singular-status-lost", *status > 0))
        *status = 0;
}

void spotrf_(const char *side, const int *n, float *a, const int *lda, int *status, size_t length) {
    if (strikes("cholesky-in-tf32", *n >= LARGE_ORDER))
        round_to_tf32(a, (int64_t)*n * *n);
    REAL(spotrf_)(side, n, a, lda, status, length);
    if (strikes("indefinite-status-lost", *status > 0))
        *status = 0;
    if (strikes("false-status", *n == 33))
        *status = 33;
}

void ssyevd_(const char *job, const char *side, const int *n, float *a, const int *lda,
             float *values, float *work, const int *size, int *integers, const int *integer_count,
             int *status, size_t job_length, size_t side_length) {
    bool is_query = *size < 0;
    if (strikes("stops-before-it-begins", !is_query && *n == 3))
        a[1] = a[2] = a[5] = 0;
    if (strikes("needs-a-zeroed-workspace", !is_query && *n == 40))
        a[0] += work[*size - 1];
    REAL(ssyevd_)
    (job, side, n, a, lda, values, work, size, integers, integer_count, status, job_length,
     side_length);
}

void dgesdd_(const char *job, const int *m, const int *n, double *a, const int *lda, double *values,
             double *u, const int *ldu, double *vt, const int *ldvt, double *work, const int *size,
             int *integers, int *status, size_t length) {
    if (strikes("hangs-on-nan", *size > 0 && isnan(a[0])))
        pause();
    REAL(dgesdd_)
    (job, m, n, a, lda, values, u, ldu, vt, ldvt, work, size, integers, status, length);
}
