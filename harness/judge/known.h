/* Known defects: failures that a healthy installation has, through no fault of assay's. */
#ifndef HARNESS_JUDGE_KNOWN_H
#define HARNESS_JUDGE_KNOWN_H

#include "case/case.h"
#include "judge/excuses.h"
#include "judge/judge.h"
#include "judge/row_draft.h"
#include "protocol/devices.h"

typedef struct {
    bool is_given;
    const char *name; /* of a library */
    const char *from, *to, *fixed_in;
} version_range;

/* One entry. docs/known-defects.md explains the members. A string is "" and a list is empty if it
 * was not given. */
typedef struct {
    defect_label label;
    const char *backend, *platform, *device_name;
    version_range driver, library;
    pointer_list cases; /* canonical ids */
    pointer_list like;  /* patterns of ids, for fnmatch */
    pointer_list functions, dtypes;
    uint64_t statements; /* of generated kernels, a bit for each kind */
    int64_t widths[MAX_WIDTH];
    int width_count;
    pointer_list elements; /* of excuse */
    row_status status;
    symptom symptom;
    const char *message;
    double timeout;        /* 0 if it was not given */
    double max_bound_used; /* by a wrong residual; 0 if the entry is not about one */
} known_defect;

/* A function that takes one of these also takes NULL, which has no entries. */
typedef struct {
    pointer_list entries;
    pointer_list names; /* borrowed from the entries */
    cJSON *documents;   /* own the entries' strings */
} known_defects;

/* The shipped entries and those of the user's files. NULL if a file is bad. */
known_defects *known_read(const pointer_list *user_files, problem *trouble);
void known_free(known_defects *known);

/* The rules of the entries that cover the row's case on this device. */
void known_list_excuses(const known_defects *known, const device_facts *device, const test_case *c,
                        const row_draft *row, excuse_list *excuses);
/* Whether an entry without "elements" rules may cover a failure with this symptom. */
bool symptom_may_be_known(symptom seen);
/* Why such an entry cannot cover a row of status "fail"; NULL if it can. */
const char *known_refusal(symptom seen, bool values_right);
/* Marks the row as known if an entry without rules covers it, or as healed if one lists a case that
 * passed. */
void known_mark(const known_defects *known, const device_facts *device, row_draft *row);
/* The same for a row that judge_whole has just failed. */
void known_mark_residual(const known_defects *known, const device_facts *device, const evidence *e,
                         row_draft *row);
/* The next entry that may explain a generated kernel's failure, or NULL. `at` starts at 0. */
const known_defect *known_next_suspect(const known_defects *known, const device_facts *device,
                                       const row_draft *row, size_t *at);
/* How long to wait, if an entry expects the row's case to hang and says so; otherwise infinity. */
double known_timeout(const known_defects *known, const device_facts *device, const row_draft *row);

/* Fails if the path holds anything but known defects. */
bool known_may_write(const char *path, problem *trouble);
/* Adds a narrow entry to the file for each finding that may have one, and says on standard error
 * why the others may not. Sets `count` to the number of entries added. */
bool known_write(const char *path, const cJSON *results, int *count, problem *trouble);

/* The first dotted number, as in "x86_64-gcc-12 (Debian 12.2.0-14)"; else the first number, or
 * NULL. */
const char *version_in(const char *described);
/* Compares as many numbers as the limit has, so "3.1" stands for every 3.1.x. */
int compare_to_limit(const char *version, const char *limit);

#endif
