// Runs a kernel's work-items on one thread.
//
// A fibre runs one work-item after another until one of them reaches a barrier. That item keeps
// the fibre, and a new one takes over the rest. So a kernel without barriers never switches.
// Once every item has had its turn, either all have finished, or all wait at one barrier and get
// another turn, or they have diverged.
// A group in which an item waits for anything but a barrier is handed to warps.cpp.
// A shuffled launch takes its groups, and the items of each round of turns, in a new order.
#include "launch.hpp"

extern "C" void *calloc(unsigned long count, unsigned long size);
extern "C" void *realloc(void *old, unsigned long size);
extern "C" void free(void *memory);
extern "C" int fflush(void *stream);
extern "C" int strcmp(const char *a, const char *b);

// Saves the registers that a call preserves (System V x86-64), and changes stack.
extern "C" void kg_switch(void **save, void *resume);
asm(R"(
    .text
    .type kg_switch, @function
kg_switch:
    push %rbp
    push %rbx
    push %r12
    push %r13
    push %r14
    push %r15
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    pop %r15
    pop %r14
    pop %r13
    pop %r12
    pop %rbx
    pop %rbp
    ret
)");

namespace kg::host {

// What PTX has: named barriers, and the warps that may meet at one.
constexpr int BARRIERS = 16, BLOCK_WARPS = 32;
#ifndef KG_WARP_SIZE
#define KG_WARP_SIZE 32
#endif
#ifdef KG_CUDA
constexpr bool IS_CUDA = true;
#else
constexpr bool IS_CUDA = false;
#endif

constexpr unsigned BOTH_SPACES = 1 << LOCAL | 1 << GLOBAL;

// These are in checks/.
namespace memory {
struct Suspended;
void start_launch(Checking *request), start_group(), end_launch();
Suspended *suspend_group();
void resume_group(Suspended *group);
}  // namespace memory
namespace order {
void barrier(unsigned spaces), fence(unsigned spaces, bool device_wide);
void warp_function(unsigned first, unsigned size, unsigned long mask, unsigned published_spaces);
void arrive(unsigned barrier, unsigned warp), complete(unsigned barrier, unsigned waiting_warps);
}  // namespace order

Position position;

namespace {

constexpr int POISON = 0xff;  // NaN in every float type.
constexpr int SAVED_REGISTERS = 6;

Launch *launch;
Item *current, *end;
void *scheduler;
unsigned long fibres;
bool resuming, abandoned;
bool by_warps;  // Whether warps.cpp runs this group.
unsigned warp_bits;
unsigned long groups_started;
unsigned long random_state;

void catch_signals(), restore_signals();
bool is_the_schedulers(const char *address);
// In warps.cpp and residents.cpp. Those with a result give false if the launch must end.
bool start_warps(), continue_by_warps(), make_room(), finish_suspended();
void start_residents(), drop_suspended();
bool enter_next_lane();

// Ends the launch. The work-items that wait at a barrier are left there.
[[noreturn]] void abandon() {
    abandoned = true;
    void *unused;
    kg_switch(&unused, scheduler);
    __builtin_trap();
}

void *need(void *allocated) {
    if (allocated) return allocated;
    launch->fault = "the checks ran out of memory";
    abandon();
}

bool is_on_a_stack(const void *address) {
    const unsigned long offset = static_cast<const char *>(address) - launch->stacks;
    return offset < (end - launch->items) * launch->stack_size;
}

// Each frame starts with its caller's frame and the return address. A fibre's first has none.
void note_callers(void **frame, int depth, void **callers = launch->callers) {
    for (; depth < MOST_CALLERS && is_on_a_stack(frame + 1) && frame[1]; ++depth) {
        callers[depth] = frame[1];
        frame = static_cast<void **>(frame[0]);
    }
}

void enter(Item *item) {
    current = item;
    __builtin_memcpy(position.local_id, &item->local_id, sizeof position.local_id);
}

[[noreturn]] void run_items();

void *new_fibre() {
    // Staggered, or the tops of all stacks would compete for one set of the cache.
    char *top = launch->stacks + (fibres + 1) * launch->stack_size - fibres * 320 % 3072;
    ++fibres;
    void **stack = reinterpret_cast<void **>(top);
    *--stack = nullptr;  // Where a call would have left its return address.
    *--stack = reinterpret_cast<void *>(run_items);
    return stack - SAVED_REGISTERS;
}

// Ends the current item's turn.
inline void yield(void **save) {
    if (current + 1 == end || by_warps) return kg_switch(save, scheduler);
    enter(current + 1);
    kg_switch(save, resuming ? current->stack : new_fibre());
}

void run_items() {
    const Kernel kernel = *launch->kernel;
    const char *const *arguments = launch->arguments;
    for (;;) {
        kernel.call(kernel.function, arguments);
        current->stack = nullptr;
        if (IS_CUDA && enter_next_lane()) continue;
        if (resuming || current + 1 == end) break;
        enter(current + 1);
    }
    void *unused;
    yield(&unused);
    __builtin_trap();
}

bool same_place(const Item &a, const Item &b) {
    if (!a.stack || !b.stack) return a.stack == b.stack;
    return a.line == b.line && a.route == b.route &&
           (a.file == b.file || strcmp(a.file, b.file) == 0);
}

template <class T> void swap(T &a, T &b) {
    T old = a;
    a = b;
    b = old;
}

// Sattolo's shuffle: nothing keeps its place, so the first is never first and the last never last.
template <class T> void shuffle(T *values, unsigned long count) {
    for (unsigned long i = count - 1; i > 0; --i) {
        random_state = random_state * 6364136223846793005 + 1442695040888963407;  // Knuth's MMIX.
        swap(values[i], values[(random_state >> 24) % i]);
    }
}

Item *home(const Item &item) { return launch->items + item.index; }

void unshuffle_items() {
    for (Item *item = launch->items; item != end; ++item)
        while (home(*item) != item) swap(*item, *home(*item));
}

void start_group() {
    for (unsigned long i = 0; i < launch->local_memory_count; ++i)
        __builtin_memset(launch->local_memory[i].start, POISON, launch->local_memory[i].size);
    fibres = 0;
    ++groups_started;
    if (launch->checking) memory::start_group();
}

// By OpenCL's rule: false unless all wait at one barrier, or all have finished.
bool pass_barrier() {
    const Item *first = launch->items;
    unsigned fences = first->fences;
    for (const Item *item = first + 1; item != end; ++item) {
        if (!same_place(*first, *item)) return false;
        fences &= item->fences;
    }
    if (first->stack && launch->checking) order::barrier(fences);
    return true;
}

// False if the group diverged, or a check failed.
bool run_group() {
    if (!make_room()) return false;
    start_group();
    if (IS_CUDA) return start_warps();
    by_warps = false;
    Item *first = launch->items;
    for (resuming = false;; resuming = true) {
        if (launch->group_order) shuffle(first, end - first);
        enter(first);
        kg_switch(&scheduler, resuming ? first->stack : new_fibre());
        if (abandoned) return false;
        if (by_warps) return continue_by_warps();
        if (launch->group_order) unshuffle_items();
        if (!pass_barrier()) return false;
        if (!first->stack) return true;
    }
}

bool run_shuffled_groups() {
    const unsigned long *size = launch->range.num_groups, count = size[0] * size[1] * size[2];
    unsigned long *order = launch->group_order;
    random_state = 0;  // So a launch does not depend on those before it.
    for (unsigned long i = 0; i < count; ++i) order[i] = i;
    shuffle(order, count);
    for (unsigned long i = 0; i < count; ++i) {
        position.group_id[0] = order[i] % size[0];
        position.group_id[1] = order[i] / size[0] % size[1];
        position.group_id[2] = order[i] / size[0] / size[1];
        if (!run_group()) return false;
    }
    return true;
}

bool run_groups() {
    const Range &range = launch->range;
    end = launch->items;
    for (unsigned long z = 0; z < range.local_size[2]; ++z)
        for (unsigned long y = 0; y < range.local_size[1]; ++y)
            for (unsigned long x = 0; x < range.local_size[0]; ++x, ++end)
                *end = {nullptr, 0, nullptr, x | y << 16 | z << 32, 0,
                        static_cast<unsigned short>(end - launch->items)};

    if (launch->group_order) return run_shuffled_groups();
    unsigned long *group = position.group_id;
    for (group[2] = 0; group[2] < range.num_groups[2]; ++group[2])
        for (group[1] = 0; group[1] < range.num_groups[1]; ++group[1])
            for (group[0] = 0; group[0] < range.num_groups[0]; ++group[0])
                if (!run_group()) return false;
    return true;
}

}  // namespace

// False after a fault in `last_group`: the request tells of it, or else its `items` have diverged.
KG_EXPORT bool kg_run(Launch *request) {
    launch = request;
    position.range = request->range;
    abandoned = false;
    warp_bits = __builtin_ctzl(request->warp_size ? request->warp_size : KG_WARP_SIZE);
    start_residents();
    if (request->checking) memory::start_launch(request->checking);
    catch_signals();
    const bool finished = run_groups() && finish_suspended();
    restore_signals();
    drop_suspended();
    if (request->checking) memory::end_launch();
    const unsigned long *group = position.group_id, *groups = request->range.num_groups;
    request->last_group = (group[2] * groups[1] + group[1]) * groups[0] + group[0];
    request->last_item = current->index;
    fflush(nullptr);  // The kernel's printf.
    return finished;
}

}  // namespace kg::host

void kg::platform::barrier(const char *file, int line, unsigned fences) {
    host::current->fences = fences;
    host::current->file = file;
    host::current->line = line;
    host::yield(&host::current->stack);
}

void kg::platform::fence(unsigned spaces) {
    if (host::launch->checking) host::order::fence(spaces, true);
}

#include "warps.cpp"
#include "residents.cpp"
