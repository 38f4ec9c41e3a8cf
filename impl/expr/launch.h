/* Builds one kernel launch: the kernel's variant, and the values of its launch_t, which must be
 * added in the order of that struct's fields. */
#ifndef ASSAY_EXPR_LAUNCH_H
#define ASSAY_EXPR_LAUNCH_H

#include "expr/emit.h"
#include "expr/job.h"

/* Only kernels with one input take more than two extra buffers, so no kernel exceeds
 * MAX_KERNEL_BUFFERS. */
enum { MAX_LAUNCH_WORDS = 384, MAX_EXTRA_BUFFERS = 4 };

typedef struct {
    const job *work;
    kernel_variant variant;
    int extra_count;
    void *extra_buffers[MAX_EXTRA_BUFFERS]; /* parameters after the output */
    int word_count;
    int64_t words[MAX_LAUNCH_WORDS];
} launch;

/* Writes the operands_t. `inner` is the axis of the packs or of the inner loop, if there is one. */
void launch_begin(launch *plan, const job *work, kernel_form form, const job_axis *inner);
void launch_add_word(launch *plan, int64_t word);
void launch_add_scalar(launch *plan, assay_scalar value);
void launch_add_axis(launch *plan, const job_axis *axis);
/* Returns the rank for the variant. Padding lets similar ranks share a kernel. */
int launch_add_axes(launch *plan, const axis_list *axes);
void launch_add_words(launch *plan, size_t count, const int64_t *words);
#define LAUNCH_ADD(plan, ...)                                                                      \
    launch_add_words(plan, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t),                     \
                     (int64_t[]){__VA_ARGS__})
/* Adds `count` axes, fastest first, as spread() takes them, and pads them to `rank`. */
void launch_add_spread(launch *plan, const job_axis *axes, int count, int rank);
/* Whether the kernel's parameters have room for that many axes. program_lower reserves room only
 * for the simplest launch. */
bool launch_has_room(const job *work, int axes);
/* The constant that the kernels' divide_small() needs to divide by `extent`. */
int64_t launch_divider(const launch *plan, int64_t extent);
/* The same where there are 64-bit integers: a shift in the high half, and a multiplier. */
int64_t divider_of(int64_t extent);
/* Finds or builds the kernel, and queues it. */
assay_status launch_run(const launch *plan, int64_t groups);

/* The budget that a computation starts with. If the driver allows one of its kernels less,
 * launch_run fails and lowers the device's budget. */
launch_budget launch_full_budget(const assay_device *device);
/* The number of work items in every group of this computation. */
int launch_group_size(const assay_device *device);
int64_t launch_local_bytes(const assay_device *device);
int power_of_two_within(int64_t most);
/* `size` if the kernel can run with that group size; otherwise the next size to try, or 0 if
 * none. */
int launch_fitting_size(const assay_device *device, const kernel_limits *limits, int size);

#endif
