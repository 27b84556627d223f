// What translated kernels need from CUDA, and what their entry points are made of.
#pragma once
#include <cuda_fp16.h>

#define KG_CUDA 1
#define KG_SHARED __shared__
#define KG_CONSTANT const
// To the optimiser, `restrict` would promise that no other work-item writes during a barrier.
#define __restrict
#define __restrict__

// A CUDA grid always has three dimensions. The driver sets this before a launch.
__constant__ unsigned kernelgate_work_dim;

// The memory behind all `__local` arguments, aligned for the widest type.
extern __shared__ __align__(128) char kernelgate_local_arguments[];

namespace kg::platform {

template <class Triple> unsigned long along(unsigned d, Triple v) {
    return d == 0 ? v.x : d == 1 ? v.y : v.z;
}

inline unsigned work_dim() { return kernelgate_work_dim; }
inline unsigned long local_id(unsigned d) { return along(d, threadIdx); }
inline unsigned long group_id(unsigned d) { return along(d, blockIdx); }
inline unsigned long local_size(unsigned d) { return along(d, blockDim); }
inline unsigned long num_groups(unsigned d) { return along(d, gridDim); }

inline void barrier(const char *, int) { __syncthreads(); }
inline void fence() { __threadfence(); }

}  // namespace kg::platform

namespace kg::entry {

template <int Index, class Function> struct Nth;
template <class First, class... Rest> struct Nth<0, void(First, Rest...)> {
    using type = First;
};
template <int Index, class First, class... Rest>
struct Nth<Index, void(First, Rest...)> : Nth<Index - 1, void(Rest...)> {};

template <int Index, class Function> using Parameter = typename Nth<Index, Function>::type;

// An entry point takes a Buffer, a Local or a Value for each parameter of its kernel.
template <class Pointer> using Buffer = Pointer;

template <class Pointer> struct Local {
    unsigned offset;
};

// OpenCL aligns vectors to up to 128 bytes, which CUDA's parameter space does not offer.
template <class T> struct Value {
    alignas(alignof(T) < 16 ? alignof(T) : 16) char bytes[sizeof(T)];
};

template <class T> T *unpack(T *buffer) { return buffer; }

template <class Pointer> Pointer unpack(Local<Pointer> local) {
    return (Pointer)(kernelgate_local_arguments + local.offset);
}

template <class T> T unpack(const Value<T> &value) {
    alignas(T) char aligned[sizeof(T)];
    ::memcpy(aligned, value.bytes, sizeof(T));
    return *reinterpret_cast<T *>(aligned);
}

}  // namespace kg::entry
