/* Cuts a large job on the CPU into the tiles of kernels/cpu/host_tile.h. */
#ifndef ASSAY_SCHEDULE_CPU_HOST_TILING_H
#define ASSAY_SCHEDULE_CPU_HOST_TILING_H

#include "expr/launch.h"

/* As in the kernels. */
enum { BUFFER_BYTES = 32 << 10, TOTALS_BYTES = 16 << 10, MAX_BLOCK_ROWS = 1024 };

typedef struct {
    job *work;
    int rank, reduced_rank, run_rank;
    job_axis *axes[ASSAY_MAX_RANK]; /* the job's reduced axes, then its kept axes */
    int64_t sizes[ASSAY_MAX_RANK];
    int64_t lap;       /* the inner loop's shortest good length, if it has reduced axes; else 0 */
    unsigned buffered; /* a bit for each input that is copied to a buffer */
} tiling;

/* False if the job is too small to be worth the larger kernel, or if no tile suits it. */
bool tiling_make(job *work, tiling *tiles);
/* The number of tiles, and of points in one tile, along the axes from `first` to before `end`. */
int64_t tiling_count(const tiling *tiles, int first, int end);
int64_t tiling_points(const tiling *tiles, int first, int end);
/* The number of running totals in a reduction's tile. */
int64_t tiling_totals(const tiling *tiles);
/* How many of a tile's last axes, all kept, are one dense run of the output. */
int tiling_output_rank(const tiling *tiles);

static inline int64_t tiling_stride(const tiling *tiles, int axis, int n) {
    return tiles->axes[axis]->stride[n];
}

/* Sorts the axes, fastest in operand `n` first. Axes on which its stride is 0 come last. */
void tiling_memory_order(const tiling *tiles, int n, int *order);
/* The byte offset of input `n`'s buffer. If `n` is the output, the end of the last buffer. */
int64_t tiling_room(const tiling *tiles, int n);
/* The size of an element of input `n` in its buffer. */
int buffered_size(const job *work, int n);

/* launch_begin, with the buffered inputs marked as dense. */
void launch_begin_tiled(launch *plan, const tiling *tiles, kernel_form form);
void launch_add_tiling(launch *plan, const tiling *tiles);
/* The part of launch_add_tiling for input `n`. */
void launch_add_tile_copy(launch *plan, const tiling *tiles, int n);

/* The bytes of the job's narrowest element in memory, which decides how many a vector holds. */
int narrowest_size(const job *work);

#endif
