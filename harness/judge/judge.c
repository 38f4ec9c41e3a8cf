#include "judge/judge.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { PARALLEL_ELEMENTS = 1 << 17 };

/* Once one element is wrong the verdict stands, so counting the rest gets only this long. */
static const double counting_seconds = 0.5;

void row_conclude(cJSON *row, const char *status, const char *format, ...) {
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    json_set_text(row, "status", "%s", status);
    if (message[0])
        json_set_text(row, "message", "%s", message);
}

ref_number evidence_element(const evidence *e, int64_t index) {
    return ref_load(e->output.dtype, e->block, e->output.offset + index);
}

/* Poison is a NaN, and so could pass for a right one. As an integer it is a value like any other.
 */
static bool is_unwritten(const evidence *e, int64_t index) {
    size_t size = (size_t)ref_types[e->output.dtype].size;
    return is_poisoned(e->block, (size_t)(e->output.offset + index) * size, size);
}

static bool is_right(const evidence *e, int64_t index, const ref_value *allowed) {
    ref_number got = evidence_element(e, index);
    return ref_accepts(e->output.dtype, allowed, got) &&
           (got.re == got.re || !is_unwritten(e, index));
}

/* One word a block, with a bit for each element that the fast oracle does not accept. */
static uint64_t *find_suspects(const evidence *e, int64_t count) {
    _Static_assert(REF_BLOCK == 64, "a block's bits fill one word");
    uint64_t *suspects = allocate_zeroed((size_t)(count / REF_BLOCK + 1) * sizeof *suspects);
#pragma omp parallel for schedule(dynamic, 256) if (count >= PARALLEL_ELEMENTS)
    for (int64_t first = 0; first < count; first += REF_BLOCK) {
        if (ref_graph_stopped(e->graph))
            continue;
        int64_t indices[REF_BLOCK];
        ref_value allowed[REF_BLOCK];
        int size = count - first < REF_BLOCK ? (int)(count - first) : REF_BLOCK;
        for (int i = 0; i < size; i++)
            indices[i] = first + i;
        ref_evaluate(e->result, REF_FAST, indices, size, allowed);
        for (int i = 0; i < size; i++)
            if (!is_right(e, first + i, &allowed[i]))
                suspects[first / REF_BLOCK] |= UINT64_C(1) << i;
    }
    return suspects;
}

static bool is_special(ref_dtype dtype, const ref_value *allowed) {
    for (int p = 0; p <= (int)ref_types[dtype].kind - REF_KIND_REAL; p++) {
        const ref_range *range = &allowed->part[p];
        double size = fabs(range->right);
        if (!range->numbers_allowed ||
            (range->low == range->high && (size == 0 || size == 1 || isinf(size))))
            return true;
    }
    return false;
}

static cJSON *describe_failure(const evidence *e, int64_t index, const ref_value *allowed) {
    cJSON *failure = describe_element(e, index, allowed);
    describe_inputs(e, index, failure);
    cJSON *bounds = cJSON_AddArrayToObject(failure, "bounds");
    for (int i = 0; ref_graph_rule(e->graph, i); i++)
        json_add_text(bounds, "%s", ref_graph_rule(e->graph, i));
    if (is_special(e->output.dtype, allowed))
        json_add_text(
            bounds,
            "special values get no slack (C's Annexes F and G; the array API's special cases)");
    return failure;
}

static void judge_values(const evidence *e, cJSON *row) {
    int64_t count = ref_shape_size(&e->output.shape);
    uint64_t *suspects = find_suspects(e, count);
    cJSON *failure = NULL;
    int64_t wrong = 0, first_wrong = 0, index = 0;
    double deadline = 0;
    for (; index < count; index++) {
        if (!suspects[index / REF_BLOCK])
            index |= REF_BLOCK - 1;
        if (!(suspects[index / REF_BLOCK] >> index % REF_BLOCK & 1))
            continue;
        if ((failure && clock_seconds() > deadline) || ref_graph_stopped(e->graph))
            break;
        ref_value allowed;
        ref_evaluate(e->result, REF_FINAL, &index, 1, &allowed);
        if (is_right(e, index, &allowed) || wrong++ > 0)
            continue;
        failure = describe_failure(e, index, &allowed);
        first_wrong = index;
        deadline = clock_seconds() + counting_seconds;
    }
    free(suspects);
    if (ref_graph_stopped(e->graph)) {
        row_conclude(row, "not_run", "the run was stopped");
        cJSON_Delete(failure);
        return;
    }
    if (!failure) {
        json_set_text(row, "status", "pass");
        return;
    }
    row_conclude(row, "fail", "%s%" PRId64 " of %" PRId64 " elements %s wrong%s",
                 index < count ? "at least " : "", wrong, count, wrong == 1 ? "is" : "are",
                 is_unwritten(e, first_wrong) ? "; the first was never written" : "");
    json_set(row, "failure", failure);
}

static void judge_error(const evidence *e, const cJSON *reply, cJSON *row) {
    const char *wanted = error_kind_names[e->raises];
    const char *message = json_text(reply, "message");
    const ref_error *right = ref_graph_error(e->graph);
    if (!json_is(reply, "status", "raised")) {
        row_conclude(row, "fail", "a %s error is the right answer, but there was none%s", wanted,
                     e->result ? "; the oracle finds none either, so check the case" : "");
        return;
    }
    if (!wanted || !json_is(reply, "kind", wanted)) {
        row_conclude(row, "fail", "unexpected %s error: %s", json_text(reply, "kind"), message);
        return;
    }
    json_set_text(row, "status", "pass");
    for (int i = 0; i < right->shape_count; i++) {
        char shape[REF_SHAPE_TEXT];
        if (!strstr(message, ref_shape_text(&right->shapes[i], shape)))
            row_conclude(row, "fail", "the error does not show the shape %s: %s", shape, message);
    }
    if (json_is(row, "status", "pass"))
        row_conclude(row, "pass", "raised: %s", message);
}

static bool guards_hold(const evidence *e) {
    size_t size = (size_t)ref_types[e->output.dtype].size;
    size_t start = (size_t)e->output.offset * size;
    size_t end = start + (size_t)ref_shape_size(&e->output.shape) * size;
    return is_poisoned(e->block, 0, start) &&
           is_poisoned(e->block, end, placement_bytes(&e->output) - end);
}

void judge_reply(const evidence *e, const cJSON *reply, cJSON *row) {
    if (e->raises || json_is(reply, "status", "raised")) {
        judge_error(e, reply, row);
        return;
    }
    ref_shape shape;
    shape.rank = json_to_integers(json_get(reply, "shape"), shape.extent, REF_MAX_RANK);
    const char *dtype = ref_types[e->output.dtype].name;
    const char *changed = cJSON_GetStringValue(cJSON_GetArrayItem(json_get(reply, "changed"), 0));
    char got[REF_SHAPE_TEXT], right[REF_SHAPE_TEXT];
    if (e->members >= 0 && json_integer(json_get(reply, "members")) != e->members)
        row_conclude(row, "fail", "the result has %" PRId64 " arrays, and should have %d",
                     json_integer(json_get(reply, "members")), e->members);
    else if (!json_is(reply, "dtype", dtype) || !ref_shape_equal(&shape, &e->output.shape))
        row_conclude(row, "fail", "the result is %s of shape %s, and should be %s of shape %s",
                     json_text(reply, "dtype"), ref_shape_text(&shape, got), dtype,
                     ref_shape_text(&e->output.shape, right));
    else if (!guards_hold(e))
        row_conclude(row, "fail", "memory next to the output was overwritten");
    else if (changed)
        row_conclude(row, "fail", "the input %s, or memory next to it, was overwritten", changed);
    else if (ref_node_is_undefined(e->result))
        json_set_text(row, "status", "pass");
    else if (!ref_prepare(e->graph))
        row_conclude(row, "not_run", "the oracle ran out of memory");
    else
        judge_values(e, row);
}
