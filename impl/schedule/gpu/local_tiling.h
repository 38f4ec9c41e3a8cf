/* Tiles that a group brings into local memory, as kernels/gpu/local_tile.h does it. */
#ifndef ASSAY_SCHEDULE_GPU_LOCAL_TILING_H
#define ASSAY_SCHEDULE_GPU_LOCAL_TILING_H

#include "expr/packing.h"
#include "schedule/schedule.h"

enum { SWIZZLED_PACKS = 8, SECTOR_BYTES = 32 };

typedef struct {
    const job_axis *axis;
    bool reduced;
    int64_t size, step; /* a tile's extent, and the distance from one tile to the next */
    int64_t near;       /* the stride in local memory */
    bool in_run;
} tile_axis;

typedef struct {
    const job *work;
    int leader;
    unsigned tiled; /* the leader, and the inputs with its strides */
    int lanes;
    int64_t capacity; /* in elements of each tiled input */
    int rank;
    tile_axis axes[ASSAY_MAX_RANK + 1]; /* in the leader's memory order, fastest first */
    int64_t run_length, slack;
} tiling;

/* Starts with tiles of one element. False if the leader or the device does not suit tiles.
 * `bytes` is the local memory to use, if the device has it. */
bool tiling_begin(tiling *tiles, const job *work, int leader, bool packs_output, int64_t bytes);
/* Lays the current tile out in local memory, and says whether it fits. */
bool tiling_fits(tiling *tiles);
int64_t tile_count(const tile_axis *axis);
/* The axis within a tile, with local strides for the tiled inputs. */
job_axis tile_walk(const tiling *tiles, const tile_axis *axis);
/* The number of axes that step from one contiguous run to the next. */
int tiling_runs(const tiling *tiles);

/* launch_begin, followed by the words of the kernel's tile_shape_t. */
void launch_begin_local_tiles(launch *plan, const tiling *tiles, kernel_form form, int runs);
void launch_add_grid_axis(launch *plan, const tile_axis *axis);

/* Each returns false, and does nothing, if its kernel does not suit the job. */
bool map_tiled(const job *work, assay_status *status);
bool reduce_tiled(job *work, const combiner *how, assay_status *status);

#endif
