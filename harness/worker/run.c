/* Runs one case: blocks go to the device whole, guards and all, and come back whole. */
#include "protocol/channel.h"
#include "protocol/expr_json.h"
#include "worker/binder.h"
#include "worker/pinned_copy.h"
#include "worker/run_kernel.h"
#include "worker/sampler.h"
#include "worker/worker.h"

#include <assay_recording.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

typedef struct {
    char *bytes;
    size_t size;
} mapping;

typedef struct {
    char letter;
    placement place;
    char *host;
    assay_array *whole, *view;
} device_block;

typedef struct {
    library_binder binder;
    const expr *root;
    bool is_tuple, is_pinned;
    int operand_count, output_count;
    device_block operands[MAX_OPERANDS];
    device_block outputs[MAX_MEMBERS];
    assay_array *latest[MAX_MEMBERS]; /* the results of the latest timed call */
    int latest_count;
} computation;

/* The memory grows only between requests, and a mapping is kept until it does. */
char *map_shared(int descriptor, size_t at, size_t bytes) {
    static mapping mappings[2];
    mapping *known = &mappings[descriptor == OUTPUTS_DESCRIPTOR];
    struct stat file;
    if (fstat(descriptor, &file) == 0 && (size_t)file.st_size != known->size) {
        if (known->bytes)
            munmap(known->bytes, known->size);
        int access = descriptor == OUTPUTS_DESCRIPTOR ? PROT_READ | PROT_WRITE : PROT_READ;
        void *memory = mmap(NULL, (size_t)file.st_size, access, MAP_SHARED, descriptor, 0);
        *known = memory == MAP_FAILED ? (mapping){0} : (mapping){memory, (size_t)file.st_size};
    }
    return known->bytes && at + bytes <= known->size ? known->bytes + at : NULL;
}

static assay_status upload_block(computation *work, const cJSON *json, int descriptor,
                                 device_block *block) {
    library_binder *b = &work->binder;
    const placement *place = &block->place;
    size_t at;
    if (!placement_from_json(json, &block->place, &at) ||
        (!b->precompiles && !(block->host = map_shared(descriptor, at, placement_bytes(place))))) {
        b->own_error = "the worker cannot map an array's shared memory";
        return ASSAY_ERROR_MEMORY;
    }
    assay_status status =
        b->precompiles ? assay_empty(b->device, library_dtype(place->dtype), 1, &place->elements,
                                     &block->whole)
                       : pinned_copy_upload(b->device, work->is_pinned, library_dtype(place->dtype),
                                            place->elements, block->host, &block->whole);
    if (status != ASSAY_OK)
        return status;
    return assay_as_strided(block->whole, place->shape.rank, place->shape.extent, place->strides,
                            place->offset, &block->view);
}

typedef struct {
    assay_device *device;
    const device_block *block;
    bool unchanged;
} comparison;

static bool compare_piece(void *context, const char *piece, size_t at, size_t length) {
    comparison *c = context;
    ref_dtype dtype = c->block->place.dtype;
    assay_recording_expect(c->device, library_dtype(dtype), 0,
                           (int64_t)length / ref_types[dtype].size, c->block->host + at);
    return c->unchanged = same_bytes(piece, c->block->host + at, length);
}

/* The caller frees the first `*count` arrays, even after a failure. */
static assay_status bind_root(computation *work, assay_array *arrays[MAX_MEMBERS], int *count) {
    *count = work->is_tuple ? MAX_MEMBERS : 1;
    for (int i = 0; i < *count; i++)
        arrays[i] = NULL;
    return work->is_tuple ? bind_library_tuple(&work->binder, work->root, 0, arrays)
                          : bind_library(&work->binder, work->root, arrays);
}

static assay_status write_outputs(computation *work, assay_array *const *arrays) {
    assay_status status = ASSAY_OK;
    for (int i = 0; i < work->output_count && status == ASSAY_OK; i++)
        status = assay_assign(work->outputs[i].view, arrays[i]);
    return status;
}

/* A call that computes at once leaves its result in new memory. A user has no need to copy that, so
 * only the last one is copied, after the timing. */
static assay_status write_latest(computation *work, bool finished_ones) {
    assay_status status = ASSAY_OK;
    for (int i = 0; i < work->output_count && status == ASSAY_OK && !work->binder.in_place; i++) {
        if (work->latest[i] && (finished_ones || !assay_array_owns_memory(work->latest[i]))) {
            status = assay_assign(work->outputs[i].view, work->latest[i]);
            assay_array_free(work->latest[i]);
            work->latest[i] = NULL;
        }
    }
    return status;
}

/* Builds the tree anew each time, so that no part of it is left evaluated from an earlier run. */
static assay_status compute_again(void *context) {
    computation *work = context;
    free_all(work->latest_count, work->latest);
    assay_status status = bind_root(work, work->latest, &work->latest_count);
    return status == ASSAY_OK ? write_latest(work, false) : status;
}

/* Makes the same calls without writing the outputs, so that the next ones reuse their plans. */
static assay_status compute_and_discard(computation *work) {
    assay_array *arrays[MAX_MEMBERS];
    int count;
    assay_status status = bind_root(work, arrays, &count);
    for (int i = 0; i < count && arrays[i] && status == ASSAY_OK; i++)
        status = assay_evaluate(arrays[i]);
    free_all(count, arrays);
    return status;
}

/* Says whether the array has the type and shape that the output was made for. */
static bool describe_array(const assay_array *array, const placement *output, cJSON *json) {
    ref_shape shape = {assay_array_rank(array), {0}};
    for (int d = 0; d < shape.rank; d++)
        shape.extent[d] = assay_array_shape(array)[d];
    json_set_text(json, "dtype", "%s", assay_dtype_name(assay_array_dtype(array)));
    json_set(json, "shape", json_from_integers(shape.extent, shape.rank));
    return library_dtype(output->dtype) == assay_array_dtype(array) &&
           ref_shape_equal(&shape, &output->shape);
}

static bool describe_result(const computation *work, assay_array *const *arrays, cJSON *reply) {
    if (!work->is_tuple)
        return describe_array(arrays[0], &work->outputs[0].place, reply) && work->output_count == 1;
    bool fits = work->binder.member_count == work->output_count;
    cJSON *results = cJSON_AddArrayToObject(reply, "results");
    for (int i = 0; i < MAX_MEMBERS && arrays[i]; i++) {
        cJSON *each = cJSON_CreateObject();
        fits &= describe_array(arrays[i], &work->outputs[i].place, each);
        cJSON_AddItemToArray(results, each);
    }
    return fits;
}

static assay_status upload_outputs(computation *work, const cJSON *request) {
    const cJSON *list = json_get(request, "outputs");
    assay_status status = ASSAY_OK;
    for (const cJSON *each = list ? list->child : json_get(request, "output");
         each && work->output_count < MAX_MEMBERS && status == ASSAY_OK;
         each = list ? each->next : NULL)
        status = upload_block(work, each, OUTPUTS_DESCRIPTOR, &work->outputs[work->output_count++]);
    return status;
}

static assay_status compute_and_time(computation *work, const cJSON *request, cJSON *reply,
                                     bool *fits) {
    assay_device *device = work->binder.device;
    assay_array *arrays[MAX_MEMBERS];
    int count = 0;
    assay_status status = upload_outputs(work, request);
    for (int64_t i = json_integer(json_get(request, "earlier_calls"));
         i > 0 && status == ASSAY_OK && !work->binder.in_place; i--)
        status = compute_and_discard(work);
    assay_take_route();
    assay_take_bypassed_library();
    assay_device_reset_peak(device);
    int64_t held_bytes = assay_device_memory(device).used_bytes;
    assay_device_set_option(device, "poison", !work->binder.precompiles);
    if (status == ASSAY_OK)
        status = bind_root(work, arrays, &count);
    *fits = status == ASSAY_OK && describe_result(work, arrays, reply);
    if (*fits)
        status = write_outputs(work, arrays);
    free_all(count, arrays);
    assay_device_set_option(device, "poison", 0);
    assay_route route = assay_take_route();
    if (route.text[0])
        json_set_text(reply, "via", "%s", route.text);
    reply_set_missing(reply, assay_take_bypassed_library());
    if (!*fits || status != ASSAY_OK || !json_get(request, "timing"))
        return status;
    cJSON_AddNumberToObject(reply, "scratch_bytes",
                            (double)(assay_device_memory(device).peak_used_bytes - held_bytes));
    sampling taken;
    timing_plan plan = timing_plan_read(json_get(request, "timing"));
    status = sample_times(device, &plan, compute_again, NULL, work, &taken);
    if (status == ASSAY_OK)
        status = write_latest(work, true);
    free_all(work->latest_count, work->latest);
    if (status == ASSAY_OK)
        sampling_add_to_reply(&taken, reply);
    return status;
}

/* Whether the operand has a bool that is neither 0 nor 1, which an assignment need not restore. */
static bool has_loose_bool(const computation *work, char letter) {
    for (const device_block *o = work->operands; o < work->operands + work->operand_count; o++) {
        bool is_scanned = o->letter == letter && o->place.dtype == REF_BOOL && o->host;
        for (int64_t i = is_scanned ? ref_shape_size(&o->place.shape) : 0; i > 0; i--)
            if ((unsigned char)o->host[placement_locate(&o->place, i - 1)] > 1)
                return true;
    }
    return false;
}

/* A call that writes to an operand does so in place, in the operand's layout. The operand's values
 * are then restored, so that any other change to its block is detected. */
static assay_status compute_and_restore(computation *work, const cJSON *request, cJSON *reply,
                                        bool *fits) {
    const expr *target = work->root->call ? call_target(work->root->call) : NULL;
    assay_array *written =
        target && target->kind == EXPR_OPERAND && !has_loose_bool(work, target->name[0])
            ? work->binder.operands[target->name[0] & 0x7f]
            : NULL;
    assay_array *saved = NULL;
    work->binder.in_place = written ? target : NULL;
    assay_status status = written ? library_copy(work->binder.device, written, &saved) : ASSAY_OK;
    if (status == ASSAY_OK)
        status = compute_and_time(work, request, reply, fits);
    if (status == ASSAY_OK && written)
        status = assay_assign(written, saved);
    assay_array_free(saved);
    return status;
}

static assay_status launch_users_kernel(computation *work, const cJSON *request, cJSON *reply,
                                        bool *fits) {
    kernel_result results[MAX_MEMBERS];
    assay_array *views[MAX_MEMBERS] = {NULL};
    assay_status status = upload_outputs(work, request);
    for (int i = 0; i < work->output_count; i++)
        results[i] =
            (kernel_result){views[i] = work->outputs[i].view, work->outputs[i].host + GUARD_BYTES};
    work->binder.member_count = work->output_count;
    *fits = status == ASSAY_OK && describe_result(work, views, reply);
    return *fits ? run_user_kernel(&work->binder, request, work->output_count, results, reply)
                 : status;
}

/* The output is downloaded last, where a program recorded for `assay repro` expects it. */
static assay_status return_blocks(computation *work, const cJSON *request, cJSON *reply) {
    assay_status status = ASSAY_OK;
    cJSON *changed = json_get(reply, "changed") ? json_get(reply, "changed")
                                                : cJSON_AddArrayToObject(reply, "changed");
    for (int i = 0;
         i < work->operand_count && status == ASSAY_OK && !json_is(request, "inputs", "unchecked");
         i++) {
        comparison c = {work->binder.device, &work->operands[i], true};
        status = pinned_copy_read(c.device, work->is_pinned, c.block->whole, compare_piece, &c);
        if (!c.unchanged)
            json_add_text(changed, "%c", c.block->letter);
    }
    for (int i = 0; i < work->output_count && status == ASSAY_OK; i++)
        status = pinned_copy_download(work->binder.device, work->is_pinned, work->outputs[i].whole,
                                      work->outputs[i].host);
    return status;
}

static assay_status set_options(assay_device *device, const cJSON *options) {
    int width =
        json_is(options, "math", "builtin") ? 0 : (int)json_integer(json_get(options, "width"));
    assay_status status =
        assay_device_set_option(device, "index", (int)json_integer(json_get(options, "index")));
    return status != ASSAY_OK ? status : assay_device_set_option(device, "width", width);
}

static assay_status run(computation *work, const cJSON *request, cJSON *reply) {
    assay_status status = set_options(work->binder.device, json_get(request, "options"));
    const cJSON *each;
    cJSON_ArrayForEach(each, json_get(request, "operands")) {
        if (status != ASSAY_OK || work->operand_count == MAX_OPERANDS)
            break;
        device_block *block = &work->operands[work->operand_count++];
        block->letter = (char)(each->string ? each->string[0] & 0x7f : 0);
        status = upload_block(work, each, INPUTS_DESCRIPTOR, block);
        work->binder.operands[(int)block->letter] = block->view;
    }
    bool fits = false;
    if (status == ASSAY_OK)
        status = (json_get(request, "kernel") ? launch_users_kernel
                                              : compute_and_restore)(work, request, reply, &fits);
    return status == ASSAY_OK && fits && !work->binder.precompiles
               ? return_blocks(work, request, reply)
               : status;
}

static void free_block(device_block *block) {
    assay_array_free(block->view);
    assay_array_free(block->whole);
}

/* libassay treats a built-in's kernel as user code. On CUDA, a failure to compile it is NVRTC's,
 * and not the fault of the card or its driver. */
static bool is_toolkits_builtin(const assay_device *device, const cJSON *request) {
    return json_is(json_get(request, "options"), "math", "builtin") &&
           same_string(assay_device_describe(device)->backend, "cuda");
}

cJSON *run_reply(assay_device *device, const cJSON *request) {
    pointer_list owned = {0};
    computation *work = list_add(&owned, allocate_zeroed(sizeof *work));
    work->binder.device = device;
    work->binder.precompiles = json_is(request, "request", "precompile");
    assay_device_rehearse(device, work->binder.precompiles);
    work->binder.seed = strtoull(json_text(request, "seed"), NULL, 10);
    work->binder.builtin = json_is(json_get(request, "options"), "math", "builtin");
    work->binder.width = (int)json_integer(json_get(json_get(request, "options"), "width"));
    work->is_pinned = json_flag(request, "pinned");
    work->root = expr_from_json(&owned, json_get(request, "expression"));
    work->is_tuple = work->root && gives_tuple(work->root);
    cJSON *reply = cJSON_CreateObject();
    json_set_text(reply, "status", "ok");
    if (!work->root)
        work->binder.own_error = "the worker cannot read the expression";
    assay_status status = work->root ? run(work, request, reply) : ASSAY_ERROR_UNSUPPORTED;
    if (status != ASSAY_OK) {
        cJSON_Delete(reply);
        reply = failure_reply(status, work->binder.own_error);
        if (status == ASSAY_ERROR_COMPILE && !json_get(reply, "missing") &&
            is_toolkits_builtin(device, request)) {
            json_set_text(reply, "status", "unsupported");
            reply_set_missing(reply, assay_device_describe(device)->compiler.name);
        }
    }
    binder_free(&work->binder);
    for (int i = 0; i < work->operand_count; i++)
        free_block(&work->operands[i]);
    for (int i = 0; i < work->output_count; i++)
        free_block(&work->outputs[i]);
    set_options(device, NULL);
    list_free(&owned);
    return reply;
}
