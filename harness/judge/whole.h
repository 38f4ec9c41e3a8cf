/* Judges a result by a norm of its error or by its residuals, all members together. */
#ifndef HARNESS_JUDGE_WHOLE_H
#define HARNESS_JUDGE_WHOLE_H

#include "judge/judge.h"

/* Whether the result has such a judge, and the row shows that its arrays are fit for it. */
bool is_due_to_be_judged_whole(const evidence *e, const row_draft *row);
/* Concludes the row unless the result passes. */
bool judge_whole(evidence *e, row_draft *row);
/* Whether a result that judge_whole rejected is right if it may use its bound that many times. */
bool holds_when_widened(const evidence *e, double widening);

#endif
