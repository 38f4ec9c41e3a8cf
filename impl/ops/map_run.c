/* The strategies for elementwise work. */
#include "expr/packing.h"
#include "ops/host.h"

enum {
    BYTES_IN_FLIGHT = 32,
    LARGE_TILE = 64,
    SMALL_TILE = 32,
    MIN_TILED_EXTENT = 16,
    MAX_TILE_BYTES = 34 * 1024, /* more would leave too few groups on a compute unit */
};

/* 0 where tiles do not pay or do not fit. */
static int choose_tile(job *work, int crossed) {
    if (crossed < 0 || work->kept.at[crossed].extent < MIN_TILED_EXTENT ||
        axes_last(&work->kept)->extent < MIN_TILED_EXTENT)
        return 0;
    int bytes = 0;
    for (int n = 0; n < work->output; n++)
        bytes += job_is_crossed(work, n, crossed) ? work->sizes[n] : 0;
    const assay_device_info *info = &work->device->info;
    int64_t room = clamp(info->local_memory_bytes, 0, MAX_TILE_BYTES);
    for (int tile = info->is_gpu ? LARGE_TILE : SMALL_TILE; tile >= SMALL_TILE; tile /= 2)
        if ((int64_t)tile * (tile + 1) * bytes <= room && tile <= launch_group_size(work->device))
            return tile;
    return 0;
}

static assay_status run_tiled(job *work, int crossed, int tile) {
    launch plan;
    launch_begin(&plan, work, KERNEL_MAP_TILED, NULL);
    plan.variant.tile = tile;
    for (int n = 0; n < work->output; n++)
        if (job_is_crossed(work, n, crossed))
            plan.variant.access[n] = ACCESS_CROSSED;
    job_axis columns = axes_take(&work->kept, work->kept.count - 1);
    job_axis rows = axes_take(&work->kept, crossed);
    job_axis tile_rows = {.extent = divide_up(rows.extent, tile)};
    job_axis tile_columns = {.extent = divide_up(columns.extent, tile)};
    launch_add_axis(&plan, &rows);
    launch_add_axis(&plan, &columns);
    launch_add_axis(&plan, &tile_rows);
    launch_add_axis(&plan, &tile_columns);
    plan.variant.rank = launch_add_axes(&plan, &work->kept);
    return launch_run(&plan, tile_rows.extent * tile_columns.extent * axes_size(&work->kept));
}

static assay_status run_packed(job *work) {
    packing packs = job_pack(work, &work->kept, PACK_OUTPUT | PACK_WITH_TAIL);
    launch plan;
    launch_begin_packed(&plan, work, KERNEL_MAP, &packs, BYTES_IN_FLIGHT);
    int64_t count = axes_size(&work->kept);
    launch_add_word(&plan, count);
    launch_add_word(&plan, packs.tail);
    plan.variant.rank = launch_add_axes(&plan, &work->kept);
    int64_t groups = divide_up(count, (int64_t)plan.variant.group * plan.variant.unroll);
    return launch_run(&plan, groups ? groups : 1);
}

assay_status map_run(job *work) {
    int crossed = job_crossed_axis(work);
    if (work->device->backend->serial_groups)
        return host_map_run(work);
    int tile = choose_tile(work, crossed);
    return tile ? run_tiled(work, crossed, tile) : run_packed(work);
}
