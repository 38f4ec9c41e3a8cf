/* Preloaded in front of the ICD loader, this gives a healthy driver the traits named in FAULT.
 * FAULT_FIND and FAULT_REPLACE edit kernel source. Faults in transfers hit only large uploads. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

enum { LARGE_UPLOAD = 100000, SMALL_GROUP = 64 };

static bool has(const char *trait) {
    const char *traits = getenv("FAULT");
    return traits && strstr(traits, trait);
}

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id *platforms, cl_uint *count) {
    if (has("crash_listing"))
        raise(SIGSEGV);
    return REAL(clGetPlatformIDs)(capacity, platforms, count);
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info what, size_t size, void *value,
                         size_t *used) {
    cl_int code = REAL(clGetPlatformInfo)(platform, what, size, value, used);
    if (code == CL_SUCCESS && value && what == CL_PLATFORM_NAME && has("other_vendor"))
        snprintf(value, size, "Portable Other");
    return code;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t size, void *value,
                       size_t *used) {
    cl_int code = REAL(clGetDeviceInfo)(device, what, size, value, used);
    if (code != CL_SUCCESS || !value)
        return code;
    char *fp64 = what == CL_DEVICE_EXTENSIONS ? strstr(value, "cl_khr_fp64") : NULL;
    if (fp64 && has("hide_fp64_extension"))
        memset(fp64, ' ', strlen("cl_khr_fp64"));
    if (what == CL_DEVICE_DOUBLE_FP_CONFIG && has("hide_fp64_config"))
        *(cl_ulong *)value = 0;
    if (what == CL_DRIVER_VERSION && has("new_driver"))
        snprintf(value, size, "99");
    if (what == CL_DEVICE_TYPE && has("modest_gpu"))
        *(cl_ulong *)value = CL_DEVICE_TYPE_GPU;
    if (what == CL_DEVICE_MAX_WORK_GROUP_SIZE && has("modest_gpu"))
        *(size_t *)value = SMALL_GROUP;
    if (what == CL_DEVICE_SINGLE_FP_CONFIG && has("modest_gpu"))
        *(cl_ulong *)value = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
    return code;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices,
                           void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *),
                           void *data, cl_int *code) {
    if (has("no_context")) {
        *code = CL_OUT_OF_RESOURCES;
        return NULL;
    }
    return REAL(clCreateContext)(properties, count, devices, notify, data, code);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **sources,
                                     const size_t *lengths, cl_int *code) {
    const char *find = getenv("FAULT_FIND");
    const char *found = find && count == 1 && !lengths ? strstr(sources[0], find) : NULL;
    if (has("slow_compiler"))
        sleep(4);
    if (!found)
        return REAL(clCreateProgramWithSource)(context, count, sources, lengths, code);
    const char *pieces[] = {sources[0], getenv("FAULT_REPLACE"), found + strlen(find)};
    const size_t sizes[] = {(size_t)(found - sources[0]), 0, 0};
    return REAL(clCreateProgramWithSource)(context, 3, pieces, sizes, code);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                      void *data) {
    char changed[1024];
    snprintf(changed, sizeof changed, "%s %s", options ? options : "",
             has("flush") ? "-cl-denorms-are-zero" : "");
    return REAL(clBuildProgram)(program, count, devices, changed, notify, data);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t size, const void *host, cl_uint waits, const cl_event *events,
                            cl_event *event) {
    if (size >= LARGE_UPLOAD && has("crash_uploading")) {
        fputs("last words \033[31m\xff\n", stderr);
        raise(SIGSEGV);
    }
    while (size >= LARGE_UPLOAD && has("hang_uploading"))
        sleep(1);
    if (size >= LARGE_UPLOAD && has("refuse_uploading"))
        return CL_OUT_OF_RESOURCES;
    return REAL(clEnqueueWriteBuffer)(queue, buffer, blocking, offset, size, host, waits, events,
                                      event);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
