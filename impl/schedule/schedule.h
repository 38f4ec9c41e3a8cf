/* Runs a job. Each function picks a kernel and its launch from the job's shape and the device, and
 * may rewrite the job. */
#ifndef ASSAY_SCHEDULE_SCHEDULE_H
#define ASSAY_SCHEDULE_SCHEDULE_H

#include "expr/functions.h"
#include "expr/job.h"

assay_status map_run(job *work);
assay_status reduce_run(job *work, const combiner *how);
/* For a program with stages. Returns false, and does nothing, if the rows do not suit one kernel.
 */
bool rows_run(job *work, assay_status *status);
/* The job's output is the words of a mask, or the vector that they pick; see ops/compact.h. */
assay_status mask_bits_run(job *work);
assay_status compact_run(job *work, const storage *words, const storage *ends, int64_t count);
/* Both steps in one launch, for a program that ends in `_kept`. Writes the i64 `count`. Returns
 * false, and launches nothing, if this kernel does not suit the job. */
bool compact_chained(job *work, const storage *count, assay_status *status);
/* Writes every running total if `every` is set, and otherwise only the last. */
assay_status scan_run(job *work, const combiner *how, bool every);

#endif
