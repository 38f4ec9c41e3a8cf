/* A sparse matrix times a vector, one team for each chunk. The team stores the chunk's products in
 * local memory, with the sum of each run of them, and then each item sums whole rows. */
enum { PRODUCTS_AN_ITEM = CHUNK / GROUP, RUN = 16 };

#define PRODUCT(k) products[(k) + (k) / RUN] /* padded against bank conflicts */

ENTRY {
    LOCAL T products[CHUNK + CHUNK / RUN], runs[CHUNK / RUN];
    const i64 chunk = GROUP_INDEX, begin = chunk * CHUNK;
    const i64 first = FIRST_ROW(chunk), last = FIRST_ROW(chunk + 1);
    const int count = (int)SMALLER(WORD(count) - begin, CHUNK);
    I columns[PRODUCTS_AN_ITEM];
    T values[PRODUCTS_AN_ITEM];
    UNROLL
    for (int n = 0; n < PRODUCTS_AN_ITEM; n++) {
        const int k = n * GROUP + ITEM_INDEX;
        columns[n] = k < count ? INDICES[begin + k] : -1;
        values[n] = k < count ? VALUE(begin + k) : ZERO;
    }
    UNROLL
    for (int n = 0; n < PRODUCTS_AN_ITEM; n++)
        PRODUCT(n * GROUP + ITEM_INDEX) =
            columns[n] >= 0 ? times(values[n], INPUT[columns[n]]) : ZERO;
    BARRIER();
    for (int run = ITEM_INDEX; run < CHUNK / RUN; run += GROUP) {
        T sum = ZERO;
        for (int k = 0; k < RUN; k++)
            sum = plus(sum, products[run * (RUN + 1) + k]);
        runs[run] = sum;
    }
    BARRIER();
    for (i64 row = first - 1 + ITEM_INDEX; row < last; row += GROUP) {
        const int end = (int)SMALLER(STARTS[row + 1] - begin, count);
        int k = row < first ? 0 : (int)(STARTS[row] - begin);
        T sum = ZERO;
        for (; k < end && k % RUN != 0; k++)
            sum = plus(sum, PRODUCT(k));
        for (; k + RUN <= end; k += RUN)
            sum = plus(sum, runs[k / RUN]);
        for (; k < end; k++)
            sum = plus(sum, PRODUCT(k));
        *(row < first ? CARRIES + chunk : OUTPUT + row) = sum;
    }
}
