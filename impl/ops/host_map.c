/* Elementwise work on the CPU. */
#include "ops/host.h"

enum {
    HOST_GROUP_ELEMENTS = 1 << 15,
    HOST_TILE = 64,
    HOST_SHORT_LOOP = 8,
    HOST_STRIP = 1024,
};

assay_status host_map_run(job *work) {
    int crossed = job_crossed_axis(work);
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
