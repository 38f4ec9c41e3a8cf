/* Checks one functional unit of every multiprocessor or core. docs/hardware.md has the method. */
#ifndef HARNESS_SUPERVISE_UNIT_CHECK_H
#define HARNESS_SUPERVISE_UNIT_CHECK_H

#include "case/units.h"
#include "supervise/worker_slot.h"

/* Each processor does at least `operations`, on values that follow from `seed`. Concludes the
 * row. */
void unit_check(worker_slot *slot, const hardware_unit *unit, double operations, uint64_t seed,
                row_draft *row);
/* Only compiles the unit's kernel. Any failure is left for the check to meet. */
void unit_precompile(worker_slot *slot, const hardware_unit *unit);

#endif
