/* Applies reflector `step`, or its adjoint, to the columns of a matrix from `from` on. One team
 * takes one column. */
typedef struct {
    ARRAY_OFFSETS, rows, columns, steps, step, from, is_adjoint;
} launch_t;

ENTRY {
    LOCAL T shared[GROUP];
    const i64 m = WORD(rows), j = WORD(step), width = WORD(columns) - WORD(from);
    const i64 batch = (i64)GROUP_INDEX / width, first = batch * WORD(columns);
    GLOBAL const T *v = ARRAY(T, 0) + (first + j) * m;
    GLOBAL T *x = ARRAY(T, 2) + (first + WORD(from) + (i64)GROUP_INDEX % width) * m;
    const T factor = ARRAY(T, 1)[batch * WORD(steps) + j];
    T sum = ZERO;
    for (i64 i = j + ITEM_INDEX; i < m; i += GROUP)
        sum = plus(sum, i == j ? x[i] : times(conjugate(v[i]), x[i]));
    TEAM_TOTAL(plus, shared, sum);
    sum = times(WORD(is_adjoint) ? conjugate(factor) : factor, sum);
    for (i64 i = j + ITEM_INDEX; i < m; i += GROUP)
        x[i] = minus(x[i], i == j ? sum : times(v[i], sum));
}
