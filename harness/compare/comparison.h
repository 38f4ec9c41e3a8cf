/* The document that `compare` and `track gate` print; docs/comparing.md describes it. */
#ifndef HARNESS_COMPARE_COMPARISON_H
#define HARNESS_COMPARE_COMPARISON_H

#include "compare/rules.h"
#include "compare/status_change.h"

typedef struct {
    cJSON *document;
    gate_rules *rules;
    const cJSON *results; /* the new side's, with or without its rows */
    pointer_list time_tests;
    bool has_timings;
} comparison;

comparison comparison_start(gate_rules *rules, const cJSON *results);
/* `side` is "old" or "new". */
void comparison_name_side(comparison *c, const char *side, const char *name, const cJSON *run);
/* `pairs` holds the case_pairs of one device, which is the old one if the new run lacks it. */
void comparison_add_device(comparison *c, const cJSON *device, const pointer_list *pairs);
/* Gives the timings their verdicts, once all devices are in. Finishing does so too. */
void comparison_decide(comparison *c);
/* The caller deletes the document. */
cJSON *comparison_finish(comparison *c);
enum exit_status comparison_exit_status(const cJSON *document);

/* Both are from results_read. */
cJSON *compare_results(gate_rules *rules, const char *const names[2], cJSON *old, cJSON *newer);

typedef enum { AS_TEXT, AS_MARKDOWN, AS_JSON } output_form;

void comparison_print(FILE *stream, const cJSON *document, output_form form);

#endif
