#include "probes/workspace.h"

#include <assay_recording.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool expect(workspace *w, bool holds, const char *format, ...) {
    if (holds || w->failed)
        return !w->failed;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(w->report->message, sizeof w->report->message, format, arguments);
    va_end(arguments);
    w->failed = true;
    return false;
}

bool require(workspace *w, bool holds, const char *reason) {
    w->unsupported |= !w->failed && !holds;
    return expect(w, holds, "%s", reason);
}

bool require_of_host(workspace *w, bool holds, const char *missing, const char *reason) {
    if (!w->failed && !holds)
        w->report->missing = missing;
    return require(w, holds, reason);
}

bool require_memory(workspace *w, bool allocated) {
    return require_of_host(w, allocated, ASSAY_HOST_MEMORY, "the host has too little memory");
}

static bool host_served(workspace *w, assay_status status) {
    const char *missing = status == ASSAY_OK ? NULL : assay_last_missing();
    return require_of_host(w, !missing, missing, assay_last_error());
}

bool succeeds(workspace *w, assay_status status) {
    w->did_not_build |= !w->failed && status == ASSAY_ERROR_COMPILE;
    /* A driver may refuse PTX from a newer toolkit. That is a limit, not a fault. */
    bool is_drivers_limit = w->as_ptx && status == ASSAY_ERROR_UNSUPPORTED;
    /* libassay reports a probe's compile error as a mistake in a user's kernel. It counts against
     * the device only in OpenCL, where the compiler is part of the driver. Elsewhere it is blamed
     * on the host's compiler. */
    if (!is_drivers_limit && host_served(w, status) && status == ASSAY_ERROR_COMPILE && w->device &&
        !is_on(w, "opencl"))
        return require_of_host(w, false, assay_device_describe(w->device)->compiler.name,
                               assay_last_error());
    return require(w, status != ASSAY_ERROR_UNSUPPORTED, assay_last_error()) &&
           expect(w, status == ASSAY_OK, "%s", assay_last_error());
}

bool fails_with(workspace *w, assay_status status, assay_status wanted, const char *words) {
    bool as_wanted = status == wanted && strstr(assay_last_error(), words);
    return (as_wanted || host_served(w, status)) &&
           expect(w, as_wanted, "expected error %d with '%s', and got %d: %s", (int)wanted, words,
                  (int)status, status == ASSAY_OK ? "success" : assay_last_error());
}

assay_array *workspace_keep(workspace *w, assay_status status) {
    succeeds(w, status);
    if (status != ASSAY_OK)
        return NULL;
    if (w->count == WORKSPACE_ARRAYS) {
        assay_array_free(w->latest);
        expect(w, false, "the probe holds too many arrays");
        return NULL;
    }
    return w->arrays[w->count++] = w->latest;
}

assay_array *upload_vector(workspace *w, assay_dtype dtype, int64_t count, const void *host) {
    return KEEP(w, assay_upload, w->device, dtype, 1, &count, host);
}

assay_array *apply_to(workspace *w, const char *function, assay_array *x, assay_array *y) {
    assay_array *arguments[] = {x, y};
    return KEEP(w, assay_map, function, y ? 2 : 1, arguments);
}

bool fetch(workspace *w, assay_array *array, void *host) {
    return array && succeeds(w, assay_download(array, host,
                                               (size_t)assay_array_size(array) *
                                                   assay_dtype_size(assay_array_dtype(array))));
}

static void report_mismatch(workspace *w, const char *what, size_t size, int64_t count,
                            const char *got, const char *right) {
    int64_t wrong = 0, first = 0;
    for (int64_t i = count - 1; i >= 0; i--) {
        if (memcmp(got + (size_t)i * size, right + (size_t)i * size, size) != 0) {
            wrong++;
            first = i;
        }
    }
    uint64_t bits[2] = {0, 0};
    size_t at = (size_t)first * size;
    at += size > sizeof *bits && memcmp(got + at, right + at, sizeof *bits) == 0 ? sizeof *bits : 0;
    memcpy(&bits[0], got + at, size < sizeof *bits ? size : sizeof *bits);
    memcpy(&bits[1], right + at, size < sizeof *bits ? size : sizeof *bits);
    expect(w, false,
           "%s, element %" PRId64 " is 0x%" PRIx64 ", not 0x%" PRIx64 "; %" PRId64 " of %" PRId64
           " are wrong",
           what, first, bits[0], bits[1], wrong, count);
}

bool expect_elements(workspace *w, assay_array *array, const void *right, const char *format, ...) {
    if (w->failed || !array)
        return false;
    char what[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    int64_t count = assay_array_size(array);
    size_t size = assay_dtype_size(assay_array_dtype(array)), bytes = (size_t)count * size;
    char *got = malloc(bytes + 1);
    if (!got)
        return require_memory(w, got);
    for (size_t i = 0; i < bytes; i++)
        got[i] = (char)~((const char *)right)[i];
    got[bytes] = 'Z';
    if (fetch(w, array, got))
        assay_recording_expect(w->device, assay_array_dtype(array), 0, count, right);
    if (!w->failed && !assay_recording_imitates(w->device) && bytes > 0 &&
        memcmp(got, right, bytes) != 0)
        report_mismatch(w, what, size, count, got, right);
    expect(w, got[bytes] == 'Z', "%s, the download of %zu bytes wrote one more", what, bytes);
    free(got);
    return !w->failed;
}

bool run_kernel(workspace *w, const char *source, int64_t groups, int group_size, int count,
                assay_array *const *arrays) {
    assay_argument arguments[4];
    for (int i = 0; i < count; i++)
        arguments[i] = (assay_argument){.array = arrays[i], .written = true};
    const assay_kernel kernel = {.source = source,
                                 .name = "probe",
                                 .groups = groups,
                                 .group_size = group_size,
                                 .as_ptx = w->as_ptx};
    return !w->failed && succeeds(w, assay_launch(w->device, &kernel, count, arguments));
}

bool run_items(workspace *w, assay_kernel kernel, int64_t items, int count,
               const assay_argument *arguments) {
    if (w->failed || !succeeds(w, assay_kernel_fit(w->device, &kernel)))
        return false;
    kernel.groups = items / kernel.group_size;
    return succeeds(w, assay_launch(w->device, &kernel, count, arguments));
}

bool is_on(const workspace *w, const char *backend) {
    return strcmp(assay_device_describe(w->device)->backend, backend) == 0;
}

int fitted_group_size(workspace *w, const char *source, int wanted) {
    assay_kernel kernel = {
        .source = source, .name = "probe", .group_size = wanted, .as_ptx = w->as_ptx};
    return !w->failed && succeeds(w, assay_kernel_fit(w->device, &kernel)) ? kernel.group_size : 1;
}

int max_probe_group_size(const workspace *w) {
    return is_on(w, "cpu") ? 64 : is_on(w, "opencl") ? 256 : 1024;
}

int largest_group_size(workspace *w, const char *source) {
    return fitted_group_size(w, source, max_probe_group_size(w));
}

uint32_t scrambled(uint32_t index) {
    uint64_t bits = (index + UINT64_C(1)) * 0x9e3779b97f4a7c15;
    return (uint32_t)((bits ^ bits >> 31) * 0xbf58476d1ce4e5b9 >> 32);
}

void workspace_clear(workspace *w) {
    while (w->count > 0)
        assay_array_free(w->arrays[--w->count]);
}

probe_verdict workspace_end(workspace *w, const char *success) {
    workspace_clear(w);
    return w->unsupported ? PROBE_UNSUPPORTED
           : w->failed    ? PROBE_FAIL
                          : probe_conclude(w->report, PROBE_PASS, "%s", success);
}
