/* Judges every element of a result, which may come in pieces, and keeps count. */
#ifndef HARNESS_JUDGE_TALLY_H
#define HARNESS_JUDGE_TALLY_H

#include "judge/excuses.h"
#include "judge/judge.h"

/* There is one bin for each sign and binade of f64. */
enum { LOWEST_BINADE = -1074, BINADES = 2098, BINS = 2 * BINADES };

typedef struct tally {
    const excuse_list *excuses;
    bool measures_accuracy;
    /* Can accept an element that the oracle rejects. May be NULL. */
    bool (*allows_element)(void *context, int64_t index, const wrong_element *element);
    void *context;

    int64_t judged, excused, excused_by[MAX_EXCUSES];
    excuse wrong; /* covers, and counts, the wrong elements that have no excuse */
    ref_dtype dtypes[BESIDE];
    bool uncounted, unwritten, first_unwritten;
    /* far_off: wrong elements that are far off, excused or not. unexplained: those of them that no
     * rule explains. sound: all other elements except zeros, which a device that does nothing gets
     * right too. */
    int64_t far_off, unexplained, sound;
    int64_t spoiled_zeros; /* those far off that should be zero */
    double counting_since;
    cJSON *failure, *excused_failure; /* the first of each */

    double tolerance_used; /* the largest share of the user's tolerance */
    double worst_error;
    double limit; /* in ULP from the exact value of the worst element; 0 if there is none */
    cJSON *worst;
    float bins[BINS]; /* 1 + the worst error in each binade of the first argument; 0 if none */
} tally;

/* `excuses` is borrowed. */
tally *tally_new(const excuse_list *excuses, bool measures_accuracy);
void tally_free(tally *t);
/* Prepares for another array of the same case. The counts against each rule's "max_wrong" are
 * kept. */
void tally_restart(tally *t);

/* Judges this piece of the result, and sets the row's status from all pieces so far. */
void tally_values(tally *t, const evidence *e, row_draft *row);
/* Adds "worst_ulp" and "worst_of" for a function of its operands, and perhaps "accuracy". Adds
 * "tolerance" if the user gave one. */
void tally_report_errors(const tally *t, const test_case *c, row_draft *row);

#endif
