/* Large reductions whose rows do not allow wide loads. */
#include "schedule/gpu/local_tiling.h"
#include "schedule/splitting.h"

enum {
    TILE_BYTES = 16 << 10, /* as much as a group has in flight to its registers */
    ASYNC_TILE_BYTES = 24 << 10,
    GROUPS_PER_UNIT = 24,
    MIN_WIDTH = 32,
    WHOLE_TILE_OUTPUTS = 2, /* the fewest outputs for each work item */
};

typedef struct {
    tiling tiles;
    bool whole;           /* a tile has all the terms of its outputs */
    const tile_axis *cut; /* the reduced axis that a tile covers only in part, or NULL */
    int64_t outputs;      /* in one tile */
} reduction_tiles;

static int64_t even_part(int64_t extent, int64_t most, int64_t lanes) {
    int64_t part = divide_up(extent, divide_up(extent, clamp(most, 1, extent)));
    int64_t aligned = divide_up(part, lanes) * lanes;
    return aligned <= most && aligned <= extent ? aligned : part;
}

/* Grows the tile along the axes in memory order, up to `points` points and, unless the tile is
 * whole, `width` outputs. */
static void shape_tile(reduction_tiles *t, int64_t points, int64_t width) {
    const job *work = t->tiles.work;
    int64_t terms = axes_size(&work->reduced), group = launch_group_size(work->device);
    t->whole = points / terms >= WHOLE_TILE_OUTPUTS * group;
    t->cut = NULL;
    t->outputs = 1;
    int64_t max_outputs = t->whole ? points / terms : width, taken = 1;
    for (tile_axis *each = t->tiles.axes; each < t->tiles.axes + t->tiles.rank; each++) {
        int64_t most = t->cut ? 1 : points / taken;
        if (!each->reduced)
            most = clamp(max_outputs / t->outputs, 1, most);
        each->size = each->step = even_part(each->axis->extent, most, t->tiles.lanes);
        taken *= each->size;
        t->outputs *= each->reduced ? 1 : each->size;
        t->cut = !t->cut && each->reduced && each->size < each->axis->extent ? each : t->cut;
    }
}

/* Lists a tile's reduced axes or its kept axes, except `left_out`. Returns their number. */
static int list_walks(const tiling *tiles, bool reduced, const tile_axis *left_out,
                      job_axis *walks) {
    int count = 0;
    for (const tile_axis *each = tiles->axes; each < tiles->axes + tiles->rank; each++)
        if (each->reduced == reduced && each != left_out)
            walks[count++] = tile_walk(tiles, each);
    return count;
}

static int64_t count_tiles(const tiling *tiles, bool reduced) {
    int64_t count = 1;
    for (const tile_axis *each = tiles->axes; each < tiles->axes + tiles->rank; each++)
        count *= each->reduced == reduced ? tile_count(each) : 1;
    return count;
}

enum { ITEM_AXES = 3 };

/* Neighbouring items go along whichever axis is nearest in local memory. */
static void add_item_axes(launch *plan, const int64_t *counts, const int64_t *strides) {
    for (int i = 0; i < ITEM_AXES; i++) {
        int64_t below = 1;
        for (int other = 0; other < ITEM_AXES; other++)
            if (strides[other] < strides[i] || (strides[other] == strides[i] && other < i))
                below *= counts[other];
        launch_add_axis(plan, &(job_axis){.extent = below});
        launch_add_axis(plan, &(job_axis){.extent = counts[i]});
    }
}

static int steady_inputs(const job *work) {
    int steady = (1 << work->output) - 1;
    for (int n = 0; n < work->output; n++)
        for (int d = 0; d < work->reduced.count; d++)
            steady &= ~((work->reduced.at[d].stride[n] != 0) << n);
    return steady;
}

static assay_status run(const reduction_tiles *t, splitting *splits, const combiner *how) {
    const tiling *tiles = &t->tiles;
    const job *work = tiles->work;
    const tile_axis *line = tiles->axes;
    int64_t terms = 1;
    for (const tile_axis *each = tiles->axes; each < tiles->axes + tiles->rank; each++) {
        line = each->reduced && (!line->reduced || each->size > line->size) ? each : line;
        terms *= each->reduced ? each->size : 1;
    }
    job_axis kept[ASSAY_MAX_RANK], rest[ASSAY_MAX_RANK] = {{0}}, along = tile_walk(tiles, line);
    int rank = list_walks(tiles, false, NULL, kept),
        rest_rank = list_walks(tiles, true, line, rest);
    int64_t lines = terms / line->size;
    int64_t team = clamp(launch_group_size(work->device) / t->outputs, 1, terms);
    int64_t among = clamp(lines, 1, team), within = clamp(team / among, 1, line->size);

    launch plan;
    launch_begin_local_tiles(&plan, tiles, KERNEL_REDUCE_TILED, tiling_runs(tiles));
    plan.variant.rank = rank;
    plan.variant.reduced_rank = rest_rank + 1;
    plan.variant.whole_tile = t->whole;
    plan.variant.steady = steady_inputs(work);
    add_reduction(&plan, how);
    LAUNCH_ADD(&plan, t->outputs, lines, t->outputs * within * among, t->cut == line,
               t->cut && t->cut != line ? lines / t->cut->size : 0, count_tiles(tiles, true),
               splits->span, axes_size(&work->kept));
    add_item_axes(&plan, (int64_t[]){t->outputs, within, among},
                  (int64_t[]){kept[0].stride[tiles->leader], along.stride[tiles->leader],
                              rest[0].stride[tiles->leader]});
    for (int reduced = 0; reduced <= 1; reduced++)
        for (const tile_axis *each = tiles->axes; each < tiles->axes + tiles->rank; each++)
            if (each->reduced == reduced)
                launch_add_grid_axis(&plan, each);
    launch_add_spread(&plan, kept, rank, rank);
    launch_add_axis(&plan, &along);
    launch_add_spread(&plan, rest, rest_rank, rest_rank + 1);
    return run_both_passes(&plan, count_tiles(tiles, false), splits, how);
}

/* Returns how many tiles of outputs there are. */
static int64_t fit_tile(reduction_tiles *t, int64_t width) {
    int64_t points = t->tiles.capacity;
    for (shape_tile(t, points, width); !tiling_fits(&t->tiles); shape_tile(t, points, width))
        points -= divide_up(points, 32);
    return count_tiles(&t->tiles, false);
}

static int64_t count_splits(const job *work, int64_t blocks) {
    int64_t wanted = (int64_t)work->device->info.compute_units * GROUPS_PER_UNIT;
    return clamp(wanted / blocks, 1, max_splits(work));
}

bool reduce_tiled(job *work, const combiner *how, assay_status *status) {
    reduction_tiles t;
    if (!tiling_begin(&t.tiles, work, work->leader, false,
                      work->device->backend->async_copies ? ASYNC_TILE_BYTES : TILE_BYTES))
        return false;
    int64_t width = launch_group_size(work->device);
    /* A tile gets fewer outputs if that fills the device, or saves the second launch. Cutting a
     * short row would cost more than that launch. */
    bool need_not_split = !t.tiles.axes[0].reduced && t.tiles.axes[0].axis->extent > width &&
                          count_splits(work, fit_tile(&t, clamp(width, 1, MIN_WIDTH))) == 1;
    int64_t blocks = fit_tile(&t, width);
    while (width > MIN_WIDTH && ((need_not_split && count_splits(work, blocks) > 1) ||
                                 !can_fill_device(work->device, blocks * max_splits(work))))
        blocks = fit_tile(&t, width /= 2);

    splitting splits;
    cut_terms(&splits, work, count_tiles(&t.tiles, true),
              trim_to_wave(work->device, blocks, count_splits(work, blocks)), 1);
    *status = redirect_to_partials(work, 1, &splits);
    if (*status == ASSAY_OK)
        *status = run(&t, &splits, how);
    return true;
}
