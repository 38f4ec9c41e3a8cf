#include "cli/commands.h"
#include "worker/worker.h"

#include <errno.h>
#include <string.h>

enum { RUNS_CASES = TAKES_DEVICES | TAKES_SELECTION | TAKES_JUDGEMENT | TAKES_GATES };
enum { GATES = TAKES_THRESHOLDS | TAKES_VERDICTS | TAKES_JSON };

#define RUN_IS "RUN is a number, 'last', a label as NAME=VALUE, or a results file."

static const command commands[] = {
    {"run", "-o DIR [options]", "Check, time and report: the main job",
     "Writes DIR/results.json, DIR/index.html, and plots as PNG and SVG.\n\n"
     "  assay run --level smoke -o assay-results\n  assay run -d cuda --expect cuda=8 -o node7",
     RUNS_CASES | TAKES_DIRECTORY | TAKES_REPEATS, 0, 0, command_run},
    {"devices", "[--json]", "Show what is here, what it can do, and why anything is missing",
     "Exits 3 if an installed driver does not start.", TAKES_DEVICES | TAKES_JSON, 0, 0,
     command_devices},
    {"list", "[options]", "Print the case ids that a selection would run, one a line",
     "Each id runs as it is, with `assay eval` or --case.\n\n  assay list --suite complex -k sqrt",
     TAKES_DEVICES | TAKES_SELECTION | TAKES_BENCH, 0, 0, command_list},
    {"check", "[-o FILE] [options]", "Check that devices compute the right answers",
     "Every element is judged against an oracle built on MPFR and MPC.\n\n"
     "  assay check -d opencl --suite mapreduce -o results.json",
     RUNS_CASES | TAKES_FILE | TAKES_WRITE_KNOWN, 0, 0, command_check},
    {"accuracy", "[-o FILE] [options]",
     "Find each math function's worst error, and plot the errors",
     "With -o NAME.json, the page and the plots go to NAME.report/. --level full adds the "
     "functions\n"
     "that only one kind of driver has.\n\n"
     "  assay accuracy -d opencl -o accuracy.json\n"
     "  assay accuracy -d cuda:0 --exhaustive --function sin --dtype f32",
     RUNS_CASES | TAKES_FILE | TAKES_ACCURACY, 0, 0, command_accuracy},
    {"bench", "[-o FILE] [options]", "Time sweeps of sizes and shapes",
     "Uses the device's own timer, and a cold cache unless a case has cache=hot. Verifies every\n"
     "output, gives each case as a share of the device's own ceiling, and flags cliffs in "
     "sweeps.\n\n"
     "  assay bench -d cuda:0 --suite mapreduce -o results.json\n"
     "  assay bench -d cuda:0 --case 'sum(a, axis=0); a=f32[1000003,209]'",
     RUNS_CASES | TAKES_FILE | TAKES_REPEATS, 0, 0, command_bench},
    {"eval", "CASE [options]", "Run one case, and show its values, the right ones and the verdict",
     "A case is an expression, then its operands and options.\n\n"
     "  assay eval 'angle(z); z=c64(10j)'\n"
     "  assay eval 'sum(sin(a) * b, axis=0); a=f32[1923,209]:transposed; b=f32[209]'\n"
     "  assay eval -d cuda:0 --save out.npy 'exp(a); a=@readings.npy'",
     TAKES_DEVICES | TAKES_JUDGEMENT | TAKES_SAVE, 1, 1, command_eval},
    {"repro", "CASE -o DIR [options]",
     "Shrink a failing case, and write it as a standalone C program",
     "DIR/repro.c needs only the vendor's SDK. It prints the value got and the right one, and is "
     "what\n"
     "to attach to a bug report. With --from and no CASE, it takes the first finding.\n\n"
     "  assay repro -d opencl:0 -o bug 'exp(a); a=f64[4096]:edges'\n"
     "  assay repro --from results.json -o bug",
     TAKES_DEVICES | TAKES_JUDGEMENT | TAKES_DIRECTORY | TAKES_FROM, 0, 1, command_repro},
    {"compare", "OLD NEW [options]", "Show what broke, healed, slowed or sped up between two runs",
     "Exits 1 on a regression, a newly failing check or a lost case, and 3 if there are timings "
     "but\n"
     "none can be decided.\n\n"
     "  assay compare before.json after.json\n"
     "  assay compare main.json branch.json --threshold 10 --format markdown",
     GATES, 2, 2, command_compare},
    {"track add", "FILE... [options]", "Add runs to the nightly history",
     "Starts the history if there is none. A run that is there already changes nothing.\n\n"
     "  assay track add results/results.json --label commit=$(git rev-parse HEAD)",
     TAKES_HISTORY | TAKES_LABELS | TAKES_TESTBED, 1, SIZE_MAX, command_track_add},
    {"track gate", "[RUN] [options]", "Judge a run, by default the last, by those before it",
     RUN_IS " A file need not have been added.\nThe output and the exit status are those of `assay "
            "compare`.",
     TAKES_HISTORY | TAKES_TESTBED | GATES, 0, 1, command_track_gate},
    {"track accept", "RUN [options]", "Make a run the new normal",
     RUN_IS
     "\nEarlier runs no longer count for the gate.\n\n  assay track accept last -d cuda -k sort",
     TAKES_HISTORY | TAKES_FILTER | TAKES_UNDO, 1, 1, command_track_accept},
    {"track drop", "RUN... [options]", "Leave bad runs out of the gate, the changes and the plots",
     RUN_IS " Its data stays.", TAKES_HISTORY | TAKES_UNDO, 1, SIZE_MAX, command_track_drop},
    {"track list", "[options]", "List the history's runs",
     "They are in the order in which they started.", TAKES_HISTORY | TAKES_JSON, 0, 0,
     command_track_list},
    {"track changes", "[options]", "Find past steps and slow drift in the timings",
     "Each comes with what else changed at the time.",
     TAKES_HISTORY | TAKES_FILTER | TAKES_THRESHOLDS | TAKES_JSON, 0, 0, command_track_changes},
    {"report", "FILE... -o DIR", "Make an HTML page and plots from results files, or a history",
     "Needs Python with matplotlib and Jinja2; ASSAY_PYTHON names the one to use.\n\n"
     "  assay report h100.json a100.json -o report --baseline 'node7 cuda:0'\n"
     "  assay report results/results.json assay-history.db -o report",
     TAKES_DIRECTORY | TAKES_BASELINE | TAKES_THRESHOLDS, 1, SIZE_MAX, command_report},
    {"export", "FILE --format FORMAT", "Write a results file in another tool's format",
     "The formats are junit, csv, google-benchmark, bencher and github-action-benchmark.\n\n"
     "  assay export results.json --format junit -o junit.xml",
     TAKES_EXPORT, 1, 1, command_export},
};

/* What follows the word in the name of a command of two words, or NULL. */
static const char *action_of(const command *which, const char *word) {
    size_t length = strlen(word);
    return strncmp(which->name, word, length) == 0 && which->name[length] == ' '
               ? which->name + length + 1
               : NULL;
}

/* All, or those that start with the word. */
static void print_commands(FILE *stream, const char *word) {
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (!word || action_of(&commands[i], word))
            fprintf(stream, "  %-14s %s\n", commands[i].name, commands[i].summary);
}

static void print_overview(FILE *stream) {
    fputs("Usage: assay COMMAND [options]\n\n"
          "Checks and times array operations on CUDA, OpenCL and the CPU.\n\nCommands:\n",
          stream);
    print_commands(stream, NULL);
    fputs("\nStart with `assay run --level smoke -o assay-results`. Each command has its own "
          "--help.\n\n"
          "Exit status: 0 all is well, 1 findings, 2 bad usage or input, 3 the job could not be "
          "done.\n",
          stream);
}

enum exit_status complain(enum exit_status status, const char *message) {
    fflush(stdout);
    fputs("assay: ", stderr);
    print_plain(stderr, message);
    fputc('\n', stderr);
    return status;
}

static enum exit_status run_command(const command *which, int count, char **words) {
    options given;
    problem trouble;
    enum exit_status status = EXIT_WELL;
    if (!options_parse(which, count, words, &given, &trouble)) {
        problem_set(&trouble, "%s\nSee `assay %s --help`.", trouble.message, which->name);
        status = complain(EXIT_BAD_INPUT, trouble.message);
    } else if (given.help) {
        print_command_help(which);
    } else {
        status = which->run(&given);
    }
    options_free(&given);
    return status;
}

static bool asks_for_help(const char *word) {
    return find_name(word, (const char *[]){"--help", "-h", "help"}, 3) >= 0;
}

static enum exit_status explain_actions(const char *word, const char *given) {
    FILE *stream = asks_for_help(given) ? stdout : stderr;
    fprintf(stream, "Usage: assay %s ACTION [options]\n\n", word);
    print_commands(stream, word);
    fputs("\nThe action comes first, and each has its own --help.\n", stream);
    return asks_for_help(given) ? EXIT_WELL : EXIT_BAD_INPUT;
}

static enum exit_status dispatch(int count, char **words) {
    if (count == 0) {
        print_overview(stderr);
        return EXIT_BAD_INPUT;
    }
    if (same_string(words[0], "help") && count > 1)
        return dispatch(3, (char *[]){words[1], count > 2 ? words[2] : "--help", "--help", NULL});
    if (asks_for_help(words[0])) {
        print_overview(stdout);
        return EXIT_WELL;
    }
    if (same_string(words[0], "--version")) {
        printf("assay %s\n", ASSAY_VERSION);
        return EXIT_WELL;
    }
    bool has_actions = false;
    for (const command *which = commands; which < commands + COUNT_OF(commands); which++) {
        if (same_string(words[0], which->name))
            return run_command(which, count, words);
        if (same_string(words[1], action_of(which, words[0])))
            return run_command(which, count - 1, words + 1);
        has_actions |= action_of(which, words[0]) != NULL;
    }
    if (has_actions)
        return explain_actions(words[0], words[1]);
    problem trouble;
    problem_set(&trouble, "unknown command '%s'\nSee `assay --help`.", words[0]);
    return complain(EXIT_BAD_INPUT, trouble.message);
}

int main(int count, char **words) {
    json_start();
    if (count >= 2 && same_string(words[1], "worker"))
        return worker_main(words + 2);
    enum exit_status status = dispatch(count - 1, words + 1);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == EXIT_WELL) {
        fprintf(stderr, "assay: cannot write to standard output: %s\n", strerror(errno));
        status = EXIT_NOT_DONE;
    }
    return (int)status;
}
