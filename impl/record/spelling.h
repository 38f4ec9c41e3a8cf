/* Data and calls as C text. */
#ifndef ASSAY_RECORD_SPELLING_H
#define ASSAY_RECORD_SPELLING_H

#include "backends/backend.h"

/* As a string literal, a line of it on each line. */
void spell_text(blob *out, const char *text);
/* Statements that put the bytes into the program's host memory. It stops once `out` passes `limit`.
 */
void spell_data(blob *out, assay_dtype dtype, const void *bytes, size_t size, size_t limit);
/* The vendor's own call. `buffers` are the numbers of the memory of a, b, c, alpha and beta. */
void spell_blas(blob *out, blas_spelling library, const blas_call *call, const int buffers[5]);

#endif
