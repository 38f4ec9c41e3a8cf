#include "backends/cuda/vendors.h"

#include "core/error.h"

#include <stdio.h>

static const cuda_vendor *const vendors[FAMILY_COUNT] = {&cufft_vendor, &cusolver_vendor,
                                                         &cusparse_vendor};

typedef struct {
    assay_library_info library;
    union {
        void *functions[MAX_VENDOR_FUNCTIONS];
        int (*get_property)(libraryPropertyType type, int *value);
    } table;
} choice;

typedef struct {
    library_recipe recipe;
    int architecture;
    choice *chosen;
} search;

/* These libraries do not say which CUDA they belong to, so their file's name has to. */
static bool consider(void *context, const char *file, int major) {
    search *s = context;
    choice *c = s->chosen;
    if (major > toolkit_newest_major(s->architecture) ||
        !toolkit_load(s->recipe, file, &c->table, &c->library))
        return false;
    int version[3] = {0};
    c->table.get_property(MAJOR_VERSION, &version[0]);
    c->table.get_property(MINOR_VERSION, &version[1]);
    c->table.get_property(PATCH_LEVEL, &version[2]);
    snprintf(c->library.version, sizeof c->library.version, "%d.%d.%d", version[0], version[1],
             version[2]);
    return true;
}

static void choose(const cuda_vendor *vendor, choice *c, int architecture) {
    char advice[ADVICE_BYTES];
    toolkit_library files = vendor->files;
    files.first_folder = nvrtc_other_toolkit(architecture);
    toolkit_advise(architecture, files.variable, advice, sizeof advice);
    search s = {
        {vendor->name, .advice = advice, .symbols = vendor->symbols, .optional = vendor->optional},
        architecture,
        c};
    if (!vendor->header)
        toolkit_search(&files, consider, &s);
    snprintf(c->library.name, sizeof c->library.name, "%s", vendor->name);
    if (c->library.version[0])
        c->library.problem[0] = '\0';
    else if (vendor->header)
        snprintf(c->library.problem, sizeof c->library.problem,
                 "this build has no %s; build again with %s", vendor->name, vendor->header);
    else if (!c->library.problem[0])
        snprintf(c->library.problem, sizeof c->library.problem, "no %s serves this card; %s",
                 vendor->name, advice);
}

static void choose_fft(void *slot, int architecture) {
    choose(vendors[FAMILY_FFT], slot, architecture);
}

static void choose_solver(void *slot, int architecture) {
    choose(vendors[FAMILY_SOLVER], slot, architecture);
}

static void choose_sparse(void *slot, int architecture) {
    choose(vendors[FAMILY_SPARSE], slot, architecture);
}

static const choice *choice_for(vendor_family family, int architecture) {
    static choice slots[FAMILY_COUNT][MAX_KINDS_OF_CARD];
    static toolkit_choices choices[] = {
        {.slots = slots[FAMILY_FFT], sizeof(choice), choose_fft},
        {.slots = slots[FAMILY_SOLVER], sizeof(choice), choose_solver},
        {.slots = slots[FAMILY_SPARSE], sizeof(choice), choose_sparse}};
    return toolkit_choice(&choices[family], architecture);
}

void cuda_describe_vendors(int architecture, assay_device_info *info) {
    info->fft = choice_for(FAMILY_FFT, architecture)->library;
    info->solver = choice_for(FAMILY_SOLVER, architecture)->library;
    info->sparse = choice_for(FAMILY_SPARSE, architecture)->library;
}

assay_status cuda_vendor_enter(assay_device *device, vendor_family family, call_context *context) {
    const cuda_state *state = device->state;
    const choice *c = choice_for(family, state->architecture);
    context->api = &c->table;
    context->queue = state->stream;
    return c->library.problem[0] ? library_fail(&c->library) : cuda_enter(device);
}

assay_status cuda_vendor_call(assay_device *device, vendor_family family, const vendor_call *call,
                              call_context *context) {
    const cuda_vendor *vendor = vendors[family];
    bool is_first = !context->state->handle && !context->state->plans[0].is_ready;
    context->compiling(context, is_first);
    assay_status status = cuda_vendor_enter(device, family, context);
    context->compiling(context, false);
    if (status != ASSAY_OK)
        return status;
    int code = vendor->run(context, call);
    if (code == vendor->not_supported) {
        const cuda_state *state = device->state;
        char advice[ADVICE_BYTES];
        toolkit_advise(state->architecture, vendor->files.variable, advice, sizeof advice);
        return FAIL_MISSING(vendor->name, ASSAY_ERROR_UNSUPPORTED,
                            "this %s does not support that call of %s; %s", vendor->name,
                            context->function, advice);
    }
    return vendor_status(context, vendor->name, code,
                         code == vendor->out_of_memory || (code != 0 && cuda_is_short_of_memory()));
}

bool cuda_vendor_drop_plans(assay_device *device, vendor_family family, call_context *context) {
    const cuda_state *state = device->state;
    const choice *c = choice_for(family, state->architecture);
    if (c->library.problem[0])
        return false;
    context->api = &c->table;
    cuda.cuCtxSetCurrent(state->context);
    cuda.cuStreamSynchronize(state->stream);
    vendor_drop_plans(context);
    return true;
}
