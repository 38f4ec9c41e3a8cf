#include "cli/startup.h"

#include "base/text.h"
#include "supervise/shortage.h"

#include <fcntl.h>
#include <gmp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* The usual limit on open files. 16 workers on each of 8 devices take 530 of them. */
enum { USUAL_OPEN_FILES = 1024 };
enum { MIN_STACK_BYTES = 512 << 10 };

static atomic_bool may_exit;

/* If a standard stream stayed closed, a results file could get its descriptor. */
static void open_standard_streams(void) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

static void settle_signals(void) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    /* If SIGCHLD is ignored, no child's exit status can be read, whether of a worker or of PoCL's
     * linker. */
    signal(SIGCHLD, SIG_DFL);
    /* Past `ulimit -f` a write must fail with its cause, and not end the program. */
    signal(SIGXFSZ, SIG_IGN);
}

/* Returns as much of `wanted` as the hard limit allows. */
static rlim_t raise_soft_limit(unsigned resource, rlim_t wanted) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur >= wanted)
        return wanted;
    limit.rlim_cur = wanted < limit.rlim_max ? wanted : limit.rlim_max;
    setrlimit(resource, &limit);
    return limit.rlim_cur;
}

/* libgomp exits with 1 when it cannot start a thread, and 1 would say that a device is wrong. */
static void catch_foreign_exit(void) {
    static const char advice[] = "assay: the host refused a thread or memory; raise `ulimit -u` or "
                                 "`ulimit -v`, or set OMP_NUM_THREADS lower\n";
    if (may_exit)
        return;
    fputs(advice, stderr);
    _exit(EXIT_NOT_DONE);
}

/* GMP's own allocator would abort when memory runs out. */
static void *allocate_digits(size_t size) {
    return or_stop(malloc(size));
}

static void *resize_digits(void *digits, size_t old_size, size_t size) {
    return or_stop(realloc(digits, size));
}

void startup_settle(void) {
    open_standard_streams();
    settle_signals();
    if (raise_soft_limit(RLIMIT_STACK, USUAL_STACK_BYTES) < MIN_STACK_BYTES) {
        fputs("assay: `ulimit -s` must allow at least 512 KiB of stack\n", stderr);
        _exit(EXIT_NOT_DONE);
    }
    raise_soft_limit(RLIMIT_NOFILE, USUAL_OPEN_FILES);
    /* The owner needs all permissions: compilers read back what they write, and caches are
     * folders. */
    umask(umask(0) & ~(mode_t)S_IRWXU);
    const char *path = getenv("PATH");
    if (!path || !*path)
        setenv("PATH", "/usr/local/bin:/usr/bin:/bin", true);
    mp_set_memory_functions(allocate_digits, resize_digits, NULL);
    atexit(catch_foreign_exit);
}

/* glibc sizes thread stacks by `ulimit -s`, however large, but gives only 2 MiB if that is
 * unlimited, as on most clusters. PoCL keeps a whole work-group's private memory on one thread's
 * stack. */
void startup_size_thread_stacks(void) {
    pthread_attr_t attributes;
    size_t size = 0;
    if (pthread_getattr_default_np(&attributes) != 0)
        return;
    pthread_attr_getstacksize(&attributes, &size);
    size = size < USUAL_STACK_BYTES     ? USUAL_STACK_BYTES
           : size > LARGEST_STACK_BYTES ? LARGEST_STACK_BYTES
                                        : size;
    pthread_attr_setstacksize(&attributes, size);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

void startup_allow_exit(void) {
    may_exit = true;
}
