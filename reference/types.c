/* Element types and shapes. */
#include "graph.h"

#include <float.h>
#include <inttypes.h>

#include <stdio.h>
#include <string.h>

const ref_type ref_types[REF_NO_DTYPE] = {
    {"bool", "bool", 1, REF_KIND_BOOL, REF_BOOL, 1, .is_unsigned = true},
    {"i8", "int8", 1, REF_KIND_INTEGER, REF_I8, 7, .is_unsigned = false},
    {"i16", "int16", 2, REF_KIND_INTEGER, REF_I16, 15, .is_unsigned = false},
    {"i32", "int32", 4, REF_KIND_INTEGER, REF_I32, 31, .is_unsigned = false},
    {"i64", "int64", 8, REF_KIND_INTEGER, REF_I64, 63, .is_unsigned = false},
    {"u8", "uint8", 1, REF_KIND_INTEGER, REF_U8, 8, .is_unsigned = true},
    {"u16", "uint16", 2, REF_KIND_INTEGER, REF_U16, 16, .is_unsigned = true},
    {"u32", "uint32", 4, REF_KIND_INTEGER, REF_U32, 32, .is_unsigned = true},
    {"u64", "uint64", 8, REF_KIND_INTEGER, REF_U64, 64, .is_unsigned = true},
    {"f16", "float16", 2, REF_KIND_REAL, REF_F16, 11, 65504, 0x1p-14, 0x1p-24, false},
    {"bf16", "bfloat16", 2, REF_KIND_REAL, REF_BF16, 8, 0x1.fep127, 0x1p-126, 0x1p-133, false},
    {"f32", "float32", 4, REF_KIND_REAL, REF_F32, 24, FLT_MAX, FLT_MIN, FLT_TRUE_MIN, false},
    {"f64", "float64", 8, REF_KIND_REAL, REF_F64, 53, DBL_MAX, DBL_MIN, DBL_TRUE_MIN, false},
    {"c64", "complex64", 8, REF_KIND_COMPLEX, REF_F32, 24, FLT_MAX, FLT_MIN, FLT_TRUE_MIN, false},
    {"c128", "complex128", 16, REF_KIND_COMPLEX, REF_F64, 53, DBL_MAX, DBL_MIN, DBL_TRUE_MIN,
     false},
};

ref_dtype ref_dtype_named(const char *name) {
    int dtype = 0;
    while (dtype < REF_NO_DTYPE && strcmp(ref_types[dtype].name, name) != 0 &&
           strcmp(ref_types[dtype].numpy_name, name) != 0)
        dtype++;
    return (ref_dtype)dtype;
}

/* NumPy's safe casts: those that lose nothing, and 64-bit integers to f64. */
static bool casts_safely(ref_dtype from, ref_dtype to) {
    const ref_type *a = &ref_types[from];
    const ref_type *b = &ref_types[to];
    return a->kind <= b->kind && (a->is_unsigned || !b->is_unsigned) && a->largest <= b->largest &&
           (a->digits <= b->digits || b->part == REF_F64);
}

ref_dtype promote_types(ref_dtype a, ref_dtype b) {
    static const ref_dtype by_size[] = {REF_BOOL, REF_U8,  REF_I8,  REF_U16, REF_I16,
                                        REF_U32,  REF_I32, REF_U64, REF_I64, REF_F16,
                                        REF_BF16, REF_F32, REF_F64, REF_C64};
    for (size_t i = 0; i < sizeof by_size / sizeof *by_size; i++)
        if (casts_safely(a, by_size[i]) && casts_safely(b, by_size[i]))
            return by_size[i];
    return REF_C128;
}

ref_dtype default_dtype(ref_number value) {
    static const ref_dtype by_kind[] = {REF_BOOL, REF_I64, REF_F64, REF_C128};
    return value.kind == REF_KIND_INTEGER && value.integer > INT64_MAX ? REF_U64
                                                                       : by_kind[value.kind];
}

ref_dtype working_dtype(ref_dtype dtype) {
    return dtype == REF_F16 || dtype == REF_BF16 ? REF_F32 : dtype;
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
