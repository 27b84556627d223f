// What device code has without a header. A name that is missing here fails the build by that name.
#pragma once

typedef unsigned long size_t;
typedef long ptrdiff_t;

#include "architecture.h"

#pragma clang attribute push(__attribute__((device)), apply_to = function)
#include "synchronise.hpp"
#include "atomics.hpp"
#include "integer.hpp"
#include "math.hpp"

#pragma GCC visibility push(hidden)
extern const __device__ uint3 threadIdx, blockIdx;
extern const __device__ dim3 blockDim, gridDim;
#pragma GCC visibility pop
constexpr int warpSize = kg::cuda::LANES;

extern "C" {
int printf(const char *format, ...);
void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
}

// As the C library's `assert` calls it.
[[noreturn]] inline void __assert_fail(const char *claim, const char *file, unsigned line,
                                       const char *) {
    kg::cuda::fail_assertion(claim, {file, int(line)});
}

#ifdef KG_LOCKSTEP
#include "lockstep.hpp"
#endif

#ifdef KG_AMD
#include <hip_on_host/builtins.hpp>
#else
[[noreturn]] inline void __trap(kg::cuda::Place at = {}) {
    kg::cuda::fail("__trap was called", at);
}
#endif

#if KG_NVIDIA_SINCE(70)
inline void __nanosleep(unsigned) {}
#endif

// Hints for caches that the host lacks.
#define KG_LOAD(name) \
    template <class T> T name(const T *from) { return *from; }
KG_LOAD(__ldg)
#ifndef KG_AMD
KG_LOAD(__ldca) KG_LOAD(__ldcg) KG_LOAD(__ldcs) KG_LOAD(__ldlu) KG_LOAD(__ldcv)
#endif
#undef KG_LOAD
#pragma clang attribute pop
