#include "supervise/trial.h"

#include "adapters/adapters.h"
#include "base/files.h"
#include "judge/advisory.h"
#include "judge/bounds.h"
#include "judge/known.h"
#include "judge/tally.h"
#include "measure/timing.h"
#include "results/results.h"

#include "supervise/request.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>

enum { PIECE_ELEMENTS = 1 << 22, LOSSES_BEFORE_DOUBT = 3, NEEDED_DISK_BYTES = 16 << 20 };

static const char simplest_case[] = "a + a; a=f32[4]";

static void run_probe(lane *l, const char *name, cJSON *row) {
    if (!lane_has_worker(l, row))
        return;
    cJSON *request = new_request("probe");
    json_set_text(request, "name", "%s", name);
    cJSON *reply = lane_ask(l, request, "pass", "fail", row);
    if (reply)
        row_conclude(row, json_text(reply, "status"), "%s", json_text(reply, "message"));
    if (json_get(reply, "measurements"))
        json_set(row, "measurements", cJSON_DetachItemFromObject(reply, "measurements"));
    if (json_flag(reply, "restart"))
        worker_stop(&l->worker);
    cJSON_Delete(reply);
}

typedef struct {
    bool is_twin;     /* so it is neither timed nor inspected */
    double blindness; /* the widest bound that accepts zero */
    cJSON *samples;
    double wall_seconds;
    size_t result_bytes;
    tally *counts;
    second_opinion *opinion; /* NULL for libassay */
    bool must_restart;
} attempt;

static void ask_and_judge(lane *l, const memory_plan *plan, evidence *e, cJSON *row,
                          attempt *outcome) {
    worker_process *w = &l->worker;
    if (!shared_reserve(&w->outputs, placement_bytes(&e->output))) {
        row_conclude(row, "not_run", "the host has no shared memory for its result");
        return;
    }
    e->block = w->outputs.bytes;
    poison_output(w->outputs.bytes, placement_bytes(&e->output));
    double started = clock_seconds();
    cJSON *request =
        request_to_run(l, e, plan, outcome->is_twin ? 0 : l->settings->sampling_seconds);
    const recording_order *recording = l->settings->recording;
    if (recording)
        json_set_text(request, "inputs", "%s", recording->checks_inputs ? "recorded" : "unchecked");
    else if (l->settings->measures_accuracy)
        json_set_text(request, "inputs", "unchecked");
    cJSON *reply = lane_ask(l, request, "ok", "raised", row);
    if (!reply)
        return;
    outcome->wall_seconds = clock_seconds() - started;
    cJSON_Delete(outcome->samples);
    outcome->samples = cJSON_DetachItemFromObject(reply, "samples_s");
    outcome->result_bytes =
        (size_t)ref_shape_size(&e->output.shape) * (size_t)ref_types[e->output.dtype].size;
    if (json_get(reply, "via") && !outcome->is_twin)
        json_set_text(row, "via", "%.200s", json_text(reply, "via"));
    judge_reply(e, reply, row);
    if (outcome->opinion)
        advisory_weigh(outcome->opinion, e, reply, row);
    outcome->must_restart |= json_flag(reply, "restart");
    bool has_values = !e->raises && (json_is(row, "status", "pass") || json_get(row, "failure") ||
                                     (recording && json_get(reply, "changed")));
    cJSON_Delete(reply);

    if (!outcome->is_twin && has_values && l->settings->inspect)
        l->settings->inspect(l->settings->inspect_context, e);
    /* A twin that only raises an error has seen nothing. */
    outcome->blindness =
        fmax(outcome->blindness,
             outcome->is_twin && e->raises ? INFINITY : ref_graph_blindness(e->graph));
}

/* The oracle goes first, since a result's shape can depend on the values. */
static void run_member(lane *l, const memory_plan *plan, evidence *e, cJSON *row,
                       attempt *outcome) {
    device_rules rules;
    rules_for_device(&rules, l->settings->bounds, l->device, e->source->builtin);
    /* The errors of flushed subnormals would hide all others. */
    const cJSON *claims = json_get(l->device, "capabilities");
    if (outcome->opinion && l->settings->measures_accuracy) {
        rules.profile.flushes_f32 = !json_flag(claims, "f32_subnormals");
        rules.profile.flushes_f64 = !json_flag(claims, "f64_subnormals");
    }
    binding bound = {or_stop(ref_graph_new(&rules.profile)), e->storage, l->settings->seed,
                     .member = e->member};
    const ref_error *error = ref_graph_error(bound.graph);
    ref_graph_stop_when(bound.graph, &stop_requested);
    e->graph = bound.graph;
    e->result = case_bind(e->source, e->source->root, &bound);
    e->members = e->result ? bound.members : -1;
    e->raises = error->kind ? error->kind : e->source->raises;
    e->output = e->result && !e->raises
                    ? place_array(ref_node_dtype(e->result), ref_node_shape(e->result), 0)
                    : place_array(REF_BOOL, &(ref_shape){0}, 0);
    if (error->kind >= REF_ERROR_INTERNAL)
        row_conclude(row, error->kind == REF_ERROR_UNDECIDED ? "unsupported" : "not_run", "%s",
                     error->message);
    else
        ask_and_judge(l, plan, e, row, outcome);
    ref_graph_free(bound.graph);
}

static void fill_and_run(lane *l, const test_case *c, const memory_plan *plan, cJSON *row,
                         attempt *outcome) {
    if (!shared_reserve(&l->worker.inputs, plan->input_bytes)) {
        row_conclude(row, "not_run", "the host has no shared memory for its arrays");
        return;
    }
    void *storage[MAX_OPERANDS];
    for (int i = 0; i < c->operand_count; i++) {
        storage[i] = l->worker.inputs.bytes + plan->at[i];
        operand_fill(&c->operands[i], l->settings->seed, &plan->operands[i], storage[i]);
    }
    evidence e = {.source = c,
                  .storage = storage,
                  .counts = outcome->counts,
                  .measured = case_sole_function(c) && c->operand_count > 0};
    do {
        e.counts->judged = e.member > 0 ? 0 : e.counts->judged;
        run_member(l, plan, &e, row, outcome);
    } while (json_is(row, "status", "pass") && ++e.member < e.members);
    if (e.members >= 0 && !json_is(row, "status", "pass"))
        json_set_text(row, "message", "in member %d of the tuple, %s", e.member,
                      json_text(row, "message"));
}

static void run_whole(lane *l, const test_case *c, cJSON *row, attempt *outcome) {
    memory_plan plan;
    if (!memory_plan_make(c, l->device, &plan, row))
        return;
    memory_wait_for_turn(&plan);
    if (lane_has_worker(l, row))
        fill_and_run(l, c, &plan, row, outcome);
    /* Only a worker's end frees its shared memory for the other lanes. */
    if (outcome->must_restart || (plan.share > 0 && l->settings->sampling_seconds == 0))
        worker_stop(&l->worker);
    memory_end_turn(&plan);
}

/* A function of every bit pattern is too large for memory, and needs none of it at once. */
static bool runs_in_pieces(const lane *l, const test_case *c) {
    const operand *o = &c->operands[0];
    return l->settings->sampling_seconds == 0 && !l->settings->needs_whole_result &&
           c->operand_count == 1 && o->values == VALUES_EVERY && o->shape.rank == 1 &&
           o->shape.extent[0] > PIECE_ELEMENTS && case_sole_function(c);
}

static void forget_verdict(cJSON *row) {
    static const char *const keys[] = {"failure", "known", "advisory", "reason"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        cJSON_DeleteItemFromObject(row, keys[i]);
}

static void run_in_pieces(lane *l, const test_case *c, cJSON *row, attempt *outcome) {
    test_case *piece = memcpy(allocate_zeroed(sizeof *c), c, sizeof *c);
    operand *o = &piece->operands[0];
    int64_t size = o->shape.extent[0];
    do {
        forget_verdict(row);
        o->shape.extent[0] = size - o->first < PIECE_ELEMENTS ? size - o->first : PIECE_ELEMENTS;
        run_whole(l, piece, row, outcome);
        o->first += PIECE_ELEMENTS;
        if (l->share_done)
            *l->share_done = (double)o->first / (double)size;
    } while (o->first < size && (json_is(row, "status", "pass") || json_get(row, "failure")));
    free(piece);
}

static void run_expression(lane *l, const test_case *c, cJSON *row, attempt *outcome) {
    excuse_list *excuses = or_stop(malloc(sizeof *excuses));
    known_list_excuses(l->settings->known, l->device, c, row, excuses);
    outcome->counts = tally_new(excuses, l->settings->measures_accuracy);
    second_opinion opinion = {l->settings->advisories, l->settings->bounds, l->device, excuses,
                              .seed = l->settings->seed};
    outcome->opinion = device_is_adapted(l->device) ? &opinion : NULL;
    (runs_in_pieces(l, c) ? run_in_pieces : run_whole)(l, c, row, outcome);
    outcome->opinion = NULL;
    outcome->blindness = fmax(outcome->blindness, opinion.blindness);
    advisory_forget(&opinion);
    tally_report_errors(outcome->counts, c, row);
    tally_free(outcome->counts);
    free(excuses);
}

/* Returns the twin's blindness. Its terms are whole, so below 1 it sees any that is lost. */
static double run_twin(lane *l, const test_case *c, bool sparse, cJSON *row) {
    problem trouble;
    char *id = case_twin_id(c, sparse);
    test_case *twin = id ? case_parse(id, &trouble) : NULL;
    attempt outcome = {.is_twin = true, .blindness = twin ? 0 : INFINITY};
    free(id);
    if (twin) {
        json_set_text(row, "twin", "%s", twin->id);
        run_expression(l, twin, row, &outcome);
    }
    if (!json_is(row, "status", "pass"))
        json_set_text(row, "message", "in its exact twin, %s", json_text(row, "message"));
    cJSON_Delete(outcome.samples);
    case_free(twin);
    return outcome.blindness;
}

static void require_exact_twin(lane *l, const test_case *c, cJSON *row) {
    for (int sparse = 0; sparse <= 1; sparse++)
        if (run_twin(l, c, sparse, row) < 1 || !json_is(row, "status", "pass"))
            return;
    row_conclude(
        row, "unsupported",
        "its bound accepts zero and no twin of it is exact, so a pass would prove nothing");
}

/* Rough sums are advisory, but a lost term is not. */
static void run_twin_of_advisory(lane *l, const test_case *c, cJSON *row) {
    cJSON *twin = cJSON_Duplicate(row, true);
    forget_verdict(twin);
    json_set_text(twin, "status", "pass");
    require_exact_twin(l, c, twin);
    if (row_is_finding(twin))
        json_swap_members(row, twin);
    cJSON_Delete(twin);
}

static void add_file_hashes(const test_case *c, cJSON *row) {
    for (const operand *o = c->operands; o < c->operands + c->operand_count; o++) {
        if (!o->path)
            continue;
        cJSON *hashes = json_get(row, "sha256");
        json_set_text(hashes ? hashes : cJSON_AddObjectToObject(row, "sha256"),
                      (const char[]){o->letter, '\0'}, "%s", o->sha256);
    }
}

static void add_repeat_command(const lane *l, const test_case *c, cJSON *row) {
    text command = {0};
    text_add(&command, "assay eval -d ");
    if (json_is(l->device, "backend", "exec"))
        text_add_quoted(&command, json_text(l->device, "id"));
    else
        text_add(&command, "%s", json_text(l->device, "id"));
    text_add(&command, " ");
    if (!l->settings->known)
        text_add(&command, "--strict ");
    if (l->settings->seed != DEFAULT_SEED)
        text_add(&command, "--seed %" PRIu64 " ", l->settings->seed);
    text_add(&command, "%s", c->id[0] == '-' ? "-- " : "");
    text_add_quoted(&command, c->id);
    json_set_text(row, "repeat", "%s", text_view(&command));
    text_free(&command);
}

/* A compiler that cannot write its files fails in every way, and none is the driver's fault. */
static bool blame_full_disk(lane *l, cJSON *row) {
    if (json_is(l->device, "backend", "exec"))
        return false;
    const char *temporary = getenv("TMPDIR");
    char *cache = cache_path("");
    const char *places[] = {cache ? cache : "/tmp", temporary && *temporary ? temporary : "/tmp"};
    bool full = false;
    for (size_t i = 0; i < COUNT_OF(places) && !full; i++) {
        struct statvfs disk;
        full = statvfs(places[i], &disk) == 0 && disk.f_blocks > 0 &&
               disk.f_bavail * disk.f_frsize < NEEDED_DISK_BYTES;
        if (full)
            row_conclude(
                row, "not_run",
                "the disk that holds %s is full, so kernels cannot be built; make room, or set %s",
                places[i], i ? "TMPDIR" : "XDG_CACHE_HOME");
    }
    free(cache);
    if (full)
        lane_give_up(l, json_text(row, "message"));
    return full;
}

/* A device that is gone for good would otherwise cost a timeout for each case that is left. */
static void after_loss(lane *l, cJSON *row) {
    problem trouble;
    if (blame_full_disk(l, row) || ++l->losses < LOSSES_BEFORE_DOUBT)
        return;
    test_case *c = or_stop(case_parse(simplest_case, &trouble));
    cJSON *answer = cJSON_CreateObject();
    run_expression(l, c, answer, &(attempt){.is_twin = true});
    problem_set(&trouble, "the device no longer runs even '%s': %s", c->id,
                json_text(answer, "message"));
    if (row_is_failure(answer) && !json_is(answer, "status", "fail"))
        lane_give_up(l, trouble.message);
    l->losses = 0;
    cJSON_Delete(answer);
    case_free(c);
}

void trial_run(lane *l, const test_case *c, cJSON *row) {
    attempt outcome = {0};
    if (device_is_adapted(l->device) && (c->probe || c->width || c->index_bits))
        row_conclude(row, "unsupported",
                     "probes, and the options index and width, are only for libassay");
    else if (c->probe)
        run_probe(l, c->probe, row);
    else if (l->settings->sampling_seconds > 0 && case_type_of(c, c->root).undefined)
        row_conclude(row, "unsupported", "it has no values to verify, so it cannot be timed");
    else
        run_expression(l, c, row, &outcome);
    if (outcome.blindness > 0 && !l->settings->recording && json_is(row, "status", "pass"))
        require_exact_twin(l, c, row);
    else if (outcome.blindness > 0 && json_get(row, "advisory"))
        run_twin_of_advisory(l, c, row);
    if (l->settings->sampling_seconds > 0) {
        problem trouble;
        timing_add_costs(row, c, outcome.samples ? &outcome.result_bytes : NULL);
        if (json_is(row, "status", "pass") &&
            !timing_add_samples(row, outcome.samples, outcome.wall_seconds, &trouble))
            row_conclude(row, "error", "%s", trouble.message);
    }
    cJSON_Delete(outcome.samples);
    add_file_hashes(c, row);
    if (row_is_failure(row) && !json_is(row, "status", "fail"))
        after_loss(l, row);
    else
        l->losses = 0;
    /* To a probe, a kernel that does not build is a false claim. */
    if (c->probe && json_is(row, "status", "fail"))
        blame_full_disk(l, row);
    if (row_is_failure(row))
        add_repeat_command(l, c, row);
    known_mark(l->settings->known, l->device, row);
}

cJSON *trial_new_row(const cJSON *device, const char *id) {
    cJSON *row = cJSON_CreateObject();
    json_set_text(row, "device", "%s", json_text(device, "id"));
    json_set_text(row, "id", "%s", id);
    return row;
}

cJSON *trial_run_alone(const cJSON *device, const trial_settings *settings, const test_case *c) {
    lane l;
    cJSON *row = trial_new_row(device, c->id);
    lane_open(&l, device, settings);
    trial_run(&l, c, row);
    lane_close(&l);
    return row;
}
