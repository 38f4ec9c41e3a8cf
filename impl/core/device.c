#include "core/device.h"

#include "core/dtype.h"
#include "core/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

assay_status backend_find(const char *name, size_t length, const backend **result) {
    static const backend *const backends[] = {&cpu_backend, &cuda_backend, &opencl_backend, NULL};
    for (const backend *const *each = backends; *each; each++) {
        if (strlen((*each)->name) == length && strncmp((*each)->name, name, length) == 0) {
            *result = *each;
            return ASSAY_OK;
        }
    }
    return FAIL(ASSAY_ERROR_VALUE, "'%s' names no backend; they are cpu, cuda and opencl", name);
}

assay_device *device_new(const backend *kind) {
    assay_device *device = calloc(1, sizeof *device);
    if (!device)
        return NULL;
    device->backend = kind;
    device->references = 1;
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&device->lock, &recursive);
    pthread_mutexattr_destroy(&recursive);
    return device;
}

static assay_status parse_id(const char *id, const backend **kind, int *index) {
    size_t length = strcspn(id, ":");
    assay_status status = backend_find(id, length, kind);
    if (status != ASSAY_OK)
        return status;
    const char *number = id + length + (id[length] == ':');
    size_t digits = strspn(number, "0123456789");
    bool valid = *kind == &cpu_backend ? !id[length] : digits > 0 && digits < 7 && !number[digits];
    if (!valid)
        return FAIL(ASSAY_ERROR_VALUE, "'%s' is no device id; use cpu, cuda:N or opencl:N", id);
    *index = (int)strtol(number, NULL, 10);
    return ASSAY_OK;
}

assay_status assay_device_open(const char *id, assay_device **device) {
    if (!id || !device)
        return fail_null(__func__);
    const backend *kind;
    int index;
    assay_status status = parse_id(id, &kind, &index);
    if (status != ASSAY_OK)
        return status;
    assay_device *opened = device_new(kind);
    if (!opened)
        return fail_host_memory();
    status = kind->open(opened, index);
    if (status == ASSAY_OK)
        kind->add_options(opened, &opened->build_key);
    if (status == ASSAY_OK && opened->build_key.failed)
        status = fail_host_memory();
    if (status != ASSAY_OK) {
        assay_device_close(opened);
        return status;
    }
    snprintf(opened->info.id, sizeof opened->info.id, "%s", id);
    snprintf(opened->info.backend, sizeof opened->info.backend, "%s", kind->name);
    *device = opened;
    return ASSAY_OK;
}

void assay_device_close(assay_device *device) {
    if (!device || --device->references > 0)
        return;
    if (device->state) {
        vendor_close_all(device);
        kernel_cache_clear(device);
        pool_trim(device);
        device->backend->close(device);
    }
    blob_free(&device->build_key);
    blob_free(&device->wanted_kernels);
    pthread_mutex_destroy(&device->lock);
    free(device);
}

assay_device *device_hold(assay_device *device) {
    pthread_mutex_lock(&device->lock);
    if (device->holds++ == 0)
        device->references++;
    return device;
}

void device_let_go(assay_device **device) {
    if (--(*device)->holds > 0) {
        pthread_mutex_unlock(&(*device)->lock);
        return;
    }
    storage *finished = (*device)->pool.finished;
    (*device)->pool.finished = NULL;
    pthread_mutex_unlock(&(*device)->lock);
    pool_give_back(finished);
    assay_device_close(*device);
}

const assay_device_info *assay_device_describe(const assay_device *device) {
    return &device->info;
}

assay_status assay_device_finish(assay_device *device) {
    if (!device)
        return fail_null(__func__);
    HOLD(device);
    return device->backend->finish(device);
}

assay_status assay_device_set_option(assay_device *device, const char *name, int value) {
    if (!device || !name)
        return fail_null(__func__);
    HOLD(device);
    if (strcmp(name, "index") == 0 && (value == 0 || value == 64))
        device->forced_index_bits = value;
    else if (strcmp(name, "width") == 0 && value >= 0 && value <= 16 && !(value & (value - 1)))
        device->forced_width = value;
    else if (strcmp(name, "poison") == 0 && (value == 0 || value == 1))
        device->pool.poisons = value;
    else if (strcmp(name, "memory_mib") == 0 && value >= 0)
        device->pool.limit = (int64_t)value << 20;
    else
        return FAIL(ASSAY_ERROR_VALUE, "%s=%d is not a device option", name, value);
    return ASSAY_OK;
}

void assay_device_on_compile(assay_device *device, assay_compile_hook *hook, void *context) {
    HOLD(device);
    device->compile_hook = hook;
    device->compile_context = context;
}

void device_report_compiling(assay_device *device, bool compiling) {
    if (device->compile_hook)
        device->compile_hook(device->compile_context, compiling);
}

assay_status assay_timer_start(assay_device *device) {
    if (!device)
        return fail_null(__func__);
    HOLD(device);
    return device->backend->timer_start(device);
}

assay_status assay_timer_stop(assay_device *device, double *seconds) {
    if (!device || !seconds)
        return fail_null(__func__);
    HOLD(device);
    return device->backend->timer_stop(device, seconds);
}

assay_status assay_timer_is_wall(assay_device *device, bool *is_wall) {
    if (!device || !is_wall)
        return fail_null(__func__);
    HOLD(device);
    *is_wall = false;
    return device->backend->timer_is_wall ? device->backend->timer_is_wall(device, is_wall)
                                          : ASSAY_OK;
}

void assay_device_reset_peak(assay_device *device) {
    HOLD(device);
    device->pool.statistics.peak_used_bytes = device->pool.statistics.used_bytes;
}

assay_status device_check_dtype(const assay_device *device, assay_dtype dtype) {
    if (!assay_dtype_name(dtype))
        return FAIL(ASSAY_ERROR_TYPE, "%d is not a dtype", (int)dtype);
    if (dtype_describe(dtype)->part == ASSAY_F64 && !device->info.fp64)
        return FAIL(ASSAY_ERROR_UNSUPPORTED, "%s needs fp64, which %s does not claim",
                    assay_dtype_name(dtype), device->info.id);
    return ASSAY_OK;
}

assay_status device_refuse_int64(const assay_device *device) {
    return FAIL(ASSAY_ERROR_UNSUPPORTED,
                "it needs 64-bit integers (cles_khr_int64), which %s does not claim",
                device->info.id);
}
