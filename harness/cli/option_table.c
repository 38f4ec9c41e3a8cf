#include "cli/option_table.h"

#include <stdlib.h>
#include <string.h>

static const option_row rows[] = {
    {'o', TAKES_FILE, "output", "FILE",
     "write the results here; earlier ones become NAME.previous.json"},
    {'o', TAKES_DIRECTORY, "output", "DIR", "write into this directory (required)"},
    {'o', TAKES_BURN, "output", "DIR", "write the results, the page and the plots here"},
    {'o', TAKES_MERGE, "output", "FILE", "write the whole run here (required)"},
    {'d', TAKES_DEVICES, "device", "DEVICE",
     "cpu, cuda[:N|:UUID] or opencl[:N|:PART-OF-A-NAME]; may repeat (default: all)\n"
     "or numpy, cupy[:N], torch:cpu, torch:cuda[:N], the same of jax, "
     "or exec:PROGRAM"},
    {SUITE, TAKES_SELECTION, "suite", "NAME", "only this suite; may repeat"},
    {SUITE_FILE, TAKES_SELECTION, "suite-file", "FILE", "a suite of your own; may repeat"},
    {'k', TAKES_SELECTION, "match", "TEXT",
     "only suite cases whose id contains this text; may repeat"},
    {CASE, TAKES_SELECTION, "case", "CASE", "this case, such as 'sum(a); a=f32[77]'; may repeat"},
    {LEVEL, TAKES_SELECTION, "level", "LEVEL", "smoke, quick or full (default: quick)"},
    {SEED, TAKES_SELECTION | TAKES_JUDGEMENT, "seed", "N",
     "for generated values (default: 1; fresh in a hunt)"},
    {TIMEOUT, TAKES_JUDGEMENT, "timeout", "SECONDS",
     "for one case, without compiling (default: 60)"},
    {KNOWN, TAKES_JUDGEMENT, "known", "FILE", "more known defects; may repeat"},
    {STRICT, TAKES_JUDGEMENT, "strict", NULL, "count known defects and advisories as findings"},
    {WITHOUT, TAKES_GATES, "without", "LIBRARY",
     "leave out the cases that need that library, such as cuBLAS or FFTW; may repeat"},
    {WORKERS, TAKES_GATES, "workers", "N",
     "at most N processes use a device at once (default: by the cores, up to 16)"},
    {FAIL_FAST, TAKES_GATES, "fail-fast", NULL, "stop at the first finding"},
    {EXPECT, TAKES_GATES, "expect", "KIND=N",
     "exit 3 unless N devices of that kind run, as in cuda=8"},
    {RESUME, TAKES_RESUME, "resume", NULL, "go on with the run at -o, which was stopped or killed"},
    {REPEATS, TAKES_REPEATS, "repeats", "N",
     "time each case in exactly N fresh processes\n(default: 1 at smoke; else 5, and more if it is "
     "noisy)"},
    {WRITE_KNOWN, TAKES_WRITE_KNOWN, "write-known", "FILE",
     "add this run's findings to a file for --known"},
    {EXHAUSTIVE, TAKES_ACCURACY, "exhaustive", NULL,
     "try every input of the unary functions of f32, f16 and bf16"},
    {FUNCTION, TAKES_ACCURACY, "function", "NAME", "only this function; may repeat"},
    {DTYPE, TAKES_ACCURACY, "dtype", "DTYPE", "only this dtype; may repeat"},
    {SHARD, TAKES_SHARD, "shard", "I/N", "only part I of N, from 1; `assay merge` joins the parts"},
    {MINUTES, TAKES_BURN, "minutes", "N", "how long to keep the load on (required)"},
    {MINUTES, TAKES_HUNT, "minutes", "N", "how long to search (required)"},
    {BURNED_CASE, TAKES_BURN, "case", "CASE",
     "burn this case in place of the shipped products and streams; may repeat"},
    {MINUTES, TAKES_NODE, "minutes", "N", "also burn for this long"},
    {MEMORY, TAKES_BURN | TAKES_NODE, "memory", "PERCENT",
     "how much of a device's free memory a burn walks (default: 90, and 60 on a CPU)"},
    {EXPECT, TAKES_HEALTH, "expect", "cuda=N", "exit 3 unless there are N cards"},
    {STRICT, TAKES_HEALTH, "strict", NULL, "exit 1 for `watch`, and 3 for a skipped check"},
    {TIMEOUT, TAKES_HEALTH, "timeout", "SECONDS", "for NVML to answer (default: 10)"},
    {NODES, TAKES_SLURM, "nodes", "LIST", "these nodes, as in 'gpu[01-16]'"},
    {NODES, TAKES_NODE_LIST, "nodes", "LIST",
     "the nodes that must have reported, as in gpu01,gpu02"},
    {PARTITION, TAKES_SLURM, "partition", "NAME",
     "submit there; without --nodes, to all its nodes"},
    {SBATCH, TAKES_SLURM, "sbatch", "OPTION",
     "give this to sbatch, as in --sbatch=--reservation=new; may repeat"},
    {WAIT, TAKES_SLURM, "wait", "MINUTES",
     "cancel queued jobs when none has run for this long (default: 30)"},
    {RETRY, TAKES_SLURM, "retry", NULL,
     "go on with the fleet at -o: only the nodes that are missing"},
    {REFERENCE, TAKES_OUTLIERS, "reference", "FILE",
     "the fleet.json of good machines, or of these before"},
    {THRESHOLD, TAKES_OUTLIERS, "threshold", "PERCENT",
     "how much slower than its like an outlier is at least (default: 5)"},
    {FROM, TAKES_FROM, "from", "RESULTS",
     "take the device, the seed and the failure from this results file"},
    {HISTORY, TAKES_HISTORY, "history", "FILE", "the history (default: " DEFAULT_HISTORY ")"},
    {LABEL, TAKES_LABELS, "label", "NAME=VALUE",
     "keep this with the run, as in commit=4f2a; may repeat"},
    {TESTBED, TAKES_TESTBED, "testbed", "NAME",
     "pool the run's cards with their like in this testbed"},
    {'d', TAKES_FILTER, "device", "DEVICE", "only this device; may repeat"},
    {'k', TAKES_FILTER, "match", "TEXT", "only cases whose id contains this text; may repeat"},
    {CASE, TAKES_FILTER, "case", "CASE", "only this case, or name=NAME; may repeat"},
    {UNDO, TAKES_UNDO, "undo", NULL, "take it back"},
    {THRESHOLD, TAKES_THRESHOLDS, "threshold", "PERCENT",
     "the least change in a time that counts (default: 5); PERCENT:CASE for one case"},
    {STRICT, TAKES_VERDICTS, "strict", NULL,
     "a new case fails even as a known defect or an advisory"},
    {FORMAT, TAKES_VERDICTS, "format", "FORMAT", "text, markdown or json (default: text)"},
    {PAIR, TAKES_PAIRS, "pair", "OLD=NEW",
     "compare these two devices, as in cuda:0=opencl:0; may repeat"},
    {FORMAT, TAKES_EXPORT | TAKES_IMPORT, "format", "FORMAT", "one of the above (required)"},
    {'o', TAKES_EXPORT, "output", "FILE", "write here, and not to standard output"},
    {'o', TAKES_IMPORT, "output", "FILE", "write the results here (required)"},
    {PROGRAM_NAME, TAKES_IMPORT, "name", "NAME",
     "what a history calls the program (default: its file's name, or the format)"},
    {CPU_TIME, TAKES_IMPORT, "cpu-time", NULL,
     "take Google Benchmark's CPU time, and not its real time"},
    {BASELINE, TAKES_BASELINE, "baseline", "DEVICE",
     "give speed-ups against this one, as the page labels it (default: the first), and set "
     "machines side by side"},
    {JSON, TAKES_JSON, "json", NULL, "print JSON"},
    {SAVE, TAKES_SAVE, "save", "OUT.npy", "write what the first device computed"},
    {BENCH, TAKES_BENCH, "bench", NULL, "list the benchmarks, not the checks"},
    {OPERATIONS, TAKES_BENCH, "operations", NULL,
     "list the functions that a case may call, with their parameters"},
    {'h', 0, "help", NULL, "show this help"},
};

_Static_assert(COUNT_OF(rows) <= MAX_OPTIONS, "the parser has room for them all");

const option_row *next_option(const command *which, const option_row *row) {
    for (row = row ? row + 1 : rows; row < rows + COUNT_OF(rows); row++)
        if (!row->group || row->group & which->groups)
            return row;
    return NULL;
}

void print_command_help(const command *which) {
    printf("Usage: assay %s %s\n\n%s.\n%s\n\nOptions:\n", which->name, which->usage, which->summary,
           which->details);
    for (const option_row *row = NULL; (row = next_option(which, row));) {
        char *spelling = string_format(
            "%c%c%c --%s %s", row->key < SUITE ? '-' : ' ', row->key < SUITE ? row->key : ' ',
            row->key < SUITE ? ',' : ' ', row->name, row->argument ? row->argument : "");
        for (const char *line = row->help; *line; line += *line == '\n') {
            int length = (int)strcspn(line, "\n");
            printf("  %-25s %.*s\n", line == row->help ? spelling : "", length, line);
            line += length;
        }
        free(spelling);
    }
}
