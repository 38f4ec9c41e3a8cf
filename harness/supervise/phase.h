/* One phase of a run: a queue of cases for each device, and the worker slots that run them. */
#ifndef HARNESS_SUPERVISE_PHASE_H
#define HARNESS_SUPERVISE_PHASE_H

#include "base/counter.h"
#include "results/journal.h"
#include "suite/suite.h"
#include "supervise/case_run.h"
#include "supervise/progress.h"

#include <pthread.h>

enum { MAX_SLOTS = 16 };

/* The fixed cost of a case, as the number of bytes that take as long to generate and judge. */
static const double fixed_work = 32 << 20;

typedef struct {
    const planned_case *entry;
    cJSON *row;
    size_t number; /* in the journal */
    bool timed;
    double work;
    uint64_t place; /* sort key among the cases of one process, if it is timed */
    atomic_bool taken;
    bool is_put_off; /* deferred until its worker can run alone */
} task;

typedef struct {
    cJSON *device;
    device_facts facts;
    sensor_watch *sensors;
    task *tasks;
    size_t count;
    int slots;
    bool has_company; /* more than one slot is running, on this device or on others */
    atomic_int next_slot;
    atomic_size_t next_unit; /* the plan's next check to look at for a unit to compile */
    double total_work, done_work;
    _Atomic double shares_done[MAX_SLOTS]; /* the fraction done of each slot's current case */
    counter steady;                        /* counts of the cases that failed again, by cause */
    struct phase *phase;
} queue;

/* The phases, in the order in which they run. A case is retried if an earlier part of the run ended
 * during it. */
typedef enum {
    PHASE_RETRIES,
    PHASE_CHECKS,
    PHASE_TIMED_PROBES,
    PHASE_BENCHMARKS,
    PHASE_RERUNS,
    PHASE_COUNT
} phase_kind;

/* A phase has one queue for each device. */
typedef struct phase {
    phase_kind kind;
    int round; /* a benchmark gets a process in every round, until it has enough */
    bool alone;
    const cJSON *devices;
    const case_plan *plan;
    queue *queues;
    int queue_count;
    run_settings settings; /* for checks */
    double sampling_seconds;
    bool fail_fast;
    journal *log;
    pthread_mutex_t lock; /* for the journal and for all that shows progress */
    progress shown;
    atomic_int running;
} phase;

/* A new row for the case, with the status `not_run`. */
cJSON *planned_row(const planned_case *entry, const cJSON *device);
void phase_run(phase *s, const char *activity);

#endif
