/* Scales a number by NaN with OpenBLAS, without assay. Exits 1 unless that gives NaN.
 *     cc openblas.c -lopenblas && ./a.out */
#include <cblas.h>

#include <math.h>
#include <stdio.h>

int main(void) {
    float x = 3;
    cblas_sscal(1, NAN, &x, 1);
    printf("%s\nsscal of 3 by NaN: got %g, right nan: %s\n", openblas_get_config(), x,
           isnan(x) ? "ok" : "WRONG");
    return !isnan(x);
}
