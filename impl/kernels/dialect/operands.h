/* How kernels find and read their operands. The emitter has defined:
 *   EACH_INPUT(X)   a table of X(slot, type, access)
 *   EACH_MARKED(X)  the inputs that a kernel handles specially; EACH_UNMARKED(X) has the rest
 *   OPERANDS        the inputs, then the output in slot OUTPUT
 *   inputs_t        one element of each input, as fields x0, x1, ...
 *   evaluate()      the expression, which gives a result_t
 *   finish()        turns a total of a reduction or a scan into an output_t
 *   EACH_STAGE(X)   a table of X(k, type), if the expression has reductions inside it. Stage k has
 *                   OF_STAGE(term, k), and `identity` and `combine`. Its total is x.totals.of<k>,
 *                   and `derive` then fills in the other fields that follow from it
 * Structs passed from the host hold only 64-bit words, so they have no padding anywhere. */
typedef struct {
#ifdef ASSAY_NO_INT64 /* the host sends pairs of words */
    i64 scalars[SCALAR_WORDS + SCALAR_WORDS % 2] ALIGNED(8);
#else
    i64 scalars[SCALAR_WORDS];
#endif
    i64 start[OPERANDS];
    i64 step[OPERANDS]; /* between neighbours in a pack or in an inner loop */
} operands_t;

typedef struct {
    i64 extent;
    /* for dividing 31-bit numbers by `extent`: multiplier in the low half, shift in the high
     * half */
    i64 divider;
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
#define READ_WORDS READ_DENSE
#define READ_LOOSE READ_DENSE
#define READ_BACKWARD(n, i) in##n[place.at[n] - (i)]
#define READ_COUNTING READ_POSITION
#define READ_INPUT(n, type, access) x.x##n = READ_##access(n, i);

/* Loads one element of each input, `i` steps on from `place`. */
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

/* Unsigned arithmetic, since an intermediate sum may overflow index_t. */
INLINE index_t wrapped_sum(index_t start, index_t count, i64 stride) {
    return (index_t)((uindex_t)start + (uindex_t)count * (uindex_t)stride);
}

INLINE place_t advance(place_t place, const axis_t *axis, index_t count) {
#pragma unroll
    for (int n = 0; n < OPERANDS; n++)
        place.at[n] = wrapped_sum(place.at[n], count, axis->stride[n]);
    return place;
}

INLINE int divide_small(int number, i64 divider) {
#ifdef ASSAY_NO_INT64
    return (int)((u32)number / (u32)divider);
#else
    return (int)((HIGH_PRODUCT((u32)number, (u32)divider) + (u32)number) >> (int)(divider >> 32));
#endif
}

INLINE index_t divide_by_extent(index_t flat, const axis_t *axis) {
#if INDEX_BITS == 64
    if ((flat | axis->extent) >> 31)
        return flat / axis->extent;
#endif
    return divide_small((int)flat, axis->divider);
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

/* Like locate(), but in fewer steps, and no division waits for another. Here the axes go fastest
 * first. Each extent is the number of points in all faster axes, and each stride is the extra jump
 * beyond what the faster axes have already added. */
INLINE place_t spread(place_t place, const axis_t *axes, int rank, index_t flat) {
#pragma unroll
    for (int d = 0; d < rank; d++)
        place = advance(place, &axes[d], d == 0 ? flat : divide_by_extent(flat, &axes[d]));
    return place;
}
