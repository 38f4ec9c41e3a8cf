/* Finds a Python that can make the report, and hands over to it. */
#include "adapters/adapters.h"
#include "base/files.h"
#include "cli/commands.h"

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The package's exit status when it lacks a module; -1 means that there is no such Python. */
enum { PYTHON_LACKS_MODULES = 4, NO_PYTHON = -1 };

static int run_python(const char *python, const pointer_list *files, const char *directory) {
    char *entry = shipped_path("reports");
    const char **words = allocate_zeroed((files->count + 5) * sizeof *words);
    memcpy(words, (const char *[]){python, "-B", entry, directory}, 4 * sizeof *words);
    memcpy(words + 4, files->items, files->count * sizeof *words);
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

enum exit_status write_report(const pointer_list *files, const char *directory) {
    const char *const *python = python_candidates();
    const char *first = *python;
    bool any_python = false;
    for (; *python; python++) {
        int status = run_python(*python, files, directory);
        if (status != NO_PYTHON && status != PYTHON_LACKS_MODULES)
            return status == EXIT_WELL        ? EXIT_WELL
                   : status == EXIT_BAD_INPUT ? EXIT_BAD_INPUT
                                              : EXIT_NOT_DONE;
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

enum exit_status command_report(const options *given) {
    for (size_t i = 0; i < given->operands.count; i++) {
        problem trouble;
        cJSON *results = json_read_document(given->operands.items[i], "assay-results", &trouble);
        if (!results)
            return complain(EXIT_BAD_INPUT, trouble.message);
        cJSON_Delete(results);
    }
    return write_report(&given->operands, given->output);
}
