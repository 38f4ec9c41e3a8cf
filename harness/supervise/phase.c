#include "supervise/phase.h"

#include "results/results.h"
#include "supervise/request.h"
#include "supervise/schedule.h"
#include "supervise/sharing.h"
#include "supervise/unit_check.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

/* Compiling dominates a check, and drivers compile in parallel only across processes. Cases that
 * share kernels go to one slot, and to the same one on every run, which keeps its driver's cache
 * warm. */
enum {
    MIN_CASES_A_SLOT = 16,
    PRECOMPILED_CASES = 512,
    MAX_PRECOMPILES = 12,
    STEADY_CASES = 32,
    ACCURACY_SLOTS = 8,
    TICK_MICROSECONDS = 20000
};

cJSON *planned_row(const planned_case *entry, const cJSON *device) {
    cJSON *row = new_row_for(device, entry->id);
    json_set_text(row, "suite", "%s", entry->suite);
    json_set_text(row, "status", "not_run");
    json_set_optional(row, "name", entry->name);
    if (entry->varies)
        json_set_text(row, "varies", "%s", entry->varies);
    if (entry->place)
        json_set_number(row, "place", (double)entry->place);
    if (entry->sweep)
        json_set_text(row, "sweep", "%s", entry->sweep);
    return row;
}

static cJSON *run_case(worker_slot *slot, const planned_case *entry, const cJSON *earlier) {
    problem trouble;
    cJSON *row = planned_row(entry, slot->device);
    test_case *c = case_parse(entry->id, &trouble);
    if (c)
        case_run(slot, c, earlier, row);
    else
        json_set_text(row, "message", "%s", trouble.message);
    case_free(c);
    if (entry->source && row_is_failure(row))
        json_set_text(row, "source", "%s", entry->source);
    return row;
}

/* Runs a finding again to see whether it is flaky; the first result stands either way. Once many
 * findings of one cause were steady, and none flaky, the rest are skipped to save time. */
static cJSON *run_again(queue *q, worker_slot *slot, const task *t) {
    cJSON *row = cJSON_Duplicate(t->row, true);
    const char *cause = json_text(row, "cause");
    double steady = counter_get(&q->steady, cause);
    cJSON *again = steady < STEADY_CASES ? run_case(slot, t->entry, NULL) : NULL;
    if (json_is(again, "status", "pass") || row_is_failure(again)) {
        cJSON_AddBoolToObject(row, "flaky", !row_is_finding(again));
        *counter_at(&q->steady, cause) = row_is_finding(again) ? steady + 1 : -INFINITY;
    }
    cJSON_Delete(again);
    return row;
}

/* `note` may be NULL. */
static void run_task(queue *q, worker_slot *slot, task *t, const char *note) {
    phase *s = q->phase;
    pthread_mutex_lock(&s->lock);
    bool recorded = journal_begin(s->log, t->number, s->kind == PHASE_RETRIES);
    pthread_mutex_unlock(&s->lock);
    if (!recorded)
        stop_requested = true;
    if (s->alone)
        s->settings.sampling_seconds = t->timed ? s->sampling_seconds : 0;
    cJSON *row = s->kind == PHASE_RERUNS
                     ? run_again(q, slot, t)
                     : run_case(slot, t->entry, json_get(t->row, "unfinished") ? t->row : NULL);
    if (note)
        json_set_text(
            row, "note",
            "building many kernels in one program failed, so they were built one by one: %s", note);
    bool finding = row_is_finding(row);
    t->is_put_off = slot->is_crowded_out && row_is_waiting(row);

    pthread_mutex_lock(&s->lock);
    recorded = journal_end(s->log, t->number, row);
    json_swap_members(t->row, row);
    s->shown.done += !t->is_put_off;
    s->shown.findings += finding && !json_flag(t->row, "flaky");
    q->done_work += t->is_put_off ? 0 : t->work;
    *slot->share_done = 0;
    pthread_mutex_unlock(&s->lock);
    cJSON_Delete(row);
    if (!recorded || (finding && s->fail_fast && s->kind != PHASE_RERUNS))
        stop_requested = true;
}

/* A slot that was crowded out takes no more tasks, which leaves its memory to the other slots. */
static bool take(const queue *q, const worker_slot *slot, task *t) {
    double deadline = q->phase->settings.deadline;
    return !stop_requested && !(deadline > 0 && clock_seconds() > deadline) &&
           !slot->is_crowded_out && !atomic_exchange(&t->taken, true);
}

/* OpenCL on a CPU (PoCL) compiles slowly, into a separate cache for each slot. On a GPU only
 * built-ins are worth precompiling. */
static bool compiles_slowly(const queue *q) {
    return q->facts.is_opencl && !q->facts.is_gpu;
}

static bool is_own(const queue *q, const worker_slot *slot, const task *t) {
    return (int)(t->entry->kernel_group % (unsigned)q->slots) == slot->number;
}

/* Returns the first task that it did not reach. The slot itself took those up to `current`. */
static const task *precompile_from(const queue *q, worker_slot *slot, const task *t,
                                   const task *current) {
    for (int count = 0; t < q->tasks + q->count && count < PRECOMPILED_CASES && !stop_requested;
         t++) {
        problem trouble;
        bool is_due = is_own(q, slot, t) && (t <= current || !t->taken);
        test_case *c = is_due ? case_parse(t->entry->id, &trouble) : NULL;
        if (c && (c->builtin || compiles_slowly(q))) {
            request_precompile(slot, c);
            count++;
        }
        case_free(c);
    }
    return t;
}

/* A lost worker takes its precompiled kernels with it, so they are precompiled again, up to
 * MAX_PRECOMPILES times in all. The same cases give the same programs, which are in the cache. */
static void run_precompiled(queue *q, worker_slot *slot) {
    const task *first = q->tasks, *reached = q->tasks;
    int precompiles = 0, starts = 0;
    for (task *t = q->tasks; t < q->tasks + q->count; t++) {
        if (!is_own(q, slot, t) || !take(q, slot, t))
            continue;
        char *trouble = NULL;
        bool lost = !slot->worker.pid || slot->starts != starts;
        if (t >= reached || (lost && precompiles < MAX_PRECOMPILES)) {
            precompiles = t >= reached ? 1 : precompiles + 1;
            first = t >= reached ? t : first;
            reached = precompile_from(q, slot, first, t);
            trouble = request_build(slot);
            precompiles = trouble ? MAX_PRECOMPILES : precompiles;
            starts = slot->starts;
        }
        run_task(q, slot, t, trouble);
        free(trouble);
    }
}

/* The units are checked next, by one worker. Slots that are done put their kernels in the cache. */
static void precompile_units(queue *q, worker_slot *slot) {
    const pointer_list *checks = &q->phase->plan->tables[TABLE_CHECKS];
    for (size_t i; slot->worker.pid && !stop_requested && (i = q->next_unit++) < checks->count;) {
        const planned_case *entry = checks->items[i];
        problem trouble;
        test_case *c =
            entry->alone && planned_for(entry, q->device) ? case_parse(entry->id, &trouble) : NULL;
        if (c && c->unit)
            unit_precompile(slot, c->unit);
        case_free(c);
    }
}

static void *run_slot(void *argument) {
    queue *q = argument;
    worker_slot slot;
    slot_open(&slot, q->device, &q->phase->settings);
    slot.number = q->next_slot++;
    slot.has_company = q->has_company;
    slot.sensors = q->sensors;
    slot.share_done = &q->shares_done[slot.number];
    if (q->facts.is_opencl && !q->phase->alone && !q->phase->settings.measures_accuracy &&
        q->count > MIN_CASES_A_SLOT)
        run_precompiled(q, &slot);
    for (task *t = q->tasks; t < q->tasks + q->count; t++)
        if (is_own(q, &slot, t) && take(q, &slot, t))
            run_task(q, &slot, t, NULL);
    for (size_t i = q->count; !compiles_slowly(q) && i > 0; i--)
        if (take(q, &slot, &q->tasks[i - 1]))
            run_task(q, &slot, &q->tasks[i - 1], NULL);
    if (q->facts.is_gpu && q->slots > 1)
        precompile_units(q, &slot);
    slot_close(&slot);
    q->phase->running--;
    return NULL;
}

static void show_progress(phase *s) {
    pthread_mutex_lock(&s->lock);
    s->shown.done_work = 0;
    for (const queue *q = s->queues; q < s->queues + s->queue_count; q++) {
        s->shown.done_work += q->done_work;
        for (int i = 0; i < MAX_SLOTS; i++)
            s->shown.done_work += q->shares_done[i] * fixed_work;
    }
    progress_show(&s->shown);
    pthread_mutex_unlock(&s->lock);
}

/* `company` is the number of devices that work at the same time. */
static int count_slots(const phase *s, const queue *q, int company) {
    if (takes_one_process(q->device, s->devices))
        return 1;
    int slots = 2 * omp_get_num_procs() / (company > 2 ? company : 2);
    /* In an accuracy run the oracle already uses all cores. Further slots only hide the
     * transfers. */
    int useful = s->settings.measures_accuracy
                     ? ACCURACY_SLOTS
                     : (int)((q->count + MIN_CASES_A_SLOT - 1) / MIN_CASES_A_SLOT);
    int most = s->settings.max_workers > 0 && s->settings.max_workers < MAX_SLOTS
                   ? s->settings.max_workers
                   : MAX_SLOTS;
    slots = slots > useful ? useful : slots;
    return slots < 1 ? 1 : slots > most ? most : slots;
}

/* Runs as many slots as each queue asks for, which may be none, all at the same time. */
static void run_slots(phase *s) {
    pthread_t *threads = allocate_zeroed((size_t)s->queue_count * MAX_SLOTS * sizeof *threads);
    queue *end = s->queues + s->queue_count;
    int total = 0, started = 0;
    for (const queue *q = s->queues; q < end; q++)
        total += q->slots;
    for (queue *q = s->queues; q < end; q++) {
        q->has_company = total > 1;
        q->next_slot = 0;
    }
    for (int number = 0; number < MAX_SLOTS; number++) {
        for (queue *q = s->queues; q < end; q++) {
            if (number >= q->slots)
                continue;
            s->running++;
            if (pthread_create(&threads[started], NULL, run_slot, q) == 0)
                started++;
            else
                run_slot(q);
        }
    }
    while (s->running > 0) {
        usleep(TICK_MICROSECONDS);
        show_progress(s);
    }
    while (started > 0)
        pthread_join(threads[--started], NULL);
    free(threads);
    for (queue *q = s->queues; q < end; q++)
        q->slots = 0;
}

/* A device that cannot share its card with an earlier device gets no slots here, and is left to
 * run_alone. */
static void run_together(phase *s) {
    for (queue *q = s->queues; q < s->queues + s->queue_count; q++)
        if (q->count > 0 && device_turn(q->device, s->devices) == 0)
            q->slots = count_slots(s, q, s->queue_count);
    run_slots(s);
}

/* Runs the remaining tasks in a single worker, so that no failure can be due to other workers. */
static void run_alone(phase *s, queue *q) {
    for (task *t = q->tasks; t < q->tasks + q->count; t++) {
        t->taken = t->taken && !t->is_put_off;
        q->slots |= !t->taken;
    }
    run_slots(s);
}

void phase_run(phase *s, const char *activity) {
    size_t total = 0;
    double work = 0;
    for (int i = 0; i < s->queue_count; i++) {
        total += s->queues[i].count;
        work += s->queues[i].total_work;
    }
    if (total == 0 || stop_requested)
        return;
    progress_start(&s->shown, activity, total, work);
    if (!s->alone)
        run_together(s);
    for (int i = 0; i < s->queue_count; i++)
        run_alone(s, &s->queues[i]);
    progress_end(&s->shown);
}
