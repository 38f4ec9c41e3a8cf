/* What `assay fleet` asked of Slurm. It stays in the fleet's directory as plan.json, for a retry
 * and for the verdict on nodes that never reported. */
#ifndef HARNESS_COMMANDS_FLEET_PLAN_H
#define HARNESS_COMMANDS_FLEET_PLAN_H

#include "base/text.h"

typedef struct {
    const char *name;
    int gpus; /* as Slurm lists them */
    int tries;
    const char *job, *trouble; /* the latest job's id, and why it got none; "" for none */
} planned_node;

/* A zeroed struct is the plan of a fleet that was started by hand. */
typedef struct {
    const char *job_name; /* NULL unless the jobs are Slurm's */
    const char *working_directory, *partition;
    bool is_whole_partition;
    pointer_list options, sbatch_options; /* strings; the first are for `assay fleet node` */
    pointer_list nodes;
    pointer_list strings; /* owns the text that the plan and its nodes point to */
} fleet_plan;

/* A plan for Slurm, with no nodes. */
fleet_plan fleet_plan_new(const char *directory, const pointer_list *options);
/* Gives a zeroed plan if the directory has none. The plan must be freed even if this fails. */
bool fleet_plan_read(const char *directory, fleet_plan *plan, problem *trouble);
bool fleet_plan_write(const char *directory, const fleet_plan *plan, problem *trouble);
void fleet_plan_free(fleet_plan *plan);

/* NULL if the plan lacks it. */
planned_node *fleet_plan_find_node(const fleet_plan *plan, const char *name);
/* Returns the node of that name, which is added if the plan lacks it. */
planned_node *fleet_plan_add_node(fleet_plan *plan, const char *name);
bool fleet_plan_has_options(const fleet_plan *plan, const pointer_list *options);

#endif
