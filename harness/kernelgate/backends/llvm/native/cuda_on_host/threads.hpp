// What CUDA kernels share with blocks.cpp. They are compiled for nvptx, which passes structs in
// another way than the host does, so only scalars and addresses cross.
#pragma once
#include "architecture.h"

#ifndef KG_DEVICE
#define KG_DEVICE
#endif

namespace kg::cuda {

// A call's place in the user's source, when it is a default argument.
struct Place {
    const char *file;
    int line;
    Place(const char *file = __builtin_FILE(), int line = __builtin_LINE())
        : file(file), line(line) {}
};

constexpr int LANES = KG_WARP_SIZE;
// A bit for each lane.
using Lanes = unsigned long long;
constexpr Lanes ALL_LANES = ~0ull >> (64 - LANES);

// What the threads that met at a warp function brought, by lane.
struct Meeting {
    Lanes lanes;
    unsigned long values[LANES];
};

struct Tally {
    int threads, agreed;
};

#pragma GCC visibility push(hidden)
// Waits for every lane of `mask` that has not exited to call `function` with that mask.
// The result is good until this thread next waits.
const Meeting &meet(const char *function, Lanes mask, unsigned long value, const Place &place);
// The lanes that reach this place together.
Lanes converged(const Place &place);
// Waits until no lane of the warp is behind this one, and meets those that are level with it.
// lockstep.py knows it by name.
const Meeting &meet_active(unsigned long value, const Place &place);
// Waits for every thread of the block that has not exited.
const Tally &barrier(const char *function, bool predicate, const Place &place);
// Only the race check has a use for it, since all threads share one of the host's.
void fence(bool device_wide);
// Ends the launch.
[[noreturn]] void fail(const char *what, const Place &place = {});
[[noreturn]] void fail_assertion(const char *claim, const Place &place);
extern KG_DEVICE unsigned lane;
#pragma GCC visibility pop

}  // namespace kg::cuda
