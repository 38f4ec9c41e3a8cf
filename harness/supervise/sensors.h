/* Watches an NVIDIA card's sensors while another worker is timed on it. */
#ifndef HARNESS_SUPERVISE_SENSORS_H
#define HARNESS_SUPERVISE_SENSORS_H

#include "supervise/process.h"

/* Zero is one that was never opened. */
typedef struct {
    cJSON *device;
    worker_process worker;
} sensor_watch;

/* Gives a GPU its "nvml": the card's facts, or else the "problem". If NVML fails later, that gains
 * the problem, and timing goes on without it. */
void sensors_open(sensor_watch *watch, cJSON *device);
void sensors_close(sensor_watch *watch);

/* What nvml_count gives, or NULL. */
cJSON *sensors_count(sensor_watch *watch);

/* These two take NULL. */
void sensors_start(sensor_watch *watch);
/* What was read during the sampling that a worker's reply tells of, or else since the start. NULL
 * if nothing was. */
cJSON *sensors_stop(sensor_watch *watch, const cJSON *reply);

#endif
