/* Adds the carries of each row that runs past its own chunk. The work item of the next chunk adds
 * them all, in order, so the result repeats its bits. */
ENTRY {
    const i64 width = WORD(width), chunk = 1 + GLOBAL_INDEX / width, j = GLOBAL_INDEX % width;
    if (chunk >= WORD(chunks))
        return;
    const i64 row = FIRST_ROW(chunk) - 1, end = STARTS[row + 1];
    if (STARTS[row] < (chunk - 1) * WORD(chunk) || end <= chunk * WORD(chunk))
        return;
    const i64 last = (end - 1) / WORD(chunk);
    T sum = OUTPUT[row * width + j];
#pragma unroll 8
    for (i64 c = chunk; c <= last; c++)
        sum = plus(sum, CARRIES[c * width + j]);
    OUTPUT[row * width + j] = sum;
}
