#include "commands/fleet/plan.h"

#include "commands/fleet/node.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define PLAN_FORMAT "assay-fleet-plan"
#define PLAN_PATH "%s/plan.json"

/* A path is arbitrary bytes, so invalid UTF-8 is not repaired. */
static const char *keep(fleet_plan *plan, const char *string) {
    return list_add(&plan->strings, string_format("%s", string));
}

fleet_plan fleet_plan_new(const char *directory, const pointer_list *options) {
    fleet_plan plan = {.partition = ""};
    uint64_t moment = (uint64_t)time(NULL) << 22 | (uint64_t)getpid();
    plan.job_name = list_add_text(&plan.strings, "assay-%08x",
                                  (unsigned)(hash_string(moment, directory) >> 20));
    char *here = getcwd(NULL, 0);
    plan.working_directory = keep(&plan, here ? here : "/");
    free(here);
    const char *option;
    LIST_EACH (option, *options)
        list_add(&plan.options, string_format("%s", option));
    return plan;
}

void fleet_plan_free(fleet_plan *plan) {
    list_free(&plan->options);
    list_free(&plan->sbatch_options);
    list_free(&plan->nodes);
    list_free(&plan->strings);
}

planned_node *fleet_plan_find_node(const fleet_plan *plan, const char *name) {
    planned_node *node;
    LIST_EACH (node, plan->nodes)
        if (same_string(node->name, name))
            return node;
    return NULL;
}

planned_node *fleet_plan_add_node(fleet_plan *plan, const char *name) {
    planned_node *node = fleet_plan_find_node(plan, name);
    if (!node) {
        node = list_add_new(&plan->nodes, sizeof *node);
        *node = (planned_node){keep(plan, name), .job = "", .trouble = ""};
    }
    return node;
}

bool fleet_plan_has_options(const fleet_plan *plan, const pointer_list *options) {
    bool is_same = options->count == plan->options.count;
    for (size_t i = 0; i < options->count && is_same; i++)
        is_same = same_string(options->items[i], plan->options.items[i]);
    return is_same;
}

static bool read_words(const cJSON *document, const char *key, pointer_list *words) {
    const cJSON *list = json_get(document, key);
    json_read_strings(document, key, words);
    return cJSON_IsArray(list) && (size_t)cJSON_GetArraySize(list) == words->count;
}

static bool read_members(const cJSON *document, fleet_plan *plan, problem *trouble) {
    const cJSON *nodes = json_get(document, "nodes"), *entry;
    if (!json_require_text(document, "job_name", trouble) ||
        !json_require_text(document, "working_directory", trouble))
        return false;
    if (!read_words(document, "options", &plan->options) ||
        !read_words(document, "sbatch", &plan->sbatch_options))
        return REJECT(trouble, "\"options\" and \"sbatch\" must be lists of strings");
    if (!cJSON_IsObject(nodes))
        return REJECT(trouble, "\"nodes\" must be an object");
    plan->job_name = keep(plan, json_text(document, "job_name"));
    plan->working_directory = keep(plan, json_text(document, "working_directory"));
    plan->partition = keep(plan, json_text(document, "partition"));
    plan->is_whole_partition = json_flag(document, "whole_partition");
    cJSON_ArrayForEach(entry, nodes) {
        if (!is_node_name(entry->string) || !cJSON_IsObject(entry))
            return REJECT(trouble, "'%s' in \"nodes\" is no node", entry->string);
        planned_node *node = fleet_plan_add_node(plan, entry->string);
        node->gpus = (int)fmax(0, fmin(json_number(entry, "gpus"), 1e9));
        node->tries = (int)fmax(0, fmin(json_number(entry, "tries"), 1e9));
        node->job = keep(plan, json_text(entry, "job"));
        node->trouble = keep(plan, json_text(entry, "trouble"));
    }
    return true;
}

bool fleet_plan_read(const char *directory, fleet_plan *plan, problem *trouble) {
    *plan = (fleet_plan){0};
    char *path = string_format(PLAN_PATH, directory);
    bool valid = access(path, F_OK) != 0;
    cJSON *document = valid ? NULL : json_read_document(path, PLAN_FORMAT, trouble);
    if (document)
        valid = read_members(document, plan, trouble) ||
                REJECT(trouble, "%s: %s", path, trouble->message);
    cJSON_Delete(document);
    free(path);
    return valid;
}

bool fleet_plan_write(const char *directory, const fleet_plan *plan, problem *trouble) {
    cJSON *document = json_new_document(PLAN_FORMAT);
    json_set_text(document, "job_name", "%s", plan->job_name);
    cJSON_AddStringToObject(document, "working_directory", plan->working_directory);
    json_set(document, "options", json_from_strings(&plan->options));
    json_set(document, "sbatch", json_from_strings(&plan->sbatch_options));
    json_set_optional(document, "partition", plan->partition);
    if (plan->is_whole_partition)
        cJSON_AddTrueToObject(document, "whole_partition");
    cJSON *nodes = json_object_in(document, "nodes");
    const planned_node *node;
    LIST_EACH (node, plan->nodes) {
        cJSON *entry = cJSON_AddObjectToObject(nodes, node->name);
        json_set_number(entry, "gpus", node->gpus);
        json_set_optional(entry, "job", node->job);
        if (node->tries)
            json_set_number(entry, "tries", node->tries);
        json_set_optional(entry, "trouble", node->trouble);
    }
    char *path = string_format(PLAN_PATH, directory);
    bool written = json_write(path, document, NULL, trouble);
    free(path);
    cJSON_Delete(document);
    return written;
}
