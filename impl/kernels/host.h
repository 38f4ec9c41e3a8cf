/* On the CPU a group is one call of entry(), and its inner loops are left to the vectoriser. The
 * rank is an argument, so one kernel serves every shape. */
#define TAKE_BUFFER(n, type, access) const type *in##n = buffers[n];
#define TAKE_BUFFERS EACH_INPUT(TAKE_BUFFER) result_t *out = buffers[OUTPUT];
#define OUTPUT_STEP (OUTPUT_DENSE ? 1 : operands->step[OUTPUT])

INLINE i64 smaller(i64 a, i64 b) {
    return a < b ? a : b;
}
