/* How a matrix product is done: by the vendor's call where there is one, else by a fused kernel. */
#include "ops/blas_operands.h"
#include "ops/small_products.h"

/* A longer sum of i8 products could overflow i32, where cuBLAS need not wrap. */
enum { MAX_I8_TERMS = (1 << 17) - 1 };
/* cuBLASLt needs the rows of an fp8 product to start and end at multiples of this many elements. */
enum { FP8_GRAIN = 16 };
enum { F16_GRAIN = 8, MIN_ALIGNED_EXTENT = 768 };
enum { MIN_WIDENED_EXTENT = 256, MIN_WIDENED_HOST_EXTENT = 64 };

typedef struct {
    assay_array *target, *left, *right, *alpha, *beta;
} product;

/* Writes alpha total + beta target. */
static void scale_into_target(recipe *r, const product *p, assay_array *total) {
    assay_dtype dtype = dtype_arithmetic(p->target->dtype);
    if (p->alpha) {
        assay_array *alpha = cast(r, p->alpha, dtype), *beta = cast(r, p->beta, dtype);
        total = choose(r, apply2(r, "equal", alpha, integer(r, 0)), alpha,
                       apply2(r, "multiply", alpha, total));
        total = choose(r, apply2(r, "equal", beta, integer(r, 0)), total,
                       apply2(r, "add", total, apply2(r, "multiply", beta, p->target)));
    }
    total = cast(r, total, p->target->dtype);
    if (total)
        recipe_check(r, compute_into(p->target, total));
}

static void multiply_with_kernel(recipe *r, const product *p) {
    assay_dtype dtype = dtype_arithmetic(p->target->dtype);
    assay_array *columns = MAKE(r, assay_expand_dims, cast(r, p->left, dtype), 1, &(int){-1});
    assay_array *rows = MAKE(r, assay_expand_dims, cast(r, p->right, dtype), 1, &(int){-3});
    scale_into_target(r, p,
                      MAKE(r, assay_reduce, "sum", apply2(r, "multiply", columns, rows), 1,
                           &(int){-2}, false, dtype));
    blas_record_route("libassay kernel");
}

static bool has_extents_from(const product *p, int64_t least) {
    int last = p->target->shape.rank - 1;
    return p->target->shape.extent[last - 1] >= least && p->target->shape.extent[last] >= least &&
           p->left->shape.extent[last] >= least;
}

/* A library without mixed precision gets f32 copies of narrower floats, if they are large. */
static bool is_widened(const product *p) {
    const assay_device *device = p->target->device;
    assay_dtype factors = p->left->dtype;
    return !device->backend->blas->has.mixed_precision && factors == p->right->dtype &&
           factors != ASSAY_F32 && dtype_arithmetic(factors) == ASSAY_F32 &&
           dtype_arithmetic(p->target->dtype) == ASSAY_F32 &&
           has_extents_from(p, device->backend->serial_groups ? MIN_WIDENED_HOST_EXTENT
                                                              : MIN_WIDENED_EXTENT);
}

/* The dtype in which the vendor's call reads the factors, or 0 if it has no such call. */
static assay_dtype vendors_dtype(const product *p) {
    const blas_traits *has = &p->target->device->backend->blas->has;
    assay_dtype dtype = dtype_arithmetic(p->target->dtype);
    bool alike =
        p->left->dtype == p->right->dtype ||
        (has->mixed_precision && dtype_is_fp8(p->left->dtype) && dtype_is_fp8(p->right->dtype));
    assay_dtype factors = alike && !is_widened(p) ? p->left->dtype : dtype;
    int64_t terms = p->left->shape.extent[p->left->shape.rank - 1];
    bool mixed = factors != dtype && ((dtype == ASSAY_F32 && dtype_kind_of(factors) == KIND_REAL) ||
                                      (dtype == ASSAY_I32 && factors == ASSAY_I8));
    if (mixed)
        return has->mixed_precision && dtype_describe(factors)->cuda_name && terms > 0 &&
                       (factors != ASSAY_I8 || (!p->alpha && terms <= MAX_I8_TERMS))
                   ? factors
                   : 0;
    return dtype_kind_of(dtype) >= KIND_REAL && (terms > 0 || has->empty_products) ? dtype : 0;
}

/* False if the call is optional, and the library lacks it or is missing. */
static bool run_with_vendor(blas_job *work) {
    if (blas_run(work) == ASSAY_OK || work->r->status != ASSAY_OK)
        return true;
    if (assay_last_missing())
        blas_record_bypassed(assay_last_missing());
    return false;
}

static bool multiply_with_vendor(recipe *r, const product *p) {
    blas_job work = blas_write_matrix(r, p->target->shape.rank == 3 ? BLAS_GEMM_BATCHED : BLAS_GEMM,
                                      p->target, dtype_arithmetic(p->target->dtype));
    work.call.factor_dtype = vendors_dtype(p);
    work.is_optional = is_widened(p);
    work.call.k = blas_extent(r, p->left->shape.extent[p->left->shape.rank - 1]);
    work.call.a = blas_read_matrix(&work, p->left);
    work.call.b = blas_read_matrix(&work, p->right);
    blas_read_scalars(&work, p->alpha, p->beta);
    return run_with_vendor(&work);
}

/* Above a size that depends on the device, CLBlast ignores a batch's offset and stride if its
 * matrices are whole tiles. Its least such size is 128 cubed, and its least tile 8. */
static bool needs_packing(const product *p) {
    const int64_t *extent = p->target->shape.extent;
    return p->target->device->backend->blas->has.only_packed_tiles && p->target->shape.rank == 3 &&
           (extent[1] % 8 == 0 || extent[2] % 8 == 0) &&
           (double)extent[1] * (double)extent[2] * (double)p->left->shape.extent[2] >= 0x1p21;
}

/* `x` if its matrices follow each other from the start of its memory, or else a copy. */
static assay_array *packed(recipe *r, assay_array *x) {
    x = evaluated(r, x);
    return !x || (x->layout.offset == 0 &&
                  x->layout.stride[0] == x->shape.extent[1] * x->shape.extent[2])
               ? x
               : MAKE(r, array_copy, x, &x->shape);
}

static bool multiply_packed(recipe *r, const product *p) {
    product own = {packed(r, p->target), packed(r, p->left), packed(r, p->right), p->alpha,
                   p->beta};
    if (!own.target || !own.left || !own.right)
        return true;
    bool ran = multiply_with_vendor(r, &own);
    if (ran && r->status == ASSAY_OK && own.target != p->target)
        recipe_check(r, compute_into(p->target, own.target));
    return ran;
}

static int64_t to_grain(int64_t extent) {
    return (extent + FP8_GRAIN - 1) / FP8_GRAIN * FP8_GRAIN;
}

static bool has_aligned_rows(const assay_array *x) {
    int last = x->shape.rank - 1;
    if (x->kind != ARRAY_STORED || x->layout.stride[last] != 1 ||
        x->layout.stride[last - 1] < x->shape.extent[last] || x->layout.stride[0] < 0)
        return false;
    return (x->shape.extent[last] | x->layout.offset | x->layout.stride[last - 1] |
            x->layout.stride[0]) %
               FP8_GRAIN ==
           0;
}

/* `x` with aligned rows, and `rows` of them. Zeros fill the new places. */
static assay_array *with_aligned_rows(recipe *r, assay_array *x, int64_t rows) {
    if (!x)
        return NULL;
    int last = x->shape.rank - 1;
    int64_t widths[3][2] = {{0}};
    widths[last - 1][1] = rows - x->shape.extent[last - 1];
    widths[last][1] = to_grain(x->shape.extent[last]) - x->shape.extent[last];
    if (widths[last - 1][1] > 0 || widths[last][1] > 0)
        x = MAKE(r, assay_pad, x, last + 1, 2, widths[0], NULL);
    return !x || has_aligned_rows(x) ? x : MAKE(r, array_copy, x, &x->shape);
}

/* cuBLASLt takes fp8 factors only if both are dense along the summed axis. False if it refuses. */
static bool multiply_on_fp8_units(recipe *r, const product *p) {
    array_shape shape = p->target->shape;
    int last = shape.rank - 1;
    int64_t columns = shape.extent[last];
    shape.extent[last] = to_grain(columns);
    assay_array *left = with_aligned_rows(r, p->left, shape.extent[last - 1]);
    assay_array *right = with_aligned_rows(r, moved(r, p->right, -1, -2), shape.extent[last]);
    bool in_place = p->target->dtype == ASSAY_F32 && has_aligned_rows(p->target);
    assay_array *total = in_place ? p->target : allocated(r, ASSAY_F32, &shape);
    blas_job work = blas_begin_lt(r, total, left, moved(r, right, -1, -2));
    blas_read_scalars(&work, in_place ? p->alpha : NULL, in_place ? p->beta : NULL);
    if (!run_with_vendor(&work))
        return false;
    if (!in_place)
        scale_into_target(r, p, sliced(r, total, last, 0, columns));
    return true;
}

/* f16 holds every 8-bit float, so it serves older cards, and two e5m2 factors, which cuBLASLt does
 * not take. */
static void multiply_fp8(recipe *r, const product *p) {
    bool has_e4m3 = p->left->dtype == ASSAY_E4M3 || p->right->dtype == ASSAY_E4M3;
    if (!has_e4m3 || !multiply_on_fp8_units(r, p))
        multiply_into(r, p->target, cast(r, p->left, ASSAY_F16), cast(r, p->right, ASSAY_F16),
                      p->alpha, p->beta);
}

static bool is_misaligned(const assay_array *x) {
    int last = x->shape.rank - 1;
    if (x->kind != ARRAY_STORED)
        return x->shape.extent[last] % F16_GRAIN != 0;
    const int64_t *stride = x->layout.stride;
    return (x->layout.offset | stride[stride[last] == 1 ? last - 1 : last]) % F16_GRAIN != 0;
}

/* cuBLAS has its fast kernels for 16-bit floats only for aligned rows. */
static bool is_worth_aligning(const product *p) {
    return assay_dtype_size(vendors_dtype(p)) == 2 && has_extents_from(p, MIN_ALIGNED_EXTENT) &&
           (is_misaligned(p->left) || is_misaligned(p->right) || is_misaligned(p->target));
}

static bool multiply_aligned(recipe *r, const product *p) {
    array_shape shape = p->target->shape;
    int last = shape.rank - 1;
    int64_t columns = shape.extent[last];
    shape.extent[last] = to_grain(columns);
    product own = {allocated(r, ASSAY_F32, &shape),
                   with_aligned_rows(r, p->left, shape.extent[last - 1]),
                   .right = with_aligned_rows(r, p->right, to_grain(p->left->shape.extent[last]))};
    if (r->status == ASSAY_OK && !multiply_with_vendor(r, &own))
        return false;
    scale_into_target(r, p, sliced(r, own.target, last, 0, columns));
    return true;
}

/* False if the vendor refuses. */
static bool multiply_with_copies(recipe *r, const product *p) {
    return needs_packing(p)       ? multiply_packed(r, p)
           : is_worth_aligning(p) ? multiply_aligned(r, p)
                                  : multiply_with_vendor(r, p);
}

/* Splits the summed axis into parts of `most` terms, and adds up the parts' products. */
static void multiply_in_parts(recipe *r, const product *p, int64_t most) {
    int last = p->left->shape.rank - 1;
    int64_t terms = p->left->shape.extent[last];
    assay_array *total = NULL;
    for (int64_t first = 0; first < terms && r->status == ASSAY_OK; first += most) {
        int64_t end = clamp(first + most, 0, terms);
        assay_array *part = allocated(r, dtype_arithmetic(p->target->dtype), &p->target->shape);
        multiply_into(r, part, sliced(r, p->left, last, first, end),
                      sliced(r, p->right, last - 1, first, end), NULL, NULL);
        total = total ? evaluated(r, apply2(r, "add", total, part)) : part;
    }
    scale_into_target(r, p, total);
}

/* Loops over leading batch axes until the vendor's call or the fused kernel can take the rest. */
static assay_status multiply(const product *p) {
    recipe r = recipe_begin(p->target->device);
    const array_shape *shape = &p->target->shape;
    bool by_vendor = vendors_dtype(p);
    /* Matrices are widened one at a time, since a copy of a broadcast batch may be huge. */
    bool in_one_call = shape->rank == 2 || (shape->rank == 3 && shape->extent[0] > 1 &&
                                            r.device->backend->blas->has.batches && !is_widened(p));
    int64_t most = blas_most_terms(vendors_dtype(p));
    if (p->left->shape.extent[shape->rank - 1] > most) {
        multiply_in_parts(&r, p, most);
        return recipe_end(&r, NULL, NULL);
    }
    if (!p->alpha && multiply_small_matrices(&r, p->target, p->left, p->right))
        return recipe_end(&r, NULL, NULL);
    if (by_vendor ? in_one_call : shape->rank < ASSAY_MAX_RANK) {
        if (by_vendor && dtype_is_fp8(vendors_dtype(p)))
            multiply_fp8(&r, p);
        else if (!by_vendor || !multiply_with_copies(&r, p))
            multiply_with_kernel(&r, p);
        return recipe_end(&r, NULL, NULL);
    }
    for (int64_t i = 0; i < shape->extent[0] && r.status == ASSAY_OK; i++) {
        recipe step = recipe_begin(r.device);
        product part = {MAKE(&step, assay_select, p->target, 0, i),
                        MAKE(&step, assay_select, p->left, 0, i),
                        MAKE(&step, assay_select, p->right, 0, i), p->alpha, p->beta};
        if (part.target && part.left && part.right)
            recipe_check(&step, multiply(&part));
        recipe_check(&r, recipe_end(&step, NULL, NULL));
    }
    return recipe_end(&r, NULL, NULL);
}

void multiply_into(recipe *r, assay_array *target, assay_array *left, assay_array *right,
                   assay_array *alpha, assay_array *beta) {
    if (r->status == ASSAY_OK && shape_size(&target->shape) > 0)
        recipe_check(r, multiply(&(product){target, left, right, alpha, beta}));
}
