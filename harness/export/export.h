/* Other tools' formats. Each takes what results_read gave. */
#ifndef HARNESS_EXPORT_EXPORT_H
#define HARNESS_EXPORT_EXPORT_H

#include "base/json.h"

void export_junit(const cJSON *results, text *out);
void export_csv(const cJSON *results, text *out);
/* These three have only the verified timings. */
void export_google_benchmark(const cJSON *results, text *out);
void export_bencher(const cJSON *results, text *out);
void export_github_action_benchmark(const cJSON *results, text *out);

#endif
