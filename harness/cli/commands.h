#ifndef HARNESS_CLI_COMMANDS_H
#define HARNESS_CLI_COMMANDS_H

#include "cli/options.h"
#include "compare/comparison.h"
#include "supervise/trial.h"

enum exit_status command_run(const options *given);
enum exit_status command_check(const options *given);
enum exit_status command_accuracy(const options *given);
enum exit_status command_bench(const options *given);
enum exit_status command_eval(const options *given);
enum exit_status command_repro(const options *given);
enum exit_status command_list(const options *given);
enum exit_status command_devices(const options *given);
enum exit_status command_report(const options *given);
enum exit_status command_compare(const options *given);
enum exit_status command_export(const options *given);
enum exit_status command_track_add(const options *given);
enum exit_status command_track_list(const options *given);
enum exit_status command_track_gate(const options *given);
enum exit_status command_track_accept(const options *given);
enum exit_status command_track_drop(const options *given);
enum exit_status command_track_changes(const options *given);

/* Reads the options of a comparison. The rules must be freed even if it fails. */
bool gate_options_read(const options *given, gate_rules *rules, output_form *form,
                       problem *trouble);
/* Prints the comparison, and deletes it. */
enum exit_status gate_conclude(cJSON *document, const gate_rules *rules, output_form form);

/* Prints the message, and returns `status`. */
enum exit_status complain(enum exit_status status, const char *message);
/* Prints each of the problems that devices_find gave, and says whether there were any. */
bool complain_of_devices(const cJSON *found);

/* Reads the bounds and the known defects. */
bool settings_make(const options *given, trial_settings *settings, problem *trouble);
void settings_free(trial_settings *settings);

/* Of one results file. It prints its own errors. */
enum exit_status write_report(const char *file, const char *directory);

#endif
