/* A tile is a box that spans a range of every axis. Its last axes form a run, which is the inner
 * loop. An input that is not contiguous along the run is copied to a buffer, where it is. */
enum { MAX_TILE_RANK = 8, ROOM_BYTES = BUFFER_BYTES + VECTOR_BYTES };

typedef struct {
    i64 size;  /* of an element */
    i64 room;  /* byte offset of the input's buffer, or -1 if the input is not buffered */
    i64 order; /* the order in which to walk the axes: four bits each, innermost first */
    /* For a transposing copy: the first `memory_rank` axes of `order` are contiguous in memory, and
     * the next `buffer_rank` are contiguous in the buffer. Both are 0 for any other copy. */
    i64 memory_rank, buffer_rank;
    i64 may_spill; /* stores may overrun a row, since rows are written in buffer order */
    i64 end;       /* of the input's memory, in bytes */
} tile_copy_t;

typedef struct {
    i64 size;
    i64 count, period; /* tiles along this axis, and the step in tile number between them */
} cut_t;

typedef struct {
    i64 rank, run_rank;
    tile_copy_t inputs[OUTPUT];
    cut_t cuts[MAX_TILE_RANK];
    axis_t axes[];
} tiling_t;

/* A tile as the inner loop sees it: a buffered input has its buffer's address and strides. */
typedef struct {
    void *buffers[OPERANDS];
    place_t place;
    place_t ahead; /* from here to the next tile, in memory */
    axis_t axes[MAX_TILE_RANK];
} tile_t;

OUTLINE i64 points(const axis_t *axes, i64 first, i64 end) {
    i64 count = 1;
    KEEP_ROLLED
    for (i64 d = first; d < end; d++) {
        count *= axes[d].extent;
        KEEP_SCALAR;
    }
    return count;
}

/* Goes to the next point of the first `rank` axes, and says whether there was one. */
INLINE int step_on(place_t *place, i64 *indices, const axis_t *axes, i64 rank) {
    KEEP_ROLLED
    for (i64 d = rank - 1; d >= 0; d--) {
        if (++indices[d] < axes[d].extent) {
            *place = advance(*place, &axes[d], 1);
            return 1;
        }
        *place = advance(*place, &axes[d], 1 - indices[d]);
        indices[d] = 0;
    }
    return 0;
}

/* Lists the offset of every point of `copy_axes`: in memory if `in_memory`, else in the buffer. */
OUTLINE void list_rows(rows_t *rows, const copy_axis_t *copy_axes, i64 rank, int in_memory) {
    i64 count = 1;
    __builtin_memset(rows->at, 0, VECTOR_BYTES * sizeof *rows->at);
    for (const copy_axis_t *axis = copy_axes; axis < copy_axes + rank; count *= axis++->count) {
        const i64 stride = in_memory ? axis->from : axis->to;
        for (i64 i = 1, *next = rows->at + count; i < axis->count; i++)
            for (i64 j = 0; j < count; j++) {
                *next++ = rows->at[j] + i * stride;
                KEEP_SCALAR;
            }
    }
    rows->count = count;
}

OUTLINE i64 last_element(i64 first, const copy_axis_t *copy_axes, i64 rank) {
    for (const copy_axis_t *axis = copy_axes; axis < copy_axes + rank; axis++) {
        first += axis->from > 0 ? (axis->count - 1) * axis->from : 0;
        KEEP_SCALAR;
    }
    return first;
}

/* Fills the buffer of a position input, which has no memory: each value is its own offset. */
OUTLINE void write_positions(char *to, i64 from, copy_axis_t a, copy_axis_t b) {
    for (i64 j = 0; j < b.count; j++)
        for (i64 i = 0; i < a.count; i++) {
            const i64 position = (from + j * b.from + i * a.from) >> 3;
            COPY(to + j * b.to + i * a.to, &position, sizeof position);
            KEEP_SCALAR;
        }
}

INLINE void copy_tile_sized(char *to, const char *memory, i64 from, const copy_axis_t *copy_axes,
                            i64 rank, const tile_copy_t *how, i64 ahead, const int size) {
    i64 indices[MAX_TILE_RANK] = {0};
    rows_t targets, sources;
    list_rows(&targets, copy_axes, how->memory_rank, 0);
    list_rows(&sources, copy_axes + how->memory_rank, how->buffer_rank, 1);
    const int transposes = size < VECTOR_BYTES && how->memory_rank > 0 &&
                           (sources.count * size >= VECTOR_BYTES || how->may_spill) &&
                           last_element(from, copy_axes, rank) + VECTOR_BYTES <= how->end;
    for (i64 d = 0; d < rank;) {
        if (size == sizeof(i64) && !memory) {
            write_positions(to, from, copy_axes[0], copy_axes[1]);
        } else if (transposes) {
            move_transposed(to, &targets, memory + from, &sources, ahead, size);
        } else if (how->may_spill && how->memory_rank == 0) {
            move_repeated(to, memory + from, copy_axes[0], copy_axes[1], size);
        } else {
            prefetch_plane(memory + from, copy_axes[0], copy_axes[1], ahead);
            move_plane(to, memory + from, copy_axes[0], copy_axes[1], size);
        }
        KEEP_ROLLED
        for (d = transposes ? how->memory_rank + how->buffer_rank : 2; d < rank; d++) {
            const i64 steps = ++indices[d] < copy_axes[d].count ? 1 : 1 - indices[d];
            to += steps * copy_axes[d].to;
            from += steps * copy_axes[d].from;
            if (steps == 1)
                break;
            indices[d] = 0;
        }
    }
}

#define ADD_SIZE(n, type, access) | sizeof(type)

/* Only the element sizes of this kernel's inputs are compiled. */
OUTLINE void copy_tile(char *to, const char *memory, i64 from, const copy_axis_t *copy_axes,
                       i64 rank, const tile_copy_t *how, i64 ahead) {
    enum { SIZES = 0 EACH_INPUT(ADD_SIZE) };
    if (SIZES & 1 && how->size == 1)
        copy_tile_sized(to, memory, from, copy_axes, rank, how, ahead, 1);
    else if (SIZES & 2 && how->size == 2)
        copy_tile_sized(to, memory, from, copy_axes, rank, how, ahead, 2);
    else if (SIZES & 4 && how->size == 4)
        copy_tile_sized(to, memory, from, copy_axes, rank, how, ahead, 4);
    else if (SIZES & 8 && how->size == 8)
        copy_tile_sized(to, memory, from, copy_axes, rank, how, ahead, 8);
    else if (SIZES & 16 && how->size == 16)
        copy_tile_sized(to, memory, from, copy_axes, rank, how, ahead, 16);
}

/* Sets up tile `number`, and copies its buffered inputs to `room`, which must hold ROOM_BYTES. */
OUTLINE void enter_tile(tile_t *tile, void *const *buffers, const operands_t *operands,
                        const tiling_t *tiling, i64 number, char *room) {
    tile->place = first_place(operands);
    tile->ahead = (place_t){{0}};
    KEEP_ROLLED
    for (i64 d = 0; d < tiling->rank; d++) {
        const cut_t *cut = &tiling->cuts[d];
        const i64 first = number / cut->period % cut->count * cut->size;
        tile->axes[d] = tiling->axes[d];
        tile->axes[d].extent = smaller(cut->size, tiling->axes[d].extent - first);
        tile->place = advance(tile->place, &tiling->axes[d], first);
        tile->ahead = advance(tile->ahead, &tiling->axes[d],
                              (number + 1) / cut->period % cut->count * cut->size - first);
    }
    COPY(tile->buffers, buffers, sizeof tile->buffers);
    KEEP_ROLLED
    for (int n = 0; n < OUTPUT; n++) {
        const tile_copy_t *how = &tiling->inputs[n];
        if (how->room < 0)
            continue;
        copy_axis_t copy_axes[MAX_TILE_RANK] = {{1, 0, 0}, {1, 0, 0}};
        KEEP_ROLLED
        for (i64 i = 0; i < tiling->rank; i++) {
            const i64 d = how->order >> 4 * i & 15;
            tile->axes[d].stride[n] = points(tile->axes, d + 1, tiling->rank);
            copy_axes[i] =
                (copy_axis_t){tile->axes[d].extent, tiling->axes[d].stride[n] * how->size,
                              tile->axes[d].stride[n] * how->size};
        }
        copy_tile(room + how->room, buffers[n], tile->place.at[n] * how->size, copy_axes,
                  tiling->rank, how, tile->ahead.at[n] * how->size);
        tile->buffers[n] = room + how->room;
        tile->place.at[n] = 0;
    }
}
