/* Upload and download, bit for bit. */
#include "probes/probes.h"

#include <assay/assay.h>
#include <stdlib.h>

/* Arbitrary bits, so that floats include every kind of NaN. */
static unsigned char pattern(size_t index, assay_dtype dtype) {
    unsigned char byte = (unsigned char)(((index + 1) * 0x9e3779b97f4a7c15) >> 56);
    return dtype == ASSAY_BOOL ? byte & 1 : byte;
}

static probe_verdict round_trip(assay_device *device, assay_dtype dtype, int64_t count,
                                probe_report *report) {
    size_t bytes = (size_t)count * assay_dtype_size(dtype);
    unsigned char *host = malloc(bytes + 1);
    if (!host)
        return probe_conclude(report, PROBE_UNSUPPORTED, "the host has no room for %zu bytes",
                              bytes);
    for (size_t i = 0; i < bytes; i++)
        host[i] = pattern(i, dtype);
    assay_array *array = NULL;
    assay_status status = assay_upload(device, dtype, 1, &count, host, &array);
    for (size_t i = 0; i <= bytes; i++)
        host[i] = (unsigned char)~pattern(i, dtype);
    if (status == ASSAY_OK)
        status = assay_download(array, host, bytes);
    probe_verdict verdict = status == ASSAY_OK
                                ? PROBE_PASS
                                : probe_conclude(report, PROBE_FAIL, "%s", assay_last_error());
    for (size_t i = 0; i <= bytes && verdict == PROBE_PASS; i++) {
        unsigned char right = i < bytes ? pattern(i, dtype) : (unsigned char)~pattern(i, dtype);
        if (host[i] != right)
            verdict = probe_conclude(
                report, PROBE_FAIL,
                "after a round trip of %zu bytes of %s, byte %zu is 0x%02x, not 0x%02x", bytes,
                assay_dtype_name(dtype), i, host[i], right);
    }
    assay_array_free(array);
    free(host);
    return verdict;
}

static probe_verdict upload_download(assay_device *device, probe_report *report) {
    static const int64_t counts[] = {0, 1, 3, 4097, 1000003};
    probe_verdict verdict = PROBE_PASS;
    for (assay_dtype dtype = ASSAY_BOOL; assay_dtype_name(dtype); dtype++) {
        if ((dtype == ASSAY_F64 || dtype == ASSAY_C128) && !assay_device_describe(device)->fp64)
            continue;
        for (size_t i = 0; i < sizeof counts / sizeof *counts && verdict == PROBE_PASS; i++)
            verdict = round_trip(device, dtype, counts[i], report);
    }
    return verdict;
}

const probe transfer_probes[] = {
    {"upload-download", upload_download, false},
    {NULL, NULL, false},
};
