#include "case/keys.h"

bool key_is_array(const expr *key) {
    return key->kind == EXPR_OPERAND || key->kind == EXPR_CALL || key->kind == EXPR_INDEX;
}

key_list keys_of(const expr *e) {
    key_list keys = {0};
    const expr *key = e->first->next;
    bool alone = e->kind == EXPR_CALL && key->kind != EXPR_TUPLE;
    for (key = e->kind == EXPR_CALL && !alone ? key->first : key; key;
         key = alone ? NULL : key->next) {
        if (keys.count < MAX_KEYS)
            keys.at[keys.count] = key;
        keys.count++;
        keys.by_arrays |= key_is_array(key);
    }
    return keys;
}

static index_step slice_step(const expr *slice, int axis) {
    const expr *start = slice->first;
    const expr *stop = start->next;
    int64_t step = expr_is_integer(slice->last) ? expr_integer(slice->last) : 1;
    return (index_step){STEP_SLICE, axis,
                        expr_is_integer(start) ? expr_integer(start)
                        : step < 0             ? INT64_MAX
                                               : INT64_MIN,
                        expr_is_integer(stop) ? expr_integer(stop)
                        : step < 0            ? INT64_MIN
                                              : INT64_MAX,
                        step};
}

int index_decode(const key_list *keys, int rank, index_step steps[MAX_KEYS]) {
    int named = 0, ellipses = 0;
    for (int i = 0; i < keys->count && i < MAX_KEYS; i++) {
        const expr *key = keys->at[i];
        named += key->kind == EXPR_SLICE || key->kind == EXPR_NUMBER;
        ellipses += key->kind == EXPR_ELLIPSIS;
    }
    if (named > rank || ellipses > 1 || keys->count > MAX_KEYS)
        return -1;
    int count = 0, axis = 0, rank_now = rank;
    for (int i = 0; i < keys->count && i < MAX_KEYS; i++) {
        const expr *key = keys->at[i];
        if (key->kind == EXPR_ELLIPSIS)
            axis += rank - named;
        else if (key->kind == EXPR_SLICE)
            steps[count++] = slice_step(key, axis++);
        else if (key->kind == EXPR_NONE)
            steps[count++] = (index_step){.kind = STEP_NEW_AXIS, .axis = axis++};
        else
            steps[count++] =
                (index_step){.kind = STEP_SELECT, .axis = axis, .start = expr_integer(key)};
        rank_now += (key->kind == EXPR_NONE) - (key->kind == EXPR_NUMBER);
        if (rank_now > REF_MAX_RANK)
            return -1;
    }
    return count;
}
