#include "commands/hunt/hunt.h"

#include "base/random.h"
#include "case/generated/kernel.h"
#include "commands/hunt/findings.h"
#include "commands/hunt/scratch_cache.h"
#include "protocol/devices.h"
#include "results/hunt_rows.h"
#include "results/results.h"
#include "suite/covering/random_case.h"
#include "supervise/phase.h"
#include "supervise/schedule.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { FIRST_ROUND_CASES = 24, MOST_GROWTH = 4, ONE_KERNEL_IN = 3 };

/* Each round starts its workers anew, so it should not be short. */
static const double round_seconds = 60;
static const uint64_t kernel_seeds = UINT64_C(1000000000000);

typedef struct {
    hunt_options asked;
    run_settings settings;
    cJSON *results;
    finding_list found;
    uint64_t drawn;
} hunt;

/* The shards take turns along one sequence of cases. */
static char *draw_id(hunt *h) {
    shard part = h->asked.part.count ? h->asked.part : (shard){1, 1};
    uint64_t turn = h->drawn++;
    uint64_t bits = absorb(absorb(0, h->settings.seed), turn * part.count + part.index - 1);
    return turn % ONE_KERNEL_IN == 0
               ? string_format(GENERATED_PREFIX "%" PRIu64, bits % kernel_seeds)
               : random_case_id(bits);
}

static void plan_round(hunt *h, size_t count, case_plan *plan) {
    while (plan->strings.count < count) {
        char *id = list_add(&plan->strings, draw_id(h));
        test_case *c = or_stop(case_parse(id, &(problem){0}));
        planned_case *entry = list_add_new(&plan->tables[TABLE_CHECKS], sizeof *entry);
        *entry = (planned_case){id, HUNT_SUITE, .kernel_group = case_kernel_group(c),
                                .devices = c->kernel ? ON_ALL & ~ON_ADAPTED : ON_ALL};
        case_free(c);
    }
}

static cJSON *total_for(const hunt *h, const cJSON *row) {
    const char *id = id_is_generated(json_text(row, "id")) ? HUNT_KERNELS_ID : HUNT_EXPRESSIONS_ID;
    cJSON *total = json_get(h->results, "checks")->child;
    while (!json_is(total, "id", id) || !json_is(total, "device", json_text(row, "device")))
        total = total->next;
    return total;
}

/* A random case may have no answer that could be judged. Any other reason for not running it is a
 * lack of this machine's, and leaves the job undone. */
static void count_row(hunt *h, const cJSON *row) {
    cJSON *total = total_for(h, row), *problems = json_get(h->results, "problems");
    bool is_unjudged = json_flag(row, "undecidable");
    if (json_is(row, "status", "not_run") && !is_unjudged) {
        bool was_reached = json_get(row, "message");
        if (was_reached && !stop_requested && !problems->child)
            json_add_text(problems, "%s did not run %s: %s", json_text(row, "device"),
                          json_text(row, "id"), json_text(row, "message"));
        return;
    }
    hunt_row_add(total, "tried", 1);
    if (row_is_failure(row))
        findings_add(&h->found, row);
    else
        hunt_row_add(total,
                     is_unjudged                      ? "unjudged"
                     : json_is(row, "status", "pass") ? "cases"
                                                      : "unsupported",
                     1);
}

/* Returns the seconds that the cases took, without those of shrinking. */
static double run_round(hunt *h, size_t count) {
    double started = clock_seconds();
    case_plan plan = {0};
    cJSON *round = cJSON_Duplicate(h->results, true), *row;
    json_set(round, "checks", cJSON_CreateArray());
    plan_round(h, count, &plan);
    schedule_add_rows(&plan, round);
    /* A case that the deadline cuts off is no problem, and is known by having no message. */
    cJSON_ArrayForEach(row, json_get(round, "checks")) {
        cJSON_DeleteItemFromObject(row, "message");
    }
    schedule_run(&plan, round, h->settings, false, &(journal){0});
    double seconds = clock_seconds() - started;
    cJSON_ArrayForEach(row, json_get(round, "checks")) {
        count_row(h, row);
    }
    cJSON_Delete(round);
    plan_free(&plan);
    return seconds;
}

static void add_totals(cJSON *results) {
    static const char *const ids[] = {HUNT_EXPRESSIONS_ID, HUNT_KERNELS_ID};
    const cJSON *device;
    cJSON_ArrayForEach(device, json_get(results, "devices")) {
        for (size_t i = 0; i < COUNT_OF(ids) - device_is_adapted(device); i++) {
            cJSON *row = planned_row(&(planned_case){ids[i], .suite = HUNT_SUITE}, device);
            json_set_text(row, "message", "the hunt did not run for its whole time");
            hunt_row_add(row, "cases", 0);
            hunt_row_add(row, "tried", 0);
            cJSON_AddItemToArray(json_get(results, "checks"), row);
        }
    }
    results_record_plan(results);
}

static void conclude_totals(const cJSON *results) {
    cJSON *row;
    cJSON_ArrayForEach(row, json_get(results, "checks")) {
        if (!json_get(json_get(row, "hunt"), "tried"))
            continue;
        if (row_case_count(row) == 0) {
            json_set_text(row, "message", "not one case passed");
        } else {
            json_set_text(row, "status", "pass");
            cJSON_DeleteItemFromObject(row, "message");
        }
    }
}

static bool must_stop(const hunt *h, const journal *log) {
    return stop_requested || log->error || (h->asked.fail_fast && findings_any(&h->found));
}

void hunt_run(cJSON *results, hunt_options asked, run_settings settings, journal *log) {
    double deadline = clock_seconds() + asked.seconds, count = FIRST_ROUND_CASES;
    hunt h = {asked, settings, results, .found = {results, settings, .deadline = deadline}};
    scratch_cache cache = scratch_cache_begin();
    add_totals(results);
    journal_start(log, results);
    while (count >= 1 && !must_stop(&h, log)) {
        double seconds = run_round(&h, (size_t)count);
        h.settings.deadline = deadline; /* only the first round is sure to run whole */
        results_record_plan(results);
        journal_start(log, results);
        scratch_cache_trim(&cache);
        count *= fmin(MOST_GROWTH, fmin(round_seconds, deadline - clock_seconds()) / seconds);
    }
    if (!must_stop(&h, log))
        conclude_totals(results);
    hunt_rows_merge(results);
    findings_free(&h.found);
    scratch_cache_end(&cache);
}
