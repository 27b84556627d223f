// Streams and events. Work is done when it is submitted, so there is never any to wait for.
#include <time.h>

#include <cstdint>
#include <map>

#include "modules.hpp"

namespace kg {
namespace {

struct Event {
    unsigned flags;
    int64_t time;  // In nanoseconds. Zero until it is recorded.
    Capture *capture;
};

constexpr int HIGHEST_PRIORITY = -5;

// A handle is a number that is never used again, so one that was destroyed is known.
uintptr_t last_handle = 0x1000;
auto &streams = *new std::map<cudaStream_t, Stream>;
auto &events = *new std::map<cudaEvent_t, Event>;
Stream legacy_stream;
thread_local Stream own_stream;

cudaError_t find_event(cudaEvent_t handle, Event **event) {
    const auto found = events.find(handle);
    if (found == events.end()) return fail(cudaErrorInvalidResourceHandle);
    *event = &found->second;
    return cudaSuccess;
}

int clamped(int priority) { return std::min(std::max(priority, HIGHEST_PRIORITY), 0); }

// Later than any before it.
int64_t now() {
    static int64_t last;
    timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return last = std::max<int64_t>(last + 1, time.tv_sec * 1'000'000'000 + time.tv_nsec);
}

cudaError_t wait_unless(Capture *capture, cudaError_t refusal) {
    if (!capture) return synchronise();
    capture->invalidated = true;
    return fail(refusal);
}

template <class T, class Read> cudaError_t ask_stream(cudaStream_t handle, T *result, Read read) {
    KG_ENTER;
    Stream *stream;
    KG_TRY(find_stream(handle, &stream));
    if (!result) return fail(cudaErrorInvalidValue);
    *result = read(*stream);
    return cudaSuccess;
}

// The function runs without the lock if it can, since it may wait for another thread.
template <class Call> cudaError_t call_in_turn(cudaStream_t handle, bool given, Call call) {
    {
        KG_ENTER;
        Stream *stream;
        KG_TRY(find_stream(handle, &stream));
        if (!given) return fail(cudaErrorInvalidValue);
        if (stream->capture) return submit(handle, cudaGraphNodeTypeHost, call);
    }
    return call();
}

}  // namespace

cudaError_t find_stream(cudaStream_t handle, Stream **stream) {
    if (!handle || handle == cudaStreamLegacy) return *stream = &legacy_stream, cudaSuccess;
    if (handle == cudaStreamPerThread) return *stream = &own_stream, cudaSuccess;
    const auto found = streams.find(handle);
    if (found == streams.end()) return fail(cudaErrorInvalidResourceHandle);
    *stream = &found->second;
    return cudaSuccess;
}

cudaError_t check_window(const cudaAccessPolicyWindow &window) {
    const auto refuse = [](const std::string &why) {
        return fail(cudaErrorInvalidValue, host_finding("invalid access policy window", why));
    };
    const size_t most = properties().accessPolicyMaxWindowSize;
    if (!most || !window.num_bytes) return cudaSuccess;  // There is no window.
    if (window.num_bytes > most)
        return refuse(format("it has %zu bytes, and the limit is %zu", window.num_bytes, most));
    if (window.hitRatio < 0 || window.hitRatio > 1)
        return refuse(format("its hitRatio is %g, and must be from 0 to 1", window.hitRatio));
    if (unsigned(window.hitProp) > cudaAccessPropertyPersisting)
        return refuse("its hitProp is no cudaAccessProperty");
    if (unsigned(window.missProp) > cudaAccessPropertyStreaming)
        return refuse("its missProp must be normal or streaming");
    return cudaSuccess;
}

cudaError_t submit(cudaStream_t handle, cudaGraphNodeType type, Work work) {
    Stream *stream;
    KG_TRY(find_stream(handle, &stream));
    if (!stream->capture) return work();
    if (stream->capture->invalidated) return fail(cudaErrorStreamCaptureInvalidated);
    stream->capture->add(type, std::move(work));
    return cudaSuccess;
}

void end_capture(Capture *capture) {
    const auto leave = [=](Capture *&own) { own = own == capture ? nullptr : own; };
    for (auto &each : streams) leave(each.second.capture);
    for (auto &each : events) leave(each.second.capture);
    leave(legacy_stream.capture);
    leave(own_stream.capture);
}

void destroy_streams_and_events() {
    streams.clear();
    events.clear();
}

}  // namespace kg

using namespace kg;

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
    if (least) *least = 0;
    if (greatest) *greatest = HIGHEST_PRIORITY;
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *handle, unsigned flags, int priority) {
    KG_ENTER;
    if (!handle || flags & ~cudaStreamNonBlocking) return fail(cudaErrorInvalidValue);
    *handle = reinterpret_cast<cudaStream_t>(last_handle += 16);
    streams[*handle] = {flags, clamped(priority)};
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *handle, unsigned flags) {
    return cudaStreamCreateWithPriority(handle, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t *handle) { return cudaStreamCreateWithFlags(handle, 0); }

cudaError_t cudaStreamDestroy(cudaStream_t handle) {
    KG_ENTER;
    return streams.erase(handle) ? cudaSuccess : fail(cudaErrorInvalidResourceHandle);
}

cudaError_t cudaStreamGetFlags(cudaStream_t handle, unsigned *flags) {
    return ask_stream(handle, flags, [](Stream &stream) { return stream.flags; });
}

cudaError_t cudaStreamGetPriority(cudaStream_t handle, int *priority) {
    return ask_stream(handle, priority, [](Stream &stream) { return stream.priority; });
}

cudaError_t cudaStreamGetId(cudaStream_t handle, unsigned long long *id) {
    return ask_stream(handle, id, [=](Stream &stream) {
        return streams.count(handle) ? uintptr_t(handle) : uintptr_t(&stream);
    });
}

KG_API cudaError_t cudaStreamGetDevice(cudaStream_t handle, int *device) {
    return ask_stream(handle, device, [](Stream &) { return 0; });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t handle, cudaStreamAttrID attribute,
                                   const cudaStreamAttrValue *value) {
    KG_ENTER;
    Stream *stream;
    KG_TRY(find_stream(handle, &stream));
    if (!value) return fail(cudaErrorInvalidValue);
    Stream::Hints &hints = stream->hints;
    switch (attribute) {
    case cudaStreamAttributeAccessPolicyWindow:
        KG_TRY(check_window(value->accessPolicyWindow));
        hints.window = value->accessPolicyWindow;
        break;
    case cudaStreamAttributeSynchronizationPolicy: hints.waiting = value->syncPolicy; break;
    case cudaStreamAttributeMemSyncDomain: hints.domain = value->memSyncDomain; break;
    case cudaStreamAttributeMemSyncDomainMap: hints.domains = value->memSyncDomainMap; break;
    case cudaStreamAttributePriority: stream->priority = clamped(value->priority); break;
    default: return fail(cudaErrorInvalidValue);
    }
    return cudaSuccess;
}

cudaError_t cudaStreamGetAttribute(cudaStream_t handle, cudaStreamAttrID attribute,
                                   cudaStreamAttrValue *value) {
    KG_ENTER;
    Stream *stream;
    KG_TRY(find_stream(handle, &stream));
    if (!value) return fail(cudaErrorInvalidValue);
    const Stream::Hints &hints = stream->hints;
    switch (attribute) {
    case cudaStreamAttributeAccessPolicyWindow: value->accessPolicyWindow = hints.window; break;
    case cudaStreamAttributeSynchronizationPolicy: value->syncPolicy = hints.waiting; break;
    case cudaStreamAttributeMemSyncDomain: value->memSyncDomain = hints.domain; break;
    case cudaStreamAttributeMemSyncDomainMap: value->memSyncDomainMap = hints.domains; break;
    case cudaStreamAttributePriority: value->priority = stream->priority; break;
    default: return fail(cudaErrorInvalidValue);
    }
    return cudaSuccess;
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t to_handle, cudaStream_t from_handle) {
    KG_ENTER;
    Stream *to, *from;
    KG_TRY(find_stream(to_handle, &to));
    KG_TRY(find_stream(from_handle, &from));
    to->hints = from->hints;
    to->priority = from->priority;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
    KG_ENTER;
    Stream *stream;
    KG_TRY(find_stream(handle, &stream));
    return wait_unless(stream->capture, cudaErrorStreamCaptureUnsupported);
}

cudaError_t cudaStreamQuery(cudaStream_t handle) { return cudaStreamSynchronize(handle); }

cudaError_t cudaStreamWaitEvent(cudaStream_t stream_handle, cudaEvent_t handle, unsigned) {
    KG_ENTER;
    Stream *stream;
    Event *event;
    KG_TRY(find_stream(stream_handle, &stream));
    KG_TRY(find_event(handle, &event));
    if (!event->capture) return cudaSuccess;
    if (stream->capture && stream->capture != event->capture) return fail(cudaErrorStreamCaptureMerge);
    stream->capture = event->capture;
    return cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data) {
    return call_in_turn(stream, function, [=] { return function(data), cudaSuccess; });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *data,
                                  unsigned flags) {
    return call_in_turn(stream, callback && !flags,
                        [=] { return callback(stream, coming_error(), data), cudaSuccess; });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *handle, unsigned flags) {
    KG_ENTER;
    if (!handle || flags & ~(cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess))
        return fail(cudaErrorInvalidValue);
    *handle = reinterpret_cast<cudaEvent_t>(last_handle += 16);
    events[*handle] = {flags};
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *handle) { return cudaEventCreateWithFlags(handle, 0); }

cudaError_t cudaEventDestroy(cudaEvent_t handle) {
    KG_ENTER;
    return events.erase(handle) ? cudaSuccess : fail(cudaErrorInvalidResourceHandle);
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t handle, cudaStream_t stream_handle, unsigned flags) {
    KG_ENTER;
    Stream *stream;
    Event *event;
    KG_TRY(find_stream(stream_handle, &stream));
    KG_TRY(find_event(handle, &event));
    // In a capture, a plain record only joins streams.
    event->capture = flags & cudaEventRecordExternal ? nullptr : stream->capture;
    if (event->capture) return cudaSuccess;
    return submit(stream_handle, cudaGraphNodeTypeEventRecord, [=] {
        Event *recorded;
        KG_TRY(find_event(handle, &recorded));
        recorded->time = now();
        return cudaSuccess;
    });
}

cudaError_t cudaEventRecord(cudaEvent_t handle, cudaStream_t stream) {
    return cudaEventRecordWithFlags(handle, stream, 0);
}

cudaError_t cudaEventSynchronize(cudaEvent_t handle) {
    KG_ENTER;
    Event *event;
    KG_TRY(find_event(handle, &event));
    return wait_unless(event->capture, cudaErrorCapturedEvent);
}

cudaError_t cudaEventQuery(cudaEvent_t handle) { return cudaEventSynchronize(handle); }

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t first, cudaEvent_t second) {
    KG_ENTER;
    if (!milliseconds) return fail(cudaErrorInvalidValue);
    Event *start, *end;
    KG_TRY(find_event(first, &start));
    KG_TRY(find_event(second, &end));
    if (!start->time || !end->time || (start->flags | end->flags) & cudaEventDisableTiming)
        return fail(cudaErrorInvalidResourceHandle);
    *milliseconds = (end->time - start->time) * 1e-6;
    return cudaSuccess;
}
