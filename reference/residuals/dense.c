#include "residuals/dense.h"

#include <float.h>
#include <stdlib.h>

enum { PARALLEL_ELEMENTS = 1 << 14, BISECTIONS = 70, MAX_SWEEPS = 60, BAND = 16 };

static void swap_elements(wide_complex *a, wide_complex *b, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        wide_complex kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}

static void subtract_multiple(wide_complex *row, wide_complex factor, const wide_complex *other,
                              int64_t count) {
    for (int64_t j = 0; j < count && factor != 0; j++)
        row[j] -= factor * other[j];
}

/* Eliminates column k below the diagonal, and leaves the multipliers there. */
static void eliminate(wide_complex *a, int64_t n, int64_t k) {
#pragma omp parallel for if ((n - k) * (n - k) >= PARALLEL_ELEMENTS)
    for (int64_t i = k + 1; i < n; i++) {
        a[i * n + k] /= a[k * n + k];
        subtract_multiple(&a[i * n + k + 1], a[i * n + k], &a[k * n + k + 1], n - k - 1);
    }
}

int dense_lu(wide_complex *a, int64_t n, int64_t *order) {
    int sign = 1;
    for (int64_t i = 0; i < n; i++)
        order[i] = i;
    for (int64_t k = 0; k < n; k++) {
        int64_t pivot = k;
        for (int64_t i = k + 1; i < n; i++)
            pivot = squared(a[i * n + k]) > squared(a[pivot * n + k]) ? i : pivot;
        int64_t source = order[pivot];
        order[pivot] = order[k];
        order[k] = source;
        swap_elements(&a[k * n], &a[pivot * n], n);
        sign = pivot == k ? sign : -sign;
        if (a[k * n + k] != 0)
            eliminate(a, n, k);
    }
    return sign;
}

void dense_invert(const wide_complex *lu, const int64_t *order, int64_t n, wide_complex *inverse) {
#pragma omp parallel for schedule(dynamic) if (n * n >= PARALLEL_ELEMENTS)
    for (int64_t first = 0; first < n; first += BAND) {
        int64_t width = n - first < BAND ? n - first : BAND;
        wide_complex *band = inverse + first;
        for (int64_t i = 0; i < n; i++) {
            for (int64_t j = 0; j < width; j++)
                band[i * n + j] = order[i] == first + j;
            for (int64_t k = 0; k < i; k++)
                subtract_multiple(&band[i * n], lu[i * n + k], &band[k * n], width);
        }
        for (int64_t i = n - 1; i >= 0; i--) {
            for (int64_t k = i + 1; k < n; k++)
                subtract_multiple(&band[i * n], lu[i * n + k], &band[k * n], width);
            for (int64_t j = 0; j < width; j++)
                band[i * n + j] /= lu[i * n + i];
        }
    }
}

bool dense_is_definite(wide_complex *a, int64_t n, long double margin) {
    for (int64_t k = 0; k < n; k++)
        a[k * n + k] *= 1 - margin;
    for (int64_t k = 0; k < n; k++) {
        if (!(creall(a[k * n + k]) > 0))
            return false;
        eliminate(a, n, k);
    }
    return true;
}

/* ---- Reflections ---- */

/* Makes `v` the vector for which I - v v* takes x to a multiple of its first axis. Returns the norm
 * of x. */
static long double make_reflector(const wide_complex *x, int64_t step, int64_t count,
                                  wide_complex *v) {
    long double norm = 0;
    for (int64_t i = 0; i < count; i++)
        norm += squared(v[i] = x[i * step]);
    norm = sqrtl(norm);
    if (norm == 0)
        return 0;
    long double first = modulus(v[0]);
    v[0] += first > 0 ? v[0] / first * norm : norm;
    long double scale = 1 / sqrtl(norm * (norm + first));
    for (int64_t i = 0; i < count; i++)
        v[i] *= scale;
    return norm;
}

/* Reflects each of `lines` vectors, which lie `line_step` apart. */
static void reflect(const wide_complex *v, int64_t count, wide_complex *x, int64_t step,
                    int64_t lines, int64_t line_step) {
#pragma omp parallel for if (count * lines >= PARALLEL_ELEMENTS)
    for (int64_t line = 0; line < lines; line++) {
        wide_complex *each = x + line * line_step, product = 0;
        for (int64_t i = 0; i < count; i++)
            product += conjl(v[i]) * each[i * step];
        for (int64_t i = 0; i < count; i++)
            each[i * step] -= v[i] * product;
    }
}

bool dense_hessenberg(wide_complex *a, int64_t n) {
    wide_complex *v = malloc(sizeof *v * (size_t)(n + 1));
    for (int64_t k = 0; v && k + 2 < n; k++) {
        int64_t count = n - k - 1;
        make_reflector(&a[(k + 1) * n + k], n, count, v);
        reflect(v, count, &a[(k + 1) * n + k], n, n - k, 1);
        for (int64_t i = 0; i < count; i++)
            v[i] = conjl(v[i]);
        reflect(v, count, &a[k + 1], 1, n, n);
    }
    free(v);
    return v;
}

/* ---- Spectra ---- */

typedef struct {
    long double diagonal, before; /* `before` is the square of the element to the left */
} tridiagonal_row;

static int64_t count_below(const tridiagonal_row *rows, int64_t n, long double x) {
    int64_t count = 0;
    long double pivot = 1;
    for (int64_t i = 0; i < n; i++) {
        pivot = rows[i].diagonal - x - rows[i].before / pivot;
        pivot = pivot == 0 ? -sqrtl(LDBL_MIN) : pivot;
        count += pivot < 0;
    }
    return count;
}

/* Finds eigenvalues number `first`, `first + step` and so on, by bisection. */
static void bisect(const tridiagonal_row *rows, int64_t n, int64_t first, int step, int64_t count,
                   long double *values) {
    long double reach = 0;
    for (int64_t i = 0; i < n; i++)
        reach = fmaxl(reach, fabsl(rows[i].diagonal) + 2 * sqrtl(rows[i].before));
#pragma omp parallel for if (n * count >= PARALLEL_ELEMENTS)
    for (int64_t k = 0; k < count; k++) {
        long double low = -2 * reach, high = 2 * reach;
        for (int turn = 0; turn < BISECTIONS; turn++) {
            long double middle = (low + high) / 2;
            *(count_below(rows, n, middle) > first + k * step ? &high : &low) = middle;
        }
        values[k] = low <= 0 && high >= 0 ? 0 : (low + high) / 2;
    }
}

bool dense_eigenvalues(wide_complex *a, int64_t n, long double *values) {
    tridiagonal_row *rows = dense_hessenberg(a, n) ? calloc((size_t)n + 1, sizeof *rows) : NULL;
    if (!rows)
        return false;
    for (int64_t i = 0; i < n; i++)
        rows[i] = (tridiagonal_row){creall(a[i * n + i]), i ? squared(a[i * n + i - 1]) : 0};
    bisect(rows, n, 0, 1, n, values);
    free(rows);
    return true;
}

/* Golub and Kahan's tridiagonal matrix has the singular values and their negatives. */
bool dense_singular_values(wide_complex *a, int64_t m, int64_t n, long double *values) {
    tridiagonal_row *rows = calloc((size_t)(2 * n + 1), sizeof *rows);
    wide_complex *v = malloc(sizeof *v * (size_t)(m + 1));
    bool has_memory = rows && v;
    for (int64_t k = 0; has_memory && k < n; k++) {
        wide_complex *corner = &a[k * n + k];
        long double norm = make_reflector(corner, n, m - k, v);
        rows[2 * k + 1].before = norm * norm;
        reflect(v, m - k, corner + 1, n, n - k - 1, 1);
        norm = make_reflector(corner + 1, 1, n - k - 1, v);
        rows[2 * k + 2].before = norm * norm;
        reflect(v, n - k - 1, corner + 1 + n, 1, m - k - 1, n);
    }
    if (has_memory)
        bisect(rows, 2 * n, 2 * n - 1, -1, n, values);
    free(rows);
    free(v);
    return has_memory;
}

static long double normalise(wide_complex *x, int64_t n) {
    long double norm = 0;
    for (int64_t i = 0; i < n; i++)
        norm += squared(x[i]);
    norm = sqrtl(norm);
    for (int64_t i = 0; i < n; i++)
        x[i] /= norm;
    return norm;
}

/* Rotations make the matrix triangular, and keep its singular values. Inverse iteration then finds
 * the smallest. */
bool dense_distance_to_singular(const wide_complex *hessenberg, int64_t n, wide_complex shift,
                                long double *distance) {
    wide_complex *r = malloc(sizeof *r * (size_t)(n * n + n));
    if (!r)
        return false;
    wide_complex *x = r + n * n;
    for (int64_t i = 0; i < n; i++) {
        x[i] = 1 + (long double)(i * 37 % 101) / 101;
        for (int64_t j = i ? i - 1 : 0; j < n; j++)
            r[i * n + j] = hessenberg[i * n + j] - (i == j ? shift : 0);
    }
    *distance = INFINITY;
    for (int64_t k = 0; k < n; k++) {
        wide_complex *upper = &r[k * n], *lower = upper + n;
        long double norm = k + 1 < n ? sqrtl(squared(upper[k]) + squared(lower[k])) : 0;
        wide_complex c = norm > 0 ? upper[k] / norm : 0, s = norm > 0 ? lower[k] / norm : 0;
        for (int64_t j = k; j < n && norm > 0; j++) {
            wide_complex above = upper[j];
            upper[j] = conjl(c) * above + conjl(s) * lower[j];
            lower[j] = c * lower[j] - s * above;
        }
        *distance = fminl(*distance, modulus(upper[k]));
    }
    for (int turn = 0; turn < 2 && *distance != 0; turn++) {
        for (int64_t i = 0; i < n; i++) {
            x[i] /= conjl(r[i * n + i]);
            for (int64_t j = i + 1; j < n; j++)
                x[j] -= conjl(r[i * n + j]) * x[i];
        }
        normalise(x, n);
        for (int64_t i = n - 1; i >= 0; i--) {
            for (int64_t j = i + 1; j < n; j++)
                x[i] -= r[i * n + j] * x[j];
            x[i] /= r[i * n + i];
        }
        long double growth = normalise(x, n);
        *distance = isfinite(growth) ? fminl(*distance, 1 / growth) : 0;
    }
    free(r);
    return true;
}

static void rotate(wide_complex *p, wide_complex *q, int64_t count, long double c, wide_complex s) {
    for (int64_t i = 0; i < count; i++) {
        wide_complex first = p[i];
        p[i] = c * first - conjl(s) * q[i];
        q[i] = s * first + c * q[i];
    }
}

void dense_orthogonalise_rows(wide_complex *a, int64_t n, int64_t m, wide_complex *rotations) {
    long double all = 0;
    for (int64_t i = 0; i < n * m; i++)
        all += squared(a[i]);
    for (int64_t i = 0; i < n * n; i++)
        rotations[i] = i % (n + 1) == 0;
    bool has_rotated = true;
    for (int sweep = 0; sweep < MAX_SWEEPS && has_rotated; sweep++) {
        has_rotated = false;
        for (int64_t p = 0; p < n; p++) {
            for (int64_t q = p + 1; q < n; q++) {
                long double first = 0, second = 0;
                wide_complex cross = 0;
                for (int64_t i = 0; i < m; i++) {
                    first += squared(a[p * m + i]);
                    second += squared(a[q * m + i]);
                    cross += conjl(a[p * m + i]) * a[q * m + i];
                }
                long double size = modulus(cross);
                if (size <= 0x1p-61L * sqrtl(first * second) || size <= 0x1p-128L * all)
                    continue;
                long double zeta = (second - first) / (2 * size);
                long double t = copysignl(1, zeta) / (fabsl(zeta) + sqrtl(1 + zeta * zeta));
                long double c = 1 / sqrtl(1 + t * t);
                rotate(&a[p * m], &a[q * m], m, c, c * t * cross / size);
                rotate(&rotations[p * n], &rotations[q * n], n, c, c * t * cross / size);
                has_rotated = true;
            }
        }
    }
}
