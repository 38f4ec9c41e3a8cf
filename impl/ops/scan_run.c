/* The strategies for scans, and for reductions that keep their order. Long lines are cut into
 * chunks: first each chunk's total, then a scan of those, then each chunk again from its carry. */
#include "ops/host.h"

enum {
    MIN_TEAM_TERMS = 64,
    TEAM_TERMS_AN_ITEM = 7,
    MAX_TILE_BYTES = 24 << 10,
    GROUPS_PER_UNIT = 16,
    SERIAL_LOADS = 8,
    MIN_SERIAL_SPAN = 128,
};

static scan_strategy choose_strategy(job *work) {
    const assay_device_info *info = &work->device->info;
    int64_t lines = axes_size(&work->kept);
    int64_t terms = axes_size(&work->reduced);
    if (work->device->backend->serial_groups)
        return host_scan_strategy(work);
    int64_t group = launch_group_size(work->device);
    int64_t groups = (int64_t)info->compute_units * GROUPS_PER_UNIT;
    if (runs_across(work) || terms < MIN_TEAM_TERMS)
        return (scan_strategy){KERNEL_SCAN_SERIAL, info->is_gpu ? tune("SERIAL", SERIAL_LOADS) : 1, 1, groups * group / lines, MIN_SERIAL_SPAN};
    int unroll = TEAM_TERMS_AN_ITEM;
    while (unroll > 1 && (unroll + 2) * group * work->sizes[work->output] >
                             clamp(info->local_memory_bytes, 0, MAX_TILE_BYTES))
        unroll -= 2;
    return (scan_strategy){KERNEL_SCAN_TEAM, unroll, 1, groups / lines,
                           group * unroll < MIN_SERIAL_SPAN ? MIN_SERIAL_SPAN : group * unroll};
}

void scan_launch_begin(launch *plan, const job *work, const scan_pass *pass, int64_t lines,
                       const job_axis *inner) {
    const combiner *how = pass->how;
    launch_begin(plan, work, pass->way->form, inner);
    /* One kernel serves every layout. */
    for (int n = 0; n < work->output; n++)
        plan->variant.access[n] = work->sizes[n] ? ACCESS_STRIDED : plan->variant.access[n];
    plan->variant.combine = scalar_function_number(how->function);
    plan->variant.unroll = pass->way->unroll;
    plan->extra_buffers[plan->extra_count++] = pass->carries ? pass->carries->memory : NULL;
    launch_add_scalar(plan, how->start.dtype ? how->start : assay_scalar_int(0));
    const int64_t fields[] = {how->start.dtype != 0, pass->every, lines, axes_size(&work->reduced),
                              pass->splits->span};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        launch_add_word(plan, fields[i]);
}

static assay_status run_chunks(job work, const scan_strategy *way, const splitting *splits,
                               const combiner *how, bool every, const storage *carries) {
    const scan_pass pass = {way, splits, how, every, carries};
    if (way->form == KERNEL_HOST_SCAN)
        return host_scan_chunks(&work, &pass);
    int64_t lines = axes_size(&work.kept);
    launch plan;
    scan_launch_begin(&plan, &work, &pass, lines, NULL);
    plan.variant.rank = launch_add_axes(&plan, &work.kept);
    plan.variant.reduced_rank = launch_add_axes(&plan, &work.reduced);
    return launch_run(&plan, divide_up(lines * splits->count,
                                       way->form == KERNEL_SCAN_TEAM ? 1 : plan.variant.group));
}

/* Makes the job that would finish a reduction write running totals, laid out like its input. */
static assay_status redirect_to_carries(splitting *splits, storage **carries) {
    job *second = &splits->second;
    assay_status status = pool_allocate(second->device, splits->partials->bytes, carries);
    if (status != ASSAY_OK)
        return status;
    second->buffers[1] = (*carries)->memory;
    second->start[1] = 0;
    second->reduced.at[0].stride[1] = second->reduced.at[0].stride[0];
    for (int d = 0; d < second->kept.count; d++)
        second->kept.at[d].stride[1] = second->kept.at[d].stride[0];
    return ASSAY_OK;
}

assay_status scan_run(job *work, const combiner *how, bool every) {
    assay_status status;
    if (every && tune("CHAIN", 1) && scan_chained(work, how, &status))
        return status;
    scan_strategy way = choose_strategy(work);
    splitting splits;
    cut_terms(&splits, axes_size(&work->reduced), way.wanted_chunks > 1 ? way.wanted_chunks : 1,
              way.grain);
    if (splits.count == 1)
        return run_chunks(*work, &way, &splits, how, every, NULL);

    job totals = *work;
    storage *carries = NULL;
    const combiner unseeded = {.function = how->function, .ordered = true};
    status = redirect_to_partials(&totals, 1, &splits);
    if (status == ASSAY_OK)
        status = run_chunks(totals, &way, &splits, how, false, NULL);
    if (status == ASSAY_OK && every)
        status = redirect_to_carries(&splits, &carries);
    if (status == ASSAY_OK)
        status = scan_run(&splits.second, &unseeded, every);
    if (status == ASSAY_OK && every)
        status = run_chunks(*work, &way, &splits, how, true, carries);
    pool_release(work->device, splits.partials);
    pool_release(work->device, carries);
    return status;
}
