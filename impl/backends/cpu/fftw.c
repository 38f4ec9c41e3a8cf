/* FFTW is under the GPL, so it is only ever loaded, and never linked or shipped. */
#include "backends/cpu/cpu.h"
#include "core/error.h"

#include <stdio.h>

#if __has_include(<fftw3.h>)

#define API(name) api.name
#define FFTW_TABLE                                                                                 \
    typedef struct {                                                                               \
        FFTW_OF(LIBRARY_POINTER, fftw) FFTW_OF(LIBRARY_POINTER, fftwf) const char *fftw_version;   \
    } function_table;                                                                              \
    static function_table api;
#include "backends/calls/fftw.h"

static assay_library_info library;
static pthread_mutex_t planner = PTHREAD_MUTEX_INITIALIZER;

/* Each precision is a library of its own, and its OpenMP part links the rest. */
static void load(void) {
    static const library_symbol doubles[] = {FFTW_OF(LIBRARY_SYMBOL, fftw)
                                                 LIBRARY_SYMBOL(fftw_version){NULL, 0}};
    static const library_symbol singles[] = {FFTW_OF(LIBRARY_SYMBOL, fftwf){NULL, 0}};
    library_recipe recipe = {"FFTW", "ASSAY_FFTW", (const char *[]){"libfftw3_omp.so.3", NULL},
                             "install libfftw3-double3 and libfftw3-single3, or on RHEL fftw-libs",
                             .symbols = doubles};
    if (library_load(&recipe, &api, &library) != LIBRARY_LOADED)
        return;
    recipe.variable = "ASSAY_FFTWF";
    recipe.files = (const char *[]){"libfftw3f_omp.so.3", NULL};
    recipe.symbols = singles;
    if (library_load(&recipe, &api, &library) != LIBRARY_LOADED)
        return;
    /* "fftw-3.3.10-sse2-avx" */
    const char *version = api.fftw_version + strcspn(api.fftw_version, "0123456789");
    snprintf(library.version, sizeof library.version, "%.*s", (int)strcspn(version, "-"), version);
}

const assay_library_info *fftw_describe(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return &library;
}

static assay_status make_call(assay_device *device, vendor_family family, const vendor_call *call,
                              call_context *context) {
    enum { VECTOR_BYTES = 64 };
    if (fftw_describe()->problem[0])
        return library_fail(&library);
    /* A plan serves only arrays that are aligned as its first ones were. */
    vendor_call aligned = *call;
    aligned.is_unaligned =
        ((uintptr_t)call_address(call->a, 0) | (uintptr_t)call_address(call->b, 0)) %
            VECTOR_BYTES !=
        0;
    pthread_mutex_lock(&planner);
    int code = call_fftw(context, &aligned);
    pthread_mutex_unlock(&planner);
    return vendor_status(context, library.name, code, false);
}

static void close_fftw(assay_device *device, call_context *context) {
    pthread_mutex_lock(&planner);
    vendor_drop_plans(context);
    pthread_mutex_unlock(&planner);
}

#else

const assay_library_info *fftw_describe(void) {
    static const assay_library_info library = {
        .name = "FFTW", .problem = "this build has no FFTW; install libfftw3-dev and build again"};
    return &library;
}

static assay_status make_call(assay_device *device, vendor_family family, const vendor_call *call,
                              call_context *context) {
    return library_fail(fftw_describe());
}

static void close_fftw(assay_device *device, call_context *context) {
}

#endif

const vendor_library fftw_library = {"FFTW",
                                     "fftw",
                                     make_call,
                                     NULL,
                                     close_fftw,
                                     .has_real_transforms = true,
                                     .has_inner_batches = true};
