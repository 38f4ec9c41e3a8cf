#include "core/pool.h"

#include "core/device.h"
#include "core/error.h"

#include <inttypes.h>
#include <stdlib.h>

enum { BLOCK_GRAIN = 512, MAX_IDLE_BLOCKS = 64, IDLE_SHARE_OF_MEMORY = 16 };

static void release_from(assay_device *device, storage **link) {
    while (*link) {
        storage *block = *link;
        *link = block->next_idle;
        device->backend->release(device, block->memory);
        free(block);
    }
}

void pool_trim(assay_device *device) {
    release_from(device, &device->pool.idle);
}

static storage *take_idle(memory_pool *pool, size_t bytes) {
    for (storage **link = &pool->idle; *link; link = &(*link)->next_idle) {
        storage *block = *link;
        if (block->bytes >= bytes && block->bytes - bytes <= bytes / 8) {
            *link = block->next_idle;
            return block;
        }
    }
    return NULL;
}

assay_status pool_allocate(assay_device *device, size_t bytes, storage **result) {
    if (bytes > (size_t)device->info.max_allocation_bytes)
        return FAIL(ASSAY_ERROR_MEMORY, "an array needs %zu bytes, and %s allows %" PRId64, bytes,
                    device->info.id, device->info.max_allocation_bytes);
    bytes = bytes ? (bytes + BLOCK_GRAIN - 1) / BLOCK_GRAIN * BLOCK_GRAIN : BLOCK_GRAIN;
    storage *block = take_idle(&device->pool, bytes);
    if (!block) {
        block = malloc(sizeof *block);
        if (!block)
            return fail_host_memory();
        assay_status status = device->backend->allocate(device, bytes, &block->memory);
        if (status == ASSAY_ERROR_MEMORY && device->pool.idle) {
            pool_trim(device);
            status = device->backend->allocate(device, bytes, &block->memory);
        }
        if (status != ASSAY_OK) {
            free(block);
            return status;
        }
        block->bytes = bytes;
    }
    block->references = 1;
    block->written_at = 0;
    *result = block;
    return ASSAY_OK;
}

void pool_release(assay_device *device, storage *block) {
    if (!block || --block->references > 0)
        return;
    block->next_idle = device->pool.idle;
    device->pool.idle = block;

    size_t room = (size_t)device->info.memory_bytes / IDLE_SHARE_OF_MEMORY;
    storage **link = &device->pool.idle;
    for (int kept = 0; *link && kept < MAX_IDLE_BLOCKS && (*link)->bytes <= room; kept++) {
        room -= (*link)->bytes;
        link = &(*link)->next_idle;
    }
    release_from(device, link);
}
