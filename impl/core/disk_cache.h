/* Compiled kernels under $XDG_CACHE_HOME/assay. Any trouble here is just a miss. */
#ifndef ASSAY_CORE_DISK_CACHE_H
#define ASSAY_CORE_DISK_CACHE_H

#include "core/blob.h"

#include <limits.h>

/* Creates the directory if need be. False where there is none that can be written. */
bool disk_cache_directory(char path[PATH_MAX]);
bool disk_cache_read(const blob *key, blob *binary);
void disk_cache_write(const blob *key, const blob *binary);

#endif
