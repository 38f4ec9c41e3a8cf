#include <dlfcn.h>
#include <unistd.h>

#define allocate(n, size) CHECK(posix_memalign((void **)&buffers[n], 128, size))
#define address(n, at) ((void *)(buffers[n] + (at)))
#define release(n) free(buffers[n])
#define finish() /* nothing is queued on the host */
#define upload(n, size) memcpy(buffers[n], staged, size)
#define download(n, at, size) memcpy(receive(size), buffers[n] + (at), size)
static char *buffers[4096];
static void (*kernels[1024])(void *const *slots, const void *words, int64_t group);

/* The C compiler is this device's driver: $CC, or cc. */
static inline void start(const char *wanted_driver, const char *wanted) {
    char found[512] = "";
    FILE *shell = popen("case $(${CC:-cc} --version) in *clang*) c=clang ;; ?*) c=gcc ;; esac; "
                        "echo \"$c on $(uname -m)$(sed -n '/^model name/{s/[^:]*//p;q;}' "
                        "/proc/cpuinfo)\"",
                        "r");
    if (!shell || !fgets(found, sizeof found, shell) || pclose(shell) < 0)
        err(2, "sh");
    int is_wanted = strstr(found, wanted_driver) && strstr(found, wanted);
    printf("%s %s", is_wanted ? "using" : "skipping", found);
    if (!is_wanted)
        REFUSE(wanted_driver, wanted);
}

static inline uint64_t part_of(int buffer, size_t at) {
    return (uintptr_t)buffers[buffer] + at;
}

static inline void copy(int to, size_t to_at, int from, size_t from_at, size_t size) {
    memcpy(buffers[to] + to_at, buffers[from] + from_at, size);
}

static inline void fill(int buffer, int byte, size_t size) {
    memset(buffers[buffer], byte, size);
}

static inline void build(int kernel, const char *file, const char *name, const char *options) {
    char library[] = "./kernel-XXXXXX", command[8192];
    const char *source = read_source(file);
    if (close(mkstemp(library)) != 0)
        errx(2, "cannot write to this folder");
    snprintf(command, sizeof command, "${CC:-cc} -x c - -o %s %s", library, options);
    FILE *compiler = popen(command, "w");
    int status = compiler && fputs(source, compiler) >= 0 ? pclose(compiler) : -1;
    void *loaded = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    unlink(library);
    check(status, "the C compiler");
    CHECK(!loaded || !(kernels[kernel] = dlsym(loaded, name)));
}

/* libassay's own kernels also read their last argument whole. */
static inline void launch(int kernel, size_t *groups, size_t *items, struct argument *arguments) {
    void *slots[64], *last = NULL;
    for (int i = 0; arguments[i].size; i++)
        memcpy(&slots[i], last = arguments[i].value, sizeof *slots);
    for (size_t group = 0; group < groups[0]; group++)
        kernels[kernel](slots, last, (int64_t)group);
}
