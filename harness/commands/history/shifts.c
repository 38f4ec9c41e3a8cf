/* The series is cut into the constant pieces that fit it best, with a penalty for each cut. A cut
 * is a step if it is large, and fits better than a straight line. The other cuts add up to
 * drift. */
#include "commands/history/shifts.h"

#include "base/statistics.h"
#include "results/significance.h"

#include <math.h>
#include <stdlib.h>

enum { MIN_PIECE = MIN_SERIES / 2, NEIGHBOURS = 2, OUTLIER_DEVIATIONS = 4, MIN_WINDOW = 5 };

/* The penalty for a cut, in variances. The term in log(length) allows for the many places where a
 * cut could be, and the constant for the thousands of series in a history. */
static const double price_by_length = 4, price_by_series = 15;
/* A window is made long enough that `min_size` is this many standard errors of its mean. */
static const double window_errors = 8;

/* Running sums of the values, of their squares, and of each value times its index. */
typedef struct {
    double plain, squared, placed;
} sums;

static sums *sum_without_outliers(const double *values, int count, double scatter) {
    sums *running = allocate_zeroed((size_t)(count + 1) * sizeof *running);
    for (int i = 0; i < count; i++) {
        int width = 2 * NEIGHBOURS + 1;
        int from = (int)fmax(0, fmin(i - NEIGHBOURS, count - width));
        double near = spread_of(values + from, width).median;
        double x =
            (fabs(values[i] - near) > OUTLIER_DEVIATIONS * scatter ? near : values[i]) - values[0];
        running[i + 1] =
            (sums){running[i].plain + x, running[i].squared + x * x, running[i].placed + x * i};
    }
    return running;
}

static double mean(const sums *running, int from, int to) {
    return (running[to].plain - running[from].plain) / (to - from);
}

static double level_misfit(const sums *running, int from, int to) {
    double total = running[to].plain - running[from].plain;
    return running[to].squared - running[from].squared - total * total / (to - from);
}

static double line_misfit(const sums *running, int from, int to) {
    double n = to - from, middle = (from + to - 1) / 2.0;
    double covariance =
        running[to].placed - running[from].placed - middle * n * mean(running, from, to);
    return level_misfit(running, from, to) - covariance * covariance / (n * (n * n - 1) / 12);
}

/* Optimal partitioning. Sets the cuts in order, from 0 to `count`, and gives the number of pieces.
 */
static int cut_into_pieces(const sums *running, int count, double price, int *cuts) {
    double *cost = allocate_zeroed((size_t)(count + 1) * sizeof *cost);
    int *last_cut = allocate_zeroed((size_t)(count + 1) * sizeof *last_cut);
    for (int to = MIN_PIECE; to <= count; to++) {
        cost[to] = level_misfit(running, 0, to);
        for (int from = MIN_PIECE; from <= to - MIN_PIECE; from++) {
            double with_cut = cost[from] + price + level_misfit(running, from, to);
            if (with_cut < cost[to]) {
                cost[to] = with_cut;
                last_cut[to] = from;
            }
        }
    }
    int pieces = 0;
    for (int at = count; at > 0; at = last_cut[at])
        pieces++;
    cuts[0] = 0;
    for (int at = count, i = pieces; at > 0; at = last_cut[at])
        cuts[i--] = at;
    free(last_cut);
    free(cost);
    return pieces;
}

typedef struct {
    const sums *running;
    double origin, min_size;
    int window;
    pointer_list *shifts;
} search;

static bool add_if_large(const search *s, shift found) {
    if (fabs(found.after - found.before) <= s->min_size)
        return false;
    found.before += s->origin;
    found.after += s->origin;
    *(shift *)list_add(s->shifts, allocate_zeroed(sizeof found)) = found;
    return true;
}

/* The levels close to each end of a piece, since the piece may slope. */
static double level_at_start(const search *s, const int *piece) {
    return mean(s->running, piece[0], (int)fmin(piece[1], piece[0] + s->window));
}

static double level_at_end(const search *s, const int *piece) {
    return mean(s->running, (int)fmax(piece[0], piece[1] - s->window), piece[1]);
}

static bool add_if_step(const search *s, const int *cut) {
    return level_misfit(s->running, cut[-1], cut[0]) + level_misfit(s->running, cut[0], cut[1]) <
               line_misfit(s->running, cut[-1], cut[1]) &&
           add_if_large(s, (shift){true, cut[0] - 1, cut[0], level_at_end(s, cut - 1),
                                   level_at_start(s, cut)});
}

void find_shifts(const double *values, int count, double min_scatter, double min_size,
                 pointer_list *shifts) {
    if (count < MIN_SERIES)
        return;
    double scatter = fmax(scatter_of(values, count), min_scatter);
    double window = fmax(MIN_WINDOW, pow(window_errors * scatter / min_size, 2));
    sums *running = sum_without_outliers(values, count, scatter);
    search s = {running, values[0], min_size, (int)fmin(window, count), shifts};
    int *cuts = allocate_zeroed((size_t)(count + 1) * sizeof *cuts);
    double price = scatter * scatter * (price_by_length * log(count) + price_by_series);
    int pieces = cut_into_pieces(running, count, price, cuts);
    for (int first = 0, i = 1; i <= pieces; i++) {
        if (i < pieces && !add_if_step(&s, cuts + i))
            continue;
        if (i - 1 > first)
            add_if_large(&s,
                         (shift){false, cuts[first + 1] - 1, cuts[i - 1],
                                 level_at_start(&s, cuts + first), level_at_end(&s, cuts + i - 1)});
        first = i;
    }
    free(cuts);
    free(running);
}
