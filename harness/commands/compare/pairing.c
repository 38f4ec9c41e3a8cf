#include "commands/compare/pairing.h"

#include <stdlib.h>
#include <string.h>

static int by_table_and_id(const void *a, const void *b) {
    const outcome *x = *(const outcome *const *)a, *y = *(const outcome *const *)b;
    return x->table != y->table ? (int)x->table - (int)y->table : strcmp(x->id, y->id);
}

static void add_pair(device_pairing *p, const outcome *old, const outcome *newer) {
    *(case_pair *)list_add_new(&p->pairs, sizeof(case_pair)) =
        (case_pair){.old = old, .newer = newer};
}

device_pairing pair_devices(const run_device *old, const run_device *newer) {
    device_pairing p = {0};
    if (old)
        outcomes_of_device(old, &p.olds);
    if (newer)
        outcomes_of_device(newer, &p.news);
    list_sort(&p.olds, by_table_and_id);
    bool *is_paired = allocate_zeroed(p.olds.count * sizeof *is_paired);
    const outcome *each;
    LIST_EACH (each, p.news) {
        void **found = p.olds.count ? bsearch(&each, p.olds.items, p.olds.count,
                                              sizeof *p.olds.items, by_table_and_id)
                                    : NULL;
        if (found)
            is_paired[found - p.olds.items] = true;
        add_pair(&p, found ? *found : NULL, each);
    }
    for (size_t i = 0; i < p.olds.count; i++)
        if (!is_paired[i])
            add_pair(&p, p.olds.items[i], NULL);
    free(is_paired);
    return p;
}

void pairing_free(device_pairing *pairing) {
    list_free(&pairing->pairs);
    list_free(&pairing->olds);
    list_free(&pairing->news);
}
