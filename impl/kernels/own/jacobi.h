/* What the Jacobi kernels share. */

/* In one round of a round-robin among `players`, an even number, this is the player who sits on
 * `side` of table `pair`. */
INLINE int seated(int players, int turn, int pair, int side) {
    return pair == 0 && side ? players - 1
                             : (turn + (side ? players - 1 - pair : pair)) % (players - 1);
}

/* The tangent of the smaller angle that makes (first, off; off, second) diagonal. */
INLINE R jacobi_tangent(R first, R second, R off) {
    const R cotangent = (second - first) / (2 * off);
    return M(copysign)((R)1, cotangent) / (M(fabs)(cotangent) + M(hypot)((R)1, cotangent));
}

/* c x - s y, where `shortfall` is 1 - c. A small rotation then rounds only once. */
INLINE T rotated(T x, T y, R shortfall, T s) {
    return minus(x, plus(scaled(x, shortfall), times(s, y)));
}
