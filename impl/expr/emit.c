#include "expr/emit.h"

#include "expr/custom.h"

#include <string.h>

enum { MAX_FORM_FILES = 4 };

static const struct {
    const char *files[MAX_FORM_FILES];
    bool reduces, on_host;
} forms[] = {
    [KERNEL_MAP] = {{"packs.h", "map.h"}, .reduces = false},
    [KERNEL_MAP_FLAT] = {{"packs.h", "map_flat.h"}, .reduces = false},
    [KERNEL_MAP_TILED] = {{"team.h", "packs.h", "local_tile.h", "map_tiled.h"}, .reduces = false},
    [KERNEL_REDUCE_TEAM] = {{"packs.h", "reduce_team.h"}, .reduces = true},
    [KERNEL_REDUCE_SHORT] = {{"packs.h", "reduce_short.h"}, .reduces = true},
    [KERNEL_REDUCE_TILED] = {{"team.h", "packs.h", "local_tile.h", "reduce_tiled.h"},
                             .reduces = true},
    [KERNEL_ROWS] = {{"packs.h", "rows.h"}, .reduces = false},
    [KERNEL_HOST_ROWS] = {{"host.h", "host_rows.h"}, .on_host = true},
    [KERNEL_HOST_MAP] = {{"host.h", "host_map.h"}, .on_host = true},
    [KERNEL_HOST_REDUCE] = {{"host.h", "host_reduce.h"}, .reduces = true, .on_host = true},
    [KERNEL_HOST_MAP_TILED] = {{"host.h", "host_movers.h", "host_tile.h", "host_map_tiled.h"},
                               .on_host = true},
    [KERNEL_HOST_REDUCE_TILED] = {{"host.h", "host_movers.h", "host_tile.h", "host_reduce_tiled.h"},
                                  .reduces = true,
                                  .on_host = true},
    [KERNEL_SCAN_SERIAL] = {{"scan.h", "scan_serial.h"}, .reduces = true},
    [KERNEL_SCAN_TEAM] = {{"team.h", "scan.h", "scan_team.h"}, .reduces = true},
    [KERNEL_SCAN_CHAINED] = {{"team.h", "packs.h", "board.h", "scan_chained.h"}, .reduces = true},
    [KERNEL_SCAN_CHAINED_ACROSS] = {{"team.h", "board.h", "scan_chained_across.h"},
                                    .reduces = true},
    [KERNEL_HOST_SCAN] = {{"host.h", "host_scan.h"}, .reduces = true, .on_host = true},
    [KERNEL_SORT_TILE] = {{"sort_tile.h"}, .reduces = false},
    [KERNEL_SORT_MERGE] = {{"sort_merge.h"}, .reduces = false},
    [KERNEL_RADIX_COUNT] = {{"team.h", "packs.h", "radix.h", "radix_count.h"}, .reduces = false},
    [KERNEL_RADIX_MOVE] = {{"team.h", "packs.h", "radix.h", "radix_move.h"}, .reduces = false},
    [KERNEL_HOST_RADIX] = {{"host.h", "host_radix.h"}, .on_host = true},
    [KERNEL_MASK_BITS] = {{"packs.h", "mask_bits.h"}, .reduces = false},
    [KERNEL_HOST_MASK_BITS] = {{"host.h", "host_mask_bits.h"}, .on_host = true},
    [KERNEL_COMPACT] = {{"team.h", "compact.h"}, .reduces = false},
    [KERNEL_HOST_COMPACT] = {{"host.h", "host_compact.h"}, .on_host = true},
};

static const char *const access_names[] = {
    [ACCESS_STRIDED] = "STRIDED",   [ACCESS_DENSE] = "DENSE",       [ACCESS_SAME] = "SAME",
    [ACCESS_POSITION] = "POSITION", [ACCESS_COUNTING] = "COUNTING", [ACCESS_LOOSE] = "LOOSE",
    [ACCESS_BACKWARD] = "BACKWARD", [ACCESS_WHOLE] = "WHOLE",
};

static const char *type_name(int dtype) {
    return dtype_describe((assay_dtype)dtype)->kernel_name;
}

/* Narrower unsigned types would be promoted to int, in which overflow is undefined. */
static const char *wrapping_type(const dtype_info *type) {
    return type->size == 8 ? "u64" : "u32";
}

static void include(blob *source, const char *name) {
    if (name)
        blob_printf(source, "#line 1 \"%s\"\n%s", name, kernel_file(name));
}

static void emit_constants(blob *source, const program *code, const kernel_variant *variant) {
    const struct {
        const char *name;
        int value;
    } constants[] = {
        {"GROUP", variant->group},
        {"RESIDENT", variant->resident},
        {"LANES", variant->lanes},
        {"UNROLL", variant->unroll},
        {"TILE", variant->tile},
        {"RANK", variant->rank},
        {"REDUCED_RANK", variant->reduced_rank},
        {"RUN_RANK", variant->run_rank},
        {"RUNS", variant->runs},
        {"INDEX_BITS", variant->index_bits},
        {"ACROSS", variant->across},
        {"OUTPUT_DENSE", variant->output_dense},
        {"SHORT_ROWS", variant->short_rows},
        {"WHOLE_TILE", variant->whole_tile},
        {"COLUMNS", variant->columns},
        {"OUTPUT", code->input_count},
        {"OPERANDS", code->input_count + 1},
        {"SCALAR_WORDS", code->scalar_count ? 2 * code->scalar_count : 1},
    };
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
        blob_printf(source, "#undef %s\n#define %s %d\n", constants[i].name, constants[i].name,
                    constants[i].value);
}

/* Emits only the types in use, so that an f32 kernel never needs a double. */
static void emit_types(blob *source, const bool *used) {
    for (int dtype = ASSAY_BOOL; dtype < DTYPE_END; dtype++) {
        const dtype_info *type = dtype_describe((assay_dtype)dtype);
        if (used[dtype] && type->kind == KIND_INTEGER) {
            blob_printf(source, "#define T %s\n#define U %s\n", type->name, wrapping_type(type));
            include(source, "integer.h");
        }
    }
    static const struct {
        assay_dtype real, complex;
        const char *file;
    } precisions[] = {{ASSAY_F32, ASSAY_C64, "single.h"}, {ASSAY_F64, ASSAY_C128, "double.h"}};
    for (size_t i = 0; i < sizeof precisions / sizeof *precisions; i++) {
        if (used[precisions[i].real]) {
            include(source, precisions[i].file);
            include(source, "real.h");
        }
        if (used[precisions[i].complex]) {
            include(source, "complex.h");
            include(source, "complex_math.h");
        }
    }
    bool stores_narrow_floats = false;
    for (assay_dtype dtype = ASSAY_BOOL; assay_dtype_name(dtype); dtype++)
        stores_narrow_floats |= used[dtype] && dtype_arithmetic(dtype) != dtype;
    if (stores_narrow_floats)
        include(source, "half.h");
    if (used[ASSAY_E4M3] || used[ASSAY_E5M2])
        include(source, "fp8.h");
}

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

static bool input_in_words(const program *code, const kernel_variant *variant, int n) {
    return !forms[variant->form].on_host &&
           packs_in_words((int)assay_dtype_size(code->inputs[n].dtype), variant->lanes);
}

static void emit_table(blob *source, const char *name, int inputs, const program *code,
                       const kernel_variant *variant) {
    blob_printf(source, "\n#undef %s\n#define %s(X)", name, name);
    for (int n = 0; n < code->input_count; n++)
        if (inputs >> n & 1)
            blob_printf(source, " X(%d, %s, %s)", n, type_name((int)code->inputs[n].dtype),
                        variant->access[n] == ACCESS_DENSE && input_in_words(code, variant, n)
                            ? "WORDS"
                            : access_names[variant->access[n]]);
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
static void emit_totals(blob *source, const program *code) {
    dependence on[MAX_INSTRUCTIONS];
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

static void emit_inputs(blob *source, const program *code, const kernel_variant *variant) {
    emit_table(source, "EACH_INPUT", ~0, code, variant);
    emit_table(source, "EACH_MARKED", variant->marked, code, variant);
    emit_table(source, "EACH_UNMARKED", ~variant->marked, code, variant);
    if (program_stages(code))
        emit_totals(source, code);
    blob_printf(source, "\ntypedef struct {%s",
                program_stages(code) ? " totals_t totals;"
                : code->input_count  ? ""
                                     : " b8 none;");
    for (int n = 0; n < code->input_count; n++)
        blob_printf(source, code->inputs[n].whole ? " GLOBAL const %s *x%d;" : " %s x%d;",
                    type_name((int)code->inputs[n].dtype), n);
    blob_add_text(source, " } inputs_t;\n");
    for (int n = 0; n < code->input_count; n++)
        blob_printf(
            source, "typedef %s unit%d_t;\n",
            input_in_words(code, variant, n) ? "u32" : type_name((int)code->inputs[n].dtype), n);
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
    dependence on[MAX_INSTRUCTIONS];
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

static const uint16_t pair[MAX_ARGUMENTS] = {0, 1};

/* Computes, once for the row, the values between stage `k` and the next that depend on no point. */
static void emit_derive(blob *source, const program *code, int k) {
    dependence on[MAX_INSTRUCTIONS];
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

/* Lists each scalar function that the kernel uses, once. Returns their number. */
static int list_functions(const program *code, const kernel_variant *variant,
                          const scalar_function **list) {
    int count = 0;
    if (forms[variant->form].reduces)
        list[count++] = scalar_function_at(variant->combine);
    for (const instruction *step = code->instructions;
         step < code->instructions + code->instruction_count; step++) {
        const scalar_function *function =
            step->kind == APPLY_FUNCTION ? scalar_function_at(step->which) : NULL;
        for (int i = 0; i < count; i++)
            function = list[i] == function ? NULL : function;
        if (function)
            list[count++] = function;
    }
    return count;
}

/* A user's code may name any type that the device has. */
static void emit_for_user(const assay_device *device, bool *used, blob *source) {
    used[ASSAY_F32] = used[ASSAY_C64] = used[ASSAY_F16] = true;
    used[ASSAY_F64] = used[ASSAY_C128] = device->info.fp64;
    emit_types(source, used);
    include(source, "user.h");
}

static void mark_types(const program *code, bool *used) {
    for (int i = 0; i < code->instruction_count; i++) {
        used[code->instructions[i].dtype] = true;
        used[dtype_arithmetic(dtype_describe(code->instructions[i].dtype)->part)] = true;
    }
}

static void emit_support(const assay_device *device, const program *code,
                         const kernel_variant *variant, blob *source) {
    bool used[DTYPE_END] = {false};
    mark_types(code, used);
    const scalar_function *functions[MAX_INSTRUCTIONS + 1];
    int count = list_functions(code, variant, functions);
    bool draws = false, custom = false;
    for (int i = 0; i < count; i++) {
        draws |= strncmp(functions[i]->name, "_draw", 5) == 0;
        custom |= functions[i]->typing == TYPING_CUSTOM;
    }
    if (draws)
        include(source, "philox.h");
    if (custom)
        emit_for_user(device, used, source);
    else
        emit_types(source, used);
    include(source, draws && used[ASSAY_F32] ? "normal.h" : NULL);
    for (int i = 0; i < count; i++)
        if (functions[i]->typing == TYPING_CUSTOM)
            blob_add_text(source, custom_function_definition(functions[i]));
}

void emit_portable_prelude(const assay_device *device, int group_size, blob *source) {
    blob_printf(source, "#define GROUP %d\n", group_size);
    include(source, device->backend->dialect);
    include(source, "types.h");
    emit_for_user(device, (bool[DTYPE_END]){false}, source);
    include(source, device->backend->serial_groups ? "host_items.h" : NULL);
}

/* This part comes after a user's functions, so that they are free to reuse its constants' names. */
static void emit_entry(const program *code, const kernel_variant *variant, blob *source) {
    assay_dtype result = program_dtype(code);
    emit_constants(source, code, variant);
    blob_printf(
        source,
        "#line 1 \"expression\"\ntypedef i%d index_t;\ntypedef u%d uindex_t;\ntypedef %s result_t;",
        variant->index_bits, variant->index_bits, type_name((int)result));
    emit_inputs(source, code, variant);
    emit_evaluate(source, code);
    for (int k = 0; k < code->instruction_count; k++)
        if (code->instructions[k].kind == APPLY_REDUCTION)
            emit_stage(source, code, k);
    if (forms[variant->form].reduces)
        emit_combine(source, scalar_function_at(variant->combine), result);
    include(source, "operands.h");
    for (int i = 0; i < MAX_FORM_FILES; i++)
        include(source, forms[variant->form].files[i]);
}

void emit_kernel(const assay_device *device, const program *code, const kernel_variant *variant,
                 blob *source) {
    include(source, device->backend->dialect);
    include(source, "types.h");
    emit_support(device, code, variant, source);
    emit_entry(code, variant, source);
}

bool emit_can_share(const program *code, const kernel_variant *variant) {
    const scalar_function *functions[MAX_INSTRUCTIONS + 1];
    for (int i = list_functions(code, variant, functions); i > 0; i--)
        if (functions[i - 1]->typing == TYPING_CUSTOM)
            return false;
    return true;
}

void emit_kernels(const assay_device *device, const kernel_request *requests, int count,
                  blob *source) {
    bool used[DTYPE_END] = {false};
    for (int i = 0; i < count; i++)
        mark_types(&requests[i].code, used);
    include(source, device->backend->dialect);
    include(source, "types.h");
    include(source, "philox.h");
    emit_types(source, used);
    include(source, used[ASSAY_F32] ? "normal.h" : NULL);
    include(source, "own_names.h");
    for (int i = 0; i < count; i++) {
        blob_printf(source,
                    "#undef KERNEL_NUMBER\n#define KERNEL_NUMBER %d\n#undef result_from_words\n",
                    i);
        emit_entry(&requests[i].code, &requests[i].variant, source);
    }
}
