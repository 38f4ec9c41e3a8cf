/* The strategies for elementwise work. */
#include "expr/packing.h"
#include "ops/ops.h"

#include <stdlib.h>

enum {
    BYTES_IN_FLIGHT = 32,
    LARGE_TILE = 64,
    SMALL_TILE = 32,
    MIN_TILED_EXTENT = 16,
    MAX_TILE_BYTES = 34 * 1024, /* more would leave too few groups on a compute unit */
    HOST_GROUP_ELEMENTS = 1 << 15,
    HOST_TILE = 64,
    HOST_SHORT_LOOP = 8,
    HOST_STRIP = 1024,
};

static bool is_crossed(const job *work, int n, int axis) {
    const job_axis *inner = &work->kept.at[work->kept.count - 1];
    return work->sizes[n] && llabs(work->kept.at[axis].stride[n]) == 1 &&
           llabs(inner->stride[n]) > 1;
}

/* An axis along which some input is dense although the output is not, or -1. */
static int find_crossed_axis(const job *work) {
    for (int n = 0; n < work->output; n++)
        for (int d = 0; d < work->kept.count - 1; d++)
            if (is_crossed(work, n, d))
                return d;
    return -1;
}

/* 0 where tiles do not pay or do not fit. */
static int choose_tile(job *work, int crossed) {
    if (crossed < 0 || work->kept.at[crossed].extent < MIN_TILED_EXTENT ||
        axes_last(&work->kept)->extent < MIN_TILED_EXTENT)
        return 0;
    int bytes = 0;
    for (int n = 0; n < work->output; n++)
        bytes += is_crossed(work, n, crossed) ? work->sizes[n] : 0;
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
        if (is_crossed(work, n, crossed))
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

static assay_status run_on_host(job *work, int crossed) {
    bool has_rows = work->kept.count > 1;
    job_axis columns = axes_take(&work->kept, work->kept.count - 1);
    job_axis rows = axes_take(&work->kept, crossed >= 0 ? crossed : work->kept.count - 1);
    int64_t width = crossed >= 0 && rows.extent > HOST_SHORT_LOOP ? HOST_TILE
                    : crossed >= 0                                ? HOST_STRIP
                                                                  : HOST_GROUP_ELEMENTS;
    if (has_rows && columns.extent < HOST_SHORT_LOOP && rows.extent > columns.extent) {
        /* Loop down the long side, in strips that stay in the cache between passes. */
        job_axis longer = rows;
        rows = columns;
        columns = longer;
        width = HOST_STRIP;
    }
    width = clamp(columns.extent, 1, width);
    int64_t height = HOST_GROUP_ELEMENTS / width;
    launch plan;
    launch_begin(&plan, work, KERNEL_HOST_MAP, &columns);
    plan.variant.output_dense = columns.stride[work->output] == 1;
    launch_add_word(&plan, height);
    launch_add_word(&plan, width);
    launch_add_word(&plan, work->kept.count);
    launch_add_axis(&plan, &rows);
    launch_add_axis(&plan, &columns);
    launch_add_axes(&plan, &work->kept);
    return launch_run(&plan, divide_up(rows.extent, height) * divide_up(columns.extent, width) *
                                 axes_size(&work->kept));
}

assay_status map_run(job *work) {
    int crossed = find_crossed_axis(work);
    if (work->device->backend->serial_groups)
        return run_on_host(work, crossed);
    int tile = choose_tile(work, crossed);
    return tile ? run_tiled(work, crossed, tile) : run_packed(work);
}
