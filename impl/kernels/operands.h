/* How kernels find and read their operands. The emitter has defined:
 *   EACH_INPUT(X)   a table of X(slot, type, access)
 *   OPERANDS        the inputs, then the output in slot OUTPUT
 *   inputs_t        one element of each input, as fields x0, x1, ...
 *   evaluate()      the expression
 * Structs passed from the host hold only 64-bit words, so they have no padding anywhere. */
typedef struct {
    i64 scalars[SCALAR_WORDS];
    i64 start[OPERANDS];
    i64 step[OPERANDS]; /* between neighbours in a pack or in an inner loop */
} operands_t;

typedef struct {
    i64 extent;
    i64 divider; /* a multiplier, and above it a shift, that divide 31-bit numbers by `extent` */
    i64 stride[OPERANDS];
} axis_t;

/* An offset into each operand. */
typedef struct {
    index_t at[OPERANDS];
} place_t;

#define AS_PARAMETER(n, type, access) GLOBAL const type *RESTRICT in##n,
#define AS_ARGUMENT(n, type, access) in##n,
#define INPUT_PARAMETERS EACH_INPUT(AS_PARAMETER)
#define INPUT_ARGUMENTS EACH_INPUT(AS_ARGUMENT)

#define OFFSET(n, i) (place.at[n] + (i) * (index_t)operands->step[n])
#define READ_DENSE(n, i) in##n[place.at[n] + (i)]
#define READ_SAME(n, i) in##n[place.at[n]]
#define READ_STRIDED(n, i) in##n[OFFSET(n, i)]
#define READ_POSITION(n, i) OFFSET(n, i)
#define READ_WHOLE(n, i) (in##n + place.at[n])
#define READ_CROSSED(n, i) READ_STRIDED(n, i)
#define READ_INPUT(n, type, access) x.x##n = READ_##access(n, i);

/* The inputs `i` steps on from `place`. */
INLINE inputs_t load_one(INPUT_PARAMETERS const operands_t *operands, place_t place, index_t i) {
    inputs_t x;
    EACH_INPUT(READ_INPUT)
    return x;
}

INLINE place_t first_place(const operands_t *operands) {
    place_t place;
#pragma unroll
    for (int n = 0; n < OPERANDS; n++)
        place.at[n] = (index_t)operands->start[n];
    return place;
}

INLINE place_t advance(place_t place, const axis_t *axis, index_t count) {
#pragma unroll
    for (int n = 0; n < OPERANDS; n++)
        place.at[n] += count * (index_t)axis->stride[n];
    return place;
}

INLINE index_t divide_by_extent(index_t flat, const axis_t *axis) {
#if INDEX_BITS == 32
    const u32 high = HIGH_PRODUCT((u32)flat, (u32)axis->divider);
    return (index_t)((high + (u32)flat) >> (int)(axis->divider >> 32));
#else
    return flat / axis->extent;
#endif
}

/* Moves `place` to the `flat`th point of a row-major walk over `rank` axes. */
INLINE place_t locate(place_t place, const axis_t *axes, int rank, index_t flat) {
#pragma unroll
    for (int d = rank - 1; d > 0; d--) {
        const index_t outer = divide_by_extent(flat, &axes[d]);
        place = advance(place, &axes[d], flat - outer * (index_t)axes[d].extent);
        flat = outer;
    }
    return advance(place, &axes[0], flat);
}
