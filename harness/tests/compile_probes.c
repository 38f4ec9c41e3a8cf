/* Runs the probes that it is given on cuda:0, and prints what each says. Wrong values do not stop a
 * probe here, so on the stand-in driver all of its kernels are still compiled. */
#include "probes/probes.h"

#include <assay_recording.h>
#include <stdio.h>
#include <stdlib.h>

/* This takes the place of libassay's. */
bool assay_recording_imitates(const assay_device *device) {
    return true;
}

int main(int count, char **names) {
    assay_device *device;
    if (assay_device_open("cuda:0", &device) != ASSAY_OK) {
        puts(assay_last_error());
        return EXIT_FAILURE;
    }
    int lacking = 0;
    for (int i = 1; i < count; i++) {
        probe_report report = {.message = ""};
        probe_named(names[i])(device, &report);
        printf("%s: %s\n", names[i], report.message);
        lacking += report.missing != NULL;
    }
    assay_device_close(device);
    return lacking ? EXIT_FAILURE : EXIT_SUCCESS;
}
