/* Joins PIECES dense matrices side by side, so that all stores are contiguous. Data moves in units
 * of UNIT_BYTES, which every place and width counts. */
#if UNIT_BYTES > 8
typedef uint4 unit_t;
#elif UNIT_BYTES > 4
typedef uint2 unit_t;
#elif UNIT_BYTES > 2
typedef unsigned unit_t;
#elif UNIT_BYTES > 1
typedef unsigned short unit_t;
#else
typedef unsigned char unit_t;
#endif

typedef struct {
    ARRAY_OFFSETS, size, width;
    i64 multiplier, shift; /* for dividing by `width` */
    i64 starts[9];         /* each piece's first column */
    i64 element_bytes;
} launch_t;

#define FIRST_UNIT(n) (GLOBAL unit_t *)(buffer##n + words.at[n] * words.element_bytes)
#define TRY_PIECE(n, k)                                                                            \
    if (k < PIECES && column >= (int)words.starts[k]) {                                            \
        from = FIRST_UNIT(n) - words.starts[k];                                                    \
        width =                                                                                    \
            (int)((k + 1 < PIECES ? words.starts[(k + 1) % 9] : words.width) - words.starts[k]);   \
    }

ENTRY {
    const int first = (int)GROUP_INDEX * (GROUP * UNITS_AN_ITEM) + ITEM_INDEX;
    unit_t units[UNITS_AN_ITEM];
    UNROLL for (int u = 0; u < UNITS_AN_ITEM; u++) {
        const unsigned at = (unsigned)SMALLER(first + u * GROUP, (int)words.size - 1);
        const int row =
            (int)((HIGH_PRODUCT(at, (unsigned)words.multiplier) + at) >> (int)words.shift);
        const int column = (int)at - row * (int)words.width;
        GLOBAL const unit_t *from = FIRST_UNIT(1);
        int width = (int)words.starts[1];
        /* clang-format off */
        TRY_PIECE(2, 1) TRY_PIECE(3, 2) TRY_PIECE(4, 3) TRY_PIECE(5, 4)
        TRY_PIECE(6, 5) TRY_PIECE(7, 6) TRY_PIECE(8, 7) TRY_PIECE(9, 8)
            /* clang-format on */
            units[u] = from[row * width + column];
    }
    GLOBAL unit_t *out = FIRST_UNIT(0);
    UNROLL for (int u = 0; u < UNITS_AN_ITEM; u++) {
        if (first + u * GROUP < (int)words.size)
            out[first + u * GROUP] = units[u];
    }
}
