#include "commands/compare/change.h"

const char *const change_names[CHANGE_KIND_COUNT] = {
    "broke",  "missing",      "slower",         "drifted", "healed",
    "faster", "inconclusive", "not_comparable", "new",     "same"};

const char *change_keep(case_change *change, const char *string) {
    return *string ? list_add_text(&change->strings, "%s", string) : "";
}

void change_conclude(case_change *change, change_kind kind, row_standing standing,
                     const char *words) {
    change->kind = kind;
    change->standing = standing;
    change->words = change_keep(change, words);
}

void change_explain(case_change *change, const char *lead, const char *detail) {
    change->reason =
        list_add_text(&change->strings, "%s%s%s", lead, *lead && *detail ? ": " : "", detail);
}
