#include "commands/repro/host_program.h"

#include "base/files.h"
#include "commands/repro/unused.h"
#include "results/symptom.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PART_BYTES = 128 << 20 };

/* The files in programs/ that each backend takes, and how it links. */
static const struct kit {
    const char *backend, *extension, *flags, *blas_mark, *blas_file, *blas_flags;
} kits[] = {
    {"cpu", "c", "-ldl", "cblas_", "cblas", "-lopenblas"},
    {"opencl", "cl", "-lOpenCL", "CHECK(CLBlast", "clblast", "-lclblast"},
    {"cuda", "cu", "-I$C/include -L$C/lib64 -L$C/lib64/stubs -Wl,-rpath,$C/lib64 -lnvrtc -lcuda",
     "CHECK(cublas", "cublas", "-lcublas"},
};

/* The files of libassay's backends/calls, and how each links. */
static const struct vendor_kit {
    const char *name, *flags;
} vendor_kits[] = {
    {"fftw", "-fopenmp -lfftw3_omp -lfftw3f_omp -lfftw3 -lfftw3f "},
    {"lapack", "-lopenblas "},
    {"vkfft", ""},
    {"cufft", "-lcufft "},
    {"cusolver", "-lcusolver -lcublas "},
    {"cusparse", "-lcusparse "},
};

static const struct kit *kit_for(const cJSON *device) {
    const struct kit *kit = kits;
    while (kit + 1 < kits + COUNT_OF(kits) && !json_is(device, "backend", kit->backend))
        kit++;
    return kit;
}

const char *kernel_extension(const cJSON *device) {
    return kit_for(device)->extension;
}

/* Users' and drivers' text must not end the comment, nor splice lines to do so. */
static void add_comment_lines(text *out, const char *lines) {
    while (*lines) {
        text_add(out, *lines == '\n' ? " *" : " * ");
        for (; *lines && *lines != '\n'; lines++) {
            bool splits = (lines[0] == '*' && lines[1] == '/') ||
                          (lines[0] == '/' && lines[1] == '*') ||
                          (lines[0] == '?' && lines[1] == '?');
            text_add(out, "%c%s", (unsigned char)*lines < ' ' ? ' ' : *lines, splits ? " " : "");
        }
        lines += *lines == '\n';
        text_add(out, "\n");
    }
}

static void add_header(text *out, const program_request *request, const char *build_line) {
    char *lines = string_format(
        "%s\nBuild: %s\nRun:   ./repro [part of a device's name]\n"
        "It exits with 1 if a value is wrong, and with 77 if the device is absent. See issue.md.",
        request->id, build_line);
    size_t start = out->size;
    add_comment_lines(out, lines);
    out->bytes[start] = '/';
    out->size--; /* the comment ends on its last line */
    text_add(out, " */\n");
    free(lines);
}

static bool add_file(text *out, const char *folder, const char *name, problem *trouble) {
    char *file = string_format("%s/%s.h", folder, name);
    char *path = shipped_path(file);
    text content = {0};
    bool read = file_read(path, MAX_PART_BYTES, &content, trouble);
    text_add(out, "%s\n", text_view(&content));
    text_free(&content);
    free(path);
    free(file);
    return read;
}

static bool add_part(text *out, const char *name, problem *trouble) {
    return add_file(out, "commands/repro/programs", name, trouble);
}

static bool calls_vendor(const char *calls, const struct vendor_kit *kit) {
    char mark[64];
    snprintf(mark, sizeof mark, "    vendor(call_%s,", kit->name);
    return strstr(calls, mark);
}

static bool add_vendors(text *source, const char *calls, problem *trouble) {
    if (!strstr(calls, "    vendor(call_"))
        return true;
    bool is_read = add_file(source, "backends/calls", "call", trouble);
    for (size_t i = 0; i < COUNT_OF(vendor_kits) && is_read; i++)
        if (calls_vendor(calls, &vendor_kits[i]))
            is_read = add_file(source, "backends/calls", vendor_kits[i].name, trouble);
    return is_read && add_part(source, "vendor", trouble);
}

/* The program takes no other driver or device unless it is told to, since a pass there would say
 * nothing of the fault. */
static void add_start(text *out, const cJSON *device) {
    const char *platform = json_text(device, "platform"), *name = json_text(device, "name");
    bool is_cpu = json_is(device, "backend", "cpu");
    const cJSON *compiler = cJSON_GetArrayItem(json_get(device, "libraries"), 0);
    char *driver =
        is_cpu ? string_format("%s on %s",
                               strstr(json_text(compiler, "version"), "clang") ? "clang" : "gcc",
                               platform)
               : string_format("%s", json_is(device, "backend", "cuda") ? "CUDA" : platform);
    text_add(out, "    start(argc > 1 ? \"\" : ");
    text_add_c_string(out, driver);
    text_add(out, ", argc > 1 ? argv[1] : ");
    /* Only x86 has the processor's name in /proc/cpuinfo. */
    text_add_c_string(out, is_cpu && !same_string(platform, "x86_64") ? "" : name);
    text_add(out, ");\n");
    free(driver);
}

static void add_main(text *out, const program_request *request, double timeout, const char *calls,
                     const char *checks) {
    text_add(out, "int main(int argc, char **argv) {\n    setvbuf(stdout, NULL, _IONBF, 0);\n%s",
             strstr(calls, "    build(") ? "    folder = dirname(strdup(argv[0]));\n" : "");
    add_start(out, request->device);
    if (json_is(request->failure, "status", "timeout"))
        text_add(out, "    alarm(%.0f); /* a hang ends in SIGALRM */\n",
                 ceil(timeout) + (row_symptom(request->failure) == SYMPTOM_COMPILER_HANG
                                      ? PROGRAM_COMPILING_SECONDS
                                      : PROGRAM_GRACE_SECONDS));
    text_add_bytes(out, calls, strlen(calls));
    /* A call that is still queued may be the one that fails. */
    text_add(out, "%s", *checks ? "" : "    finish();\n");
    text_add(out, "%s%s}\n", checks,
             *checks || strstr(calls, "    expect_staged(")
                 ? "    printf(\"%s: %d of %d values are wrong\\n\", wrong ? \"FAIL\" : \"PASS\", "
                   "wrong, judged);\n    return wrong > 0;\n"
                 : "    puts(\"every call returned, and none failed\");\n");
}

static void add_build_line(text *out, const struct kit *kit, const char *calls) {
    bool has_blas = strstr(calls, kit->blas_mark);
    text_add(out, "%scc repro.c -o repro ",
             strchr(kit->flags, '$') ? "C=${CUDA_HOME:-/usr/local/cuda}; " : "");
    for (size_t i = 0; i < COUNT_OF(vendor_kits); i++)
        text_add(out, "%s", calls_vendor(calls, &vendor_kits[i]) ? vendor_kits[i].flags : "");
    text_add(out, "%s%s%s%s -lm", strstr(calls, "    lt_gemm(") ? "-lcublasLt " : "",
             has_blas ? kit->blas_flags : "", has_blas ? " " : "", kit->flags);
}

static bool add_libraries(text *out, const struct kit *kit, const char *calls, const char *checks,
                          problem *trouble) {
    return (!strstr(calls, kit->blas_mark) || add_part(out, kit->blas_file, trouble)) &&
           (!strstr(calls, "    lt_gemm(") ||
            (add_file(out, "backends/calls", "cublaslt", trouble) &&
             add_part(out, "cublaslt", trouble))) &&
           add_vendors(out, calls, trouble) &&
           (!strstr(checks, "name_result(") || add_part(out, "residual", trouble));
}

bool host_program_write(const program_request *request, double timeout, repro_program *program,
                        problem *trouble) {
    const struct kit *kit = kit_for(request->device);
    const char *statement, *checks = program->calls.checks;
    text calls = {0}, helpers = {0}, users = {0};
    LIST_EACH (statement, program->calls.statements)
        text_add_bytes(&calls, statement, strlen(statement));
    text_free(&program->source);
    text_free(&program->build_line);
    add_build_line(&program->build_line, kit, text_view(&calls));
    add_header(&program->source, request, program->build_line.bytes);
    if (json_is(request->failure, "status", "timeout"))
        text_add(&helpers, "#include <unistd.h>\n");
    bool is_read = add_part(&helpers, "common", trouble) &&
                   add_part(&helpers, kit->backend, trouble) &&
                   add_libraries(&users, kit, text_view(&calls), checks, trouble);
    add_main(&users, request, timeout, text_view(&calls), checks);
    add_used_definitions(&program->source, text_view(&helpers), users.bytes);
    text_add(&program->source, "\n");
    text_add_bytes(&program->source, users.bytes, users.size);
    text_free(&calls);
    text_free(&helpers);
    text_free(&users);
    return is_read;
}
