/* What a node was asked to do. Nodes are comparable only if it was the same. A job stays JSON,
 * since it is only compared and shown:
 *
 *   {"level", "seed", "strict", "minutes", "devices", "suites", "suite_files", "patterns", "cases",
 *    "without"} */
#ifndef HARNESS_COMMANDS_FLEET_JOB_H
#define HARNESS_COMMANDS_FLEET_JOB_H

#include "commands/fleet/node.h"
#include "commands/fleet/plan.h"

/* Adds the options that one of the node's runs recorded. */
void job_add_run(cJSON *job, const run_record *run);
/* Gives a problem to each node whose job is not the commonest. */
void jobs_compare(const pointer_list *nodes);

typedef struct {
    bool takes_all_gpus; /* so their number can be checked */
    bool needs_gpu;      /* it counts as not done on a node without one */
} job_scope;

/* Goes by the plan if the node has recorded no job. `has_gpu` says whether any node of the fleet
 * has one. */
job_scope job_scope_of(const fleet_node *node, const fleet_plan *plan, bool has_gpu);

#endif
