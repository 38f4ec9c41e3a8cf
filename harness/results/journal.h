/* The journal: a line is written before and after each case, and the results file is made from it.
 * So a run that is killed loses only the cases that were running. Not thread-safe. */
#ifndef HARNESS_RESULTS_JOURNAL_H
#define HARNESS_RESULTS_JOURNAL_H

#include "base/json.h"

typedef struct {
    const char *results_path; /* NULL if nothing is to be kept */
    char *path;
    int descriptor;
    size_t planned;
    int error; /* of the first write that failed */
} journal;

/* Fails if the results could not be written, or would displace a file that is no results file, or
 * if another run is writing them. A journal that a killed run left becomes a results file first. */
bool journal_open(journal *log, const char *results_path, problem *trouble);
/* These take over the JSON that they are given. */
void journal_start(journal *log, cJSON *header);
size_t journal_plan(journal *log, const char *table, cJSON *row);
void journal_begin(journal *log, size_t number);
bool journal_end(journal *log, size_t number, cJSON *row);

/* The results document. Rows that never ended are `not_run`. */
cJSON *journal_results(const journal *log);
/* Writes `results`, if given, keeping the previous ones; then removes the journal. */
bool journal_close(journal *log, const cJSON *results, problem *trouble);

#endif
