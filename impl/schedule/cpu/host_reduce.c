/* Reductions on the CPU. */
#include "schedule/cpu/host.h"

#include "schedule/cpu/host_tiling.h"

#include <stdlib.h>

enum {
    HOST_GROUP_TERMS = 1 << 15,
    HOST_MAX_SPLITS = 256,
    HOST_MIN_GROUPS = 64,
    HOST_ALONG_BYTES = 128,
    HOST_MIN_LANES = 32, /* GCC unrolls a loop of fewer, and then vectorises the wrong loop */
    HOST_ACROSS_BYTES = 32 << 10,
    HOST_ROWS_AT_ONCE = 4,
    HOST_STREAMS = 16, /* as many as a processor's prefetcher follows at once */
    HOST_STRIP_BYTES = 1024,
    HOST_SHORT_LOOP = 16,
    HOST_VECTOR_BYTES = 64,
    HOST_LONG_RUN_BYTES = 512,
};

/* The number of splits for `blocks` blocks of `width` outputs. It does not depend on the number of
 * threads, so neither does the result. */
static int64_t wanted_splits(job *work, int64_t blocks, int64_t width) {
    int64_t worthwhile = axes_size(&work->reduced) * width / HOST_GROUP_TERMS;
    return clamp(HOST_MAX_SPLITS / blocks, 1, clamp(worthwhile, 1, max_splits(work)));
}

/* Prefers wide blocks, which read long stretches of each row, but narrows them if there would be
 * too few groups. */
static int64_t width_across(job *work, int lanes) {
    int64_t columns = axes_last(&work->kept)->extent;
    int64_t blocks = divide_up(HOST_MIN_GROUPS, max_splits(work));
    int64_t least = HOST_STRIP_BYTES / narrowest_size(work);
    int64_t width = clamp(divide_up(axes_size(&work->kept), blocks), least, lanes);
    width = divide_up(columns, divide_up(columns, width));
    return clamp(divide_up(width, HOST_VECTOR_BYTES) * HOST_VECTOR_BYTES, 1, lanes);
}

/* Enough lanes for two vectors of totals, and for one vector of the narrowest input. */
static int lanes_along(const job *work) {
    int of_totals = HOST_ALONG_BYTES / work->sizes[work->output];
    int of_inputs = HOST_VECTOR_BYTES / narrowest_size(work);
    return (int)clamp(of_totals > of_inputs ? of_totals : of_inputs, HOST_MIN_LANES, INT32_MAX);
}

static assay_status run_rows(job *work, const combiner *how) {
    int64_t columns_extent = axes_last(&work->kept)->extent;
    int64_t run = axes_last(&work->reduced)->extent;
    /* A very short inner loop costs more than a stride does. */
    bool across = runs_across(work) ? columns_extent >= HOST_SHORT_LOOP || run < columns_extent
                                    : run < HOST_SHORT_LOOP && columns_extent > run;
    int lanes = across ? HOST_ACROSS_BYTES / work->sizes[work->output] : lanes_along(work);
    int64_t outputs = axes_size(&work->kept);
    int64_t terms = axes_size(&work->reduced);
    int64_t width = across              ? width_across(work, lanes)
                    : runs_across(work) ? HOST_SHORT_LOOP
                                        : divide_up(HOST_GROUP_TERMS, terms);
    width = clamp(columns_extent, 1, width);
    int64_t blocks = outputs / columns_extent * divide_up(columns_extent, width);
    splitting splits;
    cut_terms(&splits, work, terms, wanted_splits(work, blocks, width),
              across ? HOST_ROWS_AT_ONCE : MIN_SPAN);
    assay_status status = redirect_to_partials(work, 1, &splits);
    if (status != ASSAY_OK)
        return status;

    job_axis columns = axes_take(&work->kept, work->kept.count - 1);
    launch plan;
    launch_begin(&plan, work, KERNEL_HOST_REDUCE, across ? &columns : axes_last(&work->reduced));
    plan.variant.across = across;
    plan.variant.lanes = lanes;
    if (across && outputs * terms >= HOST_LARGE_POINTS)
        plan.variant.unroll = (int)clamp(terms, 1, HOST_ROWS_AT_ONCE);
    int64_t strip = terms > HOST_STREAMS ? width : HOST_STRIP_BYTES / narrowest_size(work);
    add_reduction(&plan, how);
    LAUNCH_ADD(&plan, terms, width, clamp(strip, 1, width), blocks, splits.span, outputs,
               work->kept.count, work->reduced.count);
    launch_add_axis(&plan, &columns);
    launch_add_axes(&plan, &work->kept);
    launch_add_axes(&plan, &work->reduced);
    return run_both_passes(&plan, blocks, &splits, how);
}

static assay_status run_tiled(const tiling *tiles, const combiner *how) {
    job *work = tiles->work;
    int64_t blocks = tiling_count(tiles, tiles->reduced_rank, tiles->rank);
    int64_t steps = tiling_count(tiles, 0, tiles->reduced_rank);
    int64_t width = tiling_points(tiles, tiles->reduced_rank, tiles->rank);
    splitting splits;
    cut_terms(&splits, work, steps, wanted_splits(work, blocks, width), 1);
    assay_status status = redirect_to_partials(work, 1, &splits);
    if (status != ASSAY_OK)
        return status;

    launch plan;
    launch_begin_tiled(&plan, tiles, KERNEL_HOST_REDUCE_TILED);
    add_reduction(&plan, how);
    LAUNCH_ADD(&plan, blocks, steps, splits.span, axes_size(&work->kept), tiles->reduced_rank,
               tiling_totals(tiles), tiling_output_rank(tiles));
    launch_add_tiling(&plan, tiles);
    return run_both_passes(&plan, blocks, &splits, how);
}

/* Whether the leader's fastest axis is long, and no other input has a larger stride along it. */
static bool has_long_rows(job *work) {
    const job_axis *inner = axes_last(runs_across(work) ? &work->kept : &work->reduced);
    bool is_long = inner->extent * narrowest_size(work) >= HOST_LONG_RUN_BYTES;
    for (int n = 0; n < work->output; n++)
        is_long &= !work->sizes[n] ||
                   llabs(inner->stride[n]) <= clamp(inner->stride[work->leader], 1, INT64_MAX);
    return is_long;
}

assay_status host_reduce_run(job *work, const combiner *how) {
    tiling tiles;
    return !has_long_rows(work) && tiling_make(work, &tiles) ? run_tiled(&tiles, how)
                                                             : run_rows(work, how);
}
