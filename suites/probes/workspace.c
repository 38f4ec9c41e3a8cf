#include "probes/workspace.h"

#include <stdarg.h>
#include <stdio.h>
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

bool succeeds(workspace *w, assay_status status) {
    return expect(w, status == ASSAY_OK, "%s", assay_last_error());
}

bool fails_with(workspace *w, assay_status status, assay_status wanted, const char *words) {
    return expect(w, status == wanted && strstr(assay_last_error(), words),
                  "expected error %d with '%s', and got %d: %s", (int)wanted, words, (int)status,
                  status == ASSAY_OK ? "success" : assay_last_error());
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

void workspace_clear(workspace *w) {
    while (w->count > 0)
        assay_array_free(w->arrays[--w->count]);
}

probe_verdict workspace_end(workspace *w, const char *success) {
    workspace_clear(w);
    return w->failed ? PROBE_FAIL : probe_conclude(w->report, PROBE_PASS, "%s", success);
}
