/* What a person reads at the end of a run. The verdict comes last, where the eye lands. */
#include "results/results.h"

#include "adapters/adapters.h"
#include "case/case.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { SHOWN_FINDINGS = 5, SHOWN_REASONS = 8, ID_WIDTH = 9, NAME_WIDTH = 28 };

static void print_field(FILE *stream, const char *label, const char *value) {
    if (!*value)
        return;
    fprintf(stream, "  %-8s ", label);
    print_plain(stream, value);
    fputc('\n', stream);
}

static const char *text_of(const cJSON *item) {
    return cJSON_IsString(item) ? item->valuestring : "";
}

static void print_failure(FILE *stream, const cJSON *failure) {
    text line = {0};
    const cJSON *each;
    cJSON_ArrayForEach(each, json_get(failure, "index")) {
        text_add(&line, "%s%.0f%s", line.size ? "" : "[", each->valuedouble,
                 each->next ? ", " : "]");
    }
    print_field(stream, "at", text_view(&line));
    text_free(&line);
    cJSON_ArrayForEach(each, json_get(failure, "inputs")) {
        text_add(&line, "%s = %s", each->string ? each->string : "", text_of(each));
        print_field(stream, "input", text_view(&line));
        text_free(&line);
    }
    static const char *const keys[] = {"got", "right", "error", "allowed"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        print_field(stream, keys[i], json_text(failure, keys[i]));
    cJSON_ArrayForEach(each, json_get(failure, "bounds")) {
        print_field(stream, "bound", text_of(each));
    }
}

void print_row(FILE *stream, const cJSON *row) {
    for (const char *c = json_text(row, "status"); *c; c++)
        fputc(toupper((unsigned char)*c), stream);
    fprintf(stream, " on %s: ", json_text(row, "device"));
    print_plain(stream, json_text(row, "id"));
    fputc('\n', stream);
    print_field(stream, "what", json_text(row, "message"));
    print_field(stream, "via", json_text(row, "via"));
    print_field(stream, "twin", json_text(row, "twin"));
    print_failure(stream, json_get(row, "failure"));
    print_field(stream, "rule", json_get(row, "failure") ? "" : json_text(row, "source"));
    print_field(stream, "known", json_text(json_get(row, "known"), "reason"));
    print_field(stream, "advisory", json_text(row, "reason"));
    print_field(stream, "healed", json_text(json_get(row, "healed"), "reason"));
    if (json_get(row, "flaky"))
        print_field(stream, "again",
                    json_flag(row, "flaky") ? "FLAKY: it passed when run alone"
                                            : "steady: it failed alone too");
    print_field(stream, "repeat", json_text(row, "repeat"));
}

typedef struct {
    int passed, findings, known, advisory, unsupported, not_run, timed;
    double fp64_speed;
} tally;

typedef struct {
    FILE *stream;
    int failed_cases, findings;
    int id_width;
    bool has_libraries;

    cJSON *reasons; /* counts, by their line of text */
} survey;

static void count_reason(cJSON *reasons, const char *label, const cJSON *row, const char *reason) {
    char *line = string_format("%s on %s: %s", label, json_text(row, "device"), reason);
    json_set(reasons, line, cJSON_CreateNumber(json_number(reasons, line) + 1));
    free(line);
}

static void count_reasons(cJSON *reasons, const cJSON *row) {
    const cJSON *known = json_get(row, "known"), *other;
    if (known)
        count_reason(reasons, "known defect", row, json_text(known, "reason"));
    cJSON_ArrayForEach(other, json_get(known, "others")) {
        count_reason(reasons, "known defect", row, json_text(other, "reason"));
    }
    if (json_flag(row, "advisory"))
        count_reason(reasons, "advisory", row, json_text(row, "reason"));
    if (json_get(row, "healed"))
        count_reason(reasons, "listed as a known defect, but now passes", row,
                     json_text(json_get(row, "healed"), "name"));
    if (json_get(row, "note"))
        count_reason(reasons, "note", row, json_text(row, "note"));
    if (json_is(row, "status", "unsupported"))
        count_reason(reasons, "unsupported", row, json_text(row, "message"));
}

/* A steady failure of a driver's built-in, or of a probe, says most with least. */
static size_t clumsiness(const cJSON *row) {
    const char *id = json_text(row, "id");
    return strlen(id) + (strstr(id, "math=builtin") || strstr(id, "probe:") ? 0 : MAX_CASE_BYTES) +
           (json_flag(row, "flaky") ? 2U * MAX_CASE_BYTES : 0);
}

/* Prints the finding that starts at the first row, and takes its rows off the list. */
static void print_finding(survey *all, cJSON **rows, size_t count) {
    const cJSON *example = rows[0];
    int cases = 0, flaky = 0;
    for (size_t i = 0; i < count; i++) {
        if (!rows[i] || !json_is(rows[i], "device", json_text(example, "device")) ||
            !json_is(rows[i], "cause", json_text(example, "cause")))
            continue;
        cases++;
        flaky += json_flag(rows[i], "flaky");
        example = clumsiness(rows[i]) < clumsiness(example) ? rows[i] : example;
        rows[i] = NULL;
    }
    all->failed_cases += cases;
    fprintf(all->stream, "Finding %d on %s, %d %s", ++all->findings, json_text(example, "device"),
            cases, cases == 1 ? "case" : "cases");
    if (flaky)
        fprintf(all->stream, " (%d flaky)", flaky);
    fputs(": ", all->stream);
    print_plain(all->stream, json_text(example, "cause"));
    fputc('\n', all->stream);
    if (all->findings <= SHOWN_FINDINGS) {
        print_row(all->stream, example);
        fputc('\n', all->stream);
    }
}

static void print_findings(survey *all, const cJSON *results) {
    pointer_list rows = {0};
    results_list_rows(results, &rows);
    size_t count = 0;
    for (size_t i = 0; i < rows.count; i++)
        if (row_is_finding(rows.items[i]))
            rows.items[count++] = rows.items[i];
    for (size_t i = 0; i < count; i++)
        if (rows.items[i])
            print_finding(all, (cJSON **)rows.items + i, count - i);
    if (all->findings > SHOWN_FINDINGS)
        fputs("The results file and the report have the details of them all.\n\n", all->stream);
    free(rows.items);
}

static void count_row(survey *all, tally *counts, const cJSON *row) {
    const cJSON *measurements = json_get(row, "measurements");
    counts->passed += json_is(row, "status", "pass");
    counts->findings += row_is_finding(row);
    counts->known += json_get(row, "known") != NULL;
    counts->advisory += json_flag(row, "advisory");
    counts->unsupported += json_is(row, "status", "unsupported");
    counts->not_run += json_is(row, "status", "not_run");
    counts->timed += json_get(row, "median_s") != NULL;
    if (json_get(measurements, "f64_to_f32_speed"))
        counts->fp64_speed = json_number(measurements, "f64_to_f32_speed");
    count_reasons(all->reasons, row);
}

static void add_figure(text *line, int width, int decimals, double value) {
    if (value > 0)
        text_add(line, " %*.*f", width, decimals, value);
    else
        text_add(line, " %*s", width, "-");
}

static void add_device_line(survey *all, const cJSON *results, const cJSON *device, text *table) {
    tally counts = {0};
    for (int kind = 0; kind < TABLE_COUNT; kind++) {
        const cJSON *row;
        cJSON_ArrayForEach(row, json_get(results, table_names[kind])) {
            if (json_is(row, "device", json_text(device, "id")))
                count_row(all, &counts, row);
        }
    }
    text_add(table, "%-*s %-*.*s %6d %6d %5d", all->id_width, json_text(device, "id"), NAME_WIDTH,
             NAME_WIDTH, json_text(device, "name"), counts.passed, counts.findings, counts.known);
    if (all->has_libraries)
        text_add(table, " %8d", counts.advisory);
    text_add(table, " %7d %5d", counts.unsupported + counts.not_run, counts.timed);
    add_figure(table, 9, 1, json_number(device, "copy_bytes_per_s") / 1e9);
    add_figure(table, 7, 2, counts.fp64_speed);
    text_add(table, "\n");
}

/* True if the bound varies with the input, so that the text gives its reach at the worst one. */
static bool describe_bound(const cJSON *row, char *words, size_t size) {
    const cJSON *worst = json_get(json_get(row, "accuracy"), "worst");
    bool in_steps = json_is(worst, "metric", "steps");
    double stated = json_number(worst, "bound");
    double limit = json_number(json_get(row, "worst_of"), "limit_ulp");
    /* Both have four digits. */
    bool varies = limit > 1.001 * (stated + in_steps / 2.0);
    if (varies)
        snprintf(words, size, "%.4g ULP*", limit);
    else if (stated > 0)
        snprintf(words, size, "%g %s", stated, in_steps ? "steps" : "ULP");
    else
        snprintf(words, size, "none");
    return varies;
}

static void print_accuracy(FILE *stream, const cJSON *results, int id_width) {
    const cJSON *row, *input;
    text table = {0};
    bool any_varies = false;
    cJSON_ArrayForEach(row, json_get(results, "checks")) {
        const cJSON *accuracy = json_get(row, "accuracy"), *worst = json_get(accuracy, "worst");
        char bound[32];
        if (!accuracy)
            continue;
        any_varies |= describe_bound(row, bound, sizeof bound);
        text_add(&table, "%-*s %-14s %-5s %10.0f %10.4g %14s  %-8s", id_width,
                 json_text(row, "device"), json_text(accuracy, "function"),
                 json_text(accuracy, "dtype"), json_number(accuracy, "inputs"),
                 json_number(row, "worst_ulp"), bound,
                 json_get(row, "known")       ? "known"
                 : json_flag(row, "advisory") ? "advisory"
                                              : json_text(row, "status"));
        cJSON_ArrayForEach(input, json_get(worst, "inputs")) {
            text_add(&table, " %s%s", input->valuestring, input->next ? "," : "");
        }
        text_add(&table, "\n");
    }
    if (any_varies)
        text_add(&table, "* at that input: the bound is absolute, or in ULP of a larger term\n");
    if (table.size)
        fprintf(stream, "%-*s %-14s %-5s %10s %10s %14s  %-8s %s\n%s\n", id_width, "device",
                "function", "dtype", "inputs", "worst ULP", "bound", "verdict", "worst input",
                table.bytes);
    text_free(&table);
}

/* Prints the commonest of those that start with `label`, and takes them all off the list. */
static void add_reasons(text *notes, cJSON *reasons, const char *label, int shown) {
    int count = 0;
    for (;; count++) {
        cJSON *commonest = NULL;
        for (cJSON *each = reasons->child; each; each = each->next)
            if (strncmp(each->string, label, strlen(label)) == 0 &&
                (!commonest || each->valueint > commonest->valueint))
                commonest = each;
        if (!commonest)
            break;
        if (count < shown)
            text_add(notes, "%s (%d %s)\n", commonest->string, commonest->valueint,
                     commonest->valueint == 1 ? "case" : "cases");
        cJSON_Delete(cJSON_DetachItemViaPointer(reasons, commonest));
    }
    if (count > shown)
        text_add(notes, "%s: %d more reasons; the results file and the report have them all\n",
                 label, count - shown);
}

static void add_notes(text *notes, const cJSON *results, cJSON *reasons) {
    const cJSON *each;
    add_reasons(notes, reasons, "known defect", SHOWN_REASONS);
    add_reasons(notes, reasons, "advisory", SHOWN_REASONS);
    add_reasons(notes, reasons, "unsupported", SHOWN_REASONS);
    add_reasons(notes, reasons, "", INT_MAX);
    cJSON_ArrayForEach(each, json_get(results, "absences")) {
        if (!json_flag(each, "broken"))
            text_add(notes, "absent, %s: %s\n", json_text(each, "backend"),
                     json_text(each, "reason"));
    }
    cJSON_ArrayForEach(each, json_get(results, "problems")) {
        text_add(notes, "PROBLEM: %s\n", each->valuestring);
    }
}

void print_summary(FILE *stream, const cJSON *results) {
    survey all = {stream, .id_width = ID_WIDTH, .reasons = cJSON_CreateObject()};
    const cJSON *device;
    cJSON_ArrayForEach(device, json_get(results, "devices")) {
        int width = (int)strlen(json_text(device, "id"));
        all.id_width = width > all.id_width ? width : all.id_width;
        all.has_libraries |= device_is_adapted(device);
    }
    text table = {0};
    text_add(&table, "%-*s %-*s passed failed known%s skipped timed copy GB/s f64:f32\n",
             all.id_width, "device", NAME_WIDTH, "name", all.has_libraries ? " advisory" : "");
    cJSON_ArrayForEach(device, json_get(results, "devices")) {
        add_device_line(&all, results, device, &table);
    }
    print_findings(&all, results);
    print_accuracy(stream, results, all.id_width);
    print_burn(stream, results, all.id_width);
    print_speeds(stream, results, all.id_width);
    text_add(&table, "\n");
    add_notes(&table, results, all.reasons);
    print_plain(stream, text_view(&table));
    enum exit_status status = results_exit_status(results);
    if (status == EXIT_FINDINGS)
        fprintf(stream, "FAIL: %d %s, in %d %s\n", all.findings,
                all.findings == 1 ? "finding" : "findings", all.failed_cases,
                all.failed_cases == 1 ? "case" : "cases");
    else
        fputs(status == EXIT_WELL ? "PASS: no findings\n"
                                  : "INCOMPLETE: no findings, but the job was not done\n",
              stream);
    text_free(&table);
    cJSON_Delete(all.reasons);
}
