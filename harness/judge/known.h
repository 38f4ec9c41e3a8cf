/* Known defects: failures that a healthy installation has, through no fault of assay's. */
#ifndef HARNESS_JUDGE_KNOWN_H
#define HARNESS_JUDGE_KNOWN_H

#include "base/json.h"

/* The shipped entries and those of the user's files, as one array with canonical case ids. */
cJSON *known_read(const pointer_list *user_files, problem *trouble);
/* Adds "known" to the row if an entry covers its device, case and status. An entry for a case
 * covers its automatic variants. */
void known_mark(const cJSON *defects, const cJSON *device, cJSON *row);

#endif
