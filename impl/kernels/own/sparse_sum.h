/* u = s + t, by merging their rows. */
ENTRY {
    FOR_OWN_ROWS(row) {
        i64 i = S_STARTS[row], k = T_STARTS[row], out = WORD(writes) ? U_STARTS[row] : 0;
        const i64 s_end = S_STARTS[row + 1], t_end = T_STARTS[row + 1];
        for (; i < s_end || k < t_end; out++) {
            const int in_s = k == t_end || (i < s_end && S_INDICES[i] <= T_INDICES[k]);
            const int in_t = i == s_end || (k < t_end && T_INDICES[k] <= S_INDICES[i]);
            if (WORD(writes)) {
                U_INDICES[out] = in_s ? S_INDICES[i] : T_INDICES[k];
                U_VALUES[out] = !in_t   ? S_VALUES[i]
                                : !in_s ? T_VALUES[k]
                                        : plus(S_VALUES[i], T_VALUES[k]);
            }
            i += in_s;
            k += in_t;
        }
        if (!WORD(writes))
            U_STARTS[row] = (I)out;
    }
}
