/* Whole kernels from source strings. */
#include "probes/workspace.h"

#include <stdio.h>
#include <string.h>

enum { LENGTH = 1024, USED = 1000, GROUP_SIZE = 16 };

static const char portable_source[] =
    "KERNEL void scale(GLOBAL const f32 *x, GLOBAL f32 *y, f32 factor, i64 count) {\n"
    "    const i64 i = (i64)GROUP_INDEX * GROUP + ITEM_INDEX;\n"
    "    if (i < count) y[i] += factor * x[i];\n"
    "}\n";

static const char cuda_source[] =
    "extern \"C\" __global__ void scale(const float *x, float *y, float factor, long long count) "
    "{\n"
    "    const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;\n"
    "    if (i < count) y[i] += factor * x[i];\n"
    "}\n";

static const char opencl_source[] =
    "__kernel void scale(__global const float *x, __global float *y, float factor, long count) {\n"
    "    const long i = get_global_id(0);\n"
    "    if (i < count) y[i] += factor * x[i];\n"
    "}\n";

/* Items swap through local memory, with barriers in a loop and in a branch that only some groups
 * take, after loops of uneven lengths. */
static const char exchange_source[] =
    "KERNEL void exchange(GLOBAL i32 *values, i32 rounds) {\n"
    "    LOCAL i32 shared[GROUP];\n"
    "    const int item = ITEM_INDEX, group = (int)GROUP_INDEX;\n"
    "    i32 own = values[group * GROUP + item];\n"
    "    for (int round = 0; round < rounds; round++) {\n"
    "        for (int i = 0; i < (item + round) % 5; i++) own = own * 3 % 10007;\n"
    "        shared[item] = own;\n"
    "        BARRIER();\n"
    "        own += shared[GROUP - 1 - item] % 97;\n"
    "        BARRIER();\n"
    "    }\n"
    "    if (group % 2) {\n"
    "        shared[item] = own;\n"
    "        BARRIER();\n"
    "        own = shared[(item + 1) % GROUP];\n"
    "    }\n"
    "    values[group * GROUP + item] = own;\n"
    "}\n";

/* y is a reversed view, so it goes through a copy and back. */
static void run_scale(workspace *w, assay_dialect dialect, const char *source) {
    float values[LENGTH];
    for (int i = 0; i < LENGTH; i++)
        values[i] = (float)i;
    assay_array *x = upload_vector(w, ASSAY_F32, LENGTH, values);
    assay_array *y = upload_vector(w, ASSAY_F32, LENGTH, values);
    const assay_argument arguments[] = {{.array = x},
                                        {.array = KEEP(w, assay_flip, y, 0, NULL), .written = true},
                                        {.dtype = ASSAY_F32, .value = assay_scalar_real(2.5)},
                                        {.dtype = ASSAY_I64, .value = assay_scalar_int(USED)}};
    const assay_kernel kernel = {dialect, source, "scale", LENGTH / GROUP_SIZE, GROUP_SIZE};
    if (!succeeds(w, assay_launch(w->device, &kernel, 4, arguments)) || !fetch(w, y, values))
        return;
    for (int i = 0; i < LENGTH; i++) {
        int from = LENGTH - 1 - i;
        float right = (float)i + (from < USED ? 2.5F * (float)from : 0);
        expect(w, values[i] == right, "element %d is %g, not %g", i, values[i], right);
    }
}

static probe_verdict portable(assay_device *device, probe_report *report) {
    workspace w = {.device = device, .report = report};
    run_scale(&w, ASSAY_DIALECT_PORTABLE, portable_source);
    return workspace_end(&w, "a kernel in the portable dialect runs on arrays and values");
}

static probe_verdict native(assay_device *device, probe_report *report) {
    workspace w = {.device = device, .report = report};
    const assay_kernel kernels[] = {{ASSAY_DIALECT_CUDA, cuda_source, "scale", 1, 1},
                                    {ASSAY_DIALECT_OPENCL, opencl_source, "scale", 1, 1}};
    for (int i = 0; i < 2; i++) {
        if (strcmp(assay_device_describe(device)->backend, i ? "opencl" : "cuda") == 0)
            run_scale(&w, kernels[i].dialect, kernels[i].source);
        else
            fails_with(&w, assay_launch(device, &kernels[i], 0, NULL), ASSAY_ERROR_UNSUPPORTED,
                       "cannot run on");
    }
    return workspace_end(&w,
                         "the device runs its own language, if it has one, and refuses another's");
}

static void exchange_on_host(int32_t *own, int size, int group, int rounds) {
    int32_t shared[LENGTH];
    for (int round = 0; round < rounds; round++) {
        for (int item = 0; item < size; item++)
            for (int i = 0; i < (item + round) % 5; i++)
                own[item] = own[item] * 3 % 10007;
        memcpy(shared, own, (size_t)size * sizeof *own);
        for (int item = 0; item < size; item++)
            own[item] += shared[size - 1 - item] % 97;
    }
    memcpy(shared, own, (size_t)size * sizeof *own);
    for (int item = 0; item < size && group % 2; item++)
        own[item] = shared[(item + 1) % size];
}

static probe_verdict barriers(assay_device *device, probe_report *report) {
    static const int sizes[] = {2, 7, 64, 256};
    const assay_device_info *info = assay_device_describe(device);
    workspace w = {.device = device, .report = report};
    for (int n = 0;
         n < 8 && (sizes[n / 2] <= info->max_group_size || strcmp(info->backend, "cpu") == 0);
         n++) {
        int size = sizes[n / 2], rounds = n % 2 * 3, groups = LENGTH / size;
        int32_t right[LENGTH], got[LENGTH];
        for (int i = 0; i < LENGTH; i++)
            right[i] = i * 7 + 1;
        const assay_argument arguments[] = {
            {.array = upload_vector(&w, ASSAY_I32, LENGTH, right), .written = true},
            {.dtype = ASSAY_I32, .value = assay_scalar_int(rounds)}};
        if (!succeeds(&w, assay_launch(device,
                                       &(assay_kernel){.source = exchange_source,
                                                       .name = "exchange",
                                                       .groups = groups,
                                                       .group_size = size},
                                       2, arguments)) ||
            !fetch(&w, arguments[0].array, got))
            break;
        for (int group = 0; group < groups; group++)
            exchange_on_host(&right[(ptrdiff_t)group * size], size, group, rounds);
        for (int i = 0; i < LENGTH; i++)
            expect(&w, got[i] == right[i],
                   "in groups of %d after %d rounds, element %d is %d, not %d", size, rounds, i,
                   got[i], right[i]);
    }
    return workspace_end(&w, "items exchange values through local memory at each group size");
}

static void expect_line(workspace *w, assay_status status, const char *file, int line) {
    char colon[32], bracket[32];
    snprintf(colon, sizeof colon, "%s:%d:", file, line);
    snprintf(bracket, sizeof bracket, "%s(%d)", file, line);
    fails_with(w, status, ASSAY_ERROR_COMPILE,
               strstr(assay_last_error(), bracket) ? bracket : colon);
}

static probe_verdict errors(assay_device *device, probe_report *report) {
    workspace w = {.device = device, .report = report};
    assay_array *x = upload_vector(&w, ASSAY_F32, 1, &(float){1});
    const assay_kernel kernel = {
        .source = "KERNEL void broken(GLOBAL f32 *x) {\n\n    x[0] = missing;\n}",
        .name = "broken",
        .groups = 1,
        .group_size = 1};
    expect_line(&w, assay_launch(device, &kernel, 1, &(assay_argument){.array = x}), "source", 3);
    expect_line(&w,
                assay_evaluate(KEEP(&w, assay_map_custom, "x", "f32 y = x;\nreturn missing;",
                                    ASSAY_F32, 1, &x)),
                "body", 2);
    return workspace_end(&w, "compile errors have the user's own line numbers");
}

const probe kernel_probes[] = {
    {"kernel-portable", portable, false},
    {"kernel-native", native, false},
    {"kernel-barriers", barriers, false},
    {"kernel-errors", errors, false},
    {NULL, NULL, false},
};
