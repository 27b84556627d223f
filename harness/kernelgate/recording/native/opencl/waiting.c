/* Waiting where the program did not, without ever waiting for the program itself.
 *
 * No blocking call is used: another thread may open a user event that only this one will complete.
 */
#include <stdlib.h>
#include <time.h>

#include "recorder.h"

/* A kernel may wait for the host, in ways that cannot be seen from here. */
enum { PATIENCE_SECONDS = 30 };

static const char UNREADABLE[] = "the driver refused to read its buffers";
static const char STUCK[] = "earlier commands did not end within 30 s";
static _Thread_local int callback_depth;
/* The last event that outlasted the patience. Until it ends, no launch waits again. */
static Handle stuck;

typedef struct {
    EventCallback function;
    void *data;
} Callback;

static void call_back(Handle event, int state, void *data) {
    Callback callback = *(Callback *)data;
    free(data);
    callback_depth++;
    callback.function(event, state, callback.data);
    callback_depth--;
}

static int set_callback(Handle event, int state, EventCallback function, void *data) {
    if (!function)
        return next.clSetEventCallback(event, state, function, data);
    Callback *callback = allocate(sizeof *callback);
    *callback = (Callback){function, data};
    int status = next.clSetEventCallback(event, state, call_back, callback);
    if (status != CL_SUCCESS)
        free(callback);
    return status;
}

void intercept_callbacks(void) { INTERCEPT(clSetEventCallback, set_callback); }

static Handle context_of(Handle queue) {
    return query_handle(next.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
}

static int state_of(Handle event) {
    int state = -1;
    next.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return state;
}

const char *must_not_wait(Handle queue) {
    Handle slow = __atomic_load_n(&stuck, __ATOMIC_ACQUIRE);
    if (slow && state_of(slow) > CL_COMPLETE)
        return STUCK;
    if (callback_depth)
        return "it was launched from an event's callback, where waiting for it could hang";
    if (has_open_user_event(context_of(queue)))
        return "a user event was open, so waiting for it could hang";
    return NULL;
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

const char *wait_for(Handle queue, Handle event) {
    const char *reason = must_not_wait(queue);
    if (!reason)
        next.clFlush(queue);
    for (double start = seconds(); !reason; reason = must_not_wait(queue)) {
        int state = state_of(event);
        if (state <= CL_COMPLETE)
            return state == CL_COMPLETE ? NULL : "an earlier command failed";
        double waited = seconds() - start;
        if (waited > PATIENCE_SECONDS) {
            next.clRetainEvent(event);
            __atomic_store_n(&stuck, event, __ATOMIC_RELEASE);
            return STUCK;
        }
        nanosleep(&(struct timespec){0, waited < 0.016 ? waited / 16 * 1e9 + 1 : 1e6}, NULL);
    }
    return reason;
}

/* For the command that was just enqueued with this status. */
static const char *finish(Handle queue, int status, const Handle *event) {
    if (status != CL_SUCCESS)
        return UNREADABLE;
    const char *reason = wait_for(queue, *event);
    next.clReleaseEvent(*event);
    return reason;
}

const char *wait_until_idle(const Launch *launch) {
    const char *reason = NULL;
    Handle *queues = retain_queues(context_of(launch->queue)), marker;
    /* All of them first, since one may wait for another. */
    for (Handle *queue = queues; *queue; queue++)
        next.clFlush(*queue);
    for (Handle *queue = queues; *queue; queue++) {
        if (!reason && next.clEnqueueMarkerWithWaitList(*queue, 0, NULL, &marker) == CL_SUCCESS)
            reason = finish(*queue, CL_SUCCESS, &marker);
        next.clReleaseCommandQueue(*queue);
    }
    free(queues);
    for (unsigned index = 0; !reason && launch->wait_list && index < launch->wait_count; index++)
        reason = wait_for(launch->queue, launch->wait_list[index]);
    return reason;
}

static const size_t ORIGIN[3];

static const char *read_directly(Handle queue, const Buffer *buffer, void *into) {
    Handle from = buffer->handle, event;
    int status = buffer->image.axes
                     ? next.clEnqueueReadImage(queue, from, false, ORIGIN, buffer->image.region, 0,
                                               0, into, 0, NULL, &event)
                     : next.clEnqueueReadBuffer(queue, from, false, 0, buffer->size, into, 0, NULL,
                                                &event);
    return finish(queue, status, &event);
}

const char *read_buffer(Handle queue, const Buffer *buffer, void *into) {
    size_t size = buffer->size;
    if (buffer->host_may_read)
        return read_directly(queue, buffer, into);
    Handle copy = next.clCreateBuffer(context_of(queue), CL_MEM_READ_WRITE, size, NULL, NULL);
    if (!copy)
        return UNREADABLE;
    Handle from = buffer->handle, event;
    int status = buffer->image.axes
                     ? next.clEnqueueCopyImageToBuffer(queue, from, copy, ORIGIN,
                                                       buffer->image.region, 0, 0, NULL, &event)
                     : next.clEnqueueCopyBuffer(queue, from, copy, 0, 0, size, 0, NULL, &event);
    const char *reason = finish(queue, status, &event);
    if (!reason)
        reason = read_directly(queue, &(Buffer){.handle = copy, .size = size}, into);
    next.clReleaseMemObject(copy);
    return reason;
}
