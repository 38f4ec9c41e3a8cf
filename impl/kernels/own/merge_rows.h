/* What the sum and the product of two sparse matrices share. Each runs twice: first to count the
 * elements of each row of u, and then to write them. */
typedef struct {
    ARRAY_OFFSETS, rows, writes;
} launch_t;

#define S_STARTS ARRAY(I, 0)
#define S_INDICES ARRAY(I, 1)
#define S_VALUES ARRAY(T, 2)
#define T_STARTS ARRAY(I, 3)
#define T_INDICES ARRAY(I, 4)
#define T_VALUES ARRAY(T, 5)
#define U_STARTS ARRAY(I, 6) /* or, while counting, the length of each row */
#define U_INDICES ARRAY(I, 7)
#define U_VALUES ARRAY(T, 8)
#define FOR_OWN_ROWS(row)                                                                          \
    for (i64 row = GLOBAL_INDEX * SPAN; row < SMALLER((GLOBAL_INDEX + 1) * SPAN, WORD(rows)); row++)
