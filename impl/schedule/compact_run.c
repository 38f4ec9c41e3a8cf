/* The launches of a compaction. All walk the job's reduced axes, in order. */
#include "expr/packing.h"
#include "schedule/gpu/board.h"
#include "schedule/schedule.h"

enum {
    WORD_BITS = 32,
    HOST_TILE = 1 << 14,
    BYTES_IN_FLIGHT = 128,
    VALUES_IN_FLIGHT = 8,
    RESIDENT_GROUPS = 4,
    MAX_PACKS_AN_ITEM = 16,
    OTHER_LOCAL_BYTES = 10 << 10
};

assay_status mask_bits_run(job *work) {
    int64_t size = axes_size(&work->reduced), words = divide_up(size, WORD_BITS);
    launch plan;
    if (work->device->backend->serial_groups) {
        launch_begin(&plan, work, KERNEL_HOST_MASK_BITS, axes_last(&work->reduced));
        plan.variant.tile = HOST_TILE;
        LAUNCH_ADD(&plan, size, work->reduced.count);
        launch_add_axes(&plan, &work->reduced);
        return launch_run(&plan, divide_up(size, HOST_TILE));
    }
    packing packs =
        job_pack(work, &work->reduced, PACK_AT_MOST_16 | (size >= WORD_BITS ? PACK_WITH_TAIL : 0));
    launch_begin_packed(&plan, work, KERNEL_MASK_BITS, &packs, BYTES_IN_FLIGHT);
    plan.variant.unroll = (int)clamp(plan.variant.unroll, 1, WORD_BITS / packs.lanes);
    LAUNCH_ADD(&plan, axes_size(&work->reduced), packs.tail, words);
    plan.variant.rank = launch_add_axes(&plan, &work->reduced);
    return launch_run(&plan, divide_up(words, plan.variant.group));
}

assay_status compact_run(job *work, const storage *words, const storage *ends, int64_t count) {
    bool on_host = work->device->backend->serial_groups;
    int64_t size = axes_size(&work->reduced);
    launch plan;
    launch_begin(&plan, work, on_host ? KERNEL_HOST_COMPACT : KERNEL_COMPACT, NULL);
    plan.variant.tile = on_host ? HOST_TILE : 0;
    plan.variant.unroll = work->device->info.is_gpu ? VALUES_IN_FLIGHT : 1;
    plan.extra_buffers[plan.extra_count++] = words->memory;
    plan.extra_buffers[plan.extra_count++] = ends->memory;
    LAUNCH_ADD(&plan, size, count);
    plan.variant.rank = launch_add_axes(&plan, &work->reduced);
    return launch_run(
        &plan, divide_up(size, on_host ? HOST_TILE : plan.variant.group * plan.variant.unroll));
}

bool compact_chained(job *work, const storage *count, assay_status *status) {
    packing packs = job_pack(work, &work->reduced, PACK_AT_MOST_16 | PACK_WITH_TAIL);
    if (!has_board(work->device) || packs.lanes * work->sizes[work->output] > BYTES_IN_FLIGHT ||
        launch_local_bytes(work->device) <
            launch_group_size(work->device) * BYTES_IN_FLIGHT + OTHER_LOCAL_BYTES)
        return false;
    int bytes = (int)clamp(job_bytes_read(work, &packs.axis), work->sizes[work->output], INT32_MAX);
    /* An item has one word of bits for its values. */
    int values = (int)clamp(BYTES_IN_FLIGHT / bytes, 1, WORD_BITS);
    launch plan;
    launch_begin_packed(&plan, work, KERNEL_COMPACT_CHAINED, &packs, 0);
    plan.variant.unroll =
        (int)clamp(values / packs.lanes, 1, work->device->info.is_gpu ? MAX_PACKS_AN_ITEM : 2);
    plan.variant.resident = RESIDENT_GROUPS;
    plan.variant.combine = scalar_function_number(scalar_function_find("add"));
    plan.extra_buffers[plan.extra_count++] = count->memory;
    int64_t all = axes_size(&work->reduced);
    int64_t tiles = divide_up(all, (int64_t)plan.variant.group * plan.variant.unroll);
    LAUNCH_ADD(&plan, all, tiles, packs.tail);
    plan.variant.rank = launch_add_axes(&plan, &work->reduced);
    *status = run_with_board(&plan, count_posts(tiles, SPAN_TILES), tiles);
    return true;
}
