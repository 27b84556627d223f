// The device code that a program has registered.
#pragma once

#include <vector>

#include "memory.hpp"

namespace kg {

struct Module;

struct Kernel {
    Module *module;
    int number;  // In its module.
    std::string name, symbol;
    const host::Kernel *entry;
    size_t parameter_count;
    int most_threads;
    // Its `__shared__` variables.
    std::vector<host::Span> shared;
    size_t static_bytes;
    // What cudaFuncSetAttribute may change.
    int most_dynamic_bytes, carveout;
};

// The device code of one object file.
struct Module {
    const char *blob;
    size_t blob_size;
    // The rest is set once it is loaded. This is the address of its library.
    char *base;
    bool (*run)(host::Launch *);
    std::vector<Kernel> kernels;
    // The `__shared__` variables that any kernel may use.
    std::vector<host::Span> shared;
    Allocation *dynamic_shared;
};

// By the address of its stub in host code. One that is not registered goes to `fail`.
cudaError_t find_kernel(const void *function, Kernel **kernel);
// Gives variables and attributes their first values.
void reset_modules();

// device.cpp
const cudaDeviceProp &properties();

}  // namespace kg
