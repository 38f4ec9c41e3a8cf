/* Finds the GPUs that never reported. A node cannot miss a card that has left its bus. */
#include "fleet/plan.h"
#include "fleet/verdict.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_GPUS = 256, ENOUGH_NODES = 3 };

static const char *first_gpu(const cJSON *node) {
    const cJSON *device;
    cJSON_ArrayForEach(device, json_get(node, "devices")) {
        if (json_flag(device, "gpu"))
            return json_text(device, "name");
    }
    return "";
}

/* By a card's name, how many nodes have each number of GPUs; and under "", of all nodes. */
static cJSON *take_census(const cJSON *nodes) {
    cJSON *census = cJSON_CreateObject();
    const cJSON *node;
    cJSON_ArrayForEach(node, nodes) {
        const char *names[] = {"", first_gpu(node)};
        char count[32];
        snprintf(count, sizeof count, "%.0f", json_number(node, "gpus"));
        for (int i = 0; i < (*names[1] ? 2 : 1) && json_flag(node, "finished"); i++) {
            cJSON *counts = json_get(census, names[i]);
            counts = counts ? counts : cJSON_AddObjectToObject(census, names[i]);
            json_set_number(counts, count, json_number(counts, count) + 1);
        }
    }
    return census;
}

static double usual_count(const cJSON *counts) {
    double nodes = 0;
    const cJSON *each;
    cJSON_ArrayForEach(each, counts) {
        nodes += each->valuedouble;
    }
    cJSON_ArrayForEach(each, counts) {
        if (nodes >= ENOUGH_NODES && 2 * each->valuedouble > nodes)
            return strtod(each->string, NULL);
    }
    return 0;
}

static const cJSON *node_named(const cJSON *verdict, const char *host) {
    const cJSON *node;
    cJSON_ArrayForEach(node, json_get(verdict, "nodes")) {
        if (json_is(node, "host", host))
            return node;
    }
    return NULL;
}

static bool has_uuid(const cJSON *node, const char *uuid) {
    const cJSON *device;
    cJSON_ArrayForEach(device, json_get(node, "devices")) {
        if (json_is(device, "uuid", uuid))
            return true;
    }
    return false;
}

static cJSON *add_absent(cJSON *node) {
    cJSON *device = json_add_object(json_get(node, "devices"));
    json_set_text(device, "state", "unreported");
    cJSON_AddTrueToObject(device, "gpu");
    return device;
}

static void fill_up(cJSON *node, double expected, const char *source, const cJSON *earlier) {
    double found = json_number(node, "gpus");
    int absent = (int)fmax(fmin(expected, MAX_GPUS) - found, 0);
    if (absent > 0 && json_flag(node, "finished")) {
        json_add_text(json_get(node, "problems"), "it has %.0f GPUs, and %s %.0f", found, source,
                      expected);
        json_set_number(node, "lacks", absent);
    }
    const cJSON *each;
    cJSON_ArrayForEach(each, json_get(earlier, "devices")) {
        const char *uuid = json_text(each, "uuid");
        if (absent == 0 || !json_flag(each, "gpu") || !*uuid || has_uuid(node, uuid))
            continue;
        cJSON *device = add_absent(node);
        json_set_text(device, "uuid", "%s", uuid);
        json_set_text(device, "name", "%s", json_text(each, "name"));
        absent--;
    }
    while (absent-- > 0)
        add_absent(node);
}

void fleet_add_absent_gpus(cJSON *verdict, const cJSON *plan, const cJSON *reference) {
    if (!fleet_plan_takes_all_gpus(plan))
        return;
    bool slurm_counts = false;
    cJSON *node, *census = take_census(json_get(verdict, "nodes"));
    cJSON_ArrayForEach(node, json_get(plan, "nodes")) {
        slurm_counts |= json_number(node, "gpus") > 0;
    }
    cJSON_ArrayForEach(node, json_get(verdict, "nodes")) {
        const cJSON *planned = json_get(json_get(plan, "nodes"), json_text(node, "host"));
        const cJSON *earlier = node_named(reference, json_text(node, "host"));
        if (slurm_counts && planned)
            fill_up(node, json_number(planned, "gpus"), "Slurm lists", earlier);
        else if (json_number(earlier, "gpus") > 0)
            fill_up(node, json_number(earlier, "gpus"), "in the reference it has", earlier);
        else if (json_flag(node, "finished"))
            fill_up(node, usual_count(json_get(census, first_gpu(node))), "most nodes have", NULL);
    }
    cJSON_Delete(census);
}
