/* A CUDA device: its primary context, and one stream. */
#include "backends/cuda/cuda_backend.h"
#include "backends/cuda/driver.h"
#include "backends/cuda/toolkit.h"
#include "core/error.h"
#include "core/identity.h"

#include <dlpack/dlpack.h>
#include <elf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PARAMETER_BYTES = 4096 };

typedef struct {
    CUmodule module;
    CUfunction function;
} cuda_kernel;

static cuda_state *state_of(const assay_device *device) {
    return device->state;
}

assay_status cuda_enter(const assay_device *device) {
    return cuda_check(cuda.cuCtxSetCurrent(state_of(device)->context), "cuCtxSetCurrent");
}

static assay_status retain_context(cuda_state *state, const assay_device_info *info) {
    static const struct {
        const char *mode, *advice;
    } modes[] = {{"exclusive_process",
                  "the card is in exclusive-process mode, so stop the process that holds it"},
                 {"prohibited", "the card's compute mode is prohibited; run nvidia-smi -c DEFAULT"},
                 {"mps", "the card is shared through MPS, so see the log of its server"}};
    assay_status status = cuda_check(cuda.cuDevicePrimaryCtxRetain(&state->context, state->handle),
                                     "cuDevicePrimaryCtxRetain");
    for (size_t i = 0; i < sizeof modes / sizeof *modes && status == ASSAY_ERROR_DRIVER; i++)
        if (strcmp(info->compute_mode, modes[i].mode) == 0)
            error_set("%s; %s", assay_last_error(), modes[i].advice);
    return status;
}

static assay_status open_cuda(assay_device *device, int index) {
    const assay_absence *absence = cuda_start();
    if (absence)
        return FAIL(absence->broken ? ASSAY_ERROR_DRIVER : ASSAY_ERROR_NO_DEVICE, "cuda:%d: %s",
                    index, absence->reason);
    cuda_state *state = calloc(1, sizeof *state);
    if (!state)
        return fail_host_memory();
    device->state = state;
    device->max_parameter_bytes = MAX_PARAMETER_BYTES;

    assay_status status = cuda_find_device(index, &state->handle);
    device->dlpack_type = kDLCUDA;
    device->dlpack_number = state->handle;
    if (status == ASSAY_OK)
        status = cuda_describe(state->handle, &device->info, &state->architecture);
    if (status == ASSAY_OK && device->info.compiler.problem[0])
        status = FAIL_MISSING(nvrtc_describe(state->architecture)->name, ASSAY_ERROR_DRIVER,
                              "cuda:%d: %s", index, device->info.compiler.problem);
    if (status == ASSAY_OK)
        status = retain_context(state, &device->info);
    if (status == ASSAY_OK)
        status = cuda_enter(device);
    if (status == ASSAY_OK)
        status = cuda_check(cuda.cuStreamCreate(&state->stream, CU_STREAM_NON_BLOCKING),
                            "cuStreamCreate");
    if (status == ASSAY_OK)
        status = cuda_check(cuda.cuEventCreate(&state->started, CU_EVENT_DEFAULT), "cuEventCreate");
    if (status == ASSAY_OK)
        status = cuda_check(cuda.cuEventCreate(&state->stopped, CU_EVENT_DEFAULT), "cuEventCreate");
    return status;
}

/* For clean-up, where an error cannot be returned and must not replace an earlier message. */
static cuda_state *enter_and_wait(const assay_device *device) {
    cuda_state *state = state_of(device);
    cuda.cuCtxSetCurrent(state->context);
    cuda.cuStreamSynchronize(state->stream);
    return state;
}

static void close_cuda(assay_device *device) {
    cuda_state *state = state_of(device);
    if (state->context) {
        enter_and_wait(device);
        cublas_close(state);
        if (state->word)
            cuda.cuMemFreeHost(state->word);
        if (state->started)
            cuda.cuEventDestroy(state->started);
        if (state->stopped)
            cuda.cuEventDestroy(state->stopped);
        if (state->stream)
            cuda.cuStreamDestroy(state->stream);
        cuda.cuDevicePrimaryCtxRelease(state->handle);
    }
    free(state);
}

static assay_status finish(assay_device *device) {
    TRACE(PHASE_WAIT, "cuStreamSynchronize");
    assay_status status = cuda_enter(device);
    if (status == ASSAY_OK)
        status =
            cuda_check(cuda.cuStreamSynchronize(state_of(device)->stream), "cuStreamSynchronize");
    trace_drained();
    return status;
}

static assay_status allocate(assay_device *device, size_t bytes, void **memory) {
    TRACE(PHASE_ALLOCATE, "cuMemAlloc");
    assay_status status = cuda_enter(device);
    CUdeviceptr address = 0;
    if (status == ASSAY_OK)
        status = cuda_check(cuda.cuMemAlloc(&address, bytes), "cuMemAlloc");
    *memory = (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr): never read here */
    return status;
}

static void release(assay_device *device, void *memory) {
    TRACE(PHASE_RELEASE, "cuMemFree");
    enter_and_wait(device);
    cuda.cuMemFree((uintptr_t)memory);
}

static assay_status upload(assay_device *device, void *memory, const void *host, size_t bytes) {
    TRACE(PHASE_UPLOAD, "cuMemcpyHtoDAsync");
    assay_status status = cuda_enter(device);
    if (status == ASSAY_OK)
        status = cuda_check(
            cuda.cuMemcpyHtoDAsync((uintptr_t)memory, host, bytes, state_of(device)->stream),
            "cuMemcpyHtoDAsync");
    return status != ASSAY_OK ? status : finish(device);
}

static assay_status copy_to_host(assay_device *device, void *memory, size_t offset, void *host,
                                 size_t bytes) {
    TRACE(PHASE_DOWNLOAD, "cuMemcpyDtoHAsync");
    assay_status status = cuda_enter(device);
    if (status == ASSAY_OK)
        status = cuda_check(cuda.cuMemcpyDtoHAsync(host, (uintptr_t)memory + offset, bytes,
                                                   state_of(device)->stream),
                            "cuMemcpyDtoHAsync");
    return status != ASSAY_OK ? status : finish(device);
}

static assay_status copy(assay_device *device, void *to, size_t to_offset, void *from,
                         size_t from_offset, size_t bytes) {
    TRACE(PHASE_COPY, "cuMemcpyDtoDAsync");
    assay_status status = cuda_enter(device);
    if (status != ASSAY_OK)
        return status;
    return cuda_check(cuda.cuMemcpyDtoDAsync((uintptr_t)to + to_offset,
                                             (uintptr_t)from + from_offset, bytes,
                                             state_of(device)->stream),
                      "cuMemcpyDtoDAsync");
}

/* If peer access is refused, the driver routes peer copies through the host. */
static bool gains_access(const assay_device *device, const assay_device *peer) {
    cuda.cuCtxSetCurrent(state_of(device)->context);
    CUresult result = cuda.cuCtxEnablePeerAccess(state_of(peer)->context, 0);
    return result == CUDA_SUCCESS || result == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
}

static assay_status copy_from_peer(assay_device *device, void *to, const assay_device *peer,
                                   void *from, size_t from_offset, size_t bytes) {
    TRACE(PHASE_COPY, "cuMemcpyPeerAsync");
    bool is_direct = gains_access(peer, device) && gains_access(device, peer);
    blas_record_route("cuMemcpyPeerAsync, %s peer access", is_direct ? "with" : "without");
    assay_status status = cuda_enter(device);
    if (status == ASSAY_OK)
        status = cuda_check(cuda.cuMemcpyPeerAsync((uintptr_t)to, state_of(device)->context,
                                                   (uintptr_t)from + from_offset,
                                                   state_of(peer)->context, bytes,
                                                   state_of(device)->stream),
                            "cuMemcpyPeerAsync");
    return status != ASSAY_OK ? status : finish(device);
}

static assay_status fill(assay_device *device, void *memory, unsigned char byte, size_t bytes) {
    TRACE(PHASE_COPY, "cuMemsetD8Async");
    assay_status status = cuda_enter(device);
    if (status != ASSAY_OK)
        return status;
    return cuda_check(
        cuda.cuMemsetD8Async((uintptr_t)memory, byte, bytes, state_of(device)->stream),
        "cuMemsetD8Async");
}

static assay_status pin(assay_device *device, size_t bytes, void **host, void **handle) {
    TRACE(PHASE_ALLOCATE, "cuMemHostAlloc");
    assay_status status = cuda_enter(device);
    if (status != ASSAY_OK)
        return status;
    status = cuda_check(cuda.cuMemHostAlloc(host, bytes, 0), "cuMemHostAlloc");
    if (status == ASSAY_ERROR_MEMORY)
        error_set_missing(ASSAY_HOST_MEMORY);
    return status;
}

/* Calls wait for a count or a check, which arrives sooner in pinned memory. */
static assay_status download(assay_device *device, void *memory, size_t offset, void *host,
                             size_t bytes) {
    if (bytes > sizeof(int64_t))
        return copy_to_host(device, memory, offset, host, bytes);
    void **word = &state_of(device)->word;
    assay_status status = *word ? ASSAY_OK : pin(device, sizeof(int64_t), word, NULL);
    if (status == ASSAY_OK)
        status = copy_to_host(device, memory, offset, *word, bytes);
    if (status == ASSAY_OK)
        memcpy(host, *word, bytes);
    return status;
}

static void unpin(assay_device *device, void *host, void *handle) {
    TRACE(PHASE_RELEASE, "cuMemFreeHost");
    enter_and_wait(device);
    cuda.cuMemFreeHost(host);
}

static void unload(assay_device *device, void *kernel) {
    TRACE(PHASE_RELEASE, "cuModuleUnload");
    enter_and_wait(device);
    if (((cuda_kernel *)kernel)->module)
        cuda.cuModuleUnload(((cuda_kernel *)kernel)->module);
    free(kernel);
}

/* Some load failures are the fault of the installed software, and not of the card. */
static assay_status load_module(const assay_device *device, const blob *binary, CUmodule *module) {
    TRACE(PHASE_BUILD, "cuModuleLoadData");
    int architecture = state_of(device)->architecture;
    CUresult result = cuda.cuModuleLoadData(module, binary->bytes);
    assay_status status = cuda_check(result, "cuModuleLoadData");
    char advice[ADVICE_BYTES];
    switch (result) {
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
        toolkit_advise(architecture, "ASSAY_NVRTC", advice, sizeof advice);
        return FAIL_MISSING(nvrtc_describe(architecture)->name, ASSAY_ERROR_UNSUPPORTED,
                            "CUDA: the driver cannot read what NVRTC %s makes; %s",
                            device->info.compiler.version, advice);
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    case CUDA_ERROR_JIT_COMPILATION_DISABLED:
        return FAIL_MISSING("the driver's PTX compiler", status,
                            "%s; install the driver's libnvidia-ptxjitcompiler, and unset "
                            "CUDA_DISABLE_PTX_JIT",
                            assay_last_error());
    default:
        return status;
    }
}

/* A binary ends with this and the mangled name, if its kernel's name is C++. */
static const char symbol_mark[] = "\n// assay's kernel is ";

static assay_status load(assay_device *device, const blob *binary, const char *name,
                         void **kernel) {
    TRACE(PHASE_BUILD, "cuModuleGetFunction");
    cuda_kernel *loaded = calloc(1, sizeof *loaded);
    if (!loaded)
        return fail_host_memory();
    assay_status status = cuda_enter(device);
    if (status == ASSAY_OK)
        status = load_module(device, binary, &loaded->module);
    if (status == ASSAY_OK) {
        const char *mark = memmem(binary->bytes, binary->size, symbol_mark, strlen(symbol_mark));
        CUresult found = cuda.cuModuleGetFunction(&loaded->function, loaded->module,
                                                  mark ? mark + strlen(symbol_mark) : name);
        status =
            found == CUDA_ERROR_NOT_FOUND
                ? FAIL(ASSAY_ERROR_COMPILE, "CUDA: cuModuleGetFunction finds no kernel '%s'", name)
                : cuda_check(found, "cuModuleGetFunction");
    }
    if (status == ASSAY_OK)
        *kernel = loaded;
    else
        unload(device, loaded);
    return status;
}

/* The driver has a compiler too, for PTX. */
static assay_status identify_compiler(assay_device *device, blob *identity) {
    char path[PATH_MAX];
    if (library_file((void (*)(void))cuda.cuInit, path)) {
        identity_add_file(identity, path);
        identity_add_files_beside(identity, path, "libnvidia-ptxjitcompiler.so.1");
    }
    identity_add_variables(identity, (const char *const[]){"CUDA_DISABLE_", "CUDA_FORCE_", NULL});
    return nvrtc_identify(state_of(device)->architecture, identity);
}

static assay_status compile(assay_device *device, const char *source, const char *name,
                            void **kernel, blob *binary) {
    blob symbol = {0};
    assay_status status = nvrtc_compile(source, strstr(source, CPP_NAME_MARK) ? name : NULL,
                                        state_of(device)->architecture, binary, &symbol);
    /* The driver's own cache is keyed by the text of the PTX, so add the compiler id to it. */
    if (status == ASSAY_OK && strncmp(binary->bytes, ELFMAG, SELFMAG) != 0) {
        binary->size = strlen(binary->bytes);
        blob_printf(binary, "\n// compiler %" PRIx64 "\n", device->compiler_id);
    }
    if (status == ASSAY_OK && symbol.size > 0)
        blob_printf(binary, "%s%s", symbol_mark, symbol.bytes);
    if (status == ASSAY_OK && (binary->failed || symbol.failed))
        status = fail_host_memory();
    blob_free(&symbol);
    return status != ASSAY_OK ? status : load(device, binary, name, kernel);
}

/* Checks the arguments' sizes, since cuLaunchKernel reads whatever the kernel declares. */
static assay_status check_parameters(CUfunction function, const kernel_launch *call) {
    for (int i = 0; cuda.cuFuncGetParamInfo && i <= call->buffer_count; i++) {
        size_t offset, declared = 0;
        size_t given = i == call->buffer_count ? 0
                       : call->value_sizes[i]  ? call->value_sizes[i]
                                               : sizeof(CUdeviceptr);
        if (cuda.cuFuncGetParamInfo(function, (size_t)i, &offset, &declared) != CUDA_SUCCESS)
            declared = 0;
        if (declared != given)
            return FAIL(ASSAY_ERROR_VALUE,
                        "the kernel's parameter %d has %zu bytes, and the argument has %zu", i + 1,
                        declared, given);
    }
    return ASSAY_OK;
}

/* A block may have the device's most, less what the kernel declares with a size. */
static assay_status allow_shared_memory(const assay_device *device, CUfunction function,
                                        int *bytes) {
    int most = 0, declared = 0;
    CUresult result = cuda.cuDeviceGetAttribute(
        &most, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, state_of(device)->handle);
    if (result == CUDA_SUCCESS)
        result = cuda.cuFuncGetAttribute(&declared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function);
    most = (most > 0 ? most : (int)device->info.local_memory_bytes) - declared;
    if (result == CUDA_SUCCESS && *bytes > most)
        return FAIL(ASSAY_ERROR_UNSUPPORTED,
                    "%s allows this kernel %d bytes of dynamic shared memory, not %d",
                    device->info.id, most, *bytes);
    *bytes = *bytes == ASSAY_ALL_SHARED_MEMORY ? most : *bytes;
    if (result == CUDA_SUCCESS)
        result = cuda.cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                         *bytes);
    return cuda_check(result, "cuFuncSetAttribute");
}

static assay_status launch(assay_device *device, void *kernel, const kernel_launch *call) {
    TRACE(PHASE_LAUNCH, "cuLaunchKernel");
    void *buffers[MAX_KERNEL_BUFFERS], *parameters[MAX_KERNEL_BUFFERS + 1];
    launch_addresses(call, buffers);
    for (int i = 0; i < call->buffer_count; i++)
        parameters[i] = (void *)&buffers[i];
    parameters[call->buffer_count] = (void *)call->words;
    assay_status status = cuda_enter(device);
    if (status == ASSAY_OK && call->value_sizes)
        status = check_parameters(((cuda_kernel *)kernel)->function, call);
    int shared_bytes = call->shared_bytes;
    if (status == ASSAY_OK && shared_bytes != 0)
        status = allow_shared_memory(device, ((cuda_kernel *)kernel)->function, &shared_bytes);
    if (status != ASSAY_OK)
        return status;
    trace_queued();
    return cuda_check(
        cuda.cuLaunchKernel(((cuda_kernel *)kernel)->function, (unsigned)launch_groups(call, 0),
                            (unsigned)launch_groups(call, 1), (unsigned)launch_groups(call, 2),
                            (unsigned)launch_items(call, 0), (unsigned)launch_items(call, 1),
                            (unsigned)launch_items(call, 2), (unsigned)shared_bytes,
                            state_of(device)->stream, parameters, NULL),
        "cuLaunchKernel");
}

static assay_status record(assay_device *device, CUevent event) {
    TRACE(PHASE_WAIT, "cuEventRecord");
    assay_status status = cuda_enter(device);
    return status != ASSAY_OK
               ? status
               : cuda_check(cuda.cuEventRecord(event, state_of(device)->stream), "cuEventRecord");
}

static assay_status timer_start(assay_device *device) {
    return record(device, state_of(device)->started);
}

static assay_status timer_stop(assay_device *device, double *seconds) {
    cuda_state *state = state_of(device);
    float milliseconds = 0;
    assay_status status = record(device, state->stopped);
    if (status == ASSAY_OK)
        status = finish(device);
    if (status == ASSAY_OK)
        status = cuda_check(cuda.cuEventElapsedTime(&milliseconds, state->started, state->stopped),
                            "cuEventElapsedTime");
    if (status == ASSAY_OK)
        *seconds = 1e-3 * milliseconds;
    return status;
}

static bool groups_cooperate(const assay_device_info *info) {
    return true;
}

const backend cuda_backend = {
    .name = "cuda",
    .dialect = "dialect_cuda.h",
    .fits_any_group = true,
    .async_copies = true,
    .groups_cooperate = groups_cooperate,
    .survey = cuda_survey,
    .open = open_cuda,
    .close = close_cuda,
    .allocate = allocate,
    .release = release,
    .upload = upload,
    .download = download,
    .copy = copy,
    .copy_from_peer = copy_from_peer,
    .fill = fill,
    .pin = pin,
    .unpin = unpin,
    .add_options = nvrtc_add_options,
    .identify_compiler = identify_compiler,
    .compile = compile,
    .load = load,
    .unload = unload,
    .launch = launch,
    .finish = finish,
    .timer_start = timer_start,
    .timer_stop = timer_stop,
    .blas = &cublas_library,
    .vendors = {&cufft_library, &cusolver_library, &cusparse_library},
};
