/* Owns a probe's arrays and keeps its first failure, so that a probe reads as a list of steps. */
#ifndef SUITES_WORKSPACE_H
#define SUITES_WORKSPACE_H

#include "probes/probes.h"

#include <assay/assay.h>

enum { WORKSPACE_ARRAYS = 128 };

typedef struct {
    assay_device *device;
    probe_report *report;
    bool failed;
    int count;
    assay_array *latest, *arrays[WORKSPACE_ARRAYS];
} workspace;

/* Each of these says whether all is still well. */
bool expect(workspace *w, bool holds, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool succeeds(workspace *w, assay_status status);
/* The call must have failed in this way, with `words` in its message. */
bool fails_with(workspace *w, assay_status status, assay_status wanted, const char *words);

assay_array *workspace_keep(workspace *w, assay_status status);
/* Calls a function whose last parameter is its result. NULL if it fails. */
#define KEEP(w, function, ...) workspace_keep(w, function(__VA_ARGS__, &(w)->latest))
assay_array *upload_vector(workspace *w, assay_dtype dtype, int64_t count, const void *host);
assay_array *apply_to(workspace *w, const char *function, assay_array *x, assay_array *y);
bool fetch(workspace *w, assay_array *array, void *host);

/* Frees the arrays so far. */
void workspace_clear(workspace *w);
/* Clears it and gives the verdict; `success` is the message if nothing failed. */
probe_verdict workspace_end(workspace *w, const char *success);

#endif
