/* Finds the cases of a sweep that run far slower than similar cases predict. */
#ifndef HARNESS_RESULTS_CLIFFS_H
#define HARNESS_RESULTS_CLIFFS_H

#include "results/run.h"

/* Sets or removes "cliff" in each of the device's benchmarks. */
void cliffs_mark(const run_device *device);

#endif
