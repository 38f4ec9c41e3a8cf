/* The strategies for an expression with reductions inside it, all along the same rows. */
#include "expr/packing.h"
#include "schedule/splitting.h"

enum {
    MAX_LENGTH = 1 << 22, /* so that no item or lane adds up more terms than a span has */
    HOST_MIN_LENGTH = 32,
    HOST_LANES = 32,
    HOST_GROUP_POINTS = 1 << 15,
    HOST_MIN_ROWS = 32,
    MAX_HELD_REGISTERS = 96, /* that an item may fill with its share of a row */
    REGISTERS_A_GROUP = 48 << 10,
    EASY_REGISTERS = 35, /* more than these leave room for fewer groups */
    OTHER_REGISTERS = 45,
    STAGE_COST = 3,    /* of joining a team's totals, counted in values */
    GROUP_COST = 8192, /* a group of this size would halve the speed, by waiting at barriers */
    MAX_PAIRED_REGISTERS = 32 << 10, /* a group with more has a compute unit to itself */
    FEWEST_OTHER_REGISTERS = 4,
    MIN_RUN_BYTES = 32,
    FULL_RUN_BYTES = 128,
    STREAMED_PACKS = 8,
    GROUPS_PER_UNIT = 2,
};

/* Nothing loads while a lone group waits at its barriers. */
static const double lone_group_speed = 0.8;

typedef struct {
    int group;
    int64_t team, width;
    int unroll;
    bool is_held;
} row_layout;

static bool writes_rows(const job *work) {
    return work->reduced.at[0].stride[work->output] != 0;
}

/* The inputs that differ in every point, unlike a row of weights. */
static int marked_inputs(const job *work) {
    int marked = 0;
    for (int n = 0; n < work->output; n++)
        for (int d = 0; d < work->kept.count; d++)
            marked |=
                (work->sizes[n] && work->reduced.at[0].stride[n] && work->kept.at[d].stride[n])
                << n;
    return marked;
}

static int words_a_point(const job *work) {
    int words = 0;
    for (int n = 0; n < work->output; n++)
        words += marked_inputs(work) >> n & 1 ? (int)divide_up(work->sizes[n], WORD_BYTES) : 0;
    return words ? words : 1;
}

static double share_of(int64_t part, int64_t whole) {
    return part < whole ? (double)part / (double)whole : 1;
}

/* Each pack also keeps its place in registers. */
static int64_t held_registers(const job *work, int unroll, int lanes) {
    return (int64_t)unroll * lanes * words_a_point(work) + 3 * unroll / 2;
}

/* An estimate of the speed, from idle items, idle compute units, short runs of memory, the cost of
 * the stages, and how few groups fit on a unit. */
static double merit(const job *work, const row_layout *way, int lanes, bool across) {
    int64_t packs = work->reduced.at[0].extent / lanes, rows = axes_size(&work->kept);
    int64_t values = (int64_t)way->unroll * lanes, held = held_registers(work, way->unroll, lanes);
    int64_t pack_bytes = (int64_t)lanes * clamp(work->sizes[work->leader], 1, INT32_MAX);
    int64_t run_bytes = (across ? way->width : way->team) * pack_bytes;
    int64_t longest_run = (across ? rows : packs) * pack_bytes;
    return share_of(packs * way->width, (int64_t)way->unroll * way->group) *
           share_of(divide_up(rows, way->width),
                    (int64_t)work->device->info.compute_units * GROUPS_PER_UNIT) *
           share_of(run_bytes, clamp(longest_run, 1, MIN_RUN_BYTES)) *
           share_of(run_bytes + FULL_RUN_BYTES, 2 * (int64_t)FULL_RUN_BYTES) *
           share_of(values, values + STAGE_COST) *
           share_of(EASY_REGISTERS + OTHER_REGISTERS, held + OTHER_REGISTERS) *
           share_of(GROUP_COST, GROUP_COST + way->group) *
           (way->group * (held + FEWEST_OTHER_REGISTERS) > MAX_PAIRED_REGISTERS ? lone_group_speed
                                                                                : 1);
}

/* Long rows need large groups, which only some compilers are sure to allow. */
static int largest_group(const job *work) {
    const assay_device *device = work->device;
    int64_t slot_bytes = 0;
    for (const instruction *step = work->code->instructions;
         step < work->code->instructions + work->code->instruction_count; step++)
        slot_bytes += step->kind == APPLY_REDUCTION ? (int64_t)assay_dtype_size(step->dtype) : 0;
    return device->backend->fits_any_group && job_is_large(work, work->leader)
               ? power_of_two_within(
                     clamp(launch_local_bytes(device) / clamp(slot_bytes, 1, INT32_MAX), 1,
                           device->info.max_group_size))
               : launch_group_size(device);
}

/* Only a large job on a GPU is worth a kernel of its own for each layout. */
static bool is_tuned(const job *work) {
    return work->device->info.is_gpu && job_is_large(work, work->leader);
}

static row_layout choose_layout(const job *work, int lanes, bool across) {
    int64_t packs = work->reduced.at[0].extent / lanes;
    bool is_gpu = work->device->info.is_gpu;
    int largest = largest_group(work);
    row_layout best = {largest, largest, 1, is_gpu ? STREAMED_PACKS : 1, false};
    double best_merit = 0;
    int smallest = launch_group_size(work->device);
    for (int group = smallest; group <= largest; group += (int)divide_up(smallest, 2)) {
        int64_t most = clamp(REGISTERS_A_GROUP / group, 1, MAX_HELD_REGISTERS);
        for (int unroll = is_tuned(work) ? 1 : 2;
             is_gpu ? held_registers(work, unroll, lanes) <= most : unroll == 2;
             unroll = is_tuned(work) ? unroll + 1 : 4 * unroll) {
            int64_t team = divide_up(packs, unroll);
            row_layout way = {group, team, group / team, unroll, true};
            /* Several rows in a large group would only wait for each other. */
            bool fits = team <= group && (across ? way.width >= MIN_RUN_BYTES / WORD_BYTES
                                                 : way.width == 1 || group == smallest);
            if (fits && merit(work, &way, lanes, across) > best_merit) {
                best = way;
                best_merit = merit(work, &way, lanes, across);
            }
        }
    }
    return best;
}

static bool run_on_host(job *work, assay_status *status) {
    const job_axis *along = work->reduced.at;
    int64_t rows = axes_size(&work->kept);
    if (runs_across(work) || along->extent < HOST_MIN_LENGTH ||
        (rows < HOST_MIN_ROWS && along->extent > HOST_GROUP_POINTS))
        return false;
    int64_t height = divide_up(HOST_GROUP_POINTS, along->extent);
    launch plan;
    launch_begin(&plan, work, KERNEL_HOST_ROWS, along);
    plan.variant.lanes = HOST_LANES;
    plan.variant.columns = writes_rows(work);
    plan.variant.output_dense = along->stride[work->output] == 1;
    LAUNCH_ADD(&plan, rows, height, work->kept.count);
    launch_add_axis(&plan, along);
    launch_add_axes(&plan, &work->kept);
    *status = launch_run(&plan, divide_up(rows, height));
    return true;
}

bool rows_run(job *work, assay_status *status) {
    if (work->reduced.count > 1 || work->reduced.at[0].extent > MAX_LENGTH)
        return false;
    if (work->device->backend->serial_groups)
        return run_on_host(work, status);
    bool across = runs_across(work);
    unsigned flags = PACK_AT_MOST_16 | (writes_rows(work) ? PACK_OUTPUT : 0);
    row_layout way = choose_layout(work, packing_lanes(work, &work->reduced, flags), across);
    int64_t rows = axes_size(&work->kept);
    if (!way.is_held &&
        (across || rows < (int64_t)work->device->info.compute_units * GROUPS_PER_UNIT))
        return false;

    int marked = marked_inputs(work);
    bool is_fixed = way.is_held && is_tuned(work);
    packing packs = job_pack(work, &work->reduced, flags);
    launch plan;
    launch_begin_packed(&plan, work, KERNEL_ROWS, &packs, 0);
    for (int n = 0; n < work->output; n++)
        if (work->sizes[n] && packs.axis.stride[n] == 0)
            plan.variant.access[n] = ACCESS_SAME;
        else if (work->sizes[n] && packs.axis.stride[n] == 1 && is_fixed)
            plan.variant.access[n] = ACCESS_DENSE;
    plan.variant.tile = is_fixed ? (int)way.team : 0;
    plan.variant.output_dense = is_fixed && packs.axis.stride[work->output] == 1;
    plan.variant.group = way.group;
    plan.variant.unroll = way.unroll;
    plan.variant.whole_tile = way.is_held;
    plan.variant.across = across;
    plan.variant.marked = marked;
    plan.variant.columns = writes_rows(work);
    LAUNCH_ADD(&plan, rows, way.team, way.width,
               launch_divider(&plan, across ? way.width : way.team));
    launch_add_axis(&plan, work->reduced.at);
    plan.variant.rank = launch_add_axes(&plan, &work->kept);
    *status = launch_run(&plan, divide_up(rows, way.width));
    return true;
}
