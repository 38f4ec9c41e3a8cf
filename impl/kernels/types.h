/* What every kernel has after its dialect. */
typedef unsigned char b8;
typedef int i32;
typedef unsigned int u32;

#define JOIN_TOKENS(a, b) a##_##b
#define JOIN(a, b) JOIN_TOKENS(a, b)

INLINE b8 scalar_b8(i64 first, i64 second) {
    return (b8)first;
}
