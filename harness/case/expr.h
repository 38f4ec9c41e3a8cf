/* The tree of a case's expression. */
#ifndef HARNESS_CASE_EXPR_H
#define HARNESS_CASE_EXPR_H

#include "base/text.h"

#include <reference/operations.h>

typedef enum {
    EXPR_NUMBER,
    EXPR_NONE,
    EXPR_ELLIPSIS,
    EXPR_STRING,
    EXPR_DTYPE,
    EXPR_OPERAND,
    EXPR_TUPLE,
    EXPR_LIST,
    EXPR_SLICE, /* start, stop and step */
    EXPR_INDEX, /* the array, then its keys */
    EXPR_CALL,
} expr_kind;

/* Python's operator precedence, loosest first. */
typedef enum {
    BINDS_COMPARISON = 1,
    BINDS_OR,
    BINDS_XOR,
    BINDS_AND,
    BINDS_SHIFT,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_UNARY,
    BINDS_POWER,
    BINDS_ATOM,
} precedence;

typedef struct {
    const char *symbol, *function;
    precedence binds;
} operator_row;

/* Ends with a NULL symbol. A symbol comes before its prefixes: "**" before "*". */
extern const operator_row operators[];

/* A shape that depends on values is a guess. */
typedef struct {
    ref_dtype dtype;
    ref_shape shape;
    bool undefined; /* made from `empty` */
} array_type;

typedef struct expr {
    expr_kind kind;
    size_t position; /* in the case's text */
    int depth;
    const char *name;           /* of a function, operand or dtype; a string's content */
    const char *spelling;       /* the letter of the sparse operand that a call stands for */
    const char *keyword;        /* if it is a keyword argument */
    const operator_row *syntax; /* if a call was written as an operator or attribute */
    ref_number number;
    struct expr *first, *last; /* its items */
    struct expr *next;
    struct call *call; /* once a call is resolved */
    /* Set by the parser: the type of the array, or of a tuple's first member. A 0-d bool after an
     * error. */
    array_type type;
} expr;

/* Nodes and their strings belong to `owner`. */
expr *expr_new(pointer_list *owner, expr_kind kind, size_t position);
void expr_append(expr *parent, expr *item);
int expr_count(const expr *parent);
/* Whether `e` is an integer literal that fits int64_t, as an extent, an axis or an index must. */
bool expr_is_integer(const expr *e);
int64_t expr_integer(const expr *e);

enum { MAX_LETTERS = 53 };

/* Whether an argument of a canonical call is its `equals=`, the expression that says what a C body
 * computes. In an operator's `equals=`, x and y are not operands of the case. */
bool is_operator_meaning(const expr *item);

/* Writes the letters of the operands in `e` as a sorted string, and returns their number. */
int expr_letters(const expr *e, char letters[MAX_LETTERS]);

/* The canonical spelling. */
void expr_print(text *out, const expr *e);
/* The shortest text that reads back as the same element of `dtype`. */
void number_print(text *out, ref_number number, ref_dtype dtype);
void string_print(text *out, const char *string);

#endif
