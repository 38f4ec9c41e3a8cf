/* A board in global memory, on which groups post totals for later groups. It starts as zeros. */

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
