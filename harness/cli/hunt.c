#include "commands/hunt/hunt.h"
#include "cli/commands.h"
#include "results/leftovers.h"

#include <inttypes.h>
#include <time.h>

/* Shards must agree on the seed without meeting, so theirs is the date. */
static uint64_t fresh_seed(bool is_shard) {
    time_t now = time(NULL);
    struct tm utc;
    gmtime_r(&now, &utc);
    int date = (utc.tm_year + 1900) * 10000 + (utc.tm_mon + 1) * 100 + utc.tm_mday;
    return is_shard ? (uint64_t)date : (uint64_t)now;
}

/* Closes the journal. */
static enum exit_status hunt_devices(const options *given, run_settings settings, journal *log,
                                     bool *written) {
    stop_on_signals();
    cJSON *results = begin_results(given, "hunt"), *run = json_get(results, "run");
    json_set_number(run, "minutes", given->minutes);
    if (given->shard.count) {
        cJSON *part = json_object_in(run, "shard");
        json_set_number(part, "index", (double)given->shard.index);
        json_set_number(part, "count", (double)given->shard.count);
        json_set_text(part, "cases", "a hunt's");
        leftovers_note_replaced(run, log->results_path);
    }
    fprintf(stderr, "hunting with --seed %" PRIu64 "\n", settings.seed);
    if (json_get(results, "devices")->child && !interrupted)
        hunt_run(results, (hunt_options){60 * given->minutes, given->shard, given->fail_fast},
                 settings, log);
    enum exit_status status = end_results(given, results, log, written);
    cJSON_Delete(results);
    return status;
}

enum exit_status command_hunt(const options *given) {
    problem trouble;
    options seeded = *given;
    run_settings settings = {0};
    journal log;
    if (!given->seed_given)
        seeded.chosen.seed = fresh_seed(given->shard.count > 0);
    bool ready = settings_make(&seeded, &settings, &trouble) &&
                 journal_open(&log, given->output, false, &trouble);
    enum exit_status status = ready ? hunt_devices(&seeded, settings, &log, &(bool){false})
                                    : report_error(trouble.status, trouble.message);
    settings_free(&settings);
    return status;
}
