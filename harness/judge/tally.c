#include "judge/tally.h"

#include "case/calls.h"
#include "inputs/inputs.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Once CONFIRMED_EXCUSES elements are excused by known defects, further ones may be excused on the
 * fast oracle's result, without confirmation by MPFR. */
enum { PARALLEL_ELEMENTS = 1 << 14, CONFIRMED_EXCUSES = 1 << 16 };
/* The number of elements that a thread takes at a time. An aligned run of this many f32 bit
 * patterns lies in one binade, or is all subnormal. */
enum { SAME_BINADE = 64 * REF_BLOCK };

/* One wrong element decides the verdict, so counting the rest has a time limit. The limit is longer
 * while all errors are small, since only a full count can become a known defect. */
static const double counting_seconds = 0.5, long_counting_seconds = 10;

tally *tally_new(const excuse_list *excuses, bool measures_accuracy) {
    tally *t = allocate_zeroed(sizeof *t);
    t->excuses = excuses;
    t->measures_accuracy = measures_accuracy;
    return t;
}

void tally_free(tally *t) {
    cJSON_Delete(t->failure);
    cJSON_Delete(t->excused_failure);
    cJSON_Delete(t->worst);
    free(t);
}

void tally_restart(tally *t) {
    cJSON_Delete(t->failure);
    cJSON_Delete(t->excused_failure);
    t->failure = t->excused_failure = NULL;
    t->wrong = (excuse){0};
    t->judged = t->excused = t->far_off = t->unexplained = t->sound = t->spoiled_zeros = 0;
    t->uncounted = t->unwritten = false;
}

/* The output's guard bands keep these reads inside the block. */
static bool lies_in_poison(const evidence *e, size_t at, size_t size) {
    enum { RUN = 4 };
    for (size_t start = at + size - RUN; start <= at; start++)
        if (is_poisoned(e->block, start, RUN))
            return true;
    return false;
}

/* The poison is a NaN, so it could pass for a correct NaN. An 8-bit float has too few NaNs to set
 * one aside, so there only the other bytes count. As a narrow number the poison is an ordinary
 * value, which a wrong result meets by chance, so its neighbours must hold it too. */
static bool is_unwritten(const evidence *e, int64_t index) {
    const ref_type *type = &ref_types[e->output.dtype];
    bool is_fp8 = ref_is_fp8(e->output.dtype);
    if (is_fp8 && isnan(evidence_element(e, index).re))
        return false;
    size_t size = (size_t)type->size, at = (size_t)(e->output.offset + index) * size;
    return is_fp8 || (type->kind == REF_KIND_INTEGER && size <= 2)
               ? lies_in_poison(e, at, size)
               : is_poisoned(e->block, at, size);
}

/* An input with arbitrary bits may equal the poison, and its NaN payload may reach the output. */
static bool may_carry_poison(const evidence *e, int64_t index) {
    ref_number x;
    for (int n = 0; n < e->source->operand_count; n++) {
        const operand *o = &e->source->operands[n];
        if ((o->path || o->values == VALUES_EVERY) && evidence_input(e, n, index, &x) &&
            isnan(x.re))
            return true;
    }
    return false;
}

/* Raises `used` to the share of the user's tolerance that the element uses. */
static bool is_within_tolerance(const evidence *e, const ref_value *allowed, ref_number got,
                                ref_precision precision, double *used) {
    double share = tolerance_used(&e->source->tolerance, e->output.dtype, allowed, got, precision);
    if (share <= 1 || precision == REF_FINAL)
        *used = fmax(*used, share);
    return share <= 1;
}

static bool is_right(const evidence *e, int64_t index, const ref_value *allowed,
                     ref_precision precision, double *tolerance_used) {
    ref_number got = evidence_element(e, index);
    return (e->source->tolerance.given
                ? is_within_tolerance(e, allowed, got, precision, tolerance_used)
                : ref_accepts(e->output.dtype, allowed, got)) &&
           (got.re == got.re || !is_unwritten(e, index) || may_carry_poison(e, index));
}

static bool is_first_operand(const evidence *e, int64_t index, ref_number got) {
    const operand *o = &e->source->operands[0];
    if (e->source->operand_count == 0 || o->dtype != e->output.dtype ||
        !ref_shape_equal(&o->shape, &e->output.shape))
        return false;
    placement place = place_array(o->dtype, &o->shape, o->layouts);
    ref_number own = ref_load(o->dtype, e->storage[0], placement_locate(&place, index));
    return got.kind <= REF_KIND_INTEGER ? own.integer == got.integer
                                        : own.re == got.re && own.im == got.im;
}

/* A NaN that BLAS should not read spoils one row of the result, which may be all of it. */
static bool has_one_row_with_nan(const test_case *c) {
    bool is_blas = c->root && c->root->call && c->root->call->op->blas_routine;
    for (const operand *o = c->operands; is_blas && o < c->operands + c->operand_count; o++)
        if (values_hold_nan(o->values) && o->shape.rank > 0 && o->shape.extent[0] == 1 &&
            o->shape.rank <= 2)
            return true;
    return false;
}

static void gather(const evidence *e, int64_t index, const ref_value *allowed,
                   wrong_element *element) {
    *element = (wrong_element){.has = {[GOT] = true, [RIGHT] = true},
                               .is_unwritten = is_unwritten(e, index),
                               .meets_nan = has_one_row_with_nan(e->source)};
    element->values[GOT] = evidence_element(e, index);
    element->is_unchanged = is_first_operand(e, index, element->values[GOT]);
    element->values[RIGHT] = ref_right_value(e->output.dtype, allowed);
    element->error = element_error(e->output.dtype, element->values[GOT], allowed);
    for (int n = FIRST; n <= THIRD && n < e->source->operand_count; n++)
        element->has[n] = evidence_input(e, n, index, &element->values[n]);
    for (int n = 0; n < BESIDE; n++)
        element->dtypes[n] =
            n <= THIRD && element->has[n] ? e->source->operands[n].dtype : e->output.dtype;
    int width = e->source->width;
    for (int lane = 0; lane < width && element->has[FIRST]; lane++) {
        int64_t other = index - index % width + lane;
        if (other != index && other < ref_shape_size(&e->output.shape))
            element->lanes += evidence_input(e, FIRST, other, &element->beside[element->lanes]);
    }
}

/* The index of the first rule that covers the element and is not used up, or -1. */
static int find_excuse(const tally *t, const wrong_element *element) {
    for (int i = 0; i < t->excuses->count; i++)
        if ((double)t->excused_by[i] < t->excuses->at[i].max_wrong &&
            excuse_covers(&t->excuses->at[i], element))
            return i;
    return -1;
}

/* What one thread finds with the fast oracle. */
typedef struct {
    float worst_error, worst_nearby;
    int64_t worst_index, excused;
    double tolerance_used;
    float *bins; /* NULL unless accuracy is measured */
} findings;

static void note_error(const evidence *e, int64_t index, float error, findings *found) {
    ref_number x;
    /* The fast oracle's value may be a power of two. Only MPFR can then tell on which side the
     * exact value lies, and so how large a ULP is. */
    if (error > 0 && error < 1024 && error == floorf(error) &&
        (found->bins || error > found->worst_error)) {
        ref_value allowed;
        ref_evaluate(e->result, REF_FINAL, &index, 1, &allowed);
        error = (float)ref_error_in_ulps(e->output.dtype, &allowed.part[0],
                                         evidence_element(e, index).re);
    }
    if (error > found->worst_error || (error == found->worst_error && index < found->worst_index)) {
        found->worst_error = error;
        found->worst_index = index;
    }
    if (found->bins && evidence_input(e, FIRST, index, &x) && isfinite(x.re) && x.re != 0) {
        float *bin = &found->bins[(x.re > 0) * BINADES + ilogb(x.re) - LOWEST_BINADE];
        *bin = fmaxf(*bin, error + 1);
    }
}

static void note_errors(const evidence *e, int64_t first, int size, const float *errors,
                        findings *found) {

    bool one_binade = e->output.dtype == REF_F32 && e->source->operand_count == 1 &&
                      e->source->operands[0].values == VALUES_EVERY;
    if (!one_binade) {
        for (int i = 0; i < size; i++)
            note_error(e, first + i, errors[i], found);
        return;
    }
    float worst = 0;
#pragma omp simd reduction(max : worst)
    for (int i = 0; i < size; i++)
        worst = errors[i] > worst ? errors[i] : worst;
    bool is_news = worst > found->worst_nearby || first % SAME_BINADE == 0;
    found->worst_nearby = is_news ? worst : found->worst_nearby;
    for (int i = 0; i < size && is_news; i++) {
        if (errors[i] == worst) {
            note_error(e, first + i, worst, found);
            break;
        }
    }
}

static uint64_t accept_block(const evidence *e, int64_t first, int size, float *errors) {
    const float *got = (const float *)e->block + e->output.offset + first;
    uint64_t unsure = ref_fast_accept_f32(e->result, first, size, got, errors);
    const uint32_t *bits = (const uint32_t *)e->block + e->output.offset + first;
    uint32_t poisoned = 0;
    for (int i = 0; i < size; i++)
        poisoned |= bits[i] == OUTPUT_POISON;
    for (int i = 0; i < size && poisoned; i++)
        unsure |= (uint64_t)(bits[i] == OUTPUT_POISON) << i;
    return unsure;
}

/* Returns a bit for each element that the fast oracle does not accept. */
static uint64_t judge_block(const tally *t, const evidence *e, int64_t first, int size,
                            findings *found) {
    int64_t indices[REF_BLOCK];
    ref_value allowed[REF_BLOCK];
    float errors[REF_BLOCK] = {0};
    bool is_real = ref_types[e->output.dtype].kind == REF_KIND_REAL;
    uint64_t unsure = ref_can_fast_accept_f32(e->result) && !e->source->tolerance.given
                          ? accept_block(e, first, size, errors)
                          : UINT64_MAX >> (REF_BLOCK - size);
    uint64_t suspects = 0;
    int count = 0;
    for (; unsure; unsure &= unsure - 1)
        indices[count++] = first + __builtin_ctzll(unsure);
    if (count > 0)
        ref_evaluate(e->result, REF_FAST, indices, count, allowed);
    for (int i = 0; i < count; i++) {
        if (is_real && e->measured)
            errors[indices[i] - first] = (float)ref_error_in_ulps(
                e->output.dtype, &allowed[i].part[0], evidence_element(e, indices[i]).re);
        if (is_right(e, indices[i], &allowed[i], REF_FAST, &found->tolerance_used))
            continue;
        wrong_element element;
        int excuse_number = -1;
        if (t->excused > CONFIRMED_EXCUSES) {
            gather(e, indices[i], &allowed[i], &element);
            excuse_number = find_excuse(t, &element);
        }
        const excuse *rule = excuse_number >= 0 ? &t->excuses->at[excuse_number] : NULL;
        if (rule && isinf(rule->max_wrong) &&
            (!element_is_far_off(&element) || excuse_explains(rule, &element)))
            found->excused++;
        else
            suspects |= UINT64_C(1) << (indices[i] - first);
    }
    if (is_real && e->measured)
        note_errors(e, first, size, errors, found);
    return suspects;
}

static void merge_findings(findings *all, const findings *own) {
    if (own->worst_error > all->worst_error ||
        (own->worst_error == all->worst_error && own->worst_index < all->worst_index)) {
        all->worst_error = own->worst_error;
        all->worst_index = own->worst_index;
    }
    all->excused += own->excused;
    all->tolerance_used = fmax(all->tolerance_used, own->tolerance_used);
    for (int i = 0; own->bins && i < BINS; i++)
        all->bins[i] = fmaxf(all->bins[i], own->bins[i]);
}

/* Returns one word for each block, with a bit for each element that must be judged again. */
static uint64_t *find_suspects(tally *t, const evidence *e, int64_t count, findings *all) {
    _Static_assert(REF_BLOCK == 64, "a block's bits fill one word");
    uint64_t *suspects = allocate_zeroed((size_t)(count / REF_BLOCK + 1) * sizeof *suspects);
#pragma omp parallel if (count >= (e->measured ? 1 : 8) * (int64_t)PARALLEL_ELEMENTS)
    {
        findings own = {.worst_error = -1,
                        .bins = t->measures_accuracy ? allocate_zeroed(sizeof t->bins) : NULL};
#pragma omp for schedule(dynamic, SAME_BINADE / REF_BLOCK) nowait
        for (int64_t first = 0; first < count; first += REF_BLOCK)
            if (!ref_graph_stopped(e->graph))
                suspects[first / REF_BLOCK] =
                    judge_block(t, e, first,
                                count - first < REF_BLOCK ? (int)(count - first) : REF_BLOCK, &own);
#pragma omp critical
        merge_findings(all, &own);
        ref_release_thread();
        free(own.bins);
    }
    return suspects;
}

static bool is_zero(ref_number number) {
    return number.re == 0 && number.im == 0;
}

static void judge_finally(tally *t, const evidence *e, int64_t index) {
    ref_value allowed;
    wrong_element element;
    /* Nothing excuses an unwritten element, so those after the first are only counted. */
    bool is_settled = t->unwritten && is_unwritten(e, index);
    ref_evaluate(e->result, is_settled ? REF_FAST : REF_FINAL, &index, 1, &allowed);
    if (is_right(e, index, &allowed, REF_FINAL, &t->tolerance_used))
        return;
    gather(e, index, &allowed, &element);
    if (t->allows_element && !element.is_unwritten &&
        t->allows_element(t->context, index, &element))
        return;
    int excuse_number = find_excuse(t, &element);
    if (element_is_far_off(&element)) {
        t->far_off++;
        t->spoiled_zeros += is_zero(element.values[RIGHT]);
        t->sound -= !is_zero(element.values[GOT]);
        t->unexplained +=
            !excuse_explains(excuse_number < 0 ? NULL : &t->excuses->at[excuse_number], &element);
    }
    if (excuse_number >= 0) {
        t->excused_by[excuse_number]++;
        if (t->excused++ == 0)
            t->excused_failure = describe_failure(e, index, &allowed);
        return;
    }
    excuse_widen(&t->wrong, &element);
    t->unwritten |= element.is_unwritten;
    if (t->failure)
        return;
    t->failure = describe_failure(e, index, &allowed);
    t->first_unwritten = element.is_unwritten;
    t->counting_since = clock_seconds();
    memcpy(t->dtypes, element.dtypes, sizeof t->dtypes);
}

static bool is_out_of_time(const tally *t) {
    return t->failure && clock_seconds() - t->counting_since >
                             (t->far_off > 0 ? counting_seconds : long_counting_seconds);
}

static int64_t count_nonzeros(const evidence *e, int64_t count) {
    int64_t nonzeros = 0;
#pragma omp parallel for reduction(+ : nonzeros) if (count >= 8 * (int64_t)PARALLEL_ELEMENTS)
    for (int64_t i = 0; i < count; i++)
        nonzeros += !is_zero(evidence_element(e, i));
    return nonzeros;
}

/* A defect that affects one sign spoils half of the elements, so the threshold is two thirds. Right
 * zeros count only if the result should have nothing else. */
static bool is_wholly_wrong(const tally *t) {
    bool is_all_zeros = t->sound == 0 && t->spoiled_zeros == t->far_off;
    return t->unexplained > 0 &&
           t->far_off > 2 * (is_all_zeros ? t->judged - t->far_off : t->sound);
}

static double to_four_digits(double value) {
    char digits[32];
    snprintf(digits, sizeof digits, "%.4g", value);
    return strtod(digits, NULL);
}

/* The largest error that the allowed range permits, in ULP. This is needed because some bounds are
 * absolute, or in ULP of a larger term. */
static double reach_in_ulps(ref_dtype dtype, const ref_range *allowed) {
    double reach = fmax(ref_error_in_ulps(dtype, allowed, allowed->low),
                        ref_error_in_ulps(dtype, allowed, allowed->high));
    bool is_closed = isfinite(allowed->low) && isfinite(allowed->high) && reach < FLT_MAX;
    return is_closed && reach > 0.5 ? to_four_digits(reach) : 0;
}

static void keep_worst(tally *t, const evidence *e, int64_t index) {
    ref_value allowed;
    ref_evaluate(e->result, REF_FINAL, &index, 1, &allowed);
    double error =
        ref_error_in_ulps(e->output.dtype, &allowed.part[0], evidence_element(e, index).re);
    if (t->worst && error <= t->worst_error)
        return;
    t->worst_error = error;
    cJSON_Delete(t->worst);
    t->worst = describe_failure(e, index, &allowed);
    t->limit = reach_in_ulps(e->output.dtype, &allowed.part[0]);
    ref_bound bound;
    if (!ref_node_bound(e->result, &bound) || !isfinite(bound.amount))
        return;
    bool in_steps = bound.in_steps && bound.amount > 0.5;
    cJSON_AddNumberToObject(t->worst, "bound", to_four_digits(bound.amount));
    json_set_text(t->worst, "metric", "%s", in_steps ? "steps" : "ulp");
    /* A bound in steps counts from the rounded value, so it allows half a ULP more from the exact
     * one. */
    double stated = to_four_digits(bound.amount + in_steps / 2.0);
    if (t->worst_error <= stated || t->limit < stated)
        t->limit = stated;
}

static void name_defects(const tally *t, row_draft *row) {
    for (int i = 0; i < t->excuses->count; i++)
        if (t->excused_by[i] > 0)
            row_add_known(row, t->excuses->at[i].defect);
}

static void conclude(const tally *t, row_draft *row) {
    int64_t wrong = t->failure ? (int64_t)t->wrong.max_wrong : t->excused;
    char beside_known[64] = "";
    row->known_count = 0;
    if (wrong == 0) {
        row->status = STATUS_PASS;
        return;
    }
    if (t->failure && t->excused)
        snprintf(beside_known, sizeof beside_known, ", beside %" PRId64 " of a known defect",
                 t->excused);
    symptom seen = t->unwritten         ? SYMPTOM_UNWRITTEN
                   : is_wholly_wrong(t) ? SYMPTOM_WRONG_RESULT
                                        : SYMPTOM_WRONG_VALUES;
    bool is_known = !t->failure && seen == SYMPTOM_WRONG_VALUES;
    row_fail(row, seen, "%s%" PRId64 " of %" PRId64 " elements %s wrong%s%s",
             t->uncounted ? "at least " : "", wrong, t->judged, wrong == 1 ? "is" : "are",
             beside_known,
             t->unwritten && t->first_unwritten ? "; the first was never written"
             : t->unwritten                     ? "; some were never written"
             : !t->failure && !is_known
                 ? "; a known defect names them, but cannot excuse a whole wrong result"
                 : "");
    row_set_failure(row, cJSON_Duplicate(t->failure ? t->failure : t->excused_failure, true));
    if (t->uncounted)
        json_set(row->failure, "count_cut_short", cJSON_CreateTrue());
    if (t->failure)
        json_set(row->failure, "elements", excuse_to_json(&t->wrong, t->dtypes));
    if (is_known)
        name_defects(t, row);
}

void tally_values(tally *t, const evidence *e, row_draft *row) {
    int64_t count = ref_shape_size(&e->output.shape);
    findings found = {.worst_error = -1, .bins = t->bins};
    uint64_t *suspects = find_suspects(t, e, count, &found);
    int64_t far_off_before = t->far_off;
    t->judged += count;
    t->excused += found.excused;
    t->tolerance_used = fmax(t->tolerance_used, found.tolerance_used);
    for (int64_t block = 0; block <= count / REF_BLOCK && !t->uncounted; block++) {
        for (uint64_t left = suspects[block]; left && !t->uncounted; left &= left - 1) {
            t->uncounted = is_out_of_time(t) || ref_graph_stopped(e->graph);
            if (!t->uncounted)
                judge_finally(t, e, block * REF_BLOCK + __builtin_ctzll(left));
        }
    }
    free(suspects);
    t->sound += t->far_off > far_off_before ? count_nonzeros(e, count) : count;
    if (ref_graph_stopped(e->graph)) {
        row_conclude(row, STATUS_NOT_RUN, "the run was stopped");
        return;
    }
    if (found.worst_error >= 0)
        keep_worst(t, e, found.worst_index);
    conclude(t, row);
}

/* Far from 1, where f64 has most of its binades, sixteen binades are merged into one point. */
static cJSON *errors_by_binade(const float *bins) {
    cJSON *points = cJSON_CreateArray();
    float worst = 0;
    for (int i = 0; i < BINADES; i++) {
        int exponent = i + LOWEST_BINADE;
        worst = fmaxf(worst, bins[i]);
        if (worst == 0 || (abs(exponent) > 160 && exponent % 16 != 0 && i + 1 < BINADES))
            continue;
        cJSON_AddItemToArray(
            points, cJSON_CreateDoubleArray((double[]){exponent, to_four_digits(worst - 1)}, 2));
        worst = 0;
    }
    return points;
}

/* The share is rounded up, so that a failure never shows 1. */
static void report_tolerance(const tally *t, const test_case *c, row_draft *row) {
    cJSON *report = json_set(row->json, "tolerance", cJSON_CreateObject());
    text given = {0};
    tolerance_print(&given, &c->tolerance);
    json_set_text(report, "given", "%s", text_view(&given));
    if ((row->status == STATUS_PASS || row->failure) && isfinite(t->tolerance_used * 1e4))
        json_set_number(report, "used", ceil(t->tolerance_used * 1e4) / 1e4);
    text_free(&given);
}

void tally_report_errors(const tally *t, const test_case *c, row_draft *row) {
    if (c->tolerance.given)
        report_tolerance(t, c, row);
    if (!t->worst || !(row->status == STATUS_PASS || row->failure))
        return;
    json_set(row->json, "worst_ulp", cJSON_CreateNumber(to_four_digits(t->worst_error)));
    cJSON *subject = json_set(row->json, "worst_of", cJSON_CreateObject());
    json_set_text(subject, "function", "%s", case_sole_function(c));
    json_set_text(subject, "dtype", "%s", ref_types[case_dtype(c)].name);
    if (t->limit > 0)
        json_set_number(subject, "limit_ulp", t->limit);
    if (!t->measures_accuracy)
        return;
    cJSON *accuracy = json_set(row->json, "accuracy", cJSON_CreateObject());
    json_set_text(accuracy, "function", "%s", case_sole_function(c));
    json_set_text(accuracy, "dtype", "%s", ref_types[case_dtype(c)].name);
    cJSON_AddNumberToObject(accuracy, "inputs", (double)t->judged);
    json_set(accuracy, "worst", cJSON_Duplicate(t->worst, true));
    json_set(accuracy, "negative", errors_by_binade(t->bins));
    json_set(accuracy, "positive", errors_by_binade(t->bins + BINADES));
}
