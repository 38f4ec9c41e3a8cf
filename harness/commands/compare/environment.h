/* A run's environment: the facts that could explain a change. */
#ifndef HARNESS_COMMANDS_COMPARE_ENVIRONMENT_H
#define HARNESS_COMMANDS_COMPARE_ENVIRONMENT_H

#include "base/json.h"

/* A fact that differs between two runs. */
typedef struct {
    char *device; /* NULL for a fact of the whole run */
    char *what;
    char *old, *newer; /* NULL on a side that lacks the fact */
} difference;

/* Each adds the differences that `list` does not have yet. Runs' labels count too. */
void environment_compare_runs(const cJSON *old, const cJSON *newer, pointer_list *list);
/* A NULL device is one that its side lacks. */
void environment_compare_devices(const cJSON *old, const cJSON *newer, pointer_list *list);
/* Describes a difference, as in "driver: 550.54 -> 580.17". */
void environment_describe(const difference *d, text *line);
cJSON *environment_to_json(const pointer_list *list);
void environment_free(pointer_list *list);

/* A name for the hardware that outlasts a driver upgrade. The caller frees it. */
char *device_model(const cJSON *run, const cJSON *device);

#endif
