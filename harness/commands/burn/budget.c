#include "commands/burn/budget.h"

#include "base/host_memory.h"
#include "protocol/burn.h"
#include "supervise/sharing.h"

#include <math.h>

static const double gpu_percent = 90, host_percent = 60;
/* Without NVML, a guess at what the driver and a BLAS library hold. */
static const double driver_bytes = 512 << 20;
/* Filling stops when only this fraction of the host's free memory is left. */
static const double spared_share = 0.05;

static bool has_own_memory(const burn_device *s) {
    return !uses_host_memory(s->device);
}

static bool share_memory(const burn_device *a, const burn_device *b) {
    return is_same_gpu(a->device, b->device) || (!has_own_memory(a) && !has_own_memory(b));
}

static double free_on_card(burn_device *s, double held) {
    double memory = s->slot.facts.memory_bytes;
    cJSON *counts = sensors_count(&s->sensors);
    double bytes = json_get(counts, "free_bytes")
                       ? fmin(json_number(counts, "free_bytes"), memory - held)
                       : memory - held - driver_bytes;
    cJSON_Delete(counts);
    return bytes;
}

void budget_share_out(burn_device *burn_devices, int count, double percent) {
    double free_on_host = host_memory_free("");
    for (burn_device *s = burn_devices; s < burn_devices + count; s++) {
        double held = 0, sharers = 0;
        for (const burn_device *other = burn_devices; other < burn_devices + count; other++) {
            sharers += share_memory(s, other);
            for (int i = 0; i < other->load_count && share_memory(s, other); i++)
                held += other->loads[i].held_bytes;
        }
        double share = (percent > 0         ? percent
                        : has_own_memory(s) ? gpu_percent
                                            : host_percent) /
                       100;
        double memory = s->slot.facts.memory_bytes;
        double unused = has_own_memory(s) ? free_on_card(s, held) : free_on_host;
        double bytes = share * unused / fmax(sharers, 1);
        if (has_own_memory(s) && percent == 0 && unused + held < memory / 2) {
            row_explain(&burn_device_walk(s)->row->draft,
                        "other programs hold %.0f%% of the card's memory; stop them, or give "
                        "--memory to walk only what is free",
                        100 * (1 - (unused + held) / memory));
            continue;
        }
        s->walk_bytes = WORD_BYTES * fmax(floor(fmin(bytes, share * memory) / WORD_BYTES), 1);
        s->spared_bytes = spared_share * free_on_host;
    }
}
