/* The strategies for scans, and for reductions that keep their order. Long lines are cut into
 * chunks: first each chunk's total, then a scan of those, then each chunk again from its carry. */
#include "schedule/cpu/host.h"

enum {
    MIN_SERIAL_NEIGHBOURS = 64,
    SERIAL_LOADS = 4,
    MAX_SHARE = 15, /* a tile's terms for each work item */
    MAX_TILE_BYTES = 24 << 10,
    GROUPS_PER_UNIT = 16,
    MAX_UNCUT_TILES = 3, /* take less time than the two launches that chunks would add */
    RESIDENT_GROUPS = 4,
    BANKS = 32,
    MIN_CHUNK = 2 * MIN_SPAN, /* doubled, since there are both totals and carries */
};

static scan_strategy team_strategy(const job *work, int64_t inner) {
    const assay_device_info *info = &work->device->info;
    int64_t group = launch_group_size(work->device);
    int64_t terms = axes_size(&work->reduced), lines = axes_size(&work->kept);
    int unroll = info->is_gpu ? MAX_SHARE : MAX_SHARE / 2;
    while (unroll > 1 && (unroll + 3) * group * job_total_size(work) >
                             clamp(launch_local_bytes(work->device), 0, MAX_TILE_BYTES))
        unroll /= 2;
    /* With few lines, teams are larger so that they fill the group. */
    int64_t team = clamp(divide_up(terms, unroll), clamp(group / lines, 1, terms), group);
    team = clamp(team, 1, group / inner);
    int64_t share = clamp(divide_up(terms, team), 1, unroll);
    if (info->is_gpu && job_is_large(work, work->output))
        unroll = (int)share;
    int64_t width = group / inner / team * inner, depth = team * share;
    int64_t chunks = (int64_t)info->compute_units * GROUPS_PER_UNIT / divide_up(lines, width);
    return (scan_strategy){KERNEL_SCAN_TEAM,
                           unroll,
                           width,
                           terms > MAX_UNCUT_TILES * depth ? chunks : 1,
                           divide_up(MIN_CHUNK, depth) * depth,
                           inner,
                           team,
                           share};
}

static scan_strategy choose_strategy(job *work) {
    const assay_device_info *info = &work->device->info;
    if (work->device->backend->serial_groups)
        return host_scan_strategy(work);
    int64_t group = launch_group_size(work->device);
    int64_t inner = runs_across(work) ? axes_last(&work->kept)->extent : 1;
    if (inner < MIN_SERIAL_NEIGHBOURS && inner <= group)
        return team_strategy(work, inner);
    return (scan_strategy){
        KERNEL_SCAN_SERIAL, .unroll = info->is_gpu ? SERIAL_LOADS : 1, .width = group,
        .wanted_chunks = info->compute_units * group * GROUPS_PER_UNIT / axes_size(&work->kept),
        .grain = MIN_CHUNK};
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
    LAUNCH_ADD(plan, how->start.dtype != 0, pass->every, lines, axes_size(&work->reduced),
               pass->splits->span);
}

/* Whether each line starts where the one before ends, in every operand. */
static bool lines_follow(const job *work) {
    const job_axis *line = work->reduced.at;
    for (int n = 0; n <= work->output; n++)
        if (work->kept.at[0].stride[n] != line->stride[n] * line->extent)
            return false;
    return work->kept.count == 1 && work->reduced.count == 1;
}

/* How many turns the banks of local memory need for the first term of each item in a whole tile. */
static int count_bank_turns(const job *work, const scan_strategy *way, bool unpadded) {
    int64_t words = divide_up(job_total_size(work), WORD_BYTES), terms = axes_size(&work->reduced);
    int64_t together = BANKS / words, items = way->width * way->team;
    int turns = 0;
    for (int64_t first = 0; first < items; first += together) {
        int uses[BANKS] = {0}, most = 0;
        for (int64_t item = first; item < first + together && item < items; item++) {
            int64_t point = item / way->team * terms + item % way->team * way->share;
            int used = ++uses[(point + (unpadded ? 0 : point / BANKS)) % together];
            most = used > most ? used : most;
        }
        turns += most;
    }
    return turns;
}

static assay_status run_chunks(job work, const scan_strategy *way, const splitting *splits,
                               const combiner *how, bool every, const storage *carries) {
    const scan_pass pass = {way, splits, how, every, carries};
    if (way->form == KERNEL_HOST_SCAN)
        return host_scan_chunks(&work, &pass);
    int64_t lines = axes_size(&work.kept);
    launch plan;
    scan_launch_begin(&plan, &work, &pass, lines, NULL);
    plan.variant.whole_tile = every && way->form == KERNEL_SCAN_TEAM && way->inner == 1 &&
                              axes_size(&work.reduced) <= way->team * way->share &&
                              job_is_large(&work, work.output) && lines_follow(&work);
    plan.variant.resident = plan.variant.whole_tile ? RESIDENT_GROUPS : 0;
    plan.variant.unpadded = plan.variant.whole_tile && count_bank_turns(&work, way, true) <
                                                           count_bank_turns(&work, way, false);
    LAUNCH_ADD(&plan, way->width, way->inner, way->team, way->share,
               launch_divider(&plan, way->inner), launch_divider(&plan, way->team * way->share));
    plan.variant.rank = launch_add_axes(&plan, &work.kept);
    plan.variant.reduced_rank = launch_add_axes(&plan, &work.reduced);
    return launch_run(&plan, way->form == KERNEL_SCAN_TEAM
                                 ? divide_up(lines, way->width) * splits->count
                                 : divide_up(lines * splits->count, way->width));
}

/* Makes the second job write bare running totals, laid out like its input, instead of results. */
static assay_status redirect_to_carries(splitting *splits, storage **carries) {
    job *second = &splits->second;
    assay_status status = pool_allocate(second->device, splits->partials->bytes, carries);
    if (status != ASSAY_OK)
        return status;
    second->buffers[1] = (*carries)->memory;
    second->start[1] = 0;
    second->sizes[1] = second->sizes[0];
    program_drop_finishing(&splits->second_code);
    second->reduced.at[0].stride[1] = second->reduced.at[0].stride[0];
    for (int d = 0; d < second->kept.count; d++)
        second->kept.at[d].stride[1] = second->kept.at[d].stride[0];
    return ASSAY_OK;
}

assay_status scan_run(job *work, const combiner *how, bool every) {
    assay_status status;
    if (every && scan_chained(work, how, &status))
        return status;
    scan_strategy way = choose_strategy(work);
    splitting splits;
    cut_terms(&splits, work, axes_size(&work->reduced),
              way.wanted_chunks > 1 ? way.wanted_chunks : 1, way.grain);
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
