#include "judge/allowance.h"

#include "case/calls.h"
#include "judge/any_order.h"
#include "judge/bounds.h"

#include <float.h>
#include <math.h>
#include <reference/operations.h>
#include <stdlib.h>
#include <string.h>

/* A library that returns a narrower dtype has also rounded the arguments to it, and summed in it. A
 * sum may then be off by NARROWER_SUM_EPSILONS of that dtype's epsilons, relative to the magnitudes
 * of its terms, but never by more than largest_sum_share. */
enum { NARROWER_ARITHMETIC_ULP = 2, NARROWER_SUM_EPSILONS = 64 };
static const double largest_sum_share = 0x1p-8;

/* The largest figure that any entry gives. */
static double allowed(const allowance *a, leniency kind) {
    double most = 0;
    for (int i = 0; i < a->count; i++)
        most = fmax(most, a->entries[i]->allows[kind]);
    return most;
}

static int digits_of(ref_dtype dtype) {
    return ref_types[ref_types[dtype].part].digits;
}

static double epsilon_of(ref_dtype dtype) {
    return ldexp(1, 1 - digits_of(dtype));
}

/* ---- Wider bounds ---- */

typedef struct {
    const allowance *a;
    device_rules own;
    ref_dtype narrow;   /* the real dtype in which the library may compute, or REF_NO_DTYPE */
    bool gave_narrower; /* its result has the dtype `narrow`, and should have a wider one */
    bool flushes_inputs;
} wider_rules;

static bool is_half(ref_dtype dtype) {
    return dtype != REF_NO_DTYPE && ref_is_narrow_float(dtype);
}

/* The 16-bit dtype that some call in the case returns, if any. A 16-bit operand that is only
 * widened does not count. */
static ref_dtype half_dtype_in(const expr *e) {
    ref_dtype dtype = e->kind == EXPR_CALL ? e->type.dtype : REF_NO_DTYPE;
    for (const expr *item = e->first; item && !is_half(dtype); item = item->next)
        dtype = is_operator_meaning(item) ? REF_NO_DTYPE : half_dtype_in(item);
    return is_half(dtype) ? dtype : REF_NO_DTYPE;
}

/* The function's loosest whole-domain bound in any table, in ULP from the exact value; 0 if no
 * table has one. */
static double loosest_bound(const cJSON *bounds, const char *function, ref_dtype dtype) {
    double loosest = 0;
    const cJSON *table;
    cJSON_ArrayForEach(table, json_get(bounds, "tables")) {
        const cJSON *entry = json_get(json_get(json_get(table, "bounds"), function),
                                      ref_types[is_half(dtype) ? REF_F16 : dtype].name);
        if (cJSON_IsNumber(entry))
            loosest = fmax(loosest, entry->valuedouble + json_is(table, "metric", "steps") / 2.0);
    }
    return loosest;
}

static void widen(ref_bound *bound, double amount, const char *source) {
    if (amount > bound->amount)
        *bound = (ref_bound){.amount = amount, .source = source, .is_rough = bound->is_rough};
}

static bool find_wider_bound(const void *context, const char *function, ref_dtype dtype,
                             ref_bound *bound) {
    static const char vendors[] = "the loosest that a vendor publishes",
                      own[] = "assay's own, for another library";
    const wider_rules *w = context;
    if (!w->own.profile.find_bound(w->own.profile.context, function, dtype, bound))
        return false;
    /* The oracle computes a 16-bit step in f32. */
    bool is_narrow = w->gave_narrower ? digits_of(w->narrow) < digits_of(dtype)
                                      : w->narrow != REF_NO_DTYPE && dtype == REF_F32;
    double scale = is_narrow ? epsilon_of(w->narrow) / epsilon_of(dtype) : 1;
    if (ref_types[dtype].kind == REF_KIND_COMPLEX) {
        double times = allowed(w->a, ALLOWS_COMPLEX_TIMES);
        bound->is_rough = times > 0;
        widen(bound, bound->amount * fmax(1, times) * (w->gave_narrower ? scale : 1), own);
    } else if (bound->amount <= 0.5) {
        widen(bound, allowed(w->a, ALLOWS_ARITHMETIC_ULP), own);
        if (is_narrow)
            widen(bound,
                  scale * (w->gave_narrower ? NARROWER_ARITHMETIC_ULP
                                            : allowed(w->a, ALLOWS_HALF_ARITHMETIC_ULP)),
                  own);
    } else {
        if (allowed(w->a, ALLOWS_VENDOR_BOUNDS) > 0)
            widen(bound, loosest_bound(w->a->bounds, function, dtype), vendors);
        if (is_narrow)
            widen(bound, scale * fmax(1, loosest_bound(w->a->bounds, function, w->narrow)),
                  vendors);
    }
    return true;
}

/* The profile points to `w`, which must not move. */
static ref_profile wider_profile(wider_rules *w, const allowance *a, const evidence *e) {
    *w = (wider_rules){a, .narrow = REF_NO_DTYPE,
                       .flushes_inputs = allowed(a, ALLOWS_FLUSHED_INPUTS) > 0};
    rules_for_device(&w->own, a->bounds, a->device->details, false);
    w->gave_narrower = a->given_dtype != REF_NO_DTYPE &&
                       ref_types[a->given_dtype].kind >= REF_KIND_REAL &&
                       digits_of(a->given_dtype) < digits_of(e->output.dtype);
    if (w->gave_narrower)
        w->narrow = ref_types[a->given_dtype].part;
    else if (allowed(a, ALLOWS_HALF_FUNCTIONS) > 0)
        w->narrow = half_dtype_in(e->source->root);
    ref_profile profile = w->own.profile;
    profile.find_bound = find_wider_bound;
    profile.context = w;
    profile.flushes_f32 = profile.flushes_f64 = allowed(a, ALLOWS_FLUSHING) > 0;
    profile.extra_sum_error = allowed(a, ALLOWS_SUM_SHARE);
    if (is_half(w->narrow) && profile.extra_sum_error > 0)
        profile.product_roundoff = epsilon_of(w->narrow) / 2;
    profile.rounds_whole_sums = w->gave_narrower;
    if (w->gave_narrower)
        profile.extra_sum_error =
            fmax(profile.extra_sum_error,
                 fmin(NARROWER_SUM_EPSILONS * epsilon_of(w->narrow), largest_sum_share));
    return profile;
}

/* ---- Inputs as the library sees them ---- */

static double flushed_part(double value, ref_dtype part) {
    return fabs(value) < ref_types[part].smallest_normal ? copysign(0, value) : value;
}

/* An input as the library sees it: with subnormals flushed, or an integer rounded to the float in
 * which the library computes. */
static ref_number as_seen(const wider_rules *w, ref_number x, ref_dtype dtype) {
    ref_dtype part = ref_types[dtype].part;
    if (x.kind == REF_KIND_INTEGER && w->gave_narrower) {
        double rounded = ref_round(w->narrow, (long double)x.integer);
        ref_number whole = {x.kind, isfinite(rounded) ? (ref_int)rounded : x.integer, rounded, 0};
        return ref_number_fits(whole, dtype) ? whole : x;
    }
    bool keeps = part == REF_F64
                     ? w->a->device->has_f64_subnormals
                     : ref_types[part].smallest_normal != ref_types[REF_F32].smallest_normal;
    return keeps || !w->flushes_inputs
               ? x
               : (ref_number){x.kind, 0, flushed_part(x.re, part), flushed_part(x.im, part)};
}

static bool differs(ref_number a, ref_number b) {
    return a.integer != b.integer || islessgreater(a.re, b.re) || islessgreater(a.im, b.im);
}

/* Fills `storage` with the inputs as the library sees them. An operand that changes is copied
 * first, and `copies` owns the copy. Returns whether any changed. */
static bool see_inputs(const wider_rules *w, const evidence *e, void **storage,
                       pointer_list *copies) {
    for (int n = 0; n < e->source->operand_count && (w->flushes_inputs || w->gave_narrower); n++) {
        const operand *o = &e->source->operands[n];
        placement place = place_array(o->dtype, &o->shape, o->layouts);
        size_t bytes = placement_bytes(&place);
        storage[n] = e->storage[n];
        for (int64_t i = 0, count = ref_shape_size(&o->shape); i < count; i++) {
            int64_t at = placement_locate(&place, i);
            ref_number x = ref_load(o->dtype, storage[n], at), seen = as_seen(w, x, o->dtype);
            if (!differs(x, seen))
                continue;
            if (storage[n] == e->storage[n])
                storage[n] = list_add(copies, memcpy(allocate_zeroed(bytes), e->storage[n], bytes));
            ref_store(o->dtype, storage[n], at, seen);
        }
    }
    return copies->count > 0;
}

bool allowance_explains_shape(const allowance *a, const evidence *e, const ref_shape *shape) {
    void *storage[MAX_OPERANDS];
    pointer_list copies = {0};
    wider_rules rules;
    ref_profile profile = wider_profile(&rules, a, e);
    if (!see_inputs(&rules, e, storage, &copies))
        return false;
    binding bound = {or_stop(ref_graph_new(&profile)), storage, a->seed, .member = e->member};
    const ref_node *result = case_bind(e->source, e->source->computed, &bound);
    bool explains = result && ref_shape_equal(ref_node_shape(result), shape);
    ref_graph_free(bound.graph);
    list_free(&copies);
    return explains;
}

/* ---- Single elements ---- */

/* The call that an entry is about, and its arguments broadcast to the shape of the case's result.
 * For a reduction, the only argument is the largest magnitude among each element's terms. */
typedef struct {
    const advisory_entry *entry;
    operation_id op;
    int count;
    ref_node *arguments[THIRD + 1];
} subject;

typedef struct {
    const evidence *e;
    ref_dtype narrower; /* the dtype that the library gave, if narrower than the right one */
    ref_node *as_seen;  /* the result of the inputs as the library sees them, or NULL */
    bool *in_order;     /* for each element, whether an allowed order gives it; or NULL */
    int count;
    subject subjects[MAX_ALLOWANCES];
} allowance_state;

static bool maps_elements(const expr *e) {
    return has_trait(e, ELEMENTWISE) && has_trait(e, READS_LAZILY);
}

/* The call that the entry names, or NULL. The search passes only through functions and casts, since
 * past any other call an element of the result no longer matches one element of the call's. */
static const call *find_call(const expr *e, const advisory_entry *entry) {
    if (e->call && (!entry->calls.count || list_has_string(&entry->calls, e->name)))
        return e->call;
    const call *found = NULL;
    for (const expr *item = maps_elements(e) ? e->first : NULL; item && !found; item = item->next)
        found = find_call(item, entry);
    return found;
}

static ref_node *bind_argument(const evidence *e, const call *c, int n, binding *bound) {
    const expr *argument = c->arrays[n];
    ref_node *node = argument->kind == EXPR_NUMBER
                         ? ref_full(bound->graph, REF_NO_DTYPE, &(ref_shape){0}, argument->number)
                         : case_bind(e->source, argument, bound);
    ref_shape axes;
    if (c->op->traits & REDUCES)
        node = ref_reduce("max", ref_map("abs", (ref_node * [THIRD + 1]){node}),
                          call_list(c, "axis", &axes), call_flag(c, "keepdims"), REF_NO_DTYPE);
    return ref_broadcast(node, &e->output.shape);
}

static void add_subject(allowance_state *f, const advisory_entry *entry, binding *bound) {
    bool is_for_elements = entry->elements.count || entry->allows[ALLOWS_ABSOLUTE_EPSILONS] > 0 ||
                           entry->allows[ALLOWS_ROUNDED_MEAN] > 0;
    const call *c = is_for_elements ? find_call(f->e->source->root, entry) : NULL;
    if (!c)
        return;
    subject *s = &f->subjects[f->count++];
    s->entry = entry;
    s->op = c->op->id;
    bool has_arguments = maps_elements(c->source) || c->op->traits & REDUCES;
    while (has_arguments && s->count < c->array_count && s->count <= THIRD &&
           (s->arguments[s->count] = bind_argument(f->e, c, s->count, bound)))
        s->count++;
}

/* A complex argument counts as the "part" that the entry names, or else as its larger one. */
static ref_number size_of(const subject *s, ref_number z) {
    double re = s->entry->part == IMAGINARY_PART ? 0 : z.re;
    double im = s->entry->part == REAL_PART ? 0 : z.im;
    return (ref_number){REF_KIND_REAL, 0, fmax(fabs(re), fabs(im)), 0};
}

/* Fills in the element's arguments. Returns whether all are finite and the first is not zero, in
 * which case none of the standard's special cases applies. */
static bool take_arguments(const subject *s, int64_t index, wrong_element *element) {
    bool is_ordinary = s->count > 0;
    for (int n = FIRST; n <= THIRD; n++) {
        element->has[n] = n < s->count;
        if (!element->has[n])
            continue;
        ref_value value;
        ref_evaluate(s->arguments[n], REF_FINAL, &index, 1, &value);
        ref_number x = ref_right_value(ref_node_dtype(s->arguments[n]), &value);
        is_ordinary &= isfinite(x.re) && isfinite(x.im) && (n > FIRST || x.re != 0 || x.im != 0);
        element->values[n] = x.kind == REF_KIND_COMPLEX ? size_of(s, x) : x;
    }
    return is_ordinary;
}

/* A mean that is off by d adds d^2 to the variance, and a running mean also moves it by d times the
 * deviation. Neither can halve the variance. */
static bool follows_from_rounded_mean(const subject *s, const wrong_element *element) {
    double power = s->op == OP_std ? 2 : 1;
    double got = pow(element->values[GOT].re, power), right = pow(element->values[RIGHT].re, power);
    double d = element->values[FIRST].re * epsilon_of(element->dtypes[GOT]);
    return element->values[GOT].re >= 0 && isfinite(got) && got >= right / 2 &&
           fabs(got - right) <= d * (d + 2 * sqrt(right));
}

static bool subject_allows(const subject *s, int64_t index, wrong_element element) {
    bool is_ordinary = take_arguments(s, index, &element);
    const ref_number *got = &element.values[GOT], *right = &element.values[RIGHT];
    if (!is_ordinary && s->entry->allows[ALLOWS_SPECIAL_ARGUMENTS] == 0 && s->count > 0)
        return false;
    bool allows_element = s->entry->allows[ALLOWS_ROUNDED_MEAN] > 0 && is_ordinary &&
                          follows_from_rounded_mean(s, &element);
    allows_element |= hypot(got->re - right->re, got->im - right->im) <
                      s->entry->allows[ALLOWS_ABSOLUTE_EPSILONS] * epsilon_of(element.dtypes[GOT]);
    const excuse *rule;
    LIST_EACH (rule, s->entry->elements)
        allows_element |= excuse_covers(rule, &element);
    return allows_element;
}

static bool is_rounding_of(double got, double right, ref_dtype dtype) {
    double rounded = ref_round(dtype, right);
    return got == rounded || (isnan(got) && isnan(rounded) && !isnan(right));
}

static bool allows_element(void *context, int64_t index, const wrong_element *element) {
    const allowance_state *f = context;
    const ref_number *got = &element->values[GOT], *right = &element->values[RIGHT];
    if (f->in_order && f->in_order[index])
        return true;
    if (f->narrower != REF_NO_DTYPE && element->error > 0 &&
        is_rounding_of(got->re, right->re, f->narrower) &&
        got->im == ref_round(f->narrower, right->im))
        return true;
    if (f->as_seen) {
        ref_value value;
        ref_evaluate(f->as_seen, REF_FINAL, &index, 1, &value);
        if (ref_accepts(f->e->output.dtype, &value, *got))
            return true;
    }
    for (int i = 0; i < f->count; i++)
        if (subject_allows(&f->subjects[i], index, *element))
            return true;
    return false;
}

static ref_node *bind_alike(const evidence *e, binding *bound) {
    ref_node *result = case_bind(e->source, e->source->computed, bound);
    return result && ref_shape_equal(ref_node_shape(result), &e->output.shape) &&
                   ref_prepare(bound->graph)
               ? result
               : NULL;
}

double allowance_judge(const allowance *a, const evidence *e, tally *counts, row_draft *verdict) {
    wider_rules rules;
    ref_profile profile = wider_profile(&rules, a, e);
    void *seen[MAX_OPERANDS];
    pointer_list copies = {0};
    binding wide = {or_stop(ref_graph_new(&profile)), e->storage, a->seed, .member = e->member};
    binding as_library_sees = {or_stop(ref_graph_new(&profile)), seen, a->seed,
                               .member = e->member};
    binding parts = {or_stop(ref_graph_new(&rules.own.profile)), e->storage, a->seed, .member = 0};

    allowance_state *f = allocate_zeroed(sizeof *f);
    f->e = e;
    f->narrower = rules.gave_narrower ? rules.narrow : REF_NO_DTYPE;
    if (see_inputs(&rules, e, seen, &copies))
        f->as_seen = bind_alike(e, &as_library_sees);
    open_order order = {allowed(a, ALLOWS_TIES) > 0, allowed(a, ALLOWS_NAN_AND_ZEROS) > 0,
                        rules.flushes_inputs, allowed(a, ALLOWS_WRITES) > 0};
    f->in_order = any_order_judge(e, &parts, order);
    for (int i = 0; i < a->count; i++)
        add_subject(f, a->entries[i], &parts);

    /* The wider bounds can make an index uncertain. In that case the strict bounds are kept. */
    evidence again = *e;
    ref_node *result = bind_alike(e, &wide);
    if (result) {
        again.graph = wide.graph;
        again.result = result;
    }
    counts->allows_element = allows_element;
    counts->context = f;
    if (ref_prepare(parts.graph) && ref_prepare(again.graph))
        tally_values(counts, &again, verdict);
    counts->allows_element = NULL;
    /* In a sum that cancels, an allowance relative to the terms' magnitudes can hide a large error.
     * A nonzero value here makes the exact twin run. */
    double hidden_error =
        fmax(ref_graph_hidden_error(again.graph),
             profile.extra_sum_error > 0 && find_call_with(e->source->root, SUMS) ? DBL_MIN : 0);

    ref_graph_free(wide.graph);
    ref_graph_free(as_library_sees.graph);
    ref_graph_free(parts.graph);
    list_free(&copies);
    free(f->in_order);
    free(f);
    return hidden_error;
}
