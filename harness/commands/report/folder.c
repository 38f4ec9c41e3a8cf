#include "commands/report/folder.h"

#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PAGE "index.html"

enum { MAX_PAGE_BYTES = 1 << 30 };

/* Removes only the images that the page links to, since the folder may hold the user's own. */
static void remove_plots(const char *directory, const char *page) {
    regex_t link;
    regmatch_t found[3];
    if (regcomp(&link, "(src|href)=\"([a-z0-9-]+\\.(png|svg))\"", REG_EXTENDED) != 0)
        return;
    for (; regexec(&link, page, COUNT_OF(found), found, 0) == 0; page += found[0].rm_eo) {
        char *path = string_format("%s/%.*s", directory, (int)(found[2].rm_eo - found[2].rm_so),
                                   page + found[2].rm_so);
        unlink(path);
        free(path);
    }
    regfree(&link);
}

bool report_remove(const char *directory, problem *trouble) {
    text page = {0};
    char *path = string_format("%s/" PAGE, directory);
    bool ok = true;
    if (file_read(path, MAX_PAGE_BYTES, &page, trouble) &&
        strstr(page.bytes, "<meta name=\"generator\" content=\"assay\">")) {
        ok = unlink(path) == 0 ||
             FAIL_WITH_ERRNO(trouble, errno, "cannot remove the earlier report %s", path);
        remove_plots(directory, page.bytes);
    }
    text_free(&page);
    free(path);
    return ok;
}

char *report_draft_start(const char *directory, problem *trouble) {
    char *draft = string_format("%s/.draft-XXXXXX", directory);
    if (directory_create(directory, trouble) &&
        (mkdtemp(draft) || FAIL_WITH_ERRNO(trouble, errno, "cannot write in %s", directory)))
        return draft;
    free(draft);
    return NULL;
}

static bool publish_file(const char *draft, const char *directory, const char *name,
                         problem *trouble) {
    char *from = string_format("%s/%s", draft, name), *to = string_format("%s/%s", directory, name);
    char *backup = backup_path(to);
    bool ok = ((!backup || rename(to, backup) == 0) && rename(from, to) == 0) ||
              FAIL_WITH_ERRNO(trouble, errno, "cannot write %s", to);
    if (ok && backup)
        fprintf(stderr, "assay: %s was not written by assay, so it was renamed to %s\n", to,
                backup);
    free(backup);
    free(from);
    free(to);
    return ok;
}

bool report_draft_publish(const char *draft, const char *directory, problem *trouble) {
    DIR *listing = opendir(draft);
    bool ok = listing || FAIL_WITH_ERRNO(trouble, errno, "%s", draft);
    for (const struct dirent *entry; ok && (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            ok = publish_file(draft, directory, entry->d_name, trouble);
    if (listing)
        closedir(listing);
    return ok;
}

void report_draft_discard(const char *draft) {
    DIR *listing = opendir(draft);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        unlinkat(dirfd(listing), entry->d_name, 0);
    if (listing)
        closedir(listing);
    rmdir(draft);
}
