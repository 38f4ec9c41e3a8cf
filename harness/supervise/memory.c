#include "supervise/memory.h"

#include "base/host_memory.h"
#include "supervise/sharing.h"

#include <math.h>
#include <pthread.h>
#include <unistd.h>

static const double gibibyte = 1 << 30;
static const double large_bytes = 256 << 20;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_ended = PTHREAD_COND_INITIALIZER;
static double shares_in_use;
static int large_cases;

static double host_bytes;

static void measure_host(void) {
    double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    host_bytes = fmin(0.75 * physical, host_memory_free(""));
}

/* Measured once, before the first case, since later the run's own workers hold some of the
 * memory. */
static double usable_host_bytes(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, measure_host);
    return host_bytes;
}

static void place_arrays(const test_case *c, memory_plan *plan) {
    result_layout output;
    result_layout_guess(&output, c);
    plan->input_bytes = plan->largest = 0;
    plan->output_bytes = output.bytes;
    for (int i = 0; i < output.count; i++)
        if (placement_bytes(&output.places[i]) > plan->largest)
            plan->largest = placement_bytes(&output.places[i]);
    for (int i = 0; i < c->operand_count; i++) {
        plan->operands[i] =
            place_array(c->operands[i].dtype, &c->operands[i].shape, c->operands[i].layouts);
        size_t bytes = placement_bytes(&plan->operands[i]);
        plan->at[i] = plan->input_bytes;
        plan->input_bytes += bytes;
        plan->largest = bytes > plan->largest ? bytes : plan->largest;
    }
}

bool memory_plan_make(const test_case *c, const device_facts *device, memory_plan *plan,
                      row_draft *row) {
    place_arrays(c, plan);
    double bytes = (double)plan->input_bytes + (double)plan->output_bytes;
    double on_host = usable_host_bytes();
    /* The first unmet demand decides. A case that exceeds the device's limit is unsupported, and
     * one that exceeds the host's is not run. A CPU device uses the host's memory, whatever size it
     * claims. */
    const struct {
        const char *what;
        row_status status;
        double needed, present;
        bool shared;
    } demands[] = {
        {"host memory", STATUS_NOT_RUN, uses_host_memory(device->details) ? 2 * bytes : 0, on_host,
         true},
        {"device memory", STATUS_UNSUPPORTED, bytes, 0.9 * device->memory_bytes, true},
        {"one allocation", STATUS_UNSUPPORTED, (double)plan->largest, device->max_allocation_bytes,
         false},
        {"host memory", STATUS_NOT_RUN, bytes, on_host, true},
    };
    plan->share = 0;
    for (size_t i = 0; i < COUNT_OF(demands); i++) {
        if (demands[i].needed > demands[i].present) {
            row_conclude(row, demands[i].status, "it needs %.2f GiB of %s, and may use %.2f GiB",
                         demands[i].needed / gibibyte, demands[i].what,
                         demands[i].present / gibibyte);
            return false;
        }
        /* Doubled, to leave room for the library's temporary arrays. */
        if (demands[i].shared && bytes > large_bytes)
            plan->share = fmax(plan->share, 2 * demands[i].needed / demands[i].present);
    }
    return true;
}

void memory_wait_for_turn(const memory_plan *plan) {
    if (plan->share == 0)
        return;
    pthread_mutex_lock(&lock);
    while (large_cases > 0 && shares_in_use + plan->share > 1)
        pthread_cond_wait(&turn_ended, &lock);
    shares_in_use += plan->share;
    large_cases++;
    pthread_mutex_unlock(&lock);
}

void memory_end_turn(const memory_plan *plan) {
    if (plan->share == 0)
        return;
    pthread_mutex_lock(&lock);
    shares_in_use -= plan->share;
    large_cases--;
    pthread_cond_broadcast(&turn_ended);
    pthread_mutex_unlock(&lock);
}
