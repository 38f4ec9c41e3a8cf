/* A digest of a large block, at the speed of memory. */
#ifndef HARNESS_BASE_DIGEST_H
#define HARNESS_BASE_DIGEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { DIGEST_KEY_WORDS = 512 };

typedef struct {
    uint64_t words[DIGEST_KEY_WORDS];
} digest_key;

typedef struct {
    uint8_t bytes[32];
} digest;

/* False if the system has no random bits. */
bool digest_key_make(digest_key *key);
/* Two different blocks of one size, whatever they hold, get the same digest under at most one key
 * in 2^64. `size` is a multiple of 16. */
digest digest_of(const digest_key *key, const void *block, size_t size);

#endif
