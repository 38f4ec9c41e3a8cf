#include "supervise/verified_cache.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    ref_dtype dtype;
    char function[];
} question;

verified_cache *verified_cache_new(void) {
    verified_cache *cache = allocate_zeroed(sizeof *cache);
    if (digest_key_make(&cache->key))
        return cache;
    free(cache);
    return NULL;
}

void verified_cache_free(verified_cache *cache) {
    if (!cache)
        return;
    for (size_t i = 0; i < cache->entries.count; i++) {
        verified_entry *entry = cache->entries.items[i];
        free(entry->subject);
        free(entry->answers);
        list_free(&entry->questions);
        list_free(&entry->accepted);
    }
    list_free(&cache->entries);
    free(cache);
}

/* No lock is needed: the oracle looks up bounds only while it builds a graph, on one thread. */
static bool find_and_note(const void *context, const char *function, ref_dtype dtype,
                          ref_bound *bound) {
    const bound_witness *witness = context;
    size_t size = strlen(function) + 1;
    question *asked = list_add(witness->questions, allocate_zeroed(sizeof *asked + size));
    asked->dtype = dtype;
    memcpy(asked->function, function, size);
    return witness->rules->find_bound(witness->rules->context, function, dtype, bound);
}

void witness_start(bound_witness *witness, const ref_profile *rules, pointer_list *questions) {
    *witness = (bound_witness){*rules, rules, questions};
    witness->profile.find_bound = find_and_note;
    witness->profile.context = witness;
}

/* Everything about the device that a verdict depends on, as a string. Only built-ins compute in
 * f16, so flushes_f16 counts only for them. */
static char *answers_of(const ref_profile *rules, const pointer_list *questions) {
    text answers = {0};
    text_add(&answers, "%d %d %d %d %d %a %a %d", rules->dialect, rules->flushes_f32,
             rules->flushes_f64, rules->dialect != REF_LIBRARY && rules->flushes_f16,
             rules->flushes_stored_f16, rules->extra_sum_error, rules->product_roundoff,
             rules->rounds_whole_sums);
    for (size_t i = 0; i < questions->count; i++) {
        const question *asked = questions->items[i];
        ref_bound b = {0};
        bool found = rules->find_bound(rules->context, asked->function, asked->dtype, &b);
        text_add(&answers, "; %d %a %d %a %a %d %a %a %d", found, b.amount, b.in_steps, b.from,
                 b.to, b.outside, b.absolute, b.per_element, b.is_rough);
    }
    return text_take(&answers);
}

/* The case's id and the hashes of its input files, since a file may change during a run. */
static char *subject_of(const test_case *c) {
    text subject = {0};
    text_add(&subject, "%s", c->id);
    for (int i = 0; i < c->operand_count; i++)
        text_add(&subject, "\n%s", c->operands[i].sha256);
    return text_take(&subject);
}

verified_entry *verified_cache_find(const verified_cache *cache, const test_case *c,
                                    const ref_profile *rules) {
    char *subject = subject_of(c);
    verified_entry *found = NULL;
    for (size_t i = 0; i < cache->entries.count && !found; i++) {
        verified_entry *entry = cache->entries.items[i];
        char *answers =
            same_string(entry->subject, subject) ? answers_of(rules, &entry->questions) : NULL;
        found = same_string(answers, entry->answers) ? entry : NULL;
        free(answers);
    }
    free(subject);
    return found;
}

verified_entry *verified_cache_add(verified_cache *cache, const test_case *c,
                                   const bound_witness *witness, const result_layout *layout) {
    verified_entry *entry = list_add(&cache->entries, allocate_zeroed(sizeof *entry));
    *entry = (verified_entry){subject_of(c), *witness->questions,
                              answers_of(witness->rules, witness->questions), .layout = *layout};
    *witness->questions = (pointer_list){0};
    return entry;
}

bool verified_cache_has_accepted(const verified_entry *entry, const digest *output) {
    for (size_t i = 0; i < entry->accepted.count; i++)
        if (memcmp(entry->accepted.items[i], output, sizeof *output) == 0)
            return true;
    return false;
}

void verified_cache_accept(verified_entry *entry, const digest *output, double hidden_error) {
    memcpy(list_add(&entry->accepted, allocate_zeroed(sizeof *output)), output, sizeof *output);
    entry->hidden_error = fmax(entry->hidden_error, hidden_error);
}
