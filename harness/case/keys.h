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

/* Splits keys with no arrays into steps. Returns their number, or -1 if they do not suit the rank.
 */
int index_decode(const key_list *keys, int rank, index_step steps[MAX_KEYS]);

#endif
