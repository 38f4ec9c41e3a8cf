/* Copies a template, and puts the commands and their options in place of its marked line. */
#include "cli/commands.h"
#include "cli/option_table.h"

#include <stdlib.h>
#include <string.h>

static void print_roff(FILE *out, const char *words, size_t length) {
    fputs("\\&", out);
    for (const char *c = words; c < words + length; c++) {
        const char *escape = *c == '-'    ? "\\-"
                             : *c == '\\' ? "\\e"
                             : *c == '\'' ? "\\(aq"
                             : *c == '`'  ? "\\(ga"
                                          : NULL;
        fputs(escape ? escape : (char[]){*c, '\0'}, out);
    }
}

/* An indented line is an example. */
static void print_paragraphs(FILE *out, const char *line) {
    for (size_t length; *line; line += length + (line[length] == '\n')) {
        length = strcspn(line, "\n");
        fputs(length == 0 ? ".PP" : *line == ' ' ? ".br\n" : "", out);
        if (length > 0)
            print_roff(out, line, length);
        fputc('\n', out);
    }
}

static void describe_for_man(FILE *out) {
    for (const command *which = commands; which < commands + command_count; which++) {
        fprintf(out, ".SS assay %s ", which->name);
        print_roff(out, which->usage, strlen(which->usage));
        fprintf(out, "\n%s.\n", which->summary);
        print_paragraphs(out, which->details);
        for (const option_row *row = NULL; (row = next_option(which, row)) && row->group;) {
            fputs(".TP\n\\fB", out);
            if (row->key < SUITE)
                fprintf(out, "\\-%c, ", row->key);
            fputs("\\-\\-", out);
            print_roff(out, row->name, strlen(row->name));
            fprintf(out, "\\fI %s\\fR\n", row->argument ? row->argument : "");
            print_paragraphs(out, row->help);
        }
    }
}

static bool share_first_word(const command *a, const command *b) {
    size_t length = strcspn(a->name, " ");
    return length == strcspn(b->name, " ") && strncmp(a->name, b->name, length) == 0;
}

static void print_options(FILE *out, const command *which) {
    for (const option_row *row = NULL; (row = next_option(which, row));)
        fprintf(out, " --%s", row->name);
}

/* The commands that share a first word stand together, with any plain one in front. */
static void describe_for_bash(FILE *out) {
    const command *end = commands + command_count;
    text first_words = {0};
    for (const command *which = commands; which < end; which++) {
        int length = (int)strcspn(which->name, " ");
        if (which == commands || !share_first_word(which, which - 1)) {
            text_add(&first_words, " %.*s", length, which->name);
            fprintf(out, "    %.*s) printf '%%s\\n'", length, which->name);
            for (const command *kin = which; kin < end && share_first_word(kin, which); kin++)
                fputs(kin->name + length, out);
            if (!which->name[length])
                print_options(out, which);
            fputs(" ;;\n", out);
        }
        if (which->name[length]) {
            fprintf(out, "    '%s') printf '%%s\\n'", which->name);
            print_options(out, which);
            fputs(" ;;\n", out);
        }
    }
    fprintf(out, "    '') printf '%%s\\n'%s --help --version ;;\n", text_view(&first_words));
    text_free(&first_words);
}

int main(int count, char **words) {
    FILE *template = count == 4 ? fopen(words[2], "r") : NULL;
    FILE *out = template ? fopen(words[3], "w") : NULL;
    char line[1024];
    while (out && fgets(line, sizeof line, template)) {
        if (strstr(line, "@COMMANDS@"))
            (same_string(words[1], "man") ? describe_for_man : describe_for_bash)(out);
        else
            fputs(line, out);
    }
    if (template)
        fclose(template);
    if (out && fclose(out) == 0)
        return EXIT_SUCCESS;
    fputs("describe_commands man|bash TEMPLATE OUTPUT: cannot read or write\n", stderr);
    return EXIT_FAILURE;
}
