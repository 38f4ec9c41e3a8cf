#include "supervise/schedule.h"

#include "protocol/devices.h"
#include "results/costs.h"
#include "results/results.h"
#include "supervise/ceilings.h"
#include "supervise/phase.h"
#include "supervise/repeats.h"

#include <stdlib.h>

bool planned_for(const planned_case *entry, const cJSON *device) {
    bool gpu = json_flag(json_get(device, "capabilities"), "gpu");
    if (device_is_adapted(device))
        return entry->devices & (gpu ? ON_ADAPTED_GPU : ON_ADAPTED_CPU);
    return entry->devices &
           (json_is(device, "backend", "opencl") ? (gpu ? ON_OPENCL_GPU : ON_OPENCL_CPU)
            : gpu                                ? ON_CUDA
                                                 : ON_CPU);
}

void keep_planned(pointer_list *entries, const cJSON *devices) {
    size_t kept = 0;
    for (size_t i = 0; i < entries->count; i++) {
        const cJSON *device = devices->child;
        while (device && !planned_for(entries->items[i], device))
            device = device->next;
        if (device)
            entries->items[kept++] = entries->items[i];
        else
            free(entries->items[i]);
    }
    entries->count = kept;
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

static bool belongs_to(const phase *s, const planned_case *entry, table_kind table,
                       const cJSON *row) {
    bool was_interrupted = json_get(row, "interrupted");
    if (s->kind == PHASE_RERUNS)
        return row_is_finding(row) && !json_get(row, "flaky") && !was_interrupted;
    if (s->kind == PHASE_BENCHMARKS && cJSON_GetArraySize(json_get(row, "processes")) != s->round)
        return false;
    return row_is_waiting(row) && s->kind == (was_interrupted             ? PHASE_RETRIES
                                              : table == TABLE_BENCHMARKS ? PHASE_BENCHMARKS
                                              : entry->alone              ? PHASE_TIMED_PROBES
                                                                          : PHASE_CHECKS);
}

/* Goes through the rows in the order in which schedule_add_rows made them. */
static void fill_queues(phase *s, const case_plan *plan, const cJSON *results) {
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
                               false,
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
                cJSON *row = planned_for(entry, device) ? planned_row(entry, device) : NULL;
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

static void prepare_timing(const phase *s, queue *q, const case_plan *plan, const cJSON *devices) {
    if (q->count == 0 || !q->tasks[q->count - 1].timed || stop_requested)
        return;
    if (s->kind == PHASE_BENCHMARKS)
        qsort(q->tasks, q->count, sizeof *q->tasks, compare_places);
    if (!q->sensors->device)
        sensors_open(q->sensors, q->device);
    run_settings settings = s->settings;
    settings.sampling_seconds = s->sampling_seconds;
    ceilings_measure(devices, q->device, plan, settings, s->log);
}

static char *name_activity(const phase *s) {
    static const char *const activities[PHASE_COUNT] = {"retrying what was interrupted", "checking",
                                                        "checking units and speed", "timing",
                                                        "running failures again"};
    if (s->kind == PHASE_BENCHMARKS && s->round >= s->settings.repeats)
        return string_format("timing the noisy cases, process %d", s->round + 1);
    if (s->kind == PHASE_BENCHMARKS && s->settings.repeats > 1)
        return string_format("timing, process %d of %d", s->round + 1, s->settings.repeats);
    return string_format("%s", s->kind == PHASE_CHECKS && s->settings.measures_accuracy
                                   ? "measuring"
                                   : activities[s->kind]);
}

/* `watches` has one entry for each device. */
static void fill_and_run_phase(phase s, const case_plan *plan, cJSON *results,
                               sensor_watch *watches) {
    const cJSON *devices = json_get(results, "devices");
    size_t cases = plan->tables[TABLE_CHECKS].count + plan->tables[TABLE_BENCHMARKS].count;
    pthread_mutex_init(&s.lock, NULL);
    s.devices = devices;
    s.plan = plan;
    s.queues = allocate_zeroed((size_t)cJSON_GetArraySize(devices) * sizeof *s.queues);
    for (cJSON *device = devices->child; device; device = device->next) {
        s.queues[s.queue_count++] = (queue){device, device_read(device), watches++,
                                            allocate_zeroed(cases * sizeof(task)), .phase = &s};
        if (s.kind == PHASE_RERUNS)
            results_find_causes(results, device);
    }
    fill_queues(&s, plan, results);
    /* After --fail-fast has stopped the run, findings still run again, to tell steady from
     * flaky. */
    if (s.kind == PHASE_RERUNS && !s.log->error) {
        stop_requested = false;
        if (interrupted)
            stop_requested = true;
    }
    for (int i = 0; i < s.queue_count; i++)
        prepare_timing(&s, &s.queues[i], plan, devices);
    char *activity = name_activity(&s);
    phase_run(&s, activity);
    free(activity);
    for (int i = 0; i < s.queue_count; i++) {
        free(s.queues[i].tasks);
        list_free(&s.queues[i].steady);
    }
    free(s.queues);
    pthread_mutex_destroy(&s.lock);
}

static bool any_is_waiting(const cJSON *rows) {
    for (const cJSON *row = rows->child; row; row = row->next)
        if (row_is_waiting(row))
            return true;
    return false;
}

/* Devices take turns, so that a change in the machine's load affects them all alike. On a busy
 * machine every case is noisy, so the extra rounds have a time limit. */
static void run_rounds(phase s, const case_plan *plan, cJSON *results, sensor_watch *watches) {
    cJSON *rows = json_get(results, table_names[TABLE_BENCHMARKS]);
    for (; s.round < s.settings.repeats; s.round++)
        fill_and_run_phase(s, plan, results, watches);
    double end = clock_seconds() +
                 s.settings.extra_seconds * cJSON_GetArraySize(json_get(results, "devices"));
    for (; s.round < MAX_NEEDED_REPEATS && any_is_waiting(rows) && clock_seconds() < end; s.round++)
        fill_and_run_phase(s, plan, results, watches);
    if (!stop_requested)
        repeats_settle(&s.settings, rows);
}

void schedule_run(const case_plan *plan, cJSON *results, run_settings settings, bool fail_fast,
                  journal *log) {
    int device_count = cJSON_GetArraySize(json_get(results, "devices"));
    sensor_watch *watches = allocate_zeroed((size_t)device_count * sizeof *watches);
    spare_memory spare = {0};
    settings.verified = verified_cache_new();
    for (phase_kind kind = 0; kind < PHASE_COUNT; kind++) {
        phase s = {kind,
                   .alone = kind != PHASE_CHECKS,
                   .settings = settings,
                   .sampling_seconds = settings.sampling_seconds,
                   .fail_fast = fail_fast,
                   .log = log};
        s.settings.sampling_seconds = 0;
        s.settings.spare = kind == PHASE_BENCHMARKS ? &spare : NULL;
        (kind == PHASE_BENCHMARKS ? run_rounds : fill_and_run_phase)(s, plan, results, watches);
        spare_memory_free(&spare);
    }
    for (int i = 0; i < device_count; i++)
        sensors_close(&watches[i]);
    free(watches);
    verified_cache_free(settings.verified);
}
