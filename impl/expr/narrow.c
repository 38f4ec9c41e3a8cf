/* Sums and products keep the low 32 bits of an i64 right, however large the value is. Any other
 * operation needs the whole value, so its range must be known to fit in 32 bits. */
#include "expr/narrow.h"

#include "expr/custom.h"

#include <math.h>
#include <string.h>

/* The largest magnitude of each value so far. */
typedef double magnitudes[MAX_INSTRUCTIONS];

static const double refused = -1;

static bool is_one_of(const char *name, const char *const *names) {
    while (*names && strcmp(name, *names) != 0)
        names++;
    return *names;
}

static double farthest_position(const array_layout *layout, const array_shape *shape) {
    double reach = fabs((double)layout->offset);
    for (int d = 0; d < shape->rank; d++)
        reach += fabs((double)layout->stride[d]) * (double)(shape->extent[d] - 1);
    return reach;
}

static double after_cast(const program *code, const instruction *step, const magnitudes sizes) {
    assay_dtype from = code->instructions[step->arguments[0]].dtype;
    if (from == ASSAY_I64)
        return dtype_kind_of(step->dtype) == KIND_INTEGER || sizes[step->arguments[0]] <= INT32_MAX
                   ? sizes[step->arguments[0]]
                   : refused;
    if (step->dtype != ASSAY_I64)
        return 0;
    return dtype_kind_of(from) <= KIND_INTEGER ? ldexp(1, 8 * (int)assay_dtype_size(from))
                                               : refused;
}

static double after_function(const program *code, const instruction *step, const magnitudes sizes) {
    static const char *const sums[] = {"add", "subtract", NULL};
    static const char *const wrapping[] = {"_gather",  "_same", "negative",
                                           "positive", "where", NULL};
    static const char *const bounded[] = {"_search", "abs",     "clip",      "floor_divide",
                                          "maximum", "minimum", "remainder", NULL};
    const scalar_function *function = scalar_function_at(step->which);
    double sum = 0, product = 1, most = 0;
    for (int i = 0; i < function->arity; i++) {
        double size = code->instructions[step->arguments[i]].dtype == ASSAY_I64
                          ? sizes[step->arguments[i]]
                          : 0;
        sum += size;
        product *= size;
        most = fmax(most, size);
    }
    if (is_one_of(function->name, sums))
        return sum;
    if (strcmp(function->name, "multiply") == 0)
        return product;
    if (is_one_of(function->name, wrapping))
        return most;
    return most <= INT32_MAX && (step->dtype != ASSAY_I64 || is_one_of(function->name, bounded))
               ? most
               : refused;
}

static double magnitude_of(const program *code, const instruction *step, const array_shape *shape,
                           const magnitudes sizes) {
    if (step->dtype == ASSAY_U64)
        return refused;
    if (step->kind == APPLY_CAST)
        return after_cast(code, step, sizes);
    if (step->kind == APPLY_FUNCTION)
        return after_function(code, step, sizes);
    if (step->dtype != ASSAY_I64)
        return 0;
    if (step->kind == APPLY_REDUCTION)
        return refused;
    if (step->kind == READ_SCALAR)
        return fabs((double)code->scalars[step->which].integer);
    const program_input *input = &code->inputs[step->which];
    return input->storage ? refused : farthest_position(&input->layout, shape);
}

bool program_narrows(const program *code, const array_shape *shape) {
    magnitudes sizes;
    for (int i = 0; i < code->instruction_count; i++) {
        const instruction *step = &code->instructions[i];
        sizes[i] = fmin(magnitude_of(code, step, shape, sizes), 0x1p64);
        if (sizes[i] < 0 ||
            (step->kind == APPLY_FUNCTION && step->which >= FIRST_CUSTOM_FUNCTION &&
             source_names_int64(custom_function_definition(scalar_function_at(step->which)))))
            return false;
    }
    return program_dtype(code) != ASSAY_I64 &&
           code->instructions[code->instruction_count - 1].dtype != ASSAY_I64;
}

bool source_names_int64(const char *source) {
    while (source && *source) {
        size_t length = identifier_length(source);
        if (length == 3 && (*source == 'i' || *source == 'u') && strncmp(source + 1, "64", 2) == 0)
            return true;
        if (strncmp(source, "//", 2) == 0)
            source = strchr(source, '\n');
        else if (strncmp(source, "/*", 2) == 0)
            source = strstr(source + 2, "*/");
        else
            source += length ? length : 1;
    }
    return false;
}
