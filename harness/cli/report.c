/* Finds a Python that can make the report, and hands over to it. */
#include "adapters/adapters.h"
#include "base/files.h"
#include "cli/commands.h"
#include "fleet/verdict.h"
#include "history/history.h"

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* The package's exit status when it lacks a module; -1 means that there is no such Python. */
enum { PYTHON_LACKS_MODULES = 4, NO_PYTHON = -1 };

static int run_python(const char *python, const pointer_list *arguments) {
    char *entry = shipped_path("reports");
    const char **words = allocate_zeroed((arguments->count + 4) * sizeof *words);
    memcpy(words, (const char *[]){python, "-B", entry}, 3 * sizeof *words);
    memcpy(words + 3, arguments->items, arguments->count * sizeof *words);
    pid_t child;
    int status = 0;
    fflush(stdout);
    bool started = posix_spawnp(&child, python, NULL, NULL, (char *const *)words, environ) == 0;
    while (started && waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    free(words);
    free(entry);
    return !started ? NO_PYTHON : WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_NOT_DONE;
}

static enum exit_status run_package(const pointer_list *arguments, const char *directory) {
    const char *const *python = python_candidates();
    const char *first = *python;
    bool any_python = false;
    for (; *python; python++) {
        int status = run_python(*python, arguments);
        if (status == EXIT_WELL) {
            bool needs_slash = *directory && directory[strlen(directory) - 1] != '/';
            printf("Report: %s%sindex.html\n", directory, needs_slash ? "/" : "");
            return EXIT_WELL;
        }
        if (status != NO_PYTHON && status != PYTHON_LACKS_MODULES)
            return status == EXIT_BAD_INPUT ? EXIT_BAD_INPUT : EXIT_NOT_DONE;
        any_python |= status == PYTHON_LACKS_MODULES;
    }
    problem trouble;
    problem_set(&trouble,
                "the report needs Python 3 with matplotlib and Jinja2, and '%s' %s.\n"
                "Run `apt-get install python3-matplotlib python3-jinja2`, or set ASSAY_PYTHON to a "
                "Python that has them.",
                first, any_python ? "lacks them" : "was not found");
    return complain(EXIT_NOT_DONE, trouble.message);
}

void write_report(const char *kind, const char *file, const char *directory) {
    pointer_list arguments = {0};
    list_add(&arguments, string_format("--output=%s", directory));
    list_add(&arguments, string_format("--%s=%s", kind, file));
    printf("Results: %s\n", file);
    if (run_package(&arguments, directory) != EXIT_WELL)
        complain(EXIT_NOT_DONE, "there is no new report; `assay report` makes one from the results "
                                "file, here or elsewhere");
    list_free(&arguments);
}

/* The package reads no database. It gets the analysis as JSON, in a file that it inherits. */
static enum exit_status add_history(const char *path, gate_rules *rules, pointer_list *arguments) {
    history h;
    cJSON *view = history_open(&h, path, TO_READ) ? history_view(&h, rules) : NULL;
    char *json = view ? or_stop(cJSON_PrintUnformatted(view)) : NULL;
    cJSON_Delete(view);
    enum exit_status status = history_close(&h) ? EXIT_WELL : complain(h.status, h.trouble.message);
    int descriptor = json && status == EXIT_WELL ? memfd_create("history", 0) : -1;
    if (descriptor >= 0 && write_fully(descriptor, json, strlen(json)))
        list_add(arguments, string_format("--history=/dev/fd/%d", descriptor));
    else if (status == EXIT_WELL)
        status = complain(EXIT_NOT_DONE, "there is no memory for the history's analysis");
    free(json);
    return status;
}

static enum exit_status add_document(const char *path, bool is_alone, pointer_list *arguments) {
    problem trouble, ignored;
    cJSON *results = results_read(path, &trouble);
    cJSON *fleet = results ? NULL : json_read_document(path, FLEET_FORMAT, &ignored);
    const char *kind = results ? "results" : fleet && is_alone ? "fleet" : NULL;
    if (fleet)
        problem_set(&trouble, "%s: a fleet has a report of its own, so give no other file", path);
    cJSON_Delete(results);
    cJSON_Delete(fleet);
    if (!kind)
        return complain(EXIT_BAD_INPUT, trouble.message);
    list_add(arguments, string_format("--%s=%s", kind, path));
    return EXIT_WELL;
}

enum exit_status command_report(const options *given) {
    problem trouble;
    gate_rules rules = {0};
    pointer_list arguments = {0};
    enum exit_status status = rules_add_thresholds(&rules, &given->thresholds, &trouble)
                                  ? EXIT_WELL
                                  : complain(EXIT_BAD_INPUT, trouble.message);
    list_add(&arguments, string_format("--output=%s", given->output));
    if (given->baseline)
        list_add(&arguments, string_format("--baseline=%s", given->baseline));
    for (size_t i = 0; i < given->operands.count && status == EXIT_WELL; i++) {
        const char *path = given->operands.items[i];
        status = is_database_file(path)
                     ? add_history(path, &rules, &arguments)
                     : add_document(path, given->operands.count == 1, &arguments);
    }
    if (status == EXIT_WELL)
        status = rules_were_all_used(&rules, &trouble) ? run_package(&arguments, given->output)
                                                       : complain(EXIT_BAD_INPUT, trouble.message);
    list_free(&arguments);
    rules_free(&rules);
    return status;
}
