/* A sparse matrix times a row-major one. One work item takes STRIP columns of one chunk. */
ENTRY {
    const i64 width = WORD(width), strips = (width + STRIP - 1) / STRIP;
    const i64 chunk = GLOBAL_INDEX / strips, strip = GLOBAL_INDEX % strips;
    if (chunk >= WORD(chunks))
        return;
    /* Neighbouring items read neighbouring columns, and a lone thread reads a run of them. */
    const i64 j = GROUP > 1 ? strip : strip * STRIP, step = GROUP > 1 ? strips : 1;
    const int own = (int)SMALLER((width - j + step - 1) / step, STRIP);
    const i64 first = FIRST_ROW(chunk), last = FIRST_ROW(chunk + 1);
    const i64 chunk_end = SMALLER((chunk + 1) * WORD(chunk), WORD(count));
    i64 at = chunk * WORD(chunk);
    for (i64 row = first - 1; row < last; row++) {
        const i64 end = SMALLER(STARTS[row + 1], chunk_end);
        T sums[STRIP];
        for (int k = 0; k < STRIP; k++)
            sums[k] = ZERO;
        if (own == STRIP) {
#pragma unroll 4
            for (; at < end; at++) {
                GLOBAL const T *x = INPUT + INDICES[at] * width + j;
                const T value = VALUE(at);
                for (int k = 0; k < STRIP; k++)
                    sums[k] = plus(sums[k], times(value, x[k * step]));
            }
        }
        for (; at < end; at++)
            for (int k = 0; k < STRIP; k++)
                if (k < own)
                    sums[k] =
                        plus(sums[k], times(VALUE(at), INPUT[INDICES[at] * width + j + k * step]));
        GLOBAL T *y = (row < first ? CARRIES + chunk * width : OUTPUT + row * width) + j;
        for (int k = 0; k < STRIP; k++)
            if (k < own)
                y[k * step] = sums[k];
    }
}
