#include "burn/host_memory.h"

#include "base/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_FILE_BYTES = 1 << 20 };

/* Control groups, in versions 2 and 1. `entry` precedes the group in /proc/self/cgroup. */
static const struct hierarchy {
    const char *entry, *mount, *limit, *usage, *reclaimable;
} hierarchies[] = {
    {"0::", "/sys/fs/cgroup", "/memory.max", "/memory.current", "\ninactive_file "},
    {":memory:", "/sys/fs/cgroup/memory", "/memory.limit_in_bytes", "/memory.usage_in_bytes",
     "\ntotal_inactive_file "},
};

/* The rest of the line after `label`, or "". The caller frees it. */
static char *read_after(const char *directory, const char *name, const char *label) {
    text content = {0};
    problem ignored;
    char *path = string_format("%s%s", directory, name);
    const char *found =
        file_read(path, MAX_FILE_BYTES, &content, &ignored) ? strstr(content.bytes, label) : NULL;
    found = found ? found + strlen(label) : "";
    char *rest = string_format("%.*s", (int)strcspn(found, "\n"), found);
    text_free(&content);
    free(path);
    return rest;
}

static double read_number(const char *directory, const char *name, const char *label,
                          double fallback) {
    char *word = read_after(directory, name, label), *end;
    double number = strtod(word, &end);
    number = end == word ? fallback : number;
    free(word);
    return number;
}

/* A limit may be on any group above ours, and a container sees only the top one. */
static double free_in_groups(const char *root, const struct hierarchy *h) {
    char *group = read_after(root, "/proc/self/cgroup", h->entry);
    double least = INFINITY;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        char *directory = string_format("%s%s%s", root, h->mount, group);
        least = fmin(least, read_number(directory, h->limit, "", INFINITY) -
                                read_number(directory, h->usage, "", 0) +
                                read_number(directory, "/memory.stat", h->reclaimable, 0));
        free(directory);
    }
    free(group);
    return least;
}

double host_memory_free(const char *root) {
    double unused = (double)sysconf(_SC_AVPHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double least = 1024 * read_number(root, "/proc/meminfo", "MemAvailable:", unused / 1024);
    for (size_t i = 0; i < COUNT_OF(hierarchies); i++)
        least = fmin(least, free_in_groups(root, &hierarchies[i]));
    return fmax(least, 0);
}
