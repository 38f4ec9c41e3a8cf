/* Scans on the CPU. */
#include "ops/host.h"

enum {
    HOST_GROUP_TERMS = 1 << 15,
    HOST_LINES = 256,
    HOST_GROUPS = 64,
};

scan_strategy host_scan_strategy(job *work) {
    bool many_lines = runs_across(work) || axes_size(&work->reduced) < HOST_LINES;
    int64_t width = clamp(many_lines ? HOST_LINES : 1, 1, axes_last(&work->kept)->extent);
    return (scan_strategy){KERNEL_HOST_SCAN, 0, width,
                           HOST_GROUPS / divide_up(axes_size(&work->kept), width),
                           HOST_GROUP_TERMS / width};
}

assay_status host_scan_chunks(job *work, const scan_pass *pass) {
    int64_t lines = axes_size(&work->kept);
    job_axis columns = axes_take(&work->kept, work->kept.count - 1);
    launch plan;
    scan_launch_begin(&plan, work, pass, lines, &columns);
    plan.variant.lanes = HOST_LINES;
    launch_add_word(&plan, pass->way->width);
    launch_add_word(&plan, work->kept.count);
    launch_add_word(&plan, work->reduced.count);
    launch_add_axis(&plan, &columns);
    launch_add_axes(&plan, &work->kept);
    launch_add_axes(&plan, &work->reduced);
    return launch_run(&plan, axes_size(&work->kept) * divide_up(columns.extent, pass->way->width) *
                                 pass->splits->count);
}
