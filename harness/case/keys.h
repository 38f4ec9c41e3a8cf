/* What stands in a subscript, or as the key of assign. */
#ifndef HARNESS_CASE_KEYS_H
#define HARNESS_CASE_KEYS_H

#include "case/expr.h"

enum { MAX_KEYS = 2 * REF_MAX_RANK };

typedef struct {
    int count; /* only the first MAX_KEYS are kept */
    const expr *at[MAX_KEYS];
    bool by_arrays;
} key_list;

key_list keys_of(const expr *e);
bool key_is_array(const expr *key);

typedef struct {
    enum { STEP_SLICE, STEP_SELECT, STEP_NEW_AXIS } kind;
    int axis; /* of the array as the earlier steps left it */
    int64_t start, stop, step;
} index_step;

/* A subscript as NumPy reads it. The steps come first. Beside any array key, integers are array
 * keys too. The axes that those index then go to the front, and after the lookup the axes that they
 * gave go to `destination`. */
typedef struct {
    int step_count;
    index_step steps[MAX_KEYS];
    ref_shape indexed; /* a list of axes */
    int destination;
} subscript_plan;

/* The keys that stand for arrays. Returns their number. */
int array_keys(const key_list *keys, const expr **found);
/* `mask_rank` is that of the one array key if it is a mask, and else -1. False if the keys do not
 * suit the rank. */
bool subscript_decode(const key_list *keys, int rank, int mask_rank, subscript_plan *plan);
/* `count` axes from `first` on. */
ref_shape run_of_axes(int first, int count);

#endif
