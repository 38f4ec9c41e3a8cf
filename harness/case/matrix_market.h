/* Matrix Market files, plain or compressed with gzip. */
#ifndef HARNESS_CASE_MATRIX_MARKET_H
#define HARNESS_CASE_MATRIX_MARKET_H

#include "base/text.h"

#include <reference/reference.h>

enum { MAX_SPARSE_EXTENT = 1 << 28 };

typedef struct {
    int32_t row, column; /* from 0 */
    double re, im;
} matrix_entry;

/* The whole matrix: a symmetric file's mirror is added, and duplicates are summed. */
typedef struct {
    int64_t rows, columns, count;
    bool is_dense;   /* the file is an `array`, and every place has an entry */
    ref_dtype dtype; /* f64 or c128 */
    matrix_entry *entries;
} matrix_file;

bool is_matrix_market_name(const char *path);
/* The entries come by rows. `owner` gets the memory, and `sha256` the hash of the text in hex. */
const matrix_file *matrix_file_read(const char *path, pointer_list *owner, char sha256[65],
                                    problem *trouble);
void matrix_file_sort(const matrix_file *file, bool by_columns);
/* The entries' values, for the caller to free. */
void *matrix_file_values(const matrix_file *file, ref_dtype dtype);

#endif
