/* Scans of long lines in one pass, on devices whose groups can wait for each other. */
#include "expr/packing.h"
#include "schedule/gpu/board.h"
#include "schedule/scan.h"

enum {
    RESIDENT_GROUPS = 5,
    MIN_TERMS_AN_ITEM = 8,
    BYTES_AN_ITEM = 128,
    MAX_PACKS_AN_ITEM = 16,
    MAX_LOCAL_BYTES = 24 << 10,
    MIN_TERMS_ACROSS = 257, /* fewer make one chunk, which any kernel scans in one pass */
    TERMS_AN_ITEM_ACROSS = 32,
    RESIDENT_GROUPS_ACROSS = 4,
    MIN_LINES_FOR_WIDE_TILES = 192,
    PACK_FLAGS = PACK_OUTPUT | PACK_WITH_TAIL | PACK_AT_MOST_16,
};

/* Returns 0 if fewer than two packs fit for each work item. */
static int choose_unroll(const job *work, int lanes) {
    const assay_device_info *info = &work->device->info;
    int64_t size = job_total_size(work), group = launch_group_size(work->device);
    int unroll = info->is_gpu ? MAX_PACKS_AN_ITEM : 2;
    while (unroll > 1 && ((int64_t)unroll * lanes * (size < 4 ? 4 : size) > BYTES_AN_ITEM ||
                          (unroll + 4) * group * size >
                              clamp(launch_local_bytes(work->device), 0, MAX_LOCAL_BYTES)))
        unroll /= 2;
    return unroll > 1 ? unroll : 0;
}

static void add_operator(launch *plan, const combiner *how) {
    plan->variant.combine = scalar_function_number(how->function);
    launch_add_scalar(plan, how->start.dtype ? how->start : assay_scalar_int(0));
    launch_add_word(plan, how->start.dtype != 0);
}

static assay_status run_across(job *work, const combiner *how) {
    int64_t terms = axes_size(&work->reduced), lines = axes_size(&work->kept);
    /* Unaligned rows of a tile share their first and last sectors with other tiles. */
    int width = lines >= MIN_LINES_FOR_WIDE_TILES ? 2 * SPAN_TILES : SPAN_TILES;
    int64_t team = launch_group_size(work->device) / width;
    launch plan;
    launch_begin(&plan, work, KERNEL_SCAN_CHAINED_ACROSS, NULL);
    plan.variant.unroll =
        work->device->info.is_gpu
            ? TERMS_AN_ITEM_ACROSS / (int)divide_up(job_total_size(work), WORD_BYTES)
            : 4;
    plan.variant.resident = RESIDENT_GROUPS_ACROSS;
    int64_t tiles = divide_up(terms, team * plan.variant.unroll), blocks = divide_up(lines, width);
    plan.variant.tile = width;
    add_operator(&plan, how);
    LAUNCH_ADD(&plan, terms, lines, tiles);
    launch_add_axis(&plan, &(job_axis){.extent = blocks});
    launch_add_axis(&plan, &work->reduced.at[0]);
    plan.variant.rank = launch_add_axes(&plan, &work->kept);
    return run_with_board(&plan, lines * count_posts(tiles, team), blocks * tiles);
}

static assay_status run(job *work, const combiner *how, int unroll) {
    assay_device *device = work->device;
    int64_t terms = axes_size(&work->reduced), lines = axes_size(&work->kept);
    packing packs = job_pack(work, &work->reduced, PACK_FLAGS);
    int64_t tiles = divide_up(terms / packs.lanes, (int64_t)launch_group_size(device) * unroll);
    int64_t posts = count_posts(tiles, SPAN_TILES);
    launch plan;
    launch_begin_packed(&plan, work, KERNEL_SCAN_CHAINED, &packs, 0);
    plan.variant.unroll = unroll;
    plan.variant.resident = RESIDENT_GROUPS;
    add_operator(&plan, how);
    LAUNCH_ADD(&plan, terms, posts);
    launch_add_axis(&plan, &(job_axis){.extent = tiles});
    launch_add_axis(&plan, &work->reduced.at[0]);
    plan.variant.rank = launch_add_axes(&plan, &work->kept);
    return run_with_board(&plan, lines * posts, lines * tiles);
}

bool scan_chained(job *work, const combiner *how, assay_status *status) {
    int group = launch_group_size(work->device);
    if (!has_board(work->device) || !job_is_large(work, work->output))
        return false;
    if (runs_across(work)) {
        bool suits = group >= 4 * SPAN_TILES && axes_last(&work->kept)->extent >= SPAN_TILES &&
                     axes_size(&work->reduced) >= MIN_TERMS_ACROSS;
        *status = suits ? run_across(work, how) : ASSAY_OK;
        return suits;
    }
    int lanes = packing_lanes(work, &work->reduced, PACK_FLAGS);
    int unroll = choose_unroll(work, lanes);
    while (unroll > 2 && axes_size(&work->reduced) <= (int64_t)group * lanes * unroll / 2)
        unroll /= 2;
    if (unroll == 0 || axes_size(&work->reduced) < (int64_t)MIN_TERMS_AN_ITEM * group)
        return false;
    *status = run(work, how, unroll);
    return true;
}
