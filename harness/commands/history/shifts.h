/* Finds steps and drift in a series of log times. */
#ifndef HARNESS_COMMANDS_HISTORY_SHIFTS_H
#define HARNESS_COMMANDS_HISTORY_SHIFTS_H

#include "base/text.h"

/* A shorter series is not searched. */
enum { MIN_SERIES = 6 };

typedef struct {
    bool is_step; /* else it is a drift */
    int from, to; /* indices of the last value at the old level, and the first at the new */
    double before, after;
} shift;

/* Adds the shifts larger than `min_size` to the list. The noise is taken to be at least
 * `min_scatter`. */
void find_shifts(const double *values, int count, double min_scatter, double min_size,
                 pointer_list *shifts);

#endif
