/* Runs, without assay, kernels that Mesa's rusticl gets wrong. Exits 1 if a value is wrong or the
 * process dies. With a defect's name, it shows only that one.
 *     cc rusticl.c -lOpenCL && RUSTICL_ENABLE=llvmpipe ./a.out [NAME] */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { WORDS = 4, MAX_PLATFORMS = 16 };

/* Each kernel is OpenCL C 1.2 with no extension, and is built with no option. */
static const struct {
    const char *name, *source;
    cl_uint given[WORDS], right[WORDS];
    size_t items;
} defects[] = {
    {"rusticl-struct-copies",
     "typedef struct { uint a, b; } pair;\n"
     "static pair make(uint a, uint b) { pair p; p.a = a; p.b = b; return p; }\n"
     "kernel void k(global const uint *in, global uint *out) {\n"
     "    pair two[2];\n"
     "    for (int i = 0; i < 2; i++) two[i] = make(in[i], in[2 + i]);\n"
     "    for (int i = 0; i < 2; i++) out[2 * i] = two[i].a, out[2 * i + 1] = two[i].b;\n"
     "}\n",
     {1, 2, 3, 4},
     {1, 3, 2, 4},
     1},
    {"rusticl-struct-of-bytes",
     "typedef struct { uchar lane[4]; } pack;\n"
     "kernel void k(global const uchar *in, global uchar *out) {\n"
     "    pack p;\n"
     "    for (int i = 0; i < 4; i++) p.lane[i] = in[i];\n"
     "    *(global pack *)&out[in[4]] = p;\n"
     "}\n",
     {0x01020304, 0x04040404, 0, 0},
     {7, 0x01020304, 7, 7},
     1},
    {"rusticl-times-zero",
     "kernel void k(global const float *in, global float *out) {\n"
     "    for (int i = 0; i < 4; i++) out[i] = in[i] * 0;\n"
     "}\n",
     {0x3f800000, 0xbf800000, 0x40000000, 0xc0000000},
     {0, 0x80000000, 0, 0x80000000},
     1},
    {"rusticl-skipped-barrier",
     "kernel void k(global const uint *in, global uint *out) {\n"
     "    const uint item = get_local_id(0);\n"
     "    for (uint i = 0; i < item / 8; i++)\n"
     "        if (in[0]) barrier(CLK_LOCAL_MEM_FENCE);\n"
     "    if (item % 8 == 0) out[item / 8] = item;\n"
     "}\n",
     {0, 0, 0, 0},
     {0, 8, 16, 24},
     32},
};

static void die(int signal_number) {
    static const char text[] = "the process died: WRONG\n";
    _exit(write(STDOUT_FILENO, text, sizeof text - 1) < 0 ? 2 : 1);
}

static cl_device_id find_device(void) {
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    cl_device_id device = NULL;
    clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++) {
        char name[256] = "";
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
        if (!device || strcmp(name, "rusticl") == 0)
            clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    }
    return device;
}

static cl_int run(cl_device_id device, const char *source, size_t items, const cl_uint *given,
                  cl_uint *got) {
    const size_t bytes = WORDS * sizeof *got;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 1, &device, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, (void *)given, NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, got, NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &in);
    clSetKernelArg(kernel, 1, sizeof(cl_mem), &out);
    cl_int code = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, 0, NULL, NULL);
    return code != CL_SUCCESS
               ? code
               : clEnqueueReadBuffer(queue, out, CL_TRUE, 0, bytes, got, 0, NULL, NULL);
}

int main(int count, char **words) {
    cl_device_id device = find_device();
    setvbuf(stdout, NULL, _IOLBF, 0);
    signal(SIGSEGV, die);
    int wrong = 0, shown = 0;
    for (size_t i = 0; device && i < sizeof defects / sizeof *defects; i++) {
        cl_uint got[WORDS] = {7, 7, 7, 7};
        if (count > 1 && strcmp(words[1], defects[i].name) != 0)
            continue;
        if (run(device, defects[i].source, defects[i].items, defects[i].given, got) != CL_SUCCESS)
            return 2;
        for (int n = 0; n < WORDS; n++, shown++) {
            printf("%s: word %d is 0x%x, and should be 0x%x%s\n", defects[i].name, n, got[n],
                   defects[i].right[n], got[n] == defects[i].right[n] ? "" : ": WRONG");
            wrong |= got[n] != defects[i].right[n];
        }
    }
    if (!shown)
        fputs("there is no OpenCL device, or no defect of that name\n", stderr);
    return shown ? wrong : 2;
}
