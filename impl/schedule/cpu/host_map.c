/* Elementwise work on the CPU. */
#include "schedule/cpu/host.h"

#include "schedule/cpu/host_tiling.h"

#include <stdlib.h>
#include <string.h>

enum {
    HOST_GROUP_ELEMENTS = 1 << 15,
    HOST_TILE = 64,
    HOST_SHORT_LOOP = 8,
    HOST_STRIP = 1024,
    DRAWS_A_BLOCK = 4,
};

static bool is_crossed(const job *work, int n, int axis) {
    const job_axis *inner = &work->kept.at[work->kept.count - 1];
    return work->sizes[n] && llabs(work->kept.at[axis].stride[n]) == 1 &&
           llabs(inner->stride[n]) > 1;
}

/* An axis along which some input is dense although the output is not, or -1. */
static int crossed_axis(const job *work) {
    for (int n = 0; n < work->output; n++)
        for (int d = 0; d < work->kept.count - 1; d++)
            if (is_crossed(work, n, d))
                return d;
    return -1;
}

static bool draws(const program *code) {
    bool found = false;
    for (int i = 0; i < code->instruction_count; i++)
        found |= code->instructions[i].kind == APPLY_FUNCTION &&
                 strncmp(scalar_function_at(code->instructions[i].which)->name, "_draw", 5) == 0;
    return found;
}

/* Whether each row starts a block of the generator, and goes through its draws in order. */
static bool draws_in_blocks(const job *work) {
    const axis_list *axes = &work->kept;
    bool fits = axes_size(axes) >= HOST_LARGE_POINTS && draws(work->code);
    for (int n = 0; n < work->output; n++) {
        if (work->sizes[n] || work->code->inputs[n].whole)
            continue;
        fits &= work->start[n] % DRAWS_A_BLOCK == 0 && axes->at[axes->count - 1].stride[n] == 1;
        for (int d = 0; d < axes->count - 1; d++)
            fits &= axes->at[d].stride[n] % DRAWS_A_BLOCK == 0;
    }
    return fits;
}

static assay_status run_rows(job *work) {
    bool in_blocks = draws_in_blocks(work);
    int crossed = crossed_axis(work);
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
        in_blocks = false;
    }
    width = clamp(columns.extent, 1, width);
    int64_t height = HOST_GROUP_ELEMENTS / width;
    launch plan;
    launch_begin(&plan, work, KERNEL_HOST_MAP, &columns);
    plan.variant.output_dense = columns.stride[work->output] == 1;
    plan.variant.unroll = in_blocks ? DRAWS_A_BLOCK : 0;
    launch_add_word(&plan, height);
    launch_add_word(&plan, width);
    launch_add_word(&plan, work->kept.count);
    launch_add_axis(&plan, &rows);
    launch_add_axis(&plan, &columns);
    launch_add_axes(&plan, &work->kept);
    return launch_run(&plan, divide_up(rows.extent, height) * divide_up(columns.extent, width) *
                                 axes_size(&work->kept));
}

static bool tiles_pay(const tiling *tiles) {
    job *work = tiles->work;
    /* In a tile, a lookup loads its elements one by one. Without tiles it copies whole rows, and a
     * short inner loop changes places with the outer one. */
    for (int n = 0; n < work->output; n++)
        if (work->code->inputs[n].whole &&
            (axes_last(&work->kept)->extent < HOST_SHORT_LOOP || crossed_axis(work) < 0))
            return false;
    return tiling_output_rank(tiles) >= tiles->run_rank &&
           (tiles->buffered || tiles->run_rank > 1 || crossed_axis(work) >= 0);
}

assay_status host_map_run(job *work) {
    tiling tiles;
    if (!tiling_make(work, &tiles) || !tiles_pay(&tiles))
        return run_rows(work);
    launch plan;
    launch_begin_tiled(&plan, &tiles, KERNEL_HOST_MAP_TILED);
    launch_add_tiling(&plan, &tiles);
    return launch_run(&plan, tiling_count(&tiles, 0, tiles.rank));
}
