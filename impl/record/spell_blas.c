#include "record/spelling.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The arguments of each routine. A capital is an array with its leading dimension; s is the batch
 * stride of the array before it, and R the place of a result. t and u transpose a and b, and r and
 * c are the rows and columns of a as it is stored. p and q are alpha and beta, o is the order, and
 * x the number of batches. w is the side and the triangle, and d the diagonal. */
static const char *const argument_lists[][BLAS_ROUTINES] = {
    [SPELLED_CBLAS] = {"otumnkpABqC", NULL, "otmnpABqC", NULL, "otrcpAC", "npAC", "npC", "nAB",
                       "nA", "nA", "nA", "owtdmnpAC"},
    [SPELLED_CLBLAST] = {"otumnkpABqC", "otumnkpAsBsqCsx", "otmnpABqC", NULL, "otrcpAC", "npAC",
                         "npC", "nRAB", "nRA", "nRA", NULL, "owtdmnpAC"},
    [SPELLED_CUBLAS] = {"tumnkpABqC", "tumnkpAsBsqCsx", "tmnpABqC", "tumnpAqBC", NULL, "npAC",
                        "npC", "nABR", "nAR", "nAR", "nAR", "wtdmnpAC"},
};

typedef struct {
    blob *out;
    blas_spelling library;
    blas_call call;
    int buffers[BLAS_BUFFERS];
} writer;

static bool is_mixed(const blas_call *call) {
    return call->factor_dtype != call->dtype;
}

static void write_place(const writer *w, int buffer, int64_t offset, assay_dtype dtype) {
    if (buffer < 0)
        blob_add_text(w->out, "NULL");
    else if (w->library == SPELLED_CLBLAST)
        blob_printf(w->out, "buffers[%d], %" PRId64, buffer, offset);
    else
        blob_printf(w->out, "address(%d, %" PRId64 ")", buffer,
                    offset * (int64_t)assay_dtype_size(dtype));
}

static void write_array(const writer *w, int which, const blas_operand *x) {
    assay_dtype dtype = which == 2 ? w->call.dtype : w->call.factor_dtype;
    write_place(w, w->buffers[which], x->offset, dtype);
    if (is_mixed(&w->call))
        blob_printf(w->out, ", %s", dtype_describe(dtype)->cuda_name);
    blob_printf(w->out, ", %d", x->leading);
}

static void write_scalar(const writer *w, int which, const blas_scalar *x) {
    assay_dtype dtype = dtype_arithmetic(w->call.dtype);
    bool wide = dtype_describe(dtype)->part == ASSAY_F64, is_complex = dtype_is_complex(dtype);
    const char *type = wide ? "double" : "float";
    bool by_address = w->library == SPELLED_CUBLAS || (w->library == SPELLED_CBLAS && is_complex);
    if (x->memory) {
        write_place(w, w->buffers[which], x->offset, dtype);
        return;
    }
    if (dtype == ASSAY_I32) {
        blob_printf(w->out, "(int32_t[]){%" PRId32 "}", x->host.i32);
        return;
    }
    if (by_address || is_complex)
        blob_printf(w->out, by_address ? "(void *)(%s[]){" : "(cl_%s2){{", type);
    for (int part = 0; part <= is_complex; part++) {
        double value = wide ? x->host.f64[part] : x->host.f32[part];
        blob_add_text(w->out, part ? ", " : "");
        blob_printf(w->out,
                    isnan(value)    ? "NAN"
                    : !isinf(value) ? "%a"
                    : value < 0     ? "-INFINITY"
                                    : "INFINITY",
                    value);
    }
    blob_add_text(w->out, by_address ? "}" : is_complex ? "}}" : "");
}

static void write_argument(const writer *w, const char *letter) {
    static const char *const orders[][2] = {{"CblasRowMajor", "CblasColMajor"},
                                            {"CLBlastLayoutRowMajor", "CLBlastLayoutColMajor"},
                                            {"", ""}};
    static const char *const transposes[][3] = {
        {"CblasNoTrans", "CblasTrans", "CblasConjTrans"},
        {"CLBlastTransposeNo", "CLBlastTransposeYes", "CLBlastTransposeConjugate"},
        {"CUBLAS_OP_N", "CUBLAS_OP_T", "CUBLAS_OP_C"}};
    static const char *const triangles[][6] = {
        {"CblasLeft", "CblasRight", "CblasLower", "CblasUpper", "CblasNonUnit", "CblasUnit"},
        {"CLBlastSideLeft", "CLBlastSideRight", "CLBlastTriangleLower", "CLBlastTriangleUpper",
         "CLBlastDiagonalNonUnit", "CLBlastDiagonalUnit"},
        {"CUBLAS_SIDE_LEFT", "CUBLAS_SIDE_RIGHT", "CUBLAS_FILL_MODE_LOWER",
         "CUBLAS_FILL_MODE_UPPER", "CUBLAS_DIAG_NON_UNIT", "CUBLAS_DIAG_UNIT"}};
    static const char counts[] = "mnkxrc";
    const blas_call *call = &w->call;
    const blas_operand *arrays[] = {&call->a, &call->b, &call->c};
    const int values[] = {call->m,
                          call->n,
                          call->k,
                          call->batches,
                          call->a.transposed ? call->n : call->m,
                          call->a.transposed ? call->m : call->n};
    if (strchr(counts, *letter))
        blob_printf(w->out, "%d", values[strchr(counts, *letter) - counts]);
    else if (*letter == 'o')
        blob_add_text(w->out, orders[w->library][call->column_major]);
    else if (*letter == 't' || *letter == 'u')
        blob_add_text(
            w->out,
            transposes[w->library]
                      [arrays[*letter - 't']->conjugated ? 2 : arrays[*letter - 't']->transposed]);
    else if (*letter == 'w')
        blob_printf(w->out, "%s, %s", triangles[w->library][call->is_on_right],
                    triangles[w->library][2 + call->is_upper]);
    else if (*letter == 'd')
        blob_add_text(w->out, triangles[w->library][4 + call->has_unit_diagonal]);
    else if (*letter == 'p' || *letter == 'q')
        write_scalar(w, 3 + *letter - 'p', *letter == 'p' ? &call->alpha : &call->beta);
    else if (*letter == 's')
        blob_printf(w->out, "%" PRId64, arrays[letter[-1] - 'A']->batch_stride);
    else if (*letter == 'R')
        write_place(w, w->buffers[2], call->c.offset, call->dtype);
    else
        write_array(w, *letter - 'A', arrays[*letter - 'A']);
}

/* The fields are those of lt_product, in backends/calls/cublaslt.h. */
static void write_lt_call(const writer *w) {
    const blas_call *call = &w->call;
    const blas_operand *arrays[] = {&call->a, &call->b, &call->c};
    const assay_dtype dtypes[] = {call->a_dtype, call->b_dtype, call->dtype};
    assay_math math = call->algorithm ? call->algorithm->math : ASSAY_MATH_DEFAULT;
    blob_printf(w->out, "    lt_gemm((lt_product){%d, %d, %d, %d,", call->m, call->n, call->k,
                call->batches);
    for (int i = 0; i < 3; i++) {
        blob_add_text(w->out, "\n        {");
        write_place(w, w->buffers[i], arrays[i]->offset, dtypes[i]);
        blob_printf(w->out, ", %s, %s, %d, %" PRId64 "},", dtype_describe(dtypes[i])->cuda_name,
                    arrays[i]->transposed ? "true" : "false", arrays[i]->leading,
                    arrays[i]->batch_stride);
    }
    blob_add_text(w->out, "\n        ");
    write_scalar(w, 3, &call->alpha);
    blob_add_text(w->out, ", ");
    write_scalar(w, 4, &call->beta);
    blob_printf(w->out, ", CUBLAS_COMPUTE_%s, %s, %s,\n        ",
                call->dtype == ASSAY_F64   ? "64F"
                : call->dtype == ASSAY_I32 ? "32I"
                : math == ASSAY_MATH_TF32  ? "32F_FAST_TF32"
                                           : "32F",
                dtype_describe(dtype_arithmetic(call->dtype))->cuda_name,
                math == ASSAY_MATH_FAST_FP8 ? "true" : "false");
    blob_add_text(w->out, call->algorithm ? "(int32_t[]){" : "NULL");
    for (int i = 0; call->algorithm && i < ASSAY_SETTINGS; i++)
        blob_printf(w->out, "%" PRId32 "%s", call->algorithm->settings[i],
                    i + 1 < ASSAY_SETTINGS ? ", " : "}");
    blob_printf(w->out, ", address(%d, 0), %d});\n", w->buffers[5], BLAS_WORKSPACE_BYTES);
}

/* CBLAS has no batched call. */
static void spell_each(blob *out, blas_call call, const int buffers[BLAS_BUFFERS]) {
    call.routine = BLAS_GEMM;
    for (int i = 0; i < call.batches; i++) {
        spell_blas(out, SPELLED_CBLAS, &call, buffers);
        call.a.offset += call.a.batch_stride;
        call.b.offset += call.b.batch_stride;
        call.c.offset += call.c.batch_stride;
    }
}

void spell_blas(blob *out, blas_spelling library, const blas_call *call,
                const int buffers[BLAS_BUFFERS]) {
    if (library == SPELLED_CBLAS && call->routine == BLAS_GEMM_BATCHED) {
        spell_each(out, *call, buffers);
        return;
    }
    writer w = {out, library, library == SPELLED_CUBLAS ? blas_as_column_major(call) : *call, {0}};
    bool swapped = library == SPELLED_CUBLAS && !call->column_major && blas_is_gemm(call);
    for (int i = 0; i < BLAS_BUFFERS; i++)
        w.buffers[i] = buffers[i < 2 && swapped ? 1 - i : i];
    if (call->workspace) {
        write_lt_call(&w);
        return;
    }
    blas_name name = blas_call_name(call);
    bool has_result = library == SPELLED_CBLAS && blas_gives_number(call);
    bool returns_it = has_result && (call->routine != BLAS_DOT || !dtype_is_complex(call->dtype));
    blob_add_text(out, "    ");
    if (returns_it) {
        blob_printf(out, "*(%s *)",
                    call->routine == BLAS_IAMAX ? "int"
                    : name.text[0] == 'd'       ? "double"
                                                : "float");
        write_argument(&w, "R");
        blob_add_text(out, " = ");
    }
    if (library == SPELLED_CBLAS)
        blob_printf(out, "cblas_%s%s(", name.text, has_result && !returns_it ? "_sub" : "");
    else if (is_mixed(call))
        blob_printf(out, "CHECK(cublasGemm%sEx(",
                    call->routine == BLAS_GEMM ? "" : "StridedBatched");
    else
        blob_printf(out, "CHECK(%s%c%s(", library == SPELLED_CUBLAS ? "cublas" : "CLBlast",
                    toupper(name.text[0]), name.text + 1);
    if (library == SPELLED_CUBLAS)
        blob_printf(out, "blas(CUBLAS_POINTER_MODE_%s), ",
                    call->alpha.memory || blas_gives_number(call) ? "DEVICE" : "HOST");
    for (const char *letter = argument_lists[library][call->routine]; *letter; letter++) {
        write_argument(&w, letter);
        blob_add_text(out, letter[1] || (has_result && !returns_it) ? ", " : "");
    }
    if (has_result && !returns_it)
        write_argument(&w, "R");
    if (is_mixed(call))
        blob_printf(out, ", CUBLAS_COMPUTE_32%s, CUBLAS_GEMM_DEFAULT",
                    call->dtype == ASSAY_I32 ? "I" : "F");
    blob_add_text(out, library == SPELLED_CBLAS    ? ");\n"
                       : library == SPELLED_CUBLAS ? "));\n"
                                                   : ", &queue, NULL));\n");
}
