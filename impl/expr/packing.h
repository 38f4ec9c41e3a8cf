/* Packs, which are wide loads on CUDA and OpenCL: when a job allows them, and how many a work item
 * keeps in flight. */
#ifndef ASSAY_EXPR_PACKING_H
#define ASSAY_EXPR_PACKING_H

#include "expr/launch.h"

typedef struct {
    int lanes;     /* 1 where the layout allows no packs */
    int64_t tail;  /* elements outside the whole packs */
    int max_head;  /* the most of those before the first pack: a power of two, less 1 */
    job_axis axis; /* as it was before packing */
} packing;

enum {
    PACK_OUTPUT = 1,     /* the output is packed too */
    PACK_WITH_TAIL = 2,  /* the kernel handles leftovers, if there is only one axis */
    PACK_AT_MOST_16 = 4, /* at most 16 bytes, whatever width the user asks for */
    PACK_WITH_HEAD =
        8, /* with a tail, also elements before the first pack, if inputs align alike */
    PACK_OF_TOTALS = 16, /* the output is written lane by lane, so its packs may have 64 bytes */
};

/* How many elements fit in the widest load, for the largest element among `operands`, a bit
 * mask. */
int widest_lanes(const job *work, unsigned operands);
/* The lanes that job_pack would choose. */
int packing_lanes(const job *work, const axis_list *axes, unsigned flags);
/* Rewrites the last of `axes`, which are the job's kept or reduced ones, to count packs. */
packing job_pack(job *work, axis_list *axes, unsigned flags);
/* How many packs an item loads at once to have `bytes_in_flight`. */
int packing_unroll(const job *work, const packing *packs, int bytes_in_flight);
/* launch_begin, with the variant's lanes and unrolling. */
void launch_begin_packed(launch *plan, const job *work, kernel_form form, const packing *packs,
                         int bytes_in_flight);

#endif
