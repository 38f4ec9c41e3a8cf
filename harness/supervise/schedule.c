#include "supervise/schedule.h"

#include "adapters/adapters.h"
#include "measure/costs.h"
#include "results/results.h"
#include "supervise/ceilings.h"
#include "supervise/progress.h"
#include "supervise/repeats.h"
#include "supervise/request.h"

#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* Compiling dominates a check, and drivers compile in parallel only across processes. Cases that
 * share kernels go to one lane, and to the same one on every run, which keeps its driver's cache
 * warm. */
enum {
    MAX_LANES = 12,
    MIN_LANE_CASES = 16,
    REHEARSED_CASES = 512,
    MAX_REHEARSALS = 4,
    STEADY_CASES = 32,
    SWEEPING_LANES = 8,
    TICK_MICROSECONDS = 20000
};

/* A case's fixed cost, in the bytes that take as long to make and to judge. */
static const double fixed_work = 32 << 20;

typedef struct {
    const planned_case *entry;
    cJSON *row;
    size_t number; /* in the journal */
    bool timed;
    double work;
    uint64_t place; /* in its process, if it is timed */
    atomic_bool taken;
} task;

typedef struct {
    cJSON *device;
    sensor_watch *sensors;
    task *tasks;
    size_t count;
    int lanes;
    atomic_int next_lane;
    double total_work, done_work;
    _Atomic double shares_done[MAX_LANES]; /* of the cases that are running */
    cJSON *steady;                         /* counts of the cases that failed again, by cause */
    struct stage *stage;
} queue;

/* In order. A case is on trial if an earlier part of the run ended during it. */
typedef enum {
    STAGE_TRIALS,
    STAGE_CHECKS,
    STAGE_TIMED_PROBES,
    STAGE_BENCHMARKS,
    STAGE_RERUNS,
    STAGE_COUNT
} stage_kind;

/* One queue a device. */
typedef struct stage {
    stage_kind kind;
    int round; /* of the benchmarks, each of which has a process in every round */
    bool alone;
    queue *queues;
    int queue_count;
    trial_settings settings; /* for checks */
    double sampling_seconds;
    bool fail_fast;
    journal *log;
    pthread_mutex_t lock; /* for the journal and for all that shows progress */
    progress shown;
    atomic_int running;
} stage;

bool planned_for(const planned_case *entry, const cJSON *device) {
    bool gpu = json_flag(json_get(device, "capabilities"), "gpu");
    if (device_is_adapted(device))
        return entry->devices & (gpu ? ON_ADAPTED_GPU : ON_ADAPTED_CPU);
    return entry->devices &
           (json_is(device, "backend", "opencl") ? (gpu ? ON_OPENCL_GPU : ON_OPENCL_CPU)
            : gpu                                ? ON_CUDA
                                                 : ON_CPU);
}

static cJSON *new_row(const planned_case *entry, const cJSON *device) {
    cJSON *row = trial_new_row(device, entry->id);
    json_set_text(row, "suite", "%s", entry->suite);
    json_set_text(row, "status", "not_run");
    if (entry->varies)
        json_set_text(row, "varies", "%s", entry->varies);
    if (entry->sweep)
        json_set_text(row, "sweep", "%s", entry->sweep);
    return row;
}

static cJSON *run_case(lane *l, const planned_case *entry, const cJSON *earlier) {
    problem trouble;
    cJSON *row = new_row(entry, l->device);
    test_case *c = case_parse(entry->id, &trouble);
    if (c)
        trial_run(l, c, earlier, row);
    else
        row_conclude(row, "not_run", "%s", trouble.message);
    case_free(c);
    if (entry->source && row_is_failure(row))
        json_set_text(row, "source", "%s", entry->source);
    return row;
}

/* The first result stands either way. Once many cases of one cause were steady, and none flaky, the
 * rest would only cost time. */
static cJSON *run_again(queue *q, lane *l, const task *t) {
    cJSON *row = cJSON_Duplicate(t->row, true);
    const char *cause = json_text(row, "cause");
    double steady = json_number(q->steady, cause);
    cJSON *again = steady < STEADY_CASES ? run_case(l, t->entry, NULL) : NULL;
    if (json_is(again, "status", "pass") || row_is_failure(again)) {
        cJSON_AddBoolToObject(row, "flaky", !row_is_finding(again));
        json_set(q->steady, cause,
                 cJSON_CreateNumber(row_is_finding(again) ? steady + 1 : -INFINITY));
    }
    cJSON_Delete(again);
    return row;
}

/* `note` may be NULL. */
static void run_task(queue *q, lane *l, task *t, const char *note) {
    stage *s = q->stage;
    pthread_mutex_lock(&s->lock);
    bool recorded = journal_begin(s->log, t->number, s->kind == STAGE_TRIALS);
    pthread_mutex_unlock(&s->lock);
    if (!recorded)
        stop_requested = true;
    if (s->alone)
        s->settings.sampling_seconds = t->timed ? s->sampling_seconds : 0;
    cJSON *row = s->kind == STAGE_RERUNS
                     ? run_again(q, l, t)
                     : run_case(l, t->entry, json_get(t->row, "unfinished") ? t->row : NULL);
    if (note)
        json_set_text(
            row, "note",
            "building many kernels in one program failed, so they were built one by one: %s", note);
    bool finding = row_is_finding(row);

    pthread_mutex_lock(&s->lock);
    recorded = journal_end(s->log, t->number, row);
    json_swap_members(t->row, row);
    s->shown.done++;
    s->shown.findings += finding && !json_flag(t->row, "flaky");
    q->done_work += t->work;
    *l->share_done = 0;
    pthread_mutex_unlock(&s->lock);
    cJSON_Delete(row);
    if (!recorded || (finding && s->fail_fast && s->kind != STAGE_RERUNS))
        stop_requested = true;
}

static bool take(task *t) {
    return !stop_requested && !atomic_exchange(&t->taken, true);
}

/* A driver like PoCL, into a cache of the lane's own. On a GPU only built-ins are worth rehearsing.
 */
static bool compiles_slowly(const queue *q) {
    return json_is(q->device, "backend", "opencl") &&
           !json_flag(json_get(q->device, "capabilities"), "gpu");
}

static bool is_own(const queue *q, const lane *l, const task *t) {
    return (int)(t->entry->kinship % (unsigned)q->lanes) == l->number;
}

/* Returns the first task that it did not reach. */
static const task *rehearse_from(const queue *q, lane *l, const task *t) {
    for (int count = 0; t < q->tasks + q->count && count < REHEARSED_CASES && !stop_requested;
         t++) {
        problem trouble;
        test_case *c = is_own(q, l, t) ? case_parse(t->entry->id, &trouble) : NULL;
        if (c && (c->builtin || compiles_slowly(q))) {
            request_rehearsal(l, c);
            count++;
        }
        case_free(c);
    }
    return t;
}

/* A worker that is lost takes its kernels with it, so a few times they are rehearsed again. */
static void run_rehearsed(queue *q, lane *l) {
    const task *reached = q->tasks;
    int rehearsals = 0, starts = 0;
    for (task *t = q->tasks; t < q->tasks + q->count; t++) {
        if (!is_own(q, l, t) || !take(t))
            continue;
        char *trouble = NULL;
        bool lost = !l->worker.pid || l->starts != starts;
        if (t >= reached || (lost && rehearsals < MAX_REHEARSALS)) {
            rehearsals = t >= reached ? 1 : rehearsals + 1;
            reached = rehearse_from(q, l, t);
            trouble = request_build(l);
            rehearsals = trouble ? MAX_REHEARSALS : rehearsals;
            starts = l->starts;
        }
        run_task(q, l, t, trouble);
        free(trouble);
    }
}

static void *run_lane(void *argument) {
    queue *q = argument;
    lane l;
    lane_open(&l, q->device, &q->stage->settings);
    l.number = q->next_lane++;
    l.sensors = q->sensors;
    l.share_done = &q->shares_done[l.number];
    if (json_is(q->device, "backend", "opencl") && !q->stage->alone &&
        !q->stage->settings.measures_accuracy && q->count > MIN_LANE_CASES)
        run_rehearsed(q, &l);
    for (task *t = q->tasks; t < q->tasks + q->count; t++)
        if (is_own(q, &l, t) && take(t))
            run_task(q, &l, t, NULL);
    for (size_t i = q->count; !compiles_slowly(q) && i > 0; i--)
        if (take(&q->tasks[i - 1]))
            run_task(q, &l, &q->tasks[i - 1], NULL);
    lane_close(&l);
    q->stage->running--;
    return NULL;
}

static void show_progress(stage *s) {
    pthread_mutex_lock(&s->lock);
    s->shown.done_work = 0;
    for (const queue *q = s->queues; q < s->queues + s->queue_count; q++) {
        s->shown.done_work += q->done_work;
        for (int i = 0; i < MAX_LANES; i++)
            s->shown.done_work += q->shares_done[i] * fixed_work;
    }
    progress_show(&s->shown);
    pthread_mutex_unlock(&s->lock);
}

static void run_queues(stage *s, queue *queues, int count) {
    int lanes = s->alone ? 1 : 2 * omp_get_num_procs() / (count > 2 ? count : 2);
    size_t most = 0;
    for (int i = 0; i < count; i++)
        most = queues[i].count > most ? queues[i].count : most;
    /* Measuring is the oracle's work, on all cores. Further lanes only hide the transfers. */
    int useful = s->settings.measures_accuracy
                     ? SWEEPING_LANES
                     : (int)((most + MIN_LANE_CASES - 1) / MIN_LANE_CASES);
    lanes = lanes > useful ? useful : lanes;
    lanes = lanes < 1 ? 1 : lanes > MAX_LANES ? MAX_LANES : lanes;
    pthread_t *threads = allocate_zeroed((size_t)count * (size_t)lanes * sizeof *threads);
    int started = 0;
    for (int i = 0; i < count; i++)
        queues[i].lanes = lanes;
    for (int i = 0; i < count * lanes; i++) {
        s->running++;
        if (pthread_create(&threads[started], NULL, run_lane, &queues[i % count]) == 0)
            started++;
        else
            run_lane(&queues[i % count]);
    }
    while (s->running > 0) {
        usleep(TICK_MICROSECONDS);
        show_progress(s);
    }
    while (started > 0)
        pthread_join(threads[--started], NULL);
    free(threads);
}

static void run_stage(stage *s, const char *activity) {
    size_t total = 0;
    double work = 0;
    for (int i = 0; i < s->queue_count; i++) {
        total += s->queues[i].count;
        work += s->queues[i].total_work;
    }
    if (total == 0 || stop_requested)
        return;
    progress_start(&s->shown, activity, total, work);
    for (int i = 0; i < s->queue_count; i += s->alone ? 1 : s->queue_count)
        run_queues(s, &s->queues[i], s->alone ? 1 : s->queue_count);
    progress_end(&s->shown);
}

static double expected_work(const planned_case *entry, bool timed) {
    problem trouble;
    test_case *c = timed ? case_parse(entry->id, &trouble) : NULL;
    cJSON *costs = cJSON_CreateObject();
    if (c)
        costs_add(costs, c, NULL);
    double work = fixed_work + json_number(costs, "bytes");
    cJSON_Delete(costs);
    case_free(c);
    return work;
}

static bool belongs_to(const stage *s, const planned_case *entry, table_kind table,
                       const cJSON *row) {
    bool was_interrupted = json_get(row, "interrupted");
    if (s->kind == STAGE_RERUNS)
        return row_is_finding(row) && !json_get(row, "flaky") && !was_interrupted;
    if (s->kind == STAGE_BENCHMARKS && cJSON_GetArraySize(json_get(row, "processes")) != s->round)
        return false;
    return row_is_waiting(row) && s->kind == (was_interrupted             ? STAGE_TRIALS
                                              : table == TABLE_BENCHMARKS ? STAGE_BENCHMARKS
                                              : entry->alone              ? STAGE_TIMED_PROBES
                                                                          : STAGE_CHECKS);
}

/* Goes through the rows in the order in which schedule_add_rows made them. */
static void fill_queues(stage *s, const case_plan *plan, const cJSON *results) {
    size_t number = 0;
    for (int table = 0; table < TABLE_COUNT; table++) {
        cJSON *row = json_get(results, table_names[table])->child;
        const pointer_list *entries = &plan->tables[table];
        for (queue *q = s->queues; q < s->queues + s->queue_count; q++) {
            for (size_t i = 0; i < entries->count; i++) {
                const planned_case *entry = entries->items[i];
                if (!planned_for(entry, q->device))
                    continue;
                bool timed = table == TABLE_BENCHMARKS;
                if (belongs_to(s, entry, (table_kind)table, row)) {
                    q->tasks[q->count] =
                        (task){entry,
                               row,
                               number,
                               timed,
                               expected_work(entry, timed),
                               repeats_place(s->settings.seed, s->round, entry->id, entry->hot),
                               false};
                    q->total_work += q->tasks[q->count++].work;
                }
                row = row->next;
                number++;
            }
        }
    }
}

void schedule_add_rows(const case_plan *plan, cJSON *results) {
    for (int table = 0; table < TABLE_COUNT; table++) {
        const cJSON *device;
        cJSON_ArrayForEach(device, json_get(results, "devices")) {
            for (size_t i = 0; i < plan->tables[table].count; i++) {
                const planned_case *entry = plan->tables[table].items[i];
                cJSON *row = planned_for(entry, device) ? new_row(entry, device) : NULL;
                if (row)
                    json_set_text(row, "message", "the run ended before this case");
                cJSON_AddItemToArray(json_get(results, table_names[table]), row);
            }
        }
    }
}

static int compare_places(const void *a, const void *b) {
    uint64_t first = ((const task *)a)->place, second = ((const task *)b)->place;
    return (first > second) - (first < second);
}

static void prepare_timing(const stage *s, queue *q, const case_plan *plan, const cJSON *devices) {
    if (q->count == 0 || !q->tasks[q->count - 1].timed || stop_requested)
        return;
    if (s->kind == STAGE_BENCHMARKS)
        qsort(q->tasks, q->count, sizeof *q->tasks, compare_places);
    if (!q->sensors->device)
        sensors_open(q->sensors, q->device);
    trial_settings settings = s->settings;
    settings.sampling_seconds = s->sampling_seconds;
    ceilings_measure(devices, q->device, plan, settings, s->log);
}

static char *name_activity(const stage *s) {
    static const char *const activities[STAGE_COUNT] = {"retrying what was interrupted", "checking",
                                                        "probing speed", "timing",
                                                        "running failures again"};
    if (s->kind == STAGE_BENCHMARKS && s->settings.repeats > 1)
        return string_format("timing, process %d of %d", s->round + 1, s->settings.repeats);
    return string_format("%s", s->kind == STAGE_CHECKS && s->settings.measures_accuracy
                                   ? "measuring"
                                   : activities[s->kind]);
}

/* `watches` has one for each device. */
static void fill_and_run_stage(stage s, const case_plan *plan, cJSON *results,
                               sensor_watch *watches) {
    const cJSON *devices = json_get(results, "devices");
    size_t cases = plan->tables[TABLE_CHECKS].count + plan->tables[TABLE_BENCHMARKS].count;
    pthread_mutex_init(&s.lock, NULL);
    s.queues = allocate_zeroed((size_t)cJSON_GetArraySize(devices) * sizeof *s.queues);
    for (cJSON *device = devices->child; device; device = device->next) {
        s.queues[s.queue_count++] =
            (queue){device, watches++, allocate_zeroed(cases * sizeof(task)),
                    .steady = cJSON_CreateObject(), .stage = &s};
        if (s.kind == STAGE_RERUNS)
            results_find_causes(results, device);
    }
    fill_queues(&s, plan, results);
    /* --fail-fast still tells steady from flaky. */
    if (s.kind == STAGE_RERUNS && !s.log->error) {
        stop_requested = false;
        if (interrupted)
            stop_requested = true;
    }
    for (int i = 0; i < s.queue_count; i++)
        prepare_timing(&s, &s.queues[i], plan, devices);
    char *activity = name_activity(&s);
    run_stage(&s, activity);
    free(activity);
    for (int i = 0; i < s.queue_count; i++) {
        free(s.queues[i].tasks);
        cJSON_Delete(s.queues[i].steady);
    }
    free(s.queues);
    pthread_mutex_destroy(&s.lock);
}

void schedule_run(const case_plan *plan, cJSON *results, trial_settings settings, bool fail_fast,
                  journal *log) {
    int device_count = cJSON_GetArraySize(json_get(results, "devices"));
    sensor_watch *watches = allocate_zeroed((size_t)device_count * sizeof *watches);
    spare_memory spare = {0};
    settings.ledger = ledger_new();
    for (stage_kind kind = 0; kind < STAGE_COUNT; kind++) {
        stage s = {kind,
                   .alone = kind != STAGE_CHECKS,
                   .settings = settings,
                   .sampling_seconds = settings.sampling_seconds,
                   .fail_fast = fail_fast,
                   .log = log};
        s.settings.sampling_seconds = 0;
        s.settings.spare = kind == STAGE_BENCHMARKS ? &spare : NULL;
        /* Devices take turns, so that a change in the machine's mood touches them all alike. */
        for (; s.round < (kind == STAGE_BENCHMARKS ? settings.repeats : 1); s.round++)
            fill_and_run_stage(s, plan, results, watches);
        spare_memory_free(&spare);
    }
    for (int i = 0; i < device_count; i++)
        sensors_close(&watches[i]);
    free(watches);
    ledger_free(settings.ledger);
}
