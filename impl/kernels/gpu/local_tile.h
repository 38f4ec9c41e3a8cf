/* Brings a tile of the MARKED inputs, which have the same strides, into local memory. A tile is a
 * box, made of runs that are each one stretch of memory. Runs are loaded as aligned packs wherever
 * they start, and each local stride equals the global one modulo LANES, so packs land aligned too.
 * All tiles have one shape: the last tile on each axis moves back to overlap the one before. */
typedef struct {
    i64 extent, divider;
    i64 far, near; /* global and local strides, in the form that spread() takes */
} run_axis_t;

typedef struct {
    i64 length; /* of a run */
    i64 slots;  /* pack slots in all runs together */
    /* global and local offsets from the tile's lowest address to its first element */
    i64 far, near;
    run_axis_t run;        /* its extent is the number of slots in one run */
    run_axis_t axes[RUNS]; /* from run to run */
} tile_shape_t;

typedef struct {
    axis_t tiles; /* strides are those of one element */
    i64 step, last;
} grid_axis_t;

/* Permutes packs within rows of eight, so that accesses at an even stride avoid bank conflicts. */
typedef struct {
    int shift, mask;
} swizzle_t;

#define DECLARE_TILE(n, type, access) LOCAL pack##n##_t tile##n[TILE / LANES];
#define AS_TILE_PARAMETER(n, type, access) IN_LOCAL pack##n##_t *tile##n,
#define AS_TILE_ARGUMENT(n, type, access) tile##n,
#define TILE_PARAMETERS EACH_MARKED(AS_TILE_PARAMETER)
#define TILE_ARGUMENTS EACH_MARKED(AS_TILE_ARGUMENT)
#define SWIZZLED(at) ((at) ^ ((at) >> swizzle.shift & swizzle.mask))
#define READ_FROM_TILE(n, type, access)                                                            \
    x.x##n = ((IN_LOCAL const type *)tile##n)[SWIZZLED((int)place.at[n])];

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
/* These copies need no registers, so a whole tile can be in flight. */
template <typename pack_t> INLINE void start_copy(pack_t *to, const pack_t *from) {
    const u32 address = (u32)__cvta_generic_to_shared(to);
    if (sizeof(pack_t) == 16)
        asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(address), "l"(from)
                     : "memory");
    else if (sizeof(pack_t) == 8)
        asm volatile("cp.async.ca.shared.global [%0], [%1], 8;" ::"r"(address), "l"(from)
                     : "memory");
    else if (sizeof(pack_t) == 4)
        asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(address), "l"(from)
                     : "memory");
    else
        *to = *from;
}
#define BEGIN_SLOT(n, from) start_copy(&tile##n[(u32)SWIZZLED(target##n[u]) / LANES], from);
#define END_SLOT(n, type, access)
#define END_COPIES() asm volatile("cp.async.wait_all;" ::: "memory")
#define SLOTS_AT_ONCE 1
#else
#define BEGIN_SLOT(n, from) loaded##n[u] = *(from);
#define END_SLOT(n, type, access)                                                                  \
    if (target##n[u] >= 0)                                                                         \
        tile##n[(u32)SWIZZLED(target##n[u]) / LANES] = loaded##n[u];
#define END_COPIES()
#define SLOTS_AT_ONCE UNROLL
#endif

#define DECLARE_LOADS(n, type, access)                                                             \
    pack##n##_t loaded##n[SLOTS_AT_ONCE];                                                          \
    int target##n[SLOTS_AT_ONCE];
#define LOAD_SLOT(n, type, access)                                                                 \
    {                                                                                              \
        const index_t lowest = corner.at[n] - (index_t)shape->far;                                 \
        const int within = slot_start - (int)((lowest + far) & (LANES - 1));                       \
        target##n[u] = -1;                                                                         \
        if (slot < (int)shape->slots && within < (int)shape->length) {                             \
            target##n[u] = (int)(lowest & (LANES - 1)) + near + within;                            \
            BEGIN_SLOT(n, (GLOBAL const pack##n##_t *)&in##n[lowest + far + within])               \
        }                                                                                          \
    }
#define ENTER_TILE(n, type, access)                                                                \
    corner.at[n] = ((corner.at[n] - (index_t)shape->far) & (LANES - 1)) + (index_t)shape->near;

INLINE void load_tile(INPUT_PARAMETERS TILE_PARAMETERS const tile_shape_t *shape, place_t corner,
                      swizzle_t swizzle) {
#pragma unroll 1
    for (int first = ITEM_INDEX; first < (int)shape->slots; first += GROUP * SLOTS_AT_ONCE) {
        EACH_MARKED(DECLARE_LOADS)
#pragma unroll
        for (int u = 0; u < SLOTS_AT_ONCE; u++) {
            const int slot = first + u * GROUP;
            const int run = divide_small(slot, shape->run.divider);
            const int slot_start = (slot - run * (int)shape->run.extent) * LANES;
            index_t far = 0;
            int near = 0;
#pragma unroll
            for (int d = 0; d < RUNS; d++) {
                const int count = d == 0 ? run : divide_small(run, shape->axes[d].divider);
                far = wrapped_sum(far, count, shape->axes[d].far);
                near += count * (int)shape->axes[d].near;
            }
            EACH_MARKED(LOAD_SLOT)
        }
#pragma unroll
        for (int u = 0; u < SLOTS_AT_ONCE; u++) {
            EACH_MARKED(END_SLOT)
        }
    }
    END_COPIES();
}

/* Returns `corner` with each tiled input's offset changed to its offset in the local tile. */
INLINE place_t enter_tile(const tile_shape_t *shape, place_t corner) {
    EACH_MARKED(ENTER_TILE)
    return corner;
}

/* Returns the tile's index on this axis, and leaves the quotient in `number` for the next axis. */
INLINE index_t take_index(index_t *number, const grid_axis_t *axis) {
    const index_t outer = divide_by_extent(*number, &axis->tiles);
    const index_t index = *number - outer * (index_t)axis->tiles.extent;
    *number = outer;
    return index;
}

INLINE index_t tile_origin(const grid_axis_t *axis, index_t index) {
    return index * (index_t)axis->step < (index_t)axis->last ? index * (index_t)axis->step
                                                             : (index_t)axis->last;
}
