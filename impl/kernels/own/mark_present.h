/* Sets the bit of each value that occurs among narrow integers. A group takes `span` of them. */
typedef struct {
    ARRAY_OFFSETS, size, span;
    i64 sign; /* the sign bit, or 0; flipping it puts the bits in the values' order */
} launch_t;

#if defined(__OPENCL_VERSION__)
#define SET_BITS(word, bits) atomic_or(word, bits)
#define SET_LOCAL_BITS SET_BITS
#elif defined(KERNEL)
#define SET_BITS(word, bits) atomicOr(word, bits)
#define SET_LOCAL_BITS SET_BITS
#else
#define SET_BITS(word, bits) __atomic_fetch_or(word, bits, __ATOMIC_RELAXED)
#define SET_LOCAL_BITS(word, bits) (*(word) |= (bits))
#endif
#define WORDS (1 << (8 * sizeof(VALUE) - 5))
#define AT_ONCE 16

ENTRY {
    LOCAL unsigned present[WORDS];
    GLOBAL const VALUE *values = ARRAY(VALUE, 0) + (i64)GROUP_INDEX * WORD(span);
    const int count = (int)SMALLER(WORD(span), WORD(size) - (i64)GROUP_INDEX * WORD(span));
    for (int i = ITEM_INDEX; i < (int)WORDS; i += GROUP)
        present[i] = 0;
    BARRIER();
    for (int first = ITEM_INDEX; first < count; first += AT_ONCE * GROUP) {
        unsigned keys[AT_ONCE];
        UNROLL for (int i = 0; i < AT_ONCE; i++) keys[i] =
            values[SMALLER(first + i * GROUP, count - 1)] ^ (unsigned)WORD(sign);
        UNROLL for (int i = 0; i < AT_ONCE; i++)
            SET_LOCAL_BITS(&present[keys[i] >> 5], 1u << (keys[i] & 31));
    }
    BARRIER();
    for (int i = ITEM_INDEX; i < (int)WORDS; i += GROUP)
        SET_BITS(ARRAY(unsigned, 1) + i, present[i]);
}
