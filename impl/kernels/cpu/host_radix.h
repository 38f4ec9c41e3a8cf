/* A stable radix sort on the CPU, a byte in each pass. evaluate() gives a value's key. With
 * COLUMNS, each value's original column moves with it. A group does one of three tasks. */
enum { COUNT_TILE, MOVE_TILE, SORT_ROWS };
enum { DIGITS = 256, TINY_ROW = 8, SMALL_ROW = 16, SHORT_ROW = 64 };

typedef struct {
    operands_t operands;
    i64 task;
    i64 length, rows;
    i64 span;             /* the values in a tile, or the rows for a group */
    i64 shift, end_shift; /* of this pass's digit in the key, and past the last digit */
    i64 columns_start, out_columns_start;
} launch_t;

typedef __typeof__(((inputs_t *)0)->x0) value_t;
typedef struct {
    value_t *values;
    i64 *columns; /* NULL while each value is in its own column */
} run_t;

#define KEY(value) evaluate((inputs_t){value}, operands.scalars)
#define DIGIT(value, shift) (u8)(KEY(value) >> (shift))

/* Digits are found a strip at a time, in a loop that vectorises. With `to`, moves each value to the
 * next place for its digit. Otherwise it only counts. */
INLINE void scatter(operands_t operands, run_t from, i64 begin, i64 end, int shift, u32 *next,
                    const run_t *to) {
    enum { STRIP = 1024 };
    for (; begin < end; begin += STRIP) {
        u8 digits[STRIP];
        const value_t *values = from.values + begin;
        const i64 count = smaller(end - begin, STRIP);
        for (i64 i = 0; i < count; i++)
            digits[i] = DIGIT(values[i], shift);
        for (i64 i = 0; i < count; i++) {
            const u32 place = next[digits[i]]++;
            if (to)
                to->values[place] = values[i];
            if (to && COLUMNS)
                to->columns[place] = from.columns ? from.columns[begin + i] : begin + i;
        }
    }
}

OUTLINE void count_digits(operands_t operands, run_t from, i64 begin, i64 end, int shift,
                          u32 *counts) {
    __builtin_memset(counts, 0, DIGITS * sizeof *counts);
    scatter(operands, from, begin, end, shift, counts, 0);
}

OUTLINE void move_values(operands_t operands, run_t from, i64 begin, i64 end, int shift, u32 *next,
                         run_t to) {
    scatter(operands, from, begin, end, shift, next, &to);
}

/* A short row: each value's place is the number of values that go before it. `room` is a
 * constant that is at least the length, so that the count vectorises. */
INLINE void place_by_counting(operands_t operands, run_t from, i64 length, run_t to, int room) {
    result_t keys[SHORT_ROW];
    for (int i = 0; i < room; i++)
        keys[i] = 0;
    for (i64 i = 0; i < length; i++)
        keys[i] = KEY(from.values[i]);
    for (int i = 0; i < length; i++) {
        int place = 0;
        for (int j = 0; j < room; j++)
            place += (j < length) & ((keys[j] < keys[i]) | ((keys[j] == keys[i]) & (j < i)));
        to.values[place] = from.values[i];
        if (COLUMNS)
            to.columns[place] = i;
    }
}

/* The passes go back and forth between `spare` and `to`, and end in `to`. */
INLINE void sort_row(const launch_t *launch, run_t from, run_t to, run_t spare) {
    for (int shift = (int)launch->shift; shift < launch->end_shift; shift += 8) {
        const run_t next = (launch->end_shift - shift) / 8 % 2 ? to : spare;
        u32 places[DIGITS];
        count_digits(launch->operands, from, 0, launch->length, shift, places);
        for (u32 digit = 0, start = 0, count; digit < DIGITS; digit++, start += count) {
            count = places[digit];
            places[digit] = start;
        }
        move_values(launch->operands, from, 0, launch->length, shift, places, next);
        from = next;
    }
}

/* The further buffers hold spare values, the table of gpu/radix.h, and the input's and the output's
 * columns. To sort whole rows, the input's columns are the spare ones. */
void entry(void *const *buffers, const launch_t *launch, i64 group) {
    const i64 length = launch->length, span = launch->span;
    value_t *values = (value_t *)buffers[0] + launch->operands.start[0];
    value_t *out = (value_t *)buffers[OUTPUT] + launch->operands.start[OUTPUT];
    value_t *spare = buffers[2];
    i64 *columns = buffers[4] ? (i64 *)buffers[4] + launch->columns_start : 0;
    i64 *out_columns = (i64 *)buffers[5] + launch->out_columns_start;
    if (launch->task == SORT_ROWS) {
        const run_t room = {spare + group * length, columns + group * length};
        for (i64 row = group * span; row < smaller((group + 1) * span, launch->rows); row++) {
            const run_t from = {values + row * length, 0};
            const run_t to = {out + row * length, out_columns + row * length};
            if (length <= TINY_ROW)
                place_by_counting(launch->operands, from, length, to, TINY_ROW);
            else if (length <= SMALL_ROW)
                place_by_counting(launch->operands, from, length, to, SMALL_ROW);
            else if (length <= SHORT_ROW)
                place_by_counting(launch->operands, from, length, to, SHORT_ROW);
            else
                sort_row(launch, from, to, room);
        }
        return;
    }
    const i64 tiles = (length - 1) / span + 1, row = group / tiles, tile = group % tiles;
    const i64 begin = tile * span, end = smaller(begin + span, length);
    const run_t from = {values + row * length, columns ? columns + row * length : 0};
    u32 *table = (u32 *)buffers[3] + row * DIGITS * tiles + tile;
    u32 next[DIGITS];
    if (launch->task == COUNT_TILE) {
        count_digits(launch->operands, from, begin, end, (int)launch->shift, next);
        for (i64 digit = 0; digit < DIGITS; digit++)
            table[digit * tiles] = next[digit];
        return;
    }
    for (i64 digit = 0; digit < DIGITS; digit++)
        next[digit] = digit || tile ? table[digit * tiles - 1] : 0;
    move_values(launch->operands, from, begin, end, (int)launch->shift, next,
                (run_t){out + row * length, out_columns + row * length});
}
