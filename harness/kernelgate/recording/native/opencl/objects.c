/* The objects that a program holds. clSetKernelArg gives only bytes, and these tell what they are.
 *
 * An object is forgotten before its last release is passed on, as its address may be reused.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "recorder.h"

typedef struct {
    unsigned references;
    Handle context;      /* of a queue or a user event */
    Arguments arguments; /* of a kernel */
    Buffer buffer;
    unsigned sampler; /* Never zero for a sampler. */
    /* Why a launch of this kernel, or with this argument, cannot be recorded. */
    const char *unrecordable;
} Object;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* `passable` has whatever can be an argument. A user event is dropped when it completes. */
static Map passable, kernels, queues, user_events;

void lock_objects(void) { pthread_mutex_lock(&lock); }
void unlock_objects(void) { pthread_mutex_unlock(&lock); }

static Object *find(const Map *map, Handle handle) { return map_get(map, (uintptr_t)handle); }

void free_arguments(Arguments *arguments) {
    for (unsigned index = 0; index < arguments->count; index++)
        free(arguments->each[index].value);
    free(arguments->each);
}

static void replace(Map *map, Handle handle, Object *object) {
    Object *old = map_put(map, (uintptr_t)handle, object);
    if (old)
        free_arguments(&old->arguments);
    free(old);
}

static Handle track(Map *map, Handle handle, Object object) {
    if (handle) {
        object.references = 1;
        lock_objects();
        replace(map, handle, memcpy(allocate(sizeof object), &object, sizeof object));
        unlock_objects();
    }
    return handle;
}

static Handle add_references(Map *map, Handle handle, int change) {
    lock_objects();
    Object *object = find(map, handle);
    if (object && !(object->references += change))
        replace(map, handle, NULL);
    unlock_objects();
    return handle;
}

#define COUNT_REFERENCES(Kind, map)                                                                \
    static int retain##Kind(Handle it) { return next.clRetain##Kind(add_references(map, it, 1)); } \
    static int release##Kind(Handle it) {                                                          \
        return next.clRelease##Kind(add_references(map, it, -1));                                  \
    }
COUNT_REFERENCES(MemObject, &passable)
COUNT_REFERENCES(Sampler, &passable)
COUNT_REFERENCES(Kernel, &kernels)
COUNT_REFERENCES(CommandQueue, &queues)
COUNT_REFERENCES(Event, &user_events)

/* Buffers, and the other things that can be arguments. */

static bool host_may_read(Flags flags) {
    return !(flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS));
}

static Handle track_buffer(Handle handle, Handle parent) {
    if (!handle)
        return NULL;
    Buffer buffer = {.handle = handle, .root = parent ? parent : handle};
    Flags flags = 0, inherited = 0;
    next.clGetMemObjectInfo(handle, CL_MEM_SIZE, sizeof buffer.size, &buffer.size, NULL);
    next.clGetMemObjectInfo(handle, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    if (parent) {
        next.clGetMemObjectInfo(handle, CL_MEM_OFFSET, sizeof buffer.offset, &buffer.offset, NULL);
        next.clGetMemObjectInfo(parent, CL_MEM_FLAGS, sizeof inherited, &inherited, NULL);
    }
    buffer.host_may_read = host_may_read(flags | inherited);
    return track(&passable, handle, (Object){.buffer = buffer});
}

static Handle track_unrecordable(const char *reason, Handle handle) {
    return track(&passable, handle, (Object){.unrecordable = reason});
}

static Handle create_buffer(Handle context, Flags flags, size_t size, void *host, int *error) {
    return track_buffer(next.clCreateBuffer(context, flags, size, host, error), NULL);
}

static Handle create_buffer_with(Handle context, const Flags *properties, Flags flags, size_t size,
                                 void *host, int *error) {
    Handle made = next.clCreateBufferWithProperties(context, properties, flags, size, host, error);
    return track_buffer(made, NULL);
}

static Handle create_sub_buffer(Handle parent, Flags flags, unsigned type, const void *region,
                                int *error) {
    return track_buffer(next.clCreateSubBuffer(parent, flags, type, region, error), parent);
}

static Image describe_image(const ImageFormat *format, const ImageDescription *shape) {
    switch (shape->type) {
    case CL_MEM_OBJECT_IMAGE3D:
        return (Image){3, false, {shape->width, shape->height, shape->depth}, *format};
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
        return (Image){2, true, {shape->width, shape->height, shape->layers}, *format};
    case CL_MEM_OBJECT_IMAGE2D:
        return (Image){2, false, {shape->width, shape->height, 1}, *format};
    case CL_MEM_OBJECT_IMAGE1D_ARRAY:
        return (Image){1, true, {shape->width, shape->layers, 1}, *format};
    default:
        return (Image){1, false, {shape->width, 1, 1}, *format};
    }
}

static Handle track_image(Handle handle, const ImageFormat *format, const ImageDescription *shape) {
    if (!handle)
        return NULL;
    if (shape->mip_levels > 1 || shape->samples)
        return track_unrecordable("an argument is an image with mipmaps or samples", handle);
    Buffer buffer = {.handle = handle, .root = handle, .image = describe_image(format, shape)};
    Flags flags = 0;
    size_t pixel_size = 0;
    next.clGetMemObjectInfo(handle, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    next.clGetImageInfo(handle, CL_IMAGE_ELEMENT_SIZE, sizeof pixel_size, &pixel_size, NULL);
    size_t row = shape->width * pixel_size;
    buffer.size = row * buffer.image.region[1] * buffer.image.region[2];
    buffer.host_may_read = host_may_read(flags);
    lock_objects();
    const Object *parent = find(&passable, shape->parent);
    if (parent) {
        buffer.host_may_read &= parent->buffer.host_may_read;
        buffer.padded_in = parent->buffer.padded_in;
        if (buffer.image.axes > 1 && shape->row_pitch > row && !parent->buffer.image.axes)
            buffer.padded_in = parent->buffer.root;
        else
            buffer.root = parent->buffer.root, buffer.offset = parent->buffer.offset;
    }
    unlock_objects();
    return track(&passable, handle, (Object){.buffer = buffer});
}

static Handle create_image(Handle context, Flags flags, const void *format, const void *shape,
                           void *host, int *error) {
    Handle made = next.clCreateImage(context, flags, format, shape, host, error);
    return track_image(made, format, shape);
}

static Handle create_image_with(Handle context, const Flags *properties, Flags flags,
                                const void *format, const void *shape, void *host, int *error) {
    Handle made =
        next.clCreateImageWithProperties(context, properties, flags, format, shape, host, error);
    return track_image(made, format, shape);
}

static Handle create_image_2d(Handle context, Flags flags, const void *format, size_t width,
                              size_t height, size_t pitch, void *host, int *error) {
    Handle made = next.clCreateImage2D(context, flags, format, width, height, pitch, host, error);
    ImageDescription shape = {.type = CL_MEM_OBJECT_IMAGE2D, .width = width, .height = height};
    return track_image(made, format, &shape);
}

static Handle create_image_3d(Handle context, Flags flags, const void *format, size_t width,
                              size_t height, size_t depth, size_t row, size_t slice, void *host,
                              int *error) {
    Handle made =
        next.clCreateImage3D(context, flags, format, width, height, depth, row, slice, host, error);
    ImageDescription shape = {
        .type = CL_MEM_OBJECT_IMAGE3D, .width = width, .height = height, .depth = depth};
    return track_image(made, format, &shape);
}

static Handle create_pipe(Handle context, Flags flags, unsigned size, unsigned count,
                          const void *properties, int *error) {
    return track_unrecordable("an argument is a pipe",
                              next.clCreatePipe(context, flags, size, count, properties, error));
}

static unsigned setting_of(Handle sampler, unsigned property) {
    unsigned value = 0;
    next.clGetSamplerInfo(sampler, property, sizeof value, &value, NULL);
    return value;
}

static Handle track_sampler(Handle handle) {
    if (!handle)
        return NULL;
    unsigned bits = setting_of(handle, CL_SAMPLER_NORMALIZED_COORDS) != 0;
    bits |= (setting_of(handle, CL_SAMPLER_ADDRESSING_MODE) - CL_ADDRESS_NONE) << 1;
    bits |= setting_of(handle, CL_SAMPLER_FILTER_MODE) == CL_FILTER_NEAREST ? 0x10 : 0x20;
    return track(&passable, handle, (Object){.sampler = bits});
}

static Handle create_sampler(Handle context, unsigned normalized, unsigned addressing,
                             unsigned filter, int *error) {
    return track_sampler(next.clCreateSampler(context, normalized, addressing, filter, error));
}

static Handle create_sampler_with(Handle context, const Flags *properties, int *error) {
    return track_sampler(next.clCreateSamplerWithProperties(context, properties, error));
}

/* Queues and user events. */

static Handle create_queue(Handle context, Handle device, Flags flags, int *error) {
    Handle queue = next.clCreateCommandQueue(context, device, flags, error);
    return track(&queues, queue, (Object){.context = context});
}

static Handle create_queue_with(Handle context, Handle device, const Flags *properties,
                                int *error) {
    Handle queue = next.clCreateCommandQueueWithProperties(context, device, properties, error);
    Flags flags = 0;
    if (queue)
        next.clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL);
    return flags & CL_QUEUE_ON_DEVICE ? queue : track(&queues, queue, (Object){.context = context});
}

/* Those of the context, in an array that ends with null. */
static Handle *handles_in(const Map *map, Handle context) {
    Handle *handles = allocate((map->size + 1) * sizeof(Handle)), *end = handles;
    for (size_t bucket = 0; map->size && bucket < map->bucket_count; bucket++)
        for (const Entry *entry = map->buckets[bucket]; entry; entry = entry->next)
            if (((Object *)entry->value)->context == context)
                *end++ = (Handle)(uintptr_t)entry->key;
    return handles;
}

Handle *retain_queues(Handle context) {
    lock_objects();
    Handle *found = handles_in(&queues, context);
    for (Handle *queue = found; *queue; queue++)
        next.clRetainCommandQueue(*queue);
    unlock_objects();
    return found;
}

static Handle create_user_event(Handle context, int *error) {
    Handle event = next.clCreateUserEvent(context, error);
    return track(&user_events, event, (Object){.context = context});
}

/* One that is set to an error stays open: drivers differ in what becomes of its queue. */
static int set_user_event(Handle event, int state) {
    lock_objects();
    if (state == CL_COMPLETE)
        replace(&user_events, event, NULL);
    unlock_objects();
    return next.clSetUserEventStatus(event, state);
}

bool has_open_user_event(Handle context) {
    lock_objects();
    Handle *found = handles_in(&user_events, context);
    unlock_objects();
    bool any = *found;
    free(found);
    return any;
}

/* Kernels and their arguments. */

void track_kernel(Handle kernel) {
    Arguments arguments = {0};
    next.clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof(unsigned), &arguments.count, NULL);
    arguments.each = allocate(arguments.count * sizeof(Argument));
    track(&kernels, kernel, (Object){.arguments = arguments});
}

static Argument copy_of(Argument argument) {
    if (argument.value)
        argument.value = memcpy(allocate(argument.size), argument.value, argument.size);
    return argument;
}

static Arguments copies_of(const Arguments *arguments) {
    Arguments copy = {arguments->count, allocate(arguments->count * sizeof(Argument))};
    for (unsigned index = 0; index < copy.count; index++)
        copy.each[index] = copy_of(arguments->each[index]);
    return copy;
}

static Handle clone_kernel(Handle original, int *error) {
    Handle kernel = next.clCloneKernel(original, error);
    lock_objects();
    Object *found = kernel ? find(&kernels, original) : NULL, clone = {0};
    if (found) {
        clone.arguments = copies_of(&found->arguments);
        clone.unrecordable = found->unrecordable;
    }
    unlock_objects();
    return found ? track(&kernels, kernel, clone) : kernel;
}

static void keep_argument(Handle kernel, unsigned index, Argument argument) {
    Object *object = find(&kernels, kernel);
    if (object && index < object->arguments.count) {
        free(object->arguments.each[index].value);
        object->arguments.each[index] = copy_of(argument);
    }
}

static Argument classify(size_t size, const void *value) {
    if (!value)
        return (Argument){.kind = LOCAL, .size = size};
    Handle handle = NULL;
    if (size == sizeof handle)
        memcpy(&handle, value, size);
    const Object *object = find(&passable, handle);
    if (!object)
        return (Argument){.kind = VALUE, .size = size, .value = (unsigned char *)value};
    if (object->unrecordable)
        return (Argument){.kind = UNRECORDABLE, .reason = object->unrecordable};
    if (object->sampler)
        return (Argument){.kind = SAMPLER, .sampler = object->sampler};
    return (Argument){.kind = BUFFER, .buffer = object->buffer};
}

static int set_argument(Handle kernel, unsigned index, size_t size, const void *value) {
    int status = next.clSetKernelArg(kernel, index, size, value);
    lock_objects();
    if (status == CL_SUCCESS)
        keep_argument(kernel, index, classify(size, value));
    unlock_objects();
    return status;
}

static int set_svm_argument(Handle kernel, unsigned index, const void *pointer) {
    int status = next.clSetKernelArgSVMPointer(kernel, index, pointer);
    Argument svm = {.kind = UNRECORDABLE, .reason = "an argument is shared virtual memory (SVM)"};
    lock_objects();
    if (status == CL_SUCCESS)
        keep_argument(kernel, index, pointer ? svm : classify(sizeof pointer, &pointer));
    unlock_objects();
    return status;
}

static int set_execution_info(Handle kernel, unsigned property, size_t size, const void *value) {
    int status = next.clSetKernelExecInfo(kernel, property, size, value);
    lock_objects();
    Object *object = find(&kernels, kernel);
    if (status == CL_SUCCESS && object)
        object->unrecordable = "clSetKernelExecInfo lets it reach shared virtual memory (SVM)";
    unlock_objects();
    return status;
}

static const char *why_unrecordable(const Argument *argument, const Arguments *all) {
    if (argument->kind == UNSET)
        return "an argument was set through an extension";
    if (argument->kind != BUFFER)
        return argument->reason;
    const Handle padded_in = argument->buffer.padded_in;
    for (unsigned index = 0; padded_in && index < all->count; index++) {
        const Buffer *other = &all->each[index].buffer;
        if (other->root != argument->buffer.root &&
            (other->root == padded_in || other->padded_in == padded_in))
            return "an image with gaps between its rows shares memory with another argument";
    }
    const Object *now = find(&passable, argument->buffer.handle);
    bool alive = now && now->buffer.size == argument->buffer.size;
    return alive ? NULL : "a buffer or an image was released before the launch";
}

const char *copy_arguments(Handle kernel, Arguments *copy) {
    lock_objects();
    const Object *object = find(&kernels, kernel);
    const char *reason = object ? object->unrecordable : "the kernel's creation was not seen";
    *copy = object ? copies_of(&object->arguments) : (Arguments){0};
    for (unsigned index = 0; !reason && index < copy->count; index++)
        reason = why_unrecordable(&copy->each[index], copy);
    unlock_objects();
    return reason;
}

void intercept_objects(void) {
    pthread_atfork(lock_objects, unlock_objects, unlock_objects);
#define INTERCEPT_REFERENCES(Kind)                                                                 \
    INTERCEPT(clRetain##Kind, retain##Kind);                                                       \
    INTERCEPT(clRelease##Kind, release##Kind)
    INTERCEPT_REFERENCES(MemObject);
    INTERCEPT_REFERENCES(Sampler);
    INTERCEPT_REFERENCES(Kernel);
    INTERCEPT_REFERENCES(CommandQueue);
    INTERCEPT_REFERENCES(Event);
    INTERCEPT(clCreateBuffer, create_buffer);
    INTERCEPT(clCreateBufferWithProperties, create_buffer_with);
    INTERCEPT(clCreateSubBuffer, create_sub_buffer);
    INTERCEPT(clCreateImage, create_image);
    INTERCEPT(clCreateImageWithProperties, create_image_with);
    INTERCEPT(clCreateImage2D, create_image_2d);
    INTERCEPT(clCreateImage3D, create_image_3d);
    INTERCEPT(clCreatePipe, create_pipe);
    INTERCEPT(clCreateSampler, create_sampler);
    INTERCEPT(clCreateSamplerWithProperties, create_sampler_with);
    INTERCEPT(clCreateCommandQueue, create_queue);
    INTERCEPT(clCreateCommandQueueWithProperties, create_queue_with);
    INTERCEPT(clCreateUserEvent, create_user_event);
    INTERCEPT(clSetUserEventStatus, set_user_event);
    INTERCEPT(clCloneKernel, clone_kernel);
    INTERCEPT(clSetKernelArg, set_argument);
    INTERCEPT(clSetKernelArgSVMPointer, set_svm_argument);
    INTERCEPT(clSetKernelExecInfo, set_execution_info);
}
