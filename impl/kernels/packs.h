/* Wide loads and stores: a pack is LANES neighbouring elements. The host has checked that every
 * DENSE operand's packs are aligned, and that a COUNTING position is a multiple of LANES there. */
#define PACK_BYTES(type) (LANES * sizeof(type) < 16 ? LANES * sizeof(type) : 16)
#define DECLARE_PACK(n, type, access)                                                              \
    typedef struct ALIGNED(PACK_BYTES(type)) {                                                     \
        type lane[LANES];                                                                          \
    } pack##n##_t;                                                                                 \
    typedef type element##n##_t;

EACH_INPUT(DECLARE_PACK)
DECLARE_PACK(_result, result_t, DENSE)

/* A pack of 1- or 2-byte elements at any place, out of the aligned words that it touches. */
INLINE void fetch_loosely(GLOBAL const u32 *input, index_t at, int size, u32 *words) {
    const int count = LANES * size / 4, shift = (int)(at & (4 / size - 1)) * 8 * size;
    input += at >> (size == 1 ? 2 : 1);
    u32 low = input[0];
#pragma unroll
    for (int i = 0; i < LANES / 2; i++) {
        if (i < count) {
            const u32 high = i + 1 < count || shift ? input[i + 1] : 0;
            words[i] = (u32)(((u64)high << 32 | low) >> shift);
            low = high;
        }
    }
}

#define FETCH_WORDS(n, type, at)                                                                   \
    u32 words##n[LANES / 2];                                                                       \
    fetch_loosely((GLOBAL const u32 *)in##n, at, sizeof(type), words##n);
#define FETCH_DENSE(n, type)                                                                       \
    const pack##n##_t pack##n = *(GLOBAL const pack##n##_t *)&in##n[place.at[n]];
#define FETCH_LOOSE(n, type) FETCH_WORDS(n, type, place.at[n])
#define FETCH_BACKWARD(n, type) FETCH_WORDS(n, type, place.at[n] - (LANES - 1))
#define FETCH_SAME(n, type)
#define FETCH_STRIDED(n, type)
#define FETCH_POSITION(n, type)
#define FETCH_COUNTING(n, type)
#define FETCH_WHOLE(n, type)
#define FETCH_INPUT(n, type, access) FETCH_##access(n, type)

#define LANE_DENSE(n, type, i) pack##n.lane[i]
#define LANE_LOOSE(n, type, i)                                                                     \
    (type)(words##n[(i) * sizeof(type) / 4] >> (i) * sizeof(type) % 4 * 8)
#define LANE_BACKWARD(n, type, i) LANE_LOOSE(n, type, LANES - 1 - (i))
#define LANE_SAME(n, type, i) READ_SAME(n, i)
#define LANE_STRIDED(n, type, i) READ_STRIDED(n, i)
#define LANE_POSITION(n, type, i) READ_POSITION(n, i)
/* Spelled so that the compiler sees which lanes share a block of random bits. */
#define LANE_COUNTING(n, type, i) ((i64)(place.at[n] & -LANES) | (i))
#define LANE_WHOLE(n, type, i) READ_WHOLE(n, i)
#define UNPACK_INPUT(n, type, access) x[i].x##n = LANE_##access(n, type, i);

INLINE void load_pack(INPUT_PARAMETERS const operands_t *operands, place_t place, inputs_t *x) {
    EACH_INPUT(FETCH_INPUT)
#pragma unroll
    for (int i = 0; i < LANES; i++) {
        EACH_INPUT(UNPACK_INPUT)
    }
}

INLINE void store_pack(GLOBAL result_t *out, pack_result_t pack) {
    *(GLOBAL pack_result_t *)out = pack;
}
