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

static bool stands_for_array(const key_list *keys, const expr *key) {
    return key_is_array(key) || (keys->by_arrays && key->kind == EXPR_NUMBER);
}

int array_keys(const key_list *keys, const expr **found) {
    int count = 0;
    for (int i = 0; i < keys->count && i < MAX_KEYS; i++)
        if (stands_for_array(keys, keys->at[i]))
            found[count++] = keys->at[i];
    return count;
}

static int axes_named(const expr *key, int mask_rank) {
    return key_is_array(key) && mask_rank >= 0
               ? mask_rank
               : key->kind != EXPR_NONE && key->kind != EXPR_ELLIPSIS;
}

bool subscript_decode(const key_list *keys, int rank, int mask_rank, subscript_plan *plan) {
    int named = 0, ellipses = 0;
    for (int i = 0; i < keys->count && i < MAX_KEYS; i++) {
        named += axes_named(keys->at[i], mask_rank);
        ellipses += keys->at[i]->kind == EXPR_ELLIPSIS;
    }
    if (named > rank || ellipses > 1 || keys->count > MAX_KEYS)
        return false;

    *plan = (subscript_plan){0};
    int axis = 0, rank_now = rank, last_array = -1;
    for (int i = 0; i < keys->count && rank_now <= REF_MAX_RANK; i++) {
        const expr *key = keys->at[i];
        if (stands_for_array(keys, key)) {
            plan->destination = last_array < 0 ? axis : last_array == i - 1 ? plan->destination : 0;
            last_array = i;
            for (int n = axes_named(key, mask_rank); n > 0; n--)
                plan->indexed.extent[plan->indexed.rank++] = axis++;
        } else if (key->kind == EXPR_ELLIPSIS) {
            axis += rank - named;
        } else if (key->kind == EXPR_SLICE) {
            plan->steps[plan->step_count++] = slice_step(key, axis++);
        } else if (key->kind == EXPR_NONE) {
            plan->steps[plan->step_count++] = (index_step){.kind = STEP_NEW_AXIS, .axis = axis++};
            rank_now++;
        } else {
            plan->steps[plan->step_count++] =
                (index_step){.kind = STEP_SELECT, .axis = axis, .start = expr_integer(key)};
            rank_now--;
        }
    }
    return rank_now <= REF_MAX_RANK;
}

ref_shape run_of_axes(int first, int count) {
    ref_shape axes = {0};
    for (int i = 0; i < count && i < REF_MAX_RANK; i++)
        axes.extent[axes.rank++] = first + i;
    return axes;
}
