// All memory that kernels may touch, by its address.
#pragma once

#include <launch.hpp>

#include "findings.hpp"

namespace kg {

using host::memory::Region;

enum class Kind { device, managed, pinned, registered, variable, managed_variable, shared };

struct Allocation : Region {
    Kind kind;
    bool freed;
    unsigned flags;
    Trace made, ended;

    bool has(const void *address) const { return size_t((const char *)address - start) < size; }
};

// It does not own the memory. The record lasts until the program ends.
Allocation *add_variable(char *start, size_t size, Kind kind);
// The one that has the address, freed or not. Null if there is none.
Allocation *allocation_at(const void *address);
// The same, or else the one that the address has only just missed.
Allocation *allocation_near(const void *address);
bool is_in_device_range(const void *address);
Json described(const Allocation &allocation);
size_t total_memory();
void free_everything();

// For `Checking::select`. It leaves the last base in `selected_base`.
void select_regions(host::memory::Checking *checking, const char *base, const char *address);
extern const char *selected_base;

// Device memory is at the program's addresses only while one of these lives.
struct DeviceAccess {
    DeviceAccess();
    ~DeviceAccess();
};

}  // namespace kg
