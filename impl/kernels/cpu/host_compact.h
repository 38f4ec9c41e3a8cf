/* The CPU version of gpu/compact.h. A group takes TILE points, and visits only the set bits. */
typedef struct {
    operands_t operands;
    i64 size, count;
    axis_t axes[RANK];
} launch_t;

void entry(void *const *buffers, const launch_t *launch, i64 group) {
    TAKE_BUFFERS
    const launch_t own = *launch;
    const operands_t *operands = &own.operands;
    const u32 *words = buffers[OPERANDS];
    const i64 *ends = buffers[OPERANDS + 1];
    const i64 first = group * (TILE / 32);
    const i64 end = smaller(first + TILE / 32, (own.size + 31) / 32);
    u64 rank = first ? (u64)ends[first - 1] : 0;
    for (i64 at = first; at < end; at++) {
        for (u32 word = words[at]; word && rank < (u64)own.count; word &= word - 1) {
            const place_t place =
                locate(first_place(operands), own.axes, RANK, at * 32 + __builtin_ctz(word));
            out[rank++] = VALUE_AT(place, 0);
        }
    }
}
