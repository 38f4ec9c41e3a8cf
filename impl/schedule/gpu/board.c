#include "schedule/gpu/board.h"

bool has_board(const assay_device *device) {
    return device_groups_cooperate(device) && launch_group_size(device) >= SPAN_TILES;
}

int64_t count_posts(int64_t tiles, int64_t branches) {
    int64_t posts = 0;
    for (int64_t count = tiles; count > 1; count = divide_up(count, branches))
        posts += count;
    return posts;
}

assay_status run_with_board(launch *plan, int64_t posts, int64_t groups) {
    assay_device *device = plan->work->device;
    storage *board = NULL;
    size_t post_bytes = (size_t)divide_up(job_total_size(plan->work), 4) * sizeof(uint64_t);
    assay_status status = pool_allocate(device, (size_t)(1 + posts) * post_bytes, &board);
    if (status == ASSAY_OK && !device->precompiling)
        status = device->backend->fill(device, board->memory, 0, board->bytes);
    if (status == ASSAY_OK) {
        plan->extra_buffers[plan->extra_count++] = board->memory;
        status = launch_run(plan, groups);
    }
    pool_release(device, board);
    return status;
}
