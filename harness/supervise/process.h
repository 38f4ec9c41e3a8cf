/* A worker process, as the supervisor sees it. No wait here is unbounded. */
#ifndef HARNESS_SUPERVISE_PROCESS_H
#define HARNESS_SUPERVISE_PROCESS_H

#include "protocol/channel.h"
#include "supervise/shortage.h"

#include <stdatomic.h>
#include <sys/types.h>

/* Set by a signal, or when the run should end early. Every wait then ends. */
extern atomic_bool stop_requested;
/* Set by a signal only. */
extern atomic_bool interrupted;
/* Makes SIGINT, SIGTERM and SIGHUP set both. A second signal ends the program at once. */
void stop_on_signals(void);

typedef struct {
    int descriptor;
    char *bytes;
    size_t size;
} shared_memory;

/* Grows the mapping if need be, which may move it. */
bool shared_reserve(shared_memory *memory, size_t size);

/* Shared memory that one worker leaves for the next, since touching new pages takes longer than
 * most cases. A zeroed struct holds none. */
typedef struct {
    shared_memory inputs, outputs;
    bool is_held;
} spare_memory;

void spare_memory_free(spare_memory *spare);

/* A zeroed struct is a worker that is not running. */
typedef struct {
    pid_t pid;
    channel link;
    shared_memory inputs, outputs;
    spare_memory *spare;
    int log;          /* the file that takes its standard output and error */
    int crash_record; /* see crash_record.h; -1 if the worker keeps none */
    bool is_compiling;
    int serial; /* of the last request */
    resource_use use;
    bool counts_compiling;  /* compile time counts against a request's timeout */
    double compile_seconds; /* for one kernel; 0 for the usual time */
} worker_process;

typedef enum {
    ANSWERED,
    CRASHED,
    DIED_OF_SIGNAL,
    TIMED_OUT,
    COMPILER_TIMED_OUT,
    STARVED, /* any of the above, or a failure in the reply, while the host lacked a resource */
    STOPPED
} exchange_outcome;

/* Starts the kind of worker that `device` needs. `recording` is a descriptor for it to record to,
 * or -1. `spare` may be NULL. */
bool worker_start(worker_process *w, const cJSON *device, int recording, spare_memory *spare,
                  problem *trouble);
/* Sends the request, frees it, and waits `seconds` for the reply. Compiling usually has a separate
 * limit. After any outcome but ANSWERED the worker is gone, and `trouble` says what happened. */
exchange_outcome worker_exchange(worker_process *w, cJSON *request, double seconds, cJSON **reply,
                                 problem *trouble);
/* The same, and after a crash sets `crash` to a row's member of that name. */
exchange_outcome worker_exchange_traced(worker_process *w, cJSON *request, double seconds,
                                        cJSON **reply, cJSON **crash, problem *trouble);
void worker_stop(worker_process *w);

#endif
