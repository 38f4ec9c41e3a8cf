/* Box and Muller's transform in f32. Its arguments have few values and no special ones, so these
 * functions are about half as long as a device's own. The polynomials are minimax fits. */

/* For 2^-24 <= x <= 1. */
INLINE f32 log_of_uniform(f32 x) {
    const u32 exponent = (bits_f32(x) - 0x3f2aaaabu) & 0xff800000u;
    const f32 m = scalar_f32(bits_f32(x) - exponent, 0) - 1; /* from -1/3 to 1/3 */
    f32 sum = MATH_f32(fma)(-0x1.07ed6p-3f, m, 0x1.1e6c08p-3f);
    sum = MATH_f32(fma)(sum, m, -0x1.f31b38p-4f);
    sum = MATH_f32(fma)(sum, m, 0x1.1ed61p-3f);
    sum = MATH_f32(fma)(sum, m, -0x1.559d7ap-3f);
    sum = MATH_f32(fma)(sum, m, 0x1.99d038p-3f);
    sum = MATH_f32(fma)(sum, m, -0x1.fffef2p-3f);
    sum = MATH_f32(fma)(sum, m, 0x1.555506p-2f);
    sum = MATH_f32(fma)(MATH_f32(fma)(sum, m, -0.5f) * m, m, m);
    return MATH_f32(fma)((f32)(i32)exponent, 0x1.62e43p-24f, sum);
}

/* For 0 <= t <= 2 pi. It is the sine of the distance from the nearer zero. */
INLINE f32 cos_of_turn(f32 t) {
    const f32 r = t < 0x1.921fb6p+1f ? 0x1.921fb6p+0f - t - 0x1.777a5cp-25f
                                     : t - 0x1.2d97c8p+2f + 0x1.99bc5cp-27f;
    const f32 square = r * r;
    f32 sum = MATH_f32(fma)(0x1.5dbdfp-19f, square, -0x1.9f6ffep-13f);
    sum = MATH_f32(fma)(sum, square, 0x1.110ed4p-7f);
    sum = MATH_f32(fma)(sum, square, -0x1.55554cp-3f);
    return MATH_f32(fma)(sum * square, r, r);
}

/* For x = -0, and from 2^-24 to 64. On NVIDIA's cards these are the steps of its own correctly
 * rounded root, without the branch for other arguments. */
INLINE f32 root_of_square(f32 x) {
#if defined(__CUDACC__) || defined(__NV_CL_C_VERSION)
    f32 inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x + 0x1p-60f));
    const f32 root = x * inverse;
    return MATH_f32(fma)(MATH_f32(fma)(-root, root, x), inverse * 0.5f, root);
#else
    return MATH_f32(sqrt)(x);
#endif
}

/* `number` is that of the element's block, and it takes the second half of that if it is `odd`. */
INLINE f32 philox_normal(u64 number, int odd, u64 seed, u64 stream) {
    const philox_block x = philox(number, seed, stream);
    const f32 rest = MATH_f32(fma)((f32)(i32)((odd ? x.c : x.a) >> 8), -0x1p-24f, 1.0f);
    const f32 angle = (f32)(i32)((odd ? x.d : x.b) >> 8) * 0x1.921fb6p-22f;
    return root_of_square(log_of_uniform(rest) * -2) * cos_of_turn(angle);
}
