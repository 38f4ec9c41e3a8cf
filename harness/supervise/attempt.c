#include "supervise/attempt.h"

#include "case/calls.h"
#include "case/generated/kernel.h"
#include "inputs/inputs.h"
#include "judge/bounds.h"
#include "judge/embedded.h"
#include "judge/whole.h"
#include "supervise/request.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PIECE_ELEMENTS = 1 << 22 };

/* One real fault shows only from the third use of a plan. */
enum { EARLIER_CALLS = 2 };

void attempt_free(attempt *outcome) {
    cJSON_Delete(outcome->reply.details);
    cJSON_Delete(outcome->sensors);
    outcome->reply = reply_read(NULL);
    outcome->sensors = NULL;
}

/* Asks for the selected array. Returns NULL, with the row concluded, if there is no reply to judge.
 * The attempt owns the reply. */
static const cJSON *ask_once(worker_slot *slot, const memory_plan *plan, const evidence *e,
                             row_draft *row, attempt *outcome) {
    attempt_free(outcome);
    double sampling_seconds = outcome->is_twin ? 0 : slot->settings->sampling_seconds;
    cJSON *request = request_to_run(slot, e, plan, sampling_seconds);
    if (outcome->reuses_plans)
        cJSON_AddNumberToObject(request, "earlier_calls", EARLIER_CALLS);
    const recording_options *recording = slot->settings->recording;
    if (recording)
        json_set_text(request, "inputs", "%s", recording->checks_inputs ? "recorded" : "unchecked");
    else if (slot->settings->measures_accuracy)
        json_set_text(request, "inputs", "unchecked");
    sensor_watch *watch = sampling_seconds > 0 ? slot->sensors : NULL;
    sensors_start(watch);
    double started = clock_seconds();
    worker_reply reply = outcome->reply = slot_ask(slot, request, REPLY_OK | REPLY_RAISED, row);
    outcome->elapsed = clock_seconds() - started;
    outcome->sensors = sensors_stop(watch, reply.details);
    outcome->must_restart |= reply.wants_restart;
    if (*reply.via && !outcome->is_twin)
        json_set_text(row->json, "via", "%.200s", reply.via);
    return reply.details;
}

/* Has the worker write the whole result. A worker may write one array of a tuple for each
 * request. */
static bool ask(worker_slot *slot, const memory_plan *plan, evidence *e, answer *given,
                row_draft *row, attempt *outcome) {
    worker_process *w = &slot->worker;
    if (!shared_reserve(&w->outputs, e->layout.bytes)) {
        row_conclude(row, STATUS_NOT_RUN, "the host has no shared memory for its result");
        return false;
    }
    poison_output(w->outputs.bytes, e->layout.bytes);
    e->memory = w->outputs.bytes;
    e->given = given;
    outcome->result_bytes = result_layout_data_bytes(&e->layout);
    int next = 0;
    do {
        evidence_select(e, next);
        const cJSON *reply = ask_once(slot, plan, e, row, outcome);
        if (!reply)
            return false;
        next = answer_add_reply(given, reply, next);
    } while (next < e->layout.count && given->members == e->members);
    evidence_select(e, 0);
    return true;
}

/* Says whether the oracle accepted the array as it is, with no excuse. */
static bool judge_array(const worker_slot *slot, const evidence *e, row_draft *row,
                        attempt *outcome, uint64_t *has_values) {
    judge_member(e, row);
    bool accepted = !e->raises && !e->given->raised && row->status == STATUS_PASS;
    if (outcome->review)
        advisory_weigh(outcome->review, e, row);
    if (row->status == STATUS_PASS || row->failure || slot->settings->recording)
        *has_values |= UINT64_C(1) << e->member;
    if (e->members >= 0 && row->status != STATUS_PASS) {
        row->member = e->member;
        row_explain(row, "in member %d of the tuple, %s", e->member, row->message);
        known_mark(slot->settings->known, &slot->facts, row);
    }
    return accepted;
}

static void inspect_arrays(const run_settings *settings, evidence *e, uint64_t members) {
    for (; members && !e->raises; members &= members - 1) {
        evidence_select(e, __builtin_ctzll(members));
        settings->inspect(settings->inspect_context, e);
    }
}

/* Says whether the oracle accepted the result as it is. An excuse for one member of a tuple says
 * nothing of the others. */
static bool judge(const worker_slot *slot, evidence *e, row_draft *row, attempt *outcome) {
    row_draft first_excused = row_begin(row->json);
    uint64_t has_values = 0; /* a bit for each member */
    bool accepted = true;
    for (int member = 0;;) {
        evidence_select(e, member);
        accepted &= judge_array(slot, e, row, outcome, &has_values);
        bool is_excused = row->status == STATUS_FAIL && draft_standing(row) != ROW_FINDING;
        if (!(is_excused || row->status == STATUS_PASS) || ++member >= e->layout.count)
            break;
        if (is_excused && first_excused.status != STATUS_FAIL)
            first_excused = row_copy(row);
        row_forget_verdict(row);
        tally_restart(e->counts);
        if (outcome->review)
            advisory_restart(outcome->review);
    }
    if (first_excused.status == STATUS_FAIL && row->status == STATUS_PASS)
        row_adopt(row, &first_excused);
    row_free(&first_excused);
    if (is_due_to_be_judged_whole(e, row) && !judge_whole(e, row)) {
        accepted = false;
        known_mark_residual(slot->settings->known, &slot->facts, e, row);
        if (outcome->review)
            advisory_weigh(outcome->review, e, row);
    }
    if (slot->settings->inspect && !outcome->is_twin && !e->given->raised) {
        row_write(row); /* the inspector may read it */
        inspect_arrays(slot->settings, e, has_values);
    }
    /* A twin whose right answer is an error has no values, so it cannot reveal a lost term. */
    outcome->hidden_error =
        fmax(outcome->hidden_error,
             outcome->is_twin && e->raises ? INFINITY : ref_graph_hidden_error(e->graph));
    return accepted;
}

bool consult_oracle(const worker_slot *slot, const ref_profile *profile, evidence *e,
                    row_draft *row) {
    binding bound = {or_stop(ref_graph_new(profile)), e->storage, .seed = slot->settings->seed};
    const ref_error *error = ref_graph_error(bound.graph);
    ref_graph_stop_when(bound.graph, &stop_requested);
    e->graph = bound.graph;
    bool is_valid = case_bind(e->source, e->source->computed, &bound);
    e->raises = error->kind ? error->kind : e->source->raises;
    e->members = is_valid && !e->raises ? bound.members : -1;
    e->layout.count = 0;
    e->layout.bytes = 0;
    for (int i = 0; i == 0 || i < e->members; i++) {
        const ref_node *node = e->nodes[i] = is_valid ? bound.nodes[i] : NULL;
        result_layout_add(&e->layout, e->raises ? REF_BOOL : ref_node_dtype(node),
                          e->raises ? &(ref_shape){0} : ref_node_shape(node));
    }
    evidence_select(e, 0);
    /* The oracle leaves a built-in undecided if the device's specification lacks it, and the case
     * is then unsupported. Any other failure of the oracle is assay's, and the case is not run. */
    bool is_lacking = error->kind == REF_ERROR_UNDECIDED && e->source->builtin;
    if (error->kind == REF_ERROR_UNDECIDED && !is_lacking)
        row_leave_undecided(row, "%s", error->message);
    else if (error->kind >= REF_ERROR_INTERNAL)
        row_conclude(row, is_lacking ? STATUS_UNSUPPORTED : STATUS_NOT_RUN, "%s", error->message);
    return error->kind < REF_ERROR_INTERNAL;
}

/* A timed case is large and nearly always right, so the oracle's fast accept is tried first. */
static bool judge_timed(const worker_slot *slot, evidence *e, row_draft *row, attempt *outcome) {
    bool is_plainly_right = evidence_is_well_formed(e) && !e->source->tolerance.given;
    for (int i = 0; i < e->layout.count && is_plainly_right; i++)
        is_plainly_right = ref_fast_accept(e->nodes[i], evidence_array(e, i));
    if (!is_plainly_right)
        return judge(slot, e, row, outcome) && evidence_is_well_formed(e);
    row->status = STATUS_PASS;
    outcome->hidden_error = fmax(outcome->hidden_error, ref_graph_hidden_error(e->graph));
    return true;
}

/* If the verified cache has an entry for the case, the oracle runs only when the output's digest is
 * new, since even its graph can be slow to build. The digest covers the guard bands too. */
static void run_with_cache(worker_slot *slot, const ref_profile *rules, const memory_plan *plan,
                           evidence *e, answer *given, row_draft *row, attempt *outcome) {
    verified_cache *cache = slot->settings->verified;
    verified_entry *entry = verified_cache_find(cache, e->source, rules);
    pointer_list questions = {0};
    bound_witness witness;
    witness_start(&witness, rules, &questions);
    if (entry) {
        e->layout = entry->layout;
        e->members = gives_tuple(e->source->computed) ? e->layout.count : -1;
    }
    bool answered = (entry || consult_oracle(slot, &witness.profile, e, row)) &&
                    ask(slot, plan, e, given, row, outcome);
    digest bits = answered ? digest_of(&cache->key, e->memory, e->layout.bytes) : (digest){0};
    outcome->was_verified = entry && answered && evidence_is_well_formed(e) &&
                            verified_cache_has_accepted(entry, &bits);
    if (entry && outcome->was_verified) {
        row->status = STATUS_PASS;
        outcome->hidden_error = fmax(outcome->hidden_error, entry->hidden_error);
        e->counts->tolerance_used = entry->tolerance_used;
    } else if (answered && (!entry || consult_oracle(slot, rules, e, row)) &&
               judge_timed(slot, e, row, outcome)) {
        entry = entry ? entry : verified_cache_add(cache, e->source, &witness, &e->layout);
        verified_cache_accept(entry, &bits, ref_graph_hidden_error(e->graph));
        entry->tolerance_used = fmax(entry->tolerance_used, e->counts->tolerance_used);
    }
    list_free(&questions);
}

/* A library may go wrong only when it uses a plan or a workspace again. The second result needs the
 * oracle only if its bits differ from the first's. */
static void run_with_used_plans(worker_slot *slot, const memory_plan *plan, evidence *e,
                                answer *given, row_draft *row, attempt *outcome) {
    digest_key key = {0};
    bool has_key = digest_key_make(&key);
    digest first = digest_of(&key, e->memory, e->layout.bytes);
    *given = (answer){0};
    outcome->reuses_plans = true;
    if (ask(slot, plan, e, given, row, outcome)) {
        digest second = digest_of(&key, e->memory, e->layout.bytes);
        if (has_key && evidence_is_well_formed(e) && memcmp(&first, &second, sizeof first) == 0)
            return;
        row_forget_verdict(row);
        tally_restart(e->counts);
        if (outcome->review)
            advisory_restart(outcome->review);
        judge(slot, e, row, outcome);
    }
    if (status_is_failure(row->status)) {
        row_explain(row, "the first call was right, but when it was made again, %s", row->message);
    }
}

static bool has_sum_or_difference(const expr *e) {
    bool found = is_call_of(e, OP_add) || is_call_of(e, OP_subtract);
    for (const expr *item = e->first; item && !found; item = item->next)
        found = has_sum_or_difference(item);
    return found;
}

/* The oracle goes first, since a result's shape can depend on the values. */
static void run_and_judge(worker_slot *slot, const memory_plan *plan, evidence *e, row_draft *row,
                          attempt *outcome) {
    device_rules rules;
    rules_for_device(&rules, slot->settings->bounds, slot->device, e->source->builtin);
    rules.may_fuse = e->source->kernel && has_sum_or_difference(e->source->root);
    /* When measuring a library's accuracy, allow the flushing that it declares. Errors from flushed
     * subnormals would hide all others. */
    if (outcome->review && slot->settings->measures_accuracy) {
        rules.profile.flushes_f32 = !slot->facts.has_f32_subnormals;
        rules.profile.flushes_f64 = !slot->facts.has_f64_subnormals;
    }
    if (slot->facts.is_embedded && !outcome->review) {
        rules.profile.flushes_stored_f16 = true;
        e->counts->allows_element = embedded_allows_zero;
        e->counts->context = e;
    }
    answer *given = allocate_zeroed(sizeof *given);
    bool has_plan = find_call_with(e->source->computed, HAS_PLAN) && !outcome->is_twin;
    outcome->reuses_plans = has_plan && slot->settings->sampling_seconds > 0;
    if (slot->settings->verified && slot->settings->sampling_seconds > 0)
        run_with_cache(slot, &rules.profile, plan, e, given, row, outcome);
    else if (consult_oracle(slot, &rules.profile, e, row) &&
             ask(slot, plan, e, given, row, outcome) && judge(slot, e, row, outcome) && has_plan &&
             !outcome->reuses_plans)
        run_with_used_plans(slot, plan, e, given, row, outcome);
    if (e->graph)
        ref_graph_free(e->graph);
    free(given);
}

static void fill_and_run(worker_slot *slot, const test_case *c, const memory_plan *plan,
                         row_draft *row, attempt *outcome) {
    if (!shared_reserve(&slot->worker.inputs, plan->input_bytes)) {
        row_conclude(row, STATUS_NOT_RUN, "the host has no shared memory for its arrays");
        return;
    }
    void *storage[MAX_OPERANDS];
    for (int i = 0; i < c->operand_count; i++) {
        storage[i] = slot->worker.inputs.bytes + plan->at[i];
        operand_fill(&c->operands[i], slot->settings->seed, &plan->operands[i], storage[i]);
    }
    /* Timed cases skip measuring errors in ULP. The verdict does not need them, and they would take
     * a third of the time spent on it. */
    evidence e = {.source = c,
                  .storage = storage,
                  .counts = outcome->counts,
                  .measured = case_sole_function(c) && c->operand_count > 0 &&
                              slot->settings->sampling_seconds == 0};
    run_and_judge(slot, plan, &e, row, outcome);
}

static void run_whole(worker_slot *slot, const test_case *c, row_draft *row, attempt *outcome) {
    memory_plan plan;
    if (!memory_plan_make(c, &slot->facts, &plan, row))
        return;
    memory_wait_for_turn(&plan);
    if (slot_has_worker(slot, row))
        fill_and_run(slot, c, &plan, row, outcome);
    /* A large case stops its worker, since only that frees the shared memory for other slots. */
    if (outcome->must_restart || (plan.share > 0 && slot->settings->sampling_seconds == 0))
        worker_stop(&slot->worker);
    memory_end_turn(&plan);
}

/* A function applied to every bit pattern is too large for memory, but can run piece by piece. */
static bool runs_in_pieces(const worker_slot *slot, const test_case *c) {
    const operand *o = &c->operands[0];
    return slot->settings->sampling_seconds == 0 && !slot->settings->needs_whole_result &&
           c->operand_count == 1 && o->values == VALUES_EVERY && o->shape.rank == 1 &&
           o->shape.extent[0] > PIECE_ELEMENTS && case_sole_function(c);
}

static void run_in_pieces(worker_slot *slot, const test_case *c, row_draft *row, attempt *outcome) {
    test_case *piece = memcpy(allocate_zeroed(sizeof *c), c, sizeof *c);
    expr root = *c->root;
    piece->computed = piece->root = &root;
    piece->results = &root.type;
    operand *o = &piece->operands[0];
    int64_t size = o->shape.extent[0];
    do {
        row_forget_verdict(row);
        o->shape.extent[0] = size - o->first < PIECE_ELEMENTS ? size - o->first : PIECE_ELEMENTS;
        root.type.shape = o->shape;
        run_whole(slot, piece, row, outcome);
        o->first += PIECE_ELEMENTS;
        if (slot->share_done)
            *slot->share_done = (double)o->first / (double)size;
    } while (o->first < size && (row->status == STATUS_PASS || row->failure));
    free(piece);
}

void attempt_run(worker_slot *slot, const test_case *c, row_draft *row, attempt *outcome) {
    excuse_list *excuses = or_stop(malloc(sizeof *excuses));
    row->statements = case_generated(c) ? case_generated(c)->kinds : 0;
    known_list_excuses(slot->settings->known, &slot->facts, c, row, excuses);
    outcome->counts = tally_new(excuses, slot->settings->measures_accuracy);
    advisory_review review = {slot->settings->advisories,
                              slot->settings->bounds,
                              &slot->facts,
                              excuses,
                              .seed = slot->settings->seed,
                              .is_strict = !slot->settings->known};
    outcome->review = slot->facts.is_adapted ? &review : NULL;
    (runs_in_pieces(slot, c) ? run_in_pieces : run_whole)(slot, c, row, outcome);
    outcome->review = NULL;
    outcome->hidden_error = fmax(outcome->hidden_error, review.hidden_error);
    advisory_restart(&review);
    tally_report_errors(outcome->counts, c, row);
    tally_free(outcome->counts);
    free(excuses);
}
