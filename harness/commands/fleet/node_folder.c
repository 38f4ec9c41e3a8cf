/* Reads and writes a node's summary, and checks it against the files that it sums up. */
#include "commands/fleet/node.h"

#include "commands/fleet/formats.h"
#include "results/journal.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUMMARY_FILE "summary.json"

static const char *const result_files[] = {"results.json", NODE_BURN_FOLDER "/results.json"};

static bool stat_below(const char *directory, const char *name, const char *suffix,
                       struct stat *file) {
    char *path = string_format("%s/%s%s", directory, name, suffix);
    bool exists = stat(path, file) == 0;
    free(path);
    return exists;
}

bool node_write(const char *directory, fleet_node *node, problem *trouble) {
    struct stat file;
    bool has_burned = json_get(node->job, "minutes");
    list_free(&node->file_bytes);
    for (size_t i = 0; i < (has_burned ? 2U : 1U); i++)
        if (stat_below(directory, result_files[i], "", &file))
            *counter_at(&node->file_bytes, result_files[i]) = (double)file.st_size;
    char *path = string_format("%s/" SUMMARY_FILE, directory);
    bool written = summary_write(path, node, trouble);
    free(path);
    return written;
}

static bool is_later(struct timespec a, struct timespec b) {
    return a.tv_sec > b.tv_sec || (a.tv_sec == b.tv_sec && a.tv_nsec > b.tv_nsec);
}

/* Whether a results file or journal has been written since the summary. Adds a problem for a
 * results file that has gone. */
static bool is_outdated(fleet_node *node, const char *directory) {
    struct stat own = {0}, file;
    bool outdated = false;
    stat_below(directory, SUMMARY_FILE, "", &own);
    for (size_t i = 0; i < COUNT_OF(result_files); i++) {
        double size = counter_get(&node->file_bytes, result_files[i]);
        outdated |= stat_below(directory, result_files[i], JOURNAL_SUFFIX, &file);
        if (stat_below(directory, result_files[i], "", &file))
            outdated |= is_later(file.st_mtim, own.st_mtim) ||
                        (size != 0 ? size != (double)file.st_size : !node->job);
        else if (size != 0)
            list_add_text(&node->problems, "its %s is gone", result_files[i]);
    }
    return outdated;
}

/* Says whether the file or its journal is there. */
static bool add_file(fleet_node *node, const char *directory, const char *name) {
    struct stat file;
    bool has_journal = stat_below(directory, name, JOURNAL_SUFFIX, &file);
    if (!has_journal && !stat_below(directory, name, "", &file))
        return false;
    problem trouble;
    run_record run;
    char *path = string_format("%s/%s", directory, name);
    bool is_read = run_read_latest(path, &run, &trouble);
    if (is_read)
        node_add_run(node, &run);
    else
        list_add_text(&node->problems, "%s", trouble.message);
    if (has_journal || !is_read)
        node->is_finished = false;
    run_free(&run);
    free(path);
    return true;
}

fleet_node *node_read(const char *directory) {
    problem trouble;
    /* Opening the directory makes NFS forget that a file in it was absent. */
    DIR *listing = opendir(directory);
    if (listing)
        closedir(listing);
    char *path = string_format("%s/" SUMMARY_FILE, directory);
    bool has_begun = access(path, F_OK) == 0;
    fleet_node *stored = has_begun ? summary_read(path, &trouble) : NULL;
    free(path);
    bool is_finished = stored && stored->is_finished;
    if (is_finished && !is_outdated(stored, directory))
        return stored;
    fleet_node *node = fleet_node_new(stored);
    node->is_finished = !has_begun || is_finished;
    if (is_finished) {
        node->problems = stored->problems;
        stored->problems = (pointer_list){0};
    }
    if (has_begun && !stored)
        list_add_text(&node->problems, "%s", trouble.message);
    fleet_node_free(stored);
    for (size_t i = 0; i < COUNT_OF(result_files); i++)
        has_begun |= add_file(node, directory, result_files[i]);
    if (has_begun)
        return node;
    fleet_node_free(node);
    return NULL;
}
