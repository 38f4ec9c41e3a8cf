/* Slurm's commands. None here changes a node. */
#ifndef HARNESS_COMMANDS_FLEET_SLURM_H
#define HARNESS_COMMANDS_FLEET_SLURM_H

#include "commands/fleet/plan.h"

/* Longer fields of Slurm's output are cut. */
enum { SLURM_FIELD_BYTES = 256 };

typedef struct {
    char name[SLURM_FIELD_BYTES], partition[SLURM_FIELD_BYTES];
    char state[SLURM_FIELD_BYTES]; /* "" if Slurm lacks the node */
    int gpus;
} slurm_node;

typedef struct {
    char node[SLURM_FIELD_BYTES], id[SLURM_FIELD_BYTES], reason[SLURM_FIELD_BYTES];
    bool is_pending, is_completing;
} slurm_job;

/* Adds a slurm_node with only a name for each name in the list. Only ranges, as in "gpu[01-16]",
 * need Slurm. */
bool slurm_expand_list(const char *list, pointer_list *nodes, problem *trouble);
/* Adds the nodes of a list like "gpu[01-16]" or, if that is NULL, of the whole partition. */
bool slurm_list_nodes(const char *list, const char *partition, pointer_list *nodes,
                      problem *trouble);
/* Whether a job could start on a node in this state without an administrator. */
bool slurm_state_takes_jobs(const char *state);

/* Submits one job for the whole node. Returns its id, which the caller frees, or NULL. */
char *slurm_submit(const fleet_plan *plan, const slurm_node *node, const char *log_directory,
                   const char *script, problem *trouble);
/* Refills the list with the plan's jobs that have not ended, at most one for each node. */
bool slurm_list_jobs(const fleet_plan *plan, pointer_list *jobs, problem *trouble);
/* NULL if the node has none. */
slurm_job *slurm_job_on(const pointer_list *jobs, const char *node);
bool slurm_cancel_pending(const fleet_plan *plan, problem *trouble);

#endif
