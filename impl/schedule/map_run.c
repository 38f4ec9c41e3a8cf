/* The strategies for elementwise work. */
#include "schedule/cpu/host.h"
#include "schedule/gpu/local_tiling.h"

enum { BYTES_IN_FLIGHT = 32, RESIDENT_GROUPS = 4 };

static bool gathers(const job *work) {
    for (int n = 0; n < work->output; n++)
        if (work->code->inputs[n].whole)
            return true;
    return false;
}

static bool reads_memory(const job *work) {
    for (int n = 0; n < work->output; n++)
        if (work->code->inputs[n].storage)
            return true;
    return false;
}

static assay_status run_packed(job *work) {
    packing packs = job_pack(work, &work->kept, PACK_OUTPUT | PACK_WITH_TAIL);
    int64_t count = axes_size(&work->kept);
    /* If all groups run at once, unrolling only takes longer to compile. */
    bool is_one_wave = count <= (int64_t)work->device->info.compute_units * RESIDENT_GROUPS *
                                    launch_group_size(work->device);
    launch plan;
    launch_begin_packed(&plan, work, KERNEL_MAP, &packs, is_one_wave ? 0 : BYTES_IN_FLIGHT);
    plan.variant.whole_tile =
        job_is_large(work, work->output) && (gathers(work) || !reads_memory(work));
    LAUNCH_ADD(&plan, count, packs.tail);
    plan.variant.rank = launch_add_axes(&plan, &work->kept);
    int64_t groups = divide_up(count, (int64_t)plan.variant.group * plan.variant.unroll);
    return launch_run(&plan, groups ? groups : 1);
}

/* Whether operand `n` has the same stride from the end of one row to the next as along a row. */
static bool moves_evenly(const job *work, int n) {
    const job_axis *axes = work->kept.at;
    for (int d = 1; d < work->kept.count; d++)
        if (axes[d - 1].stride[n] != axes[d].stride[n] * axes[d].extent)
            return false;
    return true;
}

static access_kind flat_access(const job *work, int n, int lanes, int64_t head, access_kind usual) {
    int64_t step = work->kept.at[work->kept.count - 1].stride[n];
    bool aligned = step == 1 && moves_evenly(work, n) && (work->start[n] + head) % lanes == 0;
    if (work->sizes[n] == 0)
        return usual == ACCESS_POSITION && aligned ? ACCESS_COUNTING : usual;
    if (aligned || step == 0)
        return usual;
    bool in_words = packs_in_words(work->sizes[n], lanes);
    return in_words && step == 1    ? ACCESS_LOOSE
           : in_words && step == -1 ? ACCESS_BACKWARD
                                    : ACCESS_STRIDED;
}

static assay_status run_flat(job *work, int lanes) {
    const job_axis *inner = axes_last(&work->kept);
    int64_t size = axes_size(&work->kept), head = -work->start[work->output] & (lanes - 1);
    int64_t packs = (size - head) / lanes;
    int rank = work->kept.count;
    launch plan;
    launch_begin_packed(&plan, work, KERNEL_MAP_FLAT, &(packing){.lanes = lanes, .axis = *inner},
                        0);
    for (int n = 0; n < work->output; n++) {
        access_kind usual = work->sizes[n] || work->code->inputs[n].whole
                                ? (access_kind)plan.variant.access[n]
                                : ACCESS_POSITION;
        plan.variant.access[n] = (int)flat_access(work, n, lanes, head, usual);
        plan.variant.marked |= moves_evenly(work, n) << n;
    }
    plan.variant.rank = rank;
    plan.variant.short_rows = inner->extent < lanes;
    job_axis fastest_first[ASSAY_MAX_RANK];
    for (int d = 0; d < rank; d++)
        fastest_first[d] = work->kept.at[rank - 1 - d];
    LAUNCH_ADD(&plan, size, head, packs);
    launch_add_spread(&plan, fastest_first, rank, rank);
    return launch_run(&plan, divide_up(packs, plan.variant.group));
}

assay_status map_run(job *work) {
    if (work->device->backend->serial_groups)
        return host_map_run(work);
    assay_status status;
    if (map_tiled(work, &status))
        return status;
    int lanes = widest_lanes(work, ~0U);
    /* A gather loads one element at a time anyway, so neighbouring items take neighbours. */
    bool is_flat = job_is_large(work, work->output) && !work->device->forced_width &&
                   (!gathers(work) || work->sizes[work->output] < WORD_BYTES) &&
                   packing_lanes(work, &work->kept, PACK_OUTPUT | PACK_WITH_TAIL) < lanes &&
                   axes_last(&work->kept)->stride[work->output] == 1 &&
                   moves_evenly(work, work->output);
    return is_flat ? run_flat(work, lanes) : run_packed(work);
}
