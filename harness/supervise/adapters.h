/* Devices that are not libassay's: array libraries behind the Python worker, and third-party
 * workers. docs/protocol.md describes their protocol. */
#ifndef HARNESS_SUPERVISE_ADAPTERS_H
#define HARNESS_SUPERVISE_ADAPTERS_H

#include "base/json.h"

/* The cache size that a worker gets if it claims none. Set it before any device is listed. */
extern int64_t host_cache_bytes;

/* The Pythons to try, in order. Ends with NULL. */
const char *const *python_candidates(void);
/* Adds the command line that starts a device's worker, or nothing for libassay's own. `device` may
 * be an outline, with only "backend" and either "id" or "python". */
void adapter_command(const cJSON *device, pointer_list *words);

/* Normalises the reply to a survey, so that the rest of assay can rely on its form whatever the
 * worker sent. Frees `reply`. Returns NULL and sets `trouble` if the reply cannot be used. */
cJSON *adapter_vet_survey(const cJSON *outline, cJSON *reply, problem *trouble);

#endif
