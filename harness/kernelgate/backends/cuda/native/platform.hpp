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
inline void ordered_fence(unsigned, bool acquires, bool releases, bool device_wide) {
    if (acquires || releases) device_wide ? __threadfence() : __threadfence_block();
}

// Only a kernel that calls a work-group function has it.
__shared__ unsigned long group_slots[1024];

inline unsigned sub_group_size() { return 32; }

// What each of `lanes` brought. All of them run the same shuffles here, so none has to wait when
// they later read different lanes. They join again at the end, for the next `__activemask`.
template <class T> struct Meeting {
    static constexpr unsigned WORDS = (sizeof(T) + 3) / 4;
    const unsigned long lanes;
    unsigned words[32][WORDS];

    Meeting(unsigned mask, T x) : lanes(mask) {
        unsigned own[WORDS] = {};
        memcpy(own, &x, sizeof x);
        for (unsigned rest = mask; rest; rest &= rest - 1) {
            const int lane = __ffs(rest) - 1;
            for (unsigned i = 0; i < WORDS; ++i) words[lane][i] = __shfl_sync(mask, own[i], lane);
        }
    }
    Meeting(const Meeting &) = delete;
    ~Meeting() { __syncwarp(lanes); }

    T brought(unsigned lane) const {
        T x;
        memcpy(&x, words[lane], sizeof x);
        return x;
    }
};

}  // namespace kg::platform

#include <kernelgate/entry.hpp>
