/* NH, the universal hash inside UMAC and VMAC, shrinks each 4 KiB to 16 bytes, and SHA-256 takes
 * the rest. */
#include "base/digest.h"

#include "base/text.h"

#include <sha2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

enum { STRETCH = sizeof(digest_key), PIECE = 1 << 20 };

bool digest_key_make(digest_key *key) {
    return getrandom(key, sizeof *key, 0) == sizeof *key;
}

static __uint128_t shrink(const digest_key *key, const char *bytes, size_t size) {
    __uint128_t sum = 0;
    for (size_t i = 0; i < size / sizeof(uint64_t); i += 2) {
        uint64_t pair[2];
        memcpy(pair, bytes + i * sizeof(uint64_t), sizeof pair);
        sum += (__uint128_t)(pair[0] + key->words[i]) * (pair[1] + key->words[i + 1]);
    }
    return sum;
}

static digest sha256(const void *bytes, size_t size) {
    digest result;
    SHA2_CTX state;
    SHA256Init(&state);
    SHA256Update(&state, bytes, size);
    SHA256Final(result.bytes, &state);
    return result;
}

static digest digest_piece(const digest_key *key, const char *bytes, size_t size) {
    __uint128_t sums[PIECE / STRETCH];
    size_t count = 0;
    for (size_t at = 0; at < size; at += STRETCH)
        sums[count++] = shrink(key, bytes + at, size - at < STRETCH ? size - at : STRETCH);
    return sha256(sums, count * sizeof *sums);
}

digest digest_of(const digest_key *key, const void *block, size_t size) {
    size_t count = (size + PIECE - 1) / PIECE;
    digest *pieces = allocate_zeroed(count * sizeof *pieces);
#pragma omp parallel for schedule(dynamic) if (count > 1)
    for (size_t i = 0; i < count; i++)
        pieces[i] = digest_piece(key, (const char *)block + i * PIECE,
                                 i + 1 < count ? PIECE : size - i * PIECE);
    digest whole = sha256(pieces, count * sizeof *pieces);
    free(pieces);
    return whole;
}
