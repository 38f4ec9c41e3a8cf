/* cos or tan of the double that lies closest to a multiple of pi / 2, without assay. Exits 1 if it
 * is off by more than 4 ULP. The right values are MPFR's.
 *     cc glibc_math.c -lm && ./a.out [glibc-hardest-tangent] */
#include <math.h>
#include <stdio.h>
#include <string.h>

static volatile double x = 0x1.6ac5b262ca1ffp849;

static int is_wrong(const char *function, double got, double right) {
    double error = fabs((got - right) / (nextafter(right, 0) - right));
    printf("%s(%a): got %.17g, right %.17g: %g ULP\n", function, x, got, right, error);
    return error > 4;
}

int main(int count, char **words) {
    if (count > 1 && strcmp(words[1], "glibc-hardest-tangent") == 0)
        return is_wrong("tan", tan(x), -2.133485385753704e18);
    return is_wrong("cos", cos(x), -4.687165924254628e-19);
}
