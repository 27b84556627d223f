// Runs a group warp by warp: every CUDA block, and an OpenCL group from the moment that it uses a
// sub-group or spins. It is part of scheduler.cpp.
//
// Warps take turns. In a turn, each lane runs until it exits or waits, the warp functions whose
// lanes are all there are released, and so on until every lane has exited, paused or is at a
// barrier. Threads that then can never go on are reported.
// Where lanes run in lockstep, they also wait for each other at the places that lockstep.py picks.
#include "cuda_on_host/threads.hpp"
#include "sub_groups.hpp"

extern "C" int snprintf(char *text, unsigned long size, const char *format, ...);

unsigned kg::cuda::lane;
kg::cuda::Parcel kg::cuda::parcels[MOST_LANES];
unsigned long kg::platform::group_slots[kg::host::MOST_ITEMS];

namespace kg::host {
namespace {

using cuda::Lanes, cuda::MOST_LANES;

// After so many rounds of loops that may spin, a thread pauses.
constexpr unsigned ROUNDS = 32;
// Lanes that converge wait so many passes for those that pause, which may be waiting for them.
constexpr unsigned CONVERGING_PASSES = 64;

enum class State : char {
    ready,
    paused,
    in_warp_function,
    in_sub_group_function,
    converging,
    in_lockstep,
    at_barrier,
    arriving,  // At a barrier with a count, until the rest of its warp is there too.
    at_counted_barrier,
    exited,
};

// An item's file, line and stack complete this.
struct Thread {
    State state;
    bool anywhere;  // The others may wait at this barrier on other lines.
    bool waits;
    unsigned char barrier;
    unsigned size;  // Of the parcel at the address `value`, or a barrier's count.
    const char *function;
    Lanes mask;
    unsigned long value;
    const cuda::Meeting *meeting;
    cuda::Tally tally;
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

// The rounds that a thread has spun since it last paused. They are 0 if `group` is another one.
struct Spinning {
    unsigned long group, rounds;
} spinning[MOST_ITEMS];

// What is left of a group's state. A pass gives each warp a turn.
struct Turns {
    unsigned long group;  // A number that no other group has.
    unsigned passes_with_pauses, passes_left;
    bool paused, has_spun;
    cuda::Tally arrivals[BARRIERS];
} turns;

// Of the warp whose turn it is, each at the place of its first lane.
cuda::Meeting meetings[MOST_LANES];
char fault[1024];

// In blocks.cpp.
void show_block(), show_thread();
bool is_an_index(const char *address);
// In residents.cpp.
unsigned passes_before_suspending();
bool suspend();

template <class T> bool is_in(const T &own, const char *address) {
    return (unsigned long)(address - (const char *)&own) < sizeof own;
}

bool is_the_schedulers(const char *address) {
    if constexpr (IS_CUDA)
        if (is_an_index(address)) return true;
    return is_in(meetings, address) || is_in(cuda::parcels, address) || is_in(threads, address) ||
           is_in(platform::group_slots, address);
}

int item_count() { return end - launch->items; }
int warp_size() { return 1 << warp_bits; }
long index_of(const Thread &thread) { return &thread - threads; }
Item &item_of(const Thread &thread) { return launch->items[index_of(thread)]; }
Thread &running() { return threads[current->index]; }

template <class... Value> bool give_up(const char *format, Value... values) {
    snprintf(fault, sizeof fault, format, values...);
    launch->fault = fault;
    return false;
}

// For the bytes 1 and 2 in a fault's text.
void note_waits(const Thread &first, const Thread &second) {
    Wait *wait = launch->waits;
    for (const Item *item : (const Item *[]){&item_of(first), &item_of(second)}) {
        *wait = {item->file, item->line};
        // The last register that `kg_switch` restores makes a frame with its return address.
        if (item->stack) note_callers((void **)item->stack + SAVED_REGISTERS - 1, 0, wait->callers);
        ++wait;
    }
}

bool same_function(const Thread &a, const Thread &b) {
    return a.state == b.state && (a.function == b.function || !strcmp(a.function, b.function));
}

bool same_call(const Thread &a, const Thread &b) {
    return same_function(a, b) && same_place(item_of(a), item_of(b));
}

Thread &wait(const Thread &how, const cuda::Place &place) {
    Thread &thread = running() = how;
    current->file = place.file;
    current->line = place.line;
    by_warps = true;
    kg_switch(&current->stack, scheduler);
    return thread;
}

const cuda::Meeting &meet(State state, const char *function, Lanes mask, unsigned long value,
                          unsigned size, const cuda::Place &place) {
    const Thread how = {
        .state = state, .size = size, .function = function, .mask = mask, .value = value};
    return *wait(how, place).meeting;
}

void pause() { wait({.state = State::paused, .function = "a loop"}, {}); }

// Of an item that came back without `wait`.
void note_barrier_or_exit(const Item &item) {
    threads[item.index].state = item.stack ? State::at_barrier : State::exited;
    threads[item.index].function = "barrier";
}

void enter_lane(Item *item) {
    enter(item);
    if constexpr (IS_CUDA) show_thread();
    cuda::lane = item->index & (warp_size() - 1);
}

// A thread that exits leaves its fibre to the next lane, if that is still to start. This saves two
// switches, which are most of a small kernel's time.
bool enter_next_lane() {
    Item *next = current + 1;
    if (launch->group_order || next == end || !(next->index & (warp_size() - 1))) return false;
    if (next->stack || threads[next->index].state != State::ready) return false;
    note_barrier_or_exit(*current);
    enter_lane(next);
    return true;
}

// False if it ended the launch.
bool resume(Thread &thread) {
    enter_lane(&item_of(thread));
    const bool fresh = !current->stack;
    kg_switch(&scheduler, fresh ? new_fibre() : current->stack);
    if (running().state == State::ready) note_barrier_or_exit(*current);
    if (fresh && running().state == State::exited) --fibres;  // The next thread takes its stack.
    return !abandoned;
}

void order_turns(short *order, int count) {
    for (int i = 0; i < count; ++i) order[i] = i;
    if (launch->group_order) shuffle(order, count);
}

// A warp counts as whole, however many of its lanes are left.
void complete_barrier(unsigned id) {
    unsigned warps = 0;
    for (Thread *each = threads; each != threads + item_count(); ++each) {
        if (each->state != State::at_counted_barrier || each->barrier != id) continue;
        each->state = State::ready;
        each->tally = turns.arrivals[id];
        warps |= 1u << (index_of(*each) >> warp_bits);
    }
    turns.arrivals[id] = {};
    if (launch->checking) order::complete(id, warps);
}

struct Warp {
    Thread *lanes;
    int size;

    explicit Warp(int number) : lanes(threads + (number << warp_bits)) {
        const int left = item_count() - (number << warp_bits);
        size = left < warp_size() ? left : warp_size();
    }

    template <class Test> Lanes those(Test test) const {
        Lanes found = 0;
        for (int i = 0; i < size; ++i) found |= Lanes(test(lanes[i])) << i;
        return found;
    }

    Lanes in(State state) const {
        return those([=](const Thread &each) { return each.state == state; });
    }

    // The lanes that `thread` waits for, and that are not in its call.
    Lanes missing(const Thread &thread) const {
        if (thread.state == State::in_sub_group_function)
            return those([&](const Thread &other) { return !same_call(thread, other); });
        return thread.mask & those([&](const Thread &other) {
                   return other.state != State::exited &&
                          !(same_function(thread, other) && thread.mask == other.mask &&
                            thread.barrier == other.barrier);
               });
    }

    void release(Lanes met) const {
        cuda::Meeting &meeting = meetings[__builtin_ctzll(met)];
        meeting.lanes = met;
        for (; met; met &= met - 1) {
            const int i = __builtin_ctzll(met);
            meeting.values[i] = lanes[i].value;
            if (lanes[i].size)
                __builtin_memcpy(cuda::parcels + i, (const void *)lanes[i].value, lanes[i].size);
            lanes[i].meeting = &meeting;
            lanes[i].state = State::ready;
        }
    }

    void arrive(const Thread &first, Lanes alive) const {
        const unsigned id = first.barrier;
        cuda::Tally &arrivals = turns.arrivals[id];
        for (; alive; alive &= alive - 1) {
            Thread &each = lanes[__builtin_ctzll(alive)];
            arrivals.agreed += each.value;
            each.state = each.waits ? State::at_counted_barrier : State::ready;
        }
        if (launch->checking) order::arrive(id, index_of(first) >> warp_bits);
        if ((arrivals.threads += warp_size()) >= int(first.size)) complete_barrier(id);
    }

    // The spaces in which a function makes its lanes' writes visible to each other.
    unsigned published(const Thread &thread) const {
        if (IS_CUDA) return strcmp(thread.function, "__syncwarp") ? 0 : BOTH_SPACES;
        unsigned spaces = BOTH_SPACES;
        for (int i = 0; i < size; ++i) spaces &= item_of(lanes[i]).fences;
        return spaces;
    }

    bool release_warp_functions() const {
        Lanes alive = 0;
        bool any = false;
        for (int i = 0; i < size; ++i) {
            const Thread &thread = lanes[i];
            if (!needs_its_warp(thread) || missing(thread)) continue;
            if (!any) alive = those([](const Thread &t) { return t.state != State::exited; });
            any = true;
            if (thread.state == State::arriving) {
                arrive(thread, alive);
                continue;
            }
            if (launch->checking)
                order::warp_function(lanes - threads, size, thread.mask, published(thread));
            release(thread.mask & alive);
        }
        return any;
    }

    // The earliest line goes first, so that its lanes may catch up with those further on.
    bool release_converged() const {
        const Thread *first = nullptr;
        for (const Thread *each = lanes; each != lanes + size; ++each)
            if (each->state == State::converging)
                if (!first || item_of(*each).line < item_of(*first).line) first = each;
        if (!first || (in(State::paused) && (turns.passes_with_pauses + 1) % CONVERGING_PASSES))
            return false;
        release(those([&](const Thread &other) { return same_call(*first, other); }));
        return true;
    }

    // The lanes that are furthest behind go on, so that the arms of a branch join again.
    bool release_active() const {
        const Lanes waiting = in(State::in_lockstep);
        if (!waiting || in(State::paused)) return false;
        const Progress *own = progress + (lanes - threads);
        Lanes active = 0;
        for (Lanes rest = waiting; rest; rest &= rest - 1) {
            const int i = __builtin_ctzll(rest);
            const int lead = active ? own[i].compare(own[__builtin_ctzll(active)]) : 0;
            if (lead < 0) active = 0;
            if (lead <= 0) active |= Lanes(1) << i;
        }
        // A warp in lockstep is one stream of instructions, so this orders its idle lanes' accesses
        // too. A sub-group makes no such promise.
        if (launch->checking)
            order::warp_function(lanes - threads, size, IS_CUDA ? ~0ul : active,
                                 IS_CUDA ? BOTH_SPACES : 0);
        release(active);
        return true;
    }

    static bool needs_its_warp(const Thread &thread) {
        return thread.state == State::in_warp_function || thread.state == State::arriving ||
               thread.state == State::in_sub_group_function;
    }

    bool report_deadlock(const Thread &thread) const {
        const Thread &other = lanes[__builtin_ctzll(missing(thread))];
        note_waits(thread, other);
        if (thread.state == State::in_sub_group_function)
            return give_up("sub-group divergence\n  work-item %ld waits in %s at \1\n"
                           "  work-item %ld, of the same sub-group, %s%s%s",
                           index_of(thread), thread.function, index_of(other),
                           item_of(other).stack ? "waits in " : "has finished",
                           item_of(other).stack ? other.function : "",
                           item_of(other).stack ? " at \2" : "");
        char mask[32] = "";
        if (other.state == State::in_warp_function)
            snprintf(mask, sizeof mask, " with mask 0x%08llx", other.mask);
        return give_up("warp divergence\n  thread %ld waits in %s at \1 with mask 0x%08llx\n"
                       "  thread %ld, which that mask names, waits in %s at \2%s",
                       index_of(thread), thread.function, thread.mask, index_of(other),
                       other.function, mask);
    }

    bool take_turn() const {
        do {
            short order[MOST_LANES];
            order_turns(order, size);
            for (int i = 0; i < size; ++i)
                if (lanes[order[i]].state == State::ready && !resume(lanes[order[i]])) return false;
        } while (release_warp_functions() || release_converged() || release_active());
        const Thread *stuck = nullptr;
        for (const Thread *each = lanes + size; each-- != lanes;) {
            if (each->state == State::paused) return turns.paused = true;
            if (needs_its_warp(*each)) stuck = each;
        }
        return !stuck || report_deadlock(*stuck);
    }
};

bool report_short_barrier(const Thread &thread) {
    note_waits(thread, thread);
    return give_up("barrier divergence\n  thread %ld waits in %s at \1 for %u threads\n"
                   "  only %d come to barrier %u",
                   index_of(thread), thread.function, thread.size,
                   turns.arrivals[thread.barrier].threads, thread.barrier);
}

// By CUDA's rule, which leaves out the threads that have exited.
bool pass_block_barrier(const Thread &first) {
    cuda::Tally tally = {};
    for (const Thread *each = &first; each != threads + item_count(); ++each) {
        if (each->state == State::exited) continue;
        if (each->state == State::at_counted_barrier) return report_short_barrier(*each);
        if (each->barrier != first.barrier ||
            !(first.anywhere || each->anywhere || same_call(first, *each))) {
            note_waits(first, *each);
            return give_up("barrier divergence\n  thread %ld waits in %s at \1\n"
                           "  thread %ld waits in %s at \2",
                           index_of(first), first.function, index_of(*each), each->function);
        }
        ++tally.threads;
        tally.agreed += each->value;
    }
    for (int i = 0; i < item_count(); ++i) threads[i].tally = tally;
    if (launch->checking) order::barrier(BOTH_SPACES);
    return true;
}

const Thread *first_thread(bool (*test)(State)) {
    for (const Thread *each = threads; each != threads + item_count(); ++each)
        if (test(each->state)) return each;
    return nullptr;
}

void wake(State state) {
    for (int i = 0; i < item_count(); ++i)
        if (threads[i].state == state) threads[i].state = State::ready;
}

// Until the group has finished, or is suspended.
bool take_turns() {
    by_warps = resuming = true;
    if constexpr (IS_CUDA) show_block();
    const int warps = (item_count() + warp_size() - 1) >> warp_bits;
    for (;;) {
        short order[MOST_ITEMS];
        order_turns(order, warps);
        turns.paused = false;
        for (int i = 0; i < warps; ++i)
            if (!Warp(order[i]).take_turn()) return false;
        if (turns.paused) {
            wake(State::paused);
            turns.has_spun = true;
            ++turns.passes_with_pauses;
            if (!turns.passes_left--) return suspend();
            continue;
        }
        // A barrier with a count may have woken warps whose turn was over.
        if (IS_CUDA && first_thread([](State state) { return state == State::ready; })) continue;
        const Thread *first = first_thread([](State state) { return state != State::exited; });
        if (!first) return true;
        if (!(IS_CUDA ? pass_block_barrier(*first) : pass_barrier())) return false;
        wake(State::at_barrier);
    }
}

void start_turns() { turns = {.group = groups_started, .passes_left = passes_before_suspending()}; }

bool start_warps() {
    start_turns();
    for (int i = 0; i < item_count(); ++i) threads[i].state = State::ready;
    return take_turns();
}

// Takes over in the middle of a round of `run_group`.
bool continue_by_warps() {
    start_turns();
    for (Item *item = launch->items; item != current; ++item) note_barrier_or_exit(*item);
    for (Item *item = current + 1; item != end; ++item) threads[item->index].state = State::ready;
    unshuffle_items();
    return take_turns();
}

}  // namespace

// spins.py calls this at the start of each round of a loop that may wait for another thread.
// No thread runs yet in the constructors of a program's variables.
extern "C" void kg_spin() {
    if (!current) return;
    Spinning &own = spinning[current->index];
    const unsigned long group = by_warps ? turns.group : groups_started;
    if (own.group != group) own = {group, 0};
    if (++own.rounds % ROUNDS == 0) pause();
}

// lockstep.py calls these three.
extern "C" void kg_descend(unsigned position) {
    if (!current) return;
    Progress &own = progress[current->index];
    if (own.depth < own.DEEPEST) own.positions[own.depth] = position;
    ++own.depth;
}

extern "C" void kg_ascend() {
    if (current) --progress[current->index].depth;
}

extern "C" void kg_keep_step(unsigned position) {
    if (!current) return;
    kg_descend(position);
    meet(State::in_lockstep, "", 0, 0, 0, {});
    kg_ascend();
}

}  // namespace kg::host

namespace kg::platform {

unsigned sub_group_size() { return host::warp_size(); }

void meet_sub_group(const char *function, const void *data, unsigned size, unsigned fences) {
    host::current->fences = fences;
    host::meet(host::State::in_sub_group_function, function, ~0ull, (unsigned long)data, size, {});
}

unsigned long meet_active_items(const void *data, unsigned size) {
    const char *function = "a non-uniform function";
    return host::meet(host::State::in_lockstep, function, 0, (unsigned long)data, size, {}).lanes;
}

const void *parcel(unsigned lane) { return cuda::parcels + lane; }

}  // namespace kg::platform
