/* How the recorder's files call each other.
 *
 * It leaves raw material in $KERNELGATE_WATCH, from which save.py makes the recording:
 *
 *     contents/DIGEST      a buffer, a source, or the JSON that describes a program
 *     binaries/DIGEST      the digest of the program that a binary came from
 *     logs/NAME.launches   a JSON line before each recorded launch, and one after it
 *     shared               the caps, and counters that all processes share
 *
 * A `const char *` result is null on success, and otherwise the reason for the user.
 */
#pragma once

#include "../support.h"
#include "opencl.h"

typedef struct {
    Handle queue, kernel;
    unsigned dimensions;
    const size_t *offset, *global_size, *local_size;
    unsigned wait_count;
    const Handle *wait_list;
    bool is_task;
} Launch;

/* layer.c: passes the launch on, and counts it. */
int enqueue(const Launch *launch, Handle *event);

/* record.c: the same, and records it or says why not. */
int record(const Launch *launch, Handle *event);

/* store.c: contents, and the caps on them. */

/* False if launches are only counted. */
bool open_store(void);
const char *store(const void *data, size_t size, Digest *digest);

/* Hashes of more and more of a launch. */
typedef struct {
    uint64_t kernel;   /* the test, the program and the kernel's name */
    uint64_t geometry; /* and the sizes and offset */
    uint64_t shape;    /* and the values, and the sizes of buffers */
    uint64_t whole;    /* and what the buffers hold */
} Identity;

/* Whether the caps let a launch with `size` bytes of buffers be read. `whole` is not needed yet. */
const char *admit(const Identity *identity, size_t size);
/* Takes one of the kernel's places, unless the launch repeats a recorded one. */
const char *claim(const Identity *identity, bool *repeats);
void give_back(const Identity *identity);

/* programs.c: where each program came from. */

typedef struct {
    Digest description;
    const char *unrecordable;
    bool from_source;
} Program;

void intercept_programs(void);
Program get_program(Handle program);
void set_program(Handle program, Program value);
/* Returns what it was before. */
Program describe_build(Handle program, const char *options, unsigned header_count,
                       const Handle *headers, const char **header_names);
void describe_link(Handle program, const char *options, unsigned part_count, const Handle *parts);

/* includes.c: adds the members "options", "include_dirs" and "includes" to a JSON object. */
const char *describe_includes(Text *json, const char *options, const char *sources);

/* objects.c: the buffers, kernels, queues and user events that are alive. */

typedef struct {
    unsigned axes; /* Zero if it is no image. */
    bool layered;
    size_t region[3]; /* The sides, then any layers, then ones. */
    ImageFormat format;
} Image;

/* A buffer, or an image as a buffer of tightly packed pixels. */
typedef struct {
    Handle handle, root; /* The root is the buffer whose memory it shares, or else itself. */
    size_t offset, size;
    bool host_may_read;
    Image image;
    Handle padded_in; /* The root of the buffer, for an image over one with gaps between rows. */
} Buffer;

typedef struct {
    enum { UNSET, VALUE, LOCAL, BUFFER, SAMPLER, UNRECORDABLE } kind;
    size_t size;
    unsigned char *value;
    Buffer buffer;
    unsigned sampler; /* The bits that initialise such a sampler_t. */
    const char *reason;
} Argument;

typedef struct {
    unsigned count;
    Argument *each;
} Arguments;

void intercept_objects(void);
void track_kernel(Handle kernel);
const char *copy_arguments(Handle kernel, Arguments *copy);
void free_arguments(Arguments *arguments);
/* The context's queues on the host, each retained, in an array that ends with null. */
Handle *retain_queues(Handle context);
bool has_open_user_event(Handle context);

/* waiting.c: waits that cannot deadlock. */

void intercept_callbacks(void);
/* Why this thread must not wait for the queue at all. */
const char *must_not_wait(Handle queue);
const char *wait_for(Handle queue, Handle event);
/* For all that the launch waits for, and all else that could change its buffers. */
const char *wait_until_idle(const Launch *launch);
/* After a failure the driver may still write to `into`, so it must not be freed. */
const char *read_buffer(Handle queue, const Buffer *buffer, void *into);

/* The layer's one lock on its maps. No call that can block or call back is made under it. */
void lock_objects(void);
void unlock_objects(void);
