/* Builds kernels with the system's C compiler, and loads them. */
#include "backends/cpu/cpu.h"

#include "backends/cpu/command.h"
#include "backends/cpu/target.h"
#include "core/disk_cache.h"
#include "core/error.h"
#include "core/identity.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MAX_COMMAND_WORDS = 32, NAME_ROOM = 32 };

/* Never -ffast-math. The two -fno- flags concern only errno and exception flags; they let loops
 * with calls and comparisons vectorise. Vector code for a loop's tail would only cost compile time.
 */
static const char *const flags[] = {
    "-std=gnu11",
    "-O3",
    CPU_NATIVE_OPTION,
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fno-trapping-math",
    "-fPIC",
    "-shared",
    "-nostartfiles",
    "-Wno-psabi",
    "-Werror=implicit-function-declaration",
    "-Werror=incompatible-pointer-types",
    "-Werror=int-conversion",
    "--param=vect-epilogues-nomask=0",
    NULL,
};

static const char compiler_name[] = "cc", scratch_space[] = "scratch space";

static bool have_libmvec;

/* If glibc's libmvec lacks any vector function that the kernels declare, they use scalar calls. */
static void find_libmvec(void) {
    void *library = dlopen("libmvec.so.1", RTLD_LAZY | RTLD_LOCAL);
    have_libmvec = library && dlsym(library, CPU_LIBMVEC_SYMBOL);
}

static bool libmvec_usable(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_libmvec);
    return have_libmvec;
}

static const char *compiler_command(void) {
    const char *chosen = getenv("ASSAY_CC");
    return chosen && *chosen ? chosen : "cc";
}

bool cpu_compiler_describe(assay_library_info *info) {
    blob output = {0};
    bool works = command_run((const char *[]){compiler_command(), "--version", NULL}, &output);
    const char *text = output.bytes ? output.bytes : "";
    int line = (int)strcspn(text, "\n");
    snprintf(info->name, sizeof info->name, "%s", compiler_name);
    if (works)
        snprintf(info->version, sizeof info->version, "%.*s", line, text);
    else
        snprintf(info->problem, sizeof info->problem,
                 "the C compiler '%s' does not run (%.*s); install gcc or set ASSAY_CC",
                 compiler_command(), line, text);
    blob_free(&output);
    return works;
}

bool cpu_compiler_defines(const char *macro) {
    const char *words[] = {
        compiler_command(), CPU_NATIVE_OPTION, "-dM", "-E", "-xc", "/dev/null", NULL};
    blob output = {0};
    bool defined = command_run(words, &output) && output.bytes && strstr(output.bytes, macro);
    blob_free(&output);
    return defined;
}

static bool has_gcc;

static void find_gcc(void) {
    has_gcc = !cpu_compiler_defines("__clang__");
}

/* GCC 12 splits some do-while loops wrongly, as suites/defects/gcc_loops.c shows. Clang rejects the
 * option that prevents it, and gets NULL. */
static const char *loop_flag(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_gcc);
    return has_gcc ? "-fno-split-loops" : NULL;
}

bool cpu_compiler_is_installed(void) {
    char path[PATH_MAX];
    return find_program(compiler_command(), path);
}

void cpu_add_options(const assay_device *device, blob *options) {
    for (const char *const *flag = flags; *flag; flag++)
        blob_printf(options, " %s", *flag);
    if (loop_flag())
        blob_printf(options, " %s", loop_flag());
    blob_add_text(options, libmvec_usable() ? " -DHAVE_LIBMVEC -lmvec -lm" : " -lm");
}

/* Sets errno if it fails. */
static bool write_in(const char *folder, const void *bytes, size_t size, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%.*s/scratch-XXXXXX", PATH_MAX - NAME_ROOM, folder);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool written = write_all(descriptor, bytes, size);
    written &= close(descriptor) == 0;
    int error = errno;
    if (!written)
        unlink(path);
    errno = error;
    return written;
}

/* Tries the cache directory first, because /tmp is often mounted noexec. */
static assay_status write_scratch(const void *bytes, size_t size, char path[PATH_MAX]) {
    char cache[PATH_MAX];
    const char *temporary = getenv("TMPDIR");
    if ((disk_cache_directory(cache) && write_in(cache, bytes, size, path)) ||
        (temporary && *temporary && write_in(temporary, bytes, size, path)) ||
        write_in("/tmp", bytes, size, path))
        return ASSAY_OK;
    return FAIL_MISSING(scratch_space, ASSAY_ERROR_COMPILE,
                        "cpu: cannot write in the kernel cache, in TMPDIR or in /tmp: %s; make "
                        "room, or set XDG_CACHE_HOME",
                        strerror(errno));
}

typedef struct {
    char input[PATH_MAX]; /* gone once the compiler has run */
    blob log;
} compilation;

/* `more_flags` ends with NULL. The caller frees the log. */
static assay_status run_compiler(const char *source, const char *const *more_flags, compilation *c,
                                 blob *binary) {
    char output[PATH_MAX + 4];
    assay_status status = write_scratch(source, strlen(source), c->input);
    if (status != ASSAY_OK)
        return status;
    snprintf(output, sizeof output, "%s.so", c->input);
    const char *words[MAX_COMMAND_WORDS] = {compiler_command(), "-x", "c", c->input, "-o", output};
    int count = 6;
    for (const char *const *flag = flags; *flag; flag++)
        words[count++] = *flag;
    if (loop_flag())
        words[count++] = loop_flag();
    for (const char *const *flag = more_flags; *flag; flag++)
        words[count++] = *flag;
    if (libmvec_usable()) {
        words[count++] = "-DHAVE_LIBMVEC";
        words[count++] = "-lmvec";
    }
    words[count] = "-lm";
    /* The exit status is lost if the program ignores SIGCHLD, so also check for the output file. */
    if (!command_run(words, &c->log) || access(output, F_OK) != 0)
        status =
            FAIL(ASSAY_ERROR_COMPILE, "%s failed: %s", words[0], c->log.bytes ? c->log.bytes : "");
    else if (!blob_read_file(binary, output))
        status = binary->failed ? fail_host_memory()
                                : FAIL(ASSAY_ERROR_COMPILE, "cpu: cannot read %s: %s", output,
                                       strerror(errno));
    unlink(c->input);
    unlink(output);
    return status;
}

static assay_status blame_compiler(assay_status status) {
    if (status != ASSAY_ERROR_COMPILE || assay_last_missing())
        return status;
    return FAIL_MISSING(compiler_name, status,
                        "the C compiler cannot build assay's kernels; install gcc, binutils and "
                        "libc6-dev or glibc-devel, or set ASSAY_CC to another compiler. %s",
                        assay_last_error());
}

assay_status cpu_compile(assay_device *device, const char *source, const char *name, void **kernel,
                         blob *binary) {
    compilation c = {.log = {0}};
    bool has_user_code = strstr(source, USER_KERNEL_MARK) || strstr(source, USER_BODY_MARK);
    /* A user's casts lack the guard in F32_FROM_F64, so turn off the pass that it guards
     * against. */
    const char *const more_flags[] = {"-pipe", has_user_code ? "-fno-tree-slp-vectorize" : NULL,
                                      NULL};
    assay_status status = run_compiler(source, more_flags, &c, binary);
    blob_free(&c.log);
    if (status == ASSAY_OK)
        status = cpu_load(device, binary, name, kernel);
    /* libassay's own code is valid C, and a faulty processor is unlikely to stop a compiler, so a
     * failure to build that code is blamed on the compiler. */
    return has_user_code ? status : blame_compiler(status);
}

static const char canary[] =
    "#if __FAST_MATH__ || __FINITE_MATH_ONLY__ || __ASSOCIATIVE_MATH__ || __RECIPROCAL_MATH__ || "
    "__NO_SIGNED_ZEROS__\n"
    "#error the compiler adds -ffast-math or a part of it, which gives wrong results\n"
    "#endif\n"
    "void entry(float *restrict x, const double *y, int *n) {\n"
    "    for (int i = 0; i < 16; i++)\n"
    "        x[i] = x[i] * x[i] + (float)(y[i] / 0.1 + 0);\n"
    "    n[0] = n[1] / 7 + (y[0] != y[0]) + (int)__builtin_sqrt(y[1]);\n"
    "}\n";

/* With -v a compiler prints the programs that it runs and all their options, including any that a
 * wrapper adds. A path is replaced by its file's contents, since temporary paths are new each
 * time. */
static void add_verbose_log(blob *identity, char *log, const char *scratch_name) {
    static const char separators[] = " \t\n'\"=,";
    char *rest = NULL;
    for (char *word = strtok_r(log, separators, &rest); word;
         word = strtok_r(NULL, separators, &rest)) {
        if (strpbrk(word, "/."))
            identity_add_file(identity, word);
        if (!strchr(word, '/') && !strstr(word, scratch_name))
            blob_append(identity, word, strlen(word) + 1);
    }
}

/* A sanitizer puts the source's temporary file name into the code. */
static void blank_out(blob *binary, const char *name) {
    size_t length = strlen(name);
    for (char *at; (at = memmem(binary->bytes, binary->size, name, length));)
        memset(at, 0, length);
}

assay_status cpu_identify_compiler(assay_device *device, blob *identity) {
    /* No -pipe here: the compiler's programs would run at the same time, and mix their output. */
    static const char *const more_flags[] = {"-v", "-s", "-Wl,--build-id=none", NULL};
    compilation c = {.log = {0}};
    assay_status status = run_compiler(canary, more_flags, &c, identity);
    if (status == ASSAY_OK) {
        const char *scratch_name = strrchr(c.input, '/') + 1;
        blank_out(identity, scratch_name);
        if (c.log.bytes)
            add_verbose_log(identity, c.log.bytes, scratch_name);
        identity->failed |= c.log.failed;
        identity_add_program(identity, compiler_command());
        identity_add_program(identity, "as");
        identity_add_program(identity, "ld");
    } else { /* run again without -v, whose output would bury the cause */
        blob_free(&c.log);
        run_compiler(canary, more_flags + 1, &c, identity);
    }
    blob_free(&c.log);
    return blame_compiler(status);
}

/* For a host whose folders are all mounted noexec. dlopen treats a path that it has seen as the
 * same library, and descriptor numbers are reused, so each path encodes a counter as a series of
 * "./" and "/". */
static void *load_from_memory(const blob *binary) {
    static atomic_uint loads;
    char path[128] = "/proc/self/fd/", *end = path + strlen(path);
    int descriptor = memfd_create("assay-kernel", MFD_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    for (unsigned number = ++loads; number; number /= 2)
        end = stpcpy(end, number % 2 ? "./" : "/");
    snprintf(end, NAME_ROOM, "%d", descriptor);
    void *library = write_all(descriptor, binary->bytes, binary->size)
                        ? dlopen(path, RTLD_NOW | RTLD_LOCAL)
                        : NULL;
    close(descriptor);
    return library;
}

static bool is_mounted_noexec(const char *folder) {
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 && disk.f_flag & ST_NOEXEC;
}

assay_status cpu_load(assay_device *device, const blob *binary, const char *name, void **kernel) {
    TRACE(PHASE_BUILD, "dlopen");
    char path[PATH_MAX];
    assay_status status = write_scratch(binary->bytes, binary->size, path);
    bool may_run = status == ASSAY_OK && !is_mounted_noexec(path);
    void *library = may_run ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    if (status == ASSAY_OK) {
        unlink(path);
        if (!may_run)
            status = FAIL_MISSING(scratch_space, ASSAY_ERROR_COMPILE,
                                  "cpu: kernels cannot run from %s, which is mounted noexec; set "
                                  "XDG_CACHE_HOME to a folder that is not",
                                  dirname(path));
        else if (!library)
            status = FAIL(ASSAY_ERROR_COMPILE, "libc: dlopen failed: %s", dlerror());
    }
    if (!library && !(library = load_from_memory(binary)))
        return status;
    void *entry = dlsym(library, name);
    cpu_kernel *loaded = entry ? malloc(sizeof *loaded) : NULL;
    if (!loaded) {
        dlclose(library);
        return entry ? fail_host_memory()
                     : FAIL(ASSAY_ERROR_COMPILE, "cpu: the kernel has no entry");
    }
    loaded->library = library;
    memcpy(&loaded->entry, &entry, sizeof entry);
    *kernel = loaded;
    return ASSAY_OK;
}

void cpu_unload(assay_device *device, void *kernel) {
    dlclose(((cpu_kernel *)kernel)->library);
    free(kernel);
}
