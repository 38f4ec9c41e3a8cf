#include "ops/vendor_operands.h"

assay_dtype floating_dtype(assay_dtype dtype) {
    return dtype_kind_of(dtype) < KIND_REAL ? ASSAY_F64 : dtype_arithmetic(dtype);
}

assay_dtype complex_dtype(assay_dtype dtype) {
    return dtype_promote(floating_dtype(dtype), ASSAY_C64);
}

vendor_call call_of(call_routine routine, assay_dtype dtype) {
    return (vendor_call){routine, .is_double = dtype_describe(dtype)->part == ASSAY_F64,
                         .is_complex = dtype_is_complex(dtype), .batches = 1};
}

call_array call_array_of(const assay_array *x) {
    return x ? (call_array){x->storage->memory,
                            (size_t)x->layout.offset * assay_dtype_size(x->dtype)}
             : (call_array){NULL, 0};
}

const vendor_library *vendor_of(const recipe *r, vendor_family family) {
    return r->device->backend->vendors[family];
}

bool call_vendor(recipe *r, vendor_family family, const vendor_call *call) {
    bool gives_v = false;
    if (r->status == ASSAY_OK)
        recipe_check(r, vendor_call_make(r->device, family, call, &gives_v));
    return gives_v;
}

assay_array *copied(recipe *r, assay_array *x) {
    return x ? MAKE(r, array_copy, x, &x->shape) : NULL;
}

assay_array *begin_writing(recipe *r, assay_array *target, int alignment) {
    return layout_is_dense(&target->layout, &target->shape) &&
                   target->layout.offset % alignment == 0
               ? target
               : allocated(r, target->dtype, &target->shape);
}

void finish_writing(recipe *r, assay_array *target, assay_array *written) {
    if (written != target && r->status == ASSAY_OK)
        recipe_check(r, compute_into(target, written));
}

assay_array *real_number(recipe *r, double value) {
    return MAKE(r, assay_constant, r->device, assay_scalar_real(value));
}

assay_array *transposed(recipe *r, assay_array *x) {
    return moved(r, x, -1, -2);
}

assay_array *conjugated(recipe *r, assay_array *x) {
    return x && dtype_is_complex(x->dtype) ? apply1(r, "conj", x) : x;
}
