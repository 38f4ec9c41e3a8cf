/* Rounds two doubles to float and back, without assay. Exits 1 if the compiler drops the rounding.
 *     cc -O2 gcc_rounding.c && ./a.out */
#include <stdio.h>

void round_pair(double *out, const double *in);

__attribute__((noinline)) void round_pair(double *out, const double *in) {
    double first = (float)in[0];
    double second = (float)in[1];
    out[0] = first;
    out[1] = second;
}

int main(void) {
    double out[2];
    round_pair(out, (double[]){0.1, 0.2});
    int agrees = out[0] == 0x1.99999ap-4;
    printf("(double)(float)0.1: got %a, right 0x1.99999ap-4: %s\n", out[0],
           agrees ? "ok" : "WRONG");
    return !agrees;
}
