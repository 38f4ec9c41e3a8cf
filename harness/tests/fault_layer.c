/* An OpenCL layer, for OPENCL_LAYERS, that gives a healthy driver faults or modest limits.
 *   FAULT                       words that name traits; see the calls of has()
 *   FAULT_FIND, FAULT_REPLACE   an edit of each kernel source, at every place
 *   FAULT_PREAMBLE              text in front of each source that has the text FAULT_WHEN
 *   FAULT_OPTIONS               more build options
 *   FAULT_FLIP, FAULT_FLIP_AT   a kernel's name and a count; see flip_at_rest()
 *   FAULT_KERNEL_ITEMS          the largest group of each kernel; with heavy_kernels, of those with
 *                               local memory
 *   FAULT_LOCAL_BYTES, FAULT_PARAMETER_BYTES   the device's limits
 * Files in the current directory make changes that no name or variable shows.
 *   hidden-options              its first line has more build options
 *   hidden-breakage             no source compiles
 *   loads-early                 a library comes with the context, and not with the first source
 *   compiled                    each source adds a line to it
 * Faults that lose the worker hit only uploads of LARGE_UPLOAD bytes or more. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#include <CL/cl_layer.h>

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LARGE_UPLOAD = 100000,
    SMALL_GROUP = 16,
    MODEST_GROUP = 64,
    STAGING_BYTES = 32 << 20,
    OLD_GROUP_LIMIT = 65535,
    FLIPPED_BYTE = 8003
};

static cl_icd_dispatch driver, layer;
static bool context_is_lost;
static cl_mem first_argument; /* of the kernel that is being set up */

static const char *setting(const char *name) {
    return getenv(name) ? getenv(name) : "";
}

static bool has(const char *trait) {
    return strstr(setting("FAULT"), trait);
}

/* True for the first process that asks, in the current directory. */
static bool first_time(const char *name) {
    int descriptor = open(name, O_CREAT | O_EXCL | O_WRONLY, 0600);
    return descriptor >= 0 && close(descriptor) == 0;
}

static size_t group_limit(void) {
    return has("small_groups") ? SMALL_GROUP : has("modest_gpu") ? MODEST_GROUP : SIZE_MAX;
}

static size_t limit_in(const char *name) {
    return getenv(name) ? strtoul(setting(name), NULL, 10) : SIZE_MAX;
}

static void lower(size_t *value, size_t most) {
    *value = *value < most ? *value : most;
}

/* With padded_local, a driver that needs some for itself. */
static cl_ulong local_bytes(cl_kernel kernel) {
    cl_ulong bytes = 0;
    driver.clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes, &bytes,
                                    NULL);
    return has("padded_local") ? 2 * bytes : bytes;
}

static size_t kernel_limit(cl_kernel kernel) {
    size_t most = group_limit();
    if (!has("heavy_kernels") || local_bytes(kernel) > 0)
        lower(&most, limit_in("FAULT_KERNEL_ITEMS"));
    return most;
}

static cl_int get_kernel_limits(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info what, size_t size, void *value,
                                size_t *used) {
    cl_int code = driver.clGetKernelWorkGroupInfo(kernel, device, what, size, value, used);
    if (code == CL_SUCCESS && value && what == CL_KERNEL_WORK_GROUP_SIZE)
        lower(value, kernel_limit(kernel));
    if (code == CL_SUCCESS && value && what == CL_KERNEL_LOCAL_MEM_SIZE)
        *(cl_ulong *)value = local_bytes(kernel);
    return code;
}

static cl_int get_platforms(cl_uint capacity, cl_platform_id *platforms, cl_uint *count) {
    if (has("crash_listing"))
        raise(SIGSEGV);
    while (has("hang_listing"))
        sleep(1);
    return driver.clGetPlatformIDs(capacity, platforms, count);
}

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info what, size_t size,
                                void *value, size_t *used) {
    cl_int code = driver.clGetPlatformInfo(platform, what, size, value, used);
    if (code == CL_SUCCESS && value && what == CL_PLATFORM_NAME && has("other_vendor"))
        snprintf(value, size, "Portable Other");
    if (code == CL_SUCCESS && value && what == CL_PLATFORM_NAME && has("named_nvidia"))
        snprintf(value, size, "NVIDIA CUDA");
    if (code == CL_SUCCESS && value && what == CL_PLATFORM_NAME && has("named_rusticl"))
        snprintf(value, size, "rusticl");
    return code;
}

static cl_int get_device_info(cl_device_id device, cl_device_info what, size_t size, void *value,
                              size_t *used) {
    if (what == CL_DEVICE_UUID_KHR && has("known_card")) { /* to mock_nvml.c */
        memset(value, 0xa1, size);
        return CL_SUCCESS;
    }
    cl_int code = driver.clGetDeviceInfo(device, what, size, value, used);
    if (what == CL_DEVICE_PROFILE && used && has("embedded"))
        *used = sizeof "EMBEDDED_PROFILE";
    if (code != CL_SUCCESS || !value)
        return code;
    if (what == CL_DEVICE_EXTENSIONS && has("known_card"))
        snprintf(value, size, "cl_khr_fp64 cl_khr_device_uuid");
    char *fp64 = what == CL_DEVICE_EXTENSIONS ? strstr(value, "cl_khr_fp64") : NULL;
    if (fp64 && has("hide_fp64_extension"))
        memset(fp64, ' ', strlen("cl_khr_fp64"));
    if (what == CL_DEVICE_DOUBLE_FP_CONFIG && has("hide_fp64_config"))
        *(cl_ulong *)value = 0;
    if (what == CL_DRIVER_VERSION && has("new_driver"))
        snprintf(value, size, "99");
    if (what == CL_DEVICE_TYPE && (has("modest_gpu") || has("known_card")))
        *(cl_ulong *)value = CL_DEVICE_TYPE_GPU;
    if (what == CL_DEVICE_SINGLE_FP_CONFIG && has("modest_gpu"))
        *(cl_ulong *)value = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
    if (what == CL_DEVICE_PROFILE && has("embedded"))
        snprintf(value, size, "EMBEDDED_PROFILE");
    if (what == CL_DEVICE_EXTENSIONS && has("embedded"))
        snprintf(value, size, has("with_int64") ? "cles_khr_int64" : " ");
    if (what == CL_DEVICE_DOUBLE_FP_CONFIG && has("embedded"))
        *(cl_ulong *)value = 0;
    if (what == CL_DEVICE_SINGLE_FP_CONFIG && has("toward_zero"))
        *(cl_ulong *)value = CL_FP_ROUND_TO_ZERO;
    if (what == CL_DEVICE_COMPILER_AVAILABLE && has("no_compiler"))
        *(cl_bool *)value = CL_FALSE;
    int sizes = what == CL_DEVICE_MAX_WORK_GROUP_SIZE   ? 1
                : what == CL_DEVICE_MAX_WORK_ITEM_SIZES ? 3
                                                        : 0;
    for (size_t *limit = value; limit < (size_t *)value + sizes; limit++)
        lower(limit, limit != value && has("flat_groups") ? 1 : group_limit());
    if (what == CL_DEVICE_LOCAL_MEM_SIZE && getenv("FAULT_LOCAL_BYTES"))
        *(cl_ulong *)value = limit_in("FAULT_LOCAL_BYTES");
    if (what == CL_DEVICE_MAX_PARAMETER_SIZE)
        lower(value, limit_in("FAULT_PARAMETER_BYTES"));
    return code;
}

static cl_context
create_context(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
               void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *), void *data,
               cl_int *code) {
    if (access("loads-early", F_OK) == 0)
        dlopen("libutil.so.1", RTLD_LAZY);
    if (has("no_context")) {
        *code = CL_OUT_OF_RESOURCES;
        return NULL;
    }
    return driver.clCreateContext(properties, count, devices, notify, data, code);
}

static void write_edited(FILE *out, const char *source) {
    const char *find = setting("FAULT_FIND");
    if (access("hidden-breakage", F_OK) == 0)
        fputs("#error the compiler is broken\n", out);
    if (has("embedded") && !has("with_int64"))
        fputs("#define long no_int64\n#define ulong no_int64\n#define double no_fp64\n", out);
    if (strstr(source, setting("FAULT_WHEN")))
        fputs(setting("FAULT_PREAMBLE"), out);
    for (const char *found; *find && (found = strstr(source, find)); source = found + strlen(find))
        fprintf(out, "%.*s%s", (int)(found - source), source, setting("FAULT_REPLACE"));
    fputs(source, out);
}

static cl_program create_program(cl_context context, cl_uint count, const char **sources,
                                 const size_t *lengths, cl_int *code) {
    char *whole = NULL, *edited = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&whole, &size);
    for (cl_uint i = 0; out && i < count; i++)
        fwrite(sources[i], 1, lengths && lengths[i] ? lengths[i] : strlen(sources[i]), out);
    if (!out || fclose(out) != 0 || !(out = open_memstream(&edited, &size)) ||
        (has("crash_on_batches") && strstr(whole, "switch (which)")))
        abort();
    dlopen("libanl.so.1", RTLD_LAZY);
    dlopen("libutil.so.1", RTLD_LAZY);
    if (has("slow_compiler"))
        sleep(4);
    FILE *log = access("compiled", F_OK) == 0 ? fopen("compiled", "a") : NULL;
    if (log) {
        fputs(strstr(whole, "assay_canary") ? "canary\n" : "kernel\n", log);
        fclose(log);
    }
    write_edited(out, whole);
    fclose(out);
    free(whole);
    cl_program program =
        driver.clCreateProgramWithSource(context, 1, (const char **)&edited, NULL, code);
    free(edited);
    return program;
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                            const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                            void *data) {
    char changed[1024], hidden[256] = "";
    FILE *file = fopen("hidden-options", "r");
    if (file && !fgets(hidden, sizeof hidden, file))
        abort();
    if (file)
        fclose(file);
    snprintf(changed, sizeof changed, "%s%s%s%s%s", options ? options : "",
             getenv("FAULT_OPTIONS") ? " " : "", setting("FAULT_OPTIONS"), file ? " " : "", hidden);
    return driver.clBuildProgram(program, count, devices, changed, notify, data);
}

static void lose_worker(void) {
    if (has("crash_uploading") || (has("crash_once") && first_time("crashed"))) {
        fputs("last words \033[31m\xff\n", stderr);
        signal(SIGSEGV, SIG_DFL); /* LLVM's handler would return */
        raise(SIGSEGV);
    }
    if (has("abort_uploading"))
        abort();
    if (has("kill_machine"))
        kill(getppid(), SIGKILL);
    if (has("die_for_good"))
        first_time("dead");
    while (has("hang_uploading") || has("kill_machine"))
        sleep(1);
    context_is_lost = has("refuse_uploading");
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, const void *host, cl_uint waits, const cl_event *events,
                           cl_event *event) {
    if (size >= LARGE_UPLOAD)
        lose_worker();
    if (context_is_lost || (has("die_for_good") && access("dead", F_OK) == 0))
        return CL_OUT_OF_RESOURCES;
    cl_int code = driver.clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, host, waits,
                                              events, event);
    size_t flipped = has("flip_large_uploads") && size > STAGING_BYTES ? STAGING_BYTES
                     : has("flip_once") && size >= LARGE_UPLOAD && first_time("flipped")
                         ? LARGE_UPLOAD / 2 - 1
                         : 0;
    if (flipped)
        driver.clEnqueueWriteBuffer(queue, buffer, CL_TRUE, offset + flipped, 1,
                                    &(char){(char)(((const char *)host)[flipped] ^ 1)}, 0, NULL,
                                    NULL);
    return code;
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                          size_t size, void *host, cl_uint waits, const cl_event *events,
                          cl_event *event) {
    return driver.clEnqueueReadBuffer(queue, buffer, blocking, offset,
                                      size - (has("drop_odd_byte") && size > 4096 && size % 2),
                                      host, waits, events, event);
}

static cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                          size_t to_offset, size_t size, cl_uint waits, const cl_event *events,
                          cl_event *event) {
    from_offset &= has("align_copies") ? ~(size_t)3 : SIZE_MAX;
    from_offset %= has("narrow_offsets") ? STAGING_BYTES : SIZE_MAX;
    return driver.clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size, waits, events,
                                      event);
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    if (index == 0 && value && size == sizeof(cl_mem))
        memcpy(&first_argument, value, size);
    if (size > limit_in("FAULT_PARAMETER_BYTES"))
        return CL_OUT_OF_RESOURCES;
    return driver.clSetKernelArg(kernel, index, size, value);
}

/* One bit changes once, just before the kernel FAULT_FLIP gets its first buffer for the
 * FAULT_FLIP_AT-th time. */
static void flip_at_rest(cl_command_queue queue, cl_kernel kernel) {
    static cl_mem target;
    static size_t visits;
    char name[64] = "";
    unsigned char byte = 0;
    if (!getenv("FAULT_FLIP") ||
        driver.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL) != 0 ||
        strcmp(name, setting("FAULT_FLIP")) != 0)
        return;
    target = target ? target : first_argument;
    if (first_argument != target || ++visits != limit_in("FAULT_FLIP_AT"))
        return;
    driver.clEnqueueReadBuffer(queue, first_argument, CL_TRUE, FLIPPED_BYTE, 1, &byte, 0, NULL,
                               NULL);
    byte ^= 4;
    driver.clEnqueueWriteBuffer(queue, first_argument, CL_TRUE, FLIPPED_BYTE, 1, &byte, 0, NULL,
                                NULL);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local, cl_uint waits,
                     const cl_event *events, cl_event *event) {
    size_t changed[3] = {global[0], dimensions > 1 ? global[1] : 1, dimensions > 2 ? global[2] : 1};
    size_t items = 1;
    for (cl_uint d = 0; local && d < dimensions; d++)
        items *= local[d];
    cl_uint parameters = 0; /* an output and its sizes make two */
    driver.clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof parameters, &parameters, NULL);
    if (has("skip_without_inputs") && parameters == 2)
        return driver.clEnqueueMarkerWithWaitList(queue, waits, events, event);
    if (items > (has("refuse_groups") ? SMALL_GROUP : kernel_limit(kernel)))
        return CL_INVALID_WORK_GROUP_SIZE;
    if (local && has("flat_groups") && items > local[0])
        return CL_INVALID_WORK_ITEM_SIZE;
    if (local_bytes(kernel) > limit_in("FAULT_LOCAL_BYTES"))
        return CL_OUT_OF_RESOURCES;
    static bool has_launched;
    if (has("slow_first_launch") && !has_launched)
        sleep(4);
    has_launched = true;
    flip_at_rest(queue, kernel);
    if (local && has("cap_groups") && changed[0] / local[0] > OLD_GROUP_LIMIT)
        changed[0] = OLD_GROUP_LIMIT * local[0];
    return driver.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, changed, local, waits,
                                         events, event);
}

static cl_int get_profile(cl_event event, cl_profiling_info what, size_t size, void *value,
                          size_t *used) {
    if (has("no_timer"))
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    cl_int code = driver.clGetEventProfilingInfo(event, what, size, value, used);
    if (code == CL_SUCCESS && value && has("still_timer"))
        *(cl_ulong *)value = 3;
    return code;
}

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret) {
    if (param_name != CL_LAYER_API_VERSION ||
        (param_value && param_value_size < sizeof(cl_layer_api_version)))
        return CL_INVALID_VALUE;
    if (param_value)
        *(cl_layer_api_version *)param_value = CL_LAYER_API_VERSION_100;
    if (param_value_size_ret)
        *param_value_size_ret = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                   cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret) {
    size_t size =
        num_entries * sizeof(void *) < sizeof driver ? num_entries * sizeof(void *) : sizeof driver;
    memcpy(&driver, target_dispatch, size);
    layer = driver;
    layer.clGetPlatformIDs = get_platforms;
    layer.clGetPlatformInfo = get_platform_info;
    layer.clGetDeviceInfo = get_device_info;
    layer.clCreateContext = create_context;
    layer.clCreateProgramWithSource = create_program;
    layer.clBuildProgram = build_program;
    layer.clEnqueueWriteBuffer = write_buffer;
    layer.clEnqueueReadBuffer = read_buffer;
    layer.clEnqueueCopyBuffer = copy_buffer;
    layer.clSetKernelArg = set_argument;
    layer.clGetKernelWorkGroupInfo = get_kernel_limits;
    layer.clGetEventProfilingInfo = get_profile;
    layer.clEnqueueNDRangeKernel = launch;
    *num_entries_ret = (cl_uint)(size / sizeof(void *));
    *layer_dispatch_ret = &layer;
    return CL_SUCCESS;
}
