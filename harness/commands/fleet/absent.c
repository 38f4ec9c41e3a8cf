/* Finds what a node should have reported, and did not. A node cannot notice a card that has dropped
 * off its bus, so this compares it with Slurm, the reference and the other nodes. */
#include "commands/fleet/job.h"
#include "commands/fleet/verdict.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_GPUS = 256 };

/* The most that the fleet has shown for cards of one name. */
typedef struct {
    const char *name;
    int gpus;                 /* on a node whose first GPU has that name */
    counter gpus_by_backend;  /* on such a node */
    counter cases_by_backend; /* on a card that passed */
} gpu_model;

static gpu_model *model_named(pointer_list *models, const char *name) {
    gpu_model *model;
    LIST_EACH (model, *models)
        if (same_string(model->name, name))
            return model;
    model = list_add_new(models, sizeof *model);
    model->name = name;
    return model;
}

/* A node without a GPU gets the model named "", which stands for any. */
static gpu_model *model_of_node(pointer_list *models, const fleet_node *node) {
    const fleet_device *device;
    LIST_EACH (device, node->devices)
        if (device->is_gpu)
            return model_named(models, device->name);
    return model_named(models, "");
}

static void raise_to(double *most, double value) {
    *most = fmax(*most, value);
}

static void add_to_models(pointer_list *models, const fleet_node *node) {
    gpu_model *any = model_named(models, ""), *own = model_of_node(models, node);
    any->gpus = node->gpus > any->gpus ? node->gpus : any->gpus;
    own->gpus = node->gpus > own->gpus ? node->gpus : own->gpus;
    const fleet_device *device;
    LIST_EACH (device, node->devices) {
        if (!device->is_gpu)
            continue;
        raise_to(counter_at(&own->gpus_by_backend, device->backend),
                 node_count_gpus(node, device->backend));
        if (device->state == STATE_PASS)
            raise_to(
                counter_at(&model_named(models, device->name)->cases_by_backend, device->backend),
                device->cases);
    }
}

/* NULL if the reference is NULL, or lacks the host. */
static const fleet_node *node_in(const fleet_verdict *reference, const char *host) {
    const fleet_node *node;
    if (reference)
        LIST_EACH (node, reference->nodes)
            if (is_same_node(host, node->host))
                return node;
    return NULL;
}

static fleet_device *add_absent(fleet_node *node) {
    fleet_device *device = node_add_device(node);
    device->state = STATE_UNREPORTED;
    device->is_gpu = true;
    return device;
}

/* Adds an unreported GPU for each that the node lacks. `earlier` may know their UUIDs. */
static void expect_gpus(fleet_node *node, int expected, const char *source,
                        const fleet_node *earlier) {
    int absent = (expected < MAX_GPUS ? expected : MAX_GPUS) - node->gpus;
    if (absent > 0 && node->is_finished) {
        list_add_text(&node->problems, "it has %d GPUs, and %s %d", node->gpus, source, expected);
        node->absent_gpus = absent;
    }
    for (size_t i = 0; earlier && i < earlier->devices.count && absent > 0; i++) {
        const fleet_device *old = earlier->devices.items[i];
        if (!old->is_gpu || !*old->uuid || node_has_uuid(node, old->uuid))
            continue;
        fleet_device *device = add_absent(node);
        device->uuid = node_keep(node, old->uuid);
        device->name = node_keep(node, old->name);
        absent--;
    }
    while (absent-- > 0)
        add_absent(node);
}

/* `planned` is NULL unless Slurm counts the GPUs. */
static void count_cards(fleet_node *node, const planned_node *planned, const fleet_node *earlier,
                        const gpu_model *model) {
    if (planned)
        expect_gpus(node, planned->gpus, "Slurm lists", earlier);
    else if (earlier && earlier->gpus > 0)
        expect_gpus(node, earlier->gpus, "in the reference it has", earlier);
    else if (node->is_finished && !node->has_own_count)
        expect_gpus(node, model->gpus, "other nodes have", NULL);
}

static void check_backends(fleet_node *node, const gpu_model *model) {
    const named_number *backend;
    LIST_EACH (backend, model->gpus_by_backend) {
        int expected = (int)fmin(backend->value, node->gpus);
        int found = node_count_gpus(node, backend->name);
        if (found < expected)
            list_add_text(&node->problems, "only %d of its %d GPUs ran under %s", found, expected,
                          backend->name);
    }
}

static void check_cases(fleet_node *node, pointer_list *models) {
    fleet_device *device;
    LIST_EACH (device, node->devices) {
        double expected =
            counter_get(&model_named(models, device->name)->cases_by_backend, device->backend);
        if (device->state == STATE_PASS && device->cases < expected) {
            device->state = STATE_UNREPORTED;
            list_add_text(&node->problems, "%s was judged in %.0f cases, and its like in %.0f",
                          device->id, device->cases, expected);
        }
    }
}

/* If one machine's results appear under two host names, the other machine was never judged. */
static void find_repeated_cards(const pointer_list *nodes) {
    /* For each UUID, 1 more than the index of its first node. A fleet has thousands of UUIDs. */
    counter buckets[256] = {0};
    for (size_t i = 0; i < nodes->count; i++) {
        fleet_node *node = nodes->items[i];
        const fleet_device *device;
        LIST_EACH (device, node->devices) {
            if (!device->is_gpu || !*device->uuid)
                continue;
            counter *bucket = &buckets[(hash_string(0, device->uuid) >> 24) % COUNT_OF(buckets)];
            double *place = counter_at(bucket, device->uuid);
            *place = *place > 0 ? *place : (double)i + 1;
            const fleet_node *first = nodes->items[(size_t)*place - 1];
            if (first != node)
                list_add_text(&node->problems, "its GPU %s is also in the results of %s",
                              device->uuid, first->host);
        }
    }
    for (size_t i = 0; i < COUNT_OF(buckets); i++)
        list_free(&buckets[i]);
}

static void find_leftovers(const pointer_list *nodes) {
    run_dates *dates = allocate_zeroed(nodes->count * sizeof *dates);
    for (size_t i = 0; i < nodes->count; i++)
        dates[i] = ((const fleet_node *)nodes->items[i])->dates;
    double cutoff = leftovers_cutoff(dates, nodes->count);
    free(dates);
    fleet_node *node;
    LIST_EACH (node, *nodes)
        if (is_left_over(node->dates, cutoff))
            list_add_text(&node->problems,
                          "its results are left over from %s; the others have run again",
                          node->dates.started);
}

static bool slurm_counts_gpus(const fleet_plan *plan) {
    const planned_node *node;
    LIST_EACH (node, plan->nodes)
        if (node->gpus > 0)
            return true;
    return false;
}

void fleet_add_absences(const pointer_list *nodes, const fleet_plan *plan,
                        const fleet_verdict *reference) {
    pointer_list models = {0};
    fleet_node *node;
    LIST_EACH (node, *nodes)
        add_to_models(&models, node);
    bool slurm_counts = slurm_counts_gpus(plan), has_gpu = model_named(&models, "")->gpus > 0;
    find_repeated_cards(nodes);
    find_leftovers(nodes);
    LIST_EACH (node, *nodes) {
        const planned_node *planned = slurm_counts ? fleet_plan_find_node(plan, node->host) : NULL;
        job_scope scope = job_scope_of(node, plan, has_gpu);
        /* A node may have all its cards, and still lack a backend or cases that others have. */
        if (node->is_finished && scope.takes_all_gpus)
            check_backends(node, model_of_node(&models, node));
        if (node->is_finished)
            check_cases(node, &models);
        if (scope.takes_all_gpus)
            count_cards(node, planned, node_in(reference, node->host),
                        model_of_node(&models, node));
        bool has_none_by_slurm = planned && planned->gpus == 0;
        if (node->gpus == 0 && scope.needs_gpu && !has_none_by_slurm && !node->problems.count)
            list_add_text(&node->problems,
                          "it has no GPU; `assay devices` there says why. To judge processors "
                          "alone, give -d cpu");
    }
    gpu_model *model;
    LIST_EACH (model, models) {
        list_free(&model->gpus_by_backend);
        list_free(&model->cases_by_backend);
    }
    list_free(&models);
}
