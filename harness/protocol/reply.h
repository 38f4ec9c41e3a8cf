/* The members that any reply of a worker may have. */
#ifndef HARNESS_PROTOCOL_REPLY_H
#define HARNESS_PROTOCOL_REPLY_H

#include "base/json.h"

/* Bits, so that a request can name the statuses that answer it. */
typedef enum {
    REPLY_UNKNOWN = 0,
    REPLY_OK = 1 << 0,
    REPLY_RAISED = 1 << 1,
    REPLY_PASS = 1 << 2,
    REPLY_FAIL = 1 << 3,
    REPLY_UNSUPPORTED = 1 << 4,
    REPLY_ERROR = 1 << 5
} reply_status;

/* The strings are borrowed from `details`, and are "" where there is nothing to say. */
typedef struct {
    reply_status status;
    const char *message, *missing, *via;
    bool wants_restart;
    cJSON *details; /* the reply's JSON, or NULL if there was no reply */
} worker_reply;

worker_reply reply_read(cJSON *details);

#endif
