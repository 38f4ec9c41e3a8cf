/* Runs, without assay, kernels that some releases of PoCL get wrong. Exits 1 if a value is
 * wrong, or the process dies or hangs. With a defect's name, it shows only that one.
 *     cc pocl_groups.c -lOpenCL && ./a.out [NAME] */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { VALUES = 4096, MAX_GROUP = 33, PATIENCE_SECONDS = 10 };

/* Every item of a group reaches the same barriers. */
static const char barriers[] =
    "static uint dawdle(uint value, uint item) {\n"
    "    for (uint i = 0; i < (value >> 8) % 7 + item / 32 % 3 * 40; i++) value = value * 1664525 "
    "+ 1013904223;\n"
    "    return value;\n"
    "}\n"
    "#define TAKE_FROM(place) own = dawdle(own, item); shared[item] = own; "
    "barrier(CLK_LOCAL_MEM_FENCE); \\\n"
    "    own = dawdle(own, GROUP - item) + shared[(place) % GROUP]; barrier(CLK_LOCAL_MEM_FENCE);\n"
    "kernel void k(global uint *values) {\n"
    "    local uint shared[GROUP];\n"
    "    const uint item = get_local_id(0), rounds = values[GROUP];\n"
    "    uint own = values[item];\n"
    "    if (rounds == 5) return;\n"
    "    for (uint round = 0; round < rounds; round++) {\n"
    "        TAKE_FROM(item + 1 + round)\n"
    "        if (round % 2) { TAKE_FROM(GROUP - 1 - item) }\n"
    "    }\n"
    "    if (rounds % 3 == 0) { TAKE_FROM(item + GROUP / 2) } else { own += 7; }\n"
    "    values[item] = dawdle(own, item);\n"
    "    barrier(CLK_GLOBAL_MEM_FENCE);\n"
    "    own = values[GROUP - 1 - item];\n"
    "    barrier(CLK_GLOBAL_MEM_FENCE);\n"
    "    values[item] = own;\n"
    "}\n";

static const char dimensions[] = "kernel void k(global uint *values) {\n"
                                 "    global uint *f = values + 12 * get_global_id(0);\n"
                                 "    for (uint d = 0; d < 3; d++, f += 4) {\n"
                                 "        f[0] = get_local_id(d); f[1] = get_local_size(d); f[2] = "
                                 "get_group_id(d); f[3] = get_num_groups(d);\n"
                                 "    }\n"
                                 "}\n";

/* values[100] is 1, and values[101] is 0. */
static const char divided_ids[] =
    "kernel void k(global uint *values) {\n"
    "    const int item = get_local_id(0), group = get_group_id(0), n = values[100];\n"
    "    const int first = group / n, rest = group - first * n, place = item / n * 3 + item % n;\n"
    "    for (int round = first; round < n + rest; round++) {\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "        values[item] = item;\n"
    "    }\n"
    "    if (values[101]) values[200 + place + rest] = 1;\n"
    "}\n";

/* In these three, values[100] and all after it are 0, so no item reaches a barrier. */
static const char uneven_loop[] = "kernel void k(global uint *values) {\n"
                                  "    for (uint i = 0; i <= get_local_id(0); i++) {\n"
                                  "        values[get_local_id(0)]++;\n"
                                  "        if (values[100]) barrier(CLK_LOCAL_MEM_FENCE);\n"
                                  "    }\n"
                                  "}\n";

static const char empty_loop[] = "kernel void k(global uint *values) {\n"
                                 "    const uint item = get_local_id(0);\n"
                                 "    for (uint i = 0; i < (item + item) % 5; i++)\n"
                                 "        if (values[100]) barrier(CLK_LOCAL_MEM_FENCE);\n"
                                 "}\n";

static const char endless_loop[] =
    "kernel void k(global uint *values) {\n"
    "    const uint item = get_local_id(0), group = get_group_id(0);\n"
    "    uint i = 0, k = 0;\n"
    "    do {\n"
    "        if (values[101])\n"
    "            for (uint j = 0; j < values[102]; j++)\n"
    "                do atomic_max(values + 4, k * item); while (++k < group % 5);\n"
    "    } while (++i < (group + group) % 5);\n"
    "    for (i = 0; i < (item + item) % 5; i++)\n"
    "        if (values[100]) barrier(CLK_LOCAL_MEM_FENCE);\n"
    "}\n";

/* With a condition, the time to compile this grows exponentially with the number of barriers. */
#define FOUR_TIMES(text) text text text text
#define MANY_BARRIERS(condition)                                                                   \
    "kernel void k(global uint *values) {\n" FOUR_TIMES(                                           \
        FOUR_TIMES(condition " barrier(CLK_LOCAL_MEM_FENCE); values[get_local_id(0)]++;\n")) "}\n"

/* All items of a group take the same way. */
static const char nested_barrier[] =
    "kernel void k(global uint *values) {\n"
    "    const uint item = get_local_id(0), group = get_group_id(0);\n"
    "    float q = 0;\n"
    "    uint4 v = 0;\n"
    "    uint i;\n"
    "    if ((uint)((int)(uint)((int)group < 1) < 1)) {\n"
    "        for (i = 0; i < group % 5; i++) {\n"
    "            barrier(CLK_LOCAL_MEM_FENCE);\n"
    "            if (group < i) continue;\n"
    "            if (1u) break;\n"
    "        }\n"
    "    } else q = 1;\n"
    "    for (i = 0; i < (0 - (uint)(int)q) % 5; i++) v.y = values[101];\n"
    "    values[4 + item] = v.x;\n"
    "    values[item] = (int)q;\n"
    "}\n";

static const char switched_barrier[] = "kernel void k(global uint *values) {\n"
                                       "    local uint shared[GROUP];\n"
                                       "    const uint item = get_local_id(0);\n"
                                       "    uint taken = 0;\n"
                                       "    switch (values[100] & 3) {\n"
                                       "    case 0:\n"
                                       "        shared[item] = 1;\n"
                                       "        barrier(CLK_LOCAL_MEM_FENCE);\n"
                                       "        taken = shared[(item + 1) % GROUP];\n"
                                       "        barrier(CLK_LOCAL_MEM_FENCE);\n"
                                       "    case 2: atomic_inc(values + 101);\n"
                                       "    }\n"
                                       "    values[item] = taken;\n"
                                       "}\n";

/* values[100] is 0, so all items take the branch. Only the loop's length differs between them. */
static const char loop_after_barrier[] =
    "kernel void k(global uint *values) {\n"
    "    const uint item = get_local_id(0);\n"
    "    if (!values[100]) {\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "        for (uint i = 0; i < item % 5; i++) atomic_inc(values + item);\n"
    "    }\n"
    "    if (!values[101]) values[200 + item] = values[102];\n"
    "}\n";

/* The first load gets the second store's value. */
static const char two_exchanges[] = "kernel void k(global uint *values) {\n"
                                    "    local uint shared[GROUP];\n"
                                    "    const uint item = get_local_id(0);\n"
                                    "    shared[item] = 1;\n"
                                    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                                    "    uint first = shared[(item + 1) % GROUP];\n"
                                    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                                    "    shared[item] = 2;\n"
                                    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                                    "    uint second = shared[(item + 1) % GROUP];\n"
                                    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                                    "    values[item] = 10 * first + second;\n"
                                    "}\n";

/* Only as OpenCL C 1.2, which has no generic address space. */
static const char awaited_copy[] =
    "kernel void k(global uint *values) {\n"
    "    local uint copy[GROUP];\n"
    "    event_t event = async_work_group_copy(copy, values + 100, GROUP, 0);\n"
    "    wait_group_events(1, &event);\n"
    "    values[get_local_id(0)] = copy[0] + 1;\n"
    "}\n";

static void die(int signal_number) {
    static const char text[] = "the process died or hung: WRONG\n";
    _exit(write(STDOUT_FILENO, text, sizeof text - 1) < 0 ? 2 : 1);
}

static cl_device_id find_pocl(void) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    cl_device_id device = NULL;
    clGetPlatformIDs(16, platforms, &count);
    for (cl_uint i = 0; i < count && i < 16; i++) {
        char name[256] = "";
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
        if (strstr(name, "Portable"))
            clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    }
    return device;
}

static void run_one_group(const char *source, size_t size, cl_uint *values) {
    char option[48];
    snprintf(option, sizeof option, "-cl-std=CL1.2 -DGROUP=%zu", size);
    cl_device_id device = find_pocl();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem buffer =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, VALUES * sizeof *values, values, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 1, &device, option, NULL, NULL) != CL_SUCCESS)
        exit(2);
    signal(SIGABRT, die);
    signal(SIGSEGV, die);
    signal(SIGALRM, die);
    alarm(PATIENCE_SECONDS);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, &size, 0, NULL, NULL) != CL_SUCCESS ||
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, VALUES * sizeof *values, values, 0, NULL,
                            NULL) != CL_SUCCESS)
        exit(2);
    alarm(0);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

static int differs(const char *what, cl_uint got, cl_uint right) {
    if (got != right)
        printf("%s: got %u, right %u: WRONG\n", what, got, right);
    return got != right;
}

static cl_uint dawdle(cl_uint value, cl_uint item) {
    for (cl_uint i = 0; i < (value >> 8) % 7 + item / 32 % 3 * 40; i++)
        value = value * 1664525 + 1013904223;
    return value;
}

/* With no rounds, an item takes once from the one half a group away, and the group is reversed. */
static int show_barriers(cl_uint size) {
    cl_uint values[VALUES] = {0}, shared[MAX_GROUP];
    for (cl_uint i = 0; i < size; i++) {
        values[i] = (i + 1) * 2654435761U;
        shared[i] = dawdle(values[i], i);
    }
    run_one_group(barriers, size, values);
    int wrong = 0;
    for (cl_uint i = 0; i < size; i++) {
        cl_uint own = dawdle(shared[i], size - i) + shared[(i + size / 2) % size];
        wrong |= differs("after the barriers", values[size - 1 - i], dawdle(own, i));
    }
    return wrong;
}

static int show_dimensions(void) {
    cl_uint values[VALUES] = {0};
    run_one_group(dimensions, 1, values);
    return differs("get_local_size(0)", values[1], 1) | differs("get_num_groups(2)", values[11], 1);
}

static int show_divided_ids(void) {
    cl_uint values[VALUES] = {[100] = 1};
    run_one_group(divided_ids, 8, values);
    return differs("item 7's number after a barrier", values[7], 7);
}

static int show_last_item(const char *source, size_t items, cl_uint right) {
    cl_uint values[VALUES] = {0};
    run_one_group(source, items, values);
    return differs("the last item's value", values[items - 1], right);
}

static int show_barriers_at_three_sizes(void) {
    return show_barriers(2) | show_barriers(3) | show_barriers(MAX_GROUP);
}

/* The control shows that the kernel is not slow to compile merely for its length. */
static int show_many_branches(void) {
    if (show_last_item(MANY_BARRIERS(""), 4, 16))
        exit(2);
    puts("16 barriers compile in time; now each is in a branch");
    return show_last_item(MANY_BARRIERS("if (values[100])"), 4, 16);
}

/* A defect has a function of its own, or a kernel and the right value for its last item. */
static const struct {
    const char *name;
    int (*show)(void);
    const char *source;
    size_t items;
    cl_uint right;
} defects[] = {
    {"pocl-divided-ids", .show = show_divided_ids},
    {"pocl-variable-dimension", .show = show_dimensions},
    {"pocl-variable-dimension-crash", .show = show_dimensions},
    {"pocl-barriers-abort", .show = show_barriers_at_three_sizes},
    {"pocl-barriers-values", .show = show_barriers_at_three_sizes},
    {"pocl-skipped-barrier", .source = uneven_loop, 4, 4},
    {"pocl-skipped-barrier-hang", .source = endless_loop, 2, 0},
    {"pocl-skipped-barrier-crash", .source = empty_loop, 2, 0},
    {"pocl-skipped-barrier-compile-time", .show = show_many_branches},
    {"pocl-nested-barrier-crash", .source = nested_barrier, 2, 1},
    {"pocl-nested-barrier-crash", .source = switched_barrier, 2, 1},
    {"pocl-barrier-in-branch", .source = loop_after_barrier, 4, 3},
    {"pocl-exchange", .source = two_exchanges, 64, 12},
    {"pocl-awaited-copy", .source = awaited_copy, 2, 1},
};

int main(int count, char **words) {
    int wrong = 0, shown = 0;
    setvbuf(stdout, NULL, _IONBF, 0);
    for (size_t i = 0; i < sizeof defects / sizeof *defects; i++) {
        if (count > 1 && strcmp(words[1], defects[i].name) != 0)
            continue;
        puts(defects[i].name);
        wrong |= defects[i].show
                     ? defects[i].show()
                     : show_last_item(defects[i].source, defects[i].items, defects[i].right);
        shown++;
    }
    if (!shown)
        fputs("there is no defect of that name\n", stderr);
    return shown ? wrong : 2;
}
