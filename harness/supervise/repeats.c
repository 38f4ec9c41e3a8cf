#include "supervise/repeats.h"

#include "inputs/values.h"
#include "results/costs.h"
#include "results/significance.h"
#include "results/timing.h"

uint64_t repeats_place(uint64_t seed, int round, const char *id, bool hot) {
    uint64_t place = absorb(absorb(0, seed), (uint64_t)round);
    for (const char *c = id; *c; c++)
        place = absorb(place, (unsigned char)*c);
    return place >> 1 | (uint64_t)hot << 63;
}

/* Keeps the earlier processes' timings. --resume can add the rest. */
static void keep_earlier(const cJSON *earlier, cJSON *row) {
    cJSON *kept = cJSON_Duplicate(earlier, true);
    json_set_text(kept, "unfinished", "%s", json_text(row, "message"));
    cJSON_DeleteItemFromObject(kept, "interrupted");
    json_swap_members(row, kept);
    cJSON_Delete(kept);
}

static bool is_noisy(const cJSON *processes) {
    double medians[MAX_REPEATS];
    int count = 0;
    for (const cJSON *each = processes->child; each && count < MAX_REPEATS; each = each->next)
        medians[count++] = json_number(each, "median_s");
    return needs_more_processes(medians, count);
}

void repeats_join(const worker_slot *slot, const test_case *c, const cJSON *earlier, cJSON *process,
                  cJSON *row) {
    int number = cJSON_GetArraySize(json_get(earlier, "processes")) + 1;
    if (!process) {
        if (earlier && json_is(row, "status", "not_run"))
            keep_earlier(earlier, row);
        else if (earlier && !json_get(row, "note"))
            json_set_text(row, "note", "it passed in %d %s before", number - 1,
                          number == 2 ? "process" : "processes");
        return;
    }
    cJSON *processes = json_set(row, "processes",
                                earlier ? cJSON_Duplicate(json_get(earlier, "processes"), true)
                                        : cJSON_CreateArray());
    cJSON_AddItemToArray(processes, process);
    if (json_get(earlier, "twin") && !json_get(row, "twin"))
        json_set_text(row, "twin", "%s", json_text(earlier, "twin"));
    timing_conclude(row);
    costs_add_share(row, c, slot->device);
    if (number < slot->settings->repeats ||
        (slot->settings->extra_seconds > 0 && number < MAX_NEEDED_REPEATS && is_noisy(processes)))
        json_set_text(row, "unfinished", "the run ended before its next process");
}

void repeats_settle(const run_settings *settings, cJSON *rows) {
    for (cJSON *row = rows->child; row; row = row->next)
        if (!json_get(row, "interrupted") &&
            cJSON_GetArraySize(json_get(row, "processes")) >= settings->repeats)
            cJSON_DeleteItemFromObject(row, "unfinished");
}
