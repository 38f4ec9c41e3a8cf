/* The strategies for reductions. None uses atomics, and each cuts its work by the shape and the
 * device alone, so the order of operations is the same on every run. */
#include "expr/packing.h"
#include "ops/ops.h"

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

/* How one reduction's terms are cut among groups. */
typedef struct {
    int64_t count, span;
    storage *partials; /* one dense copy of the output a split; NULL if there is one split */
    job second;        /* reduces the partials */
    program second_code;
} splitting;

static assay_dtype result_dtype(const job *work) {
    return work->code->instructions[work->code->instruction_count - 1].dtype;
}

static void cut_terms(splitting *splits, int64_t terms, int64_t wanted, int64_t grain) {
    splits->span = divide_up(divide_up(terms ? terms : 1, wanted), grain) * grain;
    splits->count = terms ? divide_up(terms, splits->span) : 1;
    splits->partials = NULL;
}

/* Points the job's output at partial results, and describes the job that finishes. `lanes` is the
 * size of the packs, if the job's last kept axis counts them. */
static assay_status redirect_to_partials(job *work, int lanes, splitting *splits) {
    if (splits->count == 1)
        return ASSAY_OK;
    int out = work->output;
    int size = work->sizes[out];
    int64_t outputs = axes_size(&work->kept) * lanes;
    assay_status status =
        pool_allocate(work->device, (size_t)(outputs * splits->count * size), &splits->partials);
    if (status != ASSAY_OK)
        return status;

    program *code = &splits->second_code;
    code->instruction_count = code->input_count = 1;
    code->scalar_count = 0;
    code->instructions[0] = (instruction){.kind = READ_INPUT, .dtype = (uint8_t)result_dtype(work)};
    code->inputs[0] = (program_input){.storage = splits->partials, .dtype = result_dtype(work)};
    splits->second = (job){.device = work->device,
                           .code = code,
                           .output = 1,
                           .buffers = {splits->partials->memory, work->buffers[out]},
                           .sizes = {size, size},
                           .start = {0, work->start[out]},
                           .wide_index = work->wide_index,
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
    return ASSAY_OK;
}

static assay_status run_both_passes(const launch *plan, int64_t blocks, splitting *splits,
                                    const reduction *kind) {
    assay_status status = launch_run(plan, blocks * splits->count);
    if (status == ASSAY_OK && splits->partials)
        status = reduce_run(&splits->second, kind);
    pool_release(plan->work->device, splits->partials);
    return status;
}

static void add_reduction(launch *plan, const reduction *kind) {
    plan->variant.combine = scalar_function_number(scalar_function_find(kind->combine));
    launch_add_scalar(plan, reduction_identity(kind, result_dtype(plan->work)));
}

static void add_both_axes(launch *plan) {
    plan->variant.rank = launch_add_axes(plan, &plan->work->kept);
    plan->variant.reduced_rank = launch_add_axes(plan, &plan->work->reduced);
}

/* Whether the leading operand's nearest neighbours belong to different outputs. */
static bool runs_across(job *work) {
    int64_t kept = axes_last(&work->kept)->stride[work->leader];
    int64_t reduced = axes_last(&work->reduced)->stride[work->leader];
    return axes_size(&work->kept) > 1 && kept != 0 && (reduced == 0 || kept < reduced);
}

static assay_status run_short(job *work, const reduction *kind) {
    packing packs = job_pack(work, &work->kept, PACK_OUTPUT);
    launch plan;
    launch_begin_packed(&plan, work, KERNEL_REDUCE_SHORT, &packs, SHORT_BYTES_IN_FLIGHT);
    add_reduction(&plan, kind);
    int64_t outputs = axes_size(&work->kept);
    launch_add_word(&plan, outputs);
    launch_add_word(&plan, axes_size(&work->reduced));
    add_both_axes(&plan);
    return launch_run(&plan, divide_up(outputs, (int64_t)plan.variant.group * plan.variant.unroll));
}

static assay_status run_team(job *work, const reduction *kind) {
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
    add_reduction(&plan, kind);
    const int64_t fields[] = {outputs, terms,  packs.tail,  team,
                              width,   blocks, splits.span, outputs * lanes};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        launch_add_word(&plan, fields[i]);
    add_both_axes(&plan);
    return run_both_passes(&plan, blocks, &splits, kind);
}

static assay_status run_on_host(job *work, const reduction *kind) {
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
    add_reduction(&plan, kind);
    const int64_t fields[] = {
        terms, width, blocks, splits.span, outputs, work->kept.count, work->reduced.count};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        launch_add_word(&plan, fields[i]);
    launch_add_axis(&plan, &columns);
    launch_add_axes(&plan, &work->kept);
    launch_add_axes(&plan, &work->reduced);
    return run_both_passes(&plan, blocks, &splits, kind);
}

assay_status reduce_run(job *work, const reduction *kind) {
    if (work->device->backend->serial_groups)
        return run_on_host(work, kind);
    bool is_short = axes_size(&work->reduced) <= SHORT_TERMS &&
                    axes_size(&work->kept) >= launch_group_size(work->device);
    return is_short ? run_short(work, kind) : run_team(work, kind);
}
