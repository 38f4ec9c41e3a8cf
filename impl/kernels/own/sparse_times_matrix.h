/* A sparse matrix times a row-major one. One work item takes STRIP columns of one chunk. */

/* Writes `own` elements of one row. Where that is a constant, the sums stay in vector registers. */
INLINE void sum_strip(GLOBAL const I *indices, GLOBAL const T *values, i64 count, i64 is_conjugated,
                      GLOBAL const T *x, i64 width, i64 step, int own, GLOBAL T *y) {
    T sums[STRIP];
    for (int k = 0; k < STRIP; k++)
        sums[k] = ZERO;
#pragma unroll 4
    for (i64 at = 0; at < count; at++) {
        GLOBAL const T *row = x + indices[at] * width;
        const T value = is_conjugated ? conjugate(values[at]) : values[at];
        KEEP_LOOP_SCALAR();
        for (int k = 0; k < STRIP; k++)
            if (k < own)
                sums[k] = plus(sums[k], times(value, row[k * step]));
    }
    for (int k = 0; k < STRIP; k++)
        if (k < own)
            y[k * step] = sums[k];
}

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
        GLOBAL T *y = (row < first ? CARRIES + chunk * width : OUTPUT + row * width) + j;
        if (own == STRIP)
            sum_strip(INDICES + at, VALUES + at, end - at, WORD(is_conjugated), INPUT + j, width,
                      step, STRIP, y);
        else
            sum_strip(INDICES + at, VALUES + at, end - at, WORD(is_conjugated), INPUT + j, width,
                      step, own, y);
        at = end;
    }
}
