// Runs a kernel's work-items on one thread.
//
// A fibre runs one work-item after another until one of them reaches a barrier. That item keeps
// the fibre, and a new one takes over the rest. So a kernel without barriers never switches.
// Once every item has had its turn, either all have finished, or all wait at one barrier and get
// another turn, or they have diverged.
// A shuffled launch takes its groups, and the items of each round of turns, in a new order.
#include "platform.hpp"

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

// The start of what clang records about an undefined-behaviour check.
struct Site {
    const char *file;
};

constexpr int MOST_CALLERS = 32;

// Filled by checks.cpp, and mirrored in findings.py.
struct Finding {
    const char *check;  // Null unless one failed.
    const Site *site;
    unsigned long operands[2];
    unsigned short local_id[4];
    void *callers[MOST_CALLERS];
};

// The next three are mirrored in scheduler.py.
struct Span {
    char *start;
    unsigned long size;
};

struct Item {
    const char *file;  // Of the barrier that it waits at.
    long line;
    void *stack;  // Null unless it waits.
    unsigned long local_id;  // The bits of `Position::local_id`.
};

struct Launch {
    Range range;
    const Kernel *kernel;
    const char *const *arguments;
    const Span *local_memory;
    unsigned long local_memory_count;
    char *stacks;
    unsigned long stack_size;
    Item *items;
    unsigned long *group_order;  // Room for a number for each group. Null if not shuffled.
    unsigned long last_group[3];
    Finding finding;
    const char *fault;  // In words, from a CUDA kernel.
};

Position position;

namespace {

constexpr int POISON = 0xff;  // NaN in every float type.
constexpr int SAVED_REGISTERS = 6;

Launch *launch;
Item *current, *end;
void *scheduler;
unsigned long fibres;
bool resuming;
unsigned long random_state;

void enter(Item *item) {
    current = item;
    __builtin_memcpy(position.local_id, &item->local_id, sizeof position.local_id);
}

[[noreturn]] void run_items();

void *new_fibre(Function start = run_items) {
    // Staggered, or the tops of all stacks would compete for one set of the cache.
    char *top = launch->stacks + (fibres + 1) * launch->stack_size - fibres * 320 % 3072;
    ++fibres;
    void **stack = reinterpret_cast<void **>(top);
    *--stack = nullptr;  // Where a call would have left its return address.
    *--stack = reinterpret_cast<void *>(start);
    return stack - SAVED_REGISTERS;
}

// Ends the current item's turn.
inline void yield(void **save) {
    if (current + 1 == end) return kg_switch(save, scheduler);
    enter(current + 1);
    kg_switch(save, resuming ? current->stack : new_fibre());
}

void run_items() {
    const Kernel kernel = *launch->kernel;
    const char *const *arguments = launch->arguments;
    for (;;) {
        kernel.call(kernel.function, arguments);
        current->stack = nullptr;
        if (resuming || current + 1 == end) break;
        enter(current + 1);
    }
    void *abandoned;
    yield(&abandoned);
    __builtin_trap();
}

bool same_place(const Item &a, const Item &b) {
    if (!a.stack || !b.stack) return a.stack == b.stack;
    return a.line == b.line && (a.file == b.file || strcmp(a.file, b.file) == 0);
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

Item *home(const Item &item) {
    const unsigned long *size = launch->range.local_size, id = item.local_id;
    return launch->items + ((id >> 32) * size[1] + (id >> 16 & 0xffff)) * size[0] + (id & 0xffff);
}

void unshuffle_items() {
    for (Item *item = launch->items; item != end; ++item)
        while (home(*item) != item) swap(*item, *home(*item));
}

void start_group() {
    for (unsigned long i = 0; i < launch->local_memory_count; ++i)
        __builtin_memset(launch->local_memory[i].start, POISON, launch->local_memory[i].size);
    fibres = 0;
}

// False if the group diverged, or a check failed.
#ifdef KG_CUDA
bool run_group();  // In cuda_on_host/blocks.cpp: warps need a slower kind of turn.
#else
bool run_group() {
    start_group();
    Item *first = launch->items;
    for (resuming = false;; resuming = true) {
        if (launch->group_order) shuffle(first, end - first);
        enter(first);
        kg_switch(&scheduler, resuming ? first->stack : new_fibre());
        if (launch->finding.check) return false;
        if (launch->group_order) unshuffle_items();
        for (Item *item = first + 1; item != end; ++item)
            if (!same_place(*first, *item)) return false;
        if (!first->stack) return true;
    }
}
#endif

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
            for (unsigned long x = 0; x < range.local_size[0]; ++x)
                end++->local_id = x | y << 16 | z << 32;

    if (launch->group_order) return run_shuffled_groups();
    unsigned long *group = position.group_id;
    for (group[2] = 0; group[2] < range.num_groups[2]; ++group[2])
        for (group[1] = 0; group[1] < range.num_groups[1]; ++group[1])
            for (group[0] = 0; group[0] < range.num_groups[0]; ++group[0])
                if (!run_group()) return false;
    return true;
}

}  // namespace

// False after a fault in `last_group`: `finding` or `fault` tells of it, or else `items`.
KG_EXPORT bool kg_run(Launch *request) {
    launch = request;
    position.range = request->range;
    bool finished = run_groups();
    __builtin_memcpy(request->last_group, position.group_id, sizeof position.group_id);
    fflush(nullptr);  // The kernel's printf.
    return finished;
}

}  // namespace kg::host

void kg::platform::barrier(const char *file, int line) {
    host::current->file = file;
    host::current->line = line;
    host::yield(&host::current->stack);
}
