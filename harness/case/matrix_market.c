#include "case/matrix_market.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <sha2.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <zlib.h>

enum { MAX_ENTRIES = 1 << 28, MAX_LINE_BYTES = 1 << 16, MAX_WORDS = 6 };

typedef enum { FIELD_REAL, FIELD_DOUBLE, FIELD_INTEGER, FIELD_COMPLEX, FIELD_PATTERN } field_kind;
typedef enum { GENERAL, SYMMETRIC, SKEW_SYMMETRIC, HERMITIAN } symmetry_kind;

typedef struct {
    gzFile stream;
    SHA2_CTX hash;
    problem *trouble;
    int64_t line_number;
    char line[MAX_LINE_BYTES];
    int word_count; /* 0 at the end of the file */
    char *words[MAX_WORDS];

    field_kind field;
    symmetry_kind symmetry;
    int triangle; /* the sign of row - column in a symmetric file's entries so far */
    matrix_file *file;
    text entries;
} reader;

bool is_matrix_market_name(const char *path) {
    static const char *const endings[] = {".mtx", ".mtx.gz", ".mm", ".mm.gz"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (strlen(path) >= strlen(endings[i]) &&
            strcasecmp(path + strlen(path) - strlen(endings[i]), endings[i]) == 0)
            return true;
    return false;
}

/* ---- Lines ---- */

/* Reads up to LF, CR or both. Returns 1 for a line, 0 at the end, and -1 after an error. */
static int read_line(reader *r) {
    size_t size = 0;
    int byte;
    r->line_number++;
    while ((byte = gzgetc(r->stream)) > 0 && byte != '\n' && byte != '\r' &&
           size < MAX_LINE_BYTES - 1)
        r->line[size++] = (char)byte;
    r->line[size] = '\n';
    SHA256Update(&r->hash, (const uint8_t *)r->line, size + (byte >= 0));
    r->line[size] = '\0';
    int next = byte == '\r' ? gzgetc(r->stream) : -1, error = Z_OK;
    if (next >= 0 && next != '\n')
        gzungetc(next, r->stream);
    if (byte < 0)
        gzerror(r->stream, &error);
    if (error != Z_OK)
        problem_set(r->trouble, "%s",
                    error == Z_ERRNO ? strerror(errno) : "its gzip data is damaged or cut short");
    else if (byte == 0)
        problem_set(r->trouble, "it has a zero byte, so it is not ASCII or UTF-8 text");
    else if (byte > 0 && byte != '\n' && byte != '\r')
        problem_set(r->trouble, "it is longer than the limit of %d bytes", MAX_LINE_BYTES - 1);
    else
        return byte >= 0 || size > 0;
    return -1;
}

/* Splits the next line that is not blank. Comments are skipped too, unless `is_banner`. */
static bool next_words(reader *r, bool is_banner) {
    static const char byte_order_mark[] = "\xef\xbb\xbf", spaces[] = " \t\f\v";
    r->word_count = 0;
    while (r->word_count == 0) {
        int status = read_line(r);
        if (status <= 0)
            return status == 0;
        char *rest, *start = r->line + (strncmp(r->line, byte_order_mark, 3) == 0 ? 3 : 0);
        if (!is_banner)
            start[strcspn(start, "%")] = '\0';
        for (char *word = strtok_r(start, spaces, &rest); word && r->word_count < MAX_WORDS;
             word = strtok_r(NULL, spaces, &rest))
            r->words[r->word_count++] = word;
    }
    return true;
}

static bool read_whole(reader *r, int word, const char *what, int64_t least, int64_t most,
                       int64_t *value) {
    char *end;
    *value = strtoll(r->words[word], &end, 10);
    return (!*end && *value >= least && *value <= most) ||
           REJECT(r->trouble,
                  "%s is '%.40s', and must be a whole number from %" PRId64 " to %" PRId64, what,
                  r->words[word], least, most);
}

static bool read_real(reader *r, int word, double *value) {
    char number[MAX_LINE_BYTES], *end;
    memcpy(number, r->words[word], strlen(r->words[word]) + 1);
    char *exponent = strpbrk(number, "dD"); /* Fortran's */
    if (exponent && !strpbrk(number, "xX"))
        *exponent = 'e';
    errno = 0;
    *value = strtod(number, &end);
    if (*end || (errno == ERANGE && isinf(*value)))
        return REJECT(r->trouble, "'%.40s' is %s", r->words[word],
                      *end ? "not a number" : "too large for f64");
    return r->field != FIELD_INTEGER || *value == trunc(*value) ||
           REJECT(r->trouble, "'%.40s' is not an integer, as the banner says", r->words[word]);
}

/* ---- The header ---- */

static int choose_word(reader *r, int word, const char *const *names, size_t count) {
    for (size_t i = 0; word < r->word_count && i < count; i++)
        if (strcasecmp(r->words[word], names[i]) == 0)
            return (int)i;
    text choices = {0};
    text_add_names(&choices, names, count);
    problem_set(r->trouble, "word %d of the banner is '%.40s', and must be %s%s", word + 1,
                word < r->word_count ? r->words[word] : "", count > 1 ? "one of " : "",
                text_view(&choices));
    text_free(&choices);
    return -1;
}

static bool read_banner(reader *r) {
    static const char *const objects[] = {"matrix"}, *const layouts[] = {"coordinate", "array"};
    static const char *const fields[] = {"real", "double", "integer", "complex", "pattern"};
    static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian"};
    if (!next_words(r, true))
        return false;
    if (r->word_count == 0 || r->words[0][0] != '%' ||
        strcasecmp(r->words[0] + strspn(r->words[0], "%"), "MatrixMarket") != 0)
        return REJECT(r->trouble, "expected a banner, such as "
                                  "'%%%%MatrixMarket matrix coordinate real general'");
    int layout = choose_word(r, 1, objects, 1) < 0 ? -1 : choose_word(r, 2, layouts, 2);
    int field = layout < 0 ? -1 : choose_word(r, 3, fields, COUNT_OF(fields));
    int symmetry = field < 0 ? -1 : choose_word(r, 4, symmetries, COUNT_OF(symmetries));
    if (symmetry < 0)
        return false;
    r->field = (field_kind)field;
    r->symmetry = (symmetry_kind)symmetry;
    r->file->is_dense = layout == 1;
    r->file->dtype = r->field == FIELD_COMPLEX ? REF_C128 : REF_F64;
    return !r->file->is_dense || r->field != FIELD_PATTERN ||
           REJECT(r->trouble, "an array has values, so it cannot be a pattern");
}

/* Gives the number of entries that the file must list. */
static bool read_sizes(reader *r, int64_t *listed) {
    matrix_file *f = r->file;
    if (!next_words(r, false))
        return false;
    if (r->word_count != 3 - f->is_dense)
        return REJECT(r->trouble, "expected the numbers of rows%s",
                      f->is_dense ? " and columns" : ", columns and entries");
    if (!read_whole(r, 0, "the number of rows", 0, MAX_SPARSE_EXTENT, &f->rows) ||
        !read_whole(r, 1, "the number of columns", 0, MAX_SPARSE_EXTENT, &f->columns))
        return false;
    if (r->symmetry != GENERAL && f->rows != f->columns)
        return REJECT(r->trouble, "a matrix with a symmetry must be square");
    if (!f->is_dense)
        return read_whole(r, 2, "the number of entries", 0, MAX_ENTRIES, listed);
    *listed = r->symmetry == GENERAL
                  ? f->rows * f->columns
                  : f->rows * (f->rows + (r->symmetry == SKEW_SYMMETRIC ? -1 : 1)) / 2;
    return f->rows * f->columns <= MAX_ENTRIES ||
           REJECT(r->trouble, "an array has at most %d entries", MAX_ENTRIES);
}

/* ---- The entries ---- */

static void add_entry(reader *r, matrix_entry entry) {
    text_add_bytes(&r->entries, (const char *)&entry, sizeof entry);
}

static bool add_with_mirror(reader *r, matrix_entry e) {
    int side = (e.row > e.column) - (e.row < e.column);
    add_entry(r, e);
    if (r->symmetry == GENERAL)
        return true;
    if (side == 0 && r->symmetry == SKEW_SYMMETRIC && (e.re != 0 || e.im != 0))
        return REJECT(r->trouble, "the diagonal of a skew-symmetric matrix is zero");
    if (side == 0 && r->symmetry == HERMITIAN && e.im != 0)
        return REJECT(r->trouble, "the diagonal of a hermitian matrix is real");
    if (side == 0)
        return true;
    if (r->triangle == -side)
        return REJECT(r->trouble,
                      "a matrix with a symmetry lists one triangle, and this entry is in "
                      "the other; is the matrix general?");
    r->triangle = side;
    add_entry(r, (matrix_entry){e.column, e.row, r->symmetry == SKEW_SYMMETRIC ? -e.re : e.re,
                                r->symmetry == SYMMETRIC || e.im == 0 ? e.im : -e.im});
    return true;
}

/* In an array, `place` is the entry's, and moves on down its column. */
static bool read_entry(reader *r, int64_t place[2]) {
    const matrix_file *f = r->file;
    int indices = f->is_dense ? 0 : 2;
    int values = r->field == FIELD_PATTERN ? 0 : r->field == FIELD_COMPLEX ? 2 : 1;
    double value[2] = {1, 0};
    if (r->word_count != indices + values)
        return REJECT(r->trouble, "an entry of this file has %d number%s, and this line has %s",
                      indices + values, indices + values > 1 ? "s" : "",
                      r->word_count < indices + values ? "fewer" : "more");
    if (indices && (!read_whole(r, 0, "the row", 1, f->rows, &place[0]) ||
                    !read_whole(r, 1, "the column", 1, f->columns, &place[1])))
        return false;
    for (int i = 0; i < values; i++)
        if (!read_real(r, indices + i, &value[i]))
            return false;
    matrix_entry entry = {(int32_t)place[0] - 1, (int32_t)place[1] - 1, value[0], value[1]};
    if (++place[0] > f->rows) {
        place[1]++;
        place[0] = r->symmetry == GENERAL ? 1 : place[1] + (r->symmetry == SKEW_SYMMETRIC);
    }
    return add_with_mirror(r, entry);
}

static bool read_entries(reader *r, int64_t listed) {
    int64_t place[] = {1 + (r->symmetry == SKEW_SYMMETRIC), 1}, sizes_line = r->line_number;
    for (int64_t i = 0;; i++) {
        if (!next_words(r, false))
            return false;
        if (r->word_count == 0 && i == listed)
            break;
        if (r->word_count == 0 || i == listed)
            return REJECT(r->trouble,
                          "%s %" PRId64 " entries, and line %" PRId64 " declares %" PRId64,
                          i == listed ? "the file has more than" : "the file ends after", i,
                          sizes_line, listed);
        if (!read_entry(r, place))
            return false;
    }
    for (int32_t i = 0; r->file->is_dense && r->symmetry == SKEW_SYMMETRIC && i < r->file->rows;
         i++)
        add_entry(r, (matrix_entry){i, i, 0, 0});
    return true;
}

static int compare(double a, double b) {
    return (a > b) - (a < b);
}

/* Duplicates are ordered by value, so that their sum does not depend on the order of the lines. */
static int by_row(const void *first, const void *second) {
    const matrix_entry *a = first, *b = second;
    return a->row != b->row         ? compare(a->row, b->row)
           : a->column != b->column ? compare(a->column, b->column)
           : a->re != b->re         ? compare(a->re, b->re)
                                    : compare(a->im, b->im);
}

static int by_column(const void *first, const void *second) {
    const matrix_entry *a = first, *b = second;
    return a->column != b->column ? compare(a->column, b->column) : by_row(a, b);
}

void matrix_file_sort(const matrix_file *file, bool by_columns) {
    qsort(file->entries, (size_t)file->count, sizeof *file->entries,
          by_columns ? by_column : by_row);
}

static void sum_duplicates(matrix_file *f) {
    int64_t kept = 0;
    matrix_file_sort(f, false);
    for (const matrix_entry *e = f->entries; e < f->entries + f->count; e++) {
        matrix_entry *last = &f->entries[kept - (kept > 0)];
        if (kept > 0 && last->row == e->row && last->column == e->column) {
            last->re += e->re;
            last->im += e->im;
        } else {
            f->entries[kept++] = *e;
        }
    }
    f->count = kept;
}

const matrix_file *matrix_file_read(const char *path, pointer_list *owner, char sha256[65],
                                    problem *trouble) {
    gzFile stream = gzopen(path, "rbe");
    if (!stream) {
        problem_set_errno(trouble, errno, "cannot read %s", path);
        return NULL;
    }
    reader *r = allocate_zeroed(sizeof *r);
    matrix_file *file = r->file = list_add_new(owner, sizeof *file);
    int64_t listed = 0;
    r->stream = stream;
    r->trouble = trouble;
    SHA256Init(&r->hash);
    bool is_valid = read_banner(r) && read_sizes(r, &listed) && read_entries(r, listed);
    if (!is_valid)
        problem_set(trouble, "%s, line %" PRId64 ": %s", path, r->line_number, trouble->message);
    SHA256End(&r->hash, sha256);
    file->count = (int64_t)(r->entries.size / sizeof *file->entries);
    file->entries = list_add(owner, text_take(&r->entries));
    gzclose(stream);
    free(r);
    if (is_valid)
        sum_duplicates(file);
    return is_valid ? file : NULL;
}

void *matrix_file_values(const matrix_file *file, ref_dtype dtype) {
    void *values = allocate_zeroed((size_t)file->count * (size_t)ref_types[dtype].size);
    for (int64_t i = 0; i < file->count; i++)
        ref_store(dtype, values, i,
                  (ref_number){ref_types[dtype].kind, 0, file->entries[i].re, file->entries[i].im});
    return values;
}
