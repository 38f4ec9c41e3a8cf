#include "export/export.h"
#include "base/files.h"
#include "cli/commands.h"
#include "history/store.h"

#include <sys/stat.h>

static const char *const format_names[] = {"junit", "csv", "google-benchmark", "bencher",
                                           "github-action-benchmark"};
static void (*const exporters[])(const cJSON *, text *) = {export_junit, export_csv,
                                                           export_google_benchmark, export_bencher,
                                                           export_github_action_benchmark};

static enum exit_status write_export(const char *path, const text *content) {
    problem trouble;
    struct stat about;
    /* Reading a pipe or a terminal would wait for ever. */
    if (stat(path, &about) == 0 && !S_ISREG(about.st_mode)) {
        problem_set(&trouble, "cannot write %s: it is not a regular file; leave -o out to print",
                    path);
        return complain(EXIT_BAD_INPUT, trouble.message);
    }
    cJSON *results = json_read_document(path, "assay-results", &trouble);
    bool is_precious = results || is_database_file(path);
    cJSON_Delete(results);
    if (is_precious)
        problem_set(&trouble, "%s holds results or a database, which an export must not replace",
                    path);
    if (is_precious || !file_may_create(path, &trouble))
        return complain(EXIT_BAD_INPUT, trouble.message);
    return file_replace(path, &(file_piece){content->bytes, content->size}, 1, NULL, &trouble)
               ? EXIT_WELL
               : complain(EXIT_NOT_DONE, trouble.message);
}

enum exit_status command_export(const options *given) {
    problem trouble;
    text out = {0};
    int format = find_name(given->format, format_names, COUNT_OF(format_names));
    if (format < 0) {
        text_add_names(&out, format_names, COUNT_OF(format_names));
        problem_set(&trouble, "--format must be one of %s", out.bytes);
        text_free(&out);
    }
    cJSON *results = format < 0 ? NULL : results_read(given->operands.items[0], &trouble);
    if (!results)
        return complain(EXIT_BAD_INPUT, trouble.message);
    exporters[format](results, &out);
    cJSON_Delete(results);
    enum exit_status status = given->output ? write_export(given->output, &out) : EXIT_WELL;
    if (!given->output)
        fputs(out.bytes, stdout);
    text_free(&out);
    return status;
}
