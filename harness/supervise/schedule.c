#include "supervise/schedule.h"

#include "measure/timing.h"
#include "results/results.h"
#include "supervise/progress.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* Compiling dominates a check, and drivers compile in parallel only across processes. Cases that
 * share kernels go to one lane, and to the same one on every run, which keeps its driver's cache
 * warm. */
enum { MAX_LANES = 12, MIN_LANE_CASES = 16, REHEARSED_CASES = 512, TICK_MICROSECONDS = 20000 };

/* A case's fixed cost, in the bytes that take as long to make and to judge. */
static const double fixed_work = 32 << 20;

typedef struct {
    const planned_case *entry;
    size_t number; /* in the journal */
    double work;
    atomic_bool taken;
} task;

typedef struct {
    const cJSON *device;
    task *tasks;
    size_t count;
    int lanes;
    atomic_int next_lane;
    double total_work, done_work;
    struct stage *stage;
} queue;

/* One queue a device. */
typedef struct stage {
    table_kind table;
    bool alone;
    queue *queues;
    int queue_count;
    trial_settings settings;
    bool fail_fast;
    journal *log;
    pthread_mutex_t lock; /* for the journal and for all that shows progress */
    progress shown;
    atomic_int running;
} stage;

bool planned_for(const planned_case *entry, const cJSON *device) {
    return !entry->gpu_only || json_flag(json_get(device, "capabilities"), "gpu");
}

static cJSON *new_row(const planned_case *entry, const cJSON *device) {
    cJSON *row = cJSON_CreateObject();
    json_set_text(row, "device", "%s", json_text(device, "id"));
    json_set_text(row, "suite", "%s", entry->suite);
    json_set_text(row, "id", "%s", entry->id);
    json_set_text(row, "status", "not_run");
    if (entry->varies)
        json_set_text(row, "varies", "%s", entry->varies);
    if (entry->sweep)
        json_set_text(row, "sweep", "%s", entry->sweep);
    return row;
}

static void run_task(queue *q, lane *l, task *t) {
    if (stop_requested || atomic_exchange(&t->taken, true))
        return;
    stage *s = q->stage;
    pthread_mutex_lock(&s->lock);
    journal_begin(s->log, t->number);
    pthread_mutex_unlock(&s->lock);

    problem trouble;
    cJSON *row = new_row(t->entry, q->device);
    test_case *c = case_parse(t->entry->id, &trouble);
    if (c)
        trial_run(l, c, row);
    else
        row_conclude(row, "not_run", "%s", trouble.message);
    case_free(c);
    if (t->entry->source && row_is_failure(row))
        json_set_text(row, "source", "%s", t->entry->source);
    bool finding = row_is_finding(row);

    pthread_mutex_lock(&s->lock);
    bool recorded = journal_end(s->log, t->number, row);
    s->shown.done++;
    s->shown.findings += finding;
    q->done_work += t->work;
    pthread_mutex_unlock(&s->lock);
    if (!recorded || (finding && s->fail_fast))
        stop_requested = true;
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
        if (c) {
            trial_rehearse(l, c);
            count++;
        }
        case_free(c);
    }
    return t;
}

static void *run_lane(void *argument) {
    queue *q = argument;
    lane l;
    lane_open(&l, q->device, &q->stage->settings);
    l.number = q->next_lane++;
    /* A driver like PoCL compiles slowly, into a cache of the lane's own. */
    bool slow_compiler = json_is(q->device, "backend", "opencl") &&
                         !json_flag(json_get(q->device, "capabilities"), "gpu");
    const task *rehearsed = slow_compiler && !q->stage->alone && q->count > MIN_LANE_CASES
                                ? q->tasks
                                : q->tasks + q->count;
    for (task *t = q->tasks; t < q->tasks + q->count; t++) {
        if (t == rehearsed)
            rehearsed = rehearse_from(q, &l, t);
        if (is_own(q, &l, t))
            run_task(q, &l, t);
    }
    for (size_t i = q->count; !slow_compiler && i > 0; i--)
        run_task(q, &l, &q->tasks[i - 1]);
    lane_close(&l);
    q->stage->running--;
    return NULL;
}

/* Devices that run side by side finish when the slowest does. */
static void show_progress(stage *s) {
    pthread_mutex_lock(&s->lock);
    s->shown.done_work = s->alone ? 0 : s->shown.total_work;
    for (const queue *q = s->queues; q < s->queues + s->queue_count; q++) {
        double share = q->count ? q->done_work / q->total_work : 1;
        if (s->alone)
            s->shown.done_work += q->done_work;
        else if (share * s->shown.total_work < s->shown.done_work)
            s->shown.done_work = share * s->shown.total_work;
    }
    progress_show(&s->shown);
    pthread_mutex_unlock(&s->lock);
}

static void run_queues(stage *s, queue *queues, int count) {
    int lanes = s->alone ? 1 : 2 * omp_get_num_procs() / (count > 2 ? count : 2);
    int useful = (int)((queues[0].count + MIN_LANE_CASES - 1) / MIN_LANE_CASES);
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

static double expected_work(const planned_case *entry, table_kind table) {
    problem trouble;
    test_case *c = table == TABLE_BENCHMARKS ? case_parse(entry->id, &trouble) : NULL;
    cJSON *costs = cJSON_CreateObject();
    if (c)
        timing_add_costs(costs, c, NULL);
    double work = fixed_work + json_number(costs, "bytes");
    cJSON_Delete(costs);
    case_free(c);
    return work;
}

static void fill_queue(queue *q, const pointer_list *entries) {
    stage *s = q->stage;
    q->tasks = allocate_zeroed(entries->count * sizeof *q->tasks);
    for (size_t i = 0; i < entries->count; i++) {
        const planned_case *entry = entries->items[i];
        if (!planned_for(entry, q->device) ||
            (s->table == TABLE_CHECKS && entry->alone != s->alone))
            continue;
        task *t = &q->tasks[q->count++];
        *t = (task){entry, journal_plan(s->log, table_names[s->table], new_row(entry, q->device)),
                    expected_work(entry, s->table), false};
        q->total_work += t->work;
    }
}

void schedule_run(const case_plan *plan, const cJSON *devices, trial_settings settings,
                  bool fail_fast, journal *log) {
    static const char *const activities[] = {"checking", "probing speed", "timing"};
    stage stages[] = {{.table = TABLE_CHECKS},
                      {.table = TABLE_CHECKS, .alone = true},
                      {.table = TABLE_BENCHMARKS, .alone = true}};
    for (stage *s = stages; s < stages + COUNT_OF(stages); s++) {
        s->settings = settings;
        s->settings.sampling_seconds = s->table == TABLE_BENCHMARKS ? settings.sampling_seconds : 0;
        s->fail_fast = fail_fast;
        s->log = log;
        pthread_mutex_init(&s->lock, NULL);
        s->queues = allocate_zeroed((size_t)cJSON_GetArraySize(devices) * sizeof *s->queues);
        for (const cJSON *device = devices->child; device; device = device->next) {
            queue *q = &s->queues[s->queue_count++];
            q->device = device;
            q->stage = s;
            fill_queue(q, &plan->tables[s->table]);
        }
    }
    for (stage *s = stages; s < stages + COUNT_OF(stages); s++) {
        run_stage(s, activities[s - stages]);
        for (int i = 0; i < s->queue_count; i++)
            free(s->queues[i].tasks);
        free(s->queues);
        pthread_mutex_destroy(&s->lock);
    }
}
