/* Writes the functions that compute a program's values. emit.c puts a kernel around them. */
#ifndef ASSAY_EXPR_EMIT_EXPRESSION_H
#define ASSAY_EXPR_EMIT_EXPRESSION_H

#include "expr/emit.h"
#include "expr/functions.h"

static inline const char *type_name(int dtype) {
    return dtype_describe((assay_dtype)dtype)->kernel_name;
}

/* Narrower unsigned types would be promoted to int, in which overflow is undefined. */
static inline const char *wrapping_type(const dtype_info *type) {
    return type->size == 8 ? "u64" : "u32";
}

/* The table of stages, and the type totals_t for the values that depend only on them. */
void emit_totals(blob *source, const program *code);
/* evaluate(), finish() and each stage's functions; also combine(), unless `combine` is NULL. */
void emit_expression(blob *source, const program *code, const scalar_function *combine);
/* kept_value(), which gives the first argument of a program that ends in `_kept`. */
void emit_kept_value(blob *source, const program *code);

#endif
