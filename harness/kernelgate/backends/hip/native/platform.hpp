// What translated kernels need from an AMD GPU.
//
// It uses the compiler's built-ins, as hip_runtime.h does. That header would bring in the C
// library, whose macros take names that OpenCL C leaves to the program.
#pragma once

#define KG_HIP 1
#define KG_SHARED __attribute__((shared))
#define KG_CONSTANT const
#define __global__ __attribute__((global))
// To the optimiser, `restrict` would promise that no other work-item writes during a barrier.
#define __restrict
#define __restrict__

// The memory behind all `__local` arguments, aligned for the widest type.
extern KG_SHARED __attribute__((aligned(128))) char kernelgate_local_arguments[];

extern "C" __attribute__((device)) int printf(const char *format, ...);

#pragma clang force_cuda_host_device begin

// From OCKL, AMD's device library.
extern "C" {
unsigned __ockl_get_work_dim();
unsigned long __ockl_get_local_id(unsigned);
unsigned long __ockl_get_group_id(unsigned);
unsigned long __ockl_get_local_size(unsigned);
unsigned long __ockl_get_num_groups(unsigned);
}

inline void memcpy(void *to, const void *from, unsigned long size) {
    __builtin_memcpy(to, from, size);
}

namespace kg::platform {

inline unsigned work_dim() { return __ockl_get_work_dim(); }
inline unsigned long global_offset(unsigned) { return 0; }  // HIP's launches have none.
inline unsigned long local_id(unsigned d) { return __ockl_get_local_id(d); }
inline unsigned long group_id(unsigned d) { return __ockl_get_group_id(d); }
inline unsigned long local_size(unsigned d) { return __ockl_get_local_size(d); }
inline unsigned long num_groups(unsigned d) { return __ockl_get_num_groups(d); }

inline void barrier(const char *, int, unsigned) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
inline void fence(unsigned) { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }

}  // namespace kg::platform

#include <kernelgate/entry.hpp>
#include <kernelgate/portable.hpp>

#pragma clang force_cuda_host_device end
