/* Reductions and scans must give the same bits on every run, even when the output array still holds
 * the previous result. */
#include "probes/workspace.h"

#include <stdlib.h>
#include <string.h>

enum { ROWS = 2048, COLUMNS = 512, RUNS = 8, KINDS = 4 };

static assay_array *total_of(workspace *w, assay_array *x, int kind) {
    if (kind == 3)
        return KEEP(w, assay_cumulative, "sum", KEEP(w, assay_reshape, x, 1, &(int64_t){-1}), NULL,
                    ASSAY_F32, false);
    return KEEP(w, assay_reduce, "sum", x, 1, kind == 2 ? NULL : &kind, false, ASSAY_F32);
}

probe_verdict probe_reductions_repeat(assay_device *device, probe_report *report) {
    static const char *const names[KINDS] = {"sum of each column", "sum of each row", "sum",
                                             "cumulative sum"};
    const size_t count = (size_t)ROWS * COLUMNS;
    workspace w = {.device = device, .report = report};
    float *first = calloc(2 * count, sizeof *first);
    if (!first) {
        require_memory(&w, first);
        return workspace_end(&w, "");
    }
    for (size_t i = 0; i < count; i++)
        first[i] = (float)(int32_t)(i * 2654435761U) * 0x1p-31F;
    assay_array *x =
        KEEP(&w, assay_upload, device, ASSAY_F32, 2, (int64_t[]){ROWS, COLUMNS}, first);
    for (int kind = 0; kind < KINDS; kind++) {
        assay_array *out = total_of(&w, x, kind);
        fetch(&w, out, first);
        for (int run = 1; run < RUNS && succeeds(&w, assay_assign(out, total_of(&w, x, kind))) &&
                          fetch(&w, out, first + count);
             run++)
            expect(&w,
                   memcmp((void *)first, first + count,
                          (size_t)assay_array_size(out) * sizeof *first) == 0,
                   "run %d of a %s has other bits than the first", run + 1, names[kind]);
    }
    free(first);
    return workspace_end(&w, "8 runs of each sum and scan have the same bits");
}
