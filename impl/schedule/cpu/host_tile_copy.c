/* Chooses the loop of kernels/cpu/host_movers.h that copies an input's tile to its buffer. */
#include "schedule/cpu/host_tiling.h"

enum {
    VECTOR_BYTES = 16,     /* as in the kernels */
    MAX_SHUFFLED_STEP = 4, /* the kernels have special loops for steps up to this */
    LONG_LOOP = 16,
    MIN_PLANE_POINTS = 32,
};

/* The order of axes in which one input is copied to its buffer. */
typedef struct {
    int count;
    int axes[ASSAY_MAX_RANK];
    unsigned taken;
    int memory_rank, buffer_rank;
    bool may_spill;
} route;

static void route_add(route *way, int d) {
    if (!(way->taken >> d & 1))
        way->axes[way->count++] = d;
    way->taken |= 1U << d;
}

/* Transposing in blocks needs some axes that are contiguous in memory, and others that are
 * contiguous in the buffer. The latter are the axes from `first` on. */
static bool route_by_blocks(const tiling *tiles, int n, const int *order, route *way) {
    int size = tiles->work->sizes[n];
    if (size == 0 || size >= VECTOR_BYTES)
        return false;
    int side = VECTOR_BYTES / size, first = tiles->rank - 1;
    while (first > 0 && first - 1 != order[0] && tiling_points(tiles, first, tiles->rank) < side)
        first--;
    route blocks = {.may_spill = tiling_points(tiles, first, tiles->rank) < side};
    int64_t width = 1;
    /* Rows that spill past their end must be adjacent in the buffer, so they use only one axis. */
    for (int i = 0; i < (blocks.may_spill ? 1 : first) && order[i] < first; i++) {
        int d = order[i];
        if (tiling_stride(tiles, d, n) != width || width * tiles->sizes[d] > MAX_BLOCK_ROWS)
            break;
        width *= tiles->sizes[d];
        route_add(&blocks, d);
    }
    while (first > 0 && !(blocks.taken >> (first - 1) & 1) &&
           tiling_points(tiles, first - 1, tiles->rank) <= MAX_BLOCK_ROWS)
        first--;
    int64_t height = tiling_points(tiles, first, tiles->rank);
    int64_t least = side <= MAX_SHUFFLED_STEP ? side : MAX_SHUFFLED_STEP + 1;
    if (width < least || height < least || height > MAX_BLOCK_ROWS)
        return false;
    blocks.memory_rank = blocks.count;
    blocks.buffer_rank = tiles->rank - first;
    for (int d = tiles->rank - 1; d >= (blocks.may_spill ? 0 : first); d--)
        route_add(&blocks, d);
    *way = blocks;
    return true;
}

/* Of the axes not yet taken, the fastest that makes a long loop, or else the longest. */
static int loop_axis(const tiling *tiles, const int *order, const route *way) {
    int best = 0;
    int64_t longest = 0;
    for (const int *d = order; d < order + tiles->rank && longest < LONG_LOOP; d++)
        if (!(way->taken >> *d & 1) && tiles->sizes[*d] > longest) {
            best = *d;
            longest = tiles->sizes[best];
        }
    return best;
}

/* Whether input `n` has stride 0 on the last axis, the last two axes make a long loop, and no
 * shuffle would be faster. */
static bool is_repeated(const tiling *tiles, int n) {
    int last = tiles->rank - 1;
    return tiles->work->sizes[n] && last > 0 && tiling_stride(tiles, last, n) == 0 &&
           tiling_points(tiles, last - 1, tiles->rank) >= MIN_PLANE_POINTS &&
           (tiles->sizes[last] > MAX_SHUFFLED_STEP || tiling_stride(tiles, last - 1, n) != 1);
}

static route choose_route(const tiling *tiles, int n) {
    int order[ASSAY_MAX_RANK] = {0}, last = tiles->rank - 1;
    tiling_memory_order(tiles, n, order);
    route way = {0};
    if (is_repeated(tiles, n)) {
        way.may_spill = true;
        for (int d = last; d >= 0; d--)
            route_add(&way, d);
    } else if (!route_by_blocks(tiles, n, order, &way)) {
        bool has_pieces = tiles->work->sizes[n] && tiling_stride(tiles, last, n) == 1;
        route_add(&way, has_pieces ? last : loop_axis(tiles, order, &way));
        if (tiles->rank > 1)
            route_add(&way, has_pieces || way.taken >> last & 1 || tiles->sizes[last] >= LONG_LOOP
                                ? loop_axis(tiles, order, &way)
                                : last);
    }
    for (int i = 0; i < tiles->rank; i++)
        route_add(&way, order[i]);
    return way;
}

void launch_add_tile_copy(launch *plan, const tiling *tiles, int n) {
    route way = choose_route(tiles, n);
    int64_t order = 0;
    for (int i = 0; i < way.count; i++)
        order |= (int64_t)way.axes[i] << 4 * i;
    int64_t end = tiles->work->start[n] + 1;
    for (int d = 0; d < tiles->rank; d++)
        end += clamp(tiling_stride(tiles, d, n), 0, INT64_MAX) * (tiles->axes[d]->extent - 1);
    LAUNCH_ADD(plan, buffered_size(tiles->work, n),
               tiles->buffered >> n & 1 ? tiling_room(tiles, n) : -1, order, way.memory_rank,
               way.buffer_rank, way.may_spill, end * tiles->work->sizes[n]);
}
