#include "commands/burn/burn_row.h"

#include "protocol/burn.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

burn_report burn_report_read(const cJSON *reply) {
    return (burn_report){.passes = json_number(reply, "passes"),
                         .wrong_passes = json_number(reply, "wrong_passes"),
                         .wrong_bits = json_number(reply, "wrong_bits"),
                         .seconds = json_number(reply, "seconds"),
                         .units = json_number(reply, "units"),
                         .has_wrong_word = json_get(reply, "word"),
                         .pass = json_number(reply, "pass"),
                         .word = json_number(reply, "word"),
                         .got = strtoull(json_text(reply, "got"), NULL, 16),
                         .expected = strtoull(json_text(reply, "expected"), NULL, 16)};
}

static void write_totals(cJSON *figures, const burn_report *total, double work_a_unit) {
    json_set_number(figures, "passes", total->passes);
    json_set_number(figures, "wrong_passes", total->wrong_passes);
    json_set_number(figures, "wrong_bits", total->wrong_bits);
    json_set_number(figures, "seconds", total->seconds);
    json_set_number(figures, "work", work_a_unit * total->units);
    if (total->seconds > 0 && total->units > 0)
        json_set_number(figures, "per_s", work_a_unit * total->units / total->seconds);
}

void burn_row_add_report(burn_row *row, const burn_report *report, double work_a_unit,
                         const char *place) {
    burn_report *total = &row->total;
    total->passes += report->passes;
    total->wrong_passes += report->wrong_passes;
    total->wrong_bits += report->wrong_bits;
    total->seconds += report->seconds;
    total->units += report->units;
    write_totals(row->figures, total, work_a_unit);
    if (report->has_wrong_word && !total->has_wrong_word)
        json_set_text(
            row->figures, "first_wrong",
            "in pass %.0f, the word at byte %.0f of %s is 0x%016" PRIx64 ", not 0x%016" PRIx64,
            report->pass, WORD_BYTES * report->word, place, report->got, report->expected);
    total->has_wrong_word |= report->has_wrong_word;
    /* A finding from the oracle is kept. A known defect is replaced, since it excuses no flipped
     * bit. */
    if (total->wrong_bits == 0 ||
        (row->draft.failure && draft_standing(&row->draft) == ROW_FINDING))
        return;
    row_forget_verdict(&row->draft);
    row_conclude(&row->draft, STATUS_FAIL, "%.0f wrong %s, in %.0f of %.0f passes; %s",
                 total->wrong_bits, total->wrong_bits == 1 ? "bit" : "bits", total->wrong_passes,
                 fmax(total->passes, total->wrong_passes), json_text(row->figures, "first_wrong"));
}

void burn_row_add_unplanted(burn_row *row, burn_report report, int planted, double work_a_unit) {
    report.wrong_bits -= planted;
    /* A report names only its first wrong word, which is a planted one. */
    report.has_wrong_word = false;
    json_set_text(row->figures, "first_wrong",
                  "in the last pass, besides those that were flipped to test the comparison");
    burn_row_add_report(row, &report, work_a_unit, NULL);
}

bool burn_row_is_new_finding(const burn_row *row) {
    return row && !row->is_counted && draft_standing(&row->draft) == ROW_FINDING;
}
