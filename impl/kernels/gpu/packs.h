/* Wide loads and stores: a pack is LANES neighbouring elements. The host has checked that the packs
 * of every DENSE or WORDS operand are aligned, and that each pack of a COUNTING position starts at
 * a multiple of LANES. Narrow elements stay in 32-bit words until they are used, or each would take
 * a register. The emitter defines each input's unit of storage as unit<n>_t. */
#define PACK_BYTES(type) (LANES * sizeof(type) < 16 ? LANES * sizeof(type) : 16)
#define PACK_UNITS(n, type) (LANES * sizeof(type) / sizeof(unit##n##_t))
#define DECLARE_PACK(n, type, access)                                                              \
    typedef struct ALIGNED(PACK_BYTES(type)) {                                                     \
        unit##n##_t unit[PACK_UNITS(n, type)];                                                     \
    } pack##n##_t;                                                                                 \
    typedef type element##n##_t;
#define AS_PACK_FIELD(n, type, access) pack##n##_t pack##n;

EACH_INPUT(DECLARE_PACK)

typedef struct ALIGNED(PACK_BYTES(result_t)) {
    result_t lane[LANES];
} pack_result_t;

typedef struct ALIGNED(PACK_BYTES(output_t)) {
    output_t lane[LANES];
} pack_output_t;

/* Loaded inputs. Each is held in its pack field or in `x`, depending on its kind of access. */
typedef struct {
    inputs_t x[LANES];
    EACH_INPUT(AS_PACK_FIELD)
} loaded_t;

/* Loads an unaligned pack of 1- or 2-byte elements from the aligned words that it overlaps. */
INLINE void fetch_loosely(GLOBAL const u32 *input, index_t at, int size, u32 *words) {
    const int count = LANES * size / 4, shift = (int)(at & (4 / size - 1)) * 8 * size;
    input += at >> (size == 1 ? 2 : 1);
    u32 low = input[0];
#pragma unroll
    for (int i = 0; i < LANES / 2; i++) {
        if (i < count) {
            const u32 high = i + 1 < count || shift ? input[i + 1] : 0;
#ifdef ASSAY_NO_INT64
            words[i] = shift ? high << (32 - shift) | low >> shift : low;
#else
            words[i] = (u32)(((u64)high << 32 | low) >> shift);
#endif
            low = high;
        }
    }
}

#define FETCH_EACH(n, read)                                                                        \
    _Pragma("unroll") for (int i = 0; i < LANES; i++) loaded->x[i].x##n = read(n, i);
#define FETCH_LOOSELY(n, type, at)                                                                 \
    fetch_loosely((GLOBAL const u32 *)in##n, at, sizeof(type), loaded->pack##n.unit);
#define FETCH_DENSE(n, type) loaded->pack##n = *(GLOBAL const pack##n##_t *)&in##n[place.at[n]];
#define FETCH_WORDS FETCH_DENSE
#define FETCH_LOOSE(n, type) FETCH_LOOSELY(n, type, place.at[n])
#define FETCH_BACKWARD(n, type) FETCH_LOOSELY(n, type, place.at[n] - (LANES - 1))
#define FETCH_SAME(n, type) FETCH_EACH(n, READ_SAME)
#define FETCH_STRIDED(n, type) FETCH_EACH(n, READ_STRIDED)
#define FETCH_POSITION(n, type) loaded->x[0].x##n = place.at[n];
#define FETCH_COUNTING FETCH_POSITION
#define FETCH_WHOLE(n, type) FETCH_EACH(n, READ_WHOLE)
#define FETCH_INPUT(n, type, access) FETCH_##access(n, type)

#define LANE_DENSE(n, type, i) loaded->pack##n.unit[i]
#define LANE_WORDS(n, type, i)                                                                     \
    (type)(loaded->pack##n.unit[(i) * sizeof(type) / 4] >> (i) * sizeof(type) % 4 * 8)
#define LANE_LOOSE LANE_WORDS
#define LANE_BACKWARD(n, type, i) LANE_WORDS(n, type, LANES - 1 - (i))
#define LANE_SAME(n, type, i) loaded->x[i].x##n
#define LANE_STRIDED LANE_SAME
#define LANE_POSITION(n, type, i) ((index_t)loaded->x[0].x##n + (i) * (index_t)operands->step[n])
/* Written in this form so that the compiler sees which lanes share a block of random bits. */
#define LANE_COUNTING(n, type, i) ((loaded->x[0].x##n & -LANES) | (i))
#define LANE_WHOLE LANE_SAME
#define UNPACK_INPUT(n, type, access) x.x##n = LANE_##access(n, type, i);

INLINE void load_pack(INPUT_PARAMETERS const operands_t *operands, place_t place,
                      loaded_t *loaded){EACH_INPUT(FETCH_INPUT)}

INLINE result_t evaluate_lane(const loaded_t *loaded, int i, const operands_t *operands) {
    inputs_t x;
    EACH_INPUT(UNPACK_INPUT)
    return evaluate(x, operands->scalars);
}

INLINE void store_pack(GLOBAL result_t *out, pack_result_t pack) {
    *(GLOBAL pack_result_t *)out = pack;
}

INLINE void store_finished(GLOBAL output_t *out, pack_result_t totals, const operands_t *operands) {
    pack_output_t finished;
#pragma unroll
    for (int i = 0; i < LANES; i++)
        finished.lane[i] = finish(totals.lane[i], operands->scalars);
    *(GLOBAL pack_output_t *)out = finished;
}
