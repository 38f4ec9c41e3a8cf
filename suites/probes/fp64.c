/* Double precision: what the device claims, and whether that is true. */
#include "probes/probes.h"

#include <assay_recording.h>
#include <math.h>
#include <stdlib.h>

enum {
    PRECISION_STEPS = 64,
    CHAINS = 4,
    CHAIN_LENGTH = 60,
    SPEED_SAMPLES = 7,
    ROW_LENGTH = 1 << 15
};

static const double enough_seconds = 1;

static probe_verdict not_claimed(probe_report *report) {
    return probe_conclude(report, PROBE_UNSUPPORTED, "the device does not claim fp64");
}

static probe_verdict false_claim(probe_report *report) {
    report->missing = assay_last_missing();
    if (report->missing)
        return probe_conclude(report, PROBE_UNSUPPORTED, "%s", assay_last_error());
    return probe_conclude(report, PROBE_FAIL, "fp64 is claimed, but does not work: %s",
                          assay_last_error());
}

probe_verdict probe_fp64_claim(assay_device *device, probe_report *report) {
    const assay_device_info *info = assay_device_describe(device);
    if (!info->fp64)
        return not_claimed(report);
    if (!info->fp64_claim_coherent)
        return probe_conclude(
            report, PROBE_FAIL,
            "cl_khr_fp64 and CL_DEVICE_DOUBLE_FP_CONFIG disagree: OpenCL 1.2 wants both or "
            "neither, and with them fma, rounding to nearest, inf, NaN and subnormals");
    return probe_conclude(report, PROBE_PASS, "the device claims fp64");
}

/* (x + 1) - 1, in one kernel. */
static assay_status add_and_remove_one(assay_device *device, double *values, int64_t count) {
    assay_array *x = NULL, *one = NULL, *sum = NULL, *rest = NULL;
    assay_status status = assay_upload(device, ASSAY_F64, 1, &count, values, &x);
    if (status == ASSAY_OK)
        status = assay_constant(device, assay_scalar_real(1), &one);
    if (status == ASSAY_OK)
        status = assay_map("add", 2, (assay_array *[]){x, one}, &sum);
    if (status == ASSAY_OK)
        status = assay_map("subtract", 2, (assay_array *[]){sum, one}, &rest);
    if (status == ASSAY_OK)
        status = assay_download(rest, values, (size_t)count * sizeof *values);
    assay_array_free(x);
    assay_array_free(one);
    assay_array_free(sum);
    assay_array_free(rest);
    return status;
}

probe_verdict probe_fp64_builds(assay_device *device, probe_report *report) {
    double value = 0x1p60;
    if (!assay_device_describe(device)->fp64)
        return not_claimed(report);
    if (add_and_remove_one(device, &value, 1) != ASSAY_OK)
        return false_claim(report);
    assay_recording_expect(device, ASSAY_F64, 0, 1, &(double){0x1p60});
    if (value != 0x1p60)
        return probe_conclude(report, PROBE_FAIL,
                              "an f64 kernel builds, but gives %a for 0x1p60 + 1 - 1", value);
    return probe_conclude(report, PROBE_PASS, "an f64 kernel builds and runs");
}

/* Counts the mantissa's bits: with p bits, 1 + 2^-k is exact for k from 0 to p - 1. */
probe_verdict probe_fp64_precision(assay_device *device, probe_report *report) {
    double values[PRECISION_STEPS];
    if (!assay_device_describe(device)->fp64)
        return not_claimed(report);
    for (int k = 0; k < PRECISION_STEPS; k++)
        values[k] = ldexp(1, -k);
    if (add_and_remove_one(device, values, PRECISION_STEPS) != ASSAY_OK)
        return false_claim(report);
    for (int k = 0; k < PRECISION_STEPS; k++)
        assay_recording_expect(device, ASSAY_F64, k, 1, &(double){1 + ldexp(1, -k) - 1});
    int bits = 0;
    while (bits < PRECISION_STEPS && values[bits] == ldexp(1, -bits))
        bits++;
    report->measurements[0].name = "mantissa_bits";
    report->measurements[0].value = bits;
    return probe_conclude(report, bits == 53 ? PROBE_PASS : PROBE_FAIL,
                          "f64 addition keeps %d bits, and IEEE 754 binary64 has 53", bits);
}

/* Replaces *array with function(*array, second, third). */
static assay_status apply_in_place(const char *function, assay_array **array, assay_array *second,
                                   assay_array *third) {
    assay_array *old = *array;
    assay_status status =
        assay_map(function, third ? 3 : 2, (assay_array *[]){old, second, third}, array);
    if (status == ASSAY_OK)
        assay_array_free(old);
    return status;
}

/* Each step is x -> c - x, so a chain of even length returns exactly x, and the total is CHAINS *
 * x. The constants are kernel arguments, so no compiler can shorten a chain. */
static assay_status build_chains(assay_device *device, assay_array *x, assay_array **total) {
    assay_dtype dtype = assay_array_dtype(x);
    assay_array *minus_one = NULL;
    assay_status status = assay_full(device, dtype, 0, NULL, assay_scalar_int(-1), &minus_one);
    if (status == ASSAY_OK)
        status = assay_zeros(device, dtype, 0, NULL, total);
    for (int i = 0; i < CHAINS && status == ASSAY_OK; i++) {
        assay_array *chain = NULL, *constant = NULL;
        status = assay_full(device, dtype, 0, NULL, assay_scalar_int(i + 1), &constant);
        if (status == ASSAY_OK)
            status = assay_map("positive", 1, &x, &chain);
        for (int step = 0; step < CHAIN_LENGTH && status == ASSAY_OK; step++)
            status = apply_in_place("fma", &chain, minus_one, constant);
        if (status == ASSAY_OK)
            status = apply_in_place("add", total, chain, NULL);
        assay_array_free(chain);
        assay_array_free(constant);
    }
    assay_array_free(minus_one);
    return status;
}

/* An untimed run before each sample keeps the device busy while the timed run is queued. A very
 * slow device, such as an emulator, gets fewer samples, to stay within the time limit. */
static assay_status best_time(assay_device *device, assay_array *out, assay_array *work,
                              double *best) {
    assay_status status = ASSAY_OK;
    *best = INFINITY;
    double spent = 0;
    for (int i = 0; i < SPEED_SAMPLES && spent < enough_seconds && status == ASSAY_OK; i++) {
        double seconds = INFINITY;
        status = assay_assign(out, work);
        if (status == ASSAY_OK)
            status = assay_timer_start(device);
        if (status == ASSAY_OK)
            status = assay_assign(out, work);
        if (status == ASSAY_OK)
            status = assay_timer_stop(device, &seconds);
        *best = fmin(*best, seconds);
        spent += seconds;
    }
    return status;
}

static probe_verdict measure_rate(assay_device *device, assay_dtype dtype, probe_report *report,
                                  double *rate) {
    /* On a GPU, the kernel must be this large to keep running while the host queues the next. */
    const int64_t shape[] = {assay_device_describe(device)->is_gpu ? 1024 : 8, ROW_LENGTH};
    int64_t count = shape[0] * shape[1];
    size_t bytes = (size_t)count * assay_dtype_size(dtype);
    void *host = calloc(1, bytes);
    if (!host) {
        report->missing = ASSAY_HOST_MEMORY;
        return probe_conclude(report, PROBE_UNSUPPORTED, "the host has too little memory");
    }
    assay_array *row = NULL, *x = NULL, *work = NULL, *out = NULL;
    double seconds = 0;
    assay_status status = assay_arange(device, dtype, assay_scalar_int(0),
                                       assay_scalar_int(ROW_LENGTH), assay_scalar_int(1), &row);
    if (status == ASSAY_OK)
        status = assay_broadcast_to(row, 2, shape, &x);
    if (status == ASSAY_OK)
        status = assay_evaluate(x);
    if (status == ASSAY_OK)
        status = build_chains(device, x, &work);
    if (status == ASSAY_OK)
        status = assay_empty(device, dtype, 2, shape, &out);
    if (status == ASSAY_OK)
        status = best_time(device, out, work, &seconds);
    if (status == ASSAY_OK)
        status = assay_download(out, host, bytes);
    probe_verdict verdict = status == ASSAY_OK ? PROBE_PASS : false_claim(report);
    for (int64_t i = 0; i < count && verdict == PROBE_PASS; i++) {
        double got = dtype == ASSAY_F32 ? ((float *)host)[i] : ((double *)host)[i];
        double right = (double)(CHAINS * (i % ROW_LENGTH));
        if (got != right)
            verdict =
                probe_conclude(report, PROBE_FAIL, "a chain of exact %s fma gave %.17g for %.0f",
                               assay_dtype_name(dtype), got, right);
    }
    *rate = 2.0 * CHAINS * CHAIN_LENGTH * (double)count / seconds;
    free(host);
    assay_array_free(row);
    assay_array_free(x);
    assay_array_free(work);
    assay_array_free(out);
    return verdict;
}

probe_verdict probe_fp64_speed(assay_device *device, probe_report *report) {
    double single = 0, wide = 0;
    if (!assay_device_describe(device)->fp64)
        return not_claimed(report);
    probe_verdict verdict = measure_rate(device, ASSAY_F32, report, &single);
    if (verdict == PROBE_PASS)
        verdict = measure_rate(device, ASSAY_F64, report, &wide);
    if (verdict != PROBE_PASS)
        return verdict;
    if (!isfinite(single + wide) || single <= 0 || wide <= 0)
        return probe_conclude(report, PROBE_FAIL, "the device's timer did not advance");
    *report = (probe_report){.measurements = {{"f32_flops_per_s", single},
                                              {"f64_flops_per_s", wide},
                                              {"f64_to_f32_speed", wide / single}}};
    bool is_wall = false;
    assay_timer_is_wall(device, &is_wall);
    return probe_conclude(report, PROBE_PASS, "f64 fma runs at %.2f of f32's speed%s",
                          wide / single, is_wall ? ", by wall time" : "");
}
