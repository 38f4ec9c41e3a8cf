#include "fast/columns.h"

#include <float.h>
#include <string.h>

/* Each level keeps some columns on a thread's stack. */
enum { MAX_DEPTH = 16 };

static bool is_plain_type(const ref_graph *graph, ref_dtype dtype) {
    return ref_types[dtype].kind != REF_KIND_COMPLEX && !graph_flushes(graph, dtype) &&
           !graph_casts_flush(graph, dtype);
}

bool column_can_cast(const ref_node *node) {
    if (node->kind != NODE_CAST)
        return false;
    ref_dtype from = node->arguments[0]->dtype, to = node->dtype;
    return is_plain_type(node->graph, from) && is_plain_type(node->graph, to) &&
           (is_whole_type(from) || !is_whole_type(to) || to == REF_BOOL);
}

static column_fitness fitness_of_function(const application *how) {
    const function_row *row = how->row;
    if (how->dialect != REF_LIBRARY || how->flushes || row->flags & (SELECTS | ROUGH_HOST))
        return COLUMN_UNFIT;
    if (is_whole_type(how->dtype))
        return row->integer && !row->whole && !(row->flags & NO_NEGATIVE_SECOND) ? COLUMN_EXACT
                                                                                 : COLUMN_UNFIT;
    if (row->special || (how->dtype != REF_F32 && how->dtype != REF_F64))
        return COLUMN_UNFIT;
    if (row->basic)
        return !function_rounds(row) || how->bound.amount <= 0.5 ? COLUMN_EXACT : COLUMN_UNFIT;
    /* Rounding the host's value again may miss the nearest f32, so the bound must allow more than
     * that. */
    return row->host1 && how->dtype == REF_F32 && how->bound.amount >= 1 &&
                   how->bound.from >= how->bound.to
               ? COLUMN_ROUGH
               : COLUMN_UNFIT;
}

static column_fitness fitness_within(const ref_node *node, int depth) {
    bool is_source = node->kind == NODE_INPUT || node->kind == NODE_CONSTANT ||
                     node->kind == NODE_INDEX || node->kind == NODE_DRAW;
    if (depth > MAX_DEPTH || node->undefined || !is_plain_type(node->graph, node->dtype))
        return COLUMN_UNFIT;
    bool moves = node->kind == NODE_VIEW || node->kind == NODE_PICK;
    column_fitness fitness = node->kind == NODE_MAP ? fitness_of_function(&node->how)
                             : is_source || moves || column_can_cast(node) ? COLUMN_EXACT
                                                                           : COLUMN_UNFIT;
    for (int n = 0; n < node->argument_count && fitness != COLUMN_UNFIT; n++) {
        column_fitness own = fitness_within(node->arguments[n], depth + 1);
        fitness = own < fitness ? own : fitness;
    }
    return fitness;
}

column_fitness column_fitness_of(const ref_node *node) {
    return fitness_within(node, 0);
}

static bool all_within(const column *values, int count, double largest) {
    int within = 1;
    for (int i = 0; i < count; i++)
        within &= fabs(values->real[i]) <= largest;
    return within;
}

/* Shifted into a float, an f16's bits give its value except for the exponent's bias. The patterns
 * of infinity and NaN then give numbers past the largest f16. */
static double from_16_bits(ref_dtype dtype, uint32_t bits) {
    float value;
    bits = dtype == REF_BF16 ? bits << 16 : (bits & 0x8000) << 16 | (bits & 0x7fff) << 13;
    memcpy(&value, &bits, sizeof value);
    return dtype == REF_BF16 ? value : (double)value * 0x1p112;
}

#define GATHER(type, member)                                                                       \
    for (int i = 0; i < count; i++)                                                                \
        values->member[i] = ((const type *)elements)[places[i]];                                   \
    break

bool column_load(ref_dtype dtype, const void *elements, const int64_t *places, int count,
                 column *values) {
    /* NOLINTBEGIN(bugprone-signed-char-misuse): an i8 is a number */
    /* clang-format off */
    switch (dtype) {
    case REF_BOOL:
    case REF_U8: GATHER(uint8_t, whole);
    case REF_I8: GATHER(int8_t, whole);
    case REF_U16: GATHER(uint16_t, whole);
    case REF_I16: GATHER(int16_t, whole);
    case REF_U32: GATHER(uint32_t, whole);
    case REF_I32: GATHER(int32_t, whole);
    case REF_U64:
    case REF_I64: GATHER(int64_t, whole);
    case REF_F32: GATHER(float, real);
    case REF_F64: GATHER(double, real);
    case REF_F16:
    case REF_BF16:
        for (int i = 0; i < count; i++)
            values->real[i] = from_16_bits(dtype, ((const uint16_t *)elements)[places[i]]);
        break;
    default:
        for (int i = 0; i < count; i++)
            values->real[i] = ref_load(dtype, elements, places[i]).re;
    }
    /* clang-format on */
    /* NOLINTEND(bugprone-signed-char-misuse) */
    return is_whole_type(dtype) || all_within(values, count, ref_types[dtype].largest);
}

/* Rounds, with ties to even, by adding a double whose last place is the value's last place in the
 * narrow type. */
static double to_narrow(const ref_type *type, double value) {
    double anchor = fabs(value) > type->smallest_normal ? fabs(value) : type->smallest_normal;
    uint64_t bits;
    memcpy(&bits, &anchor, sizeof bits);
    bits = ((bits >> 52) + (uint64_t)(DBL_MANT_DIG - type->digits)) << 52;
    memcpy(&anchor, &bits, sizeof anchor);
    return copysign(fabs(value) + anchor - anchor, value);
}

static bool round_all(ref_dtype dtype, int count, column *values) {
    const ref_type *type = &ref_types[dtype];
    if (!all_within(values, count, type->largest))
        return false;
    for (int i = 0; i < count && dtype == REF_F32; i++)
        values->real[i] = (float)values->real[i];
    for (int i = 0; i < count && ref_is_narrow_float(dtype); i++)
        values->real[i] = to_narrow(type, values->real[i]);
    return true;
}

static void wrap_all(ref_dtype dtype, int count, column *values) {
    int unused_bits = 64 - 8 * ref_types[dtype].size;
    bool is_unsigned = ref_types[dtype].is_unsigned;
    for (int i = 0; i < count && unused_bits > 0; i++) {
        uint64_t top = (uint64_t)values->whole[i] << unused_bits;
        values->whole[i] =
            is_unsigned ? (int64_t)(top >> unused_bits) : (int64_t)top >> unused_bits;
    }
}

bool column_cast(ref_dtype from, ref_dtype to, int count, column *values) {
    if (to == REF_BOOL) {
        for (int i = 0; i < count; i++)
            values->whole[i] = is_whole_type(from) ? values->whole[i] != 0 : values->real[i] != 0;
        return true;
    }
    if (is_whole_type(to)) {
        wrap_all(to, count, values);
        return true;
    }
    for (int i = 0; i < count && is_whole_type(from); i++) {
        ref_int value = widened(from, values->whole[i]);
        if (value > INT64_C(1) << DBL_MANT_DIG || value < -(INT64_C(1) << DBL_MANT_DIG))
            return false; /* it would be rounded twice */
        values->real[i] = (double)(int64_t)value;
    }
    return round_all(to, count, values);
}

static void map_integers(const ref_node *node, const column *x, int count, column *values) {
    const application *how = &node->how;
    int last = node->argument_count - 1;
    ref_dtype first_type = node->arguments[0]->dtype, last_type = node->arguments[last]->dtype;
    for (int i = 0; i < count; i++) {
        ref_int a = widened(first_type, x[0].whole[i]);
        ref_int b = last > 0 ? widened(last_type, x[last].whole[i]) : 0;
        values->whole[i] = (int64_t)(uint64_t)(how->dtype == REF_BOOL ? integer_at(how, a, b)
                                                                      : how->row->integer(a, b));
    }
    wrap_all(node->dtype, count, values);
}

static bool map_reals(const ref_node *node, const column *x, int count, column *values) {
    const function_row *row = node->how.row;
    bool single = node->how.dtype == REF_F32;
    const double *first = x[0].real, *second = x[row->arity > 1].real;
    const double *third = x[row->arity > 2 ? 2 : 0].real;
    for (int i = 0; i < count; i++) {
        double at[MAX_ARITY] = {first[i], second[i], third[i]};
        values->real[i] = row->basic ? row->basic(at, single) : row->host1(at[0]);
    }
    return column_cast(REF_F64, node->dtype, count, values);
}

static bool evaluate_map(const ref_node *node, const int64_t *indices, int count, column *values) {
    column x[MAX_ARITY];
    for (int n = 0; n < node->argument_count; n++)
        if (!column_evaluate(node->arguments[n], indices, count, &x[n]))
            return false;
    if (node->argument_count < 1 || node->argument_count != node->how.row->arity)
        return false;
    if (!is_whole_type(node->how.dtype))
        return map_reals(node, x, count, values);
    map_integers(node, x, count, values);
    return true;
}

static bool evaluate_walk(const ref_node *node, const int64_t *indices, int count, column *values) {
    int64_t room[COLUMN];
    const int64_t *places = indices;
    if (!node->walk.linear || node->walk.first != 0) {
        walk_places(&node->walk, indices, count, room);
        places = room;
    }
    if (node->kind == NODE_INDEX) {
        memcpy(values->whole, places, (size_t)count * sizeof *places);
        return true;
    }
    if (node->kind == NODE_VIEW)
        return column_evaluate(node->arguments[0], places, count, values);
    /* Any byte but 0 is true. */
    return column_load(node->dtype, node->elements, places, count, values) &&
           (node->dtype != REF_BOOL || column_cast(REF_U8, REF_BOOL, count, values));
}

static bool evaluate_pick(const ref_node *node, const int64_t *indices, int count, column *values) {
    int64_t sources[COLUMN], own[COLUMN];
    uint8_t arguments[COLUMN];
    pick_sources(node, indices, count, sources, arguments);
    if (node->argument_count == 1)
        return column_evaluate(node->arguments[0], sources, count, values);
    for (int n = 0; n < node->argument_count; n++) {
        column picked;
        int taken = 0;
        for (int i = 0; i < count; i++)
            if (arguments[i] == n)
                own[taken++] = sources[i];
        if (taken > 0 && !column_evaluate(node->arguments[n], own, taken, &picked))
            return false;
        for (int i = 0, next = 0; next < taken; i++)
            if (arguments[i] == n)
                values->whole[i] = picked.whole[next++];
    }
    return true;
}

bool column_evaluate(const ref_node *node, const int64_t *indices, int count, column *values) {
    switch (node->kind) {
    case NODE_CONSTANT:
        for (int i = 0; i < count; i++) {
            if (is_whole_type(node->dtype))
                values->whole[i] = (int64_t)(uint64_t)node->constant.whole.right;
            else
                values->real[i] = node->constant.part[0].right;
        }
        return is_whole_type(node->dtype) || isfinite(node->constant.part[0].right);
    case NODE_DRAW:
        for (int i = 0; i < count; i++)
            values->whole[i] = (int64_t)(uint64_t)drawn_value(&node->drawing, indices[i]);
        return true;
    case NODE_CAST:
        return column_evaluate(node->arguments[0], indices, count, values) &&
               column_cast(node->arguments[0]->dtype, node->dtype, count, values);
    case NODE_MAP:
        return evaluate_map(node, indices, count, values);
    case NODE_PICK:
        return evaluate_pick(node, indices, count, values);
    default:
        return evaluate_walk(node, indices, count, values);
    }
}

bool column_of_terms(const ref_node *node, const int64_t *bases, int count, int64_t begin,
                     int terms, column *values) {
    int64_t places[COLUMN], indices[COLUMN];
    int taken = 0;
    walk_run(&node->reduction.own[0], begin, terms, places);
    for (int o = 0; o < count; o++)
        for (int t = 0; t < terms; t++)
            indices[taken++] = bases[o] + places[t];
    return column_evaluate(node->arguments[0], indices, taken, values);
}
