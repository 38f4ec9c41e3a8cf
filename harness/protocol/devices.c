#include "protocol/devices.h"

#include <string.h>
#include <strings.h>

const char *const python_libraries[] = {"numpy", "cupy", "torch", "jax", NULL};

bool device_is_adapted(const cJSON *device) {
    return json_is(device, "backend", "exec") ||
           find_name(json_text(device, "backend"), python_libraries,
                     COUNT_OF(python_libraries) - 1) >= 0;
}

device_facts device_read(const cJSON *details) {
    const cJSON *claims = json_get(details, "capabilities");
    return (device_facts){
        .id = json_text(details, "id"),
        .backend = json_text(details, "backend"),
        .name = json_text(details, "name"),
        .platform = json_text(details, "platform"),
        .driver = json_text(details, "driver"),
        .is_adapted = device_is_adapted(details),
        .is_gpu = json_flag(claims, "gpu"),
        .is_opencl = json_is(details, "backend", "opencl"),
        .has_f32_subnormals = json_flag(claims, "f32_subnormals"),
        .has_f64_subnormals = json_flag(claims, "f64_subnormals"),
        .fuses = json_flag(claims, "fuses"),
        .is_embedded = json_flag(claims, "embedded_profile"),
        .f32_rounds_to_zero = json_flag(claims, "f32_rounds_to_zero"),
        .f32_lacks_inf_nan = json_flag(claims, "f32_lacks_inf_nan"),
        .memory_bytes = json_number(claims, "memory_bytes"),
        .max_allocation_bytes = json_number(claims, "max_allocation_bytes"),
        .details = details,
    };
}

const char *program_named(const char *name) {
    static const char prefix[] = "exec:";
    return strncmp(name, prefix, strlen(prefix)) == 0 && name[strlen(prefix)]
               ? name + strlen(prefix)
               : NULL;
}

const char *selector_of(const char *name, const char *backend) {
    size_t length = strlen(backend);
    if (strncmp(name, backend, length) != 0)
        return NULL;
    return !name[length] ? "" : name[length] == ':' && name[length + 1] ? name + length + 1 : NULL;
}

static bool names_library_device(const char *name) {
    const char *cupy = selector_of(name, "cupy");
    const char *kind =
        selector_of(name, "torch") ? selector_of(name, "torch") : selector_of(name, "jax");
    const char *gpu = kind ? selector_of(kind, "cuda") : cupy;
    return same_string(name, "numpy") || (kind && (!*kind || same_string(kind, "cpu"))) ||
           (gpu && (!*gpu || is_digits(gpu)));
}

bool names_backend(const char *name) {
    return same_string(name, "cpu") || selector_of(name, "cuda") || selector_of(name, "opencl");
}

bool devices_check_names(const pointer_list *names, problem *trouble) {
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        if (!names_backend(name) && !names_library_device(name) && !program_named(name))
            return REJECT(
                trouble,
                "unknown device '%s'; use cpu, cuda, cuda:N, cuda:UUID, opencl, opencl:N or "
                "opencl:PART-OF-A-NAME, as `assay devices` lists them; or numpy, cupy:N, "
                "torch:cpu, torch:cuda:N, jax:cpu, jax:cuda:N or exec:PROGRAM",
                name);
    }
    return true;
}

static bool starts_uuid(const char *start, const cJSON *device, const char *key) {
    return strlen(start) >= 8 && strncasecmp(json_text(device, key), start, strlen(start)) == 0;
}

/* nvidia-smi prints a UUID with a prefix. A card's UUID also selects its MIG instances. */
static bool has_uuid(const cJSON *device, const char *selector) {
    bool has_prefix =
        strncasecmp(selector, "GPU-", 4) == 0 || strncasecmp(selector, "MIG-", 4) == 0;
    const char *start = has_prefix ? selector + 4 : selector;
    return starts_uuid(start, device, "uuid") || starts_uuid(start, device, "card_uuid");
}

bool device_is_named(const cJSON *device, const char *name) {
    if (device_is_adapted(device))
        return program_named(name) ? json_is(device, "id", name)
                                   : selector_of(json_text(device, "id"), name) != NULL;
    const char *selector = selector_of(name, json_text(device, "backend"));
    if (!selector || !*selector)
        return selector;
    if (is_digits(selector))
        return json_is(device, "id", name);
    if (has_uuid(device, selector))
        return true;
    return json_is(device, "backend", "opencl") &&
           (strcasestr(json_text(device, "name"), selector) ||
            strcasestr(json_text(device, "platform"), selector) ||
            strcasestr(json_text(device, "standard"), selector));
}
