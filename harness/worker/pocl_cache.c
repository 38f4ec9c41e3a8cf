/* PoCL crashes now and then when processes share its kernel cache (pocl/pocl issues 430 and 1480).
 * Running several workers is assay's choice, so the driver must not get the blame for it. */
#include "base/files.h"
#include "worker/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

enum { MAX_SLOTS = 256 };

static char *cache_root(void) {
    const char *chosen = getenv("POCL_CACHE_DIR");
    return chosen && *chosen ? string_format("%s/assay", chosen) : cache_path("/pocl");
}

void claim_pocl_cache(int first_slot) {
    char *root = cache_root();
    bool taken = root;
    for (int slot = first_slot; taken && slot < first_slot + MAX_SLOTS; slot++) {
        problem ignored;
        char *path = string_format("%s/%d", root, slot);
        int descriptor = directory_create(path, &ignored) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
        taken =
            descriptor >= 0 && flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        if (taken)
            close(descriptor);
        else if (descriptor >= 0) /* the lock lasts as long as the process */
            setenv("POCL_CACHE_DIR", path, 1);
        free(path);
    }
    free(root);
}
