// What CUDA kernels share with warps.cpp and blocks.cpp. They are compiled for nvptx, which passes
// structs in another way than the host does, so only scalars and addresses cross.
//
// Atomics are the compiler's own, and the race check reads their orderings, as it does those of
// `fence` instructions. Their scope is the device. It is the block if the instruction has
// `syncscope("block")`, or stands in a function named `atomic*_block` or `*_in_block`, or in one
// that is always inlined into such a function.
//
// A loop that holds an atomic or a volatile load lets other threads run now and then, at the start
// of a round (spins.py). Elsewhere a thread is interrupted only in the functions below, and before
// an atomic addition, subtraction or load.
#pragma once
#include "architecture.h"

#ifndef KG_DEVICE
#define KG_DEVICE
#endif

namespace kg::cuda {

// A call's place, when it is a default argument. For one in a header, messages find the user's.
struct Place {
    const char *file;
    int line;
    Place(const char *file = __builtin_FILE(), int line = __builtin_LINE())
        : file(file), line(line) {}
};

constexpr int LANES = KG_WARP_SIZE, MOST_LANES = 64;
// A bit for each lane.
using Lanes = unsigned long long;
constexpr Lanes ALL_LANES = ~0ull >> (64 - LANES);

// What the threads that met at a warp function brought, by lane.
struct Meeting {
    Lanes lanes;
    unsigned long values[MOST_LANES];
};

struct alignas(128) Parcel {
    char bytes[128];
};

struct Tally {
    int threads, agreed;
};

#pragma GCC visibility push(hidden)
// Waits for every lane of `mask` that has not exited to call `function` with that mask.
// The result is good until this thread next waits.
const Meeting &meet(const char *function, Lanes mask, unsigned long value, const Place &place);
// The same, where each lane brings `size` bytes at `data`, in its private memory. Afterwards
// `parcels[i]` has a copy of lane i's. To share other memory, as `ldmatrix` does, each lane first
// reads its own part, so that the checks see who reads what.
const Meeting &meet_with(const char *function, Lanes mask, const void *data, unsigned size,
                         const Place &place);
extern KG_DEVICE Parcel parcels[MOST_LANES];
// The lanes that reach this place together.
Lanes converged(const Place &place);
// Waits until no lane of the warp is behind this one, and meets those that are level with it.
// lockstep.py knows it by name.
const Meeting &meet_active(unsigned long value, const Place &place);
// Waits for every thread of the block that has not exited.
const Tally &barrier(const char *function, bool predicate, const Place &place);
// `bar.sync`, `bar.red` and, unless it `waits`, `bar.arrive`, which threads may reach on different
// lines. `id` is below 16. A `count` of 0 is the whole block.
const Tally &named_barrier(const char *function, unsigned id, unsigned count, bool waits,
                           bool predicate, const Place &place);
// Lets the other threads run: for `__nanosleep`, and for a `try_wait` that fails.
void pause();
[[noreturn]] void exit_thread();
// In a cooperative launch, the address that %envreg1 (high half) and %envreg2 hold. Else null.
void *grid_workspace();

// Only the checks have a use for the next four, since all threads share one of the host's.
void fence(bool device_wide);
// `cp.async` copies at once and then calls this. Its bytes count as unwritten until the wait.
void copy_started(void *to, unsigned size);
void commit_copies();
// For all but the newest `pending` of the committed groups.
void wait_for_copies(unsigned pending);

// Ends the launch.
[[noreturn]] void fail(const char *what, const Place &place = {});
[[noreturn]] void fail_assertion(const char *claim, const Place &place);
extern KG_DEVICE unsigned lane;
#pragma GCC visibility pop

}  // namespace kg::cuda
