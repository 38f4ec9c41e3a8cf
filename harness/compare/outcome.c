#include "compare/outcome.h"

#include "measure/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const kind_names[TABLE_COUNT] = {"check", "benchmark"};

bool outcome_is_failure(const outcome *o) {
    return o->status >= STATUS_FAIL && o->status <= STATUS_ERROR;
}

bool outcome_is_finding(const outcome *o, bool strict) {
    return outcome_is_failure(o) &&
           (o->excuse == UNEXCUSED || (strict && o->excuse == EXCUSED_AS_KNOWN));
}

int outcome_order(const void *a, const void *b) {
    const outcome *x = *(const outcome *const *)a, *y = *(const outcome *const *)b;
    return x->table != y->table ? (int)x->table - (int)y->table : strcmp(x->id, y->id);
}

static int64_t work_of(const cJSON *row) {
    text work = {0};
    const cJSON *file;
    if (json_number(row, "bytes") > 0 || json_number(row, "flops") > 0)
        text_add(&work, "%.0f %.0f", json_number(row, "bytes"), json_number(row, "flops"));
    cJSON_ArrayForEach(file, json_get(row, "sha256")) {
        text_add(&work, " %s", cJSON_IsString(file) ? file->valuestring : "");
    }
    int64_t hash = work.size ? (int64_t)(hash_string(0, work.bytes) >> 1) : 0;
    text_free(&work);
    return hash;
}

static void read_processes(const cJSON *row, outcome *o) {
    const cJSON *processes = json_get(row, "processes"), *process;
    size_t size = (size_t)cJSON_GetArraySize(processes) * sizeof(double);
    double *medians = allocate_zeroed(size), *clocks = allocate_zeroed(size);
    int timed = 0, clocked = 0;
    cJSON_ArrayForEach(process, processes) {
        medians[timed] = json_number(process, "median_s");
        clocks[clocked] = json_number(json_get(process, "sensors"), "sm_clock_hz");
        timed += medians[timed] > 0;
        clocked += clocks[clocked] > 0;
    }
    o->time = log_sample_of(medians, timed);
    o->sm_clock_hz = spread_of(clocks, clocked).median;
    free(medians);
    free(clocks);
}

/* The list becomes one string, which the row keeps. */
static const char *join_throttling(cJSON *row) {
    text reasons = {0};
    const cJSON *each;
    cJSON_ArrayForEach(each, json_get(row, "throttled")) {
        if (cJSON_IsString(each))
            text_add(&reasons, "%s%s", reasons.size ? ", " : "", each->valuestring);
    }
    if (reasons.size)
        json_set_text(row, "throttled", "%s", reasons.bytes);
    text_free(&reasons);
    return json_text(row, "throttled");
}

static outcome outcome_of(cJSON *row, table_kind table) {
    const cJSON *known = json_get(row, "known"), *error = json_get(row, "worst_ulp");
    outcome o = {
        .table = table,
        .id = json_text(row, "id"),
        .suite = json_text(row, "suite"),
        .status = (row_status)find_name(json_text(row, "status"), status_names, STATUS_COUNT),
        .excuse = known                        ? EXCUSED_AS_KNOWN
                  : json_flag(row, "advisory") ? EXCUSED_AS_ADVISORY
                                               : UNEXCUSED,
        .work = work_of(row),
        .worst_ulp =
            cJSON_IsNumber(error) && isfinite(error->valuedouble) ? error->valuedouble : NAN,
        .cause = known ? json_text(known, "name") : json_text(row, "cause"),
        .message = json_text(row, "message"),
        .repeat = json_text(row, "repeat"),
        .via = json_text(row, "via"),
        .throttled = join_throttling(row),
    };
    /* A time counts only if the output was verified. */
    if (table == TABLE_BENCHMARKS && o.status == STATUS_PASS)
        read_processes(row, &o);
    return o;
}

void outcomes_of_device(cJSON *results, const cJSON *device, pointer_list *outcomes) {
    for (table_kind table = 0; table < TABLE_COUNT; table++) {
        cJSON *row;
        cJSON_ArrayForEach(row, json_get(results, table_names[table])) {
            if (json_is(row, "device", json_text(device, "id")))
                *(outcome *)list_add(outcomes, allocate_zeroed(sizeof(outcome))) =
                    outcome_of(row, table);
        }
    }
}
