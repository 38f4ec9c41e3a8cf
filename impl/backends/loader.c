#include "backends/loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Keeps the first complaint, unless a later file exists and fails for a better reason. */
static void *try_open(const char *file, const library_recipe *recipe, assay_library_info *info) {
    void *handle = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    const char *cause = handle ? NULL : dlerror();
    if (cause && (!info->problem[0] || !strstr(cause, "No such file")))
        snprintf(info->problem, sizeof info->problem, "%s does not load (%.250s); %s", recipe->name,
                 cause, recipe->advice);
    return handle;
}

static void *open_any(const library_recipe *recipe, assay_library_info *info) {
    const char *chosen = recipe->variable ? getenv(recipe->variable) : NULL;
    if (chosen && *chosen)
        return try_open(chosen, recipe, info);
    void *handle = NULL;
    for (const char *const *file = recipe->files; *file && !handle; file++)
        handle = try_open(*file, recipe, info);
    for (const char *const *file = recipe->files; *file && !handle && recipe->directory; file++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", recipe->directory, *file);
        handle = try_open(path, recipe, info);
    }
    return handle;
}

bool library_load(const library_recipe *recipe, void *table, assay_library_info *info) {
    *info = (assay_library_info){0};
    snprintf(info->name, sizeof info->name, "%s", recipe->name);
    void *handle = open_any(recipe, info);
    if (!handle)
        return false;
    for (const library_symbol *symbol = recipe->symbols; symbol->name; symbol++) {
        void *address = dlsym(handle, symbol->name);
        if (!address) {
            snprintf(info->problem, sizeof info->problem, "%s has no %s; %s", recipe->name,
                     symbol->name, recipe->advice);
            return false;
        }
        memcpy((char *)table + symbol->offset, &address, sizeof address);
    }
    for (const library_symbol *symbol = recipe->optional; symbol && symbol->name; symbol++) {
        void *address = dlsym(handle, symbol->name);
        memcpy((char *)table + symbol->offset, &address, sizeof address);
    }
    info->problem[0] = '\0';
    return true;
}

const char *library_file(void (*function)(void), char path[PATH_MAX]) {
    void *address;
    memcpy(&address, &function, sizeof address);
    Dl_info owner;
    bool found = dladdr(address, &owner) && owner.dli_fname && realpath(owner.dli_fname, path);
    return found ? strrchr(path, '/') : NULL;
}

void library_file_version(void (*function)(void), char *version, size_t size) {
    char path[PATH_MAX];
    const char *name = library_file(function, path);
    const char *suffix = name ? strstr(name, ".so.") : NULL;
    snprintf(version, size, "%s", suffix ? suffix + 4 : "unknown");
}
