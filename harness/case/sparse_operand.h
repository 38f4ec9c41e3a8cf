/* A sparse operand stands for a call of sparse.csr_array or its like, on three vectors. The operand
 * with its letter holds the values, and two hidden operands hold the indices. */
#ifndef HARNESS_CASE_SPARSE_OPERAND_H
#define HARNESS_CASE_SPARSE_OPERAND_H

#include "case/case.h"
#include "case/matrix_market.h"
#include "case/parser.h"

#include <reference/extensions.h>

/* How many elements each line stores. A line is a row, or in CSC a column. */
typedef enum {
    STRUCTURE_REGULAR,
    STRUCTURE_POWER_LAW,
    STRUCTURE_AROUND,
    STRUCTURE_EMPTY_RUNS,
    STRUCTURE_BANDED,
    STRUCTURE_ARROW,
    STRUCTURE_COUNT
} sparse_structure;

typedef struct sparse_matrix {
    char letter;
    ref_sparse_format format;
    int64_t rows, columns;
    sparse_structure structure;
    int64_t length; /* the structure's parameter */
    bool is_unsorted, has_stored_zeros, has_wide_indices;
    const matrix_file *file; /* NULL if the matrix is generated */
    size_t position;         /* of its first word in the case's text */
    bool has_format;
} sparse_matrix;

int64_t sparse_line_count(const sparse_matrix *m);
int64_t sparse_line_width(const sparse_matrix *m);
/* How many elements the lines before `line` store in a generated matrix. It takes no pass over the
 * lines, because every command parses every case. */
int64_t sparse_line_start(const sparse_matrix *m, int64_t line);

/* The operand's matrix, which is made on first use. */
sparse_matrix *sparse_matrix_of(parser *p, operand *o, size_t position);
/* Takes one word of an operand, and its argument. False if the word is not about sparse matrices.
 */
bool sparse_parse_word(parser *p, operand *o, const char *word, size_t position);
void sparse_add_word_names(text *out);
/* Checks the words, and gives the operand the shape and the elements of its vector of values. */
bool sparse_finish_operand(parser *p, operand *o, bool has_values);
void sparse_print_words(text *out, const operand *o);

/* Adds the hidden operands, and replaces each use of a sparse operand with its call. */
bool sparse_expand_operands(parser *p, test_case *c);

#endif
