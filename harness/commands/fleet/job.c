#include "commands/fleet/job.h"

#include "base/files.h"
#include "results/results.h"

#include <stdlib.h>
#include <string.h>

/* Stands for any UUID, since UUIDs differ from node to node. */
#define ONE_CARD "one card, by its UUID"

enum { SHORTEST_UUID = 8 };

static const char *const job_keys[] = {"level",   "seed",        "strict",   "minutes",
                                       "devices", "suite_files", "patterns", "suites",
                                       "cases",   "without",     NULL};

static const char *selector_of(const char *name) {
    return strchr(name, ':') ? strrchr(name, ':') + 1 : "";
}

static const char *portable_device(const char *name) {
    const char *selector = selector_of(name);
    bool is_uuid = strncasecmp(selector, "GPU-", strlen("GPU-")) == 0 ||
                   strspn(selector, "0123456789abcdefABCDEF") >= SHORTEST_UUID;
    return is_uuid ? ONE_CARD : name;
}

static int compare_strings(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Sorts the values, so that the order of options makes no difference. `plain` normalises each
 * value, and may be NULL. */
static void set_sorted(cJSON *job, const char *key, const cJSON *owner,
                       const char *(*plain)(const char *)) {
    pointer_list words = {0};
    const cJSON *each;
    cJSON_ArrayForEach(each, json_get(owner, key)) {
        if (cJSON_IsString(each))
            list_add(&words, (char *)(plain ? plain(each->valuestring) : each->valuestring));
    }
    list_sort(&words, compare_strings);
    json_set(job, key, json_from_strings(&words));
    free(words.items);
}

void job_add_run(cJSON *job, const run_record *run) {
    if (same_string(run->command, "burn")) {
        json_set_number(job, "minutes", json_number(run->facts, "minutes"));
        return;
    }
    const cJSON *asked = json_get(run->facts, "selection");
    json_set_text(job, "level", "%s", json_text(run->facts, "level"));
    json_set_number(job, "seed", json_number(run->facts, "seed"));
    json_set(job, "strict", cJSON_CreateBool(json_flag(run->facts, "strict")));
    set_sorted(job, "devices", asked, portable_device);
    set_sorted(job, "suites", asked, NULL);
    /* Nodes may see one file under different paths. */
    set_sorted(job, "suite_files", asked, base_name);
    set_sorted(job, "patterns", asked, NULL);
    set_sorted(job, "cases", asked, NULL);
    set_sorted(job, "without", run->facts, NULL);
}

static void list_planned_devices(const fleet_plan *plan, pointer_list *names) {
    static const char option[] = "--device=";
    const char *word;
    LIST_EACH (word, plan->options)
        if (strncmp(word, option, strlen(option)) == 0)
            list_add_text(names, "%s", portable_device(word + strlen(option)));
}

job_scope job_scope_of(const fleet_node *node, const fleet_plan *plan, bool has_gpu) {
    static const char *const all_cards[] = {"cuda",  "opencl", "cupy",    "torch:cuda",
                                            "torch", "jax",    "jax:cuda"};
    pointer_list names = {0};
    if (node->job)
        json_read_strings(node->job, "devices", &names);
    else
        list_planned_devices(plan, &names);
    job_scope scope = {names.count == 0, names.count == 0};
    const char *name;
    LIST_EACH (name, names) {
        bool is_all = find_name(name, all_cards, COUNT_OF(all_cards)) >= 0;
        bool is_numbered = is_digits(selector_of(name));
        /* A name such as opencl:nvidia takes all GPUs. One such as opencl:pocl matches none, so the
         * name counts only if the fleet has a GPU. */
        bool is_by_name = strncmp(name, "opencl:", strlen("opencl:")) == 0 && !is_numbered;
        scope.takes_all_gpus |= is_all || (is_by_name && has_gpu);
        /* A device named by number is taken to be a GPU, since a CPU device gets that number when
         * the GPU's driver is missing. */
        scope.needs_gpu |= is_all || is_numbered;
    }
    list_free(&names);
    return scope;
}

static bool has_finished_job(const fleet_node *node) {
    return node->is_finished && node->job;
}

/* NULL if no node has finished a job. */
static const fleet_node *node_of_commonest_job(const pointer_list *nodes) {
    const fleet_node *commonest = NULL, *node;
    counter counts = {0};
    double most = 0;
    LIST_EACH (node, *nodes) {
        if (!has_finished_job(node))
            continue;
        char *key = or_stop(cJSON_PrintUnformatted(node->job));
        if (++*counter_at(&counts, key) > most) {
            commonest = node;
            most++;
        }
        free(key);
    }
    list_free(&counts);
    return commonest;
}

void jobs_compare(const pointer_list *nodes) {
    const fleet_node *usual = node_of_commonest_job(nodes);
    fleet_node *node;
    problem trouble;
    LIST_EACH (node, *nodes)
        if (usual && has_finished_job(node) &&
            !same_members(node->job, usual->job, job_keys, "the", &trouble))
            list_add_text(&node->problems, "its job differs from that of %s: %s", usual->host,
                          trouble.message);
}
