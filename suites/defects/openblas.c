/* Shows three defects of OpenBLAS, without assay. Exits 1 if any is there.
 *     cc openblas.c -lopenblas && ./a.out */
#include <cblas.h>

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { WORK = 1024, SECONDS = 5 };

void sgetrf_(const int *m, const int *n, float *a, const int *lda, int *pivots, int *status);
void dgesdd_(const char *job, const int *m, const int *n, double *a, const int *lda, double *s,
             double *u, const int *ldu, double *vt, const int *ldvt, double *work, const int *size,
             int *integers, int *status, size_t job_length);

static void give_up(int signal_number) {
    static const char message[] = "has not returned after 5 s: WRONG\n";
    _exit(write(STDOUT_FILENO, message, sizeof message - 1) < 0 ? 2 : 1);
}

int main(void) {
    float x = 3;
    cblas_sscal(1, NAN, &x, 1);
    printf("%s\nsscal of 3 by NaN: got %g, right nan: %s\n", openblas_get_config(), x,
           isnan(x) ? "ok" : "WRONG");

    const int two = 2, three = 3, size = WORK;
    int integers[WORK], status;
    float diagonal[] = {1e-40F, 0, 0, 1};
    sgetrf_(&two, &two, diagonal, &two, integers, &status);
    printf("L[1, 0] in the LU of diag(1e-40, 1): got %g, right 0: %s\n", diagonal[1],
           diagonal[1] == 0 ? "ok" : "WRONG");

    double a[] = {INFINITY, 1, 1, 1, 1, 1, 1, 1, 1}, s[3], u[9], vt[9], work[WORK];
    printf("dgesdd of a matrix with an infinity: ");
    fflush(stdout);
    signal(SIGALRM, give_up);
    alarm(SECONDS);
    dgesdd_("A", &three, &three, a, &three, s, u, &three, vt, &three, work, &size, integers,
            &status, 1);
    printf("returned with status %d: ok\n", status);
    return !isnan(x) || diagonal[1] != 0;
}
