/* The verdict on a fleet. docs/fleet.md gives its rules. */
#ifndef HARNESS_COMMANDS_FLEET_VERDICT_H
#define HARNESS_COMMANDS_FLEET_VERDICT_H

#include "commands/fleet/kinds.h"
#include "commands/fleet/plan.h"

/* A card counts under the first of these states that any of its devices has. */
extern const fleet_state bad_states[3];

typedef struct {
    enum exit_status status;
    char *summary;
    char *retry_command; /* or NULL */
    double threshold;
    pointer_list nodes, kinds;
    pointer_list notes; /* strings */
    int gpus, missing_nodes;
    int cards[STATE_COUNT]; /* how many are in each bad state */
} fleet_verdict;

/* Judges what the nodes have left in the directory. `reference` may be NULL. */
fleet_verdict *fleet_judge(const char *directory, const fleet_plan *plan,
                           const fleet_verdict *reference, gate_rules *rules);
void fleet_free(fleet_verdict *verdict);
void fleet_print(FILE *stream, const fleet_verdict *verdict);

/* Adds unreported devices and problems for what a node should have shown, by the plan, the
 * reference or else the other nodes. */
void fleet_add_absences(const pointer_list *nodes, const fleet_plan *plan,
                        const fleet_verdict *reference);

#endif
