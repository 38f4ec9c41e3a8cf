/* The names of devices, and what kind of worker each has. */
#ifndef HARNESS_PROTOCOL_DEVICES_H
#define HARNESS_PROTOCOL_DEVICES_H

#include "base/json.h"

enum { PROTOCOL_VERSION = 1 };

/* Ends with NULL. */
extern const char *const python_libraries[];

/* What the judge and the supervisor need to know of a device. The strings are borrowed from
 * `details`, and are "" where there is nothing to say. */
typedef struct {
    const char *id, *backend, *name, *platform, *driver;
    bool is_adapted; /* it is another library's, and not libassay's */
    bool is_gpu, is_opencl;
    bool has_f32_subnormals, has_f64_subnormals;
    bool fuses; /* its compiler may rearrange an expression */
    /* OpenCL's embedded profile, and what that allows. */
    bool is_embedded, f32_rounds_to_zero, f32_lacks_inf_nan;
    double memory_bytes, max_allocation_bytes;
    const cJSON *details;
} device_facts;

device_facts device_read(const cJSON *details);
bool device_is_adapted(const cJSON *device);
/* The program of a name such as "exec:./worker", or NULL. */
const char *program_named(const char *name);

/* Fails if a name could not be a device on any machine. */
bool devices_check_names(const pointer_list *names, problem *trouble);

/* Whether the name is for one of libassay's backends: cpu, cuda or opencl. */
bool names_backend(const char *name);
bool device_is_named(const cJSON *device, const char *name);

/* What follows "backend:" in a name, "" for the backend alone, or NULL for another backend. */
const char *selector_of(const char *name, const char *backend);

#endif
