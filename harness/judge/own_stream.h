/* Judges random numbers from another library's own generator, whose values no oracle knows. */
#ifndef HARNESS_JUDGE_OWN_STREAM_H
#define HARNESS_JUDGE_OWN_STREAM_H

#include "judge/judge.h"

/* Whether the reply has "own_stream", and the whole case is one call of `random` or
 * `standard_normal`. */
bool is_own_stream(const evidence *e);
/* Sets the row's status. A sound generator fails with a chance below 1e-9. */
void judge_own_stream(const evidence *e, row_draft *row);

#endif
