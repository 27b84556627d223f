// CUDA's macros, for the preprocessor's pass. `__shared__` is left for cuda_source.py to rewrite.
#pragma once

#include "architecture.h"

#ifdef KG_AMD
#include <hip_on_host/keywords.h>
#else
#define __CUDACC__ 1
#define __CUDACC_RTC__ 1
// Undefined, these would read as 0 and choose a source's oldest branch. CUDA 13 has no sm_70.
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_BUILD__ 0
#ifdef KG_SM
#define __CUDACC_VER_MINOR__ 9  // It has both sm_50 and sm_121.
#else
#define __CUDACC_VER_MINOR__ 0
// The first architecture whose threads are scheduled independently, as they are here.
#define __CUDA_ARCH__ 700
#endif
#endif

// The section tells kernels from other functions. In Microsoft's calling convention every argument
// takes one slot, so blocks.cpp can call any kernel knowing only the sizes of its parameters.
#define __global__ __attribute__((section("kg_global"), ms_abi, used, noinline))
#define __device__
#define __host__
#define __constant__
#define __managed__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
// demands.py reads it.
#define __launch_bounds__(...) __attribute__((annotate("kg_launch_bounds", __VA_ARGS__)))
#define __align__(bytes) __attribute__((aligned(bytes)))
// To the optimiser, these would promise that no other thread writes during a barrier.
#define __restrict
#define __restrict__

#define NULL __null
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : ::kg::cuda::fail("assert(" #__VA_ARGS__ ") failed"))
#endif
