// What `kg_run` is given, and what it tells of a fault. The CUDA runtime library includes it too.
#pragma once

#include "platform.hpp"

namespace kg::host {

namespace order {
struct Stamp;
}
namespace memory {
struct Checking;
}

// The start of what clang records about an undefined-behaviour check.
struct Site {
    const char *file;
};

constexpr int MOST_ITEMS = 4096, MOST_CALLS = 8, MOST_CALLERS = 32;

// The address spaces. `1 << space` is its fence flag in OpenCL C.
enum : int { LOCAL, GLOBAL };

// Filled by checks/undefined.cpp, and mirrored in undefined.py.
struct Finding {
    const char *check;  // Null unless one failed.
    const Site *site;
    unsigned long operands[2];
};

// The next four are mirrored in scheduler.py.
struct Span {
    char *start;
    unsigned long size;
};

struct Item {
    const char *file;  // Of the barrier that it waits at.
    long line;
    void *stack;  // Null unless it waits.
    unsigned long local_id;  // The bits of `Position::local_id`.
    unsigned long route;  // A hash of the calls that it is inside.
    unsigned short index;  // In its group.
    unsigned short fences;  // The flags of the barrier that it waits at.
    unsigned depth;
    unsigned short calls[MOST_CALLS];  // Their sites, outermost first.

    unsigned caller() const { return depth ? calls[(depth < MOST_CALLS ? depth : MOST_CALLS) - 1] : 0; }
};

struct Wait {
    const char *file;
    long line;
    void *callers[MOST_CALLERS];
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
    memory::Checking *checking;  // Null if the program is not instrumented.
    unsigned long warp_size;  // A power of two, or 0 for the program's own.
    bool cooperative;
    unsigned long last_group, last_item;
    Finding finding;
    unsigned long signal;
    void *callers[MOST_CALLERS];  // Return addresses, after a finding or a signal.
    const char *fault;  // In words. The bytes 1 and 2 stand for the places of `waits`.
    Wait waits[2];
};

}  // namespace kg::host

namespace kg::host::memory {

// Mirrored by `_BITS` in checks.py.
enum : unsigned { RACE = 1, BOUNDS = 2, UNINITIALISED = 4, ALIGNMENT = 8 };

constexpr unsigned long PAGE = 4096;

// The last write and a read of each granule of `PAGE` bytes of data. A granule is as large as the
// page's smallest access so far, so that races are exact to the byte and floats cost little.
struct Shadow {
    order::Stamp *last_writes, *reads;
    unsigned long granule_bits;
};

// A buffer or a variable. Mirrored by `Region` in memory.py.
struct Region {
    char *start;
    unsigned long size;
    unsigned char *written;  // A bit for each byte. Null if all are initialised.
    Shadow *pages;  // One for each `PAGE`, and one more. If null, a launch makes its own.
    int space;
    bool aliased;  // It is more than one argument of the kernel.
};

// Mirrored by `_Access` and `Report` in checks.py.
struct Access {
    unsigned long site, kind, item, time;
};
struct Report {
    unsigned long check;  // Zero unless one failed.
    const Region *region;
    const char *address;
    unsigned long size;
    Access later, earlier;
    unsigned long barrier_between;
    int pixel[4];  // x, y, z and the layer, if `address` is null and `region` an image.
};

// Mirrored by `_Checking` in checks.py.
struct Checking {
    unsigned long checks;
    Region *const *regions;
    unsigned long region_count;
    unsigned long *group_starts;  // Room for each group's, from which a stamp's group is found.
    Report report;
    // If not null, it narrows `regions` to those on either side of the two addresses.
    void (*select)(Checking *checking, const char *base, const char *address);
};

}  // namespace kg::host::memory
