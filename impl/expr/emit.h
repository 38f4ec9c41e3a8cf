/* Specialises a file in kernels/ for one program. */
#ifndef ASSAY_EXPR_EMIT_H
#define ASSAY_EXPR_EMIT_H

#include "expr/program.h"

typedef enum {
    KERNEL_MAP,
    KERNEL_MAP_FLAT,
    KERNEL_MAP_TILED,
    KERNEL_REDUCE_TEAM,
    KERNEL_REDUCE_SHORT,
    KERNEL_REDUCE_TILED,
    KERNEL_ROWS,
    KERNEL_HOST_ROWS,
    KERNEL_HOST_MAP,
    KERNEL_HOST_REDUCE,
    KERNEL_HOST_MAP_TILED,
    KERNEL_HOST_REDUCE_TILED,
    KERNEL_SCAN_SERIAL,
    KERNEL_SCAN_TEAM,
    KERNEL_SCAN_CHAINED,
    KERNEL_SCAN_CHAINED_ACROSS,
    KERNEL_HOST_SCAN,
    KERNEL_SORT_TILE,
    KERNEL_SORT_MERGE,
    KERNEL_RADIX_COUNT,
    KERNEL_RADIX_MOVE,
    KERNEL_HOST_RADIX,
    KERNEL_MASK_BITS,
    KERNEL_HOST_MASK_BITS,
    KERNEL_COMPACT,
    KERNEL_COMPACT_CHAINED,
    KERNEL_HOST_COMPACT,
} kernel_form;

enum { WORD_BYTES = 4 };

/* Whether a pack (one wide load) of `lanes` elements of this size is held as 32-bit words. */
static inline bool packs_in_words(int size, int lanes) {
    return size < WORD_BYTES && size * lanes >= WORD_BYTES;
}

/* How an input moves along a pack or an inner loop. */
typedef enum {
    ACCESS_STRIDED,
    ACCESS_DENSE,
    ACCESS_SAME,
    ACCESS_POSITION,
    ACCESS_COUNTING,
    ACCESS_LOOSE,
    ACCESS_BACKWARD,
    ACCESS_WHOLE
} access_kind;

/* All that a kernel fixes at compile time besides its program. The fields become the constants of
 * the same names in kernels/. Only ints, since its bytes are part of the kernel's key. */
typedef struct {
    int form;
    int group, resident, lanes, unroll, tile;
    int rank, reduced_rank, run_rank, runs;
    int index_bits;
    int across, output_dense, short_rows, whole_tile, columns, unpadded;
    int marked; /* a bit for each input in EACH_MARKED */
    int steady; /* a bit for each input that is the same for all terms of a total */
    int finishing, scalar_count; /* from the program; its instructions do not show them */
    int combine;                 /* a reduction's scalar function */
    int access[MAX_INPUTS];
} kernel_variant;

void emit_kernel(const assay_device *device, const program *code, const kernel_variant *variant,
                 blob *source);

typedef struct {
    program code;
    kernel_variant variant;
} kernel_request;

/* Emits one source, whose kernels are called entry_0, entry_1, ... Each request must pass
 * emit_can_share. */
void emit_kernels(const assay_device *device, const kernel_request *requests, int count,
                  blob *source);
bool emit_can_share(const program *code, const kernel_variant *variant);

/* Emits the preamble of a user's kernel in the portable dialect. */
void emit_portable_prelude(const assay_device *device, int group_size, blob *source);

/* The text of a file in kernels/, which the build embeds. */
const char *kernel_file(const char *name);

#endif
