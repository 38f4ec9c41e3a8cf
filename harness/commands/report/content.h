/* What a report draws, with every verdict in it already given. */
#ifndef HARNESS_COMMANDS_REPORT_CONTENT_H
#define HARNESS_COMMANDS_REPORT_CONTENT_H

#include "results/run.h"

/* A zeroed struct is empty. */
typedef struct {
    cJSON *runs, *histories;
    pointer_list records; /* of run_record, whose documents are in `runs` */
    scorecard scores;
    size_t findings, failed_gates;
    text line; /* the verdict line of the first run or gate with the worst status so far */
    enum exit_status line_status;
} report_content;

/* Takes ownership of the run, and leaves `run` empty. */
void content_add_run(report_content *content, run_record *run);
/* Takes ownership of `view`, which is from history_view. */
void content_add_history(report_content *content, cJSON *view);
/* After the last run: labels the devices, and compares their speed with that of `baseline`, which
 * may be NULL. */
bool content_compare_devices(report_content *content, const char *baseline, problem *trouble);
/* Gives {"verdict", "summary", "runs": [{"problems", "results"}], "histories"}, in which
 * each row says whether it "is_finding", and empties the content. */
cJSON *content_finish(report_content *content);

#endif
