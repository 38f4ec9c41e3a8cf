#include "expr/launch.h"

#include "core/error.h"
#include "expr/precompile.h"

#include <inttypes.h>
#include <string.h>

enum { PREFERRED_GROUP_SIZE = 256, OTHER_WORDS = 48 };

/* The most local memory that a work item uses, apart from tiles. Some compilers refuse to build a
 * kernel that uses too much, and then its limits cannot be queried. */
enum { LOCAL_BYTES_AN_ITEM = 128 };

int power_of_two_within(int64_t most) {
    return 1 << (31 - __builtin_clz((unsigned)clamp(most, 1, INT32_MAX)));
}

launch_budget launch_full_budget(const assay_device *device) {
    const assay_device_info *info = &device->info;
    int64_t most = clamp(info->local_memory_bytes / LOCAL_BYTES_AN_ITEM, 1, PREFERRED_GROUP_SIZE);
    return (launch_budget){power_of_two_within(clamp(info->max_group_size, 1, most)),
                           .local_bytes = info->local_memory_bytes};
}

int launch_group_size(const assay_device *device) {
    return device->budget.group_size;
}

int64_t launch_local_bytes(const assay_device *device) {
    return device->budget.local_bytes;
}

int launch_fitting_size(const assay_device *device, const kernel_limits *limits, int size) {
    int most = size > limits->items                                    ? limits->items
               : limits->local_bytes > device->info.local_memory_bytes ? size - 1
                                                                       : size;
    return most == size || most == 0 ? most : power_of_two_within(most);
}

static assay_status check_fit(assay_device *device, const kernel_limits *limits) {
    launch_budget *budget = &device->budget;
    int size = launch_fitting_size(device, limits, budget->group_size);
    if (size == budget->group_size)
        return ASSAY_OK;
    if (size == 0)
        return FAIL(ASSAY_ERROR_UNSUPPORTED,
                    "a kernel needs %" PRId64 " bytes of local memory, and %s has %" PRId64,
                    limits->local_bytes, device->info.id, device->info.local_memory_bytes);
    bool lacks_memory = budget->group_size <= limits->items;
    *budget = (launch_budget){size, budget->local_bytes / (lacks_memory ? 2 : 1), true};
    /* No message is set: the retry may succeed, and success must leave the last error alone. */
    return ASSAY_ERROR_UNSUPPORTED;
}

static access_kind access_along(const job *work, int n, const job_axis *inner) {
    if (work->sizes[n] == 0)
        return work->code->inputs[n].whole ? ACCESS_WHOLE : ACCESS_POSITION;
    if (inner && inner->stride[n] == 1)
        return ACCESS_DENSE;
    return inner && inner->stride[n] == 0 ? ACCESS_SAME : ACCESS_STRIDED;
}

void launch_begin(launch *plan, const job *work, kernel_form form, const job_axis *inner) {
    plan->work = work;
    plan->word_count = plan->extra_count = 0;
    plan->variant = (kernel_variant){.form = (int)form,
                                     .group = launch_group_size(work->device),
                                     .finishing = work->code->finishing,
                                     .scalar_count = work->code->scalar_count,
                                     .index_bits = work->wide_index ? 64 : 32};
    for (int n = 0; n < work->output; n++)
        plan->variant.access[n] = (int)access_along(work, n, inner);
    for (int i = 0; i < work->code->scalar_count; i++)
        launch_add_scalar(plan, work->code->scalars[i]);
    if (work->code->scalar_count == 0)
        launch_add_word(plan, 0);
    if (work->code->scalar_count == 0 && work->device->info.lacks_int64)
        launch_add_word(plan, 0);
    for (int n = 0; n <= work->output; n++)
        launch_add_word(plan, work->start[n]);
    for (int n = 0; n <= work->output; n++)
        launch_add_word(plan, inner ? inner->stride[n] : 0);
}

void launch_add_word(launch *plan, int64_t word) {
    plan->words[plan->word_count++] = word;
}

void launch_add_scalar(launch *plan, assay_scalar value) {
    scalar_to_words(value, &plan->words[plan->word_count]);
    plan->word_count += 2;
}

/* n / extent == (high32(n * multiplier) + n) >> shift, for every n below 2^31. */
int64_t divider_of(int64_t extent) {
    if (extent < 1 || extent > INT32_MAX)
        return 0;
    int64_t shift = 0;
    while ((INT64_C(1) << shift) < extent)
        shift++;
    int64_t multiplier = (((INT64_C(1) << shift) - extent) << 32) / extent + 1;
    return shift << 32 | multiplier;
}

int64_t launch_divider(const launch *plan, int64_t extent) {
    return plan->work->device->info.lacks_int64 ? clamp(extent, 1, INT32_MAX) : divider_of(extent);
}

void launch_add_axis(launch *plan, const job_axis *axis) {
    launch_add_word(plan, axis->extent);
    launch_add_word(plan, launch_divider(plan, axis->extent));
    for (int n = 0; n <= plan->work->output; n++)
        launch_add_word(plan, axis->stride[n]);
}

int launch_add_axes(launch *plan, const axis_list *axes) {
    bool pad = axes->count == 3 && !plan->work->device->backend->serial_groups;
    if (pad)
        launch_add_axis(plan, &(job_axis){.extent = 1});
    for (int d = 0; d < axes->count; d++)
        launch_add_axis(plan, &axes->at[d]);
    return axes->count + pad;
}

void launch_add_words(launch *plan, size_t count, const int64_t *words) {
    for (size_t i = 0; i < count; i++)
        launch_add_word(plan, words[i]);
}

void launch_add_spread(launch *plan, const job_axis *axes, int count, int rank) {
    int64_t points = 1;
    for (int d = 0; d < rank; d++) {
        job_axis jump = {.extent = points};
        for (int n = 0; n <= plan->work->output && d < count; n++)
            jump.stride[n] =
                axes[d].stride[n] - (d ? axes[d - 1].extent * axes[d - 1].stride[n] : 0);
        launch_add_axis(plan, &jump);
        points *= d < count ? axes[d].extent : 1;
    }
}

bool launch_has_room(const job *work, int axes) {
    int operands = work->output + 1;
    int words = 3 * operands + 2 * work->code->scalar_count + axes * (operands + 4) + OTHER_WORDS;
    return words <= MAX_LAUNCH_WORDS &&
           words * device_word_bytes(work->device) <= work->device->max_parameter_bytes;
}

static assay_status find_kernel(const launch *plan, const loaded_kernel **kernel) {
    assay_device *device = plan->work->device;
    const program *code = plan->work->code;
    kernel_key key;
    kernel_key_make(code, &plan->variant, &key);
    *kernel = kernel_cache_find(device, key.bytes, key.size);
    if (*kernel)
        return ASSAY_OK;

    blob source = {0};
    emit_kernel(device, code, &plan->variant, &source);
    assay_status status = source.failed ? fail_host_memory()
                                        : kernel_cache_add(device, key.bytes, key.size,
                                                           source.bytes, "entry", kernel);
    blob_free(&source);
    return status;
}

/* Packs the words as pairs of 32-bit values, and returns the number of pairs. */
static int pack_in_pairs(const launch *plan, int64_t *pairs) {
    uint32_t words[MAX_LAUNCH_WORDS] = {0};
    for (int i = 0; i < plan->word_count; i++)
        words[i] = (uint32_t)plan->words[i];
    memcpy(pairs, words, sizeof words);
    return (plan->word_count + 1) / 2;
}

assay_status launch_run(const launch *plan, int64_t groups) {
    assay_device *device = plan->work->device;
    if (groups > INT32_MAX)
        return FAIL(ASSAY_ERROR_UNSUPPORTED, "%" PRId64 " groups are too many for one launch",
                    groups);
    if (device->info.lacks_int64 && (plan->work->wide_index || !plan->work->narrows))
        return device_refuse_int64(device);
    if (device->precompiling) {
        precompile_note(device, plan->work->code, &plan->variant);
        return ASSAY_OK;
    }
    const loaded_kernel *kernel;
    assay_status status = find_kernel(plan, &kernel);
    if (status == ASSAY_OK)
        status = check_fit(device, &kernel->limits);
    if (status != ASSAY_OK)
        return status;
    void *buffers[MAX_KERNEL_BUFFERS];
    int count = plan->work->output + 1;
    memcpy(buffers, plan->work->buffers, (size_t)count * sizeof *buffers);
    for (int i = 0; i < plan->extra_count; i++)
        buffers[count++] = plan->extra_buffers[i];
    kernel_launch call = {.groups = groups,
                          .group_size = plan->variant.group,
                          .buffer_count = count,
                          .buffers = buffers,
                          .word_count = plan->word_count,
                          .words = plan->words};
    int64_t pairs[MAX_LAUNCH_WORDS / 2];
    if (device->info.lacks_int64) {
        call.word_count = pack_in_pairs(plan, pairs);
        call.words = pairs;
    }
    return device->backend->launch(device, kernel->handle, &call);
}
