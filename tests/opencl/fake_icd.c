// An OpenCL driver that answers from a script, for the devices and faults that no real one shows.
//
// FAKE_ICD_SCRIPT names a file that fake_icd.py writes. Each line is one of:
//   platform 0 0 -          starts a platform
//   device 0 0 -            starts a device of that platform
//   answer KEY STATUS HEX   the latest of them gives this status and these bytes for KEY
// A KEY is an OpenCL query, whose numbers are unique across the API, or one of `enum call`.
// Contexts, queues, programs, kernels and events are all the device itself. Nothing is computed.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum call { GET_DEVICES = 1, CREATE_CONTEXT, BUILD, LAUNCH };
enum { DEVICE_NOT_FOUND = -1, INVALID_VALUE = -30, PLATFORM_NOT_FOUND = -1001 };
enum { DEVICE_PLATFORM = 0x1031, CONTEXT_DEVICES = 0x1081 };
enum { PROGRAM_CONTEXT = 0x1161, KERNEL_CONTEXT = 0x1193 };
enum { MOST = 128 };

struct answer {
    unsigned key;
    int status;
    size_t size;
    unsigned char *bytes;
};

typedef struct object {
    void **dispatch;  // The loader requires this to come first.
    struct object *platform;
    struct answer answers[MOST];
    int answer_count;
} object;

static object objects[MOST];
static int object_count;

static struct answer *find(object *self, unsigned key) {
    for (int i = 0; i < self->answer_count; i++)
        if (self->answers[i].key == key) return &self->answers[i];
    return NULL;
}

static int status_of(object *self, enum call call) {
    struct answer *answer = find(self, call);
    return answer ? answer->status : 0;
}

static int get_info(object *self, unsigned key, size_t room, void *value, size_t *size) {
    object *related = key == DEVICE_PLATFORM ? self->platform : self;
    struct answer handle = {key, 0, sizeof related, (unsigned char *)&related};
    int wants_handle = key == DEVICE_PLATFORM || key == CONTEXT_DEVICES ||
                       key == PROGRAM_CONTEXT || key == KERNEL_CONTEXT;
    struct answer *answer = wants_handle ? &handle : find(self, key);
    if (!answer) return INVALID_VALUE;
    if (answer->status) return answer->status;
    if (value && room < answer->size) return INVALID_VALUE;
    if (value) memcpy(value, answer->bytes, answer->size);
    if (size) *size = answer->size;
    return 0;
}

static int get_info_on(object *self, object *device, unsigned key, size_t room, void *value,
                       size_t *size) {
    return get_info(device, key, room, value, size);
}

// The devices of a platform, or with NULL the platforms.
static unsigned list(object *platform, unsigned room, object **found, unsigned *count) {
    unsigned n = 0;
    for (object *each = objects; each < objects + object_count; each++) {
        if (each->platform != platform) continue;
        if (found && n < room) found[n] = each;
        n++;
    }
    if (count) *count = n;
    return n;
}

static int get_devices(object *self, uint64_t type, unsigned room, object **found, unsigned *count) {
    if (status_of(self, GET_DEVICES)) return status_of(self, GET_DEVICES);
    return list(self, room, found, count) ? 0 : DEVICE_NOT_FOUND;
}

static object *create_context(void *properties, unsigned count, object **devices, void *notify,
                              void *data, int *status) {
    *status = status_of(devices[0], CREATE_CONTEXT);
    return *status ? NULL : devices[0];
}

static object *create_queue(object *context, object *device, uint64_t properties, int *status) {
    *status = 0;
    return device;
}

static object *create_program(object *context, unsigned count, void *texts, void *lengths,
                              int *status) {
    *status = 0;
    return context;
}

static int build(object *program) { return status_of(program, BUILD); }

static int create_kernels(object *program, unsigned room, object **kernels, unsigned *count) {
    if (kernels) kernels[0] = program;
    if (count) *count = 1;
    return 0;
}

static int launch(object *queue, object *kernel, unsigned rank, void *offset, void *global,
                  void *local, unsigned wait_count, void *waits, object **event) {
    *event = queue;
    return status_of(queue, LAUNCH);
}

static int succeed(void) { return 0; }

// The places are those of `cl_icd_dispatch` in Khronos's cl_icd.h.
static void *dispatch[256] = {
    [1] = get_info,         // clGetPlatformInfo
    [2] = get_devices,      // clGetDeviceIDs
    [3] = get_info,         // clGetDeviceInfo
    [4] = create_context,   // clCreateContext
    [6] = succeed,          // clRetainContext
    [7] = succeed,          // clReleaseContext
    [8] = get_info,         // clGetContextInfo
    [9] = create_queue,     // clCreateCommandQueue
    [10] = succeed,         // clRetainCommandQueue
    [11] = succeed,         // clReleaseCommandQueue
    [26] = create_program,  // clCreateProgramWithSource
    [28] = succeed,         // clRetainProgram
    [29] = succeed,         // clReleaseProgram
    [30] = build,           // clBuildProgram
    [32] = get_info,        // clGetProgramInfo
    [33] = get_info_on,     // clGetProgramBuildInfo
    [35] = create_kernels,  // clCreateKernelsInProgram
    [36] = succeed,         // clRetainKernel
    [37] = succeed,         // clReleaseKernel
    [39] = get_info,        // clGetKernelInfo
    [40] = get_info_on,     // clGetKernelWorkGroupInfo
    [41] = succeed,         // clWaitForEvents
    [42] = get_info,        // clGetEventInfo
    [43] = succeed,         // clRetainEvent
    [44] = succeed,         // clReleaseEvent
    [47] = succeed,         // clFinish
    [59] = launch,          // clEnqueueNDRangeKernel
    [123] = create_queue,   // clCreateCommandQueueWithProperties
};

__attribute__((constructor)) static void read_script(void) {
    FILE *script = fopen(getenv("FAKE_ICD_SCRIPT"), "r");
    char word[16], hex[4096];
    struct answer answer;
    object *platform = NULL, *latest = NULL;
    while (fscanf(script, "%15s %u %d %4095s", word, &answer.key, &answer.status, hex) == 4) {
        if (strcmp(word, "answer") == 0) {
            answer.size = strlen(hex) / 2;
            answer.bytes = malloc(answer.size + 1);
            for (size_t i = 0; i < answer.size; i++) sscanf(hex + 2 * i, "%2hhx", answer.bytes + i);
            latest->answers[latest->answer_count++] = answer;
            continue;
        }
        latest = &objects[object_count++];
        latest->dispatch = dispatch;
        if (strcmp(word, "platform") == 0) platform = latest;
        else latest->platform = platform;
    }
    fclose(script);
}

static int get_platforms(unsigned room, object **found, unsigned *count) {
    return list(NULL, room, found, count) ? 0 : PLATFORM_NOT_FOUND;
}

void *clGetExtensionFunctionAddress(const char *name) {
    if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0) return get_platforms;
    return strcmp(name, "clGetPlatformInfo") == 0 ? get_info : NULL;
}
