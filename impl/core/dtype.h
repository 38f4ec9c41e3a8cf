/* Element types, their promotion, and host scalars. */
#ifndef ASSAY_CORE_DTYPE_H
#define ASSAY_CORE_DTYPE_H

#include <assay/assay.h>

/* In order of promotion. */
typedef enum { KIND_BOOL, KIND_INTEGER, KIND_REAL, KIND_COMPLEX, KIND_COUNT } dtype_kind;

enum { DTYPE_END = ASSAY_C128 + 1 };

typedef struct {
    const char *name;
    const char *kernel_name;
    size_t size;
    dtype_kind kind;
    assay_dtype part; /* of a complex type; else the type itself */
    int64_t lowest, highest;
} dtype_info;

/* `dtype` must be valid. */
const dtype_info *dtype_describe(assay_dtype dtype);
dtype_kind dtype_kind_of(assay_dtype dtype);
assay_dtype dtype_promote(assay_dtype a, assay_dtype b);
/* The type of an array of `strong` combined with a Python number of type `weak`. */
assay_dtype dtype_promote_weak(assay_dtype strong, assay_dtype weak);

/* Fails where the value would be lost: out of an integer's range, or complex to real. */
assay_status scalar_convert(assay_scalar value, assay_dtype dtype, assay_scalar *result);
/* The two words in which a kernel receives the scalar. */
void scalar_to_words(assay_scalar value, int64_t words[2]);

#endif
