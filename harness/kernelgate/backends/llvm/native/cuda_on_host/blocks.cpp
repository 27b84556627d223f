// Runs the threads of one CUDA block. It follows scheduler.cpp in one translation unit.
//
// Warps take turns. In a turn, each lane runs until it exits or waits, the warp functions whose
// lanes are all there are released, and so on until every lane has exited or is at a barrier.
// A lane that is then still in a warp function could never leave it, which is reported.
// Where lanes run in lockstep, they also wait for each other at the places that lockstep.py picks.
#include "threads.hpp"

extern "C" int snprintf(char *text, unsigned long size, const char *format, ...);

// Kernels see these as constants of CUDA's own types.
struct Index {
    unsigned x, y, z;
} threadIdx, blockIdx, blockDim, gridDim;

// Every `extern __shared__` array. Its size is `LOCAL_MEMORY` in discover.py.
extern "C" {
alignas(1024) char kg_dynamic_shared[256 * 1024];
}

unsigned kg::cuda::lane;

namespace kg::host {
namespace {

using cuda::LANES, cuda::Lanes;

enum class State { ready, in_warp_function, converging, in_lockstep, at_barrier, exited };

// An item's file, line and stack complete this.
struct Thread {
    State state;
    const char *function;
    Lanes mask;
    unsigned long value;
    const cuda::Meeting *meeting;
} threads[MOST_ITEMS];

// How far a thread has come: the positions that lockstep.py gave its calls, outermost first.
struct Progress {
    static constexpr unsigned DEEPEST = 31;
    unsigned depth, positions[DEEPEST];

    // Negative if this one is behind, and zero if they are level.
    int compare(const Progress &other) const {
        for (unsigned i = 0; i < depth && i < other.depth && i < DEEPEST; ++i)
            if (positions[i] != other.positions[i]) return positions[i] - other.positions[i];
        return depth - other.depth;
    }
} progress[MOST_ITEMS];

// Of the warp whose turn it is, each at the place of its first lane.
cuda::Meeting meetings[LANES];
cuda::Tally tally;
char fault[1024];

bool is_the_schedulers(const char *address) {
    const auto is_in = [&](const auto &own) {
        return (unsigned long)(address - (const char *)&own) < sizeof own;
    };
    // A kernel may pass the last four by reference.
    return is_in(meetings) || is_in(tally) || is_in(threadIdx) || is_in(blockIdx) || is_in(blockDim) ||
           is_in(gridDim);
}

Item &item_of(const Thread &thread) { return launch->items[&thread - threads]; }
Thread &running() { return threads[current - launch->items]; }

template <class... Value> bool give_up(const char *format, Value... values) {
    snprintf(fault, sizeof fault, format, values...);
    launch->fault = fault;
    return false;
}

bool same_function(const Thread &a, const Thread &b) {
    return a.state == b.state && (a.function == b.function || !strcmp(a.function, b.function));
}

bool same_call(const Thread &a, const Thread &b) {
    return same_function(a, b) && same_place(item_of(a), item_of(b));
}

[[noreturn]] void run_thread() {
    launch->kernel->call(launch->kernel->function, launch->arguments);
    running().state = State::exited;
    kg_switch(&current->stack, scheduler);
    __builtin_trap();
}

Thread &wait(State state, const char *function, Lanes mask, unsigned long value,
             const cuda::Place &place) {
    Thread &thread = running() = {state, function, mask, value, nullptr};
    current->file = place.file;
    current->line = place.line;
    kg_switch(&current->stack, scheduler);
    return thread;
}

// False if it ended the launch.
bool resume(Thread &thread) {
    enter(&item_of(thread));
    threadIdx = {position.local_id[0], position.local_id[1], position.local_id[2]};
    cuda::lane = (&thread - threads) % LANES;
    const bool fresh = !current->stack;
    kg_switch(&scheduler, fresh ? new_fibre(run_thread) : current->stack);
    if (fresh && thread.state == State::exited) --fibres;  // The next thread takes its stack.
    return !abandoned;
}

void order_turns(int *turns, int count) {
    for (int i = 0; i < count; ++i) turns[i] = i;
    if (launch->group_order) shuffle(turns, count);
}

struct Warp {
    Thread *lanes;
    int size;

    template <class Test> Lanes those(Test test) const {
        Lanes found = 0;
        for (int i = 0; i < size; ++i) found |= Lanes(test(lanes[i])) << i;
        return found;
    }

    // The lanes that `thread` waits for, and that are not in its call.
    Lanes missing(const Thread &thread) const {
        return thread.mask & those([&](const Thread &other) {
                   return other.state != State::exited &&
                          !(same_function(thread, other) && thread.mask == other.mask);
               });
    }

    void release(Lanes met) const {
        cuda::Meeting &meeting = meetings[__builtin_ctzll(met)];
        meeting.lanes = met;
        for (; met; met &= met - 1) {
            const int i = __builtin_ctzll(met);
            meeting.values[i] = lanes[i].value;
            lanes[i].meeting = &meeting;
            lanes[i].state = State::ready;
        }
    }

    bool release_warp_functions() const {
        const Lanes alive = those([](const Thread &t) { return t.state != State::exited; });
        bool any = false;
        for (int i = 0; i < size; ++i) {
            if (lanes[i].state != State::in_warp_function || missing(lanes[i])) continue;
            if (launch->checking)
                order::warp_function(lanes - threads, size, lanes[i].mask,
                                     !strcmp(lanes[i].function, "__syncwarp"));
            release(lanes[i].mask & alive);
            any = true;
        }
        return any;
    }

    // The earliest line goes first, so that its lanes may catch up with those further on.
    bool release_converged() const {
        const Thread *first = nullptr;
        for (const Thread *each = lanes; each != lanes + size; ++each)
            if (each->state == State::converging)
                if (!first || item_of(*each).line < item_of(*first).line) first = each;
        if (first) release(those([&](const Thread &other) { return same_call(*first, other); }));
        return first;
    }

    // The lanes that are furthest behind go on, so that the arms of a branch join again.
    bool release_active() const {
        const Lanes waiting = those([](const Thread &t) { return t.state == State::in_lockstep; });
        if (!waiting) return false;
        const Progress *own = progress + (lanes - threads);
        Lanes active = 0;
        for (Lanes rest = waiting; rest; rest &= rest - 1) {
            const int i = __builtin_ctzll(rest);
            const int lead = active ? own[i].compare(own[__builtin_ctzll(active)]) : 0;
            if (lead < 0) active = 0;
            if (lead <= 0) active |= Lanes(1) << i;
        }
        // The warp is one stream of instructions, so this orders its idle lanes' accesses too.
        if (launch->checking) order::warp_function(lanes - threads, size, cuda::ALL_LANES, true);
        release(active);
        return true;
    }

    bool report_deadlock(const Thread &thread) const {
        const Thread &other = lanes[__builtin_ctzll(missing(thread))];
        char mask[32] = "";
        if (other.state == State::in_warp_function)
            snprintf(mask, sizeof mask, " with mask 0x%08llx", other.mask);
        return give_up("warp divergence\n  thread %ld waits in %s at %s:%ld with mask 0x%08llx\n"
                       "  thread %ld, which that mask names, waits in %s at %s:%ld%s",
                       &thread - threads, thread.function, item_of(thread).file,
                       item_of(thread).line, thread.mask, &other - threads, other.function,
                       item_of(other).file, item_of(other).line, mask);
    }

    bool take_turn() const {
        do {
            int turns[LANES];
            order_turns(turns, size);
            for (int i = 0; i < size; ++i)
                if (lanes[turns[i]].state == State::ready && !resume(lanes[turns[i]])) return false;
        } while (release_warp_functions() || release_converged() || release_active());
        for (int i = 0; i < size; ++i)
            if (lanes[i].state == State::in_warp_function) return report_deadlock(lanes[i]);
        return true;
    }
};

// Leaves `tally.threads` at 0 once all have exited.
bool release_barrier(int count) {
    tally = {};
    Thread *first = nullptr;
    for (Thread *each = threads; each != threads + count; ++each) {
        if (each->state == State::exited) continue;
        if (!first) first = each;
        if (!same_call(*first, *each))
            return give_up("barrier divergence\n  thread %ld waits in %s at %s:%ld\n"
                           "  thread %ld waits in %s at %s:%ld",
                           first - threads, first->function, item_of(*first).file,
                           item_of(*first).line, each - threads, each->function,
                           item_of(*each).file, item_of(*each).line);
        ++tally.threads;
        tally.agreed += each->value;
    }
    for (int i = 0; i < count; ++i)
        if (threads[i].state == State::at_barrier) threads[i].state = State::ready;
    order::barrier(BOTH_SPACES);
    return true;
}

Index narrow(const unsigned long *v) { return {unsigned(v[0]), unsigned(v[1]), unsigned(v[2])}; }

bool run_group() {
    start_group();
    blockIdx = narrow(position.group_id);
    blockDim = narrow(position.range.local_size);
    gridDim = narrow(position.range.num_groups);
    const int count = end - launch->items, warps = (count + LANES - 1) / LANES;
    for (int i = 0; i < count; ++i) {
        threads[i].state = State::ready;
        progress[i].depth = 0;
        launch->items[i].stack = nullptr;
    }
    do {
        int turns[MOST_ITEMS / LANES];
        order_turns(turns, warps);
        for (int i = 0; i < warps; ++i) {
            const int first = turns[i] * LANES, left = count - first;
            if (!Warp{threads + first, left < LANES ? left : LANES}.take_turn()) return false;
        }
        if (!release_barrier(count)) return false;
    } while (tally.threads);
    return true;
}

}  // namespace
}  // namespace kg::host

namespace kg::cuda {

using host::State;

const Meeting &meet(const char *function, Lanes mask, unsigned long value, const Place &place) {
    mask &= ALL_LANES;
    if (!(mask >> lane & 1)) {
        char what[128];
        snprintf(what, sizeof what, "the mask 0x%08llx of %s leaves out its caller", mask, function);
        fail(what, place);
    }
    return *host::wait(State::in_warp_function, function, mask, value, place).meeting;
}

Lanes converged(const Place &place) {
    return host::wait(State::converging, "__activemask", 0, 0, place).meeting->lanes;
}

const Meeting &meet_active(unsigned long value, const Place &place) {
    return *host::wait(State::in_lockstep, "", 0, value, place).meeting;
}

// lockstep.py calls these three. No thread runs yet in the constructors of a program's variables.
extern "C" void kg_descend(unsigned position) {
    if (!host::current) return;
    host::Progress &own = host::progress[host::current->index];
    if (own.depth < own.DEEPEST) own.positions[own.depth] = position;
    ++own.depth;
}

extern "C" void kg_ascend() {
    if (host::current) --host::progress[host::current->index].depth;
}

extern "C" void kg_keep_step(unsigned position) {
    if (!host::current) return;
    kg_descend(position);
    meet_active(0, {});
    kg_ascend();
}

const Tally &barrier(const char *function, bool predicate, const Place &place) {
    host::wait(State::at_barrier, function, 0, predicate, place);
    return host::tally;
}

void fail(const char *what, const Place &place) {
    const long thread = &host::running() - host::threads;
    host::give_up("%s\n  in thread %ld at %s:%d", what, thread, place.file, place.line);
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

}  // namespace kg::cuda
