/* Element types and shapes. */
#include "graph.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

const ref_type ref_types[REF_NO_DTYPE] = {
    {"bool", "bool", 1, REF_KIND_BOOL, REF_BOOL, 1, 0, 0, 0},
    {"i32", "int32", 4, REF_KIND_INTEGER, REF_I32, 31, 0, 0, 0},
    {"i64", "int64", 8, REF_KIND_INTEGER, REF_I64, 63, 0, 0, 0},
    {"f32", "float32", 4, REF_KIND_REAL, REF_F32, 24, FLT_MAX, FLT_MIN, FLT_TRUE_MIN},
    {"f64", "float64", 8, REF_KIND_REAL, REF_F64, 53, DBL_MAX, DBL_MIN, DBL_TRUE_MIN},
    {"c64", "complex64", 8, REF_KIND_COMPLEX, REF_F32, 24, FLT_MAX, FLT_MIN, FLT_TRUE_MIN},
    {"c128", "complex128", 16, REF_KIND_COMPLEX, REF_F64, 53, DBL_MAX, DBL_MIN, DBL_TRUE_MIN},
};

ref_dtype ref_dtype_named(const char *name) {
    int dtype = 0;
    while (dtype < REF_NO_DTYPE && strcmp(ref_types[dtype].name, name) != 0 &&
           strcmp(ref_types[dtype].numpy_name, name) != 0)
        dtype++;
    return (ref_dtype)dtype;
}

ref_dtype promote_types(ref_dtype a, ref_dtype b) {
    /* NumPy's table, in the order of ref_dtype. */
    static const ref_dtype table[REF_NO_DTYPE][REF_NO_DTYPE] = {
        {REF_BOOL, REF_I32, REF_I64, REF_F32, REF_F64, REF_C64, REF_C128},
        {REF_I32, REF_I32, REF_I64, REF_F64, REF_F64, REF_C128, REF_C128},
        {REF_I64, REF_I64, REF_I64, REF_F64, REF_F64, REF_C128, REF_C128},
        {REF_F32, REF_F64, REF_F64, REF_F32, REF_F64, REF_C64, REF_C128},
        {REF_F64, REF_F64, REF_F64, REF_F64, REF_F64, REF_C128, REF_C128},
        {REF_C64, REF_C128, REF_C128, REF_C64, REF_C128, REF_C64, REF_C128},
        {REF_C128, REF_C128, REF_C128, REF_C128, REF_C128, REF_C128, REF_C128},
    };
    return table[a][b];
}

ref_dtype default_dtype(ref_kind kind) {
    static const ref_dtype by_kind[] = {REF_BOOL, REF_I64, REF_F64, REF_C128};
    return by_kind[kind];
}

static ref_number whole_number(ref_kind kind, int64_t value) {
    return (ref_number){kind, value, (double)value, 0};
}

ref_number ref_load(ref_dtype dtype, const void *elements, int64_t index) {
    const float *singles = elements;
    const double *doubles = elements;
    switch (dtype) {
    case REF_BOOL:
        return whole_number(REF_KIND_BOOL, ((const uint8_t *)elements)[index]);
    case REF_I32:
        return whole_number(REF_KIND_INTEGER, ((const int32_t *)elements)[index]);
    case REF_I64:
        return whole_number(REF_KIND_INTEGER, ((const int64_t *)elements)[index]);
    case REF_F32:
        return (ref_number){REF_KIND_REAL, 0, singles[index], 0};
    case REF_F64:
        return (ref_number){REF_KIND_REAL, 0, doubles[index], 0};
    case REF_C64:
        return (ref_number){REF_KIND_COMPLEX, 0, singles[2 * index], singles[2 * index + 1]};
    default:
        return (ref_number){REF_KIND_COMPLEX, 0, doubles[2 * index], doubles[2 * index + 1]};
    }
}

static int64_t truncated(ref_number value) {
    return value.kind <= REF_KIND_INTEGER ? value.integer : (int64_t)value.re;
}

void ref_store(ref_dtype dtype, void *elements, int64_t index, ref_number value) {
    float *singles = elements;
    double *doubles = elements;
    switch (dtype) {
    case REF_BOOL:
        ((uint8_t *)elements)[index] = value.re != 0 || value.im != 0;
        break;
    case REF_I32:
        ((int32_t *)elements)[index] = (int32_t)truncated(value);
        break;
    case REF_I64:
        ((int64_t *)elements)[index] = truncated(value);
        break;
    case REF_F32:
        singles[index] = (float)value.re;
        break;
    case REF_F64:
        doubles[index] = value.re;
        break;
    case REF_C64:
        singles[2 * index] = (float)value.re;
        singles[2 * index + 1] = (float)value.im;
        break;
    default:
        doubles[2 * index] = value.re;
        doubles[2 * index + 1] = value.im;
    }
}

bool ref_number_fits(ref_number value, ref_dtype dtype) {
    const ref_type *type = &ref_types[dtype];
    if (type->kind == REF_KIND_BOOL || type->kind == REF_KIND_COMPLEX)
        return true;
    if (value.kind == REF_KIND_COMPLEX)
        return false;
    long double whole =
        value.kind == REF_KIND_REAL ? (long double)trunc(value.re) : (long double)value.integer;
    long double limit = (long double)(UINT64_C(1) << type->digits);
    return type->kind == REF_KIND_REAL || (whole >= -limit && whole < limit);
}

int64_t ref_shape_size(const ref_shape *shape) {
    double bulk = 1;
    int64_t size = 1;
    for (int d = 0; d < shape->rank; d++) {
        bulk *= shape->extent[d] ? (double)shape->extent[d] : 1;
        if (shape->extent[d] < 0 || bulk > 0x1p56)
            return -1;
        size *= shape->extent[d];
    }
    return size;
}

bool ref_shape_equal(const ref_shape *a, const ref_shape *b) {
    bool equal = a->rank == b->rank;
    for (int d = 0; equal && d < a->rank; d++)
        equal = a->extent[d] == b->extent[d];
    return equal;
}

const char *ref_shape_text(const ref_shape *shape, char text[REF_SHAPE_TEXT]) {
    int at = snprintf(text, REF_SHAPE_TEXT, "(");
    for (int d = 0; d < shape->rank; d++) {
        const char *after = d + 1 < shape->rank ? ", " : d == 0 ? "," : "";
        at += snprintf(text + at, (size_t)(REF_SHAPE_TEXT - at), "%" PRId64 "%s", shape->extent[d],
                       after);
    }
    snprintf(text + at, (size_t)(REF_SHAPE_TEXT - at), ")");
    return text;
}
