/* Cuts a large job on the CPU into the tiles of kernels/host_tile.h. */
#ifndef ASSAY_OPS_HOST_TILING_H
#define ASSAY_OPS_HOST_TILING_H

#include "expr/launch.h"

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

/* launch_begin, with the staged inputs as dense. */
void launch_begin_tiled(launch *plan, const tiling *tiles, kernel_form form);
void launch_add_tiling(launch *plan, const tiling *tiles);

/* The bytes of the job's narrowest element in memory, which decides how many a vector holds. */
int narrowest_size(const job *work);

#endif
