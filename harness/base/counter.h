/* Numbers by name, in the order in which the names were added. */
#ifndef HARNESS_BASE_COUNTER_H
#define HARNESS_BASE_COUNTER_H

#include "base/json.h"

typedef struct {
    double value;
    char name[];
} named_number;

/* A list of named_number. */
typedef pointer_list counter;

/* The number of that name, which is added as 0 if it is missing. */
double *counter_at(counter *c, const char *name);
/* 0 if it is missing. */
double counter_get(const counter *c, const char *name);
/* Adds those members of the object that are numbers. */
void counter_read(counter *c, const cJSON *object);
cJSON *counter_to_json(const counter *c);

#endif
