#include "expr/emit.h"

#include "expr/custom.h"
#include "expr/emit_expression.h"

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
    [KERNEL_COMPACT_CHAINED] = {{"team.h", "packs.h", "board.h", "compact_chained.h"},
                                .reduces = true},
    [KERNEL_HOST_COMPACT] = {{"host.h", "host_compact.h"}, .on_host = true},
};

static const char *const access_names[] = {
    [ACCESS_STRIDED] = "STRIDED",   [ACCESS_DENSE] = "DENSE",       [ACCESS_SAME] = "SAME",
    [ACCESS_POSITION] = "POSITION", [ACCESS_COUNTING] = "COUNTING", [ACCESS_LOOSE] = "LOOSE",
    [ACCESS_BACKWARD] = "BACKWARD", [ACCESS_WHOLE] = "WHOLE",
};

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
        {"UNPADDED", variant->unpadded},
        {"STEADY", variant->steady},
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
    emit_expression(source, code,
                    forms[variant->form].reduces ? scalar_function_at(variant->combine) : NULL);
    if (variant->form == KERNEL_COMPACT_CHAINED)
        emit_kept_value(source, code);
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
