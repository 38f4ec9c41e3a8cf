/* Calls one OpenCL built-in on one number, without assay, and prints the host's answer beside it.
 * Exits 1 if any pair differs grossly, or differs at all where OpenCL prescribes the value.
 *     cc pocl_math.c -lOpenCL -lm && ./a.out */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(cl_int code, const char *call) {
    if (code != CL_SUCCESS) {
        printf("%s failed with %d\n", call, code);
        exit(2);
    }
}

static cl_device_id pocl_device(void) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    cl_device_id device = NULL;
    check(clGetPlatformIDs(16, platforms, &count), "clGetPlatformIDs");
    for (cl_uint i = 0; i < count && i < 16; i++) {
        char name[256] = "";
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
        if (strstr(name, "Portable"))
            check(clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL),
                  "clGetDeviceIDs");
    }
    check(device ? CL_SUCCESS : CL_DEVICE_NOT_FOUND, "looking for PoCL");
    return device;
}

static double on_device(const char *type, const char *function, double x) {
    char source[256];
    snprintf(source, sizeof source, "kernel void f(global double *x) { *x = %s((%s)*x); }",
             function, type);
    cl_int code;
    cl_device_id device = pocl_device();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &code);
    cl_program program =
        clCreateProgramWithSource(context, 1, (const char *[]){source}, NULL, &code);
    check(clBuildProgram(program, 1, &device, "", NULL, NULL), "clBuildProgram");
    cl_kernel kernel = clCreateKernel(program, "f", &code);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof x, &x, &code);
    check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer), "clSetKernelArg");
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){1}, NULL, 0, NULL, NULL),
          "clEnqueueNDRangeKernel");
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof x, &x, 0, NULL, NULL),
          "clEnqueueReadBuffer");
    return x;
}

static double plus_zero(double x) {
    return 0;
}

int main(void) {
    static const struct {
        const char *type, *name;
        double (*host)(double);
        double x, tolerance;
    } calls[] = {
        {"double", "exp", exp, 709.7827128, 1e-12},
        {"double", "sinh", sinh, 710.47586, 1e-12},
        {"double", "cosh", cosh, 710.47586, 1e-12},
        {"float", "tanh", tanh, INFINITY, 0},
        {"float", "sinpi", plus_zero, 1, 0},
        {"float", "cospi", plus_zero, 0.5, 0},
        {"double", "sinpi", plus_zero, 1, 0},
        {"double", "cospi", plus_zero, 0.5, 0},
        {"float", "lgamma", lgamma, 4.038252e36F, 1e-5},
    };
    int wrong = 0;
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        double got = on_device(calls[i].type, calls[i].name, calls[i].x);
        double right = calls[i].host(calls[i].x);
        int agrees =
            fabs(got - right) <= calls[i].tolerance * right && !signbit(got) == !signbit(right);
        printf("%s %s(%.10g): got %.17g, right %.17g: %s\n", calls[i].type, calls[i].name,
               calls[i].x, got, right, agrees ? "ok" : "WRONG");
        wrong |= !agrees;
    }
    return wrong;
}
