/* Declarations that the files of the CPU backend share. */
#ifndef ASSAY_BACKENDS_CPU_H
#define ASSAY_BACKENDS_CPU_H

#include "backends/loader.h"
#include "core/device.h"

typedef void cpu_entry(void *const *buffers, const int64_t *words, int64_t group);

typedef struct {
    void *library;
    cpu_entry *entry;
} cpu_kernel;

/* Asks the C compiler for its version. */
bool cpu_compiler_describe(assay_library_info *info);
/* Whether the compiler predefines that macro for this processor. */
bool cpu_compiler_defines(const char *macro);
void cpu_add_options(const assay_device *device, blob *options);
/* Whether a file with the compiler's name exists, even one that does not run. */
bool cpu_compiler_is_installed(void);
assay_status cpu_identify_compiler(assay_device *device, blob *identity);
assay_status cpu_compile(assay_device *device, const char *source, const char *name, void **kernel,
                         blob *binary);
assay_status cpu_load(assay_device *device, const blob *binary, const char *name, void **kernel);
void cpu_unload(assay_device *device, void *kernel);

const assay_library_info *openblas_describe(void), *fftw_describe(void);
/* Which files OpenBLAS is, for a further table of its functions. */
library_recipe openblas_recipe(const library_symbol *symbols);
/* Fails if OpenBLAS is missing, or would hang for want of memory. */
assay_status openblas_check(void);

extern const vendor_library fftw_library, lapack_library;

#endif
