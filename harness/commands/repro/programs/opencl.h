#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#define CREATE(made, call, ...) (made = call(__VA_ARGS__, &last_code), check(last_code, #call))
#define allocate(n, size) CREATE(buffers[n], clCreateBuffer, context, CL_MEM_READ_WRITE, size, 0)
#define release(n) CHECK(clReleaseMemObject(buffers[n]))
#define finish() CHECK(clFinish(queue))
#define upload(n, size) CHECK(clEnqueueWriteBuffer(queue, buffers[n], 1, 0, size, staged, 0, 0, 0))
#define download(n, at, size)                                                                      \
    CHECK(clEnqueueReadBuffer(queue, buffers[n], 1, at, size, receive(size), 0, 0, 0))
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_mem buffers[4096];
static cl_kernel kernels[1024];

static inline void start(const char *wanted_driver, const char *wanted) {
    cl_platform_id platforms[64];
    cl_device_id devices[64];
    char driver[256] = "", name[256] = "", version[256] = "";
    for (cl_uint p = 0, all; !device && !clGetPlatformIDs(64, platforms, &all) && p < all; p++) {
        clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, sizeof driver, driver, NULL);
        cl_uint count = 0;
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 64, devices, &count);
        for (cl_uint d = 0; !device && d < count && d < 64; d++) {
            clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL);
            clGetDeviceInfo(devices[d], CL_DRIVER_VERSION, sizeof version, version, NULL);
            device = strstr(driver, wanted_driver) && strstr(name, wanted) ? devices[d] : NULL;
            printf("%s %s, %s %s\n", device ? "using" : "skipping", name, driver, version);
        }
    }
    if (!device)
        REFUSE(wanted_driver, wanted);
    CREATE(context, clCreateContext, NULL, 1, &device, NULL, NULL);
    CREATE(queue, clCreateCommandQueue, context, device, CL_QUEUE_PROFILING_ENABLE);
}

static inline uint64_t part_of(int buffer, size_t at) {
    cl_buffer_region region = {at, 0};
    cl_mem part;
    CHECK(clGetMemObjectInfo(buffers[buffer], CL_MEM_SIZE, sizeof region.size, &region.size, 0));
    region.size -= at;
    CREATE(part, clCreateSubBuffer, buffers[buffer], 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
    return (uintptr_t)part;
}

static inline void copy(int to, size_t to_at, int from, size_t from_at, size_t size) {
    CHECK(clEnqueueCopyBuffer(queue, buffers[from], buffers[to], from_at, to_at, size, 0, 0, 0));
}

static inline void fill(int buffer, int byte, size_t size) {
    unsigned char pattern[128];
    memset(pattern, byte, sizeof pattern);
    CHECK(clEnqueueFillBuffer(queue, buffers[buffer], pattern, sizeof pattern, 0, size, 0, 0, 0));
}

static inline void build(int kernel, const char *file, const char *name, const char *options) {
    static char log[1 << 16];
    cl_program program;
    CREATE(program, clCreateProgramWithSource, context, 1, &(const char *){read_source(file)}, 0);
    int code = clBuildProgram(program, 1, &device, options, NULL, NULL);
    if (code && !clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, 0))
        puts(log);
    check(code, "clBuildProgram");
    CREATE(kernels[kernel], clCreateKernel, program, name);
}

static inline void launch(int kernel, size_t *groups, size_t *items, struct argument *arguments) {
    size_t all[] = {groups[0] * items[0], groups[1] * items[1], groups[2] * items[2]};
    for (cl_uint i = 0; arguments[i].size; i++)
        CHECK(clSetKernelArg(kernels[kernel], i, arguments[i].size, arguments[i].value));
    cl_uint dimensions = all[2] > 1 ? 3 : all[1] > 1 ? 2 : 1;
    CHECK(clEnqueueNDRangeKernel(queue, kernels[kernel], dimensions, NULL, all, items, 0, 0, 0));
}
