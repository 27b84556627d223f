// What NVRTC declares without a header. A name that is missing here fails the build by that name.
#pragma once

typedef unsigned long size_t;
typedef long ptrdiff_t;

#include "architecture.h"
#include "vectors.hpp"
#include "synchronise.hpp"
#include "atomics.hpp"
#include "integer.hpp"
#include "math.hpp"

#pragma GCC visibility push(hidden)
extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
#pragma GCC visibility pop
constexpr int warpSize = kg::cuda::LANES;

extern "C" {
int printf(const char *format, ...);
void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
}
inline void *operator new(size_t, void *place) noexcept { return place; }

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
