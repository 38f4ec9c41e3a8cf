/* Manages a report's folder, so that it never holds a page of outdated results. */
#ifndef HARNESS_COMMANDS_REPORT_FOLDER_H
#define HARNESS_COMMANDS_REPORT_FOLDER_H

#include "base/text.h"

/* Removes the page and the plots of an earlier report, and nothing else. */
bool report_remove(const char *directory, problem *trouble);

/* Makes a folder below `directory` for a new report's files. The caller frees the path. */
char *report_draft_start(const char *directory, problem *trouble);
/* Moves the files into `directory`. An existing file of the same name becomes FILE.1.bak. */
bool report_draft_publish(const char *draft, const char *directory, problem *trouble);
/* Removes the folder, and whatever is left in it. */
void report_draft_discard(const char *draft);

#endif
