/* Tells which statements a generated kernel fails by, by running it without them. */
#ifndef HARNESS_SUPERVISE_KERNEL_EXCUSE_H
#define HARNESS_SUPERVISE_KERNEL_EXCUSE_H

#include "case/generated/kernel.h"
#include "supervise/worker_slot.h"

/* Whether the kernel has some of those kinds of statement, and passes without them. */
bool kernel_passes_without(worker_slot *slot, const generated_kernel *k, uint64_t kinds);
/* Marks the failed row as known, if entries with "statements" explain all that is wrong. */
bool kernel_excuse(worker_slot *slot, const generated_kernel *k, row_draft *row);

#endif
