// What translated kernels need from CUDA.
#pragma once
#include <cuda_fp16.h>

#define KG_CUDA 1
#define KG_SHARED __shared__
#define KG_CONSTANT const
// To the optimiser, `restrict` would promise that no other work-item writes during a barrier.
#define __restrict
#define __restrict__

// A CUDA grid always has three dimensions, and no offset. The driver sets these before a launch.
__constant__ unsigned kernelgate_work_dim;
__constant__ unsigned long kernelgate_global_offset[3];

// The memory behind all `__local` arguments, aligned for the widest type.
extern __shared__ __align__(128) char kernelgate_local_arguments[];

namespace kg::platform {

template <class Triple> unsigned long along(unsigned d, Triple v) {
    return d == 0 ? v.x : d == 1 ? v.y : v.z;
}

inline unsigned work_dim() { return kernelgate_work_dim; }
inline unsigned long global_offset(unsigned d) { return kernelgate_global_offset[d]; }
inline unsigned long local_id(unsigned d) { return along(d, threadIdx); }
inline unsigned long group_id(unsigned d) { return along(d, blockIdx); }
inline unsigned long local_size(unsigned d) { return along(d, blockDim); }
inline unsigned long num_groups(unsigned d) { return along(d, gridDim); }

inline void barrier(const char *, int, unsigned) { __syncthreads(); }
inline void fence(unsigned) { __threadfence(); }

}  // namespace kg::platform

#include <kernelgate/entry.hpp>
