#include "case/probe_names.h"

#include "base/text.h"

static const probe_facts probes[] = {
#define PROBE(name, function, measures_time) {name, measures_time},
#include "probes/table.h"
#undef PROBE
};

const probe_facts *probe_facts_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(probes); i++)
        if (same_string(probes[i].name, name))
            return &probes[i];
    return NULL;
}
