/* Recording one launch: wait until the device is idle, read its buffers, run it, read them again.
 *
 * What it read before is on disk by the time it runs, so a launch that crashes can be replayed.
 */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "../counts.h"
#include "recorder.h"

/* A stretch of a buffer that one argument covers, or several that overlap. */
typedef struct {
    Handle root;
    size_t start, end;
} Memory;

typedef struct {
    const Launch *launch;
    uint64_t mark;
    char *name;
    Program program;
    Arguments arguments;
    Memory *memory;
    unsigned memory_count;
    Identity identity;
} Capture;

/* Held through each launch, so that no other thread's kernel runs between the two readings. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
/* Launches that could not wait for their turn. */
static unsigned out_of_turn;

static void reset_turn(void) { pthread_mutex_init(&turn, NULL); }
static void prepare_for_forks(void) { pthread_atfork(NULL, NULL, reset_turn); }

static bool overlaps(const Memory *memory, const Buffer *buffer) {
    return memory->root == buffer->root && memory->start < buffer->offset + buffer->size &&
           buffer->offset < memory->end;
}

/* `memory_count` if it is in none yet. */
static unsigned memory_of(const Capture *capture, const Buffer *buffer) {
    unsigned index = 0;
    while (index < capture->memory_count && !overlaps(&capture->memory[index], buffer))
        index++;
    return index;
}

/* Extends it over the arguments that overlap it, and says whether it grew. */
static bool extend(Memory *memory, const Arguments *arguments) {
    size_t before = memory->end - memory->start;
    for (unsigned index = 0; index < arguments->count; index++) {
        const Buffer *buffer = &arguments->each[index].buffer;
        if (!overlaps(memory, buffer))
            continue;
        if (buffer->offset < memory->start)
            memory->start = buffer->offset;
        if (buffer->offset + buffer->size > memory->end)
            memory->end = buffer->offset + buffer->size;
    }
    return memory->end - memory->start > before;
}

/* Returns the size of it all. */
static size_t find_memory(Capture *capture) {
    size_t size = 0;
    capture->memory = allocate(capture->arguments.count * sizeof(Memory));
    for (unsigned index = 0; index < capture->arguments.count; index++) {
        const Buffer *buffer = &capture->arguments.each[index].buffer;
        if (!buffer->handle || memory_of(capture, buffer) < capture->memory_count)
            continue;
        Memory memory = {buffer->root, buffer->offset, buffer->offset + buffer->size};
        while (extend(&memory, &capture->arguments))
            ;
        capture->memory[capture->memory_count++] = memory;
        size += memory.end - memory.start;
    }
    return size;
}

/* A buffer as the recording has it. */
typedef struct {
    size_t memory, offset, size;
} Place;

static Place place_of(const Capture *capture, const Buffer *buffer) {
    unsigned index = memory_of(capture, buffer);
    return (Place){index, buffer->offset - capture->memory[index].start, buffer->size};
}

static void identify(Capture *capture) {
    const Launch *launch = capture->launch;
    size_t size = launch->dimensions * sizeof(size_t);
    /* Under ctest no test is marked, and tests differ by their commands. */
    uint64_t hash = hash_bytes(lineage_hash(), &capture->mark, sizeof capture->mark);
    hash = hash_string(hash_string(hash, capture->program.description.hex), capture->name);
    capture->identity.kernel = hash;
    hash = hash_bytes(hash, launch->global_size, size);
    hash = hash_bytes(hash, launch->local_size, launch->local_size ? size : 0);
    hash = hash_bytes(hash, launch->offset, launch->offset ? size : 0);
    capture->identity.geometry = hash;
    for (unsigned index = 0; index < capture->arguments.count; index++) {
        const Argument *argument = &capture->arguments.each[index];
        Place place = {.size = argument->size};
        if (argument->kind == BUFFER)
            place = place_of(capture, &argument->buffer);
        hash = hash_bytes(hash, &place, sizeof place);
        const Image *image = &argument->buffer.image;
        hash = hash_bytes(hash, image->region, sizeof image->region);
        hash = hash_bytes(hash, &image->format, sizeof image->format);
        hash = hash_bytes(hash, &argument->sampler, sizeof argument->sampler);
        hash = hash_bytes(hash, argument->value, argument->value ? argument->size : 0);
    }
    capture->identity.shape = hash_string(hash, "shape");
}

static const char *store_memory(const Capture *capture, const Memory *memory, Digest *digest) {
    char *data = malloc(memory->end - memory->start);
    if (!data)
        return "the host had no memory for a copy of its buffers";
    Handle last = NULL;
    for (unsigned index = 0; index < capture->arguments.count; index++) {
        const Buffer *buffer = &capture->arguments.each[index].buffer;
        if (!overlaps(memory, buffer) || buffer->handle == last)
            continue;
        last = buffer->handle;
        char *into = data + (buffer->offset - memory->start);
        const char *reason = read_buffer(capture->launch->queue, buffer, into);
        if (reason)
            return reason; /* The driver may still write to `data`. */
    }
    const char *reason = store(data, memory->end - memory->start, digest);
    free(data);
    return reason;
}

/* Stores each memory, and adds their digests to a JSON list. */
static const char *take_snapshot(const Capture *capture, Text *digests) {
    text_add(digests, "", 0);
    for (unsigned index = 0; index < capture->memory_count; index++) {
        Digest digest;
        const char *reason = store_memory(capture, &capture->memory[index], &digest);
        if (reason)
            return reason;
        text_quote(digests, index ? "," : "", digest.hex);
    }
    return NULL;
}

static void add_sizes(Text *line, const char *name, const size_t *sizes, unsigned count) {
    text_format(line, ",\"%s\":[", name);
    for (unsigned index = 0; sizes && index < count; index++)
        text_format(line, "%s%zu", index ? "," : "", sizes[index]);
    text_format(line, "]");
}

static void add_layout(Text *line, const Image *image) {
    add_sizes(line, "extents", image->region, image->axes);
    text_format(line, ",\"layers\":%zu,\"channel_order\":%u,\"channel_type\":%u",
                image->layered ? image->region[image->axes] : 0, image->format.channel_order,
                image->format.channel_type);
}

static void add_arguments(Text *line, const Capture *capture) {
    text_format(line, ",\"arguments\":[");
    for (unsigned index = 0; index < capture->arguments.count; index++) {
        const Argument *argument = &capture->arguments.each[index];
        text_format(line, "%s{\"kind\":", index ? "," : "");
        if (argument->kind == BUFFER) {
            Place place = place_of(capture, &argument->buffer);
            const Image *image = &argument->buffer.image;
            text_format(line, "\"%s\",\"memory\":%zu,\"offset\":%zu,\"size\":%zu",
                        image->axes ? "image" : "buffer", place.memory, place.offset, place.size);
            if (image->axes)
                add_layout(line, image);
            text_format(line, "}");
        } else if (argument->kind == SAMPLER) {
            text_format(line, "\"sampler\",\"bits\":%u}", argument->sampler);
        } else if (argument->kind == LOCAL) {
            text_format(line, "\"local\",\"size\":%zu}", argument->size);
        } else {
            text_format(line, "\"value\",\"hex\":\"");
            for (size_t at = 0; at < argument->size; at++)
                text_format(line, "%02x", argument->value[at]);
            text_format(line, "\"}");
        }
    }
    text_format(line, "]");
}

static void add_property(Text *line, const char *before, Query query, Handle object,
                         unsigned property) {
    char *text = query_text(query, object, property);
    text_quote(line, before, text);
    free(text);
}

static void write_line(Text *line) {
    if (!append_file(watch_path("logs/%s.launches", log_name()).text, line->data, line->size))
        report_loss();
    free(line->data);
}

static void write_launch(const Capture *capture, const char *before) {
    const Launch *launch = capture->launch;
    Handle device = query_handle(next.clGetCommandQueueInfo, launch->queue, CL_QUEUE_DEVICE);
    Handle platform = query_handle(next.clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    Text line = {0};
    text_format(&line, "{\"time\":%lld,\"mark\":%llu", now.tv_sec * 1000000000LL + now.tv_nsec,
                (unsigned long long)capture->mark);
    text_quote(&line, ",\"kernel\":", capture->name);
    text_quote(&line, ",\"program\":", capture->program.description.hex);
    add_sizes(&line, "global_size", launch->global_size, launch->dimensions);
    add_sizes(&line, "local_size", launch->local_size, launch->dimensions);
    add_sizes(&line, "global_offset", launch->offset, launch->dimensions);
    add_arguments(&line, capture);
    add_property(&line, ",\"device\":[", next.clGetDeviceInfo, device, CL_DEVICE_NAME);
    add_property(&line, ",", next.clGetPlatformInfo, platform, CL_PLATFORM_NAME);
    add_property(&line, ",", next.clGetDeviceInfo, device, CL_DRIVER_VERSION);
    text_format(&line, "],\"before\":[%s]}\n", before);
    write_line(&line);
}

static bool is_empty(const Launch *launch) {
    bool empty = !launch->global_size || launch->dimensions < 1 || launch->dimensions > 3;
    for (unsigned index = 0; !empty && index < launch->dimensions; index++)
        empty = !launch->global_size[index];
    return empty;
}

/* All that comes before the launch. It is not written if it repeats a recorded one. */
static const char *begin(Capture *capture, bool *repeats) {
    const Launch *launch = capture->launch;
    if (is_empty(launch))
        return "it has no work-items";
    const char *reason = copy_arguments(launch->kernel, &capture->arguments);
    if (reason)
        return reason;
    Handle program = query_handle(next.clGetKernelInfo, launch->kernel, CL_KERNEL_PROGRAM);
    capture->program = get_program(program);
    if (capture->program.unrecordable)
        return capture->program.unrecordable;
    size_t size = find_memory(capture);
    identify(capture);
    if ((reason = admit(&capture->identity, size)) || (reason = wait_until_idle(launch)))
        return reason;
    Text before = {0};
    if (!(reason = take_snapshot(capture, &before))) {
        capture->identity.whole = hash_string(capture->identity.shape, before.data);
        reason = claim(&capture->identity, repeats);
    }
    if (!reason && !*repeats)
        write_launch(capture, before.data);
    free(before.data);
    return reason;
}

/* Runs a launch that `begin` wrote, and writes the line that ends it. */
static int run_and_finish(const Capture *capture, Handle *event, unsigned out_of_turn_before) {
    Handle own_event, *end = event ? event : &own_event;
    int status = enqueue(capture->launch, end);
    Text line = {0}, after = {0};
    if (status != CL_SUCCESS) {
        give_back(&capture->identity);
        text_format(&line, "{\"refused\":true}\n");
    } else if (!wait_for(capture->launch->queue, *end) && !take_snapshot(capture, &after) &&
               __atomic_load_n(&out_of_turn, __ATOMIC_SEQ_CST) == out_of_turn_before) {
        text_format(&line, "{\"after\":[%s]}\n", after.data);
    }
    if (line.size)
        write_line(&line);
    if (status == CL_SUCCESS && !event)
        next.clReleaseEvent(own_event);
    free(after.data);
    return status;
}

int record(const Launch *launch, Handle *event) {
    pthread_once(&once, prepare_for_forks);
    Capture capture = {.launch = launch, .mark = current_mark()};
    capture.name = query_text(next.clGetKernelInfo, launch->kernel, CL_KERNEL_FUNCTION_NAME);
    const char *reason = must_not_wait(launch->queue);
    int status;
    if (reason) {
        __atomic_add_fetch(&out_of_turn, 1, __ATOMIC_SEQ_CST);
        status = enqueue(launch, event);
    } else {
        pthread_mutex_lock(&turn);
        unsigned out_of_turn_before = __atomic_load_n(&out_of_turn, __ATOMIC_SEQ_CST);
        bool repeats = false;
        reason = begin(&capture, &repeats);
        status = reason || repeats ? enqueue(launch, event)
                                   : run_and_finish(&capture, event, out_of_turn_before);
        pthread_mutex_unlock(&turn);
    }
    if (reason && status == CL_SUCCESS)
        count("omitted", capture.mark, "opencl", capture.name, reason);
    free_arguments(&capture.arguments);
    free(capture.memory);
    free(capture.name);
    return status;
}
