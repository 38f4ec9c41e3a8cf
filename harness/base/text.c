#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

void (*before_memory_stop)(void);

void *or_stop(void *memory) {
    if (!memory) {
        if (before_memory_stop)
            before_memory_stop();
        fputs("assay: out of memory; free some, or raise `ulimit -v`\n", stderr);
        _exit(EXIT_NOT_DONE);
    }
    return memory;
}

void *allocate_zeroed(size_t size) {
    return or_stop(calloc(1, size ? size : 1));
}

static char *format_list(const char *format, va_list arguments) {
    char *string = NULL;
    return or_stop(vasprintf(&string, format, arguments) < 0 ? NULL : string);
}

char *string_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *string = format_list(format, arguments);
    va_end(arguments);
    return string;
}

bool same_string(const char *a, const char *b) {
    return a && b && strcmp(a, b) == 0;
}

bool is_digits(const char *word) {
    return word && *word && !word[strspn(word, "0123456789")];
}

int find_name(const char *name, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (same_string(name, names[i]))
            return (int)i;
    return -1;
}

void text_add_bytes(text *t, const char *bytes, size_t size) {
    if (!t->bytes || t->size + size >= t->capacity) {
        t->capacity = 2 * (t->size + size) + 64;
        t->bytes = or_stop(realloc(t->bytes, t->capacity));
    }
    memcpy(t->bytes + t->size, bytes, size);
    t->size += size;
    t->bytes[t->size] = '\0';
}

void text_add(text *t, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *string = format_list(format, arguments);
    va_end(arguments);
    text_add_bytes(t, string, strlen(string));
    free(string);
}

text *text_add_separator(text *t) {
    text_add(t, "%s", t->size ? "; " : "");
    return t;
}

void text_add_quoted(text *t, const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:";
    bool needs_quotes = !*word || word[strspn(word, plain)];
    text_add(t, "%s", needs_quotes ? "'" : "");
    for (; *word; word++)
        text_add_bytes(t, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    text_add(t, "%s", needs_quotes ? "'" : "");
}

void text_add_names(text *t, const char *const *names, size_t count) {
    const char *separator = "";
    for (size_t i = 0; i < count; i++) {
        if (names[i]) {
            text_add(t, "%s%s", separator, names[i]);
            separator = ", ";
        }
    }
}

void text_add_figure(text *t, int width, int decimals, double value) {
    if (value > 0)
        text_add(t, " %*.*f", width, decimals, value);
    else
        text_add(t, " %*s", width, "-");
}

const char *text_view(const text *t) {
    return t->bytes ? t->bytes : "";
}

char *text_take(text *t) {
    char *string = t->bytes ? t->bytes : allocate_zeroed(1);
    *t = (text){0};
    return string;
}

void text_free(text *t) {
    free(t->bytes);
    *t = (text){0};
}

/* 0 if no valid character starts here. */
static int utf8_length(const unsigned char *at) {
    int length = *at < 0x80   ? 1
                 : *at < 0xc2 ? 0
                 : *at < 0xe0 ? 2
                 : *at < 0xf0 ? 3
                 : *at < 0xf5 ? 4
                              : 0;
    unsigned low = *at == 0xe0 ? 0xa0 : *at == 0xf0 ? 0x90 : 0x80;
    unsigned high = *at == 0xed ? 0x9f : *at == 0xf4 ? 0x8f : 0xbf;
    for (int i = 1; i < length; i++, low = 0x80, high = 0xbf)
        if (at[i] < low || at[i] > high)
            return 0;
    return length;
}

void repair_utf8(char *string) {
    for (char *at = string; *at;) {
        int length = utf8_length((unsigned char *)at);
        if (length == 0)
            *at = '?';
        at += length;
    }
}

static void print_without_controls(FILE *stream, const char *string, unsigned char kept) {
    for (const unsigned char *at = (const unsigned char *)string; *at; at++)
        fputc((*at < ' ' && *at != kept) || *at == 0x7f ? ' ' : *at, stream);
}

void print_plain(FILE *stream, const char *string) {
    print_without_controls(stream, string, '\n');
}

void print_line(FILE *stream, const char *lead, text *line) {
    fputs(lead, stream);
    print_without_controls(stream, text_view(line), 0);
    fputc('\n', stream);
    text_free(line);
}

void print_linef(FILE *stream, const char *lead, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text line = {.bytes = format_list(format, arguments)};
    va_end(arguments);
    print_line(stream, lead, &line);
}

uint64_t hash_string(uint64_t earlier, const char *string) {
    uint64_t hash = earlier ^ 0xcbf29ce484222325;
    for (; *string; string++)
        hash = (hash ^ (unsigned char)*string) * 0x100000001b3;
    return hash;
}

int utf8_prefix(const char *string, size_t most) {
    size_t length = strnlen(string, most);
    while (length > 0 && (string[length] & 0xc0) == 0x80)
        length--;
    return (int)length;
}

void *list_add(pointer_list *list, void *item) {
    if ((list->count & (list->count - 1)) == 0)
        list->items =
            or_stop(realloc(list->items, (list->count ? 2 * list->count : 1) * sizeof item));
    list->items[list->count++] = item;
    return item;
}

void *list_add_new(pointer_list *list, size_t size) {
    return list_add(list, allocate_zeroed(size));
}

char *list_add_text(pointer_list *strings, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *string = format_list(format, arguments);
    va_end(arguments);
    repair_utf8(string);
    return list_add(strings, string);
}

void list_sort(const pointer_list *list, int (*order)(const void *, const void *)) {
    if (list->count > 1)
        qsort(list->items, list->count, sizeof *list->items, order);
}

bool list_has_string(const pointer_list *strings, const char *string) {
    return find_name(string, (const char *const *)strings->items, strings->count) >= 0;
}

void list_free(pointer_list *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (pointer_list){0};
}

void problem_set(problem *trouble, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *string = format_list(format, arguments);
    va_end(arguments);
    snprintf(trouble->message, sizeof trouble->message, "%s", string);
    trouble->status = EXIT_BAD_INPUT;
    free(string);
}

void problem_set_errno(problem *trouble, int error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *string = format_list(format, arguments);
    va_end(arguments);
    problem_set(trouble, "%s: %s", string, strerror(error));
    if (error == ENOSPC || error == EDQUOT || error == EFBIG || error == EIO || error == ESTALE ||
        error == ENOMEM || error == EMFILE || error == ENFILE)
        trouble->status = EXIT_NOT_DONE;
    free(string);
}

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int find_word(const char *word, const char *list) {
    for (int i = 0; list && *list; i++) {
        size_t length = strcspn(list, " ");
        if (strncmp(list, word, length) == 0 && !word[length])
            return i;
        list += length + (list[length] == ' ');
    }
    return -1;
}
