/* Scans of long lines in one pass, on devices whose groups can wait for each other. */
#include "expr/packing.h"
#include "schedule/scan.h"

enum {
    SPAN_TILES = 32, /* WARP in kernels/gpu/scan_chained.h */
    RESIDENT_GROUPS = 5,
    MIN_TERMS_AN_ITEM = 8,
    BYTES_AN_ITEM = 128,
    MAX_PACKS_AN_ITEM = 16,
    MAX_LOCAL_BYTES = 24 << 10,
    MIN_TERMS_ACROSS = 257, /* fewer make one chunk, which any kernel scans in one pass */
    TERMS_AN_ITEM_ACROSS = 16,
    RESIDENT_GROUPS_ACROSS = 6,
    PACK_FLAGS = PACK_OUTPUT | PACK_WITH_TAIL | PACK_AT_MOST_16,
};

/* Returns 0 if fewer than two packs fit for each work item. */
static int choose_unroll(const job *work, int lanes) {
    const assay_device_info *info = &work->device->info;
    int64_t size = work->sizes[work->output], group = launch_group_size(work->device);
    int unroll = info->is_gpu ? MAX_PACKS_AN_ITEM : 2;
    while (unroll > 1 && ((int64_t)unroll * lanes * (size < 4 ? 4 : size) > BYTES_AN_ITEM ||
                          (unroll + 4) * group * size >
                              clamp(launch_local_bytes(work->device), 0, MAX_LOCAL_BYTES)))
        unroll /= 2;
    return unroll > 1 ? unroll : 0;
}

static int64_t count_posts(int64_t tiles, int64_t branches) {
    int64_t posts = 0;
    for (int64_t count = tiles; count > 1; count = divide_up(count, branches))
        posts += count;
    return posts;
}

/* Gives the launch a board for that many posts, runs it, and frees the board. */
static assay_status run_with_board(launch *plan, int64_t posts, int64_t groups) {
    assay_device *device = plan->work->device;
    storage *board = NULL;
    size_t post_bytes = (size_t)divide_up(job_total_size(plan->work), 4) * sizeof(uint64_t);
    assay_status status = pool_allocate(device, (size_t)(1 + posts) * post_bytes, &board);
    if (status == ASSAY_OK && !device->precompiling)
        status = device->backend->fill(device, board->memory, 0, board->bytes);
    if (status == ASSAY_OK) {
        plan->extra_buffers[plan->extra_count++] = board->memory;
        status = launch_run(plan, groups);
    }
    pool_release(device, board);
    return status;
}

static void add_operator(launch *plan, const combiner *how) {
    plan->variant.combine = scalar_function_number(how->function);
    launch_add_scalar(plan, how->start.dtype ? how->start : assay_scalar_int(0));
    launch_add_word(plan, how->start.dtype != 0);
}

static assay_status run_across(job *work, const combiner *how) {
    int64_t terms = axes_size(&work->reduced), lines = axes_size(&work->kept);
    int64_t team = launch_group_size(work->device) / SPAN_TILES;
    launch plan;
    launch_begin(&plan, work, KERNEL_SCAN_CHAINED_ACROSS, NULL);
    plan.variant.unroll =
        work->device->info.is_gpu
            ? TERMS_AN_ITEM_ACROSS / (int)divide_up(job_total_size(work), WORD_BYTES)
            : 4;
    plan.variant.resident = RESIDENT_GROUPS_ACROSS;
    int64_t tiles = divide_up(terms, team * plan.variant.unroll),
            blocks = divide_up(lines, SPAN_TILES);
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
    const backend *kind = work->device->backend;
    if (!kind->groups_cooperate || !kind->groups_cooperate(&work->device->info) ||
        group < SPAN_TILES || !job_is_large(work, work->output))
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
