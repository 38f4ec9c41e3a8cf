#include "base/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

void *or_stop(void *memory) {
    if (!memory) {
        fputs("assay: out of memory\n", stderr);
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

void print_plain(FILE *stream, const char *string) {
    for (const unsigned char *at = (const unsigned char *)string; *at; at++)
        fputc((*at < ' ' && *at != '\n') || *at == 0x7f ? ' ' : *at, stream);
}

void *list_add(pointer_list *list, void *item) {
    if ((list->count & (list->count - 1)) == 0)
        list->items =
            or_stop(realloc(list->items, (list->count ? 2 * list->count : 1) * sizeof item));
    list->items[list->count++] = item;
    return item;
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
    free(string);
}

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
