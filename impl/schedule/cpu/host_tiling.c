#include "schedule/cpu/host_tiling.h"

#include "schedule/cpu/host.h"

#include <stdlib.h>

enum {
    LINE_BYTES = 64,
    CACHED_BYTES = 16 << 10,   /* buffers up to this size stay in the first-level cache */
    SHORT_STRETCH_BYTES = 128, /* shorter reads cost more than buffers that outgrow that cache */
    MIN_RUN_BYTES = 256,       /* an inner loop this long makes its scalar tail matter little */
    STREAM_BYTES = 1024,       /* a longer contiguous stretch of memory is no faster */
    MIN_TILE_BYTES = 4096,     /* a smaller tile is not worth the cost of locating it */
    SMALL_SHARE = 16,          /* an input broadcast this often is mostly in the cache */
    WIDE_BYTES = 4,
};

int narrowest_size(const job *work) {
    int size = work->sizes[work->output];
    for (int n = 0; n < work->output; n++)
        size = work->sizes[n] && work->sizes[n] < size ? work->sizes[n] : size;
    return size;
}

int64_t tiling_points(const tiling *tiles, int first, int end) {
    int64_t points = 1;
    for (int d = first; d < end; d++)
        points *= tiles->sizes[d];
    return points;
}

int64_t tiling_count(const tiling *tiles, int first, int end) {
    int64_t count = 1;
    for (int d = first; d < end; d++)
        count *= divide_up(tiles->axes[d]->extent, tiles->sizes[d]);
    return count;
}

int64_t tiling_totals(const tiling *tiles) {
    return tiles->lap ? tiles->lap : tiling_points(tiles, tiles->reduced_rank, tiles->rank);
}

static bool is_whole(const tiling *tiles, int d) {
    return tiles->sizes[d] == tiles->axes[d]->extent;
}

/* How many of the last axes, down to `first`, operand `n` crosses with one constant stride. */
static int even_rank(const tiling *tiles, int n, int first) {
    int d = tiles->rank - 1;
    while (d > first && is_whole(tiles, d) &&
           tiling_stride(tiles, d - 1, n) == tiling_stride(tiles, d, n) * tiles->sizes[d])
        d--;
    return tiles->rank - d;
}

int tiling_output_rank(const tiling *tiles) {
    int out = tiles->work->output;
    return tiles->rank > tiles->reduced_rank && tiling_stride(tiles, tiles->rank - 1, out) == 1
               ? even_rank(tiles, out, tiles->reduced_rank)
               : 0;
}

void tiling_memory_order(const tiling *tiles, int n, int *order) {
    for (int count = 0, d = tiles->rank - 1; d >= 0; d--, count++) {
        uint64_t slowness = (uint64_t)llabs(tiling_stride(tiles, d, n)) - 1;
        int at = count;
        for (; at > 0 && (uint64_t)llabs(tiling_stride(tiles, order[at - 1], n)) - 1 > slowness;
             at--)
            order[at] = order[at - 1];
        order[at] = d;
    }
}

/* The contiguous bytes that operand `n` has in a tile. `next` gets the axis that would add to
 * them. */
static int64_t stretch(const tiling *tiles, int n, int *next) {
    int order[ASSAY_MAX_RANK] = {0};
    tiling_memory_order(tiles, n, order);
    int64_t bytes = tiles->work->sizes[n];
    for (int i = 0; i < tiles->rank && tiling_stride(tiles, order[i], n); i++) {
        *next = order[i];
        bytes *= tiles->sizes[order[i]];
        if (!is_whole(tiles, order[i]))
            return bytes;
    }
    return INT64_MAX;
}

static bool is_large(const tiling *tiles, int n) {
    int64_t repeats = 1;
    for (int d = 0; d < tiles->rank; d++)
        repeats *= tiling_stride(tiles, d, n) ? 1 : tiles->axes[d]->extent;
    return tiles->work->sizes[n] && repeats < SMALL_SHARE;
}

int buffered_size(const job *work, int n) {
    return work->sizes[n] ? work->sizes[n] : (int)sizeof(int64_t);
}

int64_t tiling_room(const tiling *tiles, int n) {
    int64_t points = tiling_points(tiles, 0, tiles->rank), bytes = 0;
    for (int before = 0; before < n; before++)
        if (tiles->buffered >> before & 1)
            bytes +=
                divide_up(points * buffered_size(tiles->work, before), LINE_BYTES) * LINE_BYTES;
    return bytes;
}

static bool fits(const tiling *tiles, int64_t bytes) {
    const job *work = tiles->work;
    return tiling_room(tiles, work->output) <= bytes &&
           tiling_points(tiles, 0, tiles->rank) <= bytes &&
           (!tiles->reduced_rank ||
            tiling_totals(tiles) * work->sizes[work->output] <= TOTALS_BYTES);
}

/* Doubles the axis that lengthens the shortest stretch of memory, for as long as that fits. */
static void grow(tiling *tiles) {
    for (;;) {
        int64_t shortest = INT64_MAX;
        int axis = -1;
        for (int n = tiles->work->output; n >= 0; n--) {
            int next = -1;
            int64_t bytes = is_large(tiles, n) ? stretch(tiles, n, &next) : INT64_MAX;
            axis = bytes < shortest ? next : axis;
            shortest = bytes < shortest ? bytes : shortest;
        }
        int64_t points = tiling_points(tiles, 0, tiles->rank);
        int64_t enough = tiles->buffered ? MIN_TILE_BYTES : CACHED_BYTES;
        if (axis < 0 ||
            (shortest >= STREAM_BYTES && points * narrowest_size(tiles->work) >= enough))
            return;
        /* A longer side could not be transposed in blocks. */
        if (tiles->buffered && tiles->sizes[axis] >= MAX_BLOCK_ROWS && points > tiles->sizes[axis])
            return;
        int64_t size = tiles->sizes[axis];
        tiles->sizes[axis] = clamp(2 * size, 1, tiles->axes[axis]->extent);
        if (!fits(tiles, shortest < SHORT_STRETCH_BYTES ? BUFFER_BYTES : CACHED_BYTES)) {
            tiles->sizes[axis] = size;
            return;
        }
    }
}

static void add_axes(tiling *tiles, axis_list *axes) {
    for (int d = 0; d < axes->count; d++)
        if (axes->at[d].extent > 1) {
            tiles->sizes[tiles->rank] = 1;
            tiles->axes[tiles->rank++] = &axes->at[d];
        }
}

static void choose_run(tiling *tiles) {
    int64_t wanted = MIN_RUN_BYTES / narrowest_size(tiles->work);
    for (int64_t run = 1; run < wanted && tiles->run_rank < tiles->rank;) {
        int d = tiles->rank - ++tiles->run_rank;
        /* With a power of two, the run reaches a whole number of vectors sooner. */
        while (run * tiles->sizes[d] < wanted && !is_whole(tiles, d))
            tiles->sizes[d] = clamp(2 * tiles->sizes[d], 1, tiles->axes[d]->extent);
        run *= tiles->sizes[d];
        tiles->lap = d < tiles->reduced_rank ? run : 0;
    }
}

/* Wide elements a few steps apart are loaded faster one by one than through a buffer. */
static bool lies_along_run(const tiling *tiles, int n) {
    int size = tiles->work->sizes[n];
    int64_t step = tiling_stride(tiles, tiles->rank - 1, n);
    return even_rank(tiles, n, 0) >= tiles->run_rank &&
           (size == 0 || step == 0 || step == 1 ||
            (size >= WIDE_BYTES && llabs(step) * size <= LINE_BYTES));
}

bool tiling_make(job *work, tiling *tiles) {
    if (axes_size(&work->kept) * axes_size(&work->reduced) < HOST_LARGE_POINTS)
        return false;
    *tiles = (tiling){.work = work};
    add_axes(tiles, &work->reduced);
    tiles->reduced_rank = tiles->rank;
    add_axes(tiles, &work->kept);
    choose_run(tiles);
    for (int n = 0; n < work->output; n++)
        tiles->buffered |= (unsigned)!lies_along_run(tiles, n) << n;
    if (!fits(tiles, BUFFER_BYTES))
        return false;
    grow(tiles);
    return true;
}

void launch_begin_tiled(launch *plan, const tiling *tiles, kernel_form form) {
    job_axis inner = *tiles->axes[tiles->rank - 1];
    launch_begin(plan, tiles->work, form, &inner);
    for (int n = 0; n < tiles->work->output; n++)
        if (tiles->buffered >> n & 1)
            plan->variant.access[n] = ACCESS_DENSE;
}

void launch_add_tiling(launch *plan, const tiling *tiles) {
    launch_add_word(plan, tiles->rank);
    launch_add_word(plan, tiles->run_rank);
    for (int n = 0; n < tiles->work->output; n++)
        launch_add_tile_copy(plan, tiles, n);
    /* Tiles with the same outputs follow one another. */
    int64_t steps = tiling_count(tiles, 0, tiles->reduced_rank);
    for (int d = 0; d < ASSAY_MAX_RANK; d++) {
        launch_add_word(plan, tiles->sizes[d]);
        launch_add_word(plan, d < tiles->rank ? tiling_count(tiles, d, d + 1) : 0);
        launch_add_word(plan, d < tiles->reduced_rank
                                  ? tiling_count(tiles, d + 1, tiles->reduced_rank)
                                  : steps * tiling_count(tiles, d + 1, tiles->rank));
    }
    for (int d = 0; d < tiles->rank; d++)
        launch_add_axis(plan, tiles->axes[d]);
}
