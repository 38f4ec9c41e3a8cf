#include "commands/burn/burn.h"

#include "commands/burn/budget.h"
#include "commands/burn/pairs.h"
#include "results/results.h"
#include "supervise/case_run.h"
#include "supervise/progress.h"
#include "supervise/sharing.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { TICK_MICROSECONDS = 20000, SAVES = 30, LOADED_A_RENEWAL = 4 };

/* The loads take turns, and each turn is a sample. */
static const double turns_of_short_burn = 30, turns_of_long_burn = 600, longest_turn = 30;

typedef struct {
    cJSON *results;
    const burn_options *options;
    const run_settings *settings;
    pointer_list rows; /* of burn_row, in the order of the results */
    burn_device *burn_devices;
    int count;
    double started; /* when the timed load began */
    journal *log;
    pthread_mutex_t lock; /* for the journal */
    atomic_int phases_begun, running;
    atomic_size_t findings;
} burn;

typedef struct {
    burn *all;
    burn_device *s;
} thread_argument;

static burn_row *add_row(burn *all, const cJSON *device, const char *name, const char *unit) {
    char *id = string_format("burn:%s", name);
    cJSON *json = new_row_for(device, id);
    free(id);
    json_set_text(json, "suite", BURN_SUITE);
    cJSON_AddItemToArray(json_get(all->results, "checks"), json);
    burn_row *row = list_add_new(&all->rows, sizeof *row);
    *row =
        (burn_row){row_begin(json), all->rows.count - 1, .figures = json_object_in(json, "burn")};
    json_set_optional(row->figures, "unit", unit);
    row_explain(&row->draft, BURN_UNFINISHED);
    row_write(&row->draft);
    return row;
}

static void open_burn_device(burn *all, burn_device *s, cJSON *device) {
    load_plan plans[MAX_LOADS];
    *s = (burn_device){device, .load_count = loads_for(device, all->options->cases, plans)};
    slot_open(&s->slot, device, all->settings);
    s->slot.number = (int)(s - all->burn_devices);
    for (int i = 0; i < s->load_count; i++)
        s->loads[i] =
            (load){plans[i],
                   .row = add_row(all, device, plans[i].name ? plans[i].name : plans[i].tile_case,
                                  plans[i].kind == LOAD_UNITS ? "checks"
                                  : plans[i].counts_flops     ? "flops"
                                                              : "bytes")};
    cJSON_AddArrayToObject(device, "burn");
    sensors_open(&s->sensors, device);
    s->first_counts = sensors_count(&s->sensors);
    if (json_get(s->first_counts, "ecc_uncorrected"))
        s->ecc_row = add_row(all, device, "ecc", NULL);
}

static void add_pair_rows(burn *all) {
    for (const burn_device *to = all->burn_devices; to < all->burn_devices + all->count; to++) {
        for (const burn_device *from = all->burn_devices; from < all->burn_devices + all->count;
             from++) {
            if (!devices_form_pair(&from->slot.facts, &to->slot.facts))
                continue;
            char *name = string_format("copy-from-%s", from->slot.facts.id);
            burn_row *row = add_row(all, to->device, name, "bytes");
            row->from = from->slot.facts.id;
            json_set_text(row->figures, "from", "%s", row->from);
            free(name);
        }
    }
}

static void add_repeat_command(const burn *all, const burn_row *row) {
    text command = {0};
    text_add(&command, "assay burn -d %s%s%s --minutes %g", json_text(row->draft.json, "device"),
             row->from ? " -d " : "", row->from ? row->from : "", all->options->seconds / 60);
    if (all->options->memory_percent > 0)
        text_add(&command, " --memory %g", all->options->memory_percent);
    const char *source;
    LIST_EACH (source, *all->options->cases) {
        text_add(&command, " --case=");
        text_add_quoted(&command, source);
    }
    if (all->settings->seed != DEFAULT_SEED)
        text_add(&command, " --seed %" PRIu64, all->settings->seed);
    json_set_text(row->draft.json, "repeat", "%s", text_view(&command));
    text_free(&command);
}

/* Journals the row, so that it survives if a card takes the machine down. Only the thread that owns
 * the row may call this. */
static void save_row(burn *all, burn_row *row) {
    if (row->draft.status == STATUS_PASS)
        row->draft.message[0] = '\0';
    if (burn_row_is_new_finding(row)) {
        add_repeat_command(all, row);
        row->is_counted = true;
        all->findings++;
        if (all->options->fail_fast)
            stop_requested = true;
    }
    row_write(&row->draft);
    pthread_mutex_lock(&all->lock);
    if (!journal_end(all->log, row->number, row->draft.json))
        stop_requested = true;
    pthread_mutex_unlock(&all->lock);
}

static void save_burn_device(burn *all, burn_device *s) {
    for (int i = 0; i < s->load_count; i++)
        save_row(all, s->loads[i].row);
    if (s->ecc_row)
        save_row(all, s->ecc_row);
    pthread_mutex_lock(&all->lock);
    journal_device(all->log, s->device);
    pthread_mutex_unlock(&all->lock);
}

static void prepare(burn *all, burn_device *s) {
    for (load *l = s->loads; l < s->loads + s->load_count && !s->is_lost; l++) {
        if (slot_has_worker(&s->slot, &l->row->draft) && l->plan.kind != LOAD_WALK)
            (l->plan.kind == LOAD_UNITS ? units_prepare : first_pass_run)(s, l);
        save_row(all, l->row);
    }
    s->is_lost |= !s->slot.worker.pid;
}

static void fill(burn *all, burn_device *s) {
    burn_device_fill(s);
    save_row(all, burn_device_walk(s)->row);
}

/* The device idles while a first pass is judged, so a round lasts several times as long as that.
 * The units share one load, which therefore gets as many turns. A round that cost no idle time
 * lasts at most its share of the burn-in, or one load could use all of it. */
static void run_round(const burn *all, burn_device *s, load *l, double left) {
    double turn = all->settings->sampling_seconds, end = clock_seconds() + left;
    bool renews = l->row->total.passes > 0 && l->plan.kind == LOAD_REPEATED &&
                  left > LOADED_A_RENEWAL * l->renewal_seconds;
    if (renews)
        first_pass_renew(s, l);
    double length = LOADED_A_RENEWAL * (l->plan.kind == LOAD_UNITS ? turn : l->renewal_seconds);
    double round_end =
        clock_seconds() + (renews ? length : fmin(length, all->options->seconds / s->load_count));
    for (bool is_first = true; l->is_ready && !s->is_lost && !stop_requested &&
                               (is_first || clock_seconds() < fmin(round_end, end));
         is_first = false)
        burn_device_take_turn(s, l, fmin(turn, fabs(end - clock_seconds())), all->started);
}

static void keep_loaded(burn *all, burn_device *s) {
    double saved = all->started;
    for (bool any_ran = true; any_ran;) {
        any_ran = false;
        for (load *l = s->loads; l < s->loads + s->load_count; l++) {
            double left = all->started + all->options->seconds - clock_seconds();
            if (!l->is_ready || s->is_lost || stop_requested ||
                (left <= 0 && load_has_run_enough(s, l)))
                continue;
            run_round(all, s, l, left);
            any_ran = true;
            if (burn_row_is_new_finding(l->row) || burn_row_is_new_finding(s->ecc_row) ||
                clock_seconds() > saved + all->options->seconds / SAVES) {
                save_burn_device(all, s);
                saved = clock_seconds();
            }
        }
    }
    burn_device_conclude(s);
    save_burn_device(all, s);
}

/* A worker dies with the thread that started it, so one thread runs all of a device's phases. */
static void *run_device_thread(void *argument) {
    void (*const phases[])(burn *, burn_device *) = {prepare, fill, keep_loaded};
    const thread_argument *e = argument;
    for (int i = 0; i < (int)COUNT_OF(phases); i++) {
        while (e->all->phases_begun <= i)
            usleep(TICK_MICROSECONDS);
        phases[i](e->all, e->s);
        e->all->running--;
    }
    slot_close(&e->s->slot);
    return NULL;
}

/* Progress is shown in seconds, or in devices if `seconds` is 0. */
static void run_next_phase(burn *all, int threads, const char *activity, double seconds) {
    progress shown;
    progress_start(&shown, activity, (size_t)(seconds > 0 ? ceil(seconds) : all->count), seconds);
    all->running = threads;
    all->phases_begun++;
    for (bool is_over = false; !is_over; progress_show(&shown)) {
        usleep(TICK_MICROSECONDS);
        is_over = all->running == 0;
        shown.done_work = fmin(clock_seconds() - shown.started, seconds);
        shown.done = (size_t)(seconds > 0 ? ceil(shown.done_work) : all->count - all->running);
        shown.findings = all->findings;
    }
    progress_end(&shown);
}

static void load_all_at_once(burn *all) {
    thread_argument *arguments = allocate_zeroed((size_t)all->count * sizeof *arguments);
    pthread_t *threads = allocate_zeroed((size_t)all->count * sizeof *threads);
    int started = 0;
    for (int i = 0; i < all->count; i++) {
        arguments[i] = (thread_argument){all, &all->burn_devices[i]};
        if (pthread_create(&threads[started], NULL, run_device_thread, &arguments[i]) == 0)
            started++;
        else
            row_explain(&burn_device_walk(arguments[i].s)->row->draft,
                        "the host has no thread left");
    }
    run_next_phase(all, started, "devices whose first passes are judged", 0);
    budget_share_out(all->burn_devices, all->count, all->options->memory_percent);
    run_next_phase(all, started, "devices whose memory is filled", 0);
    all->started = clock_seconds();
    run_next_phase(all, started, "seconds under load", all->options->seconds);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    free(threads);
    free(arguments);
}

/* Devices that cannot work at the same time burn in separate turns, and are already sorted by turn.
 * Nearly always there is only one turn. */
static void load_in_turns(burn *all, const cJSON *devices) {
    burn_device *first = all->burn_devices, *end = first + all->count;
    for (int turn = 0; all->burn_devices < end; turn++) {
        all->count = 0;
        all->phases_begun = 0;
        while (all->burn_devices + all->count < end &&
               device_turn(all->burn_devices[all->count].device, devices) == turn)
            all->count++;
        load_all_at_once(all);
        all->burn_devices += all->count;
    }
    all->burn_devices = first;
    all->count = (int)(end - first);
}

/* Checks the copies while the cards are still hot, one pair at a time so that each has the
 * interconnect to itself. */
static void check_pairs(burn *all) {
    worker_slot slot = {0};
    burn_row *row;
    LIST_EACH (row, all->rows) {
        if (!row->from || stop_requested)
            continue;
        device_facts to =
            device_read(results_device(all->results, json_text(row->draft.json, "device")));
        if (!slot.worker.pid)
            slot_open(&slot, to.details, all->settings);
        pair_check(&slot, &to, row);
        save_row(all, row);
    }
    slot_close(&slot);
}

void burn_run(cJSON *results, const burn_options *options, run_settings settings, journal *log) {
    double seconds = options->seconds;
    settings.sampling_seconds = fmin(
        fmax(fmin(seconds / turns_of_short_burn, 1), seconds / turns_of_long_burn), longest_turn);
    const cJSON *devices = json_get(results, "devices");
    burn all = {results, options, &settings,
                .burn_devices =
                    allocate_zeroed((size_t)cJSON_GetArraySize(devices) * sizeof(burn_device)),
                .log = log};
    pthread_mutex_init(&all.lock, NULL);
    for (int turn = 0; all.count < cJSON_GetArraySize(devices); turn++)
        for (cJSON *device = devices->child; device; device = device->next)
            if (device_turn(device, devices) == turn)
                open_burn_device(&all, &all.burn_devices[all.count++], device);
    add_pair_rows(&all);
    results_record_plan(results);
    if (journal_start(log, results))
        load_in_turns(&all, devices);
    for (burn_device *s = all.burn_devices; s < all.burn_devices + all.count; s++) {
        sensors_close(&s->sensors);
        cJSON_Delete(s->first_counts);
    }
    if (!log->error)
        check_pairs(&all);
    burn_row *row;
    LIST_EACH (row, all.rows) {
        row_write(&row->draft);
        row_free(&row->draft);
    }
    list_free(&all.rows);
    pthread_mutex_destroy(&all.lock);
    free(all.burn_devices);
}
