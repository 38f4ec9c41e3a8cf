/* The cosine of the double that lies closest to a multiple of pi / 2, without assay. Exits 1 if it
 * is off by more than 4 ULP. The right value is MPFR's.
 *     cc glibc_math.c -lm && ./a.out */
#include <math.h>
#include <stdio.h>

int main(void) {
    volatile double x = 0x1.6ac5b262ca1ffp849;
    double got = cos(x), right = -4.687165924254628e-19;
    double error = fabs(got - right) / (nextafter(right, 0) - right);
    printf("cos(%a): got %.17g, right %.17g: %g ULP\n", x, got, right, error);
    return error > 4;
}
