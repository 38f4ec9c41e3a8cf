/* A node's summary of its own results. A fleet's results run to gigabytes, so each node reads its
 * own, and the verdict needs only these.
 *
 *   {"format": "assay-node", "version", "started", "finished", "problems",
 *    "devices": [{"id", "backend", "name", "uuid", "pci", "gpu", "judged", "facts",
 *                 "findings": [{"cause", "cases", "id", "message", "repeat"}],
 *                 "seconds": {case: time}, "rates": {ceiling or load: per second}}]} */
#ifndef HARNESS_FLEET_NODE_H
#define HARNESS_FLEET_NODE_H

#include "base/json.h"

#define NODE_BURN_FOLDER "burn"

/* The caller frees it. */
char *node_directory(const char *fleet_directory, const char *name);
/* Whether Slurm would take it for one node's name, and a file system for one folder's. */
bool is_node_name(const char *name);

/* With no devices, and not "finished". */
cJSON *node_summary_new(void);
void node_summary_add(cJSON *summary, const cJSON *results);
bool node_summary_write(const char *directory, const cJSON *summary, problem *trouble);
/* The node's own if it finished; else one of its results files and journals. NULL if it left
 * nothing. What cannot be read is among the "problems". */
cJSON *node_summary_read(const char *directory);

#endif
