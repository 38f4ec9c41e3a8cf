/* The CPU version of gpu/mask_bits.h. A group evaluates TILE points to bytes, and then packs them.
 */
typedef struct {
    operands_t operands;
    i64 size, rank;
    axis_t axes[];
} launch_t;

void entry(void *const *buffers, const launch_t *launch, i64 group) {
    EACH_INPUT(TAKE_BUFFER)
    const operands_t private_operands = launch->operands;
    const operands_t *operands = &private_operands;
    const i64 row = launch->axes[launch->rank - 1].extent;
    const i64 first = group * TILE, count = smaller(launch->size - first, TILE);
    _Alignas(LINE_BYTES) b8 flags[TILE + 32];
    for (i64 done = 0, run; done < count; done += run) {
        run = smaller(count - done, row - (first + done) % row);
        const place_t place =
            locate(first_place(operands), launch->axes, (int)launch->rank, first + done);
        for (i64 i = 0; i < run; i++)
            flags[done + i] = VALUE_AT(place, i);
    }
    __builtin_memset(flags + count, 0, 32);
    u8 *out = (u8 *)buffers[OUTPUT] + first / 8;
    for (i64 i = 0; i < (count + 31) / 32 * 4; i++) {
        u64 eight;
        __builtin_memcpy(&eight, flags + 8 * i, sizeof eight);
        out[i] = (u8)(eight * 0x0102040810204080 >> 56); /* gathers each byte's low bit */
    }
}
