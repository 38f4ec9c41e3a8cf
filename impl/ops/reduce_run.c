/* The strategies for reductions. None uses atomics, and each cuts its work by the shape and the
 * device alone, so the order of operations is the same on every run. */
#include "expr/packing.h"
#include "ops/ops.h"
#include "ops/splitting.h"

enum {
    SHORT_TERMS = 8,
    SHORT_BYTES_IN_FLIGHT = 16,
    TEAM_BYTES_IN_FLIGHT = 64,
    GROUPS_PER_UNIT = 32, /* enough for the last wave of groups to matter little */
    MIN_ROUNDS = 4,       /* of unrolled loads, for an item to be worth its share of the tree */
    ACROSS_WIDTH = 64,
    MIN_SPAN = 128, /* keeps the partial results under 1% of the input */
    HOST_GROUP_TERMS = 1 << 15,
    HOST_MAX_SPLITS = 256,
    HOST_ALONG_BYTES = 128,
    HOST_ACROSS_LANES = 1024,
    HOST_SHORT_LOOP = 16,
};

static assay_status run_both_passes(const launch *plan, int64_t blocks, splitting *splits,
                                    const combiner *how) {
    assay_status status = launch_run(plan, blocks * splits->count);
    if (status == ASSAY_OK && splits->partials)
        status = reduce_run(&splits->second, how);
    pool_release(plan->work->device, splits->partials);
    return status;
}

static void add_reduction(launch *plan, const combiner *how) {
    plan->variant.combine = scalar_function_number(how->function);
    launch_add_scalar(plan, how->start);
}

static void add_both_axes(launch *plan) {
    plan->variant.rank = launch_add_axes(plan, &plan->work->kept);
    plan->variant.reduced_rank = launch_add_axes(plan, &plan->work->reduced);
}

static assay_status run_short(job *work, const combiner *how) {
    packing packs = job_pack(work, &work->kept, PACK_OUTPUT);
    launch plan;
    launch_begin_packed(&plan, work, KERNEL_REDUCE_SHORT, &packs, SHORT_BYTES_IN_FLIGHT);
    add_reduction(&plan, how);
    int64_t outputs = axes_size(&work->kept);
    launch_add_word(&plan, outputs);
    launch_add_word(&plan, axes_size(&work->reduced));
    add_both_axes(&plan);
    return launch_run(&plan, divide_up(outputs, (int64_t)plan.variant.group * plan.variant.unroll));
}

static assay_status run_team(job *work, const combiner *how) {
    bool across = runs_across(work);
    packing packs = across ? job_pack(work, &work->kept, PACK_OUTPUT | PACK_AT_MOST_16)
                           : job_pack(work, &work->reduced, PACK_WITH_TAIL);
    int64_t group = launch_group_size(work->device);
    int64_t outputs = axes_size(&work->kept);
    int64_t terms = axes_size(&work->reduced);
    int64_t wanted_groups = (int64_t)work->device->info.compute_units * GROUPS_PER_UNIT;
    int64_t item_terms = (int64_t)MIN_ROUNDS * packing_unroll(work, &packs, TEAM_BYTES_IN_FLIGHT);

    int64_t team = group;
    int64_t width;
    if (across) {
        /* Whole rows, where they fit, make a group's loads one unbroken run. */
        bool whole_rows = outputs <= group && terms >= wanted_groups * item_terms;
        width = whole_rows ? outputs
                           : divide_up(outputs, divide_up(outputs, clamp(group, 1, ACROSS_WIDTH)));
        team = clamp(group / width, 1, terms);
    } else {
        bool fills_device = outputs >= wanted_groups;
        int64_t share = fills_device ? item_terms : item_terms / MIN_ROUNDS;
        while (team > 1 && team * share / 2 >= terms)
            team /= 2;
        width = group / team;
    }
    int64_t blocks = divide_up(outputs, width);
    int64_t min_span = team * item_terms > MIN_SPAN ? team * item_terms : MIN_SPAN;
    splitting splits;
    cut_terms(&splits, terms, clamp(wanted_groups / blocks, 1, terms / min_span), team);
    int lanes = across ? packs.lanes : 1;
    assay_status status = redirect_to_partials(work, lanes, &splits);
    if (status != ASSAY_OK)
        return status;

    launch plan;
    launch_begin_packed(&plan, work, KERNEL_REDUCE_TEAM, &packs, TEAM_BYTES_IN_FLIGHT);
    plan.variant.across = across;
    add_reduction(&plan, how);
    const int64_t fields[] = {outputs, terms,  packs.tail,  team,
                              width,   blocks, splits.span, outputs * lanes};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        launch_add_word(&plan, fields[i]);
    add_both_axes(&plan);
    return run_both_passes(&plan, blocks, &splits, how);
}

static assay_status run_on_host(job *work, const combiner *how) {
    int64_t columns_extent = axes_last(&work->kept)->extent;
    int64_t run = axes_last(&work->reduced)->extent;
    /* A very short inner loop costs more than a stride does. */
    bool across = runs_across(work) ? columns_extent >= HOST_SHORT_LOOP || run < columns_extent
                                    : run < HOST_SHORT_LOOP && columns_extent > run;
    int64_t outputs = axes_size(&work->kept);
    int64_t terms = axes_size(&work->reduced);
    int64_t width = across              ? HOST_ACROSS_LANES
                    : runs_across(work) ? HOST_SHORT_LOOP
                                        : divide_up(HOST_GROUP_TERMS, terms);
    width = clamp(columns_extent, 1, width);
    int64_t blocks = outputs / columns_extent * divide_up(columns_extent, width);
    int64_t min_span = clamp(HOST_GROUP_TERMS / width, MIN_SPAN, HOST_GROUP_TERMS);
    splitting splits;
    cut_terms(&splits, terms, clamp(HOST_MAX_SPLITS / blocks, 1, terms / min_span), MIN_SPAN);
    assay_status status = redirect_to_partials(work, 1, &splits);
    if (status != ASSAY_OK)
        return status;

    job_axis columns = axes_take(&work->kept, work->kept.count - 1);
    launch plan;
    launch_begin(&plan, work, KERNEL_HOST_REDUCE, across ? &columns : axes_last(&work->reduced));
    plan.variant.across = across;
    plan.variant.lanes = across ? HOST_ACROSS_LANES : HOST_ALONG_BYTES / work->sizes[work->output];
    add_reduction(&plan, how);
    const int64_t fields[] = {
        terms, width, blocks, splits.span, outputs, work->kept.count, work->reduced.count};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        launch_add_word(&plan, fields[i]);
    launch_add_axis(&plan, &columns);
    launch_add_axes(&plan, &work->kept);
    launch_add_axes(&plan, &work->reduced);
    return run_both_passes(&plan, blocks, &splits, how);
}

assay_status reduce_run(job *work, const combiner *how) {
    if (work->device->backend->serial_groups)
        return run_on_host(work, how);
    bool is_short = axes_size(&work->reduced) <= SHORT_TERMS &&
                    axes_size(&work->kept) >= launch_group_size(work->device);
    return is_short ? run_short(work, how) : run_team(work, how);
}
