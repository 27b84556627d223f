// Errors as CUDA gives them, and the findings that they become if nobody checks them.
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <set>
#include <vector>

#include "findings.hpp"

extern "C" {
#include "counts.h"
}

namespace kg {

// library.py writes it, from the toolkit's header. Null for no known code.
const char *error_name(cudaError_t error);

namespace {

// More of one thread's are only the first one's consequences.
constexpr int MOST_UNCHECKED = 3;

struct Failure {
    cudaError_t error;
    pid_t process;
    pthread_t thread;
    uint64_t mark;
    bool of_kernel, of_launch;
    Json finding;
};

pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
thread_local cudaError_t last_error;
cudaError_t sticky, coming;
// These are never destroyed, since a program's destructors may call the API.
std::vector<Failure> &unchecked = *new std::vector<Failure>;
Failure &latest = *new Failure{};
// The chains of calls that have misused memory, by test. A loop reports its fault once.
auto &misuses = *new std::set<std::pair<uint64_t, std::vector<void *>>>;
pid_t misusing_process;

bool is_this_threads(const Failure &failure) {
    return !failure.of_kernel && pthread_equal(failure.thread, pthread_self());
}

template <class Test> void mark_checked(Test test) {
    for (size_t i = unchecked.size(); i--;)
        if (test(unchecked[i])) unchecked.erase(unchecked.begin() + i);
}

void remember(cudaError_t error, Json &finding, bool of_kernel, bool checked) {
    finding.text("error", error_name(error));
    latest = {error, getpid(), pthread_self(), current_mark(), of_kernel, result_is_dropped, finding};
    int count = 0;
    for (const Failure &each : unchecked) count += is_this_threads(each);
    if (checked || !(of_kernel || count < MOST_UNCHECKED)) return;
    unchecked.push_back(latest);
    unchecked.back().finding.number("unchecked", 1);
}

cudaError_t ask() {
    if (sticky) last_error = sticky;
    mark_checked([](const Failure &each) {
        if (!each.of_kernel && !is_this_threads(each)) return false;
        // Programs try a call, judge it by its effect, and clear the error. Lost work must be seen.
        if (!each.of_kernel && !each.of_launch) return true;
        return each.error == last_error && result_is_used(Trace::here());
    });
    return last_error;
}

void asked_about(cudaError_t error) {
    const Lock lock;
    // A table of all names is no check, so the error must be one that the thread was given.
    if (error == last_error) mark_checked([=](const Failure &each) { return each.error == error; });
}

void before_exit(int status, void * = nullptr) {
    const bool misused = misusing_process == getpid();
    if (!misused && latest.process != getpid()) return;  // Also in a forked child, which may not lock.
    const Lock lock;
    if (publish_unchecked() || misused) fflush(nullptr), exit_failed();
    // The program has most likely given up on this error, and knows only its code.
    if (status) publish(latest.finding, 0, true);
}

// Handlers run in reverse, so these follow all of the program's.
[[gnu::constructor]] void watch_exits() {
    on_exit(before_exit, nullptr);
    at_quick_exit([] { before_exit(0); });
}

const char *description(cudaError_t error) {
    switch (error) {
    case cudaSuccess: return "no error";
    case cudaErrorInvalidValue: return "invalid argument";
    case cudaErrorMemoryAllocation: return "out of memory";
    case cudaErrorInitializationError: return "initialization error";
    case cudaErrorInvalidConfiguration: return "invalid configuration argument";
    case cudaErrorInvalidPitchValue: return "invalid pitch argument";
    case cudaErrorInvalidSymbol: return "invalid device symbol";
    case cudaErrorInvalidDevicePointer: return "invalid device pointer";
    case cudaErrorInvalidChannelDescriptor: return "invalid channel descriptor";
    case cudaErrorInvalidMemcpyDirection: return "invalid copy direction for memcpy";
    case cudaErrorInvalidDeviceFunction: return "invalid device function";
    case cudaErrorNoDevice: return "no CUDA-capable device is detected";
    case cudaErrorInvalidDevice: return "invalid device ordinal";
    case cudaErrorUnsupportedLimit: return "limit is not supported on this architecture";
    case cudaErrorInvalidResourceHandle: return "invalid resource handle";
    case cudaErrorNotReady: return "device not ready";
    case cudaErrorIllegalAddress: return "an illegal memory access was encountered";
    case cudaErrorLaunchOutOfResources: return "too many resources requested for launch";
    case cudaErrorAssert: return "device-side assert triggered";
    case cudaErrorMisalignedAddress: return "misaligned address";
    case cudaErrorLaunchFailure: return "unspecified launch failure";
    case cudaErrorCooperativeLaunchTooLarge: return "too many blocks in cooperative launch";
    case cudaErrorNotPermitted: return "operation not permitted";
    case cudaErrorNotSupported: return "operation not supported";
    case cudaErrorUnknown: return "unknown error";
    default: return error_name(error);
    }
}

const char *or_unknown(const char *text) { return text ? text : "unrecognized error code"; }

}  // namespace

Lock::Lock() { pthread_mutex_lock(&mutex); }
Lock::~Lock() { pthread_mutex_unlock(&mutex); }

thread_local bool result_is_dropped;

cudaError_t fail(cudaError_t error, Json finding) {
    if (target.checks) remember(error, finding, false, !result_is_dropped && result_is_used(Trace::here()));
    return last_error = error;
}

cudaError_t misuse(Json finding) {
    last_error = cudaErrorInvalidValue;
    if (!target.checks) return last_error;
    const Trace trace = Trace::here();
    if (misuses.insert({current_mark(), {trace.returns, trace.returns + trace.count}}).second)
        publish(finding.text("error", error_name(last_error)), current_mark());
    misusing_process = getpid();
    return last_error;
}

cudaError_t fail(cudaError_t error) { return fail(error, host_finding("failed call", "")); }

void fail_later(cudaError_t error, Json finding) {
    coming = error;
    remember(error, finding, true, false);
}

cudaError_t coming_error() { return coming; }

cudaError_t sticky_error() {
    if (!sticky) return cudaSuccess;
    if (!unchecked.empty() && !result_is_dropped && result_is_used(Trace::here()))
        mark_checked([](const Failure &each) { return each.of_kernel; });
    return last_error = sticky;
}

cudaError_t synchronise() {
    sticky = coming;
    return sticky_error();
}

void clear_errors() { last_error = sticky = coming = cudaSuccess; }

bool publish_unchecked() {
    bool any = false;
    for (const Failure &each : unchecked)
        if (each.process == getpid()) publish(each.finding, each.mark), any = true;
    unchecked.clear();
    return any;
}

}  // namespace kg

using namespace kg;

cudaError_t cudaPeekAtLastError() {
    const Lock lock;
    return ask();
}

cudaError_t cudaGetLastError() {
    const cudaError_t error = cudaPeekAtLastError();
    last_error = cudaSuccess;
    return error;
}

const char *cudaGetErrorName(cudaError_t error) {
    asked_about(error);
    return or_unknown(error_name(error));
}

const char *cudaGetErrorString(cudaError_t error) {
    asked_about(error);
    return or_unknown(description(error));
}

// These two skip the handlers, so they take the place of the C library's.
KG_API void _exit(int status) {
    before_exit(status);
    for (;;) syscall(SYS_exit_group, status);
}

KG_API void _Exit(int status) noexcept { _exit(status); }
