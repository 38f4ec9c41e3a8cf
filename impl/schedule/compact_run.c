/* The two launches of a compaction. Both walk the job's reduced axes, in order. */
#include "expr/packing.h"
#include "schedule/schedule.h"

enum { WORD_BITS = 32, HOST_TILE = 1 << 14, BYTES_IN_FLIGHT = 128, VALUES_IN_FLIGHT = 8 };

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
