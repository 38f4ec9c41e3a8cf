#include "expr/packing.h"

enum {
    WIDEST_LOAD_BYTES = 16,
    MAX_TOTALS_BYTES = 64,
    PACKS_A_LINE = 8,
    LONG_ROW_PACKS = 16 << 10,
    MAX_UNROLL = 8,
    HEAVY_INSTRUCTIONS = 32
};

static bool strides_aligned(const axis_list *axes, const job_axis *inner, int n, int lanes) {
    for (int d = 0; d < axes->count; d++)
        if (&axes->at[d] != inner && axes->at[d].extent > 1 && axes->at[d].stride[n] % lanes)
            return false;
    return true;
}

static bool is_aligned(const job *work, const job_axis *inner, int n, int lanes) {
    return work->start[n] % lanes == 0 && strides_aligned(&work->kept, inner, n, lanes) &&
           strides_aligned(&work->reduced, inner, n, lanes);
}

static bool is_aligned_with_leader(const job *work, int n, int lanes) {
    int64_t misaligned_bits = work->start[n] - work->start[work->leader];
    for (int d = 0; d < work->kept.count; d++)
        misaligned_bits |= work->kept.at[d].stride[n] - work->kept.at[d].stride[work->leader];
    return misaligned_bits % lanes == 0;
}

static bool operand_packs(const job *work, const job_axis *inner, int n, int lanes,
                          unsigned flags) {
    if (n != work->output && (work->sizes[n] == 0 || inner->stride[n] == 0))
        return true;
    return inner->stride[n] == 1 && (flags & PACK_WITH_HEAD ? is_aligned_with_leader(work, n, lanes)
                                                            : is_aligned(work, inner, n, lanes));
}

int widest_lanes(const job *work, unsigned operands) {
    int widest = operands >> work->output & 1 ? job_total_size(work) : 0;
    for (int n = 0; n <= work->output; n++)
        widest = operands >> n & 1 && work->sizes[n] > widest ? work->sizes[n] : widest;
    return widest ? WIDEST_LOAD_BYTES / widest : 1;
}

int packing_lanes(const job *work, const axis_list *axes, unsigned flags) {
    const job_axis *inner = &axes->at[axes->count - 1];
    int operands = work->output + (flags & PACK_OUTPUT ? 1 : 0);
    int lanes = widest_lanes(work, (1U << operands) - 1);
    if (flags & PACK_OF_TOTALS && work->device->info.is_gpu)
        lanes = (int)clamp(widest_lanes(work, (1U << work->output) - 1), lanes,
                           MAX_TOTALS_BYTES / job_total_size(work));
    int forced = work->device->forced_width;
    if (forced && (forced < lanes || !(flags & PACK_AT_MOST_16)))
        lanes = forced;
    if (inner->extent % lanes && !(flags & PACK_WITH_TAIL && axes->count == 1))
        return 1;
    for (int n = 0; n < operands; n++)
        if (!operand_packs(work, inner, n, lanes, flags))
            return 1;
    return lanes;
}

packing job_pack(job *work, axis_list *axes, unsigned flags) {
    job_axis *inner = axes_last(axes);
    packing packs = {.lanes = packing_lanes(work, axes, flags), .axis = *inner};
    /* A long row's packs start at a cache line, so that neighbouring warps share none. */
    int grain = inner->extent / packs.lanes >= LONG_ROW_PACKS ? PACKS_A_LINE : 1;
    packs.max_head = flags & PACK_WITH_HEAD ? grain * packs.lanes - 1 : 0;
    inner->extent = (inner->extent - packs.max_head) / packs.lanes;
    packs.tail = packs.axis.extent - inner->extent * packs.lanes;
    for (int n = 0; n <= work->output; n++)
        inner->stride[n] *= packs.lanes;
    return packs;
}

int packing_unroll(const job *work, const packing *packs, int bytes_in_flight) {
    /* Unrolling hides a GPU's memory latency. Elsewhere it only costs compile time. */
    if (!work->device->info.is_gpu || work->code->instruction_count > HEAVY_INSTRUCTIONS)
        return 1;
    int bytes = job_bytes_read(work, &packs->axis);
    bytes = packs->lanes * (bytes ? bytes : work->sizes[work->output]);
    int unroll = 1;
    while (unroll < MAX_UNROLL && unroll * bytes < bytes_in_flight)
        unroll *= 2;
    return unroll;
}

void launch_begin_packed(launch *plan, const job *work, kernel_form form, const packing *packs,
                         int bytes_in_flight) {
    launch_begin(plan, work, form, packs->lanes > 1 ? &packs->axis : NULL);
    for (int n = 0; n < work->output && packs->lanes > 1; n++)
        if (plan->variant.access[n] == ACCESS_POSITION && packs->axis.stride[n] == 1 &&
            is_aligned(work, NULL, n, packs->lanes))
            plan->variant.access[n] = ACCESS_COUNTING;
    plan->variant.lanes = packs->lanes;
    plan->variant.unroll = packing_unroll(work, packs, bytes_in_flight);
}
