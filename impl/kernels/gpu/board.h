/* A board in global memory, on which groups post totals for later groups. It starts as zeros.
 * Its first word hands out tickets, so that groups take tiles in the order in which they start, and
 * wait only for groups that have started. */

/* Each 32 bits of a total are posted with a flag in one word, so no fence is needed. */
#define POST_WORDS ((sizeof(result_t) + 3) / 4)
typedef union {
    result_t total;
    u32 words[POST_WORDS];
} post_t;

INLINE void post_total(volatile GLOBAL u64 *board, index_t place, result_t total) {
    post_t post;
    post.words[0] = 0;
    post.total = total;
#pragma unroll
    for (int i = 0; i < POST_WORDS; i++)
        board[place * POST_WORDS + i] = (u64)1 << 32 | post.words[i];
}

INLINE result_t await_total(volatile GLOBAL u64 *board, index_t place) {
    post_t post;
#pragma unroll
    for (int i = 0; i < POST_WORDS; i++) {
        u64 word;
        do
            word = board[place * POST_WORDS + i];
        while (word == 0);
        post.words[i] = (u32)word;
    }
    return post.total;
}

/* Posts a tile's `total`, which the group's last item has. Sets *carry to the total of all earlier
 * tiles, or returns 0 if there are none. The last of every WARP tiles also posts the total of
 * those, and so on up a tree, whose rows start at `row`. So there is no long chain of waits, and
 * the order of operations is always the same. `earlier` has room for 2 * WARP totals. */
INLINE int await_earlier(volatile GLOBAL u64 *board, index_t row, index_t tile, index_t tiles,
                         IN_LOCAL result_t *earlier, result_t total, result_t *carry) {
    const int item = ITEM_INDEX;
    int carried = 0, posts = item == GROUP - 1, turn = 0;
    for (index_t own = tile, count = tiles; count > 1;
         row += count, own /= WARP, count = (count + WARP - 1) / WARP, turn ^= WARP) {
        const int before = (int)(own % WARP);
        if (posts)
            post_total(board, row + own, total);
        if (item < before)
            earlier[turn + item] = await_total(board, row + own - before + item);
        BARRIER();
        if (before > 0) {
            result_t span = earlier[turn];
            for (int i = 1; i < before; i++)
                span = combine(span, earlier[turn + i]);
            *carry = carried ? combine(span, *carry) : span;
            total = combine(span, total);
            carried = 1;
        }
        posts &= before == WARP - 1;
    }
    return carried;
}
