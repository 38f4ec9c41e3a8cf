#include "results/journal.h"

#include "base/files.h"
#include "results/results.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* "results.json" and "previous" give "results.previous.json". */
static char *sibling_path(const char *path, const char *word) {
    const char *dot = strrchr(path, '.');
    int stem = (int)(same_string(dot, ".json") ? (size_t)(dot - path) : strlen(path));
    return string_format("%.*s.%s%s", stem, path, word, path + stem);
}

static bool append(journal *log, const char *key, cJSON *value, size_t number) {
    cJSON *entry = cJSON_CreateObject();
    json_set(entry, key, value);
    cJSON_AddNumberToObject(entry, "number", (double)number);
    char *line = or_stop(cJSON_PrintUnformatted(entry));
    size_t size = strlen(line);
    line[size] = '\n';
    if (!log->error && !write_fully(log->descriptor, line, size + 1))
        log->error = errno;
    free(line);
    cJSON_Delete(entry);
    return !log->error;
}

void journal_start(journal *log, cJSON *header) {
    append(log, "header", header, 0);
}

size_t journal_plan(journal *log, const char *table, cJSON *row) {
    append(log, table, row, log->planned);
    return log->planned++;
}

void journal_begin(journal *log, size_t number) {
    append(log, "begin", cJSON_CreateTrue(), number);
}

bool journal_end(journal *log, size_t number, cJSON *row) {
    return append(log, "end", row, number);
}

/* `rows` borrows each planned row from the document. */
static void replay(cJSON *entry, cJSON **results, pointer_list *rows) {
    cJSON *content = cJSON_IsObject(entry) ? entry->child : NULL;
    size_t number = (size_t)json_integer(json_get(entry, "number"));
    cJSON *row = number < rows->count ? rows->items[number] : NULL;
    if (!content) /* a line that a kill cut short */
        return;
    const char *key = content->string;
    if (!*results && same_string(key, "header") && json_is(content, "format", "assay-results")) {
        *results = cJSON_DetachItemViaPointer(entry, content);
    } else if (cJSON_IsArray(json_get(*results, key)) && cJSON_IsObject(content)) {
        cJSON_AddItemToArray(json_get(*results, key),
                             list_add(rows, cJSON_DetachItemViaPointer(entry, content)));
        json_set_text(content, "message", "the run ended before this case");
    } else if (row && same_string(key, "begin")) {
        json_set_text(row, "message", "the run ended during this case");
    } else if (row && same_string(key, "end") && cJSON_IsObject(content)) {
        cJSON *planned = row->child;
        row->child = content->child;
        content->child = planned;
    }
}

cJSON *journal_results(const journal *log) {
    FILE *file =
        lseek(log->descriptor, 0, SEEK_SET) == 0 ? fdopen(dup(log->descriptor), "r") : NULL;
    cJSON *results = NULL;
    pointer_list rows = {0};
    char *line = NULL;
    for (size_t capacity = 0; file && getline(&line, &capacity, file) > 0;) {
        cJSON *entry = cJSON_Parse(line);
        replay(entry, &results, &rows);
        cJSON_Delete(entry);
    }
    free(line);
    free(rows.items);
    if (file)
        fclose(file);
    if (results && log->error)
        json_add_text(json_get(results, "problems"), "cannot write %s: %s", log->path,
                      strerror(log->error));
    if (results)
        results_conclude(results);
    return results;
}

static bool write_results(const char *path, const cJSON *results, problem *trouble) {
    char *content = or_stop(cJSON_Print(results));
    char *previous = sibling_path(path, "previous");
    bool written = file_replace(path, (file_piece[]){{content, strlen(content)}, {"\n", 1}}, 2,
                                previous, trouble);
    free(previous);
    free(content);
    return written;
}

static bool may_replace(const char *path, problem *trouble) {
    struct stat file;
    if (stat(path, &file) != 0 || (S_ISREG(file.st_mode) && file.st_size == 0))
        return true;
    if (!S_ISREG(file.st_mode))
        return REJECT(trouble, "%s is not a regular file", path);
    cJSON *old = json_read_document(path, "assay-results", trouble);
    bool is_results = old;
    cJSON_Delete(old);
    return is_results ||
           REJECT(trouble, "%s\nThat is no results file, so it is left alone; choose another -o",
                  trouble->message);
}

static bool may_write(const char *path, problem *trouble) {
    char *previous = sibling_path(path, "previous");
    bool allowed = may_replace(path, trouble) && may_replace(previous, trouble);
    free(previous);
    return allowed;
}

static bool rescue_killed_run(journal *log, problem *trouble) {
    if (lseek(log->descriptor, 0, SEEK_END) == 0)
        return true;
    cJSON *results = journal_results(log);
    if (!results)
        return REJECT(trouble, "%s is in the way, and is no journal of assay's", log->path);
    char *path = sibling_path(log->results_path, "killed");
    bool saved = may_write(path, trouble) && write_results(path, results, trouble);
    if (saved)
        fprintf(stderr, "assay: an earlier run was killed; what it had done is now in %s\n", path);
    free(path);
    cJSON_Delete(results);
    return saved && (ftruncate(log->descriptor, 0) == 0 ||
                     REJECT(trouble, "%s: %s", log->path, strerror(errno)));
}

bool journal_open(journal *log, const char *results_path, problem *trouble) {
    if (results_path && !may_write(results_path, trouble))
        return false;
    *log = (journal){.results_path = results_path,
                     .path = string_format("%s.journal", results_path ? results_path : "assay")};
    log->descriptor = results_path ? open(log->path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666)
                                   : memfd_create(log->path, MFD_CLOEXEC);
    bool opened =
        log->descriptor >= 0 || REJECT(trouble, "cannot write %s: %s",
                                       results_path ? results_path : log->path, strerror(errno));
    if (opened && flock(log->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        opened = REJECT(trouble, "another run is writing %s", results_path);
    if (opened && (!results_path || rescue_killed_run(log, trouble)))
        return true;
    if (log->descriptor >= 0)
        close(log->descriptor);
    free(log->path);
    return false;
}

bool journal_close(journal *log, const cJSON *results, problem *trouble) {
    bool saved =
        !log->results_path || !results || write_results(log->results_path, results, trouble);
    if (!saved)
        problem_set(trouble, "%s; the rows are still in %s", trouble->message, log->path);
    else if (log->results_path)
        unlink(log->path);
    close(log->descriptor);
    free(log->path);
    return saved;
}
