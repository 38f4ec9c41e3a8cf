#ifndef HARNESS_RESULTS_MERGE_H
#define HARNESS_RESULTS_MERGE_H

#include "base/json.h"

/* The run of which these files are shards, concluded. One that is missing is among its problems.
 * NULL if a file is no shard, or of another run. */
cJSON *results_merge(const pointer_list *paths, problem *trouble);

#endif
