// Lets groups wait for each other. It is part of scheduler.cpp.
//
// One group at a time has the stacks and the local memory. One that keeps spinning is suspended:
// all that it owns is copied away, and later copied back to the same addresses.

namespace kg::host {
namespace {

// Mirrored in scheduler.py.
constexpr unsigned long MOST_RESIDENT = 1024;
// A long loop with an atomic looks like a spin, so a group is slow to make way for the first time.
constexpr unsigned FIRST_PASSES = 128, LATER_PASSES = 4;

struct Resident {
    char *bytes;
    memory::Suspended *checks;
} suspended[MOST_RESIDENT];  // A queue.
unsigned long first_suspended, suspended_count;

// As cooperative_groups.h expects it: its size, and the counter of the grid's barrier.
unsigned workspace[2];

unsigned passes_before_suspending() { return launch->cooperative ? LATER_PASSES : FIRST_PASSES; }

// The items come before the stacks, which they tell the extent of.
template <class Visit> void each_part_of_group(Visit visit) {
    const unsigned long count = item_count();
    visit(&position, sizeof position);
    visit(&turns, sizeof turns);
    visit(&fibres, sizeof fibres);
    visit(launch->items, count * sizeof(Item));
    visit(threads, count * sizeof *threads);
    visit(spinning, count * sizeof *spinning);
    visit(platform::group_slots, count * sizeof *platform::group_slots);
    for (unsigned long i = 0; i < launch->local_memory_count; ++i)
        visit(launch->local_memory[i].start, launch->local_memory[i].size);
    for (unsigned long i = 0; i < count; ++i) {
        visit(&progress[i].depth, sizeof progress[i].depth);
        if (progress[i].depth) visit(progress + i, sizeof *progress);
        if (char *stack = static_cast<char *>(launch->items[i].stack))
            visit(stack, launch->stack_size - (stack - launch->stacks) % launch->stack_size);
    }
}

bool suspend() {
    unsigned long size = 0;
    each_part_of_group([&](void *, unsigned long part) { size += part; });
    Resident &resident = suspended[(first_suspended + suspended_count++) % MOST_RESIDENT];
    resident = {static_cast<char *>(realloc(nullptr, size)),
                launch->checking ? memory::suspend_group() : nullptr};
    if (!resident.bytes || (launch->checking && !resident.checks))
        return give_up("no memory is left for %lu groups that wait", suspended_count);
    char *to = resident.bytes;
    each_part_of_group([&](void *from, unsigned long part) {
        __builtin_memcpy(to, from, part);
        to += part;
    });
    // The next group starts as it would after one that has finished.
    for (Item *item = launch->items; item != end; ++item) {
        item->stack = nullptr;
        item->route = item->depth = progress[item->index].depth = 0;
    }
    return true;
}

// The caller frees the result.
char *take_suspended() {
    const Resident resident = suspended[first_suspended++ % MOST_RESIDENT];
    --suspended_count;
    if (resident.checks) memory::resume_group(resident.checks);
    return resident.bytes;
}

bool resume_suspended() {
    char *bytes = take_suspended(), *from = bytes;
    each_part_of_group([&](void *to, unsigned long part) {
        __builtin_memcpy(to, from, part);
        from += part;
    });
    free(bytes);
    turns.passes_left = LATER_PASSES;
    return take_turns();
}

bool make_room() {
    if (suspended_count < MOST_RESIDENT) return true;
    const Position next = position;
    while (suspended_count == MOST_RESIDENT)
        if (!resume_suspended()) return false;
    position = next;
    return true;
}

bool finish_suspended() {
    while (suspended_count)
        if (!resume_suspended()) return false;
    return true;
}

void start_residents() {
    workspace[0] = sizeof workspace;
    workspace[1] = 0;
}

// What a launch that failed leaves behind.
void drop_suspended() {
    while (suspended_count) free(take_suspended());
    for (int i = 0; i < item_count(); ++i) progress[i].depth = 0;
}

// Before a thread counts itself in at a barrier that is made of atomics, those that still spin at
// the previous one leave it. Or they would see this thread's flag, and no race with it could show.
void let_spinners_catch_up(bool device_wide) {
    if (!by_warps) return;
    if (device_wide && suspended_count) turns.passes_left = 0;
    else if (!turns.has_spun) return;
    pause();
}

}  // namespace
}  // namespace kg::host
