/* The row of a case while it is being run and judged. */
#ifndef HARNESS_JUDGE_ROW_DRAFT_H
#define HARNESS_JUDGE_ROW_DRAFT_H

#include "results/row.h"
#include "results/symptom.h"

enum { MAX_MESSAGE_BYTES = 4608, MAX_ROW_DEFECTS = 32 };

/* How a row names a known defect. */
typedef struct defect_label {
    const char *name, *reason;
} defect_label;

/* Make one with row_begin or row_scratch. A zeroed struct would be a pass. */
typedef struct {
    const char *id, *varies; /* `varies` is "" unless the case is an automatic variant */
    uint64_t statements;     /* the kinds that a generated kernel has; otherwise 0 */
    row_status status;
    char message[MAX_MESSAGE_BYTES];
    const defect_label *healed; /* an entry that lists the case, although it passed; or NULL */

    /* row_forget_verdict clears these. */
    symptom symptom;
    cJSON *failure; /* the description of a wrong element, or NULL; the draft owns it */
    cJSON *crash;   /* where the worker died, or NULL; the draft owns it */
    const defect_label *known[MAX_ROW_DEFECTS];
    int known_count;
    const char *advisory; /* why the failure is only advisory, or NULL */
    int member;           /* the array of a tuple that failed, or -1 */
    bool in_twin;
    bool values_right; /* despite a wrong dtype */
    double bound_used; /* the share of its bound that a whole result used, or NaN */

    /* The row in the results. Members that no verdict depends on are set there directly. */
    cJSON *json;
    bool owns_json;
} row_draft;

/* A draft that is `not_run`, for a row that has its "id". */
row_draft row_begin(cJSON *json);
/* A draft that no results will hold. Borrows `id`. */
row_draft row_scratch(const char *id);
/* A draft of the same row, with its own copy of the failure. */
row_draft row_copy(const row_draft *row);
/* Replaces the verdict with that of another draft of the same case. The JSON is not touched. */
void row_adopt(row_draft *row, const row_draft *other);
/* Brings the row's JSON up to date. */
void row_write(const row_draft *row);
void row_free(row_draft *row);

/* Sets the status, and the message unless that is empty. Clears the symptom. */
void row_conclude(row_draft *row, row_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void row_fail(row_draft *row, symptom seen, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Concludes the row as not run, because the case has no answer exact enough to judge. */
void row_leave_undecided(row_draft *row, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Sets only the message. Here and above, an argument may be the old message. */
void row_explain(row_draft *row, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Takes ownership of `failure`, which may be NULL. */
void row_set_failure(row_draft *row, cJSON *failure);
/* Likewise. */
void row_set_crash(row_draft *row, cJSON *crash);
/* Does nothing if the row has a defect of that name. */
void row_add_known(row_draft *row, const defect_label *defect);
/* Clears what a failure left, except for the status and the message. */
void row_forget_verdict(row_draft *row);

row_standing draft_standing(const row_draft *row);

#endif
