#include "cli/options.h"

#include "supervise/devices.h"
#include "supervise/repeats.h"
#include "supervise/trial.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum {
    SUITE = 256,
    SUITE_FILE,
    CASE,
    LEVEL,
    SEED,
    TIMEOUT,
    KNOWN,
    STRICT,
    FAIL_FAST,
    EXPECT,
    JSON,
    SAVE,
    BENCH,
    RESUME,
    WRITE_KNOWN,
    EXHAUSTIVE,
    FUNCTION,
    DTYPE,
    FROM,
    REPEATS,
    THRESHOLD,
    FORMAT,
    HISTORY,
    LABEL,
    TESTBED,
    UNDO,
    BASELINE
};
enum { DEFAULT_TIMEOUT = 60 };

#define DEFAULT_HISTORY "assay-history.db"

/* A JSON number holds every seed up to here. */
static const uint64_t max_seed = 999999999999999;

static const struct option_row {
    int key;
    unsigned group; /* 0 for every command */
    const char *name, *argument, *help;
} rows[] = {
    {'o', TAKES_FILE, "output", "FILE",
     "write the results here; earlier ones become NAME.previous.json"},
    {'o', TAKES_DIRECTORY, "output", "DIR", "write into this directory (required)"},
    {'d', TAKES_DEVICES, "device", "DEVICE",
     "cpu, cuda[:N|:UUID] or opencl[:N|:PART-OF-A-NAME]; may repeat (default: all)\n"
     "                            or numpy, cupy[:N], torch:cpu, torch:cuda[:N], the same of jax, "
     "or exec:PROGRAM"},
    {SUITE, TAKES_SELECTION, "suite", "NAME", "only this suite; may repeat"},
    {SUITE_FILE, TAKES_SELECTION, "suite-file", "FILE", "a suite of your own; may repeat"},
    {'k', TAKES_SELECTION, "match", "TEXT",
     "only suite cases whose id contains this text; may repeat"},
    {CASE, TAKES_SELECTION, "case", "CASE", "this case, such as 'sum(a); a=f32[77]'; may repeat"},
    {LEVEL, TAKES_SELECTION, "level", "LEVEL", "smoke, quick or full (default: quick)"},
    {SEED, TAKES_SELECTION | TAKES_JUDGEMENT, "seed", "N", "for generated values (default: 1)"},
    {TIMEOUT, TAKES_JUDGEMENT, "timeout", "SECONDS",
     "for one case, without compiling (default: 60)"},
    {KNOWN, TAKES_JUDGEMENT, "known", "FILE", "more known defects; may repeat"},
    {STRICT, TAKES_JUDGEMENT, "strict", NULL, "count known defects as findings"},
    {FAIL_FAST, TAKES_GATES, "fail-fast", NULL, "stop at the first finding"},
    {EXPECT, TAKES_GATES, "expect", "KIND=N",
     "exit 3 unless N devices of that kind run, as in cuda=8"},
    {RESUME, TAKES_GATES, "resume", NULL, "go on with the run at -o, which was stopped or killed"},
    {REPEATS, TAKES_REPEATS, "repeats", "N",
     "time each case in N fresh processes (default: 1 at smoke, else 5)"},
    {WRITE_KNOWN, TAKES_WRITE_KNOWN, "write-known", "FILE",
     "add this run's findings to a file for --known"},
    {EXHAUSTIVE, TAKES_ACCURACY, "exhaustive", NULL,
     "try every input of the unary functions of f32, f16 and bf16"},
    {FUNCTION, TAKES_ACCURACY, "function", "NAME", "only this function; may repeat"},
    {DTYPE, TAKES_ACCURACY, "dtype", "DTYPE", "only this dtype; may repeat"},
    {FROM, TAKES_FROM, "from", "RESULTS",
     "take the device, the seed and the failure from this results file"},
    {HISTORY, TAKES_HISTORY, "history", "FILE", "the history (default: " DEFAULT_HISTORY ")"},
    {LABEL, TAKES_LABELS, "label", "NAME=VALUE",
     "keep this with the run, as in commit=4f2a; may repeat"},
    {TESTBED, TAKES_TESTBED, "testbed", "NAME",
     "pool the run's cards with their like in this testbed"},
    {'d', TAKES_FILTER, "device", "DEVICE", "only this device; may repeat"},
    {'k', TAKES_FILTER, "match", "TEXT", "only cases whose id contains this text; may repeat"},
    {CASE, TAKES_FILTER, "case", "CASE", "only this case; may repeat"},
    {UNDO, TAKES_UNDO, "undo", NULL, "take it back"},
    {THRESHOLD, TAKES_THRESHOLDS, "threshold", "PERCENT",
     "the least change in a time that counts (default: 5); PERCENT:CASE for one case"},
    {STRICT, TAKES_VERDICTS, "strict", NULL, "a new known defect fails too"},
    {FORMAT, TAKES_VERDICTS, "format", "FORMAT", "text, markdown or json (default: text)"},
    {FORMAT, TAKES_EXPORT, "format", "FORMAT", "one of the above (required)"},
    {'o', TAKES_EXPORT, "output", "FILE", "write here, and not to standard output"},
    {BASELINE, TAKES_BASELINE, "baseline", "DEVICE",
     "give speed-ups against this one, as the page labels it (default: the first)"},
    {JSON, TAKES_JSON, "json", NULL, "print JSON"},
    {SAVE, TAKES_SAVE, "save", "OUT.npy", "write what the first device computed"},
    {BENCH, TAKES_BENCH, "bench", NULL, "list the benchmarks, not the checks"},
    {'h', 0, "help", NULL, "show this help"},
};

static bool is_offered(const struct option_row *row, const command *which) {
    return !row->group || row->group & which->groups;
}

void print_command_help(const command *which) {
    printf("Usage: assay %s %s\n\n%s.\n%s\n\nOptions:\n", which->name, which->usage, which->summary,
           which->details);
    for (const struct option_row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (!is_offered(row, which))
            continue;
        char *spelling = string_format(
            "%c%c%c --%s %s", row->key < SUITE ? '-' : ' ', row->key < SUITE ? row->key : ' ',
            row->key < SUITE ? ',' : ' ', row->name, row->argument ? row->argument : "");
        printf("  %-25s %s\n", spelling, row->help);
        free(spelling);
    }
}

static bool read_whole_number(const char *word, uint64_t limit, uint64_t *value) {
    errno = 0;
    *value = strtoull(word, NULL, 10);
    return *word && !word[strspn(word, "0123456789")] && errno == 0 && *value <= limit;
}

static bool is_expectation(const char *word) {
    static const char *const kinds[] = {"cpu=", "cuda=", "opencl="};
    uint64_t count;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strncmp(word, kinds[i], strlen(kinds[i])) == 0)
            return read_whole_number(word + strlen(kinds[i]), INT32_MAX, &count);
    return false;
}

static bool add_word(pointer_list *list, const char *word) {
    return list_add(list, string_format("%s", word));
}

static bool set_name(const char **name, const char *option, const char *value, problem *trouble) {
    *name = value;
    return *value || REJECT(trouble, "%s needs a name, not ''", option);
}

static bool add_label(pointer_list *labels, const char *label, problem *trouble) {
    size_t length = strcspn(label, "=");
    if (length == 0 || !label[length])
        return REJECT(trouble, "--label must be NAME=VALUE, as in commit=4f2a, not '%s'", label);
    for (size_t i = 0; i < labels->count; i++)
        if (strncmp(labels->items[i], label, length + 1) == 0)
            return REJECT(trouble, "--label %.*s is given twice", (int)length, label);
    repair_utf8(list_add(labels, string_format("%s", label)));
    return true;
}

static bool apply_option(int key, const char *value, options *given, problem *trouble) {
    char *end;
    int level;
    uint64_t count;
    switch (key) {
    case 'o':
        return set_name(&given->output, "-o", value, trouble);
    case FORMAT:
        return set_name(&given->format, "--format", value, trouble);
    case HISTORY:
        return set_name(&given->history, "--history", value, trouble);
    case TESTBED:
        return set_name(&given->testbed, "--testbed", value, trouble);
    case BASELINE:
        return set_name(&given->baseline, "--baseline", value, trouble);
    case THRESHOLD:
        return add_word(&given->thresholds, value);
    case LABEL:
        return add_label(&given->labels, value, trouble);
    case 'd':
        return add_word(&given->chosen.devices, value);
    case SUITE:
        return add_word(&given->chosen.suites, value);
    case SUITE_FILE:
        return add_word(&given->chosen.suite_files, value);
    case 'k':
        return add_word(&given->chosen.patterns, value);
    case CASE:
        return add_word(&given->chosen.cases, value);
    case KNOWN:
        return add_word(&given->known_files, value);
    case FUNCTION:
        return ref_function_arity(value)
                   ? add_word(&given->functions, value)
                   : REJECT(trouble, "--function: '%s' is no elementwise function", value);
    case DTYPE:
        return ref_dtype_named(value) != REF_NO_DTYPE
                   ? add_word(&given->dtypes, ref_types[ref_dtype_named(value)].name)
                   : REJECT(trouble, "--dtype must be f16, bf16, f32 or f64, not '%s'", value);
    case WRITE_KNOWN:
        return set_name(&given->write_known, "--write-known", value, trouble);
    case FROM:
        return set_name(&given->from, "--from", value, trouble);
    case LEVEL:
        level = find_name(value, level_names, LEVEL_COUNT);
        given->chosen.level = (run_level)level;
        return level >= 0 ||
               REJECT(trouble, "--level must be smoke, quick or full, not '%s'", value);
    case SEED:
        given->seed_given = true;
        return read_whole_number(value, max_seed, &given->chosen.seed) ||
               REJECT(trouble, "--seed must be a whole number of at most 15 digits, not '%s'",
                      value);
    case TIMEOUT:
        given->timeout_given = true;
        given->timeout = strtod(value, &end);
        return (!*end && given->timeout > 0 && given->timeout < 1e9) ||
               REJECT(trouble, "--timeout must be a number of seconds above 0, not '%s'", value);
    case REPEATS:
        given->repeats = read_whole_number(value, MAX_REPEATS, &count) ? (int)count : 0;
        return given->repeats > 0 ||
               REJECT(trouble, "--repeats must be a whole number from 1 to %d, not '%s'",
                      MAX_REPEATS, value);
    case EXPECT:
        return is_expectation(value)
                   ? add_word(&given->expectations, value)
                   : REJECT(trouble, "--expect must be cpu=N, cuda=N or opencl=N, not '%s'", value);
    case SAVE:
        return set_name(&given->save, "--save", value, trouble);
    default:
        given->strict |= key == STRICT;
        given->fail_fast |= key == FAIL_FAST;
        given->resume |= key == RESUME;
        given->exhaustive |= key == EXHAUSTIVE;
        given->json |= key == JSON;
        given->bench |= key == BENCH;
        given->undo |= key == UNDO;
        given->help |= key == 'h';
        return true;
    }
}

/* getopt takes any unique prefix, and a later release's new option would break such a script. */
static bool is_spelled_out(char **words, const struct option *found) {
    const char *word = words[optind - 1 - (found->has_arg && optarg == words[optind - 1])];
    return strcspn(word + 2, "=") == strlen(found->name);
}

static bool read_options(const command *which, int count, char **words, options *given,
                         problem *trouble) {
    struct option longs[COUNT_OF(rows) + 1] = {{0}};
    char shorts[2 * COUNT_OF(rows) + 2] = ":";
    size_t long_count = 0;
    for (const struct option_row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (!is_offered(row, which))
            continue;
        longs[long_count++] = (struct option){row->name, row->argument != NULL, NULL, row->key};
        if (row->key < SUITE)
            snprintf(shorts + strlen(shorts), 3, "%c%s", row->key, row->argument ? ":" : "");
    }
    for (int key, index = -1; (key = getopt_long(count, words, shorts, longs, &index)) != -1;
         index = -1) {
        if (key == ':')
            return REJECT(trouble, "%s needs a value", words[optind - 1]);
        if (key == '?' && optopt > 0 && optopt < SUITE)
            return REJECT(trouble, "unknown option '-%c'%s", optopt,
                          which->max_operands ? "; put -- before an argument that starts with '-'"
                                              : "");
        if (key == '?')
            return REJECT(trouble, "unknown option '%s'", words[optind - 1]);
        if (index >= 0 && !is_spelled_out(words, &longs[index]))
            return REJECT(trouble, "write --%s in full", longs[index].name);
        if (!apply_option(key, optarg ? optarg : "", given, trouble))
            return false;
    }
    return true;
}

bool options_parse(const command *which, int count, char **words, options *given,
                   problem *trouble) {
    *given = (options){which,
                       {.folder = "suites", .level = LEVEL_QUICK, .seed = DEFAULT_SEED},
                       .history = DEFAULT_HISTORY,
                       .timeout = DEFAULT_TIMEOUT};
    if (!read_options(which, count, words, given, trouble))
        return false;
    for (int i = optind; i < count; i++)
        add_word(&given->operands, words[i]);
    if (given->help)
        return true;
    if (given->operands.count > which->max_operands)
        return REJECT(trouble, "unexpected argument '%s'",
                      (char *)given->operands.items[which->max_operands]);
    if (given->operands.count < which->min_operands ||
        (which->groups & TAKES_DIRECTORY && !given->output))
        return REJECT(trouble, "something is missing; the usage is: assay %s %s", which->name,
                      which->usage);
    if (which->groups & TAKES_ACCURACY)
        given->chosen.folder = given->exhaustive ? "suites/exhaustive" : "suites/sampled";
    return devices_check_names(&given->chosen.devices, trouble);
}

void options_free(options *given) {
    selection *chosen = &given->chosen;
    pointer_list *lists[] = {&chosen->devices,     &chosen->suites,   &chosen->suite_files,
                             &chosen->patterns,    &chosen->cases,    &given->known_files,
                             &given->expectations, &given->functions, &given->dtypes,
                             &given->thresholds,   &given->labels,    &given->operands};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        list_free(lists[i]);
}
