#include "supervise/process.h"

#include "base/files.h"
#include "protocol/devices.h"
#include "supervise/adapters.h"
#include "supervise/crash_record.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* From Linux 5.1. An older kernel refuses it, and the inputs then stay writable. */
#ifndef F_SEAL_FUTURE_WRITE
#define F_SEAL_FUTURE_WRITE 0x10
#endif

enum {
    POLL_MILLISECONDS = 100,
    LOG_TAIL_BYTES = 600,
    KEPT_LOG_BYTES = 1 << 16,
    FIRST_FREE_DESCRIPTOR = 10,
    SEND_SECONDS = 10
};

static const double usual_compile_seconds = 300, all_compiling_seconds = 1800;
static const double exit_seconds = 2;
static const double kill_seconds = 5;
static const double signalling_seconds = 0.02;

atomic_bool stop_requested, interrupted;

static void request_stop(int signal_number) {
    interrupted = true;
    stop_requested = true;
}

void stop_on_signals(void) {
    struct sigaction action = {.sa_handler = request_stop,
                               .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    struct sigaction old;
    if (sigaction(SIGHUP, NULL, &old) == 0 && old.sa_handler != SIG_IGN) /* as under nohup */
        sigaction(SIGHUP, &action, NULL);
    /* If the reader of the progress output goes away, the results must still be written. */
    signal(SIGPIPE, SIG_IGN);
}

bool shared_reserve(shared_memory *memory, size_t size) {
    if (size <= memory->size)
        return true;
    struct stat file;
    /* The worker may already have grown the file. */
    if (fstat(memory->descriptor, &file) != 0 ||
        ((size_t)file.st_size < size && ftruncate(memory->descriptor, (off_t)size) != 0))
        return false;
    void *bytes = memory->bytes
                      ? mremap(memory->bytes, memory->size, size, MREMAP_MAYMOVE)
                      : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, memory->descriptor, 0);
    if (bytes == MAP_FAILED)
        return false;
    memory->bytes = bytes;
    memory->size = size;
    return true;
}

/* Moves a descriptor above the fixed numbers that the worker's descriptors will get. */
static int moved_up(int descriptor) {
    if (descriptor < 0)
        return -1;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, FIRST_FREE_DESCRIPTOR);
    close(descriptor);
    return moved;
}

/* The memory is sealed, so that a worker cannot shrink it while the supervisor has it mapped. With
 * F_SEAL_FUTURE_WRITE only the mapping made here can write, so a worker cannot alter the inputs to
 * fit its answer. */
static shared_memory create_memory(const char *name, int seals) {
    shared_memory memory = {.descriptor =
                                moved_up(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING))};
    if (memory.descriptor >= 0 && seals && shared_reserve(&memory, 1))
        fcntl(memory.descriptor, F_ADD_SEALS, seals);
    if (memory.descriptor >= 0)
        fcntl(memory.descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL);
    return memory;
}

/* Makes idle OpenMP threads sleep. Spinning threads take the cores from other workers, and on a
 * busy machine from their own team, which makes a short case take a hundred times as long. */
static char **worker_environment(void) {
    size_t count = 0;
    while (environ[count])
        count++;
    char **variables = allocate_zeroed((count + 2) * sizeof *variables);
    memcpy(variables, environ, count * sizeof *variables);
    if (!getenv("OMP_WAIT_POLICY"))
        variables[count] = "OMP_WAIT_POLICY=passive";
    return variables;
}

static int spawn(worker_process *w, const cJSON *device, int far_end, int recording) {
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        return errno;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    /* `recording` is duplicated first, since the actions below may overwrite its number. */
    if (recording >= 0)
        posix_spawn_file_actions_adddup2(&actions, recording, RECORDING_DESCRIPTOR);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, w->log, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, w->log, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, far_end, CHANNEL_DESCRIPTOR);
    posix_spawn_file_actions_adddup2(&actions, w->inputs.descriptor, INPUTS_DESCRIPTOR);
    posix_spawn_file_actions_adddup2(&actions, w->outputs.descriptor, OUTPUTS_DESCRIPTOR);
    if (w->crash_record >= 0)
        posix_spawn_file_actions_adddup2(&actions, w->crash_record, CRASH_RECORD_DESCRIPTOR);
    /* The worker gets its own process group, so that Ctrl-C does not reach it, and so that killing
     * the group also kills its compilers. */
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    char **variables = worker_environment();
    pointer_list words = {0};
    list_add(&words, string_format("%s", program));
    list_add(&words, string_format("worker"));
    adapter_command(device, &words);
    list_add(&words, NULL);
    int error =
        posix_spawn(&w->pid, program, &actions, &attributes, (char *const *)words.items, variables);
    list_free(&words);
    free(variables);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static void free_memory(const shared_memory *memory) {
    if (memory->bytes)
        munmap(memory->bytes, memory->size);
    if (memory->descriptor >= 0)
        close(memory->descriptor);
}

void spare_memory_free(spare_memory *spare) {
    if (spare->is_held) {
        free_memory(&spare->inputs);
        free_memory(&spare->outputs);
    }
    spare->is_held = false;
}

static void release(worker_process *w) {
    free_memory(&w->inputs);
    free_memory(&w->outputs);
    close(w->link.descriptor);
    close(w->log);
    if (w->crash_record >= 0)
        close(w->crash_record);
    text_free(&w->link.pending);
    *w = (worker_process){0};
}

/* If memory runs out, the kernel should kill a worker, so that the supervisor can report it. */
static void offer_to_oom_killer(pid_t worker) {
    char *path = string_format("/proc/%d/oom_score_adj", (int)worker);
    int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        write_fully(descriptor, "1000", strlen("1000"));
        close(descriptor);
    }
    free(path);
}

bool worker_start(worker_process *w, const cJSON *device, int recording, spare_memory *spare,
                  problem *trouble) {
    int ends[2] = {-1, -1};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
    int far_end = moved_up(ends[1]);
    bool inherits = spare && spare->is_held;
    *w = (worker_process){
        .link = {.descriptor = ends[0]},
        .inputs = inherits ? spare->inputs : create_memory("assay-inputs", F_SEAL_FUTURE_WRITE),
        .outputs = inherits ? spare->outputs : create_memory("assay-outputs", 0),
        .spare = spare,
        .log = create_memory("assay-log", 0).descriptor,
        .crash_record = device && !device_is_adapted(device) ? moved_up(crash_record_create()) : -1,
        .use = resource_use_start(!json_is(device, "backend", "exec"))};
    if (inherits)
        spare->is_held = false;
    bool ready =
        far_end >= 0 && w->inputs.descriptor >= 0 && w->outputs.descriptor >= 0 && w->log >= 0;
    int error = ready ? spawn(w, device, far_end, recording) : errno;
    close(far_end);
    if (!ready || error) {
        problem cause;
        bool is_short = host_ran_short(&w->use, 0, &cause);
        release(w);
        return REJECT(trouble, "cannot start a worker: %s",
                      is_short ? cause.message : strerror(error));
    }
    offer_to_oom_killer(w->pid);
    setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){SEND_SECONDS, 0},
               sizeof(struct timeval));
    return true;
}

static double seconds_of(struct timeval time) {
    return (double)time.tv_sec + 1e-6 * (double)time.tv_usec;
}

static bool reap_within(worker_process *w, double seconds, int *status) {
    double deadline = clock_seconds() + seconds;
    struct rusage used = {0};
    while (wait4(w->pid, status, WNOHANG, &used) == 0) {
        if (clock_seconds() > deadline)
            return false;
        usleep(2000);
    }
    w->use.cpu_seconds = seconds_of(used.ru_utime) + seconds_of(used.ru_stime);
    return true;
}

/* Returns whether the worker ended by itself. A worker that is stuck in the driver is abandoned. */
static bool end_process(worker_process *w, double timeout, int *status) {
    bool by_itself = reap_within(w, timeout, status);
    /* Kill the worker's group, to end its children, and then the worker, which may have left that
     * group. */
    kill(-w->pid, SIGKILL);
    if (!by_itself) {
        kill(w->pid, SIGKILL);
        reap_within(w, kill_seconds, status);
    }
    return by_itself;
}

void worker_stop(worker_process *w) {
    int status;
    if (!w->pid)
        return;
    shutdown(w->link.descriptor, SHUT_WR);
    /* Reuse the memory only if the worker ended by itself. One that is stuck in the driver might
     * still write to it. */
    if (end_process(w, exit_seconds, &status) && w->spare && !w->spare->is_held) {
        *w->spare = (spare_memory){w->inputs, w->outputs, true};
        w->inputs = w->outputs = (shared_memory){.descriptor = -1};
    }
    release(w);
}

static void add_log_since(const worker_process *w, off_t start, problem *trouble) {
    char tail[LOG_TAIL_BYTES + 1];
    off_t end = lseek(w->log, 0, SEEK_END);
    ssize_t size = pread(w->log, tail, LOG_TAIL_BYTES,
                         end - LOG_TAIL_BYTES > start ? end - LOG_TAIL_BYTES : start);
    while (size > 0 && tail[size - 1] == '\n')
        size--;
    if (size > 0)
        problem_set(trouble, "%s; it last printed: %.*s", trouble->message, (int)size, tail);
}

/* Slurm and systemd signal every process of a job, and the supervisor may get its signal last. */
static bool is_interrupted_within(double seconds, problem *trouble) {
    for (double until = clock_seconds() + seconds; !interrupted && clock_seconds() < until;)
        usleep(2000);
    if (interrupted)
        problem_set(trouble, "the run was stopped");
    return interrupted;
}

static exchange_outcome explain_death(worker_process *w, receive_outcome received,
                                      problem *trouble) {
    int status = 0;
    bool by_itself = end_process(w, received == RECEIVE_GARBAGE ? 0 : exit_seconds, &status);
    bool was_terminated = by_itself && WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM;
    if (is_interrupted_within(was_terminated ? exit_seconds : 0, trouble))
        return STOPPED;
    if (received == RECEIVE_GARBAGE)
        problem_set(trouble,
                    "the worker sent something other than a reply to this request, and was killed");
    else if (!by_itself)
        problem_set(trouble, "the worker closed its channel, and was killed");
    else if (WIFSIGNALED(status))
        problem_set(trouble, "the worker died of signal %d (%s)", WTERMSIG(status),
                    strsignal(WTERMSIG(status)));
    else
        problem_set(trouble, "the worker exited with status %d", WEXITSTATUS(status));
    return received != RECEIVE_GARBAGE && by_itself && WIFSIGNALED(status) ? DIED_OF_SIGNAL
                                                                           : CRASHED;
}

/* The log is held in memory and only its end is ever shown, so the rest is freed. */
static void forget_old_log(const worker_process *w) {
    off_t old = lseek(w->log, 0, SEEK_END) - KEPT_LOG_BYTES;
    if (old > 0)
        fallocate(w->log, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, old);
}

/* The channel does not show a worker's death if one of its children holds the channel open. */
static bool has_ended(const worker_process *w) {
    siginfo_t child = {0};
    return waitid(P_PID, (id_t)w->pid, &child, WEXITED | WNOHANG | WNOWAIT) == 0 && child.si_pid;
}

static exchange_outcome await_reply(worker_process *w, double seconds, cJSON **reply,
                                    problem *trouble) {
    double deadline = clock_seconds() + seconds;
    double last_deadline = deadline + (w->counts_compiling ? 0 : all_compiling_seconds);
    double compile_seconds = w->compile_seconds > 0
                                 ? fmin(w->compile_seconds, usual_compile_seconds)
                                 : usual_compile_seconds;
    double left_before_compiling = 0;
    bool compiling = false;
    int status;
    while (!stop_requested && clock_seconds() < fmin(deadline, last_deadline)) {
        cJSON *message = NULL;
        size_t pending = w->link.pending.size;
        bool ended = has_ended(w);
        receive_outcome received = channel_receive(&w->link, POLL_MILLISECONDS, &message);
        forget_old_log(w);
        resource_use_sample(&w->use, w->pid);
        bool is_reply = received == RECEIVED &&
                        (json_get(message, "serial") || !json_get(message, "compiling"));
        if (is_reply && json_number(message, "serial") == w->serial) {
            *reply = message;
            return ANSWERED;
        }
        if (received == RECEIVED && !is_reply && json_flag(message, "compiling") != compiling) {
            w->is_compiling = compiling = !compiling;
            left_before_compiling = compiling ? deadline - clock_seconds() : left_before_compiling;
            deadline = clock_seconds() + (compiling ? compile_seconds : left_before_compiling);
        }
        cJSON_Delete(message);
        if (is_reply || received == RECEIVE_GARBAGE)
            return explain_death(w, RECEIVE_GARBAGE, trouble);
        if (received == RECEIVE_CLOSED ||
            (ended && received == RECEIVE_WAITING && pending == w->link.pending.size))
            return explain_death(w, RECEIVE_CLOSED, trouble);
    }
    bool stopped = stop_requested;
    end_process(w, 0, &status);
    if (stopped)
        problem_set(trouble, "the run was stopped");
    else
        problem_set(trouble, "%s within %g s", compiling ? "a kernel did not compile" : "no answer",
                    compiling && !w->counts_compiling ? compile_seconds : seconds);
    return stopped ? STOPPED : compiling ? COMPILER_TIMED_OUT : TIMED_OUT;
}

static bool was_starved(const worker_process *w, exchange_outcome outcome, const cJSON *reply,
                        problem *trouble) {
    problem cause;
    bool failed = outcome == ANSWERED
                      ? json_is(reply, "status", "error") || json_is(reply, "status", "fail")
                      : outcome != STOPPED;
    if (!failed || !host_ran_short(&w->use, (double)(w->inputs.size + w->outputs.size), &cause))
        return false;
    problem_set(trouble, "%s. As it is, %s", cause.message,
                outcome == ANSWERED ? json_text(reply, "message") : trouble->message);
    return true;
}

exchange_outcome worker_exchange(worker_process *w, cJSON *request, double seconds, cJSON **reply,
                                 problem *trouble) {
    return worker_exchange_traced(w, request, seconds, reply, NULL, trouble);
}

exchange_outcome worker_exchange_traced(worker_process *w, cJSON *request, double seconds,
                                        cJSON **reply, cJSON **crash, problem *trouble) {
    w->is_compiling = false;
    off_t log_start = w->serial ? lseek(w->log, 0, SEEK_END) : 0;
    cJSON_AddNumberToObject(request, "serial", ++w->serial);
    exchange_outcome outcome = channel_send(&w->link, request)
                                   ? await_reply(w, seconds, reply, trouble)
                                   : explain_death(w, RECEIVE_CLOSED, trouble);
    bool was_answered = outcome == ANSWERED;
    /* The error may come from a compiler that got a stop signal before the supervisor did. */
    if (was_answered && json_is(*reply, "status", "error") &&
        is_interrupted_within(signalling_seconds, trouble))
        outcome = STOPPED;
    if (was_starved(w, outcome, was_answered ? *reply : NULL, trouble))
        outcome = STARVED;
    if (was_answered && outcome != ANSWERED) {
        cJSON_Delete(*reply);
        *reply = NULL;
        end_process(w, 0, &(int){0});
    }
    if (outcome == ANSWERED)
        resource_use_reset(&w->use);
    if (crash && (outcome == CRASHED || outcome == DIED_OF_SIGNAL))
        *crash = crash_record_read(w->crash_record, w->is_compiling);
    if (outcome != ANSWERED) {
        add_log_since(w, log_start, trouble);
        release(w);
    }
    return outcome;
}
