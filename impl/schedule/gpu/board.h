/* The host's side of kernels/gpu/board.h, on which groups post totals for later groups. */
#ifndef ASSAY_SCHEDULE_GPU_BOARD_H
#define ASSAY_SCHEDULE_GPU_BOARD_H

#include "expr/launch.h"

enum { SPAN_TILES = 32 }; /* WARP in kernels/gpu/team.h */

/* Whether the device's groups can wait for each other, and have an item for each tile of a span. */
bool has_board(const assay_device *device);
/* The posts in a tree over that many tiles. */
int64_t count_posts(int64_t tiles, int64_t branches);
/* Gives the launch a board for that many posts as its last buffer, runs it, and frees the board. */
assay_status run_with_board(launch *plan, int64_t posts, int64_t groups);

#endif
