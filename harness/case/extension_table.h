/* The rows of operation_table.h for transforms, dense linear algebra and sparse matrices.
 *
 *   EXTENSION(space, name, ...)      is an OPERATION whose name is space.name
 *
 * A row with `overloads` takes the place of those functions when its sparse parameters match. In
 * the call of libassay, S(0) and S(1) are the sparse arguments, and a sparse result goes to
 * SPARSE_RESULT. */

/* clang-format off */

/* ---- Transforms ---- */

#define TRANSFORM_ROW(name, parameters, KIND, kinds) \
    EXTENSION(fft, name, (X, parameters), (HAS_PLAN | COMPILES_FOR_SHAPE | (REF_##KIND == REF_IRFFT || REF_##KIND == REF_HFFT ? READS_HALF_SPECTRUM : 0), \
                                           .standard = (kinds)), \
        transform(c, REF_##KIND, x[0]), \
        transform(b, c, ASSAY_##KIND, x[0], result))
TRANSFORM_ROW(fft, ALONG_ONE_AXIS, FFT, COMPLEX_FLOATING)
TRANSFORM_ROW(ifft, ALONG_ONE_AXIS, IFFT, COMPLEX_FLOATING)
TRANSFORM_ROW(rfft, ALONG_ONE_AXIS, RFFT, REAL_FLOATING)
TRANSFORM_ROW(irfft, ALONG_ONE_AXIS, IRFFT, COMPLEX_FLOATING)
TRANSFORM_ROW(hfft, ALONG_ONE_AXIS, HFFT, COMPLEX_FLOATING)
TRANSFORM_ROW(ihfft, ALONG_ONE_AXIS, IHFFT, REAL_FLOATING)
TRANSFORM_ROW(fftn, ALONG_AXES, FFT, COMPLEX_FLOATING)
TRANSFORM_ROW(ifftn, ALONG_AXES, IFFT, COMPLEX_FLOATING)
TRANSFORM_ROW(rfftn, ALONG_AXES, RFFT, REAL_FLOATING)
TRANSFORM_ROW(irfftn, ALONG_AXES, IRFFT, COMPLEX_FLOATING)
#undef TRANSFORM_ROW

EXTENSION(fft, fftfreq, (FREQUENCIES), (TAKES_DEVICE | GENERATES, .standard = ANY_KIND),
    ref_fftfreq(b->graph, call_dtype(c), call_integer(c, "n"), call_number(c, "d").re, false),
    assay_fftfreq(b->device, dtype_of(c), call_integer(c, "n"), call_number(c, "d").re, result))
EXTENSION(fft, rfftfreq, (FREQUENCIES), (TAKES_DEVICE | GENERATES, .standard = ANY_KIND),
    ref_fftfreq(b->graph, call_dtype(c), call_integer(c, "n"), call_number(c, "d").re, true),
    assay_rfftfreq(b->device, dtype_of(c), call_integer(c, "n"), call_number(c, "d").re, result))
EXTENSION(fft, fftshift, (X, NAMED("axes", AXES, NULL)), (0, .standard = FLOATING),
    ref_fftshift(x[0], LIST("axes"), false),
    assay_fftshift(x[0], AXIS_LIST("axes"), result))
EXTENSION(fft, ifftshift, (X, NAMED("axes", AXES, NULL)), (0, .standard = FLOATING),
    ref_fftshift(x[0], LIST("axes"), true),
    assay_ifftshift(x[0], AXIS_LIST("axes"), result))
OPERATION(convolve, (ARRAY("a"), ARRAY("v"), EITHER("mode", "full", "same valid"), EITHER("method", "direct", "fft")),
    (USES_GROUPS | SUMS),
    ref_convolve(x[0], x[1], call_text(c, "mode"), call_item(c, "method")),
    assay_convolve(x[0], x[1], (assay_convolve_mode)call_choice(c, "mode"), call_item(c, "method"), result))

/* ---- Factorisations ---- */

/* On OpenCL, the dense solvers share their kernels with each other, and CLBlast's with products. */
#define ON_GEMM .blas_routine = "gemm"

EXTENSION(linalg, lu, (X), (FACTORISATION, ON_GEMM),
    has_member(b, 3) ? ref_lu(x[0], (int)b->member) : NULL,
    tuple_of(b, 3, assay_lu(x[0], result, result + 1, result + 2)))
EXTENSION(linalg, cholesky, (X, FLAG("upper")), (SOLVER | READS_ONE_TRIANGLE, .standard = FLOATING, ON_GEMM),
    ref_cholesky(x[0], call_flag(c, "upper")),
    assay_cholesky(x[0], call_flag(c, "upper"), result))
EXTENSION(linalg, qr, (X, EITHER("mode", "reduced", "complete")), (FACTORISATION, .standard = FLOATING, ON_GEMM),
    has_member(b, 2) ? ref_qr(x[0], call_item(c, "mode"), (int)b->member) : NULL,
    tuple_of(b, 2, assay_qr(x[0], call_item(c, "mode"), result, result + 1)))
EXTENSION(linalg, eigh, (X), (FACTORISATION | READS_ONE_TRIANGLE, .standard = FLOATING, ON_GEMM),
    has_member(b, 2) ? ref_eigh(x[0], (int)b->member) : NULL,
    tuple_of(b, 2, assay_eigh(x[0], result, result + 1)))
EXTENSION(linalg, eigvalsh, (X), (SOLVER | READS_ONE_TRIANGLE, .standard = FLOATING, ON_GEMM),
    ref_eigvalsh(x[0]),
    assay_eigh(x[0], result, NULL))
EXTENSION(linalg, eig, (X), (FACTORISATION, .standard = FLOATING, ON_GEMM),
    has_member(b, 2) ? ref_eig(x[0], (int)b->member) : NULL,
    tuple_of(b, 2, assay_eig(x[0], result, result + 1)))
EXTENSION(linalg, eigvals, (X), (SOLVER, .standard = FLOATING, ON_GEMM),
    ref_eigvals(x[0]),
    assay_eig(x[0], result, NULL))
EXTENSION(linalg, svd, (X, NAMED("full_matrices", BOOL, "True")), (FACTORISATION, .standard = FLOATING, ON_GEMM),
    has_member(b, 3) ? ref_svd(x[0], call_flag(c, "full_matrices"), (int)b->member) : NULL,
    tuple_of(b, 3, assay_svd(x[0], call_flag(c, "full_matrices"), result, result + 1, result + 2)))
EXTENSION(linalg, svdvals, (X), (SOLVER, .standard = FLOATING, ON_GEMM),
    ref_svdvals(x[0]),
    assay_svd(x[0], false, NULL, result, NULL))

/* ---- Solutions ---- */

EXTENSION(linalg, solve, (PAIR), (SOLVER, .standard = FLOATING, ON_GEMM),
    ref_solve(x[0], x[1]),
    assay_solve(x[0], x[1], result))
EXTENSION(linalg, solve_triangular, (ARRAY("a"), ARRAY("b"), TRIANGLE), (SOLVER, ON_GEMM),
    ref_solve_triangular(x[0], x[1], call_flag(c, "lower"), call_flag(c, "unit_diagonal")),
    assay_solve_triangular(x[0], x[1], call_flag(c, "lower"), call_flag(c, "unit_diagonal"), result))
EXTENSION(linalg, inv, (X), (SOLVER, .standard = FLOATING, ON_GEMM),
    ref_inv(x[0]),
    assay_inv(x[0], result))
EXTENSION(linalg, det, (X), (SOLVER, .standard = FLOATING, ON_GEMM),
    ref_det(x[0]),
    assay_det(x[0], result))
EXTENSION(linalg, slogdet, (X), (SOLVER | GIVES_TUPLE, .standard = FLOATING, ON_GEMM),
    has_member(b, 2) ? ref_slogdet(x[0], (int)b->member) : NULL,
    tuple_of(b, 2, assay_slogdet(x[0], result, result + 1)))
EXTENSION(linalg, matrix_rank, (X, CUTOFF), (SOLVER, .standard = FLOATING, ON_GEMM),
    ref_matrix_rank(x[0], REAL_OR_NONE("rtol")),
    assay_matrix_rank(x[0], REAL_OR_NONE("rtol"), result))
EXTENSION(linalg, pinv, (X, CUTOFF), (SOLVER, .standard = FLOATING, ON_GEMM),
    ref_pinv(x[0], REAL_OR_NONE("rtol")),
    assay_pinv(x[0], REAL_OR_NONE("rtol"), result))
EXTENSION(linalg, lstsq, (ARRAY("a"), ARRAY("b"), MAYBE("rcond", REAL, NULL)), (SOLVER | GIVES_TUPLE, ON_GEMM),
    has_member(b, 4) ? ref_lstsq(x[0], x[1], REAL_OR_NONE("rcond"), (int)b->member) : NULL,
    tuple_of(b, 4, assay_lstsq(x[0], x[1], REAL_OR_NONE("rcond"), result, result + 1, result + 2, result + 3)))
#undef ON_GEMM

/* ---- Products and norms ---- */

EXTENSION(linalg, matmul, (PAIR), (MATRIX_PRODUCT, .standard = NUMERIC, .blas_routine = "gemm"),
    ref_matmul(x[0], x[1]),
    assay_matmul(x[0], x[1], result))
EXTENSION(linalg, matrix_transpose, (X), (IS_VIEW, .standard = ANY_KIND),
    permute(b, c, x[0]),
    permute(b, c, x[0], result))
EXTENSION(linalg, tensordot, (PAIR, NAMED("axes", NESTED_INTEGERS, "2")), (MATRIX_PRODUCT, .standard = NUMERIC, .blas_routine = "gemm"),
    tensordot(b, c, x),
    tensordot(b, c, x, result))
EXTENSION(linalg, vecdot, (PAIR, AXIS("-1")), (USES_GROUPS | SUMS, .standard = FLOATING, .blas_routine = "vecdot"),
    ref_vecdot(x[0], x[1], call_integer(c, "axis")),
    assay_vecdot(x[0], x[1], axis_of(c), result))
EXTENSION(linalg, diagonal, (X, OFFSET), (IS_VIEW, .standard = ANY_KIND),
    ref_diagonal(x[0], call_integer(c, "offset")),
    assay_diagonal(x[0], call_integer(c, "offset"), result))
EXTENSION(linalg, trace, (X, OFFSET, DTYPE), (USES_GROUPS | SUMS, .standard = NUMERIC),
    trace(c, x[0]),
    assay_trace(x[0], call_integer(c, "offset"), dtype_of(c), result))
EXTENSION(linalg, outer, (PAIR), (0, .standard = NUMERIC),
    ref_outer(x[0], x[1]),
    assay_outer(x[0], x[1], result))
EXTENSION(linalg, cross, (PAIR, AXIS("-1")), (0, .standard = NUMERIC),
    ref_cross(x[0], x[1], call_integer(c, "axis")),
    assay_cross(x[0], x[1], axis_of(c), result))
EXTENSION(linalg, matrix_power, (X, NEEDS("n", INTEGER)), (MATRIX_PRODUCT, .standard = FLOATING, .blas_routine = "gemm"),
    ref_matrix_power(x[0], call_integer(c, "n")),
    assay_matrix_power(x[0], call_integer(c, "n"), result))
EXTENSION(linalg, vector_norm, (X, AXES, KEEPDIMS, NAMED("ord", REAL, "2")), (REDUCTION, .standard = FLOATING, .built_on = BY_SCALING),
    ref_vector_norm(x[0], LIST("axis"), call_flag(c, "keepdims"), call_number(c, "ord").re),
    assay_vector_norm(x[0], AXIS_LIST("axis"), call_flag(c, "keepdims"), call_number(c, "ord").re, result))
EXTENSION(linalg, matrix_norm, (X, KEEPDIMS, NAMED("ord", REAL_OR_STRING, "\"fro\"")), (USES_GROUPS, .standard = FLOATING, .built_on = BY_SCALING),
    ref_matrix_norm(x[0], call_flag(c, "keepdims"), call_norm_name(c) ? call_norm_name(c) : "", call_number(c, "ord").re),
    assay_matrix_norm(x[0], call_flag(c, "keepdims"), call_norm_name(c), call_number(c, "ord").re, result))

/* ---- Sparse matrices ---- */

#define FORMAT_ROWS(name, FORMAT, first, second) \
    EXTENSION(sparse, name, (X), (MAKES_SPARSE), \
        ref_sparse(x[0]), \
        assay_sparse_from_dense(x[0], ASSAY_SPARSE_##FORMAT, SPARSE_RESULT)) \
    EXTENSION(sparse, to##name, (SPARSE("s")), (MAKES_SPARSE, .overloads = "sparse." #name), \
        x[0], \
        assay_sparse_convert(S(0), ASSAY_SPARSE_##FORMAT, SPARSE_RESULT)) \
    EXTENSION(sparse, name##_array, (ARRAY("data"), ARRAY_AS(first, SELECTS), ARRAY_AS(second, SELECTS), SHAPE), \
        (MAKES_SPARSE | WRAPS_ARRAYS), \
        ref_sparse_of(REF_##FORMAT, LIST("shape"), x[0], x[1], x[2]), \
        create_sparse(b, c, ASSAY_SPARSE_##FORMAT, x))
FORMAT_ROWS(csr, CSR, "indices", "indptr")
FORMAT_ROWS(csc, CSC, "indices", "indptr")
FORMAT_ROWS(coo, COO, "row", "col")
#undef FORMAT_ROWS

EXTENSION(sparse, todense, (SPARSE("s")), (0),
    ref_sparse_todense(x[0]),
    assay_sparse_to_dense(S(0), result))
EXTENSION(sparse, transpose, (SPARSE("s")), (GIVES_SPARSE, .overloads = "transpose matrix_transpose linalg.matrix_transpose"),
    ref_sparse_transpose(x[0]),
    assay_sparse_transpose(S(0), SPARSE_RESULT))
EXTENSION(sparse, conj, (SPARSE("s")), (GIVES_SPARSE, .overloads = "conj"),
    ref_sparse_conj(x[0]),
    assay_sparse_conj(S(0), SPARSE_RESULT))
EXTENSION(sparse, add, (SPARSE("s"), SPARSE("t")), (MAKES_SPARSE, .overloads = "add"),
    ref_sparse_add(x[0], x[1], false),
    assay_sparse_add(S(0), S(1), SPARSE_RESULT))
EXTENSION(sparse, subtract, (SPARSE("s"), SPARSE("t")), (MAKES_SPARSE, .overloads = "subtract"),
    ref_sparse_add(x[0], x[1], true),
    assay_sparse_subtract(S(0), S(1), SPARSE_RESULT))
EXTENSION(sparse, matmul, (SPARSE("s"), SPARSE("t")), (MAKES_SPARSE | SUMS, .overloads = "matmul linalg.matmul"),
    ref_sparse_matmul(x[0], x[1]),
    assay_sparse_matmul(S(0), S(1), SPARSE_RESULT))
EXTENSION(sparse, times_dense, (SPARSE("s"), X), (SOLVER | SUMS, .overloads = "matmul linalg.matmul"),
    ref_sparse_matmul(x[0], x[1]),
    assay_sparse_times_dense(S(0), x[1], result))
EXTENSION(sparse, dense_times, (X, SPARSE("s")), (SOLVER | SUMS, .overloads = "matmul linalg.matmul"),
    ref_sparse_matmul(x[0], x[1]),
    assay_dense_times_sparse(x[0], S(1), result))
EXTENSION(sparse, solve_triangular, (SPARSE("a"), ARRAY("b"), TRIANGLE), (SOLVER, .overloads = "linalg.solve_triangular"),
    ref_sparse_solve(x[0], x[1], call_flag(c, "lower"), call_flag(c, "unit_diagonal")),
    assay_sparse_solve_triangular(S(0), x[1], call_flag(c, "lower"), call_flag(c, "unit_diagonal"), result))

/* clang-format on */
