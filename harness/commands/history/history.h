/* What `assay track` does with a history; docs/history.md describes the documents. */
#ifndef HARNESS_COMMANDS_HISTORY_HISTORY_H
#define HARNESS_COMMANDS_HISTORY_HISTORY_H

#include "commands/compare/comparison.h"
#include "commands/history/series.h"

/* An empty `devices` selects all devices. If `patterns` and `cases` are both empty, all cases are
 * selected. `cases` are in canonical spelling. */
typedef struct {
    const pointer_list *devices, *patterns, *cases;
} history_filter;

/* A list of all runs, in order of time. */
cJSON *history_runs(history *h);
/* `word` is a number, a label as NAME=VALUE, or "last": the run that started last, among this
 * host's if it has any. Returns 0, with an error, unless `word` names exactly one run. */
int64_t history_find_run(history *h, const char *word);
/* The run for a gate that names none: like "last", but within `testbed` if that is not NULL. It is
 * an error if this host has no run, and the other runs are not all of one machine or testbed. */
int64_t history_own_run(history *h, const char *testbed);
/* The dropped run that started last, among this host's if it has any; or 0. */
int64_t history_last_dropped(history *h);
bool history_is_dropped(history *h, int64_t run);
/* Says whether that changed anything. */
bool history_set_dropped(history *h, int64_t run, bool dropped);
/* Makes the baselines start at this run, or undoes that. Returns the number of cards affected. */
int history_accept(history *h, int64_t run, history_filter filter, bool undo);
bool filter_takes_case(history_filter filter, const char *id);
bool filter_takes_device(history_filter filter, const cJSON *device);

/* A comparison of the run with those before it. */
comparison history_gate(history *h, const stored_run *latest_run, const char *name,
                        gate_rules *rules);

/* Prints an object whose "runs" are from history_runs. */
void print_runs(FILE *stream, const cJSON *document);

/* All that the report shows of a history. */
cJSON *history_view(history *h, gate_rules *rules);

#endif
