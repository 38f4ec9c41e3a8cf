/* Cuts long reductions and scans among groups, whose partial results a second job finishes. */
#ifndef ASSAY_SCHEDULE_SPLITTING_H
#define ASSAY_SCHEDULE_SPLITTING_H

#include "expr/launch.h"
#include "schedule/schedule.h"

enum { MIN_SPAN = 128 }; /* keeps the partial results under 1% of the input */

/* How one reduction's terms are cut among groups. */
typedef struct {
    int64_t count, span;
    storage *partials; /* one dense copy of the output for each split; NULL for one split */
    job second;        /* reduces the partials */
    program first_code, second_code; /* the second has the finishing steps */
} splitting;

/* Cuts the job's `terms`, which may count packs or tiles, into about `wanted` spans, each a
 * multiple of `grain`. It makes more spans if one would be so long that its f32 sum could stop
 * growing. */
void cut_terms(splitting *splits, const job *work, int64_t terms, int64_t wanted, int64_t grain);
/* Points the job's output at partial results, and sets up the second job, which combines them.
 * `lanes` is the size of the packs, if the job's last kept axis counts them. */
assay_status redirect_to_partials(job *work, int lanes, splitting *splits);
/* The most splits that keep the partial results under 1% of the input. */
int64_t max_splits(const job *work);
/* The limit on partial results can leave too few groups, and narrower ones then do better. */
bool can_fill_device(const assay_device *device, int64_t groups);
/* One wave of groups is quicker than one and a bit. Each of the `splits` has `blocks` groups. */
int64_t trim_to_wave(const assay_device *device, int64_t blocks, int64_t splits);
/* Whether the leading operand's nearest neighbours belong to different outputs. */
bool runs_across(job *work);
/* Sets the launch's operator, and adds its identity. */
void add_reduction(launch *plan, const combiner *how);
/* Runs `blocks` groups for each split and then the second job, and frees the partial results. */
assay_status run_both_passes(const launch *plan, int64_t blocks, splitting *splits,
                             const combiner *how);

#endif
