#include "expr/emit_expression.h"

#include <string.h>

/* Expands the notation of scalar_function.code. Values are called v0, v1, ... */
static void expand(blob *source, const char *pattern, int dtype, const uint16_t *arguments) {
    const dtype_info *type = dtype_describe((assay_dtype)dtype);
    for (const char *mark; (mark = strchr(pattern, '$')); pattern = mark + 2) {
        blob_append(source, pattern, (size_t)(mark - pattern));
        if (mark[1] == 'T')
            blob_add_text(source, type->kernel_name);
        else if (mark[1] == 'R')
            blob_add_text(source, type_name((int)type->part));
        else if (mark[1] == 'C')
            blob_add_text(source, type->part == ASSAY_F64 ? "c128" : "c64");
        else if (mark[1] == 'U')
            blob_add_text(source, wrapping_type(type));
        else if (mark[1] == 'M')
            blob_printf(source, "MATH_%s", type_name((int)type->part));
        else
            blob_printf(source, "v%d", arguments[mark[1] - '0']);
    }
    blob_add_text(source, pattern);
}

static const char *cast_to_narrow(assay_dtype from) {
    if (from == ASSAY_F64)
        return "narrow_$T(odd_from_f64($0))";
    if (from == ASSAY_F32 || assay_dtype_size(from) <= 2)
        return "narrow_$T((f32)$0)";
    return dtype_describe(from)->is_unsigned ? "narrow_$T(odd_from_u64($0))"
                                             : "narrow_$T(odd_from_i64($0))";
}

/* An 8-bit or 16-bit float is only ever cast to f32. */
static void emit_cast(blob *source, const instruction *step, int from_dtype) {
    /* Indexed by source kind, then result kind. $T and $R refer to the result's type. */
    static const char *const casts[KIND_COUNT][KIND_COUNT] = {
        {"$0", "($T)$0", "($T)$0", "make_$T(($R)$0, 0)"},
        {"$0 != 0", "($T)$0", "($T)$0", "make_$T(($R)$0, 0)"},
        {"$0 != 0", "to_$T_", "($T)$0", "make_$T(($R)$0, 0)"},
        {"($0.re != 0) | ($0.im != 0)", NULL, NULL, "make_$T(($R)$0.re, ($R)$0.im)"},
    };
    if (dtype_arithmetic((assay_dtype)from_dtype) != (assay_dtype)from_dtype) {
        expand(source, "widen_$T($0)", from_dtype, step->arguments);
        return;
    }
    if (dtype_arithmetic(step->dtype) != step->dtype) {
        expand(source, cast_to_narrow((assay_dtype)from_dtype), step->dtype, step->arguments);
        return;
    }
    dtype_kind from = dtype_kind_of((assay_dtype)from_dtype);
    dtype_kind to = dtype_kind_of(step->dtype);
    static const char *const narrowing[KIND_COUNT][KIND_COUNT] = {
        [KIND_REAL] =
            {[KIND_REAL] = "F32_FROM_F64($0)", [KIND_COMPLEX] = "make_c64(F32_FROM_F64($0), 0)"},
        [KIND_COMPLEX][KIND_COMPLEX] = "make_c64(F32_FROM_F64($0.re), F32_FROM_F64($0.im))"};
    bool narrows = dtype_describe((assay_dtype)from_dtype)->part == ASSAY_F64 &&
                   dtype_describe(step->dtype)->part == ASSAY_F32;
    expand(source, (narrows ? narrowing : casts)[from][to], step->dtype, step->arguments);
    if (from == KIND_REAL && to == KIND_INTEGER)
        expand(source, "$T($0)", from_dtype, step->arguments);
}

static void emit_instruction(blob *source, const program *code, const instruction *step) {
    switch ((instruction_kind)step->kind) {
    case READ_INPUT: /* a bool may be any byte in memory, and is 0 or 1 from here on */
        blob_printf(source, step->dtype == ASSAY_BOOL ? "x.x%d != 0" : "x.x%d", step->which);
        break;
    case READ_POINTER:
        blob_printf(source, "x.x%d", step->which);
        break;
    case READ_SCALAR:
        blob_printf(source, "scalar_%s(scalars[%d], scalars[%d])", type_name(step->dtype),
                    2 * step->which, 2 * step->which + 1);
        break;
    case APPLY_CAST:
        emit_cast(source, step, code->instructions[step->arguments[0]].dtype);
        break;
    case APPLY_REDUCTION: /* the kernel computes it */
        break;
    case APPLY_FUNCTION: {
        const scalar_function *function = scalar_function_at(step->which);
        assay_dtype dtype = code->instructions[step->arguments[function->arity - 1]].dtype;
        expand(source, function->code[dtype_kind_of(dtype)], (int)dtype, step->arguments);
        break;
    }
    }
}

/* What a value depends on. One that depends only on stages is the same along a row. */
typedef enum { ON_SCALARS, ON_STAGES, ON_POINT } dependence;

static void find_dependences(const program *code, dependence *on) {
    for (int i = 0; i < code->instruction_count; i++) {
        const instruction *step = &code->instructions[i];
        int count = step->kind == APPLY_FUNCTION ? scalar_function_at(step->which)->arity
                                                 : step->kind == APPLY_CAST;
        on[i] = step->kind == APPLY_REDUCTION                            ? ON_STAGES
                : step->kind == READ_INPUT || step->kind == READ_POINTER ? ON_POINT
                                                                         : ON_SCALARS;
        for (int n = 0; n < count; n++)
            on[i] = on[step->arguments[n]] > on[i] ? on[step->arguments[n]] : on[i];
    }
}

/* A stage is known by the number of its instruction. */
void emit_totals(blob *source, const program *code) {
    dependence on[MAX_INSTRUCTIONS] = {ON_SCALARS};
    find_dependences(code, on);
    blob_add_text(source, "\n#undef EACH_STAGE\n#define EACH_STAGE(X)");
    for (int i = 0; i < code->instruction_count; i++)
        if (code->instructions[i].kind == APPLY_REDUCTION)
            blob_printf(source, " X(%d, %s)", i, type_name(code->instructions[i].dtype));
    blob_add_text(source,
                  "\n#define OF_STAGE(name, k) JOIN(name##k##_, KERNEL_NUMBER)\ntypedef struct {");
    for (int i = 0; i < code->instruction_count; i++)
        if (on[i] == ON_STAGES)
            blob_printf(source, " %s of%d;", type_name(code->instructions[i].dtype), i);
    blob_add_text(source, " } totals_t;");
}

/* `totals` is the text that leads to the value in a totals_t, or NULL to compute it. */
static void emit_value(blob *source, const program *code, int i, const char *totals) {
    blob_printf(source,
                code->instructions[i].kind == READ_POINTER ? "    GLOBAL const %s *v%d = "
                                                           : "    const %s v%d = ",
                type_name(code->instructions[i].dtype), i);
    if (totals)
        blob_printf(source, "%sof%d", totals, i);
    else
        emit_instruction(source, code, &code->instructions[i]);
    blob_add_text(source, ";\n");
}

static void emit_body(blob *source, const program *code, int first, int end) {
    dependence on[MAX_INSTRUCTIONS] = {ON_SCALARS};
    find_dependences(code, on);
    for (int i = first; i < end; i++)
        emit_value(source, code, i, on[i] == ON_STAGES ? "x.totals." : NULL);
    blob_printf(source, "    return v%d;\n}\n", end - 1);
}

static void emit_evaluate(blob *source, const program *code) {
    int terms_end = code->instruction_count - code->finishing;
    blob_add_text(source, "INLINE result_t evaluate(inputs_t x, const i64 *scalars) {\n");
    emit_body(source, code, 0, terms_end);
    blob_printf(
        source,
        "typedef %s output_t;\nINLINE output_t finish(result_t v%d, const i64 *scalars) {\n",
        type_name(code->instructions[code->instruction_count - 1].dtype), terms_end - 1);
    emit_body(source, code, terms_end, code->instruction_count);
}

void emit_kept_value(blob *source, const program *code) {
    int value = code->instructions[code->instruction_count - 1].arguments[0];
    blob_printf(source,
                "typedef %s kept_t;\nINLINE kept_t kept_value(inputs_t x, const i64 *scalars) {\n",
                type_name(code->instructions[value].dtype));
    emit_body(source, code, 0, value + 1);
}

static const uint16_t pair[MAX_ARGUMENTS] = {0, 1};

/* Computes, once for the row, the values between stage `k` and the next that depend on no point. */
static void emit_derive(blob *source, const program *code, int k) {
    dependence on[MAX_INSTRUCTIONS] = {ON_SCALARS};
    find_dependences(code, on);
    blob_printf(source,
                "INLINE void OF_STAGE(derive, %d)(totals_t *totals, const i64 *scalars) {\n", k);
    for (int i = 0;
         i < code->instruction_count && (i <= k || code->instructions[i].kind != APPLY_REDUCTION);
         i++) {
        if (on[i] != ON_POINT)
            emit_value(source, code, i, on[i] == ON_STAGES && i <= k ? "totals->" : NULL);
        if (on[i] == ON_STAGES && i > k)
            blob_printf(source, "    totals->of%d = v%d;\n", i, i);
    }
    blob_add_text(source, "}\n");
}

static void emit_stage(blob *source, const program *code, int k) {
    const instruction *stage = &code->instructions[k];
    const char *type = type_name(stage->dtype);
    blob_printf(source, "INLINE %s OF_STAGE(term, %d)(inputs_t x, const i64 *scalars) {\n", type,
                k);
    emit_body(source, code, 0, stage->arguments[0] + 1);
    blob_printf(source, "INLINE %s OF_STAGE(identity, %d)(const i64 *scalars) {\n", type, k);
    emit_body(source, code, stage->arguments[1], stage->arguments[1] + 1);
    blob_printf(source, "INLINE %s OF_STAGE(combine, %d)(%s v0, %s v1) { return ", type, k, type,
                type);
    expand(source, scalar_function_at(stage->which)->code[dtype_kind_of(stage->dtype)],
           stage->dtype, pair);
    blob_add_text(source, "; }\n");
    emit_derive(source, code, k);
}

static void emit_combine(blob *source, const scalar_function *combine, assay_dtype dtype) {
    blob_add_text(source, "INLINE result_t combine(result_t v0, result_t v1) { return ");
    expand(source, combine->code[dtype_kind_of(dtype)], (int)dtype, pair);
    expand(source, "; }\n#define result_from_words(words) scalar_$T((words)[0], (words)[1])\n",
           (int)dtype, pair);
}

void emit_expression(blob *source, const program *code, const scalar_function *combine) {
    emit_evaluate(source, code);
    for (int k = 0; k < code->instruction_count; k++)
        if (code->instructions[k].kind == APPLY_REDUCTION)
            emit_stage(source, code, k);
    if (combine)
        emit_combine(source, combine, program_dtype(code));
}
