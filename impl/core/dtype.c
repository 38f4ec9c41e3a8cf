#include "core/dtype.h"

#include "core/error.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const dtype_info dtypes[DTYPE_END] = {
    [ASSAY_BOOL] = {"bool", "b8", 1, KIND_BOOL, ASSAY_BOOL, 0, 1},
    [ASSAY_I32] = {"i32", "i32", 4, KIND_INTEGER, ASSAY_I32, INT32_MIN, INT32_MAX},
    [ASSAY_I64] = {"i64", "i64", 8, KIND_INTEGER, ASSAY_I64, INT64_MIN, INT64_MAX},
    [ASSAY_F32] = {"f32", "f32", 4, KIND_REAL, ASSAY_F32, 0, 0},
    [ASSAY_F64] = {"f64", "f64", 8, KIND_REAL, ASSAY_F64, 0, 0},
    [ASSAY_C64] = {"c64", "c64", 8, KIND_COMPLEX, ASSAY_F32, 0, 0},
    [ASSAY_C128] = {"c128", "c128", 16, KIND_COMPLEX, ASSAY_F64, 0, 0},
};

const char *assay_dtype_name(assay_dtype dtype) {
    return (unsigned)dtype < DTYPE_END ? dtypes[dtype].name : NULL;
}

size_t assay_dtype_size(assay_dtype dtype) {
    return (unsigned)dtype < DTYPE_END ? dtypes[dtype].size : 0;
}

const dtype_info *dtype_describe(assay_dtype dtype) {
    return &dtypes[dtype];
}

dtype_kind dtype_kind_of(assay_dtype dtype) {
    return dtypes[dtype].kind;
}

assay_dtype dtype_promote(assay_dtype a, assay_dtype b) {
    if (a == ASSAY_BOOL || b == ASSAY_BOOL)
        return a == ASSAY_BOOL ? b : a;
    if (dtypes[a].kind == dtypes[b].kind)
        return dtypes[a].size > dtypes[b].size ? a : b;
    bool single = dtypes[a].part == ASSAY_F32 && dtypes[b].part == ASSAY_F32;
    if (dtypes[a].kind == KIND_COMPLEX || dtypes[b].kind == KIND_COMPLEX)
        return single ? ASSAY_C64 : ASSAY_C128;
    return ASSAY_F64;
}

assay_dtype dtype_promote_weak(assay_dtype strong, assay_dtype weak) {
    if (dtypes[weak].kind <= dtypes[strong].kind)
        return strong;
    return strong == ASSAY_F32 ? ASSAY_C64 : weak;
}

assay_scalar assay_scalar_bool(bool value) {
    return (assay_scalar){.dtype = ASSAY_BOOL, .integer = value, .real = value};
}

assay_scalar assay_scalar_int(int64_t value) {
    return (assay_scalar){.dtype = ASSAY_I64, .integer = value, .real = (double)value};
}

assay_scalar assay_scalar_real(double value) {
    return (assay_scalar){.dtype = ASSAY_F64, .real = value};
}

assay_scalar assay_scalar_complex(double real, double imag) {
    return (assay_scalar){.dtype = ASSAY_C128, .real = real, .imag = imag};
}

static assay_status convert_to_integer(assay_scalar value, assay_dtype dtype, int64_t *result) {
    const dtype_info *to = &dtypes[dtype];
    if (dtypes[value.dtype].kind == KIND_REAL) {
        double whole = trunc(value.real);
        if (!(whole >= (double)to->lowest && whole < -(double)to->lowest))
            return FAIL(ASSAY_ERROR_VALUE, "%g is out of range for %s", value.real, to->name);
        value.integer = (int64_t)whole;
    }
    if (value.integer < to->lowest || value.integer > to->highest)
        return FAIL(ASSAY_ERROR_VALUE, "%" PRId64 " is out of range for %s", value.integer,
                    to->name);
    *result = value.integer;
    return ASSAY_OK;
}

assay_status scalar_convert(assay_scalar value, assay_dtype dtype, assay_scalar *result) {
    if (!assay_dtype_name(value.dtype))
        return FAIL(ASSAY_ERROR_VALUE, "the scalar has no dtype; use an assay_scalar_ function");
    dtype_kind to = dtypes[dtype].kind;
    if (dtypes[value.dtype].kind == KIND_COMPLEX && (to == KIND_INTEGER || to == KIND_REAL))
        return FAIL(ASSAY_ERROR_TYPE, "a complex number does not convert to %s",
                    dtypes[dtype].name);
    assay_scalar converted = {.dtype = dtype};
    if (to >= KIND_REAL) {
        bool single = dtypes[dtype].part == ASSAY_F32;
        converted.real = single ? (float)value.real : value.real;
        converted.imag = single ? (float)value.imag : value.imag;
    } else {
        converted.integer = value.real != 0 || value.imag != 0;
        if (to == KIND_INTEGER && convert_to_integer(value, dtype, &converted.integer) != ASSAY_OK)
            return ASSAY_ERROR_VALUE;
        converted.real = (double)converted.integer;
    }
    *result = converted;
    return ASSAY_OK;
}

static int64_t float_bits(double value, assay_dtype part) {
    if (part == ASSAY_F32) {
        float single = (float)value;
        uint32_t bits;
        memcpy(&bits, &single, sizeof bits);
        return bits;
    }
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

void scalar_to_words(assay_scalar value, int64_t words[2]) {
    const dtype_info *type = &dtypes[value.dtype];
    words[0] = type->kind >= KIND_REAL ? float_bits(value.real, type->part) : value.integer;
    words[1] = type->kind == KIND_COMPLEX ? float_bits(value.imag, type->part) : 0;
}
