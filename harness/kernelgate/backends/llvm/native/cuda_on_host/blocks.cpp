// What CUDA adds to warps.cpp. It follows that and the checks in one translation unit.
#include "threads.hpp"

// Kernels see these as constants of CUDA's own types.
struct Index {
    unsigned x, y, z;
} threadIdx, blockIdx, blockDim, gridDim;

// Every `extern __shared__` array. Its size is `LOCAL_MEMORY` in discover.py.
extern "C" {
alignas(1024) char kg_dynamic_shared[256 * 1024];
}

namespace kg::host {
namespace {

template <class T> Index narrow(const T *v) {
    return {unsigned(v[0]), unsigned(v[1]), unsigned(v[2])};
}

void show_block() {
    blockIdx = narrow(position.group_id);
    blockDim = narrow(position.range.local_size);
    gridDim = narrow(position.range.num_groups);
}

void show_thread() { threadIdx = narrow(position.local_id); }

// A kernel may pass them by reference.
bool is_an_index(const char *address) {
    return is_in(threadIdx, address) || is_in(blockIdx, address) || is_in(blockDim, address) ||
           is_in(gridDim, address);
}

}  // namespace
}  // namespace kg::host

namespace kg::cuda {

using host::State;

const Meeting &meet_with(const char *function, Lanes mask, const void *data, unsigned size,
                         const Place &place) {
    mask &= ALL_LANES;
    if (!(mask >> lane & 1)) {
        char what[128];
        snprintf(what, sizeof what, "the mask 0x%08llx of %s leaves out its caller", mask, function);
        fail(what, place);
    }
    return host::meet(State::in_warp_function, function, mask, (unsigned long)data, size, place);
}

const Meeting &meet(const char *function, Lanes mask, unsigned long value, const Place &place) {
    return meet_with(function, mask, (const void *)value, 0, place);
}

Lanes converged(const Place &place) {
    return host::meet(State::converging, "__activemask", 0, 0, 0, place).lanes;
}

const Meeting &meet_active(unsigned long value, const Place &place) {
    return host::meet(State::in_lockstep, "", 0, value, 0, place);
}

const Tally &barrier(const char *function, bool predicate, const Place &place) {
    const host::Thread how = {.state = State::at_barrier, .function = function, .value = predicate};
    return host::wait(how, place).tally;
}

const Tally &named_barrier(const char *function, unsigned id, unsigned count, bool waits,
                           bool predicate, const Place &place) {
    if (id >= host::BARRIERS) fail("a barrier's number must be below 16", place);
    if (count % LANES || !(count || waits))
        fail("a barrier's count must be a positive multiple of the warp size", place);
    const host::Thread how = {count ? State::arriving : State::at_barrier, true, waits,
                              (unsigned char)id, count, function, ALL_LANES, predicate};
    return host::wait(how, place).tally;
}

void pause() { host::pause(); }

void exit_thread() {
    host::Item &item = *host::current;
    item.stack = nullptr;
    item.route = item.depth = host::progress[item.index].depth = 0;
    void *unused;
    kg_switch(&unused, host::scheduler);
    __builtin_trap();
}

void *grid_workspace() { return host::launch->cooperative ? host::workspace : nullptr; }

void fail(const char *what, const Place &place) {
    host::Wait &wait = host::launch->waits[0] = {place.file, place.line};
    host::note_callers(static_cast<void **>(__builtin_frame_address(0)), 0, wait.callers);
    host::give_up("%.900s\n  in thread %d at \1", what, host::current->index);
    host::abandon();
}

void fail_assertion(const char *claim, const Place &place) {
    char what[512];
    snprintf(what, sizeof what, "assert(%s) failed", claim);
    fail(what, place);
}

void fence(bool device_wide) {
    if (host::launch->checking) host::order::fence(host::BOTH_SPACES, device_wide);
}

void copy_started(void *to, unsigned size) {
    if (host::launch->checking) host::memory::start_copy(static_cast<char *>(to), size);
}

void commit_copies() {
    if (host::launch->checking) ++host::memory::own_copies().commits;
}

void wait_for_copies(unsigned pending) {
    if (host::launch->checking) host::memory::finish_copies(pending);
}

}  // namespace kg::cuda
