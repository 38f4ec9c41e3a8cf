/* The LAPACK inside OpenBLAS. */
#include "backends/cpu/cpu.h"

#define API(name) api.name
#define LAPACK_POINTER(name, ...) LIBRARY_POINTER(name)
#define LAPACK_SYMBOL(name, ...) LIBRARY_SYMBOL(name)
#define LAPACK_TABLE                                                                               \
    typedef struct {                                                                               \
        LAPACK_FUNCTIONS(LAPACK_POINTER)                                                           \
    } function_table;                                                                              \
    static function_table api;
#include "backends/calls/lapack.h"

static assay_library_info library;

static void load(void) {
    static const library_symbol symbols[] = {LAPACK_FUNCTIONS(LAPACK_SYMBOL){NULL, 0}};
    const library_recipe recipe = openblas_recipe(symbols);
    library_load(&recipe, &api, &library);
}

static assay_status make_call(assay_device *device, vendor_family family, const vendor_call *call,
                              call_context *context) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    assay_status status = openblas_check();
    if (status != ASSAY_OK)
        return status;
    pthread_once(&once, load);
    return library.problem[0]
               ? library_fail(&library)
               : vendor_status(context, library.name, call_lapack(context, call), false);
}

const vendor_library lapack_library = {.name = "OpenBLAS", .calls = "lapack", .call = make_call};
