/* Loops that copy part of an array into a buffer in another order. They know only the size of an
 * element, which each caller gives as a constant. A copy_axis_t is one axis of a copy: its extent,
 * and its source and target strides in bytes. */
typedef struct {
    i64 count, from, to;
} copy_axis_t;

typedef u8 vector_t __attribute__((vector_size(16)));
enum {
    VECTOR_BYTES = sizeof(vector_t),
    BUFFER_BYTES = 32 << 10,
    MAX_BLOCK_ROWS = 1024,
    STREAM_BYTES = 2048,
};

#define COPY __builtin_memcpy

/* The hardware prefetcher misses short rows that lie far apart. The address need not be valid. */
INLINE void prefetch(const void *start, i64 offset, i64 bytes) {
    const u64 first = (u64)start + offset;
    for (u64 line = first & -LINE_BYTES; line < first + bytes; line += LINE_BYTES) {
        __builtin_prefetch((const void *)line, 0, 2);
        KEEP_SCALAR;
    }
}

/* Copies a.count pieces of `bytes` each, as one or two fixed-size copies that may overlap. `bytes`
 * must be from `part` to 2 * `part`. */
INLINE void move_pieces_by(char *to, const char *from, copy_axis_t a, i64 bytes, const int part) {
    for (i64 i = 0; i < a.count; i++, to += a.to, from += a.from) {
        COPY(to, from, part);
        if (bytes > part)
            COPY(to + bytes - part, from + bytes - part, part);
        KEEP_SCALAR;
    }
}

OUTLINE void move_pieces(char *to, const char *from, copy_axis_t a, i64 bytes) {
    if (a.from == 0 && a.to == bytes) {
        COPY(to, from, bytes);
        for (i64 done = bytes; done < a.count * bytes; done *= 2)
            COPY(to + done, to, smaller(done, a.count * bytes - done));
    } else if (bytes > 64)
        for (i64 i = 0; i < a.count; i++)
            COPY(to + i * a.to, from + i * a.from, bytes);
    else if (bytes >= 32)
        move_pieces_by(to, from, a, bytes, 32);
    else if (bytes >= 16)
        move_pieces_by(to, from, a, bytes, 16);
    else if (bytes >= 8)
        move_pieces_by(to, from, a, bytes, 8);
    else if (bytes >= 4)
        move_pieces_by(to, from, a, bytes, 4);
    else if (bytes >= 2)
        move_pieces_by(to, from, a, bytes, 2);
    else
        move_pieces_by(to, from, a, 1, 1);
}

/* With a constant step, the vectoriser turns the next two functions into shuffles. */
INLINE void move_every(char *RESTRICT to, const char *RESTRICT from, i64 count, const int step,
                       const int size) {
    for (i64 i = 0; i < count; i++)
        COPY(to + i * size, from + i * step * size, size);
}

INLINE void move_zipped(char *RESTRICT to, const char *RESTRICT from, i64 count, i64 apart,
                        const int ways, const int size) {
    for (i64 i = 0; i < count; i++)
        for (int way = 0; way < ways; way++)
            COPY(to + (i * ways + way) * size, from + way * apart + i * size, size);
}

/* Interleaves the first halves of two vectors if `half` is 0, or the second halves if it is 1. */
INLINE vector_t zip(vector_t x, vector_t y, const int half, const int size) {
#define PICK(n)                                                                                    \
    (n / size % 2 * VECTOR_BYTES + half * VECTOR_BYTES / 2 + n / size / 2 * size + n % size)
    const vector_t picks = {PICK(0),  PICK(1),  PICK(2),  PICK(3), PICK(4),  PICK(5),
                            PICK(6),  PICK(7),  PICK(8),  PICK(9), PICK(10), PICK(11),
                            PICK(12), PICK(13), PICK(14), PICK(15)};
#ifdef __clang__
    vector_t zipped;
    for (int n = 0; n < VECTOR_BYTES; n++)
        zipped[n] = picks[n] < VECTOR_BYTES ? x[picks[n]] : y[picks[n] - VECTOR_BYTES];
    return zipped;
#else
    return __builtin_shuffle(x, y, picks);
#endif
}

/* The byte offset at which each row starts. */
typedef struct {
    i64 count;
    i64 at[MAX_BLOCK_ROWS];
} rows_t;

/* Transposes a square whose rows are one vector each, and stores the first `kept` result rows. */
INLINE void move_block(char *to, const i64 *to_rows, i64 kept, const char *from,
                       const i64 *from_rows, const int size) {
    const int side = VECTOR_BYTES / size;
    vector_t rows[VECTOR_BYTES], next[VECTOR_BYTES];
#pragma GCC unroll 16
    for (int i = 0; i < side; i++)
        COPY(&rows[i], from + from_rows[i], VECTOR_BYTES);
#pragma GCC unroll 4
    for (int round = 1; round < side; round *= 2) {
#pragma GCC unroll 16
        for (int i = 0; i < side; i++)
            next[i] = zip(rows[i / 2], rows[i / 2 + side / 2], i % 2, size);
#pragma GCC unroll 16
        for (int i = 0; i < side; i++)
            rows[i] = next[i];
    }
#pragma GCC unroll 16
    for (int i = 0; i < side; i++)
        if (i < kept)
            COPY(to + to_rows[i], &rows[i], VECTOR_BYTES);
}

/* Transposes in square blocks. The last block in each direction overlaps the one before. A row
 * shorter than a vector is still read or written as a whole vector. */
INLINE void move_transposed(char *to, const rows_t *targets, const char *from,
                            const rows_t *sources, i64 ahead, const int size) {
    const int side = VECTOR_BYTES / size;
    const i64 height = sources->count, width = targets->count;
    const i64 block_height = smaller(side, height), block_width = smaller(side, width);
    const i64 fetched = sources->at[1] == width * size ? 0 : block_height;
    for (i64 row = 0; row < height; row += side) {
        const i64 top = smaller(row, height - block_height);
        KEEP_ROLLED
        for (i64 i = top; i < top + fetched; i++)
            prefetch(from, sources->at[i] + ahead, width * size);
        for (i64 column = 0; column < width; column += side) {
            const i64 left = smaller(column, width - block_width);
            move_block(to + top * size, targets->at + left, block_width, from + left * size,
                       sources->at + top, size);
        }
    }
}

INLINE void move_singly(char *to, const char *from, copy_axis_t a, const int size) {
#pragma GCC unroll 4
    for (i64 i = 0; i < a.count; i++) {
        COPY(to + i * a.to, from + i * a.from, size);
        KEEP_SCALAR;
    }
}

/* Fills each row with one element, a whole vector at a time. */
INLINE void move_repeated(char *to, const char *from, copy_axis_t a, copy_axis_t b,
                          const int size) {
    for (i64 i = 0; i < b.count; i++, to += b.to, from += b.from) {
        u64 words[2] = {0};
        COPY(words, from, size);
        if (size < VECTOR_BYTES)
            words[0] = words[1] = words[0] * (~0ull / (~0ull >> ((64 - 8 * size) & 63)));
        for (i64 at = 0; at < a.count * size; at += VECTOR_BYTES) {
            COPY(to + at, words, VECTOR_BYTES);
            KEEP_SCALAR;
        }
    }
}

/* Prefetches the plane `ahead` bytes on, if it is made of short contiguous stretches. Long ones are
 * left to the hardware prefetcher. */
OUTLINE void prefetch_plane(const char *from, copy_axis_t a, copy_axis_t b, i64 ahead) {
    const copy_axis_t inner = a.from < b.from ? a : b, outer = a.from < b.from ? b : a;
    const int is_unbroken = outer.from == inner.count * inner.from;
    const i64 bytes = inner.count * inner.from * (is_unbroken ? outer.count : 1);
    if (inner.from > 0 && inner.from <= LINE_BYTES && bytes < STREAM_BYTES)
        for (i64 i = 0; i < (is_unbroken ? 1 : outer.count); i++)
            prefetch(from, ahead + i * outer.from, bytes);
}

/* Copies a plane. Axis `a` is the inner loop; if it is dense in both source and target, each row is
 * copied as one piece. */
INLINE void move_plane(char *to, const char *from, copy_axis_t a, copy_axis_t b, const int size) {
    const int zips =
        size < VECTOR_BYTES && a.from == size && b.to == size && a.to == b.count * size;
    if (a.from == size && a.to == size)
        move_pieces(to, from, b, a.count * size);
    else if (zips && b.count == 2)
        move_zipped(to, from, a.count, b.from, 2, size);
    else if (zips && b.count == 3)
        move_zipped(to, from, a.count, b.from, 3, size);
    else if (zips && b.count == 4)
        move_zipped(to, from, a.count, b.from, 4, size);
    else
        for (i64 i = 0; i < b.count; i++, to += b.to, from += b.from) {
            const i64 step = size <= 4 && a.to == size ? a.from / size : 1;
            if (step == -1)
                move_every(to, from, a.count, -1, size);
            else if (step == 2)
                move_every(to, from, a.count, 2, size);
            else if (step == 3)
                move_every(to, from, a.count, 3, size);
            else if (step == 4)
                move_every(to, from, a.count, 4, size);
            else
                move_singly(to, from, a, size);
        }
}
