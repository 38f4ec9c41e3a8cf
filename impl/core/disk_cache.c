/* A file holds the whole key, a hash of the binary, and the binary. So neither a clash of names
 * nor a damaged file can put the wrong code on a device. */
#include "core/disk_cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAME_ROOM = 64 };

bool disk_cache_directory(char path[PATH_MAX]) {
    const char *base = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    int length = 0;
    if (base && *base)
        length = snprintf(path, PATH_MAX, "%s/assay/kernels", base);
    else if (home && *home)
        length = snprintf(path, PATH_MAX, "%s/.cache/assay/kernels", home);
    if (length <= 0 || length > PATH_MAX - NAME_ROOM)
        return false;
    if (access(path, W_OK) == 0)
        return true;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    mkdir(path, 0700);
    return access(path, W_OK) == 0;
}

static bool entry_path(const blob *key, char path[PATH_MAX]) {
    if (!disk_cache_directory(path))
        return false;
    snprintf(path + strlen(path), NAME_ROOM, "/%016" PRIx64, hash_bytes(key->bytes, key->size));
    return true;
}

bool disk_cache_read(const blob *key, blob *binary) {
    char path[PATH_MAX];
    blob file = {0};
    size_t header = key->size + sizeof(uint64_t);
    bool found = entry_path(key, path) && blob_read_file(&file, path) && file.size > header &&
                 memcmp(file.bytes, key->bytes, key->size) == 0;
    if (found) {
        uint64_t hash = hash_bytes(file.bytes + header, file.size - header);
        blob_append(binary, file.bytes + header, file.size - header);
        found = memcmp(&hash, file.bytes + key->size, sizeof hash) == 0 && !binary->failed;
    }
    blob_free(&file);
    return found;
}

void disk_cache_write(const blob *key, const blob *binary) {
    char path[PATH_MAX];
    char draft[PATH_MAX + 8];
    if (!entry_path(key, path))
        return;
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int descriptor = mkostemp(draft, O_CLOEXEC);
    if (descriptor < 0)
        return;
    uint64_t hash = hash_bytes(binary->bytes, binary->size);
    bool written = write_all(descriptor, key->bytes, key->size) &&
                   write_all(descriptor, &hash, sizeof hash) &&
                   write_all(descriptor, binary->bytes, binary->size);
    if (close(descriptor) != 0 || !written || rename(draft, path) != 0)
        unlink(draft);
}
