// What a source has before its first line, under nvcc or hipcc: the runtime's header, and the
// standard headers that it brings. builtins.hpp takes the place of those that only nvcc can read.
#define __CUDACC__ 1
#define __NV_NO_HOST_COMPILER_CHECK 1
#define __COMMON_FUNCTIONS_H__
#define __DEVICE_FUNCTIONS_H__
#define __MATH_FUNCTIONS_H__
#define __DEVICE_LAUNCH_PARAMETERS_H__
#include "architecture.h"
#ifndef _LIBCPP_ABI_VERSION
#include "toolkit.hpp"
#endif

#ifdef KG_AMD
#define __VECTOR_TYPES_H__
#define __VECTOR_FUNCTIONS_H__
#include <device_types.h>
#include "keywords.h"
#include <hip_on_host/keywords.h>
#include "vectors.hpp"
#else
#include <vector_types.h>
#include "keywords.h"
#endif
// Before <cmath>, so that `std::` has these functions too.
#include "builtins.hpp"
#include "heap.hpp"
#include "repairs.hpp"

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <cmath>
#include <cstdlib>
#include <new>

// By way of its neighbour, since on AMD a header of ours has its name.
#include <cooperative_groups/../cuda_runtime.h>

extern "C" {
// clang turns `<<< >>>` into a call of this.
__host__ __device__ unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0,
                                                         void *stream = nullptr);
// Many programs still call these, which CUDA 13 dropped.
cudaError_t cudaThreadSynchronize();
cudaError_t cudaThreadExit();
}

#ifdef KG_AMD
#include <cstddef>
#include <cstdint>
#include <hip_on_host/runtime.hpp>
#undef __CUDACC__
#undef __CUDA__
#undef __NVPTX__
#undef __PTX__
#else
#define __CUDACC_VER_MAJOR__ (CUDART_VERSION / 1000)
#define __CUDACC_VER_MINOR__ (CUDART_VERSION % 1000 / 10)
#define __CUDACC_VER_BUILD__ 0
#define __CUDACC_EXTENDED_LAMBDA__ 1
#define __CUDACC_RELAXED_CONSTEXPR__ 1
// libcu++ counts on it under clang.
#define CUDA_VERSION CUDART_VERSION
// CUB would otherwise mark its calls for a profiler, with more of NVTX than our stand-in has.
#define CCCL_DISABLE_NVTX 1
// CCCL must learn that this is clang, and a source may take it for nvcc.
#if __has_include(<cuda/std/__cccl/compiler.h>)
#include <cuda/std/__cccl/compiler.h>
#endif
#define __NVCC__ 1
#endif
