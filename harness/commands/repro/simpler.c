#include "commands/repro/simpler.h"

#include "case/calls.h"
#include "case/sparse_operand.h"
#include "inputs/inputs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LITERALS = 64, MAX_NODES = 64 };

/* A copy that owns what is made for it, and borrows the rest. */
static test_case *draft_of(const test_case *c) {
    test_case *draft = memcpy(allocate_zeroed(sizeof *c), c, sizeof *c);
    draft->owned = (pointer_list){0};
    return draft;
}

/* Drops the operands that are no longer used, and frees the draft. */
static void propose(test_case *draft, pointer_list *ids) {
    char letters[MAX_LETTERS];
    int kept = 0;
    expr_letters(draft->root, letters);
    for (int i = 0; i < draft->operand_count; i++)
        if (strchr(letters, draft->operands[i].letter))
            draft->operands[kept++] = draft->operands[i];
    draft->operand_count = kept;
    text id = {0};
    case_print(&id, draft);
    list_add(ids, text_take(&id));
    case_free(draft);
}

static expr *copy_replacing(pointer_list *owner, const expr *e, const expr *old,
                            const expr *replacement) {
    const expr *model = e == old ? replacement : e;
    expr *copy = expr_new(owner, model->kind, 0);
    *copy = *model;
    copy->first = copy->last = copy->next = NULL;
    copy->keyword = e->keyword;
    for (const expr *item = model->first; item; item = item->next)
        expr_append(copy, copy_replacing(owner, item, e == old ? NULL : old, replacement));
    return copy;
}

static test_case *draft_replacing(const test_case *c, const expr *old, const expr *replacement) {
    test_case *draft = draft_of(c);
    draft->root = copy_replacing(&draft->owned, c->root, old, replacement);
    return draft;
}

static bool computes(const expr *e) {
    return e->kind == EXPR_CALL || e->kind == EXPR_INDEX;
}

/* Parents come before their items. */
static void list_nodes(const expr *e, const expr **nodes, int *count) {
    if (computes(e) && *count < MAX_NODES)
        nodes[(*count)++] = e;
    for (const expr *item = e->first; item; item = item->next)
        if (!item->keyword || !same_string(item->keyword, "equals"))
            list_nodes(item, nodes, count);
}

static void simplify_expression(const test_case *c, pointer_list *ids) {
    const expr *nodes[MAX_NODES];
    int count = 0;
    list_nodes(c->root, nodes, &count);
    for (int i = count - 1; i >= 0; i--)
        if (nodes[i] != c->root)
            propose(draft_replacing(c, c->root, nodes[i]), ids);
    for (int i = 0; i < count; i++)
        for (const expr *item = nodes[i]->first; item && nodes[i] != c->root; item = item->next)
            if (computes(item) || item->kind == EXPR_OPERAND)
                propose(draft_replacing(c, nodes[i], item), ids);
}

static void simplify_options(const test_case *c, pointer_list *ids) {
    static const int widths[] = {0, 2, 4};
    test_case *draft;
    if (c->index_bits || c->hot_cache) {
        draft = draft_of(c);
        draft->index_bits = 0;
        draft->hot_cache = false;
        propose(draft, ids);
    }
    for (size_t i = 0; i < COUNT_OF(widths) && widths[i] < c->width; i++) {
        (draft = draft_of(c))->width = widths[i];
        propose(draft, ids);
    }
    /* Try the driver's built-in, whose kernel is a few lines and has none of libassay's code. */
    if (!c->builtin && case_sole_function(c)) {
        (draft = draft_of(c))->builtin = true;
        propose(draft, ids);
    }
    for (int i = 0; i < c->operand_count * LAYOUT_COUNT; i++) {
        if (c->operands[i / LAYOUT_COUNT].layouts >> i % LAYOUT_COUNT & 1) {
            (draft = draft_of(c))->operands[i / LAYOUT_COUNT].layouts ^= 1U << i % LAYOUT_COUNT;
            propose(draft, ids);
        }
    }
}

static void *make_literal(test_case *draft, operand *o) {
    void *elements = list_add(
        &draft->owned,
        allocate_zeroed((size_t)(ref_shape_size(&o->shape) * ref_types[o->dtype].size) + 1));
    o->given = elements;
    o->path = NULL;
    o->values = VALUES_UNIFORM;
    return elements;
}

static ref_number element_of(const operand *o, uint64_t seed, int64_t index) {
    generator values = generator_for(o, seed);
    return o->given                    ? ref_load(o->dtype, o->given, index)
           : o->values == VALUES_EVERY ? ref_load(o->dtype, &(uint64_t){(uint64_t)index}, 0)
                                       : generate(&values, index);
}

/* Every extent equal to cut[0] is cut, so that the operands still fit each other. With
 * `keeps_values`, what is left of the operand becomes a literal. False if that would be too
 * long. */
static bool cut_operand(test_case *draft, operand *o, uint64_t seed, const int64_t cut[3],
                        bool keeps_values) {
    const operand old = *o;
    if (o->matrix) {
        o->matrix =
            memcpy(list_add_new(&draft->owned, sizeof *o->matrix), old.matrix, sizeof *o->matrix);
        o->matrix->rows = o->matrix->rows == cut[0] ? cut[2] : o->matrix->rows;
        o->matrix->columns = o->matrix->columns == cut[0] ? cut[2] : o->matrix->columns;
        return !keeps_values;
    }
    for (int d = 0; d < o->shape.rank; d++)
        o->shape.extent[d] = old.shape.extent[d] == cut[0] ? cut[2] : old.shape.extent[d];
    int64_t size = ref_shape_size(&o->shape);
    if (ref_shape_equal(&o->shape, &old.shape) || (!keeps_values && !old.given))
        return true;
    if (size * 24 > MAX_CASE_BYTES / 2)
        return false;
    void *elements = make_literal(draft, o);
    for (int64_t i = 0; i < size; i++) {
        int64_t from = 0, stride = 1, rest = i;
        for (int d = o->shape.rank - 1; d >= 0;
             stride *= old.shape.extent[d], rest /= o->shape.extent[d--])
            from +=
                (rest % o->shape.extent[d] + (old.shape.extent[d] == cut[0] ? cut[1] : 0)) * stride;
        ref_store(o->dtype, elements, i, element_of(&old, seed, from));
    }
    return true;
}

/* `cut` is the extent, and the start and length of what is kept. */
static void propose_cut(const test_case *c, uint64_t seed, const int64_t cut[3], bool keeps_values,
                        pointer_list *ids) {
    test_case *draft = draft_of(c);
    bool fits = cut[2] > 0 && cut[2] < cut[0];
    for (int i = 0; i < c->operand_count && fits; i++)
        fits = cut_operand(draft, &draft->operands[i], seed, cut, keeps_values);
    if (fits)
        propose(draft, ids);
    else
        case_free(draft);
}

static void simplify_extent(const test_case *c, uint64_t seed, int64_t extent, pointer_list *ids) {
    for (int64_t length = 1; length < 4; length++)
        propose_cut(c, seed, (int64_t[]){extent, 0, length}, false, ids);
    for (int64_t less = extent / 2; less > 0; less /= 2) {
        propose_cut(c, seed, (int64_t[]){extent, 0, extent - less}, false, ids);
        propose_cut(c, seed, (int64_t[]){extent, 0, extent - less}, true, ids);
        propose_cut(c, seed, (int64_t[]){extent, less, extent - less}, true, ids);
    }
}

static double rounded_to_digits(double value, int digits) {
    char spelled[40];
    snprintf(spelled, sizeof spelled, "%.*g", digits, value);
    return strtod(spelled, NULL);
}

/* With 0 digits the elements become 1, and with -1 they become 0. */
static void propose_plainer(const test_case *c, uint64_t seed, int which, int64_t first,
                            int64_t count, int digits, pointer_list *ids) {
    test_case *draft = draft_of(c);
    operand *o = &draft->operands[which];
    void *elements = make_literal(draft, o);
    for (int64_t i = 0; i < ref_shape_size(&o->shape); i++) {
        ref_number x = element_of(&c->operands[which], seed, i);
        bool chosen = i >= first && i < first + count &&
                      !(x.re == 0 && !signbit(x.re) && x.im == 0) && !(x.re == 1 && x.im == 0);
        if (chosen && digits <= 0)
            x = (ref_number){x.kind, digits + 1, digits + 1, 0};
        else if (chosen)
            x = (ref_number){x.kind, x.integer, rounded_to_digits(x.re, digits),
                             rounded_to_digits(x.im, digits)};
        ref_store(o->dtype, elements, i, x);
    }
    propose(draft, ids);
}

static void simplify_values(const test_case *c, uint64_t seed, int which, pointer_list *ids) {
    static const value_set plain[] = {VALUES_ONES, VALUES_SPIKE, VALUES_ZEROS, VALUES_INTEGERS};
    static const int digits[] = {0, -1, 1, 2, 3, 5, 7, 10, 13};
    const operand *o = &c->operands[which];
    int64_t size = ref_shape_size(&o->shape);
    if (o->matrix)
        return;
    for (size_t i = 0;
         size > MAX_LITERALS && i < COUNT_OF(plain) && (o->given || o->values != plain[i]); i++) {
        test_case *draft = draft_of(c);
        draft->operands[which] =
            (operand){o->letter, o->dtype, o->shape, o->layouts, .values = plain[i]};
        propose(draft, ids);
    }
    if (size == 0 || size > MAX_LITERALS)
        return;
    propose_plainer(c, seed, which, 0, size, 0, ids);
    propose_plainer(c, seed, which, 0, 0, 0, ids);
    for (int64_t i = 0; i < size && o->given; i++)
        for (size_t k = 0; k < COUNT_OF(digits); k++)
            propose_plainer(c, seed, which, i, 1, digits[k], ids);
}

void simpler_cases(const test_case *c, uint64_t seed, pointer_list *ids) {
    simplify_expression(c, ids);
    simplify_options(c, ids);
    for (const operand *o = c->operands; o < c->operands + c->operand_count; o++) {
        ref_shape shape =
            o->matrix ? (ref_shape){2, {o->matrix->rows, o->matrix->columns}} : o->shape;
        for (int d = 0; d < shape.rank && !operand_is_hidden(o); d++)
            simplify_extent(c, seed, shape.extent[d], ids);
    }
    for (int i = 0; i < c->operand_count; i++)
        simplify_values(c, seed, i, ids);
}

/* Proposes the case on the inputs of only `lanes` elements from `first` on, followed by element
 * `last` unless that is -1. */
static void propose_elements(const evidence *e, int64_t first, int lanes, int64_t last,
                             pointer_list *ids) {
    test_case *draft = draft_of(e->source);
    int count = lanes + (last >= 0);
    bool traced = first + lanes <= ref_shape_size(&e->output.shape) &&
                  !find_call_with(draft->root, GIVES_SPARSE);
    for (int n = 0; n < draft->operand_count && traced; n++) {
        operand *o = &draft->operands[n];
        o->shape = (ref_shape){count > 1, {count}};
        o->layouts = 0;
        void *elements = make_literal(draft, o);
        ref_number value;
        for (int i = 0;
             i < count && (traced &= evidence_input(e, n, i < lanes ? first + i : last, &value));
             i++)
            ref_store(o->dtype, elements, i, value);
    }
    if (traced)
        propose(draft, ids);
    else
        case_free(draft);
}

/* A part of the expression becomes an operand, with its right values if they are few. */
static void propose_without(const evidence *e, const ref_profile *profile, uint64_t seed,
                            const expr *part, pointer_list *ids) {
    const char *letter = "abcdefghijklmnopqrstuvwxyz";
    while (*letter && case_operand(e->source, *letter))
        letter++;
    binding bound = {or_stop(ref_graph_new(profile)), e->storage, .seed = seed};
    ref_node *node = *letter && !gives_tuple(part) && !gives_sparse(part)
                         ? case_bind(e->source, part, &bound)
                         : NULL;
    for (int literal = 1; literal >= 0 && node; literal--) {
        int64_t size = ref_shape_size(ref_node_shape(node));
        if (literal && (size == 0 || size > MAX_LITERALS || !ref_prepare(bound.graph)))
            continue;
        const char name[] = {*letter, '\0'};
        test_case *draft = draft_replacing(e->source, part, &(expr){EXPR_OPERAND, .name = name});
        operand *o = &draft->operands[draft->operand_count++];
        *o = (operand){*letter, ref_node_dtype(node), .shape = *ref_node_shape(node)};
        void *elements = literal ? make_literal(draft, o) : NULL;
        for (int64_t i = 0; elements && i < size; i++) {
            ref_value value;
            ref_evaluate(node, REF_FAST, &i, 1, &value);
            ref_store(o->dtype, elements, i, ref_right_value(o->dtype, &value));
        }
        propose(draft, ids);
    }
    ref_graph_free(bound.graph);
}

void simpler_from_evidence(const evidence *e, const ref_profile *profile, uint64_t seed,
                           int64_t index, pointer_list *ids) {
    const expr *nodes[MAX_NODES];
    int count = 0, width = e->source->width;
    if (index >= 0)
        propose_elements(e, index, 1, -1, ids);
    for (int lane = 0; index >= 0 && lane < width &&
                       index - index % width + lane < ref_shape_size(&e->output.shape);
         lane++)
        propose_elements(e, index, 1, index - index % width + lane, ids);
    for (int lanes = width > 1 ? width : 4; index >= 0 && lanes <= MAX_LITERALS; lanes *= 4)
        propose_elements(e, index - index % lanes, lanes, -1, ids);
    list_nodes(e->source->root, nodes, &count);
    for (int i = 0; i < count; i++)
        if (nodes[i] != e->source->root)
            propose_without(e, profile, seed, nodes[i], ids);
}
