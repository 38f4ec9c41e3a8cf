/* One run in the form that a history holds, whether it is there yet or still in a file. */
#ifndef HARNESS_HISTORY_NIGHT_H
#define HARNESS_HISTORY_NIGHT_H

#include "compare/outcome.h"
#include "history/store.h"

typedef struct {
    const cJSON *description;
    int64_t card; /* 0 if the history lacks it */
    pointer_list outcomes;
} night_device;

typedef struct {
    int64_t run;    /* 0 if the history lacks it */
    cJSON *results; /* without rows if it came from the history; its "run" has the "labels" */
    const char *testbed;
    pointer_list devices, strings;
} night;

/* Runs are in order of their start, and then of their number. */
typedef struct {
    const char *started;
    int64_t run;
} moment;

moment night_moment(const night *n);
bool night_has_card(const night *n, int64_t card);

/* Takes over `results`, from results_read. `testbed` may be "". */
void night_from_results(history *h, cJSON *results, const char *testbed, night *n);
void night_load(history *h, int64_t run, night *n);
/* Unless the history has it. Each label is NAME=VALUE. */
void night_store(history *h, night *n, const pointer_list *labels);
void night_free(night *n);

/* An outcome without its strings, from a query that starts with these columns. */
#define STORED_FIGURES                                                                             \
    "is_benchmark, status, excuse, work, processes, seconds, variance, worst_ulp, sm_clock_hz"
enum { STORED_FIGURE_COUNT = 9 };
outcome read_stored_figures(history *h, sqlite3_stmt *query);

/* Adds "labels" to a stored run's "run" object. */
void history_add_labels(history *h, int64_t run, cJSON *object);

#endif
