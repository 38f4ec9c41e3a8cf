/* What the kernels of a sparse product share. They divide the stored elements, and not the rows,
 * into equal chunks, so that no row's length matters. A row belongs to the chunk in which it
 * starts. A chunk that begins inside a row sums that part into a carry, which add_carries.h then
 * adds. */
typedef struct {
    ARRAY_OFFSETS, rows, count, width, chunk, chunks, is_conjugated;
} launch_t;

#define STARTS ARRAY(I, 0)
#define INDICES ARRAY(I, 1)
#define VALUES ARRAY(T, 2)
#define INPUT ARRAY(T, 4)
#define OUTPUT ARRAY(T, 5)
#define CARRIES ARRAY(T, 6)
/* The first row that belongs to chunk `c` or to a later one. */
#define FIRST_ROW(c)                                                                               \
    ((c) < WORD(chunks) ? (i64)ARRAY(I, 3)[(c) * (WORD(chunk) / GRAIN)] : WORD(rows))
#define VALUE(at) (WORD(is_conjugated) ? conjugate(VALUES[at]) : VALUES[at])
