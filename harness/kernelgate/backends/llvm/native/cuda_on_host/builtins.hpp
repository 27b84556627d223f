// What device code has without a header. A name that is missing here fails the build by that name.
#pragma once

typedef unsigned long size_t;
typedef long ptrdiff_t;
typedef long clock_t;

#include "architecture.h"

#pragma clang attribute push(__attribute__((device)), apply_to = function)
#include "synchronise.hpp"
#include "atomics.hpp"
#if KG_NVIDIA_SINCE(60)
#include "ordered_atomics.hpp"
#endif
#include "integer.hpp"
#include "math.hpp"
#ifndef KG_AMD
#include "simd.hpp"
#include <ptx/spaces.hpp>
#endif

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
#include "textures.hpp"

[[noreturn]] inline void __trap(kg::cuda::Place at = {}) {
    kg::cuda::fail("__trap was called", at);
}
// With no debugger, a breakpoint ends the launch.
inline void __brkpt(kg::cuda::Place at = {}) { kg::cuda::fail("__brkpt was called", at); }
inline void __prof_trigger(int) {}
#endif

namespace kg::cuda {
[[gnu::visibility("hidden")]] long long read_clock();
}
inline long long clock64() { return kg::cuda::read_clock(); }
inline clock_t clock() { return clock64(); }

#if KG_NVIDIA_SINCE(90)
#include "clusters.hpp"
#endif

#if KG_NVIDIA_SINCE(70)
inline void __nanosleep(unsigned) { kg::cuda::pause(); }
#endif

// Hints for caches that the host lacks.
#define KG_LOAD(name) \
    template <class T> T name(const T *from) { return *from; }
#define KG_STORE(name) \
    template <class T> void name(T *to, kg::cuda::Given<T> value) { *to = value; }
KG_LOAD(__ldg)
#ifndef KG_AMD
KG_LOAD(__ldca) KG_LOAD(__ldcg) KG_LOAD(__ldcs) KG_LOAD(__ldlu) KG_LOAD(__ldcv)
KG_STORE(__stwb) KG_STORE(__stcg) KG_STORE(__stcs) KG_STORE(__stwt)
#endif
#if KG_NVIDIA_SINCE(80)
inline void *__nv_associate_access_property(const void *place, unsigned long long) {
    return const_cast<void *>(place);
}
#endif
#undef KG_LOAD
#undef KG_STORE
#pragma clang attribute pop

#ifndef KG_AMD
// What nvcc gives host code too. As templates, these yield to a C library that has them.
#define KG_ON_HOST(name, T, special_name) \
    template <class = void> __host__ T name(T x) { return kg::cuda::special::special_name(x); }
#define KG_FOR_HOST(name) \
    KG_ON_HOST(name, double, name) KG_ON_HOST(name, float, name) KG_ON_HOST(name##f, float, name)
KG_FOR_HOST(rsqrt) KG_FOR_HOST(rcbrt) KG_FOR_HOST(sinpi) KG_FOR_HOST(cospi) KG_FOR_HOST(erfinv)
KG_FOR_HOST(erfcinv) KG_FOR_HOST(erfcx) KG_FOR_HOST(normcdf) KG_FOR_HOST(normcdfinv)
#define KG_BOTH_ON_HOST(name, T)                                           \
    template <class = void> __host__ void name(T x, T *sine, T *cosine) {  \
        *sine = sinpi(x), *cosine = cospi(x);                              \
    }
KG_BOTH_ON_HOST(sincospi, double) KG_BOTH_ON_HOST(sincospi, float) KG_BOTH_ON_HOST(sincospif, float)
#undef KG_BOTH_ON_HOST
#undef KG_FOR_HOST
#undef KG_ON_HOST
#endif
