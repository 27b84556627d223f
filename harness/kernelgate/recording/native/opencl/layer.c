/* The OpenCL layer's entry points, and counting. The loader finds it by $OPENCL_LAYERS. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "../counts.h"
#include "recorder.h"

#define EXPORT __attribute__((visibility("default")))

struct Functions next;
void *dispatch[DISPATCH_SIZE];
static bool recording;

char *query_text(Query query, Handle object, unsigned property) {
    size_t size = 0;
    if (query(object, property, 0, NULL, &size) != CL_SUCCESS)
        size = 0;
    char *text = allocate(size + 1);
    if (size)
        query(object, property, size, text, NULL);
    return text;
}

Handle query_handle(Query query, Handle object, unsigned property) {
    Handle answer = NULL;
    query(object, property, sizeof answer, &answer, NULL);
    return answer;
}

int enqueue(const Launch *launch, Handle *event) {
    int status = launch->is_task
                     ? next.clEnqueueTask(launch->queue, launch->kernel, launch->wait_count,
                                          launch->wait_list, event)
                     : next.clEnqueueNDRangeKernel(launch->queue, launch->kernel,
                                                   launch->dimensions, launch->offset,
                                                   launch->global_size, launch->local_size,
                                                   launch->wait_count, launch->wait_list, event);
    if (status == CL_SUCCESS) {
        Handle device = query_handle(next.clGetCommandQueueInfo, launch->queue, CL_QUEUE_DEVICE);
        char *device_name = query_text(next.clGetDeviceInfo, device, CL_DEVICE_NAME);
        char *name = query_text(next.clGetKernelInfo, launch->kernel, CL_KERNEL_FUNCTION_NAME);
        count_launch("opencl", name, device_name);
        free(name);
        free(device_name);
    }
    return status;
}

static int enqueue_range(Handle queue, Handle kernel, unsigned dimensions, const size_t *offset,
                         const size_t *global_size, const size_t *local_size, unsigned wait_count,
                         const Handle *wait_list, Handle *event) {
    Launch launch = {queue,      kernel,     dimensions, offset, global_size,
                     local_size, wait_count, wait_list,  false};
    return recording ? record(&launch, event) : enqueue(&launch, event);
}

static int enqueue_task(Handle queue, Handle kernel, unsigned wait_count, const Handle *wait_list,
                        Handle *event) {
    const size_t one = 1;
    Launch launch = {queue, kernel, 1, NULL, &one, &one, wait_count, wait_list, true};
    return recording ? record(&launch, event) : enqueue(&launch, event);
}

static void count_kernels(Handle program) {
    char *names = query_text(next.clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), *rest;
    for (char *name = strtok_r(names, ";", &rest); name; name = strtok_r(NULL, ";", &rest))
        count_built("opencl", name);
    free(names);
}

static int build(Handle program, unsigned device_count, const Handle *devices, const char *options,
                 BuildCallback callback, void *data) {
    /* First, since the callback may launch. */
    Program before = recording ? describe_build(program, options, 0, NULL, NULL) : (Program){0};
    int status = next.clBuildProgram(program, device_count, devices, options, callback, data);
    if (recording && status == CL_INVALID_OPERATION)
        set_program(program, before); /* It has kernels, and stays as it was. */
    if (status == CL_SUCCESS && !callback)
        count_kernels(program);
    return status;
}

static Handle link_parts(Handle context, unsigned device_count, const Handle *devices,
                         const char *options, unsigned part_count, const Handle *parts,
                         BuildCallback callback, void *data, int *error) {
    int status = CL_SUCCESS;
    Handle program = next.clLinkProgram(context, device_count, devices, options, part_count, parts,
                                        callback, data, &status);
    if (error)
        *error = status;
    if (program && recording)
        describe_link(program, options, part_count, parts);
    if (status == CL_SUCCESS && !callback && !(options && strstr(options, "-create-library")))
        count_kernels(program);
    return program;
}

/* A build with a callback may not have ended when it returns, so its kernels are counted here. */
static Handle create_kernel(Handle program, const char *name, int *error) {
    Handle kernel = next.clCreateKernel(program, name, error);
    if (kernel)
        count_built("opencl", name);
    if (kernel && recording)
        track_kernel(kernel);
    return kernel;
}

static int create_kernels(Handle program, unsigned room, Handle *kernels, unsigned *count) {
    unsigned made = 0;
    int status = next.clCreateKernelsInProgram(program, room, kernels, &made);
    if (status != CL_SUCCESS)
        return status;
    if (count)
        *count = made;
    count_kernels(program);
    for (unsigned index = 0; recording && kernels && index < made; index++)
        track_kernel(kernels[index]);
    return status;
}

static void start(unsigned size, void *const *below) {
#define TAKE(place, result, name, ...) next.name = place < size ? below[place] : NULL;
    OPENCL_FUNCTIONS(TAKE)
    INTERCEPT(clEnqueueNDRangeKernel, enqueue_range);
    INTERCEPT(clEnqueueTask, enqueue_task);
    INTERCEPT(clBuildProgram, build);
    INTERCEPT(clLinkProgram, link_parts);
    INTERCEPT(clCreateKernel, create_kernel);
    INTERCEPT(clCreateKernelsInProgram, create_kernels);
    recording = open_store();
    if (recording) {
        intercept_objects();
        intercept_programs();
        intercept_callbacks();
    }
    count_watching("opencl");
}

/* ocl-icd calls this one. A process may have two loaders, as when PyOpenCL's wheel meets a library
 * that uses the system's. Either can dispatch on any object, so the first serves both. */
EXPORT int clInitLayer(unsigned size, void *const *below, unsigned *own_size, void ***own) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!below || !own_size || !own)
        return CL_INVALID_VALUE;
    pthread_mutex_lock(&lock);
    if (!next.clEnqueueNDRangeKernel)
        start(size, below);
    pthread_mutex_unlock(&lock);
    *own_size = size < DISPATCH_SIZE ? size : DISPATCH_SIZE;
    *own = dispatch;
    return CL_SUCCESS;
}

/* Khronos's loader, which PyOpenCL's wheel has, wants these two. */
EXPORT int clInitLayerWithProperties(unsigned size, void *const *below, unsigned *own_size,
                                     void ***own, const void *properties) {
    (void)properties;
    return clInitLayer(size, below, own_size, own);
}

EXPORT int clDeinitLayer(void) { return CL_SUCCESS; }

EXPORT int clGetLayerInfo(unsigned property, size_t room, void *value, size_t *size) {
    static const unsigned version = CL_LAYER_API_VERSION_100;
    static const char name[] = "Kernelgate";
    bool is_name = property == CL_LAYER_NAME;
    size_t needed = is_name ? sizeof name : sizeof version;
    if ((!is_name && property != CL_LAYER_API_VERSION) || (value && room < needed))
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, is_name ? (const void *)name : &version, needed);
    if (size)
        *size = needed;
    return CL_SUCCESS;
}
