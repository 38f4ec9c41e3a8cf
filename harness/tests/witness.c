/* Shows what an OpenCL driver does, without assay: runs the statements in GROUPS groups of 64 items
 * on a buffer `b` of uint, copies its last 7 bytes down, and prints a hash of what comes back.
 *     witness PART-OF-A-PLATFORM'S-NAME BYTES GROUPS STATEMENTS */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(cl_int code) {
    if (code != CL_SUCCESS) {
        printf("error %d\n", code);
        exit(1);
    }
}

static cl_device_id find_device(const char *wanted) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    cl_device_id device = NULL;
    clGetPlatformIDs(16, platforms, &count);
    for (cl_uint i = 0; i < count && i < 16 && !device; i++) {
        char name[256] = "";
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
        if (strcasestr(name, wanted))
            clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    }
    return device;
}

int main(int count, char **words) {
    cl_device_id device = count == 5 ? find_device(words[1]) : NULL;
    if (!device)
        return 2;
    size_t bytes = strtoul(words[2], NULL, 10), local = 64,
           global = local * strtoul(words[3], NULL, 10);
    const char *source[] = {"__kernel void k(__global uint *b) { const uint i = get_global_id(0); ",
                            words[4], " }"};
    unsigned char *host = malloc(bytes);
    for (size_t i = 0; host && i < bytes; i++)
        host[i] = (unsigned char)(i % 251);
    cl_int code;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &code);
    cl_program program = clCreateProgramWithSource(context, 3, source, NULL, &code);
    check(clBuildProgram(program, 1, &device, "-cl-std=CL1.2", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "k", &code);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &code);
    check(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, bytes, host, 0, NULL, NULL));
    check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
    check(clEnqueueCopyBuffer(queue, buffer, buffer, bytes - 7, bytes - 16, 7, 0, NULL, NULL));
    if (host)
        memset(host, 0xff, bytes);
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, host, 0, NULL, NULL));
    unsigned long hash = 0;
    for (size_t i = 0; host && i < bytes; i++)
        hash = hash * 1000003 + host[i];
    printf("%lx\n", hash);
    free(host);
    return 0;
}
