#ifndef HARNESS_BASE_PROGRAM_H
#define HARNESS_BASE_PROGRAM_H

#include "base/text.h"

/* Runs the program on PATH that the first of the NULL-ended words names, without a shell. Unless it
 * exits 0 in time, `trouble` has its name and what it said on standard error. */
bool program_run(const char *const *words, double seconds, text *output, problem *trouble);

#endif
