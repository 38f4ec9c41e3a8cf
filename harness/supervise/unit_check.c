#include "supervise/unit_check.h"

#include "hardware/finding.h"
#include "hardware/products.h"

#include <math.h>
#include <omp.h>
#include <sched.h>
#include <stdlib.h>

enum {
    CYCLE_STEPS = 256,    /* the operands go through all their varieties in so many traced steps */
    LAUNCH_WORDS = 65536, /* for each thread; it keeps a launch short, and a trace small */
    VARIETY_SHIFT = 4,
    LONG_CHECK_CYCLES = 4,
    SPARE_LAUNCHES = 16,
    TIMED_STEPS = 128,
    TIMED_LAUNCHES = 3,
    CONFIRMING_LAUNCHES = 30
};

static const double long_check_operations = 1e9;
static const double slow_ratio = 1.25, least_share_of_peak = 0.7, least_share_of_clock = 0.5;
static const double wake_up_seconds = 2; /* an idle card takes time to raise its clock */

typedef struct {
    worker_slot *slot;
    row_draft *row;
    unit_launch launch;
    unit_tally tally;
    int processors;
    double peak_clock_hz;
    uint32_t first_key;
    bool is_split;
} check;

/* If OpenMP binds threads, this thread and the worker have only one of the process's cores. */
static cJSON *list_cores(void) {
    cpu_set_t allowed[MAX_CORES / CPU_SETSIZE] = {0};
    cJSON *cores = cJSON_CreateArray();
    int ids[MAX_CORES];
    sched_getaffinity(0, sizeof allowed, allowed);
    for (int place = 0; place < omp_get_num_places(); place++) {
        omp_get_place_proc_ids(place, ids);
        for (int i = 0; i < omp_get_place_num_procs(place); i++)
            CPU_SET_S((size_t)ids[i], sizeof allowed, allowed);
    }
    for (size_t core = 0; core < MAX_CORES; core++)
        if (CPU_ISSET_S(core, sizeof allowed, allowed))
            cJSON_AddItemToArray(cores, cJSON_CreateNumber((double)core));
    return cores;
}

/* `places` says who takes the traces, or is NULL. False, with the row concluded, if the worker
 * gave no records. */
static bool ask(check *c, const uint32_t *places, bool by_processor) {
    unit_launch *l = &c->launch;
    cJSON *request = new_request("unit");
    /* Device memory is reused, so no earlier launch's records may have this number. */
    static _Atomic uint32_t launches;
    l->serial = random_word((uint32_t)c->slot->worker.pid, ++launches);
    json_set_text(request, "unit", "%s", l->unit->name);
    json_set_number(request, "launch", l->serial);
    json_set_number(request, "key", l->key);
    json_set_number(request, "steps", l->steps);
    json_set_number(request, "variety_shift", l->variety_shift);
    if (same_string(c->slot->facts.backend, "cpu"))
        json_set(request, "cores", list_cores());
    if (places) {
        json_set_number(request, "traced_warp", l->traced_warp);
        json_set_number(request, "first", places[0]);
        json_set_number(request, "second", places[1]);
        cJSON_AddBoolToObject(request, "by_processor", by_processor);
    }
    if (l->steps > 0 && !shared_reserve(&c->slot->worker.outputs, launch_bytes(l))) {
        row_conclude(c->row, STATUS_NOT_RUN, "the host has no shared memory for its result");
        cJSON_Delete(request);
        return false;
    }
    l->memory = (const uint32_t *)c->slot->worker.outputs.bytes;
    cJSON *reply = slot_ask(c->slot, request, REPLY_OK, c->row).details;
    l->groups = (int)json_number(reply, "groups");
    l->threads = (int)json_number(reply, "threads");
    c->processors = (int)json_number(reply, "processors");
    c->peak_clock_hz = json_number(reply, "peak_clock_hz");
    cJSON_Delete(reply);
    return l->groups > 0;
}

static trace_verdict judge(const check *c, int trace) {
    return trace_judge(&c->launch, trace, c->tally.instructions, c->slot->settings->bounds,
                       c->slot->device);
}

/* Repeats the launch with traces on both sides of the disagreement, to find the wrong result. If
 * the vote was tied, the side that is right is the one that repeats itself and satisfies the
 * oracle. */
static bool investigate(check *c, const dissent *d) {
    unit_launch *l = &c->launch;
    int lane = d->thread % WARP_LANES;
    l->traced_warp = (uint32_t)d->thread / WARP_LANES;
    if (!ask(c, (uint32_t[]){d->ids[1], d->ids[0]}, c->tally.has_ids))
        return false;
    bool is_right[2]; /* by trace */
    for (int trace = 0; trace < 2; trace++)
        is_right[trace] = same_digest(trace_digest(l, trace, lane), d->digests[!trace]) &&
                          (d->has_majority ? trace == 0 : judge(c, trace).outcome == TRACE_RIGHT);
    for (int trace = 0; trace < 2; trace++)
        tally_account(&c->tally, d->ids[!trace])->is_wrong |=
            !d->has_majority && !(is_right[trace] && !is_right[!trace]);
    int right = !is_right[0];
    bool repeats = same_digest(trace_digest(l, !right, lane), d->digests[right]);
    wrong_result found;
    if (is_right[right] &&
        (repeats ? trace_find_difference(l, !right, lane, &found)
                 : trace_explain_digest(l, right, lane, d->digests[right], &found)))
        row_set_wrong_result(c->row, l, &found, "the same work gives the same bits everywhere");
    return true;
}

/* False if the check cannot go on. With `is_traced`, the first group traces one of its warps. */
static bool launch_and_vote(check *c, uint32_t steps, bool is_traced) {
    unit_launch *l = &c->launch;
    dissent first;
    l->key = random_word(c->first_key, (uint32_t)c->tally.launches);
    l->steps = steps;
    l->variety_shift = is_traced ? 0 : VARIETY_SHIFT;
    l->traced_warp =
        is_traced ? l->key % (uint32_t)((l->threads + WARP_LANES - 1) / WARP_LANES) : UNKNOWN_PLACE;
    if (!ask(c, is_traced ? (uint32_t[]){0, 0} : NULL, false))
        return false;
    vote_outcome outcome = vote_count(&c->tally, l, &first);
    if (outcome == VOTE_UNWRITTEN)
        row_fail(c->row, SYMPTOM_UNWRITTEN, "the records of some threads were never written");
    if (outcome != VOTE_SPLIT || c->is_split)
        return outcome != VOTE_UNWRITTEN;
    c->is_split = true;
    return investigate(c, &first);
}

/* All groups agreed, so one trace speaks for them all if it gives their digest. */
static bool trace_is_right(check *c, double *judged) {
    const unit_launch *l = &c->launch;
    trace_verdict v = judge(c, 0);
    bool folds = true;
    for (int lane = 0; lane < traced_lanes(l); lane++)
        folds &= same_digest(trace_digest(l, 0, lane), launch_digest(l, 0, traced_thread(l, lane)));
    *judged = v.judged;
    if (v.outcome == TRACE_NOT_JUDGED) {
        row_conclude(c->row, STATUS_NOT_RUN, "%s", v.rule);
    } else if (v.outcome == TRACE_WRONG) {
        row_fail(c->row, SYMPTOM_PROBE, "every %s gave the same wrong result for %s",
                 processor_noun(&c->tally, c->slot->device),
                 instruction_name(&l->unit->instructions[v.wrong.instruction]));
        row_set_wrong_result(c->row, l, &v.wrong, v.rule);
    } else if (!folds) {
        row_fail(c->row, SYMPTOM_PROBE, "the device's digest is not that of its own results");
    }
    return v.outcome == TRACE_RIGHT && folds;
}

static int expected_processors(const check *c) {
    return c->tally.has_ids ? c->processors : c->launch.groups;
}

static bool do_work(check *c, double operations) {
    const hardware_unit *unit = c->launch.unit;
    int each = unit_operations(unit, c->tally.instructions);
    int words = unit_first_word(unit, unit->instruction_count);
    int most = LAUNCH_WORDS / (words > each / 8 ? words : each / 8) / CYCLE_STEPS;
    double cycles = ceil(operations / c->launch.threads / each / CYCLE_STEPS);
    double launches = ceil(cycles / most);
    uint32_t steps = (uint32_t)ceil(cycles / launches) * CYCLE_STEPS;
    bool goes_on = true;
    for (int64_t left = 3 * (int64_t)launches + SPARE_LAUNCHES;
         goes_on && left > 0 && tally_reached(&c->tally, operations) < expected_processors(c);
         left--)
        goes_on = launch_and_vote(c, steps, false);
    return goes_on;
}

/* ---- Speed ---- */

/* From the CUDA C++ Programming Guide's table of throughputs. */
static double fused_products_a_cycle(int capability) {
    return capability == 60 || (capability >= 70 && capability <= 80) ? 64 : 128;
}

/* Another process can only add cycles, so each multiprocessor's best launch counts. The launches
 * are too short to be interrupted often. */
static bool judge_speed(check *c) {
    const hardware_unit *unit = c->launch.unit;
    double peak = fused_products_a_cycle(compute_capability(c->slot->device));
    double median = 0, rate = 0, most = 0;
    bool is_slow = true;
    for (int n = 0; n < TIMED_LAUNCHES || (is_slow && n < CONFIRMING_LAUNCHES); n++) {
        if (!launch_and_vote(c, unit->is_peak_rate ? TIMED_STEPS / 4 : TIMED_STEPS, false))
            return false;
        median = tally_mark_slow(&c->tally, slow_ratio);
        rate = c->launch.threads * unit_operations(unit, c->tally.instructions) / median;
        const processor_account *p;
        most = 0;
        LIST_EACH (p, c->tally.processors)
            most = fmax(most, p->least_cycles);
        is_slow =
            most > slow_ratio * median || (unit->is_peak_rate && rate < least_share_of_peak * peak);
    }
    cJSON *measurements = json_object_in(c->row->json, "measurements");
    json_set_number(measurements, "operations_a_cycle", rate);
    json_set_number(measurements, "slowest_to_median", most / median);
    json_set_number(measurements, "clock_hz", c->tally.best_clock_hz);
    if (c->is_split || !is_slow)
        return true;
    row_fail(
        c->row, SYMPTOM_SLOW,
        "the median multiprocessor does %.1f fused multiply-adds a cycle, and its architecture "
        "does %.0f",
        rate, peak);
    row_blame_slow(c->row, &c->tally, unit, c->slot->device, median);
    return false;
}

/* A card that does all it should in a cycle may still have too few cycles. NVML says why. If it
 * gives no reason, the clock was set so on purpose. */
static bool judge_clock(check *c) {
    static const char *const faults[] = {"hardware_slowdown", "hardware_thermal", "power_brake",
                                         "thermal"};
    double least = least_share_of_clock * c->peak_clock_hz;
    if (c->tally.best_clock_hz >= least ||
        json_flag(json_get(c->slot->device, "capabilities"), "integrated"))
        return true;
    sensor_watch watch = {0};
    cJSON *device = cJSON_Duplicate(c->slot->device, true);
    sensors_open(&watch, device);
    sensors_start(&watch);
    bool goes_on = true;
    for (double end = clock_seconds() + wake_up_seconds;
         goes_on && c->tally.best_clock_hz < least && clock_seconds() < end;)
        goes_on = launch_and_vote(c, TIMED_STEPS / 4, false);
    cJSON *sensors = sensors_stop(&watch, NULL);
    char *words = string_format("the card runs at %.0f MHz, and is rated for %.0f",
                                c->tally.best_clock_hz / 1e6, c->peak_clock_hz / 1e6);
    const char *fault = NULL;
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        fault = json_lists(sensors, "throttled", faults[i]) ? faults[i] : fault;
    if (goes_on && c->tally.best_clock_hz < least) {
        goes_on = !fault && sensors && !json_lists(sensors, "throttled", "power_cap");
        if (goes_on)
            json_set_text(c->row->json, "note", "%s, by a setting of its clocks", words);
        else if (fault)
            row_fail(c->row, SYMPTOM_SLOW, "%s; it is throttled by %s", words, fault);
        else
            row_conclude(c->row, STATUS_NOT_RUN, "%s; %s", words,
                         sensors ? "raise its power limit" : "install NVML, which can say why");
    }
    free(words);
    cJSON_Delete(sensors);
    sensors_close(&watch);
    cJSON_Delete(device);
    return goes_on;
}

/* ---- The check ---- */

static void run(check *c, double operations, double *judged) {
    const hardware_unit *unit = c->launch.unit;
    const cJSON *device = c->slot->device;
    uint32_t cycles = operations < long_check_operations ? 1 : LONG_CHECK_CYCLES;
    if (!ask(c, NULL, false) || !launch_and_vote(c, cycles * CYCLE_STEPS, true))
        return;
    if (!c->tally.instructions) {
        row_conclude(c->row, STATUS_UNSUPPORTED,
                     "the device or its compiler has none of this unit's instructions");
        return;
    }
    /* Under MPS, other programs run on the same multiprocessors at the same time. */
    bool is_timed =
        unit->is_timed && compute_capability(device) > 0 && !json_is(device, "compute_mode", "mps");
    if ((!c->is_split && !trace_is_right(c, judged)) || !do_work(c, operations) ||
        (is_timed && (!judge_speed(c) || (unit->is_peak_rate && !judge_clock(c)))))
        return;
    int reached = tally_reached(&c->tally, operations);
    if (reached < expected_processors(c))
        row_conclude(c->row, STATUS_NOT_RUN,
                     "only %d of the %d %ss did the work on all their schedulers; stop other "
                     "programs that use the device",
                     reached, expected_processors(c), processor_noun(&c->tally, device));
    else
        row_conclude(c->row, STATUS_PASS, "%d %ss agree on %.3g operations each", reached,
                     processor_noun(&c->tally, device), operations);
}

static bool takes_floats(const hardware_unit *unit) {
    return ref_types[unit->operands[0].dtype].kind == REF_KIND_REAL;
}

void unit_check(worker_slot *slot, const hardware_unit *unit, double operations, uint64_t seed,
                row_draft *row) {
    check c = {slot,
               row,
               {unit, .traced_warp = UNKNOWN_PLACE},
               .first_key = (uint32_t)(hash_string(seed, unit->name) >> 16) + (uint32_t)operations};
    double judged = 0;
    json_set_text(row->json, "unit", "%s", unit->name);
    if (takes_floats(unit) && (slot->facts.f32_rounds_to_zero || slot->facts.f32_lacks_inf_nan))
        row_conclude(row, STATUS_UNSUPPORTED, "the device's f32 does not follow IEEE 754");
    else if (slot_has_worker(slot, row))
        run(&c, operations, &judged);
    /* Wrong bits say more than whatever followed them. */
    if (c.is_split)
        row_blame_wrong(row, &c.tally, unit, slot->device);
    if (c.tally.launches > 0 && c.tally.instructions)
        row_set_coverage(row, &c.tally, unit, slot->device, judged);
    list_free(&c.tally.processors);
}

void unit_precompile(worker_slot *slot, const hardware_unit *unit) {
    row_draft ignored = row_scratch("");
    ask(&(check){slot, &ignored, .launch = {.unit = unit}}, NULL, false);
    row_free(&ignored);
}
