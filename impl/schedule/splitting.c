#include "schedule/splitting.h"

/* A term passes through at most four spans of a scan, so this limit keeps it within the 2^20
 * roundings that docs/bounds.md promises. */
enum { MAX_SPAN = 1 << 17 };

void cut_terms(splitting *splits, const job *work, int64_t terms, int64_t wanted, int64_t grain) {
    wanted = clamp(wanted, divide_up(axes_size(&work->reduced), MAX_SPAN), INT64_MAX);
    splits->span = divide_up(divide_up(terms ? terms : 1, wanted), grain) * grain;
    splits->count = terms ? divide_up(terms, splits->span) : 1;
    splits->partials = NULL;
}

assay_status redirect_to_partials(job *work, int lanes, splitting *splits) {
    if (splits->count == 1)
        return ASSAY_OK;
    int out = work->output;
    int size = job_total_size(work);
    int64_t outputs = axes_size(&work->kept) * lanes;
    assay_status status =
        pool_allocate(work->device, (size_t)(outputs * splits->count * size), &splits->partials);
    if (status != ASSAY_OK)
        return status;

    program *code = &splits->second_code;
    program_of_input(splits->partials, program_dtype(work->code), code);
    program_copy_finishing(code, work->code);
    splits->second = (job){.device = work->device,
                           .code = code,
                           .output = 1,
                           .buffers = {splits->partials->memory, work->buffers[out]},
                           .sizes = {size, work->sizes[out]},
                           .start = {0, work->start[out]},
                           .wide_index = work->wide_index,
                           .narrows = work->narrows,
                           .kept = {.count = work->kept.count},
                           .reduced = {1, {{splits->count, {outputs, 0}}}}};
    int64_t stride = 1;
    for (int d = work->kept.count - 1; d >= 0; d--, lanes = 1) {
        job_axis *axis = &work->kept.at[d];
        splits->second.kept.at[d] =
            (job_axis){axis->extent * lanes, {stride, axis->stride[out] / lanes}};
        axis->stride[out] = stride * lanes;
        stride *= axis->extent * lanes;
    }
    work->buffers[out] = splits->partials->memory;
    work->start[out] = 0;
    work->sizes[out] = size;
    if (work->code->finishing) {
        splits->first_code = *work->code;
        program_drop_finishing(&splits->first_code);
        work->code = &splits->first_code;
    }
    return ASSAY_OK;
}

int64_t max_splits(const job *work) {
    int64_t bytes = axes_size(&work->reduced) * clamp(work->sizes[work->leader], 1, INT64_MAX);
    return clamp(bytes / job_total_size(work) / MIN_SPAN, 1, INT64_MAX);
}

bool can_fill_device(const assay_device *device, int64_t groups) {
    enum { MIN_GROUPS_PER_UNIT = 3 };
    return groups >= (int64_t)device->info.compute_units * MIN_GROUPS_PER_UNIT;
}

int64_t trim_to_wave(const assay_device *device, int64_t blocks, int64_t splits) {
    enum { RESIDENT_GROUPS = 4 };
    int64_t wave = (int64_t)device->info.compute_units * RESIDENT_GROUPS;
    int64_t fewer = clamp(wave / blocks, 1, splits);
    return blocks * splits < 2 * wave && can_fill_device(device, blocks * fewer) ? fewer : splits;
}

bool runs_across(job *work) {
    int64_t kept = axes_last(&work->kept)->stride[work->leader];
    int64_t reduced = axes_last(&work->reduced)->stride[work->leader];
    return axes_size(&work->kept) > 1 && kept != 0 && (reduced == 0 || kept < reduced);
}

assay_status run_both_passes(const launch *plan, int64_t blocks, splitting *splits,
                             const combiner *how) {
    assay_status status = launch_run(plan, blocks * splits->count);
    if (status == ASSAY_OK && splits->partials)
        status = reduce_run(&splits->second, how);
    pool_release(plan->work->device, splits->partials);
    return status;
}

void add_reduction(launch *plan, const combiner *how) {
    plan->variant.combine = scalar_function_number(how->function);
    launch_add_scalar(plan, how->start);
}
