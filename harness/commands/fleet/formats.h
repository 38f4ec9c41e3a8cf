/* The JSON of a node's summary.json and of a fleet's fleet.json. docs/fleet.md describes them. */
#ifndef HARNESS_COMMANDS_FLEET_FORMATS_H
#define HARNESS_COMMANDS_FLEET_FORMATS_H

#include "commands/fleet/verdict.h"

#define FLEET_FORMAT "assay-fleet"

/* NULL if the file is unreadable. A summary without its lists reads as unfinished. */
fleet_node *summary_read(const char *path, problem *trouble);
bool summary_write(const char *path, const fleet_node *node, problem *trouble);

/* Reads only what a reference needs: the nodes with their devices, and the kinds' medians. */
fleet_verdict *fleet_read(const char *path, problem *trouble);
/* Whether a verdict has the members without which its page would mislead. */
bool fleet_is_whole(const cJSON *document, problem *trouble);
bool fleet_write(const char *path, const fleet_verdict *verdict, problem *trouble);

#endif
