#include "commands/fleet/slurm.h"

#include "base/program.h"
#include "commands/fleet/node.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double command_seconds = 300;

static void add_word(pointer_list *words, const char *option, const char *value) {
    if (*value || !*option)
        list_add(words, string_format("%s%s", option, value));
}

/* Empties the list. The caller frees the output, which is NULL if the command failed. */
static char *run(pointer_list *words, problem *trouble) {
    text output = {0};
    list_add(words, NULL);
    bool ran = program_run((const char *const *)words->items, command_seconds, &output, trouble);
    list_free(words);
    if (!ran) {
        trouble->status = EXIT_NOT_DONE;
        text_free(&output);
    }
    return ran ? text_take(&output) : NULL;
}

static pointer_list command_of(const char *const *fixed) {
    pointer_list words = {0};
    for (; *fixed; fixed++)
        add_word(&words, "", *fixed);
    return words;
}

/* Splits the next line at '|'. False at the end. */
static bool next_line(char **rest, const char **fields, int count) {
    char *line = *rest && **rest ? strsep(rest, "\n") : NULL;
    bool is_there = line;
    for (int i = 0; i < count; i++)
        fields[i] = !line ? "" : i + 1 < count ? strsep(&line, "|") : line;
    return is_there;
}

/* Counts the GPUs in a GRES string such as "gpu:a100:4(S:0,1),gpu:2,mps:200". */
static int count_gpus(const char *resources) {
    double total = 0;
    for (const char *at = resources; *at; at += *at == ',') {
        size_t length = strcspn(at, "(,");
        const char *count = memrchr(at, ':', length);
        if (count && strncmp(at, "gpu:", strlen("gpu:")) == 0)
            total += isdigit((unsigned char)count[1]) ? (double)strtol(count + 1, NULL, 10) : 1;
        at += length;
        at += *at == '(' ? strcspn(at, ")") : 0;
        at += strcspn(at, ",");
    }
    return (int)fmin(total, 1e9);
}

static void set_field(char *field, const char *value) {
    snprintf(field, SLURM_FIELD_BYTES, "%s", value);
}

static slurm_node *find_node(const pointer_list *nodes, const char *name) {
    slurm_node *node;
    LIST_EACH (node, *nodes)
        if (same_string(node->name, name))
            return node;
    return NULL;
}

static slurm_node *add_node(pointer_list *nodes, const char *name) {
    slurm_node *node = list_add_new(nodes, sizeof *node);
    set_field(node->name, name);
    return node;
}

bool slurm_expand_list(const char *list, pointer_list *nodes, problem *trouble) {
    /* scontrol could take a list that starts otherwise for an option, or for a file's name. */
    if (!isalnum((unsigned char)*list))
        return REJECT(trouble, "--nodes must be a list like 'gpu[01-16],gpu20', not '%s'", list);
    char *output;
    if (strchr(list, '[')) {
        pointer_list words =
            command_of((const char *[]){"scontrol", "show", "hostnames", list, NULL});
        output = run(&words, trouble);
    } else {
        output = string_format("%s", list);
        for (char *comma = output; (comma = strchr(comma, ','));)
            *comma = '\n';
    }
    char *rest = output;
    bool valid = output;
    for (const char *name; valid && next_line(&rest, &name, 1);) {
        valid = is_node_name(name) ||
                REJECT(trouble, "--nodes: '%s' gives '%s', which is no node's name", list, name);
        if (!find_node(nodes, name))
            add_node(nodes, name);
    }
    free(output);
    return valid && (nodes->count || REJECT(trouble, "--nodes: Slurm cannot read '%s'", list));
}

bool slurm_list_nodes(const char *list, const char *partition, pointer_list *nodes,
                      problem *trouble) {
    if (list && !slurm_expand_list(list, nodes, trouble))
        return false;
    pointer_list words =
        command_of((const char *[]){"sinfo", "--Node", "--noheader", "--format=%N|%P|%T|%G", NULL});
    add_word(&words, "--partition=", partition);
    char *output = run(&words, trouble), *rest = output;
    for (const char *fields[4]; next_line(&rest, fields, 4);) {
        slurm_node *node = find_node(nodes, fields[0]);
        if (!node && !list && is_node_name(fields[0]))
            node = add_node(nodes, fields[0]);
        /* A node comes once for each of its partitions, and a star marks the default one. */
        if (!node || (*node->state && !strchr(fields[1], '*')))
            continue;
        set_field(node->partition, fields[1]);
        node->partition[strcspn(node->partition, "*")] = '\0';
        set_field(node->state, fields[2]);
        node->gpus = count_gpus(fields[3]);
    }
    bool ran = output;
    free(output);
    return ran;
}

bool slurm_state_takes_jobs(const char *state) {
    static const char *const closed[] = {"down", "drain", "fail", "future", "inval"};
    for (size_t i = 0; i < COUNT_OF(closed); i++)
        if (strncmp(state, closed[i], strlen(closed[i])) == 0)
            return false;
    return true;
}

/* In sbatch's file name pattern, % is special unless there is a backslash anywhere. */
static char *log_option(const char *directory) {
    text option = {0};
    text_add(&option, "--output=");
    for (const char *c = directory; *c; c++)
        text_add(&option, "%s%c",
                 *c == '\\'                              ? "\\"
                 : *c == '%' && !strchr(directory, '\\') ? "%"
                                                         : "",
                 *c);
    text_add(&option, "/job.log");
    return text_take(&option);
}

char *slurm_submit(const fleet_plan *plan, const slurm_node *node, const char *log_directory,
                   const char *script, problem *trouble) {
    /* A requeued job would hide that its node went down. */
    pointer_list words = command_of((const char *[]){"sbatch", "--parsable", "--exclusive",
                                                     "--no-requeue", "--open-mode=append", NULL});
    bool has_memory = false, has_gpus = node->gpus == 0;
    const char *option;
    add_word(&words, "--partition=", node->partition);
    LIST_EACH (option, plan->sbatch_options) {
        add_word(&words, "", option);
        has_memory |= strncmp(option, "--mem", strlen("--mem")) == 0;
        has_gpus |= strncmp(option, "--gpus", strlen("--gpus")) == 0 ||
                    strncmp(option, "--gres=", strlen("--gres=")) == 0;
    }
    if (!has_memory)
        add_word(&words, "", "--mem=0");
    if (!has_gpus)
        list_add(&words, string_format("--gres=gpu:%d", node->gpus));
    /* These options come last so that they override the user's, since waiting for the jobs depends
     * on them. */
    add_word(&words, "", "--nodes=1");
    add_word(&words, "--nodelist=", node->name);
    add_word(&words, "--job-name=", plan->job_name);
    list_add(&words, log_option(log_directory));
    add_word(&words, "--wrap=", script);
    char *id = run(&words, trouble);
    if (id)
        id[strcspn(id, ";\n")] = '\0';
    return id;
}

slurm_job *slurm_job_on(const pointer_list *jobs, const char *node) {
    slurm_job *job;
    LIST_EACH (job, *jobs)
        if (same_string(job->node, node))
            return job;
    return NULL;
}

bool slurm_list_jobs(const fleet_plan *plan, pointer_list *jobs, problem *trouble) {
    pointer_list words = command_of((const char *[]){
        "squeue", "--noheader", "--all",
        "--states=PENDING,CONFIGURING,RUNNING,SUSPENDED,COMPLETING", "--format=%n|%i|%T|%r", NULL});
    add_word(&words, "--name=", plan->job_name);
    char *output = run(&words, trouble), *rest = output;
    list_free(jobs);
    for (const char *fields[4]; next_line(&rest, fields, 4);) {
        slurm_job *job = slurm_job_on(jobs, fields[0]);
        job = job ? job : list_add_new(jobs, sizeof *job);
        set_field(job->node, fields[0]);
        set_field(job->id, fields[1]);
        set_field(job->reason, fields[3]);
        job->is_pending = same_string(fields[2], "PENDING");
        job->is_completing = same_string(fields[2], "COMPLETING");
    }
    bool ran = output;
    free(output);
    return ran;
}

bool slurm_cancel_pending(const fleet_plan *plan, problem *trouble) {
    pointer_list words = command_of((const char *[]){"scancel", "--state=PENDING", NULL});
    add_word(&words, "--name=", plan->job_name);
    char *output = run(&words, trouble);
    bool ran = output;
    free(output);
    return ran;
}
