/* A stable radix sort of rows, one byte in each pass. A pass counts each tile's digits, scans the
 * counts, and moves the values. Where groups can wait for each other, moving does all three. */
#include "expr/launch.h"
#include "ops/lookup.h"
#include "ops/sort.h"

enum {
    DIGITS = 256,
    LONG_ROW = 1 << 13,
    MIN_LENGTH = (1 << 11) + 1, /* where there are enough rows to fill the device */
    MAX_CHAINED_LENGTH = (1 << 30) - 1,
    RESIDENT_GROUPS = 2,
    UNROLL_STEP = 8,
    MAX_VALUES_AN_ITEM = 32,
    FEW_VALUES_AN_ITEM = 16, /* leave registers for one more resident group */
    MAX_BYTES_AN_ITEM = 128,
    OTHER_LOCAL_BYTES = 15 << 10, /* beside the tile, in kernels/gpu/radix_move.h */
    HOST_TILE = 1 << 17,
    HOST_GROUPS = 256, /* for whole rows; each needs a spare row */
    HOST_MIN_GROUP_VALUES = 1 << 13,
};

typedef enum { COUNT_TILE, MOVE_TILE, SORT_ROWS } radix_task; /* as in kernels/cpu/host_radix.h */

typedef struct {
    job work; /* its program gives the keys */
    bool on_host, is_chained, with_columns;
    int unroll, first_shift, passes;
    int64_t rows, length, tiles;
    assay_array *table, *row_counts;
} radix_sort;

static int values_an_item(const assay_array *values, bool with_columns) {
    const assay_device_info *info = &values->device->info;
    int64_t bytes = (int64_t)(assay_dtype_size(values->dtype) + with_columns * sizeof(uint32_t));
    int64_t room = clamp((launch_local_bytes(values->device) - OTHER_LOCAL_BYTES) / DIGITS, 0,
                         MAX_BYTES_AN_ITEM);
    int64_t needed =
        divide_up(values->shape.extent[values->shape.rank - 1], (int64_t)DIGITS * UNROLL_STEP) *
        UNROLL_STEP;
    return (int)clamp(clamp(room / bytes, 1, needed), 1, info->is_gpu ? MAX_VALUES_AN_ITEM : 4);
}

bool radix_suits(const assay_array *values) {
    int64_t length = values->shape.extent[values->shape.rank - 1];
    bool fills_device = shape_size(&values->shape) * (int64_t)assay_dtype_size(values->dtype) >=
                        large_array_bytes(values->device);
    if (length > INT32_MAX || shape_size(&values->shape) == 0)
        return false;
    return values->device->backend->serial_groups ||
           (launch_group_size(values->device) == DIGITS &&
            length >= (fills_device ? MIN_LENGTH : LONG_ROW) && values_an_item(values, true) > 1);
}

static void *memory_of(const assay_array *x) {
    return x ? x->storage->memory : NULL;
}

static void begin_launch(launch *plan, radix_sort *sort, kernel_form form, const assay_array *from,
                         const assay_array *to) {
    job *work = &sort->work;
    work->buffers[0] = memory_of(from);
    work->buffers[1] = memory_of(to);
    work->start[0] = from->layout.offset;
    work->start[1] = to->layout.offset;
    launch_begin(plan, work, form, NULL);
    plan->variant.lanes = 1;
}

static void add_buffers(launch *plan, const assay_array *first, const assay_array *second,
                        const sorted_runs *from, const sorted_runs *to) {
    const assay_array *arrays[] = {first, second, from->columns, to->columns};
    for (int i = 0; i < MAX_EXTRA_BUFFERS; i++)
        plan->extra_buffers[plan->extra_count++] = memory_of(arrays[i]);
}

/* `spare` is for SORT_ROWS. */
static assay_status run_on_host(radix_sort *sort, radix_task task, int pass,
                                const sorted_runs *from, const sorted_runs *to,
                                const assay_array *spare) {
    int64_t span = task == SORT_ROWS ? divide_up(sort->rows, spare->shape.extent[0]) : HOST_TILE;
    launch plan;
    begin_launch(&plan, sort, KERNEL_HOST_RADIX, from->values, to->values);
    plan.variant.columns = sort->with_columns;
    add_buffers(&plan, spare, sort->table, from, to);
    LAUNCH_ADD(&plan, task, sort->length, sort->rows, span, sort->first_shift + 8 * pass,
               sort->first_shift + 8 * sort->passes,
               from->columns ? from->columns->layout.offset : 0,
               to->columns ? to->columns->layout.offset : 0);
    return launch_run(&plan,
                      task == SORT_ROWS ? divide_up(sort->rows, span) : sort->rows * sort->tiles);
}

static assay_status run_pass(radix_sort *sort, radix_task task, int pass, const sorted_runs *from,
                             const sorted_runs *to) {
    if (sort->on_host)
        return run_on_host(sort, task, pass, from, to, NULL);
    bool is_last = pass == sort->passes - 1;
    launch plan;
    if (task == COUNT_TILE) {
        begin_launch(&plan, sort, KERNEL_RADIX_COUNT, from->values,
                     sort->is_chained ? sort->row_counts : sort->table);
    } else {
        begin_launch(&plan, sort, KERNEL_RADIX_MOVE, from->values, to->values);
        plan.variant.resident =
            RESIDENT_GROUPS + (!sort->with_columns && sort->unroll <= FEW_VALUES_AN_ITEM);
        plan.variant.columns = sort->with_columns ? 1 + is_last : 0;
        add_buffers(&plan, sort->table, sort->row_counts, from, to);
    }
    plan.variant.unroll = sort->unroll;
    plan.variant.across = sort->is_chained;
    LAUNCH_ADD(&plan, sort->length, sort->rows, sort->first_shift + 8 * pass, pass, is_last,
               to->columns ? to->columns->layout.offset : 0);
    launch_add_axis(&plan, &(job_axis){.extent = sort->tiles});
    return launch_run(&plan, sort->rows * sort->tiles);
}

static void clear(recipe *r, const assay_array *x) {
    if (r->status == ASSAY_OK && !r->device->precompiling)
        recipe_check(r, r->device->backend->fill(r->device, memory_of(x), 0,
                                                 (size_t)shape_size(&x->shape) * sizeof(uint32_t)));
}

/* `last` is where the last pass writes. The passes before it take turns with one spare array. */
static void sort_in_tiles(recipe *r, radix_sort *sort, assay_array *values,
                          const sorted_runs *last) {
    const array_shape *shape = &values->shape;
    sorted_runs from = {values, NULL}, turns[2] = {*last, *last};
    if (sort->passes > 1)
        turns[1].values = allocated(r, values->dtype, shape);
    if (sort->with_columns && sort->passes > 1)
        turns[1].columns = allocated(r, sort->on_host ? ASSAY_I64 : ASSAY_U32, shape);
    if (sort->with_columns && sort->passes > 2 && !sort->on_host)
        turns[0].columns = allocated(r, ASSAY_U32, shape);
    array_shape by_tile = {2, {sort->rows, DIGITS * sort->tiles}};
    if (sort->is_chained) {
        by_tile = (array_shape){2, {1 + sort->rows * sort->tiles, DIGITS}};
        sort->row_counts =
            allocated(r, ASSAY_U32, &(array_shape){3, {sort->passes, sort->rows, DIGITS}});
        clear(r, sort->row_counts);
    }
    assay_array *counts = allocated(r, ASSAY_U32, &by_tile);
    assay_array *ends = sort->is_chained ? counts : allocated(r, ASSAY_U32, &by_tile);
    if (sort->is_chained)
        clear(r, ends);
    for (int pass = 0; pass < sort->passes && r->status == ASSAY_OK; pass++) {
        const sorted_runs *to =
            pass == sort->passes - 1 ? last : &turns[(sort->passes - 1 - pass) % 2];
        sort->table = counts;
        if (pass == 0 || !sort->is_chained)
            recipe_check(r, run_pass(sort, COUNT_TILE, pass, &from, to));
        if (!sort->is_chained)
            assign(r, ends, MAKE(r, assay_cumulative, "sum", counts, &(int){1}, ASSAY_U32, false));
        sort->table = ends;
        if (r->status == ASSAY_OK)
            recipe_check(r, run_pass(sort, MOVE_TILE, pass, &from, to));
        from = *to;
    }
}

static void sort_whole_rows(recipe *r, radix_sort *sort, assay_array *values,
                            const sorted_runs *to) {
    int64_t groups = clamp(shape_size(&values->shape) / HOST_MIN_GROUP_VALUES, 1, HOST_GROUPS);
    array_shape rows = {2, {clamp(groups, 1, sort->rows), sort->length}};
    assay_array *spare = allocated(r, values->dtype, &rows);
    sorted_runs from = {values, sort->with_columns ? allocated(r, ASSAY_I64, &rows) : NULL};
    if (r->status == ASSAY_OK)
        recipe_check(r, run_on_host(sort, SORT_ROWS, 0, &from, to, spare));
}

assay_array *radix_sorted(recipe *r, assay_array *values, assay_array *keys, bool with_columns,
                          assay_array *target) {
    const array_shape *shape = &values->shape;
    const backend *kind = r->device->backend;
    radix_sort sort = {.on_host = kind->serial_groups,
                       .with_columns = with_columns,
                       .unroll = values_an_item(values, with_columns),
                       .first_shift = unused_key_bits(values->dtype) / 8 * 8,
                       .length = shape->extent[shape->rank - 1]};
    sort.passes = (int)assay_dtype_size(dtype_arithmetic(values->dtype)) - sort.first_shift / 8;
    sort.is_chained =
        !sort.on_host && device_groups_cooperate(r->device) && sort.length <= MAX_CHAINED_LENGTH;
    sort.rows = shape_size(shape) / sort.length;
    sort.tiles = divide_up(sort.length, sort.on_host ? HOST_TILE : (int64_t)DIGITS * sort.unroll);
    assay_array *result =
        layout_is_dense(&target->layout, shape) ? target : allocated(r, target->dtype, shape);
    sorted_runs last = {with_columns ? allocated(r, values->dtype, shape) : result,
                        with_columns ? result : NULL};
    program code;
    if (r->status != ASSAY_OK || !recipe_check(r, program_lower(keys, shape, &code)))
        return NULL;
    job_make(&code, shape, 0, false, last.values, &sort.work);
    sort.work.wide_index |= shape_size(shape) > INT32_MAX / 4; /* rows are padded to whole tiles */
    (sort.on_host && sort.tiles == 1 ? sort_whole_rows : sort_in_tiles)(r, &sort, values, &last);
    return r->status == ASSAY_OK ? result : NULL;
}
