/* Reductions on the CPU. */
#include "ops/host.h"

enum {
    HOST_GROUP_TERMS = 1 << 15,
    HOST_MAX_SPLITS = 256,
    HOST_ALONG_BYTES = 128,
    HOST_ACROSS_LANES = 1024,
    HOST_SHORT_LOOP = 16,
};

assay_status host_reduce_run(job *work, const combiner *how) {
    int64_t columns_extent = axes_last(&work->kept)->extent;
    int64_t run = axes_last(&work->reduced)->extent;
    /* A very short inner loop costs more than a stride does. */
    bool across = runs_across(work) ? columns_extent >= HOST_SHORT_LOOP || run < columns_extent
                                    : run < HOST_SHORT_LOOP && columns_extent > run;
    int64_t outputs = axes_size(&work->kept);
    int64_t terms = axes_size(&work->reduced);
    int64_t width = across              ? HOST_ACROSS_LANES
                    : runs_across(work) ? HOST_SHORT_LOOP
                                        : divide_up(HOST_GROUP_TERMS, terms);
    width = clamp(columns_extent, 1, width);
    int64_t blocks = outputs / columns_extent * divide_up(columns_extent, width);
    int64_t min_span = clamp(HOST_GROUP_TERMS / width, MIN_SPAN, HOST_GROUP_TERMS);
    splitting splits;
    cut_terms(&splits, terms, clamp(HOST_MAX_SPLITS / blocks, 1, terms / min_span), MIN_SPAN);
    assay_status status = redirect_to_partials(work, 1, &splits);
    if (status != ASSAY_OK)
        return status;

    job_axis columns = axes_take(&work->kept, work->kept.count - 1);
    launch plan;
    launch_begin(&plan, work, KERNEL_HOST_REDUCE, across ? &columns : axes_last(&work->reduced));
    plan.variant.across = across;
    plan.variant.lanes = across ? HOST_ACROSS_LANES : HOST_ALONG_BYTES / work->sizes[work->output];
    add_reduction(&plan, how);
    const int64_t fields[] = {
        terms, width, blocks, splits.span, outputs, work->kept.count, work->reduced.count};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        launch_add_word(&plan, fields[i]);
    launch_add_axis(&plan, &columns);
    launch_add_axes(&plan, &work->kept);
    launch_add_axes(&plan, &work->reduced);
    return run_both_passes(&plan, blocks, &splits, how);
}
