/* The strategies for reductions. None uses atomics, and each cuts its work by the shape and the
 * device alone, so the order of operations is the same on every run. */
#include "expr/packing.h"
#include "schedule/cpu/host.h"
#include "schedule/gpu/local_tiling.h"

enum {
    SHORT_TERMS = 8,
    SHORT_BYTES_IN_FLIGHT = 16,
    TEAM_BYTES_IN_FLIGHT = 64,
    GROUPS_PER_UNIT = 32, /* enough for the last wave of groups to matter little */
    /* The same for a few long rows that are split, where an extra group costs only a partial
     * result. */
    SPLITS_PER_UNIT = 240,
    MIN_ROUNDS = 4, /* rounds of unrolled loads that make a work item worth its place in the tree */
    ACROSS_WIDTH = 64,
    MIN_ACROSS_WIDTH = 16,
    SHORT_ROW_BYTES = 256,
    LONG_ROW_BYTES = 256 << 10,
    LONG_ROW_TERMS = 512, /* of a word or less */
    WIDE_ROW_WORDS = 384,
    CLASHING_ROW = 16,
};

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

/* Whether rows are long, and can be loaded as packs only after their first few terms. */
static bool needs_heads(job *work) {
    const job_axis *row = axes_last(&work->reduced);
    int size = work->sizes[work->leader];
    bool is_long =
        size <= WORD_BYTES ? row->extent >= LONG_ROW_TERMS : row->extent * size >= LONG_ROW_BYTES;
    return !runs_across(work) && work->reduced.count == 1 && row->stride[work->leader] == 1 &&
           is_long && job_is_large(work, work->leader) &&
           packing_lanes(work, &work->reduced, PACK_WITH_TAIL) == 1 &&
           packing_lanes(work, &work->reduced, PACK_WITH_TAIL | PACK_WITH_HEAD) > 1;
}

static unsigned across_flags(const job *work) {
    return PACK_OUTPUT | PACK_AT_MOST_16 | (job_is_large(work, work->leader) ? PACK_OF_TOTALS : 0);
}

static assay_status run_team(job *work, const combiner *how) {
    bool across = runs_across(work);
    bool large = job_is_large(work, work->leader);
    bool heads = needs_heads(work);
    int64_t most = max_splits(work);
    packing packs =
        across ? job_pack(work, &work->kept, across_flags(work))
               : job_pack(work, &work->reduced, PACK_WITH_TAIL | (heads ? PACK_WITH_HEAD : 0));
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
        /* A group gets fewer outputs if that saves the second launch, or fills the device. */
        bool need_not_split = most > 1 && 2 * outputs > wanted_groups * MIN_ACROSS_WIDTH;
        while (large && width / 2 >= MIN_ACROSS_WIDTH &&
               ((need_not_split && 2 * divide_up(outputs, width) <= wanted_groups) ||
                !can_fill_device(work->device, divide_up(outputs, width) * most)))
            width = divide_up(width, 2);
        /* A small job is bound by latency, so it is spread over narrow groups with large teams. */
        while (!large && width > 1 && group / width * item_terms / MIN_ROUNDS < terms &&
               divide_up(outputs, width) * 2 < work->device->info.compute_units)
            width = divide_up(width, 2);
        team = clamp(group / width, 1, terms);
    } else {
        bool fills_device = outputs >= wanted_groups;
        int64_t share = fills_device ? item_terms : item_terms / MIN_ROUNDS;
        while (team > 1 && team * share / 2 >= terms)
            team /= 2;
        width = group / team;
    }
    int64_t blocks = divide_up(outputs, width);
    if (!across && blocks * 2 <= wanted_groups)
        wanted_groups = (int64_t)work->device->info.compute_units * SPLITS_PER_UNIT;
    int64_t min_span = team * item_terms;
    int64_t wanted = clamp(clamp(wanted_groups / blocks, 1, terms / min_span), 1, most);
    if (across && large)
        wanted = trim_to_wave(work->device, blocks, wanted);
    splitting splits;
    cut_terms(&splits, work, terms, wanted, team);
    int lanes = across ? packs.lanes : 1;
    assay_status status = redirect_to_partials(work, lanes, &splits);
    if (status != ASSAY_OK)
        return status;

    launch plan;
    launch_begin_packed(&plan, work, KERNEL_REDUCE_TEAM, &packs, TEAM_BYTES_IN_FLIGHT);
    plan.variant.across = across;
    plan.variant.marked = heads << work->leader;
    for (int n = 0; n < work->output && heads; n++)
        if (plan.variant.access[n] == ACCESS_COUNTING)
            plan.variant.access[n] = ACCESS_POSITION;
    add_reduction(&plan, how);
    LAUNCH_ADD(&plan, outputs, terms, packs.tail, packs.max_head, team, width, blocks, splits.span,
               outputs * lanes);
    add_both_axes(&plan);
    return run_both_passes(&plan, blocks, &splits, how);
}

static bool needs_tiles(job *work) {
    if (!job_is_large(work, work->leader) || work->device->forced_width || needs_heads(work))
        return false;
    bool across = runs_across(work);
    axis_list *inner = across ? &work->kept : &work->reduced;
    int64_t row = axes_last(inner)->extent, size = work->sizes[work->leader];
    bool packs = packing_lanes(work, inner, across ? across_flags(work) : PACK_WITH_TAIL) >=
                 widest_lanes(work, 1U << work->leader);
    /* Across wide rows of words, single loads keep up if the totals are words too. */
    if (across && size == WORD_BYTES && job_total_size(work) <= WORD_BYTES &&
        row >= WIDE_ROW_WORDS && axes_last(inner)->stride[work->leader] == 1)
        return false;
    if (row * size >= SHORT_ROW_BYTES)
        return !packs;
    /* In a tile in local memory, such rows would start in the same few banks. */
    bool clashes = !across && row % CLASHING_ROW == 0 && row * size >= SECTOR_BYTES;
    return !clashes || (!packs && size < WORD_BYTES);
}

assay_status reduce_run(job *work, const combiner *how) {
    if (work->device->backend->serial_groups)
        return host_reduce_run(work, how);
    assay_status status;
    if (needs_tiles(work) && reduce_tiled(work, how, &status))
        return status;
    bool is_short = axes_size(&work->reduced) <= SHORT_TERMS &&
                    axes_size(&work->kept) >= launch_group_size(work->device);
    return is_short ? run_short(work, how) : run_team(work, how);
}
