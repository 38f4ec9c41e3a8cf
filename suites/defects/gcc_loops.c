/* GCC 12.2 at -O3 runs a second turn of a do-while loop that it has split, if the limit is 0.
 *   gcc -O3 gcc_loops.c && ./a.out        exits 1; with -fno-split-loops it exits 0 */
#include <stdio.h>

static __attribute__((noinline)) unsigned last_small_turn(unsigned n) {
    unsigned char last = 0;
    unsigned i = 0;
    do {
        if (i > 1)
            continue;
        last = (unsigned char)i;
    } while (++i < n % 5);
    return last;
}

int main(void) {
    volatile unsigned limit = 0;
    unsigned got = last_small_turn(limit);
    printf("got %u, right 0\n", got);
    return got != 0;
}
