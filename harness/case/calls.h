/* Reads the calls of the case language. The oracle and the worker both read them through this
 * file, and do everything else separately. */
#ifndef HARNESS_CASE_CALLS_H
#define HARNESS_CASE_CALLS_H

#include "case/parser.h"
#include "case/signatures.h"

enum { MAX_ARRAY_ARGUMENTS = 64, MAX_CUSTOM_OPERANDS = 8 };

typedef struct {
    const char *name;
    call_kind kind;
    const signature *row;
    const expr *slots[MAX_PARAMETERS]; /* NULL where the default applies */
    int array_count;
    const expr
        *arrays[MAX_ARRAY_ARGUMENTS]; /* in the order of the parameters; NULL for one left out */
} call;

/* Checks an expression that must give an array or a tuple, and puts each call in its canonical
 * form. */
bool calls_canonicalize(parser *p, expr *e);
/* The parameter for the item at `position`, or -1. */
int slot_of(const signature *row, const expr *item, int position);
bool gives_tuple(const expr *e);

/* Reads a canonical call. */
bool call_decode(const expr *e, call *result);
bool call_is(const call *c, const char *name);
/* The array that the call writes to, or NULL. */
const expr *call_target(const call *c);

/* Arguments by their parameters' names. One that was left out gives its default, and NULL if that
 * is None. `room` holds what the result points to. */
const expr *call_item(const call *c, const char *name);
int64_t call_integer(const call *c, const char *name);
ref_number call_number(const call *c, const char *name);
bool call_flag(const call *c, const char *name);
const char *call_text(const call *c, const char *name);
const int64_t *call_axis(const call *c, int64_t *room);
const ref_shape *call_list(const call *c, const char *name, ref_shape *room);
/* REF_NO_DTYPE for None. */
ref_dtype call_dtype(const call *c);

/* The value of zeros, ones, full and their _like forms. */
ref_number call_fill_value(const call *c);
/* Start, stop and step. */
void call_range(const call *c, ref_number limits[3]);
ref_stream call_stream(const call *c, uint64_t default_seed);
/* The permutation of a transposing call on an array of `rank`. False if the rank is too low. */
bool call_permutation(const call *c, int rank, ref_shape *axes);
/* False for a count of axes that no array has. */
bool call_axis_pairs(const call *c, ref_shape *left, ref_shape *right);
/* The members of a unique_ tuple. Returns their number. */
int call_unique_parts(const call *c, ref_unique_part parts[4]);

#endif
