/* Builds and runs a kernel whose barriers every item of a group reaches, without assay. PoCL 5.0's
 * compiler aborts on it. Exits 1 if the process dies.
 *     cc pocl_barriers.c -lOpenCL && ./a.out */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *source =
    "static uint dawdle(uint value, uint item) {\n"
    "    for (uint i = 0; i < (value >> 8) % 7 + item / 32 % 3 * 40; i++) value = value * 1664525 "
    "+ 1013904223;\n"
    "    return value;\n"
    "}\n"
    "#define TAKE_FROM(place) own = dawdle(own, item); shared[item] = own; "
    "barrier(CLK_LOCAL_MEM_FENCE); \\\n"
    "    own = dawdle(own, GROUP - item) + shared[(place) % GROUP]; barrier(CLK_LOCAL_MEM_FENCE);\n"
    "kernel void k(global uint *values, global const uint *rounds_of) {\n"
    "    local uint shared[GROUP];\n"
    "    const uint item = get_local_id(0), rounds = rounds_of[get_group_id(0)];\n"
    "    uint own = values[item];\n"
    "    if (rounds == 5) return;\n"
    "    for (uint round = 0; round < rounds; round++) {\n"
    "        TAKE_FROM(item + 1 + round)\n"
    "        if (round % 2) { TAKE_FROM(GROUP - 1 - item) }\n"
    "    }\n"
    "    if (rounds % 3 == 0) { TAKE_FROM(item + GROUP / 2) } else { own += 7; }\n"
    "    values[item] = dawdle(own, item);\n"
    "    barrier(CLK_GLOBAL_MEM_FENCE);\n"
    "    own = values[GROUP - 1 - item];\n"
    "    barrier(CLK_GLOBAL_MEM_FENCE);\n"
    "    values[item] = own;\n"
    "}\n";

static void die(int signal_number) {
    _exit(1);
}

int main(void) {
    cl_platform_id platforms[16];
    cl_uint count = 0, values[64] = {0};
    cl_device_id device = NULL;
    clGetPlatformIDs(16, platforms, &count);
    for (cl_uint i = 0; i < count && i < 16; i++) {
        char name[256] = "";
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
        if (strstr(name, "Portable"))
            clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    }
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem buffers[] = {clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL),
                        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL)};
    for (size_t size = 3; size <= 33; size += 30) {
        char option[32];
        snprintf(option, sizeof option, "-DGROUP=%zu", size);
        cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
        if (clBuildProgram(program, 1, &device, option, NULL, NULL) != CL_SUCCESS)
            return 2;
        signal(SIGABRT, die);
        cl_kernel kernel = clCreateKernel(program, "k", NULL);
        clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[0]);
        clSetKernelArg(kernel, 1, sizeof(cl_mem), &buffers[1]);
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, &size, 0, NULL, NULL);
        clFinish(queue);
    }
    puts("the kernel ran");
    return 0;
}
