/* A call with its arguments matched to its operation's parameters. The oracle and the worker both
 * read arguments through this file, and do everything else separately. */
#ifndef HARNESS_CASE_CALLS_H
#define HARNESS_CASE_CALLS_H

#include "case/operations.h"
#include "case/parser.h"

enum { MAX_ARRAY_ARGUMENTS = 64, MAX_CUSTOM_OPERANDS = 8 };

typedef struct call {
    const operation *op;
    const char *name;
    const expr *source;
    const expr *slots[MAX_PARAMETERS]; /* NULL where the default applies */
    /* The array arguments, in the order of the parameters. An omitted one is NULL. */
    int array_count;
    const expr *arrays[MAX_ARRAY_ARGUMENTS];
    unsigned char roles[MAX_ARRAY_ARGUMENTS];
    int64_t elements_written; /* by an assignment; set only in the process that parsed the case */
} call;

/* Checks an expression that must give an array or a tuple. Puts each call in its canonical form,
 * and resolves it. */
bool calls_canonicalize(parser *p, expr *e);
/* The row for a call, which depends on which arguments are sparse. NULL for an unknown name. */
const operation *operation_for(const expr *e);
/* Works before `e` is resolved too. */
bool gives_sparse(const expr *e);
/* Sets `e->call` for a call in canonical form. False if it matches no operation's signature. */
bool call_resolve(pointer_list *owner, expr *e);
/* The index of the parameter that the argument at `position` binds to, or -1. */
int slot_of(const operation *op, const expr *item, int position);

/* These take any node of a resolved tree. */
bool is_call_of(const expr *e, operation_id id);
bool has_trait(const expr *e, operation_trait trait);
bool gives_tuple(const expr *e);
/* Whether `e` makes a sparse array of operands alone, and so counts as an operand. */
bool wraps_operands(const expr *e);
/* The first call in `e` with the trait, or NULL. Skips `equals=` arguments. */
const call *find_call_with(const expr *e, operation_trait trait);

/* The index of the first array argument with that role, or -1. */
int call_array_with(const call *c, unsigned role);
/* The array that the call writes to, or NULL. */
const expr *call_target(const call *c);

/* These look up an argument by its parameter's name. An omitted argument gives its default, or NULL
 * if the default is None. `room` is the caller's storage for the result. */
const expr *call_item(const call *c, const char *name);
int64_t call_integer(const call *c, const char *name);
ref_number call_number(const call *c, const char *name);
bool call_flag(const call *c, const char *name);
const char *call_text(const call *c, const char *name);
/* Which of a string's fixed choices was given. The default is 0. */
int call_choice(const call *c, const char *name);
/* The name of a matrix norm, or NULL if its order is a number. */
const char *call_norm_name(const call *c);
const int64_t *call_axis(const call *c, int64_t *room);
const ref_shape *call_list(const call *c, const char *name, ref_shape *room);
/* REF_NO_DTYPE for None. */
ref_dtype call_dtype(const call *c);

/* An integer, a tuple of them or a tuple of such tuples, as a row-major matrix. */
typedef struct {
    int depth, rows, columns; /* `columns` is -1 if the rows differ in length */
    int64_t values[REF_MAX_RANK * REF_MAX_RANK];
} integer_matrix;

integer_matrix call_matrix(const call *c, const char *name);

/* The start and stop of a range. If only one is given, it is the stop. */
ref_number call_start(const call *c);
ref_number call_stop(const call *c);
/* The number of columns of `eye`, which is square by default. */
int64_t call_columns(const call *c);
ref_stream call_stream(const call *c, uint64_t default_seed);
/* The permutation of a transposing call on an array of `rank`. False if the rank is too low. */
bool call_permutation(const call *c, int rank, ref_shape *axes);
/* False unless "axes" is a count that an array can have, or two tuples of one length. */
bool call_axis_pairs(const call *c, ref_shape *left, ref_shape *right);

#endif
