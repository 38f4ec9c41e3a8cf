/* Copies between each two devices of one backend, in both directions. */
#ifndef HARNESS_COMMANDS_BURN_PAIRS_H
#define HARNESS_COMMANDS_BURN_PAIRS_H

#include "commands/burn/burn_row.h"
#include "supervise/worker_slot.h"

bool devices_form_pair(const device_facts *from, const device_facts *to);
/* Checks the row's copies, and concludes it. The slot may hold any libassay worker. */
void pair_check(worker_slot *slot, const device_facts *to, burn_row *row);

#endif
