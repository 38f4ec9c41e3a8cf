/* The row of one load of a burn, of a copy between two devices, or of a card's ECC counters. */
#ifndef HARNESS_COMMANDS_BURN_BURN_ROW_H
#define HARNESS_COMMANDS_BURN_BURN_ROW_H

#include "judge/row_draft.h"

/* What a worker found in some passes. */
typedef struct {
    double passes, wrong_passes, wrong_bits, seconds, units;
    bool has_wrong_word;
    double pass, word; /* of the first wrong word */
    uint64_t got, expected;
} burn_report;

typedef struct {
    row_draft draft;  /* `not_run` until it fails, or the burn is over */
    size_t number;    /* in the journal */
    cJSON *figures;   /* the row's "burn" */
    const char *from; /* the id of the device that a copy comes from, or NULL */
    burn_report total;
    bool is_counted; /* among the burn's findings */
} burn_row;

burn_report burn_report_read(const cJSON *reply);
/* Adds to the row's figures, and fails the row on its first wrong bit. `place` names what was
 * compared, as in "the result". */
void burn_row_add_report(burn_row *row, const burn_report *report, double work_a_unit,
                         const char *place);
/* The same for a pass that found more wrong bits than the `planted` ones. */
void burn_row_add_unplanted(burn_row *row, burn_report report, int planted, double work_a_unit);
/* Whether it is a finding that has not been counted yet. `row` may be NULL. */
bool burn_row_is_new_finding(const burn_row *row);

#endif
