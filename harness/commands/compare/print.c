/* A comparison for a terminal, where the verdict comes last, or for a pull request. */
#include "commands/compare/environment.h"
#include "commands/compare/sections.h"

#include <stdlib.h>
#include <string.h>

/* GitHub takes 65,536 characters in a comment. */
enum { MAX_CELL_BYTES = 300, MAX_MARKDOWN_BYTES = 60000, MAX_LISTED = 40 };

static const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

/* The caller frees it. */
static char *describe_side(comparison_side side) {
    return string_format("%s, from %s at %s", side.name, side.host, side.started);
}

static void add_counts(text *t, const comparison *c) {
    const char *separator = "";
    for (change_kind kind = 0; kind < CHANGE_KIND_COUNT; kind++) {
        if (c->counts[kind] > 0) {
            text_add(t, "%s%zu %s", separator, c->counts[kind],
                     kind == CHANGE_NOT_COMPARABLE ? "not comparable" : change_names[kind]);
            separator = ", ";
        }
    }
    text_add(t, "%sThe threshold is %g%%, and intervals are at least 95%%.", *separator ? ". " : "",
             100 * c->threshold);
}

static void print_detail(FILE *stream, const char *detail) {
    if (*detail)
        print_linef(stream, "      ", "%s", detail);
}

static void print_section(FILE *stream, const section *s) {
    fprintf(stream, "\n%s: %zu case%s\n", s->title, s->cases, plural(s->cases));
    for (const section_line *line = s->lines; line < s->lines + s->line_count; line++) {
        text t = {0};
        text_add(&t, "%s  %s", line->change->device, line->change->id);
        if (line->others > 0)
            text_add(&t, "  and %zu more", line->others);
        print_line(stream, "  ", &t);
        print_detail(stream, line->what);
        print_detail(stream, line->change->message);
        /* A timing has no message, and its command is left out since it follows from the id. */
        if (*line->change->message)
            print_detail(stream, line->change->repeat);
    }
    if (s->left_out > 0)
        fprintf(stream, "  and %zu more; --json has them all\n", s->left_out);
}

static void print_side(FILE *stream, const char *lead, comparison_side side) {
    if (side.name)
        print_line(stream, lead, &(text){.bytes = describe_side(side)});
}

static void print_text(FILE *stream, const comparison *c, const pointer_list *sections) {
    text t = {0};
    print_side(stream, "old: ", c->old);
    print_side(stream, "new: ", c->newer);
    if (c->old.name)
        fputs(c->environment.count ? "\nChanged in the environment\n"
                                   : "\nNothing changed in the environment.\n",
              stream);
    const difference *d;
    LIST_EACH (d, c->environment) {
        if (d->device && *d->device)
            text_add(&t, "%s  ", d->device);
        environment_describe(d, &t);
        print_line(stream, "  ", &t);
    }
    const section *s;
    LIST_EACH (s, *sections)
        print_section(stream, s);
    add_counts(&t, c);
    print_line(stream, "\n", &t);
    const char *message;
    LIST_EACH (message, c->notes)
        print_linef(stream, "note: ", "%s", message);
    LIST_EACH (message, c->score.problems)
        print_linef(stream, "PROBLEM: ", "%s", message);
    print_linef(stream, "", "%s", c->summary);
}

/* The shortest run of backticks that the content lacks. GitHub takes no fence of over 80. */
static int fence_for(const char *content, int length) {
    bool has_run[MAX_CELL_BYTES + 2] = {false};
    for (int i = 0, run = 0; i < length; i++) {
        run = content[i] == '`' ? run + 1 : 0;
        has_run[run] |= i + 1 == length || content[i + 1] != '`';
    }
    int fence = 1;
    while (has_run[fence])
        fence++;
    return fence;
}

/* A code span is the only place where markup, links and @mentions have no effect. */
static void add_code(text *out, const char *content, bool in_table) {
    int length = utf8_prefix(content, MAX_CELL_BYTES), fence = fence_for(content, length);
    const char *padding = memchr(content, '`', (size_t)length) ? " " : "";
    for (int i = 0; i < fence && length; i++)
        text_add(out, "`");
    text_add(out, "%s", padding);
    for (int i = 0; i < length; i++) {
        bool is_control = (unsigned char)content[i] < ' ' || content[i] == 0x7f;
        text_add(out, "%s%c", in_table && content[i] == '|' ? "\\" : "",
                 is_control ? ' ' : content[i]);
    }
    text_add(out, "%s%s", content[length] ? "..." : "", padding);
    for (int i = 0; i < fence && length; i++)
        text_add(out, "`");
}

/* `content` may be NULL. */
static void add_cell(text *out, const char *content) {
    text_add(out, "| ");
    add_code(out, content ? content : "", true);
    text_add(out, " ");
}

static void add_markdown_section(text *out, const section *s) {
    size_t left_out = s->left_out;
    text_add(out, "\n%s%s: %zu case%s%s\n\n| Device | Change | Case |\n|---|---|---|\n",
             s->fails_gate ? "### " : "<details><summary>", s->title, s->cases, plural(s->cases),
             s->fails_gate ? "" : "</summary>");
    for (const section_line *line = s->lines; line < s->lines + s->line_count; line++) {
        if (out->size > MAX_MARKDOWN_BYTES) {
            left_out += 1 + line->others;
            continue;
        }
        add_cell(out, line->change->device);
        add_cell(out, line->what);
        add_cell(out, line->change->id);
        if (line->others > 0)
            text_add(out, "and %zu more ", line->others);
        text_add(out, "|\n");
    }
    if (left_out > 0)
        text_add(out, "\nAnd %zu more; `--json` has them all.\n", left_out);
    text_add(out, "%s", s->fails_gate ? "" : "\n</details>\n");
}

static void add_markdown_item(text *out, const char *lead, const char *content) {
    text_add(out, "- %s", lead);
    add_code(out, content, false);
    text_add(out, "\n");
}

static void add_markdown_items(text *out, const char *lead, const pointer_list *strings) {
    for (size_t i = 0; i < strings->count && i < MAX_LISTED; i++)
        add_markdown_item(out, lead, strings->items[i]);
}

static void add_markdown_side(text *out, const char *lead, comparison_side side) {
    char *words = side.name ? describe_side(side) : NULL;
    if (words)
        add_markdown_item(out, lead, words);
    free(words);
}

static void add_markdown_environment(text *out, const pointer_list *environment) {
    if (environment->count)
        text_add(out, "\n### Changed in the environment\n\n| Device | What | Old | New |\n"
                      "|---|---|---|---|\n");
    size_t shown = 0;
    for (; shown < environment->count && shown < MAX_LISTED && out->size < MAX_MARKDOWN_BYTES / 2;
         shown++) {
        const difference *d = environment->items[shown];
        add_cell(out, d->device);
        add_cell(out, d->what);
        add_cell(out, d->old);
        add_cell(out, d->newer);
        text_add(out, "|\n");
    }
    if (shown < environment->count)
        text_add(out, "\nAnd %zu more; `--json` has them all.\n", environment->count - shown);
}

static void print_markdown(FILE *stream, const comparison *c, const pointer_list *sections) {
    text out = {0};
    /* The summary names devices, and their names may hold markup. */
    text_add(&out, "## %s\n\n", c->headline);
    add_code(&out, c->summary, false);
    text_add(&out, "\n\n");
    add_counts(&out, c);
    text_add(&out, "\n\n");
    add_markdown_side(&out, "Old: ", c->old);
    add_markdown_side(&out, "New: ", c->newer);
    add_markdown_items(&out, "**Problem:** ", &c->score.problems);
    add_markdown_items(&out, "Note: ", &c->notes);
    add_markdown_environment(&out, &c->environment);
    const section *s;
    LIST_EACH (s, *sections)
        add_markdown_section(&out, s);
    fputs(out.bytes, stream);
    text_free(&out);
}

void comparison_print(FILE *stream, const comparison *c, output_form form) {
    if (form == AS_JSON) {
        cJSON *document = comparison_to_json(c, false);
        json_print(stream, document);
        cJSON_Delete(document);
        return;
    }
    pointer_list sections = comparison_sections(c);
    (form == AS_TEXT ? print_text : print_markdown)(stream, c, &sections);
    sections_free(&sections);
}
