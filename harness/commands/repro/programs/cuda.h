#include <cuda.h>
#include <nvrtc.h>

#define FETCH(what) (nvrtcGet##what##Size(program, &size), nvrtcGet##what(program, stage(size, 0)))
#define allocate(n, size) CHECK(cuMemAlloc(&buffers[n], size))
#define address(n, at) ((void *)(uintptr_t)(buffers[n] + (at)))
#define release(n) CHECK(cuMemFree(buffers[n]))
#define finish() CHECK(cuStreamSynchronize(NULL))
#define upload(n, size) CHECK(cuMemcpyHtoD(buffers[n], staged, size))
#define download(n, at, size) CHECK(cuMemcpyDtoH(receive(size), buffers[n] + (at), size))
static int major, minor;
static int shared_bytes;
static CUdevice device = -1;
static CUdeviceptr buffers[4096];
static CUfunction kernels[1024];

static inline void start(const char *wanted_driver, const char *wanted) {
    char name[256] = "";
    CUcontext context;
    int count, version;
    for (int i = 0; device < 0 && !cuInit(0) && !cuDeviceGetCount(&count) && i < count; i++) {
        CHECK(cuDeviceGet(&device, i));
        CHECK(cuDeviceGetName(name, sizeof name, device));
        CHECK(cuDriverGetVersion(&version));
        device = strstr(name, wanted) ? device : -1;
        printf("%s %s, driver for CUDA %d\n", device < 0 ? "skipping" : "using", name, version);
    }
    if (device < 0)
        REFUSE("CUDA", wanted);
    CHECK(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    CHECK(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
}

static inline uint64_t part_of(int buffer, size_t at) {
    return (uintptr_t)buffers[buffer] + at;
}

static inline void copy(int to, size_t to_at, int from, size_t from_at, size_t size) {
    CHECK(cuMemcpyDtoD(buffers[to] + to_at, buffers[from] + from_at, size));
}

static inline void fill(int buffer, int byte, size_t size) {
    CHECK(cuMemsetD8(buffers[buffer], (unsigned char)byte, size));
}

static inline void build(int kernel, const char *file, const char *name, const char *option) {
    const char *source = read_source(file), *as_ptx = strstr(source, "/* as PTX */");
    char target[64], headers[4096];
    snprintf(target, sizeof target, "-arch=%s_%d%d", as_ptx ? "compute" : "sm", major, minor);
    snprintf(headers, sizeof headers, "-I%s/include", getenv("CUDA_HOME") ?: "/usr/local/cuda");
    nvrtcProgram program;
    CUmodule module;
    size_t size = 0;
    CHECK(nvrtcCreateProgram(&program, source, file, 0, NULL, NULL));
    const char *options[] = {target, option, "--std=c++17", "-w", headers};
    if (nvrtcCompileProgram(program, 5, options) != NVRTC_SUCCESS)
        errx(1, "got an error from nvrtcCompileProgram:\n%s", (FETCH(ProgramLog), staged));
    CHECK(as_ptx ? FETCH(PTX) : FETCH(CUBIN));
    CHECK(cuModuleLoadData(&module, staged));
    CHECK(cuModuleGetFunction(&kernels[kernel], module, name));
}

/* For the next launch. -1 takes all of it. */
static inline void take_shared_memory(int kernel, int bytes) {
    int most, declared;
    CHECK(
        cuDeviceGetAttribute(&most, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, device));
    CHECK(cuFuncGetAttribute(&declared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernels[kernel]));
    shared_bytes = bytes < 0 ? most - declared : bytes;
    CHECK(cuFuncSetAttribute(kernels[kernel], CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                             shared_bytes));
}

static inline void launch(int kernel, size_t *groups, size_t *items, struct argument *arguments) {
    void *values[64];
    for (int i = 0; arguments[i].size; i++)
        values[i] = arguments[i].value;
    CHECK(cuLaunchKernel(kernels[kernel], groups[0], groups[1], groups[2], items[0], items[1],
                         items[2], shared_bytes, NULL, values, NULL));
    shared_bytes = 0;
}
