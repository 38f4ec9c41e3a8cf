/* Wide loads and stores: a pack is LANES neighbouring elements. The host has checked that every
 * DENSE operand's packs are aligned. */
#define PACK_BYTES(type) (LANES * sizeof(type) < 16 ? LANES * sizeof(type) : 16)
#define DECLARE_PACK(n, type, access)                                                              \
    typedef struct ALIGNED(PACK_BYTES(type)) {                                                     \
        type lane[LANES];                                                                          \
    } pack##n##_t;

EACH_INPUT(DECLARE_PACK)
DECLARE_PACK(_result, result_t, DENSE)

#define FETCH_DENSE(n) const pack##n##_t pack##n = *(GLOBAL const pack##n##_t *)&in##n[place.at[n]];
#define FETCH_SAME(n)
#define FETCH_STRIDED(n)
#define FETCH_POSITION(n)
#define FETCH_WHOLE(n)
#define FETCH_INPUT(n, type, access) FETCH_##access(n)

#define LANE_DENSE(n, i) pack##n.lane[i]
#define LANE_SAME READ_SAME
#define LANE_STRIDED READ_STRIDED
#define LANE_POSITION READ_POSITION
#define LANE_WHOLE READ_WHOLE
#define UNPACK_INPUT(n, type, access) x[i].x##n = LANE_##access(n, i);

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
