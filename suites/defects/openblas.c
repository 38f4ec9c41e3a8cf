/* Shows defects of OpenBLAS, without assay. Exits 1 if any is there, or the one that is named.
 *     cc openblas.c -lopenblas && ./a.out [NAME] */
#include <cblas.h>

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORK = 1024, SECONDS = 5 };

void sgetrf_(const int *m, const int *n, float *a, const int *lda, int *pivots, int *status);
/* The complex routines have one more workspace, so the two kinds have different signatures. */
typedef void real_svd(const char *job, const int *m, const int *n, void *a, const int *lda, void *s,
                      void *u, const int *ldu, void *vt, const int *ldvt, void *work,
                      const int *size, int *integers, int *status, size_t job_length);
typedef void complex_svd(const char *job, const int *m, const int *n, void *a, const int *lda,
                         void *s, void *u, const int *ldu, void *vt, const int *ldvt, void *work,
                         const int *size, void *reals, int *integers, int *status,
                         size_t job_length);
real_svd sgesdd_, dgesdd_;
complex_svd cgesdd_, zgesdd_;

/* Makes the call in a child process, which an alarm ends. */
static int svd_hangs(const char *name, real_svd *real, complex_svd *complex_one, void *a) {
    static double s[WORK], u[WORK], vt[WORK], work[2 * WORK], reals[WORK];
    const int n = 3, size = WORK;
    int integers[WORK], status = 0;
    if (fork() == 0) {
        alarm(SECONDS);
        if (real)
            real("A", &n, &n, a, &n, s, u, &n, vt, &n, work, &size, integers, &status, 1);
        else
            complex_one("A", &n, &n, a, &n, s, u, &n, vt, &n, work, &size, reals, integers, &status,
                        1);
        _exit(0);
    }
    int hangs = wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
    printf("%s of a matrix with an infinity: %s\n", name,
           hangs ? "has not returned after 5 s: WRONG" : "returned: ok");
    return hangs;
}

static int scal_loses_nan(void) {
    float x = 3;
    cblas_sscal(1, NAN, &x, 1);
    printf("sscal of 3 by NaN: got %g, right nan: %s\n", x, isnan(x) ? "ok" : "WRONG");
    return !isnan(x);
}

static int gemm_reads_a(void) {
    float a[] = {NAN, 1, 1, 1}, b[] = {1, 1, 1, 1}, c[] = {5, 5, 5, 5};
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 2, 2, 2, 0, a, 2, b, 2, 1, c, 2);
    printf("sgemm with alpha = 0, a NaN in A, beta = 1, C = 5: got %g, right 5: %s\n", c[0],
           c[0] == 5 ? "ok" : "WRONG");
    return c[0] != 5;
}

static int pivot_gives_nan(void) {
    const int two = 2;
    int pivots[2], status;
    float diagonal[] = {1e-40F, 0, 0, 1};
    sgetrf_(&two, &two, diagonal, &two, pivots, &status);
    printf("L[1, 0] in the LU of diag(1e-40, 1): got %g, right 0: %s\n", diagonal[1],
           diagonal[1] == 0 ? "ok" : "WRONG");
    return diagonal[1] != 0;
}

static int any_svd_hangs(void) {
    float singles[18] = {INFINITY};
    double doubles[18] = {INFINITY};
    for (int i = 1; i < 18; i++)
        doubles[i] = singles[i] = 1;
    return svd_hangs("sgesdd", sgesdd_, NULL, singles) +
           svd_hangs("dgesdd", dgesdd_, NULL, doubles) +
           svd_hangs("cgesdd", NULL, cgesdd_, singles) +
           svd_hangs("zgesdd", NULL, zgesdd_, doubles);
}

int main(int count, char **words) {
    static const struct {
        const char *name;
        int (*is_there)(void);
    } defects[] = {{"openblas-scal-nan", scal_loses_nan},
                   {"openblas-reads-a", gemm_reads_a},
                   {"openblas-subnormal-pivot", pivot_gives_nan},
                   {"lapack-svd-of-infinity", any_svd_hangs}};
    int wrong = 0;
    puts(openblas_get_config());
    for (size_t i = 0; i < sizeof defects / sizeof *defects; i++)
        if (count < 2 || strcmp(words[1], defects[i].name) == 0)
            wrong |= defects[i].is_there();
    return wrong != 0;
}
