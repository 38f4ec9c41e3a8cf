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
    REPEATS
};
enum { DEFAULT_TIMEOUT = 60 };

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

static bool apply_option(int key, const char *value, options *given, problem *trouble) {
    char *end;
    int level;
    uint64_t count;
    switch (key) {
    case 'o':
        given->output = value;
        return *value || REJECT(trouble, "-o needs a name, not ''");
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
        given->write_known = value;
        return *value || REJECT(trouble, "--write-known needs a name, not ''");
    case FROM:
        given->from = value;
        return *value || REJECT(trouble, "--from needs a name, not ''");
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
        given->save = value;
        return *value || REJECT(trouble, "--save needs a name, not ''");
    default:
        given->strict |= key == STRICT;
        given->fail_fast |= key == FAIL_FAST;
        given->resume |= key == RESUME;
        given->exhaustive |= key == EXHAUSTIVE;
        given->json |= key == JSON;
        given->bench |= key == BENCH;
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
                             &given->operands};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        list_free(lists[i]);
}
