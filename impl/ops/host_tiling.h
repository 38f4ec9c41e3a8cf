/* Cuts a large job on the CPU into the tiles of kernels/host_tile.h. */
#ifndef ASSAY_OPS_HOST_TILING_H
#define ASSAY_OPS_HOST_TILING_H

#include "expr/launch.h"

/* As in the kernels. */
enum { STAGE_BYTES = 32 << 10, TOTALS_BYTES = 16 << 10, MAX_BLOCK_ROWS = 1024 };

typedef struct {
    job *work;
    int rank, reduced_rank, run_rank;
    job_axis *axes[ASSAY_MAX_RANK]; /* the job's reduced ones, then its kept ones */
    int64_t sizes[ASSAY_MAX_RANK];
    int64_t lap;     /* if the run has reduced axes, its shortest good length; else 0 */
    unsigned staged; /* a bit for each input */
} tiling;

/* False if the job is too small to repay the larger kernel, or if no tile suits it. */
bool tiling_make(job *work, tiling *tiles);
/* Along the axes from `first` to before `end`. */
int64_t tiling_count(const tiling *tiles, int first, int end);
int64_t tiling_points(const tiling *tiles, int first, int end);
/* Of a reduction's tile. */
int64_t tiling_totals(const tiling *tiles);
/* How many of a tile's last axes, all kept, are one dense run of the output. */
int tiling_output_rank(const tiling *tiles);

static inline int64_t tiling_stride(const tiling *tiles, int axis, int n) {
    return tiles->axes[axis]->stride[n];
}

/* The axes, fastest in operand `n` first. Those along which it stands still come last. */
void tiling_memory_order(const tiling *tiles, int n, int *order);
/* Where the buffer of input `n` starts; for the output's slot, where the last one ends. */
int64_t tiling_room(const tiling *tiles, int n);
/* Of an element of input `n` in its buffer. */
int staged_size(const job *work, int n);

/* launch_begin, with the staged inputs as dense. */
void launch_begin_tiled(launch *plan, const tiling *tiles, kernel_form form);
void launch_add_tiling(launch *plan, const tiling *tiles);
/* The part of that for input `n`. */
void launch_add_staging(launch *plan, const tiling *tiles, int n);

/* The bytes of the job's narrowest element in memory, which decides how many a vector holds. */
int narrowest_size(const job *work);

#endif
