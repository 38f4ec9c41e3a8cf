/* Launches the kernels of kernels/own, which do what a backend has no vendor's library for. */
#ifndef ASSAY_OPS_OWN_KERNELS_H
#define ASSAY_OPS_OWN_KERNELS_H

#include "ops/recipe.h"

enum { OWN_ARRAYS = 10, OWN_WORDS = 18 };

typedef struct {
    const char *file, *shared; /* the kernel's file, and one that it needs or NULL */
    const char *defines;       /* lines that come first, or NULL */
    assay_dtype dtype;         /* the kernel's T */
    bool has_wide_indices;     /* its I is 64-bit */
    int team;                  /* the work items that a GPU's group should have */
    /* There is work for `items` work items, in each of `teams` sets of groups. 0 stands for one
     * group, and for one set. */
    int64_t items, teams;
    assay_array *arrays[OWN_ARRAYS]; /* dense, or NULL */
    int word_count;
    int64_t words[OWN_WORDS];
} own_launch;

#define OWN_WORDS(...)                                                                             \
    .word_count = (int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), .words = {__VA_ARGS__}

/* The work items that a group gets if `wanted` are asked for. A CPU's groups have one. */
int own_team_size(const assay_device *device, int wanted);
void own_kernel_run(recipe *r, const own_launch *own);

#endif
