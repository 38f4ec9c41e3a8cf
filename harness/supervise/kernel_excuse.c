#include "supervise/kernel_excuse.h"

#include "supervise/attempt.h"

#include <stdlib.h>

/* What is left of a kernel without some statements, and how that ran. */
typedef struct {
    test_case *c; /* NULL if the kernel has no such statement */
    row_draft row;
    const known_defect *suspect; /* the entry that lists those statements */
} remainder_run;

static void run_without(worker_slot *slot, const generated_kernel *k, uint64_t kinds,
                        remainder_run *rest) {
    char *id = k->kinds & kinds ? generated_id_without_kinds(k, kinds) : NULL;
    attempt outcome = {.is_twin = true};
    rest->c = id ? case_parse(id, &(problem){0}) : NULL;
    rest->row = row_scratch(rest->c ? rest->c->id : "");
    if (rest->c)
        attempt_run(slot, rest->c, &rest->row, &outcome);
    attempt_free(&outcome);
    free(id);
}

static void free_remainder(remainder_run *rest) {
    row_free(&rest->row);
    case_free(rest->c);
}

bool kernel_passes_without(worker_slot *slot, const generated_kernel *k, uint64_t kinds) {
    remainder_run rest;
    run_without(slot, k, kinds, &rest);
    bool passes = rest.row.status == STATUS_PASS;
    free_remainder(&rest);
    return passes;
}

/* A kernel can meet several defects. Then each failure that is left needs an entry of its own, so
 * that an entry for a crash never helps to excuse a wrong value. */
bool kernel_excuse(worker_slot *slot, const generated_kernel *k, row_draft *row) {
    if (!status_is_failure(row->status) || symptom_is_overwrite(row->symptom))
        return false;
    pointer_list remainders = {0};
    const known_defect *suspect, *culprit = NULL;
    remainder_run *rest;
    size_t at = 0;
    while (!culprit &&
           (suspect = known_next_suspect(slot->settings->known, &slot->facts, row, &at))) {
        rest = list_add_new(&remainders, sizeof *rest);
        rest->suspect = suspect;
        run_without(slot, k, suspect->statements, rest);
        culprit = rest->row.status == STATUS_PASS ? suspect : NULL;
    }
    LIST_EACH (rest, remainders) {
        if (!culprit && rest->c && kernel_excuse(slot, case_generated(rest->c), &rest->row))
            culprit = rest->suspect;
        free_remainder(rest);
    }
    list_free(&remainders);
    if (culprit)
        row_add_known(row, &culprit->label);
    return culprit;
}
