// What a source has before its first line, under nvcc: cuda_runtime.h, and the standard headers
// that it brings. builtins.hpp takes the place of the toolkit's headers that only nvcc can read.
#define __CUDACC__ 1
#define __COMMON_FUNCTIONS_H__
#define __DEVICE_FUNCTIONS_H__
#define __MATH_FUNCTIONS_H__
#define __DEVICE_LAUNCH_PARAMETERS_H__
#include "architecture.h"
#include "toolkit.hpp"

#include <vector_types.h>
#include "keywords.h"
// Before <cmath>, so that `std::` has these functions too.
#include "builtins.hpp"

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

#include <cuda_runtime.h>

#define __CUDACC_VER_MAJOR__ (CUDART_VERSION / 1000)
#define __CUDACC_VER_MINOR__ (CUDART_VERSION % 1000 / 10)
#define __CUDACC_VER_BUILD__ 0

// clang turns `<<< >>>` into a call of this.
extern "C" unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0,
                                                void *stream = nullptr);
__device__ inline void *operator new(size_t, void *place) noexcept { return place; }
