/* The transform along one axis, for the type NUMBER. fourier.c includes this once for each type.
 * Powers of two are done by halving, and other lengths by Bluestein's convolution. */

/* roots[half + k] is exp(-2 pi i k / (2 half)), for each power of two `half`. */
static void OF_TYPE(split)(NUMBER *x, int64_t n, const NUMBER *roots) {
    int64_t half = n / 2;
    for (int64_t k = 0; k < half; k++) {
        NUMBER difference = x[k] - x[k + half];
        x[k] += x[k + half];
        x[k + half] = difference * roots[half + k];
    }
    if (half > 1) {
        OF_TYPE(split)(x, half, roots);
        OF_TYPE(split)(x + half, half, roots);
    }
}

/* The forward transform again, but from the bit-reversed order that `split` leaves. */
static void OF_TYPE(join)(NUMBER *x, int64_t n, const NUMBER *roots) {
    int64_t half = n / 2;
    if (half > 1) {
        OF_TYPE(join)(x, half, roots);
        OF_TYPE(join)(x + half, half, roots);
    }
    for (int64_t k = 0; k < half; k++) {
        NUMBER turned = x[k + half] * roots[half + k];
        x[k + half] = x[k] - turned;
        x[k] += turned;
    }
}

typedef struct {
    int64_t length, padded;
    NUMBER *roots, *chirp, *filter;
} OF_TYPE(plan);

static bool OF_TYPE(make_plan)(OF_TYPE(plan) * p, int64_t n) {
    int64_t padded = 1;
    while (padded < (n & (n - 1) ? 2 * n : n))
        padded *= 2;
    NUMBER *memory = calloc((size_t)(padded == n ? n + 1 : 2 * padded + n), sizeof *memory);
    *p = (OF_TYPE(plan)){n, padded, memory, NULL, NULL};
    root_table table;
    if (!memory || !root_table_make(&table, padded))
        return false;
    for (int64_t half = 1; half < padded; half *= 2)
        for (int64_t k = 0; k < half; k++)
            p->roots[half + k] = (NUMBER)root_at(&table, k * (padded / 2 / half));
    free(table.fine);
    if (padded == n || !root_table_make(&table, 2 * n))
        return padded == n;
    p->filter = memory + padded;
    p->chirp = p->filter + padded;
    for (int64_t k = 0; k < n; k++) {
        wide_complex chirp = root_at(&table, (int64_t)((ref_int)k * k % (2 * (ref_int)n)));
        p->chirp[k] = (NUMBER)chirp;
        p->filter[k] = p->filter[(padded - k) % padded] =
            (NUMBER)(conjl(chirp) / (long double)padded);
    }
    free(table.fine);
    OF_TYPE(split)(p->filter, padded, p->roots);
    return true;
}

/* Transforming twice gives the input back in reverse, which is how the inverse is done. */
static void OF_TYPE(transform_line)(const OF_TYPE(plan) * p, NUMBER *line, int64_t step,
                                    bool is_inverse, NUMBER *work) {
    int64_t n = p->length, padded = p->padded;
    for (int64_t k = 0; k < padded; k++)
        work[k] = k >= n ? 0 : p->chirp ? line[k * step] * p->chirp[k] : line[k * step];
    OF_TYPE(split)(work, padded, p->roots);
    for (int64_t k = 0; p->chirp && k < padded; k++)
        work[k] *= p->filter[k];
    if (p->chirp)
        OF_TYPE(join)(work, padded, p->roots);
    for (int64_t k = 0, reversed = 0; k < n; k++) {
        line[(is_inverse && k ? n - k : k) * step] =
            p->chirp ? work[k ? padded - k : 0] * p->chirp[k] : work[reversed];
        int64_t bit = padded / 2;
        for (; reversed & bit; bit /= 2)
            reversed ^= bit;
        reversed |= bit;
    }
}

static bool OF_TYPE(transform_axis)(NUMBER *x, int64_t outer, int64_t n, int64_t inner,
                                    bool is_inverse) {
    OF_TYPE(plan) p;
    bool has_plan = OF_TYPE(make_plan)(&p, n), has_memory = has_plan;
#pragma omp parallel if (outer * inner > 1 && outer * n * inner >= PARALLEL_ELEMENTS)
    {
        NUMBER *work = has_plan ? malloc(sizeof *work * (size_t)p.padded) : NULL;
#pragma omp for reduction(& : has_memory)
        for (int64_t line = 0; line < outer * inner; line++) {
            has_memory &= work != NULL;
            if (work)
                OF_TYPE(transform_line)
            (&p, x + line / inner * n * inner + line % inner, inner, is_inverse, work);
        }
        free(work);
    }
    free(p.roots);
    return has_memory;
}

#undef NUMBER
#undef OF_TYPE
