/* A burn's copies from one device to another. The host makes and compares the patterns, so no
 * kernel can be to blame. */
#include "protocol/burn.h"
#include "worker/burn/burn.h"
#include "worker/burn/comparison.h"
#include "worker/burn/patterns.h"

#include <stdlib.h>

/* Opening a GPU takes longer than the copies, so each stays open. */
static pointer_list open_devices;

void copy_forget(void) {
    while (open_devices.count > 0)
        assay_device_close(open_devices.items[--open_devices.count]);
    list_free(&open_devices);
}

static assay_status find_device(assay_device *own, const char *id, assay_device **found) {
    for (size_t i = 0; i <= open_devices.count; i++) {
        *found = i < open_devices.count ? open_devices.items[i] : own;
        if (same_string(assay_device_describe(*found)->id, id))
            return ASSAY_OK;
    }
    assay_status status = assay_device_open(id, found);
    if (status == ASSAY_OK)
        list_add(&open_devices, *found);
    return status;
}

typedef struct {
    assay_device *from, *to;
    int64_t count;
    uint64_t seed, *sent, *received;
} transfer;

static assay_status compare_with_sent(const transfer *t, assay_array *array, wrong_words *wrong) {
    *wrong = (wrong_words){0};
    for (int64_t i = 0; i < t->count; i++)
        t->received[i] = ~t->sent[i];
    assay_status status = assay_download(array, t->received, (size_t)t->count * WORD_BYTES);
    for (int64_t i = 0; i < t->count && status == ASSAY_OK; i++) {
        if (t->received[i] == t->sent[i])
            continue;
        if (!wrong->bits)
            *wrong = (wrong_words){0, (uint64_t)i, t->received[i], t->sent[i]};
        wrong->bits += (uint64_t)__builtin_popcountll(t->received[i] ^ t->sent[i]);
    }
    return status;
}

static assay_status copy_pattern(const transfer *t, uint32_t pattern, cJSON *reply) {
    assay_array *source = NULL, *copy = NULL;
    wrong_words wrong = {0}, wrong_at_source = {0};
#pragma omp parallel for
    for (int64_t i = 0; i < t->count; i++)
        t->sent[i] = pattern_word(pattern, t->seed, (uint64_t)i);
    assay_status status = assay_upload(t->from, ASSAY_U64, 1, &t->count, t->sent, &source);
    double started = clock_seconds();
    if (status == ASSAY_OK)
        status = assay_to_device(source, t->to, &copy);
    /* The first copy is not timed, since it allocates and sets up the link. */
    if (pattern > 0) {
        report_add(reply, "seconds", clock_seconds() - started);
        report_add(reply, "units", (double)t->count);
    }
    if (status == ASSAY_OK)
        status = compare_with_sent(t, copy, &wrong);
    if (status == ASSAY_OK && wrong.bits && !json_get(reply, "word"))
        status = compare_with_sent(t, source, &wrong_at_source);
    if (wrong_at_source.bits)
        cJSON_AddTrueToObject(reply, "source_is_wrong");
    report_add(reply, "passes", 1);
    report_add(reply, "wrong_passes", wrong.bits > 0);
    report_wrong_words(reply, pattern + 1, &wrong);
    assay_array_free(source);
    assay_array_free(copy);
    return status;
}

assay_status copy_between(assay_device *device, const cJSON *request, cJSON *reply) {
    size_t bytes = (size_t)json_integer(json_get(request, "bytes"));
    transfer t = {.count = (int64_t)bytes / WORD_BYTES,
                  .seed = (uint64_t)json_integer(json_get(request, "seed")),
                  .sent = allocate_zeroed(bytes),
                  .received = allocate_zeroed(bytes)};
    assay_status status = find_device(device, json_text(request, "from"), &t.from);
    if (status == ASSAY_OK)
        status = find_device(device, json_text(request, "to"), &t.to);
    for (uint32_t pattern = 0; pattern < PATTERN_CYCLE && status == ASSAY_OK; pattern++)
        status = copy_pattern(&t, pattern, reply);
    json_set_text(reply, "via", "%s", assay_take_route().text);
    free(t.sent);
    free(t.received);
    return status;
}
