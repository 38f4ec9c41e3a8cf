#include "inputs/values.h"

#include <string.h>

enum { PIECE = 1 << 16, PARALLEL_PIECES = 4 };

static void fill_words(void *block, size_t bytes, uint32_t word) {
    uint32_t *words = block;
#pragma omp parallel for if (bytes > (size_t)16 * PIECE * PARALLEL_PIECES)
    for (size_t i = 0; i < bytes / sizeof *words; i++)
        words[i] = word;
}

void poison_output(void *block, size_t bytes) {
    fill_words(block, bytes, OUTPUT_POISON);
}

bool is_poisoned(const void *block, size_t at, size_t bytes) {
    unsigned char pattern[sizeof(uint32_t)];
    memcpy(pattern, &(uint32_t){OUTPUT_POISON}, sizeof pattern);
    for (size_t i = at; i < at + bytes; i++)
        if (((const unsigned char *)block)[i] != pattern[i % sizeof pattern])
            return false;
    return true;
}

static void store_pattern(void *block, size_t size, int64_t at, uint32_t bits) {
    if (size == 4)
        ((uint32_t *)block)[at] = bits;
    else if (size == 2)
        ((uint16_t *)block)[at] = (uint16_t)bits;
    else
        ((uint8_t *)block)[at] = (uint8_t)bits;
}

static void fill_run(const generator *values, int64_t first, int64_t count, char *to,
                     int64_t stride) {
    const operand *o = values->source;
    size_t size = (size_t)ref_types[o->dtype].size;
    if (!o->given && o->values != VALUES_EVERY) {
        generate_run(values, first, count, to, stride);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        if (o->given)
            memcpy(to + i * stride * (int64_t)size,
                   (const char *)o->given + (size_t)(first + i) * size, size);
        else
            store_pattern(to, size, i * stride, (uint32_t)(o->first + first + i));
    }
}

/* A dense array has no gaps, so only its guard bands need poison. */
static void poison_gaps(const placement *place, bool is_dense, char *block) {
    size_t bytes = placement_bytes(place);
    size_t edge = is_dense && bytes > (size_t)4 * GUARD_BYTES ? (size_t)2 * GUARD_BYTES : bytes / 2;
    fill_words(block, edge, INPUT_POISON);
    fill_words(block + bytes - edge, edge, INPUT_POISON);
}

void operand_fill(const operand *o, uint64_t seed, const placement *place, void *block) {
    generator values = generator_for(o, seed);
    int64_t size = ref_types[o->dtype].size;
    bool is_dense = o->layouts == 0 || o->shape.rank == 0;
    int64_t row = is_dense ? values.count : o->shape.extent[o->shape.rank - 1];
    int64_t stride = is_dense ? 1 : place->strides[o->shape.rank - 1];
    poison_gaps(place, o->layouts == 0, block);
    /* An exhaustive run fills 2^32 of these for each function. */
    if (o->values == VALUES_EVERY && size == sizeof(uint32_t) && o->layouts == 0) {
        uint32_t *bits = (uint32_t *)block + place->offset, first = (uint32_t)o->first;
        for (int64_t i = 0, count = values.count; i < count; i++)
            bits[i] = first + (uint32_t)i;
        return;
    }
#pragma omp parallel for schedule(dynamic) if (values.count > (int64_t)PIECE * PARALLEL_PIECES)
    for (int64_t first = 0; first < values.count; first += PIECE) {
        int64_t end = first + PIECE < values.count ? first + PIECE : values.count;
        for (int64_t i = first, count; i < end; i += count) {
            count = row - i % row < end - i ? row - i % row : end - i;
            fill_run(&values, i, count, (char *)block + placement_locate(place, i) * size, stride);
        }
    }
    if (o->matrix)
        sparse_vector_fill(o, seed, place, block);
}
